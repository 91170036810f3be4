"""How well a grid keeps a layout.

`points` is the (n, 2) layout, and `cells` holds its (n, 2) positions on the grid, whose axes point the same
way. Those are whole numbers, or the centres of hexagons of width 1. A measure that is undefined is NaN.

Three measures sample large layouts. Each has a second function, which returns the sums behind it.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.options.score import EXACT_GRID_NEIGHBOURHOODS, EXACT_GRID_PAIRS
from mdscli.scores.cells import bounds
from mdscli.scores.nearest import nearest_shares, squared_distances, unit_box
from mdscli.stress.streaming.intervals import Estimated, interval_margin

DRAWS = 16  # the parts into which a sample is split, to find its variance
SAMPLED_PAIRS = 1_000_000
MIN_SAMPLED_POINTS = 200
BLOCK_PAIRS = 100_000  # distances that are held at once
NO_SPREAD = 1e-12  # distances in the unit box that vary by less are all equal


class Sums(NamedTuple):
    """Sums over points or pairs, and the function that turns them into a measure."""

    draws: Array  # a row of sums for each part of the sample, or a single row if nothing was left out
    figure: Callable[[Array], float]

    def value(self) -> float:
        return self.figure(self.draws.mean(axis=0))

    def with_margin(self) -> float | Estimated:
        if len(self.draws) == 1:
            return self.value()
        return Estimated(self.value(), interval_margin(self.draws.mean(axis=0), [self.draws], self.figure))


UNDEFINED = Sums(np.zeros((1, 1)), lambda sums: math.nan)


def _sample(count: int, size: int, seed: int) -> list[Array]:
    """Return all rows as one part, or a random sample of `size` of them in several."""
    if count <= size:
        return [np.arange(count)]
    rows = np.random.default_rng(seed).choice(count, size, replace=False)
    return [np.sort(part) for part in np.array_split(rows, DRAWS)]


def _blocks(rows: Array, count: int) -> list[Array]:
    """Split rows so that a block's distances to `count` points fit in the cache."""
    return np.array_split(rows, min(len(rows), 1 + len(rows) * count // BLOCK_PAIRS))


def collisions(cells: Array) -> int:
    """Return the number of points less the number of occupied cells, from whole columns and rows."""
    keys = np.sort((cells[:, 0].astype(np.int64) << 32) + cells[:, 1])
    return int(np.count_nonzero(keys[1:] == keys[:-1]))


def packing(cells: Array) -> float:
    """Return the share of the cells in the bounding box that are occupied, from whole columns and rows."""
    return (len(cells) - collisions(cells)) / float(np.prod(bounds(cells)[1] + 1.0))


def displacements(points: Array, cells: Array, keep_aspect: bool = True) -> Array:
    """Return each point's distance from its cell, in cells, once the layout is fitted to their bounding box.

    The layout is resized by one factor and centred. Without `keep_aspect`, it is stretched on each axis.
    """
    low, sides = bounds(points)
    corner, span = bounds(cells)
    scale = np.divide(span, sides, out=np.zeros(2), where=sides > 0)
    if keep_aspect and scale.any():
        scale[:] = scale[scale > 0].min()
    fitted = (points - low - sides / 2) * scale + corner + span / 2
    return np.hypot(*(fitted - cells).T)


def neighbourhood_preservation(
    points: Array,
    cells: Array,
    k: int = 10,
    seed: int = 0,
    threads: int = 1,
    observer: Observer | None = None,
) -> float:
    """Return the share of each point's k nearest that are among its k nearest on the grid.

    It is the mean over all orders of tied points. It is NaN if `observer` asks to stop.
    """
    return kept_neighbours(points, cells, k, seed, threads, observer).value()


def kept_neighbours(
    points: Array, cells: Array, k: int, seed: int, threads: int, observer: Observer | None = None
) -> Sums:
    """Sum how many of each point's k nearest stay so on the grid, and how many there are."""
    observer = observer or Observer()
    k = min(k, len(points) - 1)
    if k < 1 or observer.should_stop():
        return UNDEFINED
    parts = _sample(len(points), EXACT_GRID_NEIGHBOURHOODS, seed)
    asked = np.concatenate(parts)

    def nearest(side: int) -> tuple[Array, Array]:
        return nearest_shares((points, cells)[side], asked, k, (seed, side))

    sides = []
    for side in map_threads(nearest, range(2), threads):
        sides.append(side)
        if observer.should_stop():
            return UNDEFINED
    neighbours, shares = (np.hstack(halves) for halves in zip(*sides, strict=True))
    # In a sorted row, a neighbour on both sides stands twice in a row. Each key also carries its column.
    keys = np.sort(neighbours << 32 | np.arange(neighbours.shape[1]))
    shares = np.take_along_axis(shares, keys & 0xFFFFFFFF, axis=1)
    is_repeated = keys[:, 1:] >> 32 == keys[:, :-1] >> 32
    kept = np.sum(shares[:, 1:] * shares[:, :-1], axis=1, where=is_repeated)
    draws = [(part.sum(), k * len(part)) for part in np.array_split(kept, len(parts))]
    return Sums(np.array(draws), lambda sums: float(sums[0] / sums[1]))


def distance_correlation(points: Array, cells: Array, seed: int = 0) -> float:
    """Return Pearson's correlation of distances in the layout and on the grid, or cross-correlation."""
    return distance_moments(points, cells, seed).value()


def distance_moments(points: Array, cells: Array, seed: int) -> Sums:
    """Sum the distances of all pairs, or of a sample, with their squares and products."""
    count = len(points)
    if count < 3:
        return UNDEFINED
    spaces = unit_box(points), unit_box(cells)
    if count <= EXACT_GRID_PAIRS:
        sums = np.zeros(6)
        for block in _blocks(np.arange(count), count):
            is_later = np.arange(block[0], count) > block[:, None]
            squares = (squared_distances(space[block], space[block[0] :])[is_later] for space in spaces)
            sums += _moments(*map(np.sqrt, squares))
        return Sums(sums[None], _correlation)

    rng = np.random.default_rng(seed)
    draws = []
    for _ in range(DRAWS):
        first = rng.integers(count, size=SAMPLED_PAIRS // DRAWS)
        second = (first + rng.integers(1, count, size=len(first))) % count
        draws.append(_moments(*(np.hypot(*(space[first] - space[second]).T) for space in spaces)))
    return Sums(np.array(draws), _correlation)


def _moments(x: Array, y: Array) -> Array:
    return np.array([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])


def _correlation(moments: Array) -> float:
    x, y, xx, yy, xy = moments[1:] / moments[0]
    x_variance = xx - x * x
    y_variance = yy - y * y
    if x_variance <= NO_SPREAD * xx or y_variance <= NO_SPREAD * yy:
        return math.nan
    return float(np.clip((xy - x * y) / math.sqrt(x_variance * y_variance), -1, 1))


@kernel
def _inversions(ranks: Array, tree: Array) -> int:
    """Count the pairs in strictly falling order, with a Fenwick tree of the ranks seen so far."""
    count = 0
    for seen, rank in enumerate(ranks):
        count += seen
        node = rank + 1
        while node:
            count -= tree[node]
            node &= node - 1
        node = rank + 1
        while node < len(tree):
            tree[node] += 1
            node += node & -node
    return count


def orthogonal_ordering(points: Array, cells: Array) -> float:
    """Return the share of left-right and above-below relations that the grid reverses. 0 is best."""
    count = len(points)
    reversals = 0
    for before, after in zip(points.T, cells.T, strict=True):
        lines, ranks = np.unique(after, return_inverse=True)
        reversals += _inversions(ranks[np.lexsort((ranks, before))], np.zeros(len(lines) + 1, np.int64))
    return reversals / (count * (count - 1)) if count > 1 else math.nan


def distance_preservation_quality(points: Array, cells: Array, p: float = 16, seed: int = 0) -> float:
    """Return DPQ_p of Barthel, Hezel, Jung and Schall (2023). 1 is best."""
    return distances_by_rank(points, cells, p, seed).value()


def distances_by_rank(points: Array, cells: Array, p: float, seed: int) -> Sums:
    """Sum the layout's distances to each point's nearest, second nearest and so on.

    The first half of the sums takes the neighbours in their order on the grid, and the second in the layout.
    """
    count = len(points)
    points = unit_box(points)
    if count < 3 or not points.any():
        return UNDEFINED
    parts = _sample(count, max(MIN_SAMPLED_POINTS, EXACT_GRID_PAIRS**2 // count), seed)
    draws = np.zeros((len(parts), 2, count))
    for part, (on_grid, in_layout) in zip(parts, draws, strict=True):
        for block in _blocks(part, count):
            distances = np.sqrt(squared_distances(points[block], points))
            # One sort orders by grid distance, the whole part, and then by layout distance, the fraction.
            keys = np.sort(np.rint(squared_distances(cells[block], cells)) + distances / 2)
            on_grid += 2 * (keys - np.floor(keys)).sum(axis=0)
            in_layout += np.sort(distances).sum(axis=0)
    return Sums(draws.reshape(len(parts), -1), partial(_quality, p=p))


def _quality(sums: Array, p: float) -> float:
    by_rank = sums.reshape(2, -1)[:, 1:]  # each point is its own nearest
    means = np.cumsum(by_rank, axis=1) / np.arange(1, 1 + by_rank.shape[1])
    gains = np.maximum(0, 1 - means / means[1, -1])
    peak = gains[1].max()
    if peak < NO_SPREAD:
        return math.nan
    reached, best = np.linalg.norm(gains / peak, p, axis=1)
    return float(reached / best)
