"""Delaunay triangulation by insertion and Lawson's flips.

CMDS triangulates afresh in each round, and Qhull would take nine tenths of its time. Corners 3t, 3t + 1
and 3t + 2 go anticlockwise round triangle t. Side k runs from corner k to the next, and `twins[k]` is
the same side seen from the other triangle.
"""

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.observer import Observer

RESOLUTION = 1 << 24  # whole coordinates make every orientation test exact
FRAME = np.array([[-1, -1], [1, -1], [0, 1]]) << 30  # a triangle far outside, to start from
CALL_POINTS = 200_000  # inserted between two looks at the observer


@inline
def following(corner: int) -> int:
    return corner - 2 if corner % 3 == 2 else corner + 1


@inline
def _in_circle(places: Array, a: int, b: int, c: int, d: int) -> bool:
    """Whether d is inside the circle through a, b and c, beyond any rounding error."""
    ax, ay = float(places[a, 0] - places[d, 0]), float(places[a, 1] - places[d, 1])
    bx, by = float(places[b, 0] - places[d, 0]), float(places[b, 1] - places[d, 1])
    cx, cy = float(places[c, 0] - places[d, 0]), float(places[c, 1] - places[d, 1])
    a2, b2, c2 = ax * ax + ay * ay, bx * bx + by * by, cx * cx + cy * cy
    error = a2 * (abs(bx * cy) + abs(cx * by)) + b2 * (abs(cx * ay) + abs(ax * cy))
    error += c2 * (abs(ax * by) + abs(bx * ay))
    return a2 * (bx * cy - cx * by) + b2 * (cx * ay - ax * cy) + c2 * (ax * by - bx * ay) > 2e-15 * error


@inline
def _join(twins: Array, side: int, twin: int) -> None:
    twins[side] = twin
    if twin >= 0:
        twins[twin] = side


@inline
def _locate(places: Array, corners: Array, twins: Array, point: int, side: int) -> int:
    """Walk to the triangle that holds `point`, and return its first corner."""
    passed = 0
    while passed < 3:
        a, b = corners[side], corners[following(side)]
        ax, ay = places[a, 0] - places[point, 0], places[a, 1] - places[point, 1]
        bx, by = places[b, 0] - places[point, 0], places[b, 1] - places[point, 1]
        if ax * by < ay * bx:
            side, passed = twins[side], 0
        side, passed = following(side), passed + 1
    return side - side % 3


@kernel
def _insert_all(places: Array, order: Array, corners: Array, twins: Array, pending: Array, used: int) -> int:
    """`used` corners are there already. Returns how many there are afterwards."""
    for point in order:
        first = _locate(places, corners, twins, point, used - 3)
        repeated = False
        for corner in range(first, first + 3):
            other = corners[corner]
            repeated |= places[other, 0] == places[point, 0] and places[other, 1] == places[point, 1]
        if repeated:
            continue
        # In each new triangle, the first side faces the point, which is the last corner.
        a, b, c = corners[first], corners[first + 1], corners[first + 2]
        corners[first + 2] = corners[used + 2] = corners[used + 5] = point
        corners[used], corners[used + 1], corners[used + 3], corners[used + 4] = b, c, c, a
        _join(twins, used, twins[first + 1])
        _join(twins, used + 3, twins[first + 2])
        _join(twins, first + 1, used + 2)
        _join(twins, used + 1, used + 5)
        _join(twins, used + 4, first + 2)
        pending[0], pending[1], pending[2] = first, used, used + 3
        used, waiting = used + 6, 3
        while waiting:
            waiting -= 1
            side = pending[waiting]
            twin = twins[side]
            if twin < 0:
                continue
            a, b, after = corners[side], corners[side + 1], following(twin)
            before = following(after)
            far = corners[before]
            if not _in_circle(places, a, b, point, far):
                continue
            beyond_a, beyond_b, beside_b = twins[after], twins[before], twins[side + 1]
            other = twin - twin % 3
            corners[side + 1] = corners[other] = far
            corners[other + 1], corners[other + 2] = b, point
            _join(twins, side, beyond_a)
            _join(twins, other, beyond_b)
            _join(twins, other + 1, beside_b)
            _join(twins, side + 1, other + 2)
            pending[waiting], pending[waiting + 1] = side, other
            waiting += 2
    return used


def insertion_order(count: int) -> Array:
    """For points numbered along a path through the plane: a sparse sample first, then ever denser ones."""
    levels = np.zeros(count)
    for step in (7**power for power in range(1, 9)):
        levels[::step] -= 1
    return np.argsort(levels, kind="stable")


def triangulate(points: Array, order: Array, observer: Observer) -> Array:
    """The corners. Points numbered from len(points) are the frame's. A repeated point is left
    out, and so may be the longest side of a sliver on the hull. A stop leaves out the rest."""
    count, low = len(points), points.min()
    whole = ((points - low) * (RESOLUTION / (points.max() - low or 1))).astype(np.int64)
    corners, twins = np.empty((2, 6 * count + 3), np.int64)
    corners[:3], twins[:3] = range(count, count + 3), -1
    places, pending, used = np.concatenate([whole, FRAME]), np.empty(count + 4, np.int64), 3
    for first in range(0, count, CALL_POINTS):
        if not observer.stop_reason:
            used = _insert_all(places, order[first : first + CALL_POINTS], corners, twins, pending, used)
    return corners[:used]
