"""Edge crossings: pairs of edges without a common vertex whose interiors meet.

The plane is cut into strips, and each edge of a strip is tested, a vector at a time, against those that
start within its span. A point counts as on a line when rounding its coordinates could have moved it off.
So every other sign is certain, and a drawing on a grid keeps its count when it is turned or resized.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import Vector
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

WIDTH = 8
ROUNDING = 4 * np.finfo(float).eps  # of a coordinate, relative to its size
PAIRS_A_TASK = 2e7
# The rows of a table of edges. Each end has x, y, how far rounding may have moved it, and its vertex.
FIRST, SECOND, BOTTOM, TOP, STRIP = 0, 4, 8, 9, 10
X, Y, DOUBT, VERTEX = range(4)


class Crossings(NamedTuple):
    pairs: int
    angle: float  # the mean, over 90°


@inline
def _size(x: Vector, y: Vector) -> Vector:
    return simd.maximum(x, -x) + simd.maximum(y, -y)


@inline
def _side(a: Any, b: Any, c: Any) -> Vector:
    """1 where c is left of the line from a to b, -1 where it is right, 0 where it may be on it."""
    x, y, u, v = b[X] - a[X], b[Y] - a[Y], c[X] - a[X], c[Y] - a[Y]
    area = x * v - y * u
    doubt = a[DOUBT] * _size(u - x, v - y) + b[DOUBT] * _size(u, v) + c[DOUBT] * _size(x, y)
    one = simd.full(area, 1)
    return simd.where(area > doubt, one, 0) - simd.where(area < -doubt, one, 0)


@inline
def _overlap(a: Any, b: Any, c: Any, d: Any) -> Vector:
    """For edges on one line: whether they share a stretch of it, and no vertex."""
    x, y = b[X] - a[X], b[Y] - a[Y]
    along_c, along_d = (c[X] - a[X]) * x + (c[Y] - a[Y]) * y, (d[X] - a[X]) * x + (d[Y] - a[Y]) * y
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
def _ends(table: Array, row: int, edge: int) -> Any:
    step = table.shape[1]
    at = row * step + edge
    return (
        simd.load(table, at, WIDTH),
        simd.load(table, at + step, WIDTH),
        simd.load(table, at + 2 * step, WIDTH),
        simd.load(table, at + 3 * step, WIDTH),
    )


@inline
def _end_in_all_lanes(table: Array, row: int, edge: int, like: Vector) -> Any:
    return (
        simd.full(like, table[row, edge]),
        simd.full(like, table[row + 1, edge]),
        simd.full(like, table[row + 2, edge]),
        simd.full(like, table[row + 3, edge]),
    )


@kernel
def _cross(
    table: Array, stops: Array, first: int, last: int, with_angles: bool, lanes: Array, out: Array
) -> None:
    """Write the count and summed angles of the crossings between some edges and those up to their stops."""
    numbers, room, step = simd.load(lanes, 0, WIDTH), simd.scratch(lanes, 2 * WIDTH), table.shape[1]
    count, angles = simd.full(numbers, 0), 0.0
    for edge in range(first, last):
        a, b = _end_in_all_lanes(table, FIRST, edge, numbers), _end_in_all_lanes(table, SECOND, edge, numbers)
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
            c, d = _ends(table, FIRST, other), _ends(table, SECOND, other)
            of_c, of_d, of_a, of_b = _side(a, b, c), _side(a, b, d), _side(c, d, a), _side(c, d, b)
            meet = near & (of_c * of_d < 0) & (of_a * of_b < 0)
            in_line = near & (((of_c == 0) & (of_d == 0)) | ((of_a == 0) & (of_b == 0)))
            if simd.any_lane(in_line):
                count += simd.where(in_line & _overlap(a, b, c, d), simd.full(count, 1), 0)
            count += simd.where(meet, simd.full(count, 1), 0)
            if with_angles and simd.any_lane(meet):
                x, y, u, v = b[X] - a[X], b[Y] - a[Y], d[X] - c[X], d[Y] - c[Y]
                simd.store(room, 0, simd.where(meet, (x * v - y * u) / (x * u + y * v), 0))
                for lane in range(WIDTH):
                    if room[lane]:
                        angles += math.atan(abs(room[lane]))
    out[0] = simd.lane_sum(count)
    out[1] = angles


def _strips(bottoms: Array, tops: Array) -> tuple[Array, Array]:
    """Each edge's first strip and how many it meets, for the thinnest strips that copy few edges."""
    heights, step = np.sort(bottoms), 1 + len(bottoms) // 2000
    size = 256
    while True:
        cuts = heights[size::size]
        if (cuts.searchsorted(tops[::step]) - cuts.searchsorted(bottoms[::step])).mean() < 0.5:
            lowest = cuts.searchsorted(bottoms)
            spans = cuts.searchsorted(tops) - lowest + 1
            if spans.mean() < 2:
                return lowest, spans
        size *= 2


