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
from mdscli.native import simd
from mdscli.native.jit import inline, pasted, sized
from mdscli.native.simd import LANES, aligned_zeros
from mdscli.native.threads import LINE, increment, run_together, wait_for
from mdscli.stress.dense.tiles import TWIST, Tiles, diagonal_order


class Ends(NamedTuple):
    """Row k of a vector of pairs' two ends is at first[i + k * LANES] and second[j + k * LANES]."""

    first: Array
    i: int
    second: Array
    j: int
    axes: Any  # `sized` by the dimension


def to_state(tiles: Tiles, values: Array, extra_rows: int = 0, dtype: Any = None) -> Array:
    """A state that starts with the columns of `values`, which has a row an item."""
    rows = values.shape[1] + extra_rows
    state = aligned_zeros((tiles.block_count, tiles.groups, rows, LANES), dtype or tiles.real)
    state.ravel()[tiles.places(rows, 0, values.shape[1])] = values
    return state


def from_state(tiles: Tiles, state: Array, rows: slice = slice(None)) -> Array:
    first, last, _ = rows.indices(state.shape[2])
    return state.take(tiles.places(state.shape[2], first, last)).astype(float, copy=False)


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
    share = math.ceil(tiles.rounds.shape[1] / threads) if span < 4 else 1
    order = tiles.blocks, tiles.rounds, diagonal_order(tiles.groups), visits, span, share
    plan = tiles.targets, tiles.weights, order, counters, totals, rows
    run_together(kernel, threads, plan, state, sized(dim), settings)
    return totals.sum(axis=0)


def product(tiles: Tiles, kernel: Any, values: Array, settings: Any = ()) -> Array:
    """What `kernel` sums in as many rows again as `values` has columns."""
    width = values.shape[1]
    state = to_state(tiles, values, width)
    sweep(tiles, kernel, state, width, settings)
    return from_state(tiles, state, slice(width, None))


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
def _twist(partner: Array, start: int, rows: Any) -> None:
    for row in range(len(rows)):
        simd.store(partner, start + row * LANES, simd.rotate(simd.load(partner, start + row * LANES), TWIST))


@inline
def _next_tile(order: Any, counters: Array, cursor: Any) -> Any:
    """A tile that is ready, or -1 at the end; its first pattern; how far on the next lies; the new cursor.

    Threads claim tiles in one fixed order, and each waits until both of its blocks have finished the step
    before. So every item sees the same arithmetic at any thread count, with no barrier.
    """
    (blocks, rounds, _, visits, span, share), (step, place, last) = order, cursor
    while place > last or rounds[visits[step] // LANES, place] < 0:
        step, part = divmod(increment(counters, len(counters) - LINE), -(-rounds.shape[1] // share))
        if step >= len(visits):
            return -1, 0, 0, cursor
        place, last = part * share, min(part * share + share, rounds.shape[1]) - 1
    turn, start = divmod(visits[step], LANES)
    tile = rounds[turn, place]
    if span > 1:
        ahead = 1
    elif place < last:
        ahead = (rounds[turn, place + 1] - tile) * LANES
    else:
        coming = visits[min(step + 1, len(visits) - 1)]
        ahead = (rounds[coming // LANES, place // share * share] - tile) * LANES + coming % LANES - start
    wait_for(counters, blocks[tile, 0] * LINE, step)
    wait_for(counters, blocks[tile, 1] * LINE, step)
    return tile, start, ahead, (step, place + 1, last)


@inline
def _empty_into(sums: Array, totals: Array, tile: int, share: float) -> None:
    for index in range(totals.shape[1]):
        lanes = simd.load(sums, index * LANES)
        if share:
            totals[tile, index] += simd.lane_sum(lanes) * share
        simd.store(sums, index * LANES, simd.full(lanes, 0))


@pasted
def traverse(work: Any, plan: Any, state: Array, axes: Any, settings: Any) -> None:
    """The body of every kernel that `sweep` runs. Whatever they can share is kept out, to compile once."""
    targets, weights, order, counters, totals, rows = plan
    blocks, _, diagonals, _, span, _ = order
    groups, width, cursor = state.shape[1], len(rows) * LANES, (0, 0, -1)
    size, chunk = groups * width, groups * groups * LANES
    partner, sums = simd.scratch(state, size), simd.scratch(state, totals.shape[1] * LANES)
    _empty_into(sums, totals, 0, 0.0)
    while True:
        tile, start, ahead, cursor = _next_tile(order, counters, cursor)
        if tile < 0:
            break
        first, second = blocks[tile, 0], blocks[tile, 1]
        for pattern in range(start, start + span):
            _reflect(state, second * size, partner, 0, size, pattern)
            at = (tile * LANES + pattern) * chunk
            for diagonal in diagonals:
                j = diagonal * width
                for i in range(first * size, first * size + size, width):
                    simd.prefetch(targets, at + ahead * chunk)  # too short a run for the processor to foresee
                    d = simd.convert(simd.load(targets, at), state)
                    work(d, _weights_at(weights, at, d), Ends(state, i, partner, j, axes), sums, settings)
                    _twist(partner, j, rows)
                    at += LANES
                    j = (j if j else size) - width
            # Within one block each pair turns up from both ends, so the copy only mirrors the block.
            if first != second:
                _reflect(partner, 0, state, second * size, size, pattern + groups * TWIST)
            _empty_into(sums, totals, tile, 0.5 if first == second else 1.0)
        increment(counters, first * LINE)
        if first != second:
            increment(counters, second * LINE)
