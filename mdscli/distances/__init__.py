"""Everything that turns an input into target distances."""
