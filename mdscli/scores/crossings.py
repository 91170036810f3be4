"""Edge crossings: pairs of edges without a common vertex whose interiors meet.

The plane is cut into strips, and each edge of a strip is tested, a vector at a time, against those that
start within its span. A point counts as on a line when rounding its coordinates could have moved it off.
So every other sign is certain, and a drawing on a grid keeps its count when it is turned or resized.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import Vector
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

WIDTH = 8  # lanes; an edge has few candidates, so wider vectors would be mostly empty
ROUNDING = 4 * np.finfo(float).eps  # of a coordinate, relative to its size
PAIRS_PER_TASK = 2e7
PAIRS_PER_EDGE = 100  # what starting on an edge costs, in tests of a pair
MIN_STRIP_EDGES = 256
# The rows of a table of edges. Each end has x, y, how far rounding may have moved it, and its vertex.
FIRST, SECOND, BOTTOM, TOP, STRIP = 0, 4, 8, 9, 10
X, Y, DOUBT, VERTEX = range(4)
Ends = tuple[Vector, Vector, Vector, Vector]  # those four rows, for one end of an edge in each lane


class Crossings(NamedTuple):
    pairs: int
    angle: float  # the mean, over 90°


@inline
def _size(x: Vector, y: Vector) -> Vector:
    return abs(x) + abs(y)


@inline
def _step(start: Ends, end: Ends) -> tuple[Vector, Vector]:
    return end[X] - start[X], end[Y] - start[Y]


@inline
def _side(a: Ends, b: Ends, c: Ends) -> Vector:
    """Return 1 where c is left of the line from a to b, -1 where it is right, and 0 where it may be on it."""
    x, y = _step(a, b)
    u, v = _step(a, c)
    area = x * v - y * u
    doubt = a[DOUBT] * _size(u - x, v - y) + b[DOUBT] * _size(u, v) + c[DOUBT] * _size(x, y)
    one = simd.full(area, 1)
    return simd.where(area > doubt, one, 0) - simd.where(area < -doubt, one, 0)


@inline
def _overlap(a: Ends, b: Ends, c: Ends, d: Ends) -> Vector:
    """Tell whether edges on one line share a stretch of it, and no vertex."""
    x, y = _step(a, b)
    along_c = (c[X] - a[X]) * x + (c[Y] - a[Y]) * y
    along_d = (d[X] - a[X]) * x + (d[Y] - a[Y]) * y
    start = simd.maximum(simd.minimum(along_c, along_d), 0)
    end = simd.minimum(simd.maximum(along_c, along_d), x * x + y * y)
    apart = (
        (a[VERTEX] != c[VERTEX])
        & (a[VERTEX] != d[VERTEX])
        & (b[VERTEX] != c[VERTEX])
        & (b[VERTEX] != d[VERTEX])
    )
    return apart & (end - start > (b[DOUBT] + d[DOUBT]) * _size(x, y))


@inline
def _ends(table: Array, row: int, edge: int) -> Ends:
    step = table.shape[1]
    at = row * step + edge
    return (
        simd.load(table, at, WIDTH),
        simd.load(table, at + step, WIDTH),
        simd.load(table, at + 2 * step, WIDTH),
        simd.load(table, at + 3 * step, WIDTH),
    )


@inline
def _end_in_all_lanes(table: Array, row: int, edge: int, like: Vector) -> Ends:
    return (
        simd.full(like, table[row, edge]),
        simd.full(like, table[row + 1, edge]),
        simd.full(like, table[row + 2, edge]),
        simd.full(like, table[row + 3, edge]),
    )


@kernel
def _cross(
    table: Array, stops: Array, first: int, last: int, with_angles: bool, lanes: Array
) -> tuple[float, float]:
    """Return the count and summed angles of the crossings between some edges and those up to their stops."""
    numbers = simd.load(lanes, 0, WIDTH)
    tangents = simd.scratch(lanes, WIDTH)
    step = table.shape[1]
    count = simd.full(numbers, 0)
    angles = 0.0
    for edge in range(first, last):
        a = _end_in_all_lanes(table, FIRST, edge, numbers)
        b = _end_in_all_lanes(table, SECOND, edge, numbers)
        for other in range(edge + 1, stops[edge], WIDTH):
            # A pair belongs to the lowest strip that holds both: there, one of them is not carried over.
            near = (
                (numbers < stops[edge] - other)
                & (simd.load(table, BOTTOM * step + other, WIDTH) <= table[TOP, edge])
                & (simd.load(table, TOP * step + other, WIDTH) >= table[BOTTOM, edge])
                & (simd.load(table, STRIP * step + other, WIDTH) * table[STRIP, edge] == 0)
            )
            if not simd.any_lane(near):
                continue
            c = _ends(table, FIRST, other)
            d = _ends(table, SECOND, other)
            of_a, of_b = _side(c, d, a), _side(c, d, b)
            of_c, of_d = _side(a, b, c), _side(a, b, d)
            meet = near & (of_c * of_d < 0) & (of_a * of_b < 0)
            in_line = near & (((of_c == 0) & (of_d == 0)) | ((of_a == 0) & (of_b == 0)))
            if simd.any_lane(in_line):
                count += simd.where(in_line & _overlap(a, b, c, d), simd.full(count, 1), 0)
            count += simd.where(meet, simd.full(count, 1), 0)
            if with_angles and simd.any_lane(meet):
                x, y = _step(a, b)
                u, v = _step(c, d)
                simd.store(tangents, 0, simd.where(meet, (x * v - y * u) / (x * u + y * v), 0))
                for lane in range(WIDTH):
                    if tangents[lane]:
                        angles += math.atan(abs(tangents[lane]))
    return simd.lane_sum(count), angles


def _strips(bottoms: Array, tops: Array) -> tuple[Array, Array]:
    """Return each edge's first strip and how many it meets, for the thinnest strips that copy few edges."""
    heights = np.sort(bottoms)
    sample = slice(None, None, 1 + len(bottoms) // 2000)
    edges_per_strip = MIN_STRIP_EDGES
    while True:
        cuts = heights[edges_per_strip::edges_per_strip]
        sampled_copies = cuts.searchsorted(tops[sample]) - cuts.searchsorted(bottoms[sample])
        if sampled_copies.mean() < 0.5:
            lowest = cuts.searchsorted(bottoms)
            spans = cuts.searchsorted(tops) - lowest + 1
            if spans.mean() < 2:  # the sample may have missed some very long edges
                return lowest, spans
        edges_per_strip *= 2


def _edge_table(points: Array, edges: Array) -> tuple[Array, Array]:
    """Return a column for each edge in each of its strips, from left to right, and where each span stops."""
    sizes = np.abs(points[:, 0]) + np.abs(points[:, 1])
    factor = 2.0 ** -math.frexp(sizes.max())[1]  # exact, and keeps products in range
    doubts = ROUNDING * factor * np.maximum(sizes, np.median(sizes))
    vertices = np.vstack([points.T * factor, doubts, np.arange(len(points))])

    # Areas are reckoned from the end nearer the origin, where the arithmetic errs less than the doubt.
    tails, heads = np.where(sizes[edges[:, 0]] <= sizes[edges[:, 1]], edges.T, edges.T[::-1])
    x, y = vertices[:2, tails]
    u, v = vertices[:2, heads]
    slack = 2 * doubts[heads]
    kept = np.flatnonzero(np.abs(u - x) + np.abs(v - y) > slack)  # a point has no interior
    if not len(kept):
        return np.empty((STRIP + 1, 0)), kept

    lefts = np.minimum(x, u) - slack
    kept = kept[np.argsort(lefts[kept])]
    reaches = lefts[kept].searchsorted((np.maximum(x, u) + slack)[kept], "right")
    bottoms = (np.minimum(y, v) - slack)[kept]
    tops = (np.maximum(y, v) + slack)[kept]

    # Copy each edge into each of its strips, and order the copies by strip and then from left to right.
    lowest, spans = _strips(bottoms, tops)
    ranks = np.repeat(np.arange(len(kept)), spans)
    strips = np.arange(len(ranks)) + (lowest - spans.cumsum() + spans)[ranks]
    keys = np.sort(strips << 32 | ranks)
    strips = keys >> 32
    ranks = keys & 0xFFFFFFFF

    table = np.zeros((STRIP + 1, len(keys) + WIDTH))
    table[FIRST:SECOND, :-WIDTH] = vertices.take(tails[kept][ranks], axis=1)
    table[SECOND:BOTTOM, :-WIDTH] = vertices.take(heads[kept][ranks], axis=1)
    table[BOTTOM, :-WIDTH] = bottoms[ranks]
    table[TOP, :-WIDTH] = tops[ranks]
    table[STRIP, :-WIDTH] = strips - lowest[ranks]  # zero in the edge's own first strip
    return table, keys.searchsorted(strips << 32 | reaches[ranks])


def find_crossings(
    points: Array, edges: Array, threads: int, observer: Observer, with_angles: bool = True
) -> Crossings:
    """Count the crossings. Edges that overlap along a line cross once, at no angle, and a touch is none."""
    table, stops = _edge_table(points, edges)
    task_of_edge = np.cumsum(stops - np.arange(len(stops)) + PAIRS_PER_EDGE) // PAIRS_PER_TASK
    tasks = list(pairwise([0, *(np.flatnonzero(np.diff(task_of_edge)) + 1).tolist(), len(stops)]))
    lanes = np.arange(float(WIDTH))

    def cross(task: tuple[int, int]) -> tuple[float, float]:
        return _cross(table, stops, *task, with_angles, lanes)

    totals = np.zeros(2)
    for done, sums in enumerate(map_threads(cross, tasks, threads), 1):
        totals += sums
        observer.check("crossings", done, len(tasks))
    count, angles = totals.tolist()
    angle = angles / count / (math.pi / 2) if count else 1.0
    return Crossings(int(count), angle if with_angles else math.nan)
