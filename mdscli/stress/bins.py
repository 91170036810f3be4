"""Stress with the dissimilarities cut into bins, for several layouts at once.

The pairs of a bin share one disparity, its *level*, so a regression has few values to fit and nothing to
sort. A tie whose disparities may part has two levels, and its distances are clipped to between them.

Each lane of a vector belongs to another layout. So a pair's two ends are plain loads, though the pairs come
in order of dissimilarity, and WIDTH layouts cost about as much as one would.
"""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline
from mdscli.native.simd import Vector
from mdscli.stress.dense.kernels import TINY
from mdscli.stress.isotonic import Pools, push_pool, spread_means, weight_at
from mdscli.stress.pair_list import PairList

WIDTH = 8  # This many float32 fill an AVX2 register.
MAX_RUN = 1024  # A float32 sum of this many terms is still accurate.
INERTIA = 1e-6  # This much weight holds a level in place when no distance is clipped to it.
MIN_WEIGHT = 1e-20  # Products of lighter ones could vanish in float32.
SWEEPS = 50  # of coordinate descent, in one regression


class Bins(NamedTuple):
    """Pairs in order of dissimilarity, in runs that each lie within one bin."""

    ends: Array
    weights: Array | None  # Their mean is 1.
    bounds: Array  # where each run starts, and where the last one ends
    lows: Array  # the number of each run's lower level
    highs: Array  # and of its upper one, which is the same unless the run is in a tie that may part
    targets: Array  # the mean dissimilarity at each level
    masses: Array  # the weight of each level's bin, of which a tie's two levels have half each


class Share(NamedTuple):
    """The pairs whose number leaves the remainder `offset` when it is divided by `stride`."""

    stride: int
    offset: int


class Cone(NamedTuple):
    """The levels are mixtures of some functions, with no negative share. Given none, they need only rise."""

    basis: Array  # [function, level]
    products: Array  # of every two functions, under the masses

    @classmethod
    def from_basis(cls, basis: Array, bins: Bins) -> "Cone":
        """Bring the functions to unit length, and drop any that is zero at every level."""
        lengths = np.sqrt(basis**2 @ bins.masses)
        basis = basis[lengths > 0] / lengths[lengths > 0, None]
        return cls(np.ascontiguousarray(basis), basis * bins.masses @ basis.T)


class Levels(NamedTuple):
    """The disparities of WIDTH layouts, with room for their regression."""

    values: Array  # [level, lane]
    totals: Array  # Σw·d over the pairs that are clipped to each level
    masses: Array  # Σw over the same
    pools: Pools
    mixture: Array  # [function, lane]: how much there is of each of a cone's functions
    moments: Array  # the product of each of those functions with the mean distances

    @classmethod
    def for_bins(cls, bins: Bins, cone: Cone) -> "Levels":
        count = len(bins.targets)
        values, totals, masses = simd.aligned_zeros((3, count, WIDTH), np.float32)
        values[:] = bins.targets[:, None]
        pools = Pools(np.empty(count), np.empty(count), np.empty(count, np.uint32))
        mixture, moments = np.zeros((2, len(cone.basis), WIDTH), np.float32)
        return cls(values, totals, masses, pools, mixture, moments)


class LonePoints(NamedTuple):
    """WIDTH places for each item, where it stands alone while all the others stay in their own."""

    places: Array  # [item, axis, lane]
    gradient: Array
    losses: Array  # [item, lane]


def _bin_bounds(targets: Array, count: int) -> Array:
    """Cut rising values into about `count` bins. No tie is cut, and a long one is a bin by itself.

    The bins narrow toward both ends, where disparities rise most steeply with rank.
    """
    shares = (1 - np.cos(np.linspace(0, np.pi, count, endpoint=False))) / 2
    marks = targets[(shares * len(targets)).astype(int)]
    starts = targets.searchsorted(marks, "left")
    stops = targets.searchsorted(marks, "right")
    is_long = stops - starts > len(targets) / count / 2
    return np.unique(np.concatenate([starts, stops[is_long], [len(targets)]]))


