"""Trustworthiness and continuity (Venna and Kaski, 2001), one item's row at a time.

Both take an item's k nearest in one space, and add up how far beyond k they rank in the other. Hop counts
are nearly all ties, so each score is its mean over all orders of tied items. A random layout then scores
about 0.5, and no numbering shows. A pair that a table leaves empty may be near or far, so it is not ranked.

Distances are compared as integer levels: the bits of a float64 sort as its value does.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.native.jit import inline, kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

NOISE_BITS = 18  # of a float64: distances that differ only in these are tied
LEVEL_BITS = 64 - NOISE_BITS
UNKNOWN = (0x7FF << 52 >> NOISE_BITS) + 1  # the level of an infinite distance; level 0 is the source's own

# A key holds a source's number in its batch, an item's level in the far space, and its place in the near one.
OUTSIDE, TIED_FOR_LAST, INSIDE = range(3)
PLACE_BITS = 2
FEW_CANDIDATES = 48  # For so few neighbours, counting the keys below each is quicker than sorting them all.


class NeighbourRanks(NamedTuple):
    trustworthiness: float
    continuity: float


class Ranking(NamedTuple):
    """The keys of one batch of sources, for one of the two scores."""

    keys: Array
    used: Array  # a single number: how many of the keys are in use
    tied_shares: Array  # for each source, the chance that an item tied for the last place gets it
    counted: Array  # a single number: the excess of the sources whose keys need no sorting


class Row(NamedTuple):
    """Room to work on one source."""

    true: Array  # levels
    drawn: Array
    squares: Array  # the memory of `drawn`, as floats
    lowest: Array  # k + 1 levels


@inline
def _level(bits: int) -> int:
    return (max(bits, 0) + (1 << NOISE_BITS - 1) >> NOISE_BITS) + 1


@inline
def _last_level(levels: Array, lowest: Array) -> int:
    """Fill `lowest` with the lowest levels in order, and return the last of them."""
    last = len(lowest) - 1
    for at in range(last + 1):
        lowest[at] = UNKNOWN
    limit = UNKNOWN
    for level in levels:
        if level < limit:
            at = last
            while at and lowest[at - 1] > level:
                lowest[at] = lowest[at - 1]
                at -= 1
            lowest[at] = level
            limit = lowest[last]
    return limit


@inline
def _excess_up_to(rank: int, k: int) -> float:
    """Return the sum of max(0, r − k) over the ranks r up to this one."""
    beyond = max(rank - k, 0)
    return beyond * (beyond + 1.0) / 2


@inline
def _mean_excess(before: int, tied: int, k: int) -> float:
    """Return the mean of max(0, rank − k) over tied items, which have so many before them."""
    return (_excess_up_to(before + tied - 1, k) - _excess_up_to(before - 1, k)) / tied


@inline
def _chance(key: int, tied_share: float) -> float:
    """Return the chance that a key's item is among the k nearest."""
    place = key & (1 << PLACE_BITS) - 1
    return 1.0 if place == INSIDE else tied_share if place == TIED_FOR_LAST else 0.0


@inline
def _counted_excess(keys: Array, tied_share: float, k: int) -> float:
    """Sum max(0, rank − k) over the neighbours in one source's unsorted keys."""
    excess = 0.0
    for key in keys:
        if key & (1 << PLACE_BITS) - 1 != OUTSIDE:
            least = key >> PLACE_BITS << PLACE_BITS
            before = 0
            through = 0
            for at in range(len(keys)):
                before += 1 if keys[at] < least else 0
                through += 1 if keys[at] < least + (1 << PLACE_BITS) else 0
            excess += _chance(key, tied_share) * _mean_excess(before, through - before, k)
    return excess


@inline
def _add_keys(near: Array, far: Array, lowest: Array, has_gaps: bool, lane: int, ranking: Ranking) -> None:
    """Add a key for each item that may be among the k `near`est, or rank before one of those by `far`."""
    last = _last_level(near, lowest)
    if has_gaps and last == UNKNOWN:  # with fewer than k known pairs, none can rank beyond k
        return
    inside = 0
    tied = 0
    limit = 0
    for item in range(len(near)):
        inside += 1 if near[item] < last else 0
        tied += 1 if near[item] == last else 0
        limit = max(limit, far[item] if near[item] <= last else 0)
    ranking.tied_shares[lane] = (len(lowest) - inside) / tied
    count = ranking.used[0]
    for item in range(len(near)):
        if far[item] <= limit:
            place = INSIDE if near[item] < last else TIED_FOR_LAST if near[item] == last else OUTSIDE
            ranking.keys[np.uint64(count)] = (lane << LEVEL_BITS | far[item]) << PLACE_BITS | place
            count += 1
    if inside + tied <= FEW_CANDIDATES:
        own_keys = ranking.keys[ranking.used[0] : count]
        ranking.counted[0] += _counted_excess(own_keys, ranking.tied_shares[lane], len(lowest) - 1)
    else:
        ranking.used[0] = count


