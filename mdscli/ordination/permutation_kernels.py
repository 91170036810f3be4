"""The compiled loops of permutation tests: shuffling, and sums over the groups of many groupings."""

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.simd import LANES

CACHED_ITEMS = 32  # Their distances from a batch of sources stay in the fastest cache.


@kernel
def shuffle(draws: Array, members: Array, choices: Array, orders: Array) -> None:
    """Make each row of `orders` a permutation by Fisher and Yates's method, from random 32-bit `draws`.

    `members` lists the items stratum by stratum, and `choices` numbers each stratum's from 1.
    """
    for row in range(len(orders)):
        order = orders[row]
        for at in range(len(members)):
            back = (np.uint64(draws[row, at]) * choices[at]) >> np.uint64(32)
            item = members[at]
            other = members[np.uint64(at) - back]
            order[item] = order[other]
            order[other] = item


@kernel
def add_by_group(groupings: Array, values: Array, totals: Array) -> None:
    """Add each item's value to its group's total, for each row of codes."""
    for row in range(len(groupings)):
        for item in range(len(values)):
            totals[row, np.uint64(groupings[row, item])] += values[item]


@kernel
def square_columns(columns: Array, squares: Array) -> None:
    """Fill each row of `squares` with the squares of a column."""
    for first in range(0, len(columns), CACHED_ITEMS):
        for row in range(len(squares)):
            for item in range(first, min(first + CACHED_ITEMS, len(columns))):
                squares[row, np.uint64(item)] = np.float64(columns[np.uint64(item), row]) ** 2


@kernel
def add_within(squares: Array, first_row: int, codes: Array, shares: Array, within: Array) -> None:
    """Add the pairs left of the diagonal that share a group. Each lane follows a permutation of its own."""
    size = codes.shape[1]
    totals = simd.scratch(within, LANES)
    for batch in range(len(codes)):
        start = batch * size * LANES
        for row in range(len(squares)):
            item = first_row + row
            own = simd.load(codes, start + item * LANES)
            total = simd.full(simd.load(within, 0), 0)
            for other in range(item):
                is_together = simd.load(codes, start + other * LANES) == own
                total = simd.where(is_together, total + squares[row, np.uint64(other)], total)
            simd.store(totals, 0, total)
            for lane in range(LANES):
                within[batch * LANES + lane] += totals[lane] * shares[np.uint64(codes[batch, item, lane])]