def binned(pairs: PairList, count: int, parts_ties: bool) -> Bins:
    """Cut a list of one partition into about `count` bins."""
    targets = pairs.targets
    edges = _bin_bounds(targets, count)
    starts = edges[:-1]
    sizes = np.diff(edges)
    weights = None
    masses = sizes.astype(float)
    if pairs.weights is not None:
        weights = np.maximum(pairs.weights / pairs.weights.mean(), MIN_WEIGHT).astype(np.float32)
        masses = np.add.reduceat(weights, starts, dtype=float)
    means = np.add.reduceat(targets, starts) / sizes
    is_tie = (sizes > 1) & (targets[starts] == targets[edges[1:] - 1])
    level_counts = np.where(is_tie & parts_ties, 2, 1)
    level_stops = level_counts.cumsum()
    bounds = np.union1d(edges, np.arange(0, len(targets), MAX_RUN))
    bin_of_run = edges.searchsorted(bounds[:-1], "right") - 1
    return Bins(
        pairs.ends,
        weights,
        bounds,
        lows=(level_stops - level_counts)[bin_of_run],
        highs=level_stops[bin_of_run] - 1,
        targets=means.repeat(level_counts),
        masses=(masses / level_counts).repeat(level_counts),
    )


@inline
def row(array: Array, number: int) -> Vector:
    """Return a row of an array whose last axis has the lanes."""
    return simd.load(array, number * WIDTH, WIDTH)


@inline
def set_row(array: Array, number: int, vector: Vector) -> None:
    simd.store(array, number * WIDTH, vector)


@inline
def _add_to_row(array: Array, number: int, vector: Vector) -> None:
    set_row(array, number, row(array, number) + vector)


@inline
def _pairs_of(bins: Bins, run: int, share: Share) -> range:
    start = bins.bounds[run]
    if share.stride > 1:
        start += (share.offset - start) % share.stride
    return range(np.uint64(start), np.uint64(bins.bounds[run + 1]), np.uint64(share.stride))


@inline
def _squared_distance(points: Array, first: int, others: Array, second: int, axes: Sized) -> Vector:
    total = simd.full(row(points, 0), TINY)
    for axis in range(len(axes)):
        gap = row(points, first + axis) - row(others, second + axis)
        total += gap * gap
    return total


@inline
def collect_distances(bins: Bins, share: Share, points: Array, axes: Sized, levels: Levels) -> Vector:
    """Sum the distances that each level stands for. Return Σw·d² of those that lie between two levels."""
    zero = simd.full(row(points, 0), 0)
    for level in range(len(levels.values)):
        inertia = simd.full(zero, INERTIA * bins.masses[level])
        set_row(levels.masses, level, inertia)
        set_row(levels.totals, level, inertia * row(levels.values, level))
    unclipped = zero
    for run in range(len(bins.lows)):
        low = row(levels.values, bins.lows[run])
        high = row(levels.values, bins.highs[run])
        may_part = bins.lows[run] != bins.highs[run]
        low_total = low_mass = high_total = high_mass = between = zero
        for pair in _pairs_of(bins, run, share):
            first = np.int64(bins.ends[pair, 0]) * len(axes)
            second = np.int64(bins.ends[pair, 1]) * len(axes)
            distance = simd.sqrt(_squared_distance(points, first, points, second, axes))
            weight = simd.full(zero, weight_at(bins.weights, pair))
            if may_part:
                below = simd.where(distance < low, weight, 0)
                above = simd.where(distance >= high, weight, 0)
                high_total += above * distance
                high_mass += above
                between += (weight - below - above) * distance * distance
                weight = below
            low_total += weight * distance
            low_mass += weight
        _add_to_row(levels.totals, bins.lows[run], low_total)
        _add_to_row(levels.masses, bins.lows[run], low_mass)
        _add_to_row(levels.totals, bins.highs[run], high_total)
        _add_to_row(levels.masses, bins.highs[run], high_mass)
        unclipped += between
    return unclipped


