"""The k nearest points in the plane, where those tied for the last places share them."""

import numpy as np

from mdscli.data import Array
from mdscli.scores.cells import bounds

MAX_DENSE_POINTS = 400  # up to here, all distances take far less time than importing scipy
# Candidates beyond the k nearest. On a grid, the near rings of equally distant cells have up to eight.
TIE_ROOM = 7
TIED = 1e-8  # distances this close, relatively, are equal
JITTER = 1e-15  # of the box; a k-d tree takes quadratic time among points that coincide


def unit_box(points: Array) -> Array:
    """Return the points, shifted and resized by one factor to fit the unit square."""
    low, sides = bounds(points)
    return (points - low) / (sides.max() or 1)


def squared_distances(first: Array, second: Array) -> Array:
    """Return the table of squared distances between two sets of points in the plane."""
    return (
        np.subtract.outer(first[:, 0], second[:, 0]) ** 2 + np.subtract.outer(first[:, 1], second[:, 1]) ** 2
    )


def nearest_shares(points: Array, asked: Array, k: int, seed: tuple[int, int]) -> tuple[Array, Array]:
    """Return candidates for the k nearest of each asked point, and the chance that each is among them.

    Where more points are tied than there is room for, a random choice of them stands for all.
    """
    places = unit_box(points)
    if len(points) <= MAX_DENSE_POINTS:
        candidates, distances = _by_table(places, asked, k)
    else:
        jitter = np.random.default_rng(seed).random(places.shape) * JITTER
        candidates, distances = _by_tree(places + jitter, asked, k)
    inside, within = _against_last_place(distances, k)
    inside_count = inside.sum(axis=1, keepdims=True)
    tied_share = (k - inside_count) / (within.sum(axis=1, keepdims=True) - inside_count)
    return candidates, np.where(inside, 1, np.where(within, tied_share, 0))


def _against_last_place(distances: Array, k: int) -> tuple[Array, Array]:
    """Mark the distances that are below the one in column k of their row, and those not above it."""
    last = distances[:, k - 1 : k]
    slack = TIED * last + 4 * JITTER
    return distances < last - slack, distances <= last + slack


def _by_table(places: Array, asked: Array, k: int) -> tuple[Array, Array]:
    distances = np.sqrt(squared_distances(places[asked], places))
    distances[np.arange(len(asked)), asked] = np.inf
    width = _against_last_place(np.partition(distances, k - 1), k)[1].sum(axis=1).max()
    candidates = np.argpartition(distances, width - 1)[:, :width]
    order = np.argsort(np.take_along_axis(distances, candidates, axis=1))
    candidates = np.take_along_axis(candidates, order, axis=1)
    return candidates, np.take_along_axis(distances, candidates, axis=1)


def _by_tree(places: Array, asked: Array, k: int) -> tuple[Array, Array]:
    from scipy.spatial import KDTree

    tree = KDTree(places, leafsize=16, balanced_tree=False, compact_nodes=False)

    def query(rows: Array, count: int) -> tuple[Array, Array]:
        distances, candidates = tree.query(places[rows], min(count + 1, len(places)))
        # A point is its own nearest, unless rounding leaves another on the very same spot.
        candidates = np.where(candidates == rows[:, None], candidates[:, :1], candidates)
        return candidates[:, 1:], distances[:, 1:]

    def has_tie(distances: Array) -> bool:
        return bool(_against_last_place(distances, k)[1][:, k:].any())

    # Most layouts have no ties, and grids have them everywhere. A few points usually tell which this is.
    if not has_tie(query(asked[:16], k + 1)[1]):
        candidates, distances = query(asked, k + 1)
        if not has_tie(distances):
            return candidates[:, :k], distances[:, :k]
    return query(asked, k + TIE_ROOM)
