"""Delaunay triangulation by insertion and Lawson's flips.

Constrained MDS triangulates afresh in each round, and Qhull would take nine tenths of its time. Corners 3t,
3t + 1 and 3t + 2 go anticlockwise round triangle t. Side k runs from corner k to the next.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.observer import Observer

RESOLUTION = 1 << 24  # whole coordinates make every orientation test exact
FRAME = np.array([[-1, -1], [1, -1], [0, 1]]) << 30  # a triangle far outside, to start from
ROUNDING = 2e-15  # bounds the error of the circle test, relative to the sizes of its terms
CALL_POINTS = 200_000  # inserted between two looks at the observer
THINNING = 7  # each sample in the order of insertion is this many times denser than the last


class Mesh(NamedTuple):
    places: Array  # of the points, as whole numbers
    corners: Array  # the point at each corner
    twins: Array  # for each side, the same side seen from the other triangle; -1 on the frame


@inline
def following(corner: int) -> int:
    return corner - 2 if corner % 3 == 2 else corner + 1


@inline
def _offset(places: Array, start: int, end: int) -> tuple[int, int]:
    return places[end, 0] - places[start, 0], places[end, 1] - places[start, 1]


@inline
def _in_circle(places: Array, a: int, b: int, c: int, d: int) -> bool:
    """Tell whether d is inside the circle through a, b and c, beyond any rounding error."""
    ax, ay = float(places[a, 0] - places[d, 0]), float(places[a, 1] - places[d, 1])
    bx, by = float(places[b, 0] - places[d, 0]), float(places[b, 1] - places[d, 1])
    cx, cy = float(places[c, 0] - places[d, 0]), float(places[c, 1] - places[d, 1])
    a2 = ax * ax + ay * ay
    b2 = bx * bx + by * by
    c2 = cx * cx + cy * cy
    determinant = a2 * (bx * cy - cx * by) + b2 * (cx * ay - ax * cy) + c2 * (ax * by - bx * ay)
    size = a2 * (abs(bx * cy) + abs(cx * by)) + b2 * (abs(cx * ay) + abs(ax * cy))
    size += c2 * (abs(ax * by) + abs(bx * ay))
    return determinant > ROUNDING * size


@inline
def _join(twins: Array, side: int, twin: int) -> None:
    twins[side] = twin
    if twin >= 0:
        twins[twin] = side


@inline
def _locate(mesh: Mesh, point: int, side: int) -> int:
    """Walk from a side to the triangle that holds `point`, and return its first corner."""
    passed = 0
    while passed < 3:
        ax, ay = _offset(mesh.places, point, mesh.corners[side])
        bx, by = _offset(mesh.places, point, mesh.corners[following(side)])
        if ax * by < ay * bx:
            side = mesh.twins[side]
            passed = 0
        side = following(side)
        passed += 1
    return side - side % 3


@inline
def _is_on_a_corner(mesh: Mesh, point: int, first: int) -> bool:
    for corner in range(first, first + 3):
        x, y = _offset(mesh.places, point, mesh.corners[corner])
        if x == 0 and y == 0:
            return True
    return False


@inline
def _split(mesh: Mesh, point: int, first: int, second: int, third: int) -> None:
    """Split the triangle at `first` in three. In each, the first side faces `point`, the last corner."""
    _, corners, twins = mesh
    a, b, c = corners[first], corners[first + 1], corners[first + 2]
    corners[first + 2] = point
    corners[second], corners[second + 1], corners[second + 2] = b, c, point
    corners[third], corners[third + 1], corners[third + 2] = c, a, point
    _join(twins, second, twins[first + 1])
    _join(twins, third, twins[first + 2])
    _join(twins, first + 1, second + 2)
    _join(twins, second + 1, third + 2)
    _join(twins, third + 1, first + 2)


@inline
def _flip(mesh: Mesh, point: int, side: int) -> int:
    """Flip a side that faces `point`, if it is not Delaunay. Return the other new triangle, or else -1."""
    places, corners, twins = mesh
    twin = twins[side]
    if twin < 0:
        return -1
    a, b = corners[side], corners[side + 1]
    after = following(twin)
    before = following(after)
    far = corners[before]
    if not _in_circle(places, a, b, point, far):
        return -1
    beyond_a = twins[after]
    beyond_b = twins[before]
    beside_b = twins[side + 1]
    other = twin - twin % 3
    corners[side + 1] = far
    corners[other], corners[other + 1], corners[other + 2] = far, b, point
    _join(twins, side, beyond_a)
    _join(twins, other, beyond_b)
    _join(twins, other + 1, beside_b)
    _join(twins, side + 1, other + 2)
    return other


@kernel
def _insert_all(mesh: Mesh, order: Array, pending: Array, used: int) -> int:
    """Insert points in a mesh that has `used` corners, and return how many it has afterwards."""
    for point in order:
        first = _locate(mesh, point, used - 3)
        if _is_on_a_corner(mesh, point, first):
            continue
        _split(mesh, point, first, used, used + 3)
        pending[0], pending[1], pending[2] = first, used, used + 3
        waiting = 3
        used += 6
        while waiting:
            other = _flip(mesh, point, pending[waiting - 1])
            if other < 0:
                waiting -= 1
            else:  # both new triangles have a side to test
                pending[waiting] = other
                waiting += 1
    return used


def insertion_order(count: int) -> Array:
    """Order points that are numbered along a path through the plane: a sparse sample, then denser ones."""
    levels = np.zeros(count)
    for power in range(1, 9):
        levels[:: THINNING**power] -= 1
    return np.argsort(levels, kind="stable")


def triangulate(points: Array, order: Array, observer: Observer) -> Array:
    """Return the corners of the triangles. Points numbered from len(points) are the frame's.

    A repeated point is left out, and so may be the longest side of a sliver on the hull. A stop request
    leaves out the points that remain.
    """
    count = len(points)
    low = points.min()
    whole = ((points - low) * (RESOLUTION / (points.max() - low or 1))).astype(np.int64)
    corners, twins = np.empty((2, 6 * count + 3), np.int64)
    corners[:3] = range(count, count + 3)
    twins[:3] = -1
    mesh = Mesh(np.concatenate([whole, FRAME]), corners, twins)
    pending = np.empty(count + 4, np.int64)
    used = 3
    for first in range(0, count, CALL_POINTS):
        if observer.should_stop():
            break
        used = _insert_all(mesh, order[first : first + CALL_POINTS], pending, used)
    return corners[:used]
