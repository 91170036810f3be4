"""Find near points in the plane, by cutting it into upright strips that each hold as many points.

A search runs up and down a point's own strip, and then the strips on either side, until all that is left
lies farther off than what it has found.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel

STRIP_SHAPE = 2  # a strip holds this many times √n points; from 1 to 4, searches are about as quick


class Strips(NamedTuple):
    """The strips from the left. In the tables, each has a row that lists its points from the bottom."""

    x: Array
    y: Array  # infinite in the spare places of the last strip
    numbers: Array
    lefts: Array  # each strip's least x
    rights: Array


def strips_of(points: Array) -> Strips:
    """Sort the points into strips."""
    length = math.ceil(STRIP_SHAPE * math.sqrt(len(points)))
    spare = -len(points) % length
    order = points[:, 0].argsort()
    numbers = np.append(order, np.full(spare, order[-1])).reshape(-1, length)
    x = points[:, 0].take(numbers)
    y = points[:, 1].take(numbers)
    y[-1, length - spare :] = np.inf
    upwards = y.argsort(axis=1)
    sorted_upwards = (np.take_along_axis(field, upwards, axis=1) for field in (x, y, numbers))
    return Strips._make([*sorted_upwards, x[:, 0].copy(), x[:, -1].copy()])


def nearest_in(strips: Strips, spots: Array, count: int) -> tuple[Array, Array]:
    """Return the numbers of the `count` points nearest to each spot, and their distances, in rising order."""
    found = np.zeros((len(spots), count), np.int64)
    squares = np.full(found.shape, np.inf)
    _search(strips, np.ascontiguousarray(spots), found, squares)
    return found, np.sqrt(squares)


@inline
def _count_below(rising: Array, value: float) -> int:
    low = 0
    length = len(rising)
    while length > 1:
        half = length // 2
        low += half * (rising[np.uint64(low + half)] < value)
        length -= half
    return low + (rising[np.uint64(low)] < value)


@inline
def _keep(number: int, square: float, found: Array, squares: Array) -> None:
    """Insert a point among the nearest, and drop the farthest."""
    at = len(found) - 1
    while at > 0 and squares[np.uint64(at - 1)] > square:
        squares[np.uint64(at)] = squares[np.uint64(at - 1)]
        found[np.uint64(at)] = found[np.uint64(at - 1)]
        at -= 1
    squares[np.uint64(at)] = square
    found[np.uint64(at)] = number


@inline
def _search_strip(strips: Strips, strip: int, x: float, y: float, found: Array, squares: Array) -> bool:
    """Go up and down a strip in turn from the spot's height. Return false if the whole strip is too far."""
    gap = max(strips.lefts[strip] - x, x - strips.rights[strip], 0.0)
    if gap * gap >= squares[-1]:
        return False
    heights = strips.y[strip]
    above = _count_below(heights, y)
    for step in range(len(heights)):
        is_within_reach = False
        for at in above + step, above - 1 - step:
            if 0 <= at < len(heights) and gap * gap + (heights[at] - y) ** 2 < squares[-1]:
                is_within_reach = True
                square = (strips.x[strip, at] - x) ** 2 + (heights[at] - y) ** 2
                if square < squares[-1]:
                    _keep(strips.numbers[strip, at], square, found, squares)
        if not is_within_reach:
            break
    return True


@kernel
def _search(strips: Strips, spots: Array, found: Array, squares: Array) -> None:
    strip_count = len(strips.lefts)
    for row in range(len(spots)):
        x = spots[row, 0]
        y = spots[row, 1]
        own = _count_below(strips.rights, x)
        for step in range(strip_count):
            is_within_reach = False
            for strip in own + step, own - 1 - step:
                if 0 <= strip < strip_count:
                    is_within_reach |= _search_strip(strips, strip, x, y, found[row], squares[row])
            if not is_within_reach:
                break
