"""The defaults that both the help and the numerics need. This module imports nothing."""

MAX_ALL_PAIRS = 20_000  # In a component of more items than this, SGD fits sparse stress.
MAX_ALL_PAIRS_IN_GRAPH = 12_000  # The default fit of a graph does so sooner, and loses little by it.
DEFAULT_PIVOTS = 200
MAX_WHOLE_SPECTRUM = 2500  # With more items, finding every eigenvalue takes over a second.
MAX_SPARSE_DENSITY = 0.15  # A cell of a sparse row of features costs several times as much as a dense one.
MIN_SPARSE_CELLS = 200_000  # A smaller table of features gains nothing by being sparse.
