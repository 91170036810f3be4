"""The one traversal of tiles, with the work on each vector of pairs plugged in.

A *state* holds a few rows of numbers for every slot, as [block, group, row, lane]: the coordinates
first, then whatever the work accumulates. Work is an inline function

    work(d, w, ends, sums, settings)

where `d` holds a vector of targets (zero for no pair) and `w` their given weights. It may change both
ends, and add vectors to `sums`. See solvers/pairs.py for examples.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.distances.tiles import TWIST, Tiles, diagonal_order
from mdscli.machine import simd
from mdscli.machine.jit import inline, sized
from mdscli.machine.simd import LANES
from mdscli.machine.threads import increment, run_together, wait_for

LINE = 16  # int64 counters this far apart do not share a cache line


class Ends(NamedTuple):
    """Row k of a vector of pairs' two ends is at first[i + k * LANES] and second[j + k * LANES]."""

    first: Array
    i: int
    second: Array
    j: int
    axes: Any  # `sized` by the dimension


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % 64)


def to_state(tiles: Tiles, values: Array, extra_rows: int = 0, dtype: Any = None) -> Array:
    """A state that starts with the columns of `values`, which has a row an item."""
    rows = values.shape[1] + extra_rows
    state = aligned_zeros((tiles.block_count, tiles.groups, rows, LANES), dtype or tiles.real)
    state.ravel()[tiles.places(rows, 0, values.shape[1])] = values
    return state


def from_state(tiles: Tiles, state: Array, rows: slice = slice(None)) -> Array:
    return state.take(tiles.places(state.shape[2], *rows.indices(state.shape[2])[:2])).astype(
        float, copy=False
    )


def sweep(
    tiles: Tiles,
    kernel: Any,
    state: Array,
    dim: int,
    settings: Any = (),
    sums: int = 0,
    visits: Array | None = None,
    span: int = 1,
) -> Array:
    """Run `kernel` over every pair once, and return its `sums` in float64.

    `visits` may choose the order, or a share, of the pairs: each is a round times LANES plus a pattern.
    A `span` that divides LANES takes that many patterns at a time, in the place of their first.
    """
    if visits is None:
        visits, span = np.arange(len(tiles.rounds) * LANES), LANES
    visits = visits[visits % span == 0]
    # After each short visit the blocks would cross between cores, which takes as long as a second one gains.
    threads = 1 if span * tiles.groups**2 < 128 and tiles.threads < 4 else tiles.threads
    totals = np.zeros((len(tiles.blocks), sums))
    counters = np.zeros((tiles.block_count + 1) * LINE, np.int64)
    rows = sized(state.shape[2])
    share = -(-tiles.rounds.shape[1] // threads) if span < 4 else 1
    order = tiles.blocks, tiles.rounds, diagonal_order(tiles.groups), visits, span, share
    plan = tiles.targets, tiles.weights, order, counters, totals, rows
    run_together(kernel, threads, plan, state, sized(dim), settings)
    return totals.sum(axis=0)


@inline
def _weights_at(weights: Any, at: int, targets: simd.Vector) -> simd.Vector:
    if weights is None:
        return simd.full(targets, 1)
    return simd.convert(simd.load(weights, at), targets)


@inline
def _reflect(source: Array, start: int, goal: Array, goal_start: int, size: int, axis: int) -> None:
    """Copy a block, lane k taking lane (axis - k) mod LANES."""
    for at in range(0, size, LANES):
        simd.store(goal, goal_start + at, simd.rotate(simd.mirror(simd.load(source, start + at)), axis))


@inline
def _visit(
    work: Any,
    plan: Any,
    tile: int,
    pattern: int,
    ahead: int,
    state: Array,
    spare: Any,
    axes: Any,
    settings: Any,
) -> None:
    """One pattern of one tile. `ahead` is how far on the next visit's targets lie."""
    targets, weights, order, _, totals, rows = plan
    first, second, (partner, sums) = order[0][tile, 0], order[0][tile, 1], spare
    groups, width = state.shape[1], len(rows) * LANES
    size, at = groups * width, (tile * LANES + pattern) * groups * groups * LANES
    _reflect(state, second * size, partner, 0, size, pattern)
    for index in range(totals.shape[1]):
        simd.store(sums, index * LANES, simd.full(simd.load(sums, 0), 0))
    for diagonal in order[2]:
        j = diagonal * width
        for i in range(first * size, first * size + size, width):
            simd.prefetch(targets, at + ahead)  # a visit is too short for the processor to see it coming
            d = simd.convert(simd.load(targets, at), state)
            work(d, _weights_at(weights, at, d), Ends(state, i, partner, j, axes), sums, settings)
            for row in range(0, width, LANES):
                simd.store(partner, j + row, simd.rotate(simd.load(partner, j + row), TWIST))
            at += LANES
            j = (j if j else size) - width
    # Within one block each pair turns up from both ends, so the copy only mirrors the block.
    if first != second:
        _reflect(partner, 0, state, second * size, size, pattern + groups * TWIST)
    for index in range(totals.shape[1]):
        totals[tile, index] += simd.lane_sum(simd.load(sums, index * LANES)) * (0.5 if first == second else 1)


@inline
def traverse(work: Any, plan: Any, state: Array, axes: Any, settings: Any) -> None:
    """The body of every kernel that `sweep` runs.

    Threads claim tiles in one fixed order, and each waits until both of its blocks have finished the step
    before. So every item sees the same arithmetic at any thread count, with no barrier.
    """
    _, _, (blocks, rounds, _, visits, span, share), counters, totals, _ = plan
    size, chunk, shares = state[0].size, state.shape[1] ** 2 * LANES, -(-rounds.shape[1] // share)
    spare = simd.scratch(state, size), simd.scratch(state, totals.shape[1] * LANES)
    while True:
        step, part = divmod(increment(counters, len(counters) - LINE), shares)
        if step >= len(visits):
            return
        turn, start = divmod(visits[step], LANES)
        next_turn, next_start = divmod(visits[min(step + 1, len(visits) - 1)], LANES)
        last = min(part * share + share, rounds.shape[1]) - 1
        for place in range(part * share, last + 1):
            tile = rounds[turn, place]
            if tile < 0:
                break
            first, second = blocks[tile, 0], blocks[tile, 1]
            if span > 1:
                ahead = 1
            elif place < last and rounds[turn, place + 1] >= 0:
                coming = rounds[turn, place + 1]
                ahead = (coming - tile) * LANES
                if shares > 1:  # another core may hold the next blocks
                    for at in range(0, size, LANES):
                        simd.prefetch(state, blocks[coming, 0] * size + at)
                        simd.prefetch(state, blocks[coming, 1] * size + at)
            else:
                ahead = (rounds[next_turn, part * share] - tile) * LANES + next_start - start
            wait_for(counters, first * LINE, step)
            wait_for(counters, second * LINE, step)
            for pattern in range(start, start + span):
                _visit(work, plan, tile, pattern, ahead * chunk, state, spare, axes, settings)
            increment(counters, first * LINE)
            if first != second:
                increment(counters, second * LINE)
