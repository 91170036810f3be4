"""The one traversal of tiles, with the work on each vector of pairs plugged in.

A *state* holds a few rows of numbers for every slot, as [block, group, row, lane]: the coordinates
first, then whatever the work accumulates. Work is an inline function

    work(d, given, ends, sums, settings)

where `d` holds a vector of targets (zero for no pair) and `given` their given weights. It may change both
ends, and add vectors to `sums`. kernels.py has examples.
"""

import math
from collections.abc import Callable, Sized
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel, sized
from mdscli.native.simd import LANES, Vector, aligned_zeros
from mdscli.native.threads import LINE, increment, new_counters, run_together, wait_for
from mdscli.stress.dense.tiles import TWIST, Tiles, diagonal_order

Axes = Sized  # A value from `sized`. Its length is the dimension, and loops over it unroll.
Kernel = Callable[..., None]
# After each visit of fewer vectors than this, the blocks would cross between cores for as long as a second
# thread gains.
MIN_SHARED_VISIT = 64


class Ends(NamedTuple):
    """Row k of a vector of pairs' two ends is at first[i + k * LANES] and second[j + k * LANES]."""

    first: Array
    i: int
    second: Array
    j: int
    axes: Axes


class Order(NamedTuple):
    """The order in which threads take the tiles."""

    blocks: Array  # as in Tiles
    rounds: Array
    visits: Array  # Each is a round times LANES, plus a pattern.
    span: int  # the patterns in one visit
    claim: int  # the tiles that a thread takes at a time


class Cursor(NamedTuple):
    """The tiles that one thread has claimed and not yet begun."""

    step: int  # a position in the visits
    place: int  # the next of them in that visit's round
    last: int


class Sweep(NamedTuple):
    """All that the threads of one traversal share, but for the state."""

    targets: Array
    weights: Array | None
    diagonals: Array
    order: Order
    counters: Array  # the steps that each block has finished, and then the claims that have been made
    totals: Array  # the sums of each tile
    rows: Sized  # as long as the state has rows
    groups: int  # as in Tiles
    stride: int  # from one block of the state to the next


def to_state(tiles: Tiles, values: Array, extra_rows: int = 0, dtype: np.dtype | type | None = None) -> Array:
    """Make a state that starts with the columns of `values`, which has a row for each item."""
    rows = values.shape[1] + extra_rows
    shape = tiles.block_count, tiles.groups + tiles.padding, rows, LANES
    state = aligned_zeros(shape, dtype or tiles.coordinate_type)
    state.ravel()[tiles.places(rows, 0, values.shape[1])] = values
    return state


def from_state(tiles: Tiles, state: Array, rows: slice = slice(None)) -> Array:
    """Return some rows of a state, as float64 columns with a row for each item."""
    first, last, _ = rows.indices(state.shape[2])
    return state.take(tiles.places(state.shape[2], first, last)).astype(float, copy=False)


def sweep(
    tiles: Tiles,
    kernel: Kernel,
    state: Array,
    dim: int,
    settings: object,
    sums: int = 0,
    visits: Array | None = None,
    span: int = 1,
) -> Array:
    """Run `kernel` over every pair once, and return its `sums` in float64.

    `visits` may choose the order, or a share, of the pairs: each is a round times LANES plus a pattern.
    A `span` that divides LANES takes that many patterns at a time, in the place of their first.
    """
    if visits is None:
        visits = np.arange(len(tiles.rounds) * LANES)
        span = LANES
    is_short = span * tiles.groups**2 < MIN_SHARED_VISIT and not tiles.group.is_bundle
    threads = 1 if is_short and tiles.threads < 4 else tiles.threads
    claim = math.ceil(tiles.rounds.shape[1] / threads) if span < 4 else 1
    shared = Sweep(
        tiles.targets.ravel(),
        None if tiles.weights is None else tiles.weights.ravel(),
        diagonal_order(tiles.groups),
        Order(tiles.blocks, tiles.rounds, visits[visits % span == 0], span, claim),
        counters=new_counters((tiles.block_count + 1) * LINE),
        totals=np.zeros((len(tiles.blocks), sums)),
        rows=sized(state.shape[2]),
        groups=tiles.groups,
        stride=state[0].size,
    )
    # Flat arrays have fewer fields to pass around, so their kernels compile sooner and share more.
    run_together(kernel, threads, shared, state.reshape(-1), sized(dim), settings)
    return shared.totals.sum(axis=0)


def product(tiles: Tiles, kernel: Kernel, values: Array, settings: object) -> Array:
    """Return what `kernel` accumulates in as many rows again as `values` has columns."""
    width = values.shape[1]
    state = to_state(tiles, values, width)
    sweep(tiles, kernel, state, width, settings)
    return from_state(tiles, state, slice(width, None))


