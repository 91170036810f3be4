"""The defaults that both the help and the numerics need. This module imports nothing."""

MAX_ALL_PAIRS = 20_000  # In a component of more items than this, SGD fits sparse stress.
DEFAULT_PIVOTS = 200