@kernel
def _collect(
    rows: Array, sources: Array, axes: Array, has_gaps: bool, row: Row, intruders: Ranking, missing: Ranking
) -> None:
    """Fill both rankings for a batch. `rows` holds the bits of the sources' true distances."""
    true, drawn, squares, lowest = row
    for lane, source in enumerate(sources):
        for item in range(len(true)):
            squares[item] = 0
        for axis in range(len(axes)):
            origin = axes[axis, source]
            for item in range(len(true)):
                squares[item] += (axes[axis, item] - origin) ** 2
        for item in range(len(true)):
            true[item] = _level(rows[lane, item])
            drawn[item] = UNKNOWN if has_gaps and true[item] == UNKNOWN else _level(drawn[item])
        true[source] = 0
        drawn[source] = 0
        _add_keys(drawn, true, lowest, has_gaps, lane, intruders)
        _add_keys(true, drawn, lowest, has_gaps, lane, missing)


@kernel
def _expected_excess(keys: Array, tied_shares: Array, k: int) -> float:
    """Sum max(0, rank − k) over the neighbours in sorted keys. Tied items take their ranks in any order."""
    excess = 0.0
    source_at = 0
    first = 0
    while first < len(keys):
        tie = keys[first] >> PLACE_BITS
        lane = tie >> LEVEL_BITS
        if tie == lane << LEVEL_BITS:
            source_at = first
        neighbours = 0.0
        end = first
        while end < len(keys) and keys[end] >> PLACE_BITS == tie:
            neighbours += _chance(keys[end], tied_shares[lane])
            end += 1
        if neighbours:
            excess += neighbours * _mean_excess(first - source_at, end - first, k)
        first = end
    return excess


def _worst_excess(others: Array, k: int) -> float:
    """Return the excess of a reversed order, for items with so many `others` to rank."""
    misplaced = np.clip(others - k, 0, k)
    return float((misplaced * (2 * (others - k) - misplaced + 1) / 2).sum())


def _batch_excess(rows: Array, sources: Array, axes: Array, has_gaps: bool, k: int) -> list[float]:
    """Return the excess ranks behind trustworthiness and behind continuity."""
    true, drawn = np.empty((2, rows.shape[1]), np.int64)
    row = Row(true, drawn, drawn.view(float), np.empty(k + 1, np.int64))
    rankings = [
        Ranking(np.empty(rows.size, np.int64), np.zeros(1, np.int64), np.zeros(len(rows)), np.zeros(1))
        for _ in range(2)
    ]
    _collect(rows.view(np.int64), sources, axes, has_gaps, row, *rankings)
    return [
        counted[0] + _expected_excess(np.sort(keys[: used[0]]), shares, k)
        for keys, used, shares, counted in rankings
    ]


def neighbour_ranks(
    distances: Distances, layouts: list[Array], k: int, threads: int, observer: Observer
) -> list[NeighbourRanks]:
    """Return the scores of each layout, for neighbourhoods of k, which must be below half the items."""
    all_axes = [np.ascontiguousarray(points.T) for points in layouts]

    def excess_of(sources: Array) -> tuple[list[list[float]], float]:
        rows = np.ascontiguousarray(distances.rows(sources))
        ranked = np.full(len(sources), distances.size)
        if distances.has_gaps:
            ranked = np.isfinite(rows).sum(axis=1)
        excess = [_batch_excess(rows, sources, axes, distances.has_gaps, k) for axes in all_axes]
        return excess, _worst_excess(ranked - 1, k)

    batches = distances.batches()
    totals = np.zeros((len(layouts), 2))
    worst_total = 0.0
    for done, (excess, worst) in enumerate(map_threads(excess_of, batches, threads), 1):
        totals += excess
        worst_total += worst
        observer.check("neighbourhoods", done, len(batches))
    return [NeighbourRanks(*scores) for scores in (1 - totals / (worst_total or math.nan)).tolist()]