@inline
def _weights_at(weights: Array | None, at: int, targets: Vector) -> Vector:
    if weights is None:
        return simd.full(targets, 1)
    return simd.convert(simd.load(weights, at), targets)


@inline
def _reflect(source: Array, start: int, goal: Array, goal_start: int, size: int, axis: int) -> None:
    """Copy a block, lane k taking lane (axis - k) mod LANES."""
    for at in range(0, size, LANES):
        simd.store(goal, goal_start + at, simd.rotate(simd.mirror(simd.load(source, start + at)), axis))


@inline
def _twist(partner: Array, start: int, rows: Sized) -> None:
    for row in range(len(rows)):
        simd.store(partner, start + row * LANES, simd.rotate(simd.load(partner, start + row * LANES), TWIST))


@inline
def _next_tile(order: Order, counters: Array, cursor: Cursor) -> tuple[int, int, int, Cursor]:
    """Return a tile that is ready (-1 at the end), its first pattern, how far on the next lies, and a cursor.

    Threads claim tiles in one fixed order, and each waits until both of its blocks have finished the step
    before. So every item sees the same arithmetic at any thread count, with no barrier.
    """
    blocks, rounds, visits, span, claim = order
    step, place, last = cursor
    claims_in_round = -(-rounds.shape[1] // claim)
    while place > last or rounds[visits[step] // LANES, place] < 0:
        step, number = divmod(increment(counters, len(counters) - LINE), claims_in_round)
        if step >= len(visits):
            return -1, 0, 0, cursor
        place = number * claim
        last = min(place + claim, rounds.shape[1]) - 1
    turn, start = divmod(visits[step], LANES)
    tile = rounds[turn, place]
    if span > 1:
        ahead = 1
    elif place < last:
        ahead = (rounds[turn, place + 1] - tile) * LANES
    else:
        coming = visits[min(step + 1, len(visits) - 1)]
        ahead = (rounds[coming // LANES, place // claim * claim] - tile) * LANES + coming % LANES - start
    wait_for(counters, blocks[tile, 0] * LINE, step)
    wait_for(counters, blocks[tile, 1] * LINE, step)
    return tile, start, ahead, Cursor(step, place + 1, last)


@inline
def _empty_into(sums: Array, totals: Array, tile: int, share: float) -> None:
    """Add a share of the vectors of sums to a tile's totals, and set them to zero."""
    for index in range(totals.shape[1]):
        lanes = simd.load(sums, index * LANES)
        if share:
            totals[tile, index] += simd.lane_sum(lanes) * share
        simd.store(sums, index * LANES, simd.full(lanes, 0))


def over_pairs(function: Callable[..., object]) -> Kernel:
    """Turn the work on one vector of pairs into a kernel for `sweep`, which does it on all of them."""
    work = inline(function)

    # Whatever all kernels share is kept out of this body, to compile only once.
    def traverse(shared: Sweep, state: Array, axes: Axes, settings: object) -> None:
        targets, weights, diagonals, order, counters, totals, rows, groups, stride = shared
        group_size = len(rows) * LANES
        block_size = groups * group_size
        pattern_size = groups * groups * LANES
        partner = simd.scratch(state, block_size)
        sums = simd.scratch(state, totals.shape[1] * LANES)
        _empty_into(sums, totals, 0, 0.0)
        cursor = Cursor(0, 0, -1)
        while True:
            tile, start, ahead, cursor = _next_tile(order, counters, cursor)
            if tile < 0:
                break
            first = order.blocks[tile, 0]
            second = order.blocks[tile, 1]
            for pattern in range(start, start + order.span):
                _reflect(state, second * stride, partner, 0, block_size, pattern)
                at = (tile * LANES + pattern) * pattern_size
                for diagonal in diagonals:
                    j = diagonal * group_size
                    for i in range(first * stride, first * stride + block_size, group_size):
                        # The run is too short for the processor to foresee what comes next.
                        simd.prefetch(targets, at + ahead * pattern_size)
                        d = simd.convert(simd.load(targets, at), state)
                        work(d, _weights_at(weights, at, d), Ends(state, i, partner, j, axes), sums, settings)
                        _twist(partner, j, rows)
                        at += LANES
                        j = (j if j else block_size) - group_size
                # Within one block each pair turns up from both ends, so the copy only mirrors the block.
                if first != second:
                    _reflect(partner, 0, state, second * stride, block_size, pattern + groups * TWIST)
                _empty_into(sums, totals, tile, 0.5 if first == second else 1.0)
            increment(counters, first * LINE)
            if first != second:
                increment(counters, second * LINE)

    traverse.__name__ = function.__name__
    return kernel(traverse)