def _edge_table(points: Array, edges: Array) -> tuple[Array, Array]:
    """A column for each edge in each of its strips, from left to right; and where each one's span stops."""
    sizes = np.abs(points[:, 0]) + np.abs(points[:, 1])
    factor = 2.0 ** -math.frexp(sizes.max())[1]  # exact, and keeps products in range
    doubts = ROUNDING * factor * np.maximum(sizes, np.median(sizes))
    vertices = np.vstack([points.T * factor, doubts, np.arange(len(points))])
    # Areas are reckoned from the end nearer the origin, where the arithmetic errs less than the doubt.
    tails, heads = np.where(sizes[edges[:, 0]] <= sizes[edges[:, 1]], edges.T, edges.T[::-1])
    (x, y), (u, v), slack = vertices[:2, tails], vertices[:2, heads], 2 * doubts[heads]
    kept = np.flatnonzero(np.abs(u - x) + np.abs(v - y) > slack)  # a point has no interior
    if not len(kept):
        return np.empty((STRIP + 1, 0)), kept
    lefts = np.minimum(x, u) - slack
    kept = kept[np.argsort(lefts[kept])]
    reaches = lefts[kept].searchsorted((np.maximum(x, u) + slack)[kept], "right")
    bottoms, tops = (np.minimum(y, v) - slack)[kept], (np.maximum(y, v) + slack)[kept]
    lowest, spans = _strips(bottoms, tops)
    ranks = np.repeat(np.arange(len(kept)), spans)  # of each copy's edge, from left to right
    strips = np.arange(len(ranks)) + (lowest - spans.cumsum() + spans)[ranks]
    keys = np.sort(strips << 32 | ranks)
    strips, ranks = keys >> 32, keys & 0xFFFFFFFF
    table = np.zeros((STRIP + 1, len(keys) + WIDTH))
    for row, ends in (FIRST, tails), (SECOND, heads):
        table[row : row + 4, :-WIDTH] = vertices.take(ends[kept][ranks], axis=1)
    table[BOTTOM:, :-WIDTH] = bottoms[ranks], tops[ranks], strips - lowest[ranks]
    return table, keys.searchsorted(strips << 32 | reaches[ranks])


def find_crossings(
    points: Array, edges: Array, threads: int, observer: Observer, with_angles: bool = True
) -> Crossings:
    """Edges that overlap along a line cross once, at no angle. An edge that only touches another does not."""
    table, stops = _edge_table(points, edges)
    work = np.cumsum(stops - np.arange(len(stops)) + 100) // PAIRS_A_TASK
    cuts = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(stops)]
    lanes, totals = np.arange(float(WIDTH)), np.zeros(2)
    tasks = range(len(cuts) - 1)

    def cross(task: int) -> Array:
        sums = np.empty(2)
        _cross(table, stops, cuts[task], cuts[task + 1], with_angles, lanes, sums)
        return sums

    for done, sums in enumerate(map_threads(cross, tasks, threads), 1):
        totals += sums
        observer.check("crossings", done, len(tasks))
    count, angles = totals.tolist()
    angle = angles / count / (math.pi / 2) if count else 1.0
    return Crossings(int(count), angle if with_angles else math.nan)
