"""The kernels of sparse stress. A state holds the coordinates as [item // LANES, axis, item % LANES]."""

from typing import Any

from mdscli.data import Array
from mdscli.distances.pivots import BINS
from mdscli.distances.search import BATCH
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, load, store
from mdscli.native.threads import LINE, increment, wait_for
from mdscli.stress.dense.kernels import TINY, closing_share, gap, squared_distance
from mdscli.stress.dense.traversal import Ends
from mdscli.stress.sums import add_errors

VISIT = 16  # pivots that an item meets between two helpings of its near terms


@inline
def _place(item: int, axes: Any) -> int:
    return item // LANES * len(axes) * LANES + item % LANES


@inline
def _move_near(state: Array, near: Any, first: int, last: int, axes: Any, rate: float) -> float:
    """Both ends move, a pair at a time. Returns the longest move, squared."""
    ends, terms = near
    longest = simd.full(load(state, 0, 1), 0)
    for term in range(first, last):
        i, j = _place(ends[term, 0], axes), _place(ends[term, 1], axes)
        squared = simd.full(longest, TINY)
        for row in range(0, len(axes) * LANES, LANES):
            difference = load(state, i + row, 1) - load(state, j + row, 1)
            squared += difference * difference
        share = closing_share(load(terms, 2 * term, 1), squared, load(terms, 2 * term + 1, 1), 0, rate)
        longest = simd.maximum(longest, share * share * squared)
        for row in range(0, len(axes) * LANES, LANES):
            one, other = load(state, i + row, 1), load(state, j + row, 1)
            store(state, i + row, one + share * (one - other))
            store(state, j + row, other - share * (one - other))
    return simd.lane_max(longest)


@inline
def _hold(values: Array, start: int, step: int, held: Array, axes: Any) -> None:
    """Put one position in every lane."""
    for axis in range(len(axes)):
        value = simd.lane_max(load(values, start + axis * step, 1))
        store(held, axis * LANES, simd.full(load(held, 0), value))


@inline
def _first_pivot(visit: int, square: int, count: int) -> int:
    """Were all items to meet the same pivots at once, they would swing together, and settle 3% worse."""
    return (visit + (square * 2654435761 >> 13)) % -(-count // VISIT) * VISIT


@inline
def _offset(targets: Array, source: int, square: int) -> int:
    return ((source // BATCH * targets.shape[1] + square) * BATCH + source % BATCH) * BATCH


@inline
def _move_far(
    state: Array, far: Any, places: Array, held: Array, visit: int, squares: Any, axes: Any, settings: Any
) -> None:
    """Only the item moves, never the pivot, so all lanes are independent."""
    _, targets, counts, bin_scales = far
    for square in range(squares[0], squares[1], 2):
        first = _first_pivot(visit, square, len(counts))
        coming = _offset(targets, _first_pivot(visit, square + 2, len(counts)), square + 2)
        ahead = coming - _offset(targets, first, square)
        for pivot in range(first, min(first + VISIT, len(counts))):
            table, scale = load(counts, pivot * BINS, BINS), bin_scales[pivot]
            _hold(places, pivot * len(axes), 1, held, axes)
            for group in range(4):
                at = _offset(targets, pivot, square + group // 2) + group % 2 * LANES
                simd.prefetch(targets, at + ahead)
                d, i = simd.convert(load(targets, at), state), (2 * square + group) * len(axes) * LANES
                count = simd.look_up(table, simd.minimum(d * scale, BINS - 1))
                ends = Ends(state, i, held, 0, axes)
                squared = squared_distance(ends)
                share = closing_share(d, squared, count, settings[0], settings[1])
                for axis in range(len(axes)):
                    simd.add_to(state, i + axis * LANES, share * gap(ends, axis))


@kernel
def move_sparse(state: Array, near: Any, far: Any, plan: Any, axes: Any, settings: Any) -> None:
    """Each visit is one task for the near terms between chunks of items, then one task a chunk.

    `plan` holds the visits, where each task's near terms start, the squares in a chunk, room for the
    pivots' positions, counters, room for each task's longest move, and the number of threads.
    """
    visits, starts, chunk, places, counters, longest, workers = plan
    sources, squares, tasks = far[0], far[1].shape[1], len(longest)
    held = simd.scratch(state, len(axes) * LANES)
    worker, claims = increment(counters, 0), 2 * LINE
    for step in range(len(visits)):
        for turn in range(tasks):
            # Each thread begins with chunks of its own, which then stay in its cache.
            place = (turn - 1 + worker * (tasks - 1) // workers) % (tasks - 1) + 1 if turn else 0
            if increment(counters, claims + step * tasks + place):
                continue
            wait_for(counters, LINE, step * tasks + min(place, 1))
            terms = visits[step] * tasks + place
            moved = _move_near(state, near, starts[terms], starts[terms + 1], axes, settings[1])
            longest[place] = max(longest[place], moved)
            if place:
                own = (place - 1) * chunk, min(place * chunk, squares)
                _move_far(state, far, places, held, visits[step], own, axes, settings)
            else:
                for pivot in range(len(sources)):
                    for axis in range(len(axes)):
                        places[pivot, axis] = state[sources[pivot] // LANES, axis, sources[pivot] % LANES]
            increment(counters, LINE)


@kernel
def judge(
    state: Array,
    sources: Array,
    first: int,
    targets: Array,
    stride: int,
    axes: Any,
    powers: Any,
    totals: Array,
) -> None:
    """Sum StressSums over the pairs of sources[first:] with every `stride`-th square of items."""
    held, sums = simd.scratch(state, len(axes) * LANES), simd.scratch(state, 3 * LANES)
    for source in range(first, len(sources)):
        _hold(state, _place(sources[source], axes), LANES, held, axes)
        for field in range(3):
            store(sums, field * LANES, simd.full(load(state, 0), 0))
        for square in range(source % stride, targets.shape[1], stride):
            at = _offset(targets, source, square)
            for half in range(2):
                d = simd.convert(load(targets, at + half * LANES), state)
                ends = Ends(state, (2 * square + half) * len(axes) * LANES, held, 0, axes)
                drawn = simd.sqrt(squared_distance(ends))
                add_errors(sums, d, drawn - d, simd.full(d, 1), powers)
        for field in range(3):
            totals[field] += simd.lane_sum(load(sums, field * LANES))
