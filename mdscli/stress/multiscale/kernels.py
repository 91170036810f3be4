"""The kernels of multiscale stress. They hold coordinates as [item // LANES, axis, item % LANES].

A *block* is LANES consecutive items, which take a lane each. A term moves only its own item, so the lanes
are independent, and so are the threads.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.search import BATCH
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, Vector, load, store
from mdscli.native.threads import LINE, increment, wait_for
from mdscli.stress.dense.kernels import gap, sgd_step, squared_distance
from mdscli.stress.dense.traversal import Axes, Ends

BATCHES = 2  # of far sources, in one draw
SOURCES = BATCHES * BATCH
VISIT = 16  # An item meets this many far sources, and then some near partners, before others see it move.
VISITS_PER_BATCH = BATCH // VISIT
VISITS_PER_DRAW = SOURCES // VISIT
BLOCKS_PER_SQUARE = BATCH // LANES
# The places in `Tasks.counters` of the threads that have begun, the tasks finished, and each task's claim:
WORKERS, FINISHED, CLAIMS = 0, LINE, 2 * LINE
# The rows of what `sum_errors` finds. The first three are the fields of StressSums.
TARGETS, BIAS, STRESS, JOSTLED, WORST = range(5)


class NearTerms(NamedTuple):
    """Each item's terms with partners inside its radius, as [block, slot, lane]."""

    targets: Array  # zero for no term
    partners: Array
    counts: Array  # how many pairs each stands for
    radii: Array  # [block, lane]


class FarTerms(NamedTuple):
    """Every item's terms with some batches of sources."""

    targets: Array  # [batch, item // BATCH, source, item % BATCH]; zero for no term
    sources: Array  # [batch, source]
    pairs: Array  # [batch, source]: how many each of its terms stands for


class Draw(NamedTuple):
    """Terms that together estimate every item's row of stress."""

    near: NearTerms  # There may be none, though every item has a radius.
    far: FarTerms
    power: int
    near_emphasis: float = 1.0  # a factor for the weights of the near terms


class Tasks(NamedTuple):
    """What the threads of one pass share. Each visit has a task for each chunk of blocks."""

    first_visit: int
    visits: int
    chunks: int
    threads: int
    counters: Array


@inline
def _transpose(square: Array, copy: Array) -> None:
    for at in range(0, LANES * LANES, LANES):
        store(copy, at, load(square, at))
    for row in range(LANES):
        for column in range(LANES):
            square[row, column] = copy[column * LANES + row]


@kernel
def weigh_near(near: NearTerms, shares: Array, far_share: float) -> None:
    """Turn each item's nearest members of the samples, which come in rows, into its near terms.

    A partner could have been found by any sample whose nearest member is no nearer. The sum of those
    samples' shares is its chance, and it stands for the inverse of that many pairs (Cohen's historic inverse
    probability). The item's radius lies where far sources are as likely to find a partner.
    """
    targets, partners, counts, radii = near
    spare_targets = simd.scratch(targets, LANES * LANES)
    spare_partners = simd.scratch(partners, LANES * LANES)
    for block in range(len(radii)):
        first = block * LANES * LANES
        _transpose(targets[block], spare_targets)
        _transpose(partners[block], spare_partners)
        radius = simd.full(load(targets, first), 0)
        for slot in range(LANES):
            d = load(targets, first + slot * LANES)
            chance = simd.full(d, 0)
            for rival in range(LANES):
                is_open = load(targets, first + rival * LANES) >= d
                chance += simd.where(is_open, simd.full(d, shares[rival]), 0)
            store(counts, first + slot * LANES, simd.reciprocal(chance))
            radius = simd.maximum(radius, simd.where((chance >= far_share) & (d < np.inf), d, 0))
        store(radii, block * LANES, radius)
        for at in range(first, first + LANES * LANES, LANES):
            d = load(targets, at)
            store(targets, at, simd.where(d < radius, d, 0))


@inline
def _inverse_power(d: Vector, power: int) -> Vector:
    if power == 0:
        return simd.full(d, 1)
    return simd.rough_reciprocal(d if power == 1 else d * d)


@inline
def _far_offset(far: FarTerms, visit: int, block: int) -> int:
    """Return the position of the distances from a visit's first source to a block."""
    square = visit // VISITS_PER_BATCH * far.targets.shape[1] + block // BLOCKS_PER_SQUARE
    return (square * BATCH + visit % VISITS_PER_BATCH * VISIT) * BATCH + block % BLOCKS_PER_SQUARE * LANES


