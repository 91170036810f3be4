"""The kernels of sparse stress. A state holds the coordinates as [item // LANES, axis, item % LANES].

A *square* is BATCH consecutive items, whose distances to a pivot lie together in memory.
"""

from typing import NamedTuple

from mdscli.data import Array
from mdscli.dissimilarities.pivots import BINS
from mdscli.dissimilarities.search import BATCH
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, load, store
from mdscli.native.threads import LINE, increment, wait_for
from mdscli.stress.dense.kernels import TINY, Update, gap, sgd_step, squared_distance
from mdscli.stress.dense.traversal import Axes, Ends
from mdscli.stress.sums import add_errors

KNUTH_HASH = 2654435761  # Multiplying by this prime scrambles the middle bits of a number.
VISIT = 16  # An item meets this many pivots between two shares of its near terms.
# The places in `Tasks.counters` of the threads that have begun, the tasks finished, and each task's claim:
WORKERS, FINISHED, CLAIMS = 0, LINE, 2 * LINE


class NearTerms(NamedTuple):
    """Pairs that have terms of their own, in the order of the tasks that update them."""

    ends: Array  # (terms, 2)
    values: Array  # (terms, 2): the target and the weight
    starts: Array  # the first term of each task of each visit


class FarTerms(NamedTuple):
    """Every item's pairs with the pivots. The fields are those of Pivots."""

    sources: Array
    targets: Array
    counts: Array
    bin_scales: Array


class Tasks(NamedTuple):
    """What the threads of one pass share. Each visit is a task between chunks, then one for each chunk."""

    visits: Array
    chunk: int  # the squares in one
    threads: int
    pivot_points: Array  # room for the pivots' positions
    counters: Array
    longest_moves: Array  # room for each task's, squared


@inline
def _place(item: int, axes: Axes) -> int:
    """Return the position of an item's first coordinate in a state."""
    return item // LANES * len(axes) * LANES + item % LANES


@inline
def _move_near(state: Array, near: NearTerms, task: int, axes: Axes, rate: float) -> float:
    """Move both ends of a task's near terms, a pair at a time. Return the longest move, squared."""
    ends, values, starts = near
    longest = simd.full(load(state, 0, 1), 0)
    for term in range(starts[task], starts[task + 1]):
        i = _place(ends[term, 0], axes)
        j = _place(ends[term, 1], axes)
        squared = simd.full(longest, TINY)
        for row in range(0, len(axes) * LANES, LANES):
            difference = load(state, i + row, 1) - load(state, j + row, 1)
            squared += difference * difference
        share = sgd_step(load(values, 2 * term, 1), squared, load(values, 2 * term + 1, 1), 0, rate)
        longest = simd.maximum(longest, share * share * squared)
        for row in range(0, len(axes) * LANES, LANES):
            one = load(state, i + row, 1)
            other = load(state, j + row, 1)
            store(state, i + row, one + share * (one - other))
            store(state, j + row, other - share * (one - other))
    return simd.lane_max(longest)


@inline
def _broadcast(values: Array, start: int, step: int, out: Array, axes: Axes) -> None:
    """Put one position in every lane."""
    for axis in range(len(axes)):
        value = simd.lane_max(load(values, start + axis * step, 1))
        store(out, axis * LANES, simd.full(load(out, 0), value))


