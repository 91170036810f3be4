"""Kernels that sum stress over the pairs of a block or a row of distances, in float64.

Each gives FIELDS numbers: the fields of StressSums under weights 1, 1/d and 1/d², then the count of pairs
with a known distance, and of those at distance zero. An item paired with itself counts as both.
"""

import numpy as np

from mdscli.data import Array
from mdscli.distances.search import BATCH
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, Vector
from mdscli.stress.sums import ZERO, add_errors

FIELDS = 11
KNOWN, COINCIDENT = 9, 10
AHEAD = 8  # targets; they lie scattered over a block that may not fit in the cache


@inline
def _add_pairs(sums: Array, d: Vector, squared: Vector, known: Vector) -> None:
    one = simd.full(d, 1)
    simd.add_to(sums, KNOWN * LANES, simd.where(known, one, 0))
    simd.add_to(sums, COINCIDENT * LANES, simd.where(known & (d <= 2 * ZERO), one, 0))
    error = simd.where(known, simd.sqrt(squared) - d, 0)
    add_errors(sums, simd.where(known, simd.maximum(d, ZERO), 0), error, one, (0, 1, 2))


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
    sums, origins = simd.scratch(out, FIELDS * LANES), simd.scratch(out, dim * LANES)
    for first in range(0, len(sources), LANES):
        for index in range(FIELDS * LANES):
            sums[index] = 0
        for lane in range(LANES):
            for axis in range(dim):
                origins[axis * LANES + lane] = points[
                    members[sources[min(first + lane, len(sources) - 1)]], axis
                ]
        for at, target in enumerate(targets):
            coming = targets[np.uint64(min(at + AHEAD, len(targets) - 1))]
            simd.prefetch(distances, coming * BATCH + first)
            simd.prefetch(points, members[coming] * dim)
            d = simd.convert(simd.load(distances, target * BATCH + first), out)
            squared, row = simd.full(d, 0), np.uint64(members[target])
            for axis in range(dim):
                step = simd.load(origins, axis * LANES) - points[row, axis]
                squared += step * step
            _add_pairs(sums, d, squared, d < unknown)
        for field in range(FIELDS):
            simd.store(out, field * BATCH + first, simd.load(sums, field * LANES))


@kernel
def sum_row(distances: Array, strata: Array, stratum: int, axes: Array, source: int, out: Array) -> None:
    """Fill `out` with one source's sums over the targets in a stratum. Rows are padded to whole vectors."""
    sums = simd.scratch(out, FIELDS * LANES)
    for index in range(FIELDS * LANES):
        sums[index] = 0
    for first in range(0, len(distances), LANES):
        d = simd.load(distances, first)
        wanted = (simd.load(strata, first) == stratum) & (d < np.inf)
        if simd.any_lane(wanted):
            squared = simd.full(d, 0)
            for axis in range(len(axes)):
                step = simd.load(axes, axis * len(distances) + first) - axes[axis, source]
                squared += step * step
            _add_pairs(sums, d, squared, wanted)
    for field in range(FIELDS):
        out[field] = simd.lane_sum(simd.load(sums, field * LANES))
