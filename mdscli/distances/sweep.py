"""The one traversal of tiles, with the work on each vector of pairs plugged in.

A *state* holds a few rows of numbers for every slot, as [block, group, row, lane]: the coordinates
first, then whatever the work accumulates. Work is an inline function

    work(d, w, first, i, second, j, axes, sums, settings)

where `d` holds a vector of targets (zero for no pair), `w` their given weights, and row k of the two
ends is `load(first, i + k * LANES)` and `load(second, j + k * LANES)`. It may change both ends, and add
vectors to `sums`. `len(axes)` is the dimension, known when compiling. See solvers/pairs.py for examples.
"""

import math
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.distances.tiles import TWIST, Tiles, diagonal_order
from mdscli.machine import simd
from mdscli.machine.jit import inline
from mdscli.machine.simd import LANES
from mdscli.machine.threads import increment, run_together, wait_for

LINE = 16  # int64 counters this far apart do not share a cache line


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
) -> Array:
    """Run `kernel` over every pair once, and return its `sums` in float64.

    `visits` may choose the order, or a share, of the pairs: each is a round times LANES plus a pattern.
    """
    span = LANES if visits is None else 1
    if visits is None:
        visits = np.arange(0, len(tiles.rounds) * LANES, LANES)
    totals = np.zeros((len(tiles.blocks), sums))
    counters = np.zeros((tiles.block_count + 1) * LINE, np.int64)
    rows = (0,) * state.shape[2]  # a tuple's length is known when compiling
    plan = (
        tiles.targets,
        tiles.weights,
        tiles.blocks,
        tiles.rounds,
        diagonal_order(tiles.groups),
        visits,
        span,
        counters,
        totals,
        rows,
    )
    run_together(kernel, tiles.threads, plan, state, (0,) * dim, settings)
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
def _decode(task: int, rounds: Array, visits: Array) -> tuple[int, int, int]:
    step = task // rounds.shape[1]
    turn, pattern = divmod(visits[step], LANES)
    return step, rounds[turn, task - step * rounds.shape[1]], pattern


@inline
def traverse(work: Any, plan: Any, state: Array, axes: Any, settings: Any) -> None:
    """The body of every kernel that `sweep` runs.

    Threads claim tiles in one fixed order, and each waits until both of its blocks have finished the step
    before. So every item sees the same arithmetic at any thread count, with no barrier.
    """
    targets, weights, blocks, rounds, diagonals, visits, span, counters, totals, rows = plan
    groups, width = state.shape[1], len(rows) * LANES
    size, claims = groups * width, len(counters) - LINE
    partner, sums = simd.scratch(state, size), simd.scratch(state, totals.shape[1] * LANES)
    zero = simd.full(simd.load(state, 0), 0)
    for at in range(totals.shape[1]):
        simd.store(sums, at * LANES, zero)
    task, tasks, chunk = 0, len(visits) * rounds.shape[1], groups * groups * LANES
    while True:
        previous, task = task, increment(counters, claims)
        if task >= tasks:
            return
        step, tile, start = _decode(task, rounds, visits)
        # A visit's targets are too few for the processor to read ahead, so fetch the likely next ones.
        _, next_tile, next_start = _decode(min(2 * task - previous, tasks - 1), rounds, visits)
        ahead = ((next_tile - tile) * LANES + next_start - start if span == 1 else 1) * chunk
        if tile < 0:
            continue
        first, second = blocks[tile, 0], blocks[tile, 1]
        wait_for(counters, first * LINE, step)
        wait_for(counters, second * LINE, step)
        for pattern in range(start, start + span):
            _reflect(state, second * size, partner, 0, size, pattern)
            at = (tile * LANES + pattern) * chunk
            for diagonal in diagonals:
                j = diagonal * width
                for i in range(first * size, first * size + size, width):
                    simd.prefetch(targets, at + ahead)
                    d = simd.convert(simd.load(targets, at), state)
                    work(d, _weights_at(weights, at, d), state, i, partner, j, axes, sums, settings)
                    for row in range(0, width, LANES):
                        simd.store(partner, j + row, simd.rotate(simd.load(partner, j + row), TWIST))
                    at += LANES
                    j = (j if j else size) - width
            # Within one block each pair turns up from both ends, so the copy only mirrors the block.
            if first != second:
                _reflect(partner, 0, state, second * size, size, pattern + groups * TWIST)
            for index in range(totals.shape[1]):
                totals[tile, index] += simd.lane_sum(simd.load(sums, index * LANES)) * (
                    0.5 if first == second else 1
                )
                simd.store(sums, index * LANES, zero)
        increment(counters, first * LINE)
        if first != second:
            increment(counters, second * LINE)
