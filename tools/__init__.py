"""Writes man/ and completions/ from the command line's own declarations: `python -m tools`."""
