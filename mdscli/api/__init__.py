"""The public functions, one module each. The commands call exactly these."""
