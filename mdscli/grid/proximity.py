"""The kernels of constrained MDS: the proximity graph of equal squares, and stress majorization over it."""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.grid.delaunay import following
from mdscli.native.jit import inline, kernel

TOLERANCE = 1e-6  # of the size: the overlap, or overhang at the boundary, that the end test lets pass
MARGIN = 1.01  # squares aim a little further apart than they need be, and so get there in finite time
MAX_STRETCH = 1.08  # of an edge in a round: a crowd that swells gently keeps its neighbours
MIN_LENGTH = 0.1  # the shortest ideal length, in sizes
TINY = 1e-100  # keeps the push between coincident points finite


class Springs(NamedTuple):
    edges: Array
    weights: Array  # 1/d², for each edge's ideal length d
    totals: Array  # for each point, the weights of its edges plus the boundary's pull


class Inertia(NamedTuple):
    velocity: Array
    force: Array  # room to work in, which comes and goes as zeros
    momentum: float


@inline
def _gap(points: Array, first: int, second: int) -> float:
    """Return the size at which two squares would just touch."""
    return max(abs(points[first, 0] - points[second, 0]), abs(points[first, 1] - points[second, 1]))


@kernel
def _list_overlaps(points: Array, size: float, heads: Array, links: Array, edges: Array) -> int:
    """Write every overlapping pair to `edges`, and count them. Those without room fall on its last row.

    Points are put in square bins, which wrap round a table of linked lists in rows as long as its root.
    """
    touching = size * (1 - TOLERANCE)
    pitch = int(math.sqrt(len(heads)))
    found = 0
    for point in range(len(points)):
        col = math.floor(points[point, 0] / size)
        row = math.floor(points[point, 1] / size)
        home = (col + row * pitch) % len(heads)
        for neighbour in range(9):
            slot = home + (neighbour // 3 - 1) * pitch + neighbour % 3 - 1
            other = heads[slot - len(heads) if slot >= len(heads) else slot]  # a negative one wraps itself
            while other >= 0:
                at = min(found, len(edges) - 1)
                edges[at, 0] = other
                edges[at, 1] = point
                found += 1 if _gap(points, point, other) < touching else 0
                other = links[other]
        links[point] = heads[home]
        heads[home] = point
    return found


@kernel
def _list_sides(points: Array, corners: Array, size: float, edges: Array) -> int:
    """Write the triangles' sides whose ends do not overlap to `edges`, and count them."""
    touching = size * (1 - TOLERANCE)
    found = 0
    for corner in range(len(corners)):
        first = corners[corner]
        second = corners[following(corner)]
        if first < second < len(points):
            edges[found, 0] = first
            edges[found, 1] = second
            found += 1 if _gap(points, first, second) >= touching else 0
    return found


def proximity_edges(points: Array, corners: Array, size: float, expected: int) -> tuple[Array, int]:
    """Return every overlapping pair, then the other Delaunay edges; and the count of those pairs.

    `expected` is a guess at that count. If it is too low, the pairs are searched for twice.
    """
    max_sides = 3 * len(points)
    slots = (
        math.isqrt(2 * len(points)) + 4
    ) ** 2 + 1  # one more than a square, or a column would meet itself
    links = np.empty(len(points), np.int64)
    while True:
        edges = np.empty((expected + max_sides + 1, 2), np.uint32)
        overlaps = _list_overlaps(points, size, np.full(slots, -1), links, edges)
        if overlaps <= expected:
            sides = _list_sides(points, corners, size, edges[overlaps:])
            return edges[: overlaps + sides], overlaps
        expected = overlaps


@kernel
def set_springs(points: Array, springs: Springs, size: float) -> float:
    """Fill in the weights, and add them to the totals. Return the overlaps' summed depth, in sizes.

    An edge's ideal length is its present length, plus its overlap.
    """
    edges, weights, totals = springs
    depth = 0.0
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        dx = points[first, 0] - points[second, 0]
        dy = points[first, 1] - points[second, 1]
        gap = max(abs(dx), abs(dy)) / size
        stretch = min(max(MARGIN / gap, 1.0), MAX_STRETCH)
        weight = 1 / max((dx * dx + dy * dy) * stretch * stretch, (MIN_LENGTH * size) ** 2)
        weights[edge] = weight
        totals[first] += weight
        totals[second] += weight
        depth += max(1 - gap, 0.0)
    return depth


@kernel
def relax(points: Array, inertia: Inertia, springs: Springs, box: Array, alpha: float, updates: int) -> None:
    """Make the paper's update of all points together, with momentum. `box` holds the corners for centres."""
    velocity, force, momentum = inertia
    edges, weights, totals = springs
    for _ in range(updates):
        for edge in range(len(edges)):
            first, second = edges[edge, 0], edges[edge, 1]
            dx = points[first, 0] - points[second, 0]
            dy = points[first, 1] - points[second, 1]
            push = math.sqrt(weights[edge] / (dx * dx + dy * dy + TINY)) - weights[edge]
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
                points[point, axis] = place + velocity[point, axis]
                force[point, axis] = 0.0
