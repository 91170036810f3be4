"""Trustworthiness and continuity (Venna and Kaski, 2001), one item's row at a time.

The input ranks by (d, e) and the layout by (e, d). Items tied in both are interchangeable, so ranking
those by position lets no numbering show in a score. A pair that a table leaves empty may be near or
far, so it is in neither ranking.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import Distances
from mdscli.native.jit import inline, kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

NOISE_BITS = 18  # of a float64: distances that differ only in these are tied
INFINITY = 0x7FF << 52  # as bits


class NeighbourRanks(NamedTuple):
    trustworthiness: float
    continuity: float


@inline
def _place(first: Array, second: Array, item: int, ranked: Array, count: int) -> int:
    """How many of the first `count` in `ranked` come before `item`."""
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        other = ranked[middle]
        if (first[other], second[other], np.int64(other)) < (first[item], second[item], np.int64(item)):
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _insert(first: Array, second: Array, item: int, ranked: Array, count: int) -> None:
    """Into a sorted list with room for one more."""
    place = _place(first, second, item, ranked, count)
    for at in range(count, place, -1):
        ranked[np.uint64(at)] = ranked[np.uint64(at - 1)]
    ranked[place] = item


@inline
def _excess_rank(near: Array, far: Array, k: int, lists: Array) -> int:
    """Σ max(0, rank − k), by (far, near), over the k first by (near, far). The source is first by both."""
    nearest, reranked, ahead = lists[0], lists[1], lists[2]
    limit = near[0]
    for item in range(len(near)):
        if item <= k or near[item] <= limit:
            _insert(near, far, item, nearest, min(item, k + 1))
            limit = near[nearest[min(item, k)]]
    for at in range(k + 1):
        _insert(far, near, nearest[at], reranked, at)
        ahead[at] = 0
    limit = far[reranked[k]]
    for item in range(len(far)):
        if far[item] <= limit:
            ahead[_place(far, near, item, reranked, k + 1)] += 1
    excess, rank = 0, -1
    for at in range(k + 1):
        rank += ahead[at]
        excess += max(0, rank - k)
    return excess


@kernel
def _sum_excess(
    rows: Array,
    sources: Array,
    axes: Array,
    k: int,
    has_gaps: bool,
    work: Array,
    squares: Array,
    lists: Array,
    out: Array,
) -> None:
    """`rows` holds the bits of float64 distances, which sort as the distances do."""
    true, drawn = work[0], work[1]
    intruded, extruded, half = 0, 0, 1 << NOISE_BITS - 1
    for lane, source in enumerate(sources):
        for item in range(len(true)):
            squares[item] = 0
        for axis in range(len(axes)):
            origin = axes[axis, source]
            for item in range(len(true)):
                squares[item] += (axes[axis, item] - origin) ** 2
        for item in range(len(true)):
            true[item] = max(rows[lane, item], 0) + half >> NOISE_BITS
            drawn[item] = drawn[item] + half >> NOISE_BITS
        for item in range(len(true) if has_gaps else 0):
            if rows[lane, item] == INFINITY:
                drawn[item] = true[item]  # last in both, in the same order
        true[source] = drawn[source] = -1
        intruded += _excess_rank(drawn, true, k, lists)
        extruded += _excess_rank(true, drawn, k, lists)
    out[0], out[1] = intruded, extruded


def _worst_excess(others: Array, k: int) -> float:
    """That of a reversed order, for items with so many `others` to rank."""
    misplaced = np.clip(others - k, 0, k)
    return float((misplaced * (2 * (others - k) - misplaced + 1) / 2).sum())


def neighbour_ranks(
    metric: Distances, layouts: list[Array], k: int, threads: int, observer: Observer
) -> list[NeighbourRanks]:
    """For each layout, with neighbourhoods of k, which must be below half the items."""
    size, totals, worst = metric.size, np.zeros((len(layouts), 2)), 0.0
    axes, batches = [np.ascontiguousarray(points.T) for points in layouts], metric.batches()

    def excess_of(sources: Array) -> tuple[Array, float]:
        rows, has_gaps = np.ascontiguousarray(metric.rows(sources)), metric.has_gaps
        ranked = np.isfinite(rows).sum(axis=1) if has_gaps else np.full(len(sources), size)
        work, lists = np.empty((2, size), np.int64), np.zeros((3, k + 2), np.uint32)
        excess = np.empty((len(axes), 2))
        for drawn, out in zip(axes, excess, strict=True):
            _sum_excess(
                rows.view(np.int64), sources, drawn, k, has_gaps, work, work[1].view(float), lists, out
            )
        return excess, _worst_excess(ranked - 1, k)

    for done, (excess, most) in enumerate(map_threads(excess_of, batches, threads), 1):
        totals, worst = totals + excess, worst + most
        observer.check("neighbourhoods", done, len(batches))
    return [NeighbourRanks(*scores) for scores in (1 - totals / (worst or math.nan)).tolist()]
