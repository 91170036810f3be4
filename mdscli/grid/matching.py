"""Exact assignment within one window, by shortest augmenting paths held in vector registers.

Costs and prices are unsigned multiples of CELLS. A distance carries its cell's number in the low bits,
so that one minimum finds both. The arithmetic is exact, which keeps every reduced cost non-negative.
"""

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline
from mdscli.native.simd import full, lane_min, load, minimum, store, where

CELLS = 64
LEVELS = 1 << 22  # the largest cost or first price, before the shift: sums then stay within 32 bits
CLOSED = 0xFFFFFFFF
# The work array has a row of costs for each holder, and then these, with an element for each cell: its price,
# CLOSED if it is not on offer, its holder, the cell before it on the shortest path, and its own number.
PRICE, SHUT, HOLDER, PREVIOUS, LANE = range(CELLS, CELLS + 5)
WORK_ROWS = CELLS + 5
FREE = CELLS


@inline
def insert(work: Array, row: int) -> None:
    """Give `row` a cell, moving the holders along the cheapest path to a free one."""
    price = load(work, PRICE * CELLS, CELLS)
    closed = load(work, SHUT * CELLS, CELLS)
    distance = load(work, row * CELLS, CELLS) + price
    nearest = np.int64(lane_min(distance | closed))
    cell = nearest & (CELLS - 1)
    if work[HOLDER, cell] == FREE:
        work[HOLDER, cell] = row
        return
    previous = full(price, FREE)
    lanes = load(work, LANE * CELLS, CELLS)
    while work[HOLDER, cell] != FREE:
        holder = work[HOLDER, cell]
        closed = where(lanes == cell, full(closed, CLOSED), closed)
        offset = nearest - work[holder, cell] - work[PRICE, cell]
        onward = load(work, holder * CELLS, CELLS) + price + offset
        previous = where(onward < distance, full(previous, cell), previous)
        distance = minimum(onward, distance)
        nearest = np.int64(lane_min(distance | closed))
        cell = nearest & (CELLS - 1)
    reach = lanes + (nearest - cell)
    store(work, PRICE * CELLS, price + reach - minimum(distance, reach))
    store(work, PREVIOUS * CELLS, previous)
    while work[PREVIOUS, cell] != FREE:
        before = np.int64(work[PREVIOUS, cell])
        work[HOLDER, cell] = work[HOLDER, before]
        cell = before
    work[HOLDER, cell] = row
