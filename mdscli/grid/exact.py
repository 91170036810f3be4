"""The optimal assignment of a few points, by shortest augmenting paths (Jonker and Volgenant, 1987).

scipy has this solver too, but importing it takes longer than all the rest of a small `gridify`.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, full, lane_min, load, minimum, store, where
from mdscli.observer import Observer

FREE = -1  # in place of a cell's holder, or of the cell before it on a path
FIRST_OFFER = 2  # cells for each point


class Search(NamedTuple):
    """The state of the solver, with an element for each cell."""

    prices: Array
    holders: Array
    distances: Array  # from the point that is being placed
    previous: Array  # the cell before, on the shortest path; floats, to go in vectors beside the distances
    closed: Array  # infinite once the distance is final, else zero


@inline
def _relax(costs: Array, search: Search, through: int, offset: float) -> int:
    """Offer the paths through one cell, whose holder has these costs. Return the nearest open cell."""
    prices, _, distances, previous, closed = search
    least = np.inf
    nearest = 0
    for first in range(0, len(costs), LANES):
        known = load(distances, first)
        penalty = load(closed, first)
        offered = load(costs, first) + load(prices, first) + offset + penalty
        store(previous, first, where(offered < known, full(known, through), load(previous, first)))
        store(distances, first, minimum(offered, known))
        lowest = lane_min(minimum(offered, known) + penalty)
        if lowest < least:
            least = lowest
            nearest = first
    while distances[nearest] + closed[nearest] > least:
        nearest += 1
    return nearest


@kernel
def _solve(costs: Array, search: Search) -> None:
    """Give each row of `costs` a column, moving earlier holders along the cheapest path to a free one."""
    prices, holders, distances, previous, closed = search
    for point in range(len(costs)):
        for cell in range(len(prices)):
            distances[cell] = np.inf
            closed[cell] = 0
        cell = FREE
        holder = point
        offset = 0.0
        while holder != FREE:
            cell = _relax(costs[holder], search, cell, offset)
            closed[cell] = np.inf
            holder = holders[cell]
            if holder != FREE:
                offset = distances[cell] - costs[holder, cell] - prices[cell]
        reach = distances[cell]
        for other in range(len(prices)):
            if closed[other]:
                prices[other] += reach - distances[other]
        while previous[cell] != FREE:
            before = int(previous[cell])
            holders[cell] = holders[before]
            cell = before
        holders[cell] = point


def cheapest_columns(costs: Array) -> Array:
    """Return a column for each row, none twice, at the least total cost. There must be enough columns."""
    rows, columns = costs.shape
    width = columns + -columns % LANES
    padded = np.full((rows, width), np.inf)
    padded[:, :columns] = costs
    search = Search(np.zeros(width), np.full(width, FREE), np.empty(width), np.empty(width), np.empty(width))
    _solve(padded, search)
    taken = np.flatnonzero(search.holders != FREE)
    return taken[np.argsort(search.holders[taken])]


def cheapest_cells(costs: Array, observer: Observer) -> tuple[Array, bool]:
    """Return a cell for each point, and whether that is optimal. Only a stop request leaves it not so.

    The solver is slow over many spare cells, so it is offered a few, and more while points want them. An
    improving chain of moves ends with a point taking a free cell, and might as well end with its nearest.
    So the result is optimal once each of those was on offer.
    """
    points, cells = costs.shape
    offered = np.full(cells, cells <= FIRST_OFFER * points)
    if not offered.all():
        for row in [*costs] * FIRST_OFFER:
            offered[np.where(offered, np.inf, row).argmin()] = True
    while True:
        taken = np.flatnonzero(offered)[cheapest_columns(costs[:, offered])]
        is_free = np.ones(cells, bool)
        is_free[taken] = False
        wanted = np.where(is_free, costs, np.inf).argmin(axis=1)
        is_optimal = bool(offered[wanted].all())
        if is_optimal or observer.should_stop():
            return taken, is_optimal
        offered[wanted] = True