@inline
def _first_pivot(visit: int, square: int, count: int) -> int:
    """Were all items to meet the same pivots at once, they would swing together, and settle 3% worse."""
    scrambled = square * KNUTH_HASH >> 13
    return (visit + scrambled) % -(-count // VISIT) * VISIT


@inline
def _offset(targets: Array, source: int, square: int) -> int:
    """Return the position in `targets` of the distances from a source to a square of items."""
    return ((source // BATCH * targets.shape[1] + square) * BATCH + source % BATCH) * BATCH


@inline
def _move_far(
    state: Array,
    far: FarTerms,
    tasks: Tasks,
    lanes: Array,
    visit: int,
    chunk: int,
    axes: Axes,
    update: Update,
) -> None:
    """Move a chunk's items to suit a visit's pivots. Those stay, so the lanes are independent."""
    _, targets, counts, bin_scales = far
    for square in range(chunk * tasks.chunk, min((chunk + 1) * tasks.chunk, targets.shape[1]), 2):
        first = _first_pivot(visit, square, len(counts))
        coming = _offset(targets, _first_pivot(visit, square + 2, len(counts)), square + 2)
        ahead = coming - _offset(targets, first, square)
        for pivot in range(first, min(first + VISIT, len(counts))):
            table = load(counts, pivot * BINS, BINS)
            scale = bin_scales[pivot]
            _broadcast(tasks.pivot_points, pivot * len(axes), 1, lanes, axes)
            for vector in range(4):
                at = _offset(targets, pivot, square + vector // 2) + vector % 2 * LANES
                simd.prefetch(targets, at + ahead)
                d = simd.convert(load(targets, at), state)
                count = simd.look_up(table, simd.minimum(d * scale, BINS - 1))
                i = (2 * square + vector) * len(axes) * LANES
                ends = Ends(state, i, lanes, 0, axes)
                share = sgd_step(d, squared_distance(ends), count, update.power, update.rate)
                for axis in range(len(axes)):
                    simd.add_to(state, i + axis * LANES, share * gap(ends, axis))


@kernel
def move_sparse(
    state: Array, near: NearTerms, far: FarTerms, tasks: Tasks, axes: Axes, update: Update
) -> None:
    """Make one SGD update for each term of some visits."""
    counters = tasks.counters
    task_count = len(tasks.longest_moves)
    chunks = task_count - 1
    lanes = simd.scratch(state, len(axes) * LANES)
    # Each thread begins with chunks of its own, which then stay in its cache.
    first_chunk = increment(counters, WORKERS) * chunks // tasks.threads
    for step in range(len(tasks.visits)):
        visit = tasks.visits[step]
        for turn in range(task_count):
            task = (first_chunk + turn - 1) % chunks + 1 if turn else 0
            if increment(counters, CLAIMS + step * task_count + task):
                continue
            wait_for(counters, FINISHED, step * task_count + min(task, 1))
            moved = _move_near(state, near, visit * task_count + task, axes, update.rate)
            tasks.longest_moves[task] = max(tasks.longest_moves[task], moved)
            if task:
                _move_far(state, far, tasks, lanes, visit, task - 1, axes, update)
            else:
                for pivot in range(len(far.sources)):
                    item = far.sources[pivot]
                    for axis in range(len(axes)):
                        tasks.pivot_points[pivot, axis] = state[item // LANES, axis, item % LANES]
            increment(counters, FINISHED)


@kernel
def held_out_stress(
    state: Array,
    sources: Array,
    first: int,
    targets: Array,
    stride: int,
    axes: Axes,
    power: int,
    totals: Array,
) -> None:
    """Sum the fields of StressSums over the pairs of sources[first:] with every `stride`-th square."""
    lanes = simd.scratch(state, len(axes) * LANES)
    sums = simd.scratch(state, 3 * LANES)
    for source in range(first, len(sources)):
        _broadcast(state, _place(sources[source], axes), LANES, lanes, axes)
        for field in range(3):
            store(sums, field * LANES, simd.full(load(state, 0), 0))
        for square in range(source % stride, targets.shape[1], stride):
            at = _offset(targets, source, square)
            for half in range(2):
                d = simd.convert(load(targets, at + half * LANES), state)
                ends = Ends(state, (2 * square + half) * len(axes) * LANES, lanes, 0, axes)
                drawn = simd.sqrt(squared_distance(ends))
                add_errors(sums, d, drawn - d, simd.full(d, 1), (power,))
        for field in range(3):
            totals[field] += simd.lane_sum(load(sums, field * LANES))