@inline
def fit_mixtures(levels: Levels, cone: Cone, masses: Array) -> None:
    """Give every layout the levels within a cone that are nearest to its mean distances.

    This is coordinate descent, which goes on from the last call's mixture.
    """
    zero = simd.full(row(levels.totals, 0), 0)
    functions = len(cone.basis)
    for function in range(functions):
        moment = zero
        for level in range(len(levels.values)):
            mean = row(levels.totals, level) / row(levels.masses, level)
            moment += mean * (masses[level] * cone.basis[function, level])
        set_row(levels.moments, function, moment)
    for _ in range(SWEEPS):
        for function in range(functions):
            mix = row(levels.mixture, function) + row(levels.moments, function)
            for other in range(functions):
                mix -= row(levels.mixture, other) * cone.products[function, other]
            set_row(levels.mixture, function, simd.maximum(mix, 0))
    for level in range(len(levels.values)):
        value = zero
        for function in range(functions):
            value += row(levels.mixture, function) * cone.basis[function, level]
        set_row(levels.values, level, value)


@inline
def fit_rising(levels: Levels, lane: int) -> None:
    """Give one layout the rising levels that are nearest to its mean distances."""
    top = 0
    for level in range(len(levels.values)):
        total = np.float64(levels.totals[level, lane])
        top = push_pool(levels.pools, top, 0, total, np.float64(levels.masses[level, lane]), level + 1)
    spread_means(levels.pools, top)
    for level in range(len(levels.values)):
        levels.values[level, lane] = levels.pools.totals[level]


@inline
def clipped_squares(levels: Levels) -> Vector:
    """Return Σw·disparity² over the pairs that are clipped to a level. It is never quite zero."""
    total = simd.full(row(levels.values, 0), TINY)
    for level in range(len(levels.values)):
        value = row(levels.values, level)
        total += row(levels.masses, level) * value * value
    return total


@inline
def add_gradient(
    bins: Bins, share: Share, points: Array, axes: Sized, levels: Levels, scale: Vector, out: Array
) -> Vector:
    """Return the stress against `scale` times the disparities, and add half its gradient to `out`."""
    zero = simd.full(scale, 0)
    stress = zero
    for run in range(len(bins.lows)):
        low = row(levels.values, bins.lows[run])
        high = row(levels.values, bins.highs[run])
        run_stress = zero
        for pair in _pairs_of(bins, run, share):
            first = np.int64(bins.ends[pair, 0]) * len(axes)
            second = np.int64(bins.ends[pair, 1]) * len(axes)
            squared = _squared_distance(points, first, points, second, axes)
            inverse = simd.rsqrt(squared)
            distance = squared * inverse
            error = distance - scale * simd.minimum(simd.maximum(distance, low), high)
            force = error * weight_at(bins.weights, pair)
            run_stress += force * error
            force *= inverse
            for axis in range(len(axes)):
                push = force * (row(points, first + axis) - row(points, second + axis))
                _add_to_row(out, first + axis, push)
                _add_to_row(out, second + axis, -push)
        stress += run_stress
    return stress


@inline
def add_lone_terms(
    bins: Bins, share: Share, points: Array, axes: Sized, levels: Levels, scale: Vector, lone: LonePoints
) -> None:
    """Add each item's loss and half its gradient, were it at its place in `lone` and all others at `points`.

    The loss is Σw((d - disparity)² - s²d²), for the points' stress-1 s. A move that lowers it lowers s.
    """
    squared_stress = 1 - 1 / scale
    for run in range(len(bins.lows)):
        low = row(levels.values, bins.lows[run])
        high = row(levels.values, bins.highs[run])
        for pair in _pairs_of(bins, run, share):
            weight = weight_at(bins.weights, pair)
            for end in range(2):
                item = np.int64(bins.ends[pair, end])
                own = item * len(axes)
                other = np.int64(bins.ends[pair, 1 - end]) * len(axes)
                squared = _squared_distance(lone.places, own, points, other, axes)
                inverse = simd.rsqrt(squared)
                distance = squared * inverse
                error = distance - simd.minimum(simd.maximum(distance, low), high)
                _add_to_row(lone.losses, item, (error * error - squared_stress * squared) * weight)
                force = (error * inverse - squared_stress) * weight
                for axis in range(len(axes)):
                    gap = row(lone.places, own + axis) - row(points, other + axis)
                    _add_to_row(lone.gradient, own + axis, force * gap)