@inline
def _meet(
    work: Callable[..., None], draw: Draw, visit: int, block: int, points: Array, ends: Ends, settings: object
) -> None:
    """Call `work(targets, weights, ends, settings)` for each of a block's terms in one visit.

    The other ends are copied from `points` to `ends.second`. Inside an item's radius a far term weighs no
    more than at it, and near terms carry the rest of the weight.
    """
    near, far, power, near_emphasis = draw
    others = ends.second
    radius = simd.convert(load(near.radii, block * LANES), points)
    offset = _far_offset(far, visit, block)
    batch = visit // VISITS_PER_BATCH
    for number in range(VISIT):
        column = np.uint64(visit % VISITS_PER_BATCH * VISIT + number)
        source = np.uint64(far.sources[batch, column])
        for axis in range(len(ends.axes)):
            position = points[source // np.uint64(LANES), axis, source % np.uint64(LANES)]
            store(others, axis * LANES, simd.full(radius, position))
        d = simd.convert(load(far.targets, offset + number * BATCH), points)
        work(d, _inverse_power(simd.maximum(d, radius), power) * far.pairs[batch, column], ends, settings)

    for slot in range(visit, near.targets.shape[1], VISITS_PER_DRAW):
        at = (block * LANES + slot) * LANES
        d = simd.convert(load(near.targets, at), points)
        if not simd.any_lane(d > 0):
            continue
        for lane in range(LANES):
            partner = np.uint64(near.partners[np.uint64(block), np.uint64(slot), lane])
            for axis in range(len(ends.axes)):
                others[axis * LANES + lane] = points[
                    partner // np.uint64(LANES), axis, partner % np.uint64(LANES)
                ]
        rest = simd.maximum(_inverse_power(d, power) - _inverse_power(radius, power), 0)
        work(d, rest * near_emphasis * simd.convert(load(near.counts, at), points), ends, settings)


@inline
def _move(d: Vector, weights: Vector, ends: Ends, rate: float) -> None:
    share = sgd_step(d, squared_distance(ends), weights, 0, rate)
    for axis in range(len(ends.axes)):
        simd.add_to(ends.first, axis * LANES, share * gap(ends, axis))


@inline
def _prefetch(draw: Draw, visit: int, block: int) -> None:
    near = draw.near
    offset = _far_offset(draw.far, visit, block)
    for number in range(VISIT):
        simd.prefetch(draw.far.targets, offset + number * BATCH)
    for slot in range(visit, near.targets.shape[1], VISITS_PER_DRAW):
        at = (block * LANES + slot) * LANES
        simd.prefetch(near.targets, at)
        simd.prefetch(near.partners, at)
        simd.prefetch(near.counts, at)


@kernel
def move_items(states: Array, is_held: Array, draw: Draw, tasks: Tasks, axes: Axes, rate: float) -> None:
    """Make one SGD update for each term of some visits.

    Each visit reads one of the two `states`, starting with the first, and writes the other. So no item
    sees which thread moved another. `is_held` is empty, or has the shape of a state.
    """
    counters = tasks.counters
    blocks = states.shape[1]
    moving = simd.scratch(states, len(axes) * LANES)
    ends = Ends(moving, 0, simd.scratch(states, len(axes) * LANES), 0, axes)
    # Each thread begins with chunks of its own, which then stay in its cache.
    first_chunk = increment(counters, WORKERS) * tasks.chunks // tasks.threads
    for step in range(tasks.visits):
        visit = tasks.first_visit + step
        before = states[step % 2]
        after = states[1 - step % 2]
        for turn in range(tasks.chunks):
            chunk = (first_chunk + turn) % tasks.chunks
            if increment(counters, CLAIMS + step * tasks.chunks + chunk):
                continue
            wait_for(counters, FINISHED, step * tasks.chunks)
            for block in range(chunk * blocks // tasks.chunks, (chunk + 1) * blocks // tasks.chunks):
                _prefetch(draw, visit, block + BLOCKS_PER_SQUARE)
                first = block * len(axes) * LANES
                for row in range(0, len(axes) * LANES, LANES):
                    store(moving, row, load(before, first + row))
                _meet(_move, draw, visit, block, before, ends, rate)
                for row in range(0, len(axes) * LANES, LANES):
                    moved = load(moving, row)
                    if len(is_held):
                        moved = simd.where(load(is_held, first + row) > 0, load(before, first + row), moved)
                    store(after, first + row, moved)
            increment(counters, FINISHED)


@inline
def _add_errors(d: Vector, weights: Vector, ends: Ends, settings: tuple[Array, float]) -> None:
    sums, rate = settings
    w = simd.where(d > 0, weights, 0)
    error = simd.sqrt(squared_distance(ends)) - d
    stress = w * error * error
    simd.add_to(sums, TARGETS * LANES, w * d * d)
    simd.add_to(sums, BIAS * LANES, w * d * error)
    simd.add_to(sums, STRESS * LANES, stress)
    simd.add_to(sums, JOSTLED * LANES, stress * simd.minimum(w * rate, 1))
    strain = simd.where(d > 0, abs(error) * simd.rough_reciprocal(d), 0)
    store(sums, WORST * LANES, simd.maximum(strain, load(sums, WORST * LANES)))


@kernel
def sum_errors(points: Array, blocks: Array, draw: Draw, axes: Axes, rate: float, totals: Array) -> None:
    """Measure the terms of a draw, whose own blocks are these `blocks` of the points.

    JOSTLED sums each term's stress times its step size at `rate`. WORST is the greatest relative error.
    """
    others = simd.scratch(points, len(axes) * LANES)
    sums = simd.scratch(points, len(totals) * LANES)
    for block in range(len(blocks)):
        for row in range(len(totals)):
            store(sums, row * LANES, simd.full(load(points, 0), 0))
        ends = Ends(points, blocks[block] * len(axes) * LANES, others, 0, axes)
        for visit in range(VISITS_PER_DRAW):
            _meet(_add_errors, draw, visit, block, points, ends, (sums, rate))
        for row in range(WORST):
            totals[row] += simd.lane_sum(load(sums, row * LANES))
        totals[WORST] = max(totals[WORST], simd.lane_max(load(sums, WORST * LANES)))
