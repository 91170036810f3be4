"""CMDS's kernels: the proximity graph of equal squares, and stress majorization over it."""

import math

import numpy as np

from mdscli.data import Array
from mdscli.grid.delaunay import following
from mdscli.native.jit import inline, kernel

TOLERANCE = 1e-6  # of the size: the overlap, or overhang at the boundary, that the end test lets pass
MARGIN = 1.01  # squares aim a little further apart than they need be, and so get there in finite time
MOST_STRETCH = 1.08  # of an edge in a round: a crowd that swells gently keeps its neighbours
SHORTEST = 0.1  # ideal length, in sizes


@inline
def _gap(points: Array, first: int, second: int) -> float:
    return max(abs(points[first, 0] - points[second, 0]), abs(points[first, 1] - points[second, 1]))


@inline
def _bin(points: Array, point: int, size: float) -> tuple[int, int]:
    return math.floor(points[point, 0] / size), math.floor(points[point, 1] / size)


def empty_bins(count: int) -> Array:
    """A link for each point, then the heads of a table of lists. Bins of side `size` wrap round that table,
    in rows as long as its square root: one head more than a square keeps a column from meeting itself."""
    return np.full(count + (math.isqrt(2 * count) + 4) ** 2 + 1, -1)


@kernel
def _list_overlaps(points: Array, size: float, bins: Array, edges: Array) -> int:
    """Write every overlapping pair to `edges`, and count them. Those without room fall on its last row."""
    count, last, found, touching = len(points), len(edges) - 1, 0, size * (1 - TOLERANCE)
    slots = len(bins) - count
    pitch = int(math.sqrt(slots))
    for point in range(count):
        col, row = _bin(points, point, size)
        home = (col + row * pitch) % slots
        for neighbour in range(9):
            slot = home + (neighbour // 3 - 1) * pitch + neighbour % 3 - 1
            other = bins[count + slot + slots * ((slot < 0) - (slot >= slots))]
            while other >= 0:
                edges[min(found, last), 0], edges[min(found, last), 1] = other, point
                found += _gap(points, point, other) < touching
                other = bins[other]
        bins[point], bins[count + home] = bins[count + home], point
    return found


@kernel
def _list_sides(points: Array, corners: Array, size: float, edges: Array) -> int:
    """Write the triangles' sides whose ends do not overlap to `edges`, and count them."""
    count, found, touching = len(points), 0, size * (1 - TOLERANCE)
    for corner in range(len(corners)):
        first, second = corners[corner], corners[following(corner)]
        if first < second < count:
            edges[found, 0], edges[found, 1] = first, second
            found += _gap(points, first, second) >= touching
    return found


def proximity_edges(points: Array, corners: Array, size: float, expected: int) -> tuple[Array, int]:
    """Every overlapping pair, then the other Delaunay edges; and the count of those pairs.

    `expected` is a guess at that count. If it is too low, the pairs are listed twice.
    """
    most_sides = 3 * len(points)
    while True:
        edges = np.empty((expected + most_sides + 1, 2), np.uint32)
        overlaps = _list_overlaps(points, size, empty_bins(len(points)), edges)
        if overlaps <= expected:
            sides = _list_sides(points, corners, size, edges[overlaps:])
            return edges[: overlaps + sides], overlaps
        expected = overlaps


@kernel
def set_springs(points: Array, edges: Array, size: float, weights: Array, totals: Array) -> float:
    """Each edge's weight, 1/d² for its ideal length d: its present length, plus its overlap. Adds the
    weights to their ends' `totals`, and returns the overlaps' summed depth, in sizes."""
    depth = 0.0
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        dx, dy = points[first, 0] - points[second, 0], points[first, 1] - points[second, 1]
        gap = max(abs(dx), abs(dy)) / size
        stretch = min(max(MARGIN / gap, 1.0), MOST_STRETCH)
        weight = weights[edge] = 1 / max((dx * dx + dy * dy) * stretch * stretch, (SHORTEST * size) ** 2)
        totals[first] += weight
        totals[second] += weight
        depth += max(1 - gap, 0.0)
    return depth


@kernel
def relax(
    points: Array,
    velocity: Array,
    force: Array,
    edges: Array,
    weights: Array,
    totals: Array,
    box: Array,
    alpha: float,
    momentum: float,
    updates: int,
) -> None:
    """The paper's update, of all points together, with momentum. `box` is the low and high corner for
    centres, and `totals` includes `alpha`. `force` is room to work in, which comes and goes as zeros."""
    for _ in range(updates):
        for edge in range(len(edges)):
            first, second, weight = edges[edge, 0], edges[edge, 1], weights[edge]
            dx, dy = points[first, 0] - points[second, 0], points[first, 1] - points[second, 1]
            push = math.sqrt(weight / (dx * dx + dy * dy + 1e-100)) - weight
            force[first, 0] += push * dx
            force[first, 1] += push * dy
            force[second, 0] -= push * dx
            force[second, 1] -= push * dy
        for point in range(len(points)):
            share = 1 / totals[point]
            for axis in range(2):
                place = points[point, axis]
                pull = alpha * (min(max(place, box[0, axis]), box[1, axis]) - place)
                velocity[point, axis] = momentum * velocity[point, axis] + (force[point, axis] + pull) * share
                points[point, axis], force[point, axis] = place + velocity[point, axis], 0.0
