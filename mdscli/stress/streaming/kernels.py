"""Kernels that sum stress over a block, a row or a list of distances, in float64.

Each gives FIELDS numbers: the fields of StressSums under weights 1, 1/d and 1/d², then the count of pairs
with a known distance, and of those at distance zero. An item paired with itself counts as both.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.search import BATCH
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, Vector
from mdscli.stress.sums import ZERO, add_errors

FIELDS = 11
KNOWN = 9
COINCIDENT = 10
# Targets lie scattered over a block that may not fit in the cache, so each is fetched this many steps ahead.
AHEAD = 8


class RowTargets(NamedTuple):
    """What `sum_row` needs to know of every item. Each row is padded to whole vectors."""

    axes: Array  # the layout, with a row for each axis
    radii: Array  # a pair that is nearer than the radius of either end is summed elsewhere
    odds: Array  # the two ends of a pair divide it between them in proportion to these


@inline
def _clear(sums: Array) -> None:
    for index in range(FIELDS * LANES):
        sums[index] = 0


@inline
def _add_lanes(sums: Array, out: Array) -> None:
    for field in range(FIELDS):
        out[field] = simd.lane_sum(simd.load(sums, field * LANES))


@inline
def _add_pairs(sums: Array, d: Vector, squared: Vector, wanted: Vector, share: Vector) -> None:
    """Add `share` of each wanted pair, whose true distance is `d` and drawn one the root of `squared`."""
    simd.add_to(sums, KNOWN * LANES, simd.where(wanted, share, 0))
    simd.add_to(sums, COINCIDENT * LANES, simd.where(wanted & (d <= 2 * ZERO), share, 0))
    error = simd.where(wanted, simd.sqrt(squared) - d, 0)
    target = simd.where(wanted, simd.maximum(d, ZERO), 0)
    add_errors(sums, target, error, share, (0,))
    add_errors(sums[3 * LANES :], target, error, share, (1,))
    add_errors(sums[6 * LANES :], target, error, share, (2,))


@kernel
def sum_block(
    distances: Array,
    unknown: float,
    members: Array,
    sources: Array,
    targets: Array,
    points: Array,
    out: Array,
) -> None:
    """Fill `out`, (FIELDS, BATCH), with each source's sums over `targets`. `members` are rows of `points`."""
    dim = points.shape[1]
    sums = simd.scratch(out, FIELDS * LANES)
    origins = simd.scratch(out, dim * LANES)
    for first in range(0, len(sources), LANES):
        _clear(sums)
        for lane in range(LANES):
            source = sources[min(first + lane, len(sources) - 1)]
            for axis in range(dim):
                origins[axis * LANES + lane] = points[members[source], axis]
        for at, target in enumerate(targets):
            coming = targets[np.uint64(min(at + AHEAD, len(targets) - 1))]
            simd.prefetch(distances, coming * BATCH + first)
            simd.prefetch(points, members[coming] * dim)
            d = simd.convert(simd.load(distances, target * BATCH + first), out)
            row = np.uint64(members[target])
            squared = simd.full(d, 0)
            for axis in range(dim):
                step = simd.load(origins, axis * LANES) - points[row, axis]
                squared += step * step
            _add_pairs(sums, d, squared, d < unknown, simd.full(d, 1))
        for field in range(FIELDS):
            simd.store(out, field * BATCH + first, simd.load(sums, field * LANES))


@kernel
def sum_row(distances: Array, targets: RowTargets, source: int, out: Array) -> None:
    """Fill `out` with one source's share of its pairs. An infinite distance leaves a pair out."""
    axes, radii, odds = targets
    sums = simd.scratch(out, FIELDS * LANES)
    _clear(sums)
    for first in range(0, len(distances), LANES):
        d = simd.load(distances, first)
        wanted = (d < np.inf) & (d >= simd.maximum(simd.load(radii, first), radii[source]))
        share = simd.reciprocal(simd.load(odds, first) + odds[source]) * odds[source]
        squared = simd.full(d, 0)
        for axis in range(len(axes)):
            step = simd.load(axes, axis * len(distances) + first) - axes[axis, source]
            squared += step * step
        _add_pairs(sums, d, squared, wanted, share)
    _add_lanes(sums, out)


@kernel
def sum_list(distances: Array, squares: Array, out: Array) -> None:
    """Fill `out` with the sums of listed pairs. Infinite distances pad the list to whole vectors."""
    sums = simd.scratch(out, FIELDS * LANES)
    _clear(sums)
    for first in range(0, len(distances), LANES):
        d = simd.load(distances, first)
        _add_pairs(sums, d, simd.load(squares, first), d < np.inf, simd.full(d, 1))
    _add_lanes(sums, out)
