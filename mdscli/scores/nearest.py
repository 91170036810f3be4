"""The k nearest points in the plane, where those tied for the last places share them."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import kernel
from mdscli.scores.cells import bounds
from mdscli.scores.strips import nearest_in, strips_of

MAX_DENSE_POINTS = 400  # up to here, a table of all distances is quick, and has room for every tie
# Candidates beyond the k nearest. On a grid, the near rings of equally distant cells have up to eight.
TIE_ROOM = 7
TIED = 1e-8  # distances this close, relatively, are equal
JITTER = 1e-15  # of the box; it makes a random choice among points that coincide


class Nearest(NamedTuple):
    """A row for each point that was asked about."""

    candidates: Array
    shares: Array  # the chance that each is among the k nearest


def unit_box(points: Array) -> Array:
    """Return the points, shifted and resized by one factor to fit the unit square."""
    low, sides = bounds(points)
    return (points - low) / (sides.max() or 1)


def squared_distances(first: Array, second: Array) -> Array:
    """Return the table of squared distances between two sets of points in the plane."""
    return (
        np.subtract.outer(first[:, 0], second[:, 0]) ** 2 + np.subtract.outer(first[:, 1], second[:, 1]) ** 2
    )


def nearest_shares(points: Array, asked: Array, k: int, seed: tuple[int, int]) -> Nearest:
    """Return candidates for the k nearest of each asked point, and the chance that each is among them.

    Where more points are tied than there is room for, a random choice of them stands for all.
    """
    places = unit_box(points)
    if len(points) <= MAX_DENSE_POINTS:
        candidates, distances = _by_table(places, asked, k)
    else:
        jitter = np.random.default_rng(seed).random(places.shape) * JITTER
        candidates, distances = _by_search(places + jitter, asked, k)
    inside, within = _against_last_place(distances, k)
    inside_count = inside.sum(axis=1, keepdims=True)
    tied_share = (k - inside_count) / (within.sum(axis=1, keepdims=True) - inside_count)
    return Nearest(np.ascontiguousarray(candidates), np.where(inside, 1, within * tied_share))


def expected_in_both(first: Nearest, second: Nearest, point_count: int) -> Array:
    """Return, for each row, how many points are among the nearest on both sides, on average over ties."""
    expected = np.zeros(len(first.shares))
    _add_products(first, second, np.zeros(point_count), expected)
    return expected


@kernel
def _add_products(first: Nearest, second: Nearest, share_of: Array, sums: Array) -> None:
    for row in range(len(sums)):
        for at in range(first.shares.shape[1]):
            share_of[first.candidates[row, at]] = first.shares[row, at]
        for at in range(second.shares.shape[1]):
            sums[row] += share_of[second.candidates[row, at]] * second.shares[row, at]
        for at in range(first.shares.shape[1]):
            share_of[first.candidates[row, at]] = 0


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


def _by_search(places: Array, asked: Array, k: int) -> tuple[Array, Array]:
    strips = strips_of(places)

    def query(rows: Array, count: int) -> tuple[Array, Array]:
        candidates, distances = nearest_in(strips, places.take(rows, axis=0), min(count + 1, len(places)))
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
