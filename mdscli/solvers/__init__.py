"""Everything that turns target distances into coordinates."""
