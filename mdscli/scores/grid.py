"""How well a grid keeps a layout.

`points` is the (n, 2) layout and `cells` its (n, 2) integer grid positions, whose axes point the same
way. A measure that is undefined is NaN.
"""

import math

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.options.score import EXACT_GRID_NEIGHBOURHOODS, EXACT_GRID_PAIRS


def bounds(points: Array) -> tuple[Array, Array]:
    """The low corner and the sides of the bounding box. Column by column is ten times quicker."""
    low, high = np.array([(axis.min(), axis.max()) for axis in points.T]).T
    return low, high - low


def _unit_box(points: Array) -> Array:
    low, sides = bounds(points)
    return (points - low) / (sides.max() or 1)


def _sample(count: int, most: int, seed: int) -> Array:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))


def collisions(cells: Array) -> int:
    """Points less occupied cells."""
    keys = np.sort((cells[:, 0].astype(np.int64) << 32) + cells[:, 1])
    return int(np.count_nonzero(keys[1:] == keys[:-1]))


def packing(cells: Array) -> float:
    """Occupied cells over the cells of their bounding box."""
    return (len(cells) - collisions(cells)) / float(np.prod(bounds(cells)[1] + 1.0))


def displacements(points: Array, cells: Array, keep_aspect: bool = True) -> Array:
    """Each point's distance from its cell, in cells, once the layout is fitted to their bounding box:
    by one factor and centred, or else stretched on each axis."""
    (low, sides), (corner, span) = bounds(points), bounds(cells)
    scale = np.divide(span, sides, out=np.zeros(2), where=sides > 0)
    if keep_aspect and scale.any():
        scale[:] = scale[scale > 0].min()
    return np.hypot(*((points - low - sides / 2) * scale + corner + span / 2 - cells).T)


def neighbourhood_preservation(
    points: Array,
    cells: Array,
    k: int = 10,
    seed: int = 0,
    threads: int = 1,
    observer: Observer | None = None,
) -> float:
    """The share of each point's k nearest that are among its k nearest on the grid. Ties break at random.

    It is NaN if `observer` asks to stop.
    """
    from scipy.spatial import KDTree

    k = min(k, len(points) - 1)
    if k < 1 or (observer and observer.stop_reason):
        return math.nan
    asked = _sample(len(points), EXACT_GRID_NEIGHBOURHOODS, seed)

    def nearest(side: int) -> Array:
        places = _unit_box((points, cells)[side])
        places += np.random.default_rng([seed, side]).random(places.shape) * 1e-12
        tree = KDTree(places, leafsize=16, balanced_tree=False, compact_nodes=False)
        return tree.query(places[asked], k + 1)[1][:, 1:]

    found = map_threads(nearest, range(2), threads)
    before = next(found)
    if observer and observer.stop_reason:
        return math.nan
    both = np.sort(np.hstack([before, next(found)]))
    return int(np.count_nonzero(both[:, 1:] == both[:, :-1])) / (k * len(asked))


def distance_correlation(points: Array, cells: Array, seed: int = 0) -> float:
    """Pearson's correlation between distances in the layout and on the grid, also called
    cross-correlation."""
    from scipy.spatial.distance import pdist

    places = _unit_box(points), _unit_box(cells)
    if len(points) <= EXACT_GRID_PAIRS:
        before, after = map(pdist, places)
    else:
        rng = np.random.default_rng(seed)
        first = rng.integers(len(points), size=1_000_000)
        second = (first + rng.integers(1, len(points), size=len(first))) % len(points)
        before, after = (np.hypot(*(each[first] - each[second]).T) for each in places)
    if len(before) < 2 or min(np.ptp(before), np.ptp(after)) < 1e-12:
        return math.nan
    return float(np.corrcoef(before, after)[0, 1])


@kernel
def _inversions(ranks: Array, tree: Array) -> int:
    """Pairs in strictly falling order, counted with a Fenwick tree."""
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
    """The share of left-right and above-below relations that the grid reverses. 0 is best."""
    count, reversals = len(points), 0
    for before, after in zip(points.T, cells.T, strict=True):
        lines, ranks = np.unique(after, return_inverse=True)
        reversals += _inversions(ranks[np.lexsort((ranks, before))], np.zeros(len(lines) + 1, np.int64))
    return reversals / (count * (count - 1)) if count > 1 else math.nan


def distance_preservation_quality(points: Array, cells: Array, p: float = 16, seed: int = 0) -> float:
    """DPQ_p of Barthel, Hezel, Jung and Schall (2023). 1 is best."""
    from scipy.spatial.distance import cdist

    count, points = len(points), _unit_box(points)
    if count < 3 or not points.any():
        return math.nan
    asked = _sample(count, max(200, EXACT_GRID_PAIRS**2 // count), seed)
    totals = np.zeros((2, count))
    for block in np.array_split(asked, min(len(asked), 1 + len(asked) * count // 200_000)):
        distances = cdist(points[block], points)
        # One sort orders by grid distance, the whole part, and then by layout distance, the fraction.
        keys = np.sort(cdist(cells[block], cells, "sqeuclidean") + distances / 2)
        totals[0] += 2 * (keys - np.floor(keys)).sum(0)
        totals[1] += np.sort(distances).sum(0)
    means = np.cumsum(totals[:, 1:], axis=1) / np.arange(1, count)
    gains = np.maximum(0, 1 - means / means[1, -1])
    if (peak := gains[1].max()) < 1e-12:
        return math.nan
    reached, best = np.linalg.norm(gains / peak, p, axis=1)
    return float(reached / best)
