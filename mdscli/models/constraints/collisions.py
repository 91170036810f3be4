"""Find the shapes that overlap, and push them apart.

Each shape is entered in every cell of a grid that it touches, so only those that share a cell need be
compared, whatever their sizes. Cells are hashed into a table of about as many buckets as there are entries.
"""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel, sized

CELL = 3  # A cell is this many times as wide as half a typical shape.
MIN_GRIP = 0.01  # Two balls that can move only across the line between them cannot be parted along it.
# Large odd factors, which scatter the cells and the components over the table:
SCATTER = 73856093, 19349663, 83492791, 2654435761


class Shapes(NamedTuple):
    """Boxes or balls, in two or three dimensions. Only those of one component can collide."""

    half_sizes: Array  # (n, dim); a ball has its radius along every axis
    are_balls: bool
    components: Array
    mobility: Array  # (n, dim): 1 for a coordinate that may change, else 0


class Grid(NamedTuple):
    cell: Array  # its size along each axis
    starts: Array  # The shapes in bucket b are entries[starts[b] : starts[b + 1]].
    entries: Array


@inline
def _span(points: Array, shapes: Shapes, grid: Grid, item: int, axis: int) -> tuple[int, int]:
    """Return the first cell that a shape touches along an axis, and the one after its last."""
    if axis >= points.shape[1]:
        return 0, 1
    low = (points[item, axis] - shapes.half_sizes[item, axis]) / grid.cell[axis]
    high = low + 2 * shapes.half_sizes[item, axis] / grid.cell[axis]
    first = int(np.floor(low))
    return first, min(int(np.floor(high)) + 1, first + int(high - low) + 2)


@inline
def _fill(points: Array, shapes: Shapes, grid: Grid) -> None:
    """Sort the shapes into buckets, by counting them first."""
    starts = grid.starts
    mask = len(starts) - 2
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for is_counted in False, True:
        for item in range(len(points)):
            first_x, last_x = _span(points, shapes, grid, item, 0)
            first_y, last_y = _span(points, shapes, grid, item, 1)
            first_z, last_z = _span(points, shapes, grid, item, 2)
            for x in range(first_x, last_x):
                for y in range(first_y, last_y):
                    for z in range(first_z, last_z):
                        key = x * SCATTER[0] + y * SCATTER[1] + z * SCATTER[2]
                        bucket = (key + shapes.components[item] * SCATTER[3]) & mask
                        if is_counted:
                            starts[bucket] -= 1
                            grid.entries[starts[bucket]] = item
                        else:
                            starts[bucket] += 1
        if not is_counted:
            for bucket in range(1, len(starts)):
                starts[bucket] += starts[bucket - 1]


@inline
def _part_balls(points: Array, shapes: Shapes, i: int, j: int, axes: Sized, push: float) -> float:
    """Move two balls apart by `push` times their overlap. Return that overlap, as a share of their reach."""
    reach = shapes.half_sizes[i, 0] + shapes.half_sizes[j, 0]
    squared = 0.0
    for axis in range(len(axes)):
        squared += (points[i, axis] - points[j, axis]) ** 2
    if squared >= reach * reach:
        return 0.0
    if squared == 0:  # They need a direction, and the next sweep will part them.
        for axis in range(len(axes)):
            points[i, axis] += push * shapes.mobility[i, axis] * reach * np.sin(i + 2.0 * axis) / 2
        return 1.0
    grip = 0.0
    for axis in range(len(axes)):
        mobility = shapes.mobility[i, axis] + shapes.mobility[j, axis]
        grip += mobility * (points[i, axis] - points[j, axis]) ** 2
    distance = np.sqrt(squared)
    share = push * (reach - distance) * distance / max(grip, MIN_GRIP * squared)
    for axis in range(len(axes)):
        move = max(-reach, min(share * (points[i, axis] - points[j, axis]), reach))
        points[i, axis] += shapes.mobility[i, axis] * move
        points[j, axis] -= shapes.mobility[j, axis] * move
    return 1 - distance / reach


@inline
def _part_boxes(points: Array, shapes: Shapes, i: int, j: int, axes: Sized, push: float) -> float:
    """Move two boxes apart as `_part_balls` does, along the free axis on which they overlap least."""
    least = np.inf
    least_share = 1.0
    chosen = 0
    for axis in range(len(axes)):
        reach = shapes.half_sizes[i, axis] + shapes.half_sizes[j, axis]
        overlap = reach - abs(points[i, axis] - points[j, axis])
        if overlap <= 0:
            return 0.0
        least_share = min(least_share, overlap / reach)
        if overlap < least and shapes.mobility[i, axis] + shapes.mobility[j, axis] > 0:
            least = overlap
            chosen = axis
    if least < np.inf:
        move = push * least / (shapes.mobility[i, chosen] + shapes.mobility[j, chosen])
        if points[i, chosen] < points[j, chosen]:
            move = -move
        points[i, chosen] += shapes.mobility[i, chosen] * move
        points[j, chosen] -= shapes.mobility[j, chosen] * move
    return least_share


@kernel
def _sweep(
    points: Array, shapes: Shapes, grid: Grid, axes: Sized, push: float, rounds: int, overlaps: Array
) -> None:
    _fill(points, shapes, grid)
    for _ in range(rounds):
        for item in range(len(overlaps)):
            overlaps[item] = 0
        for bucket in range(len(grid.starts) - 1):
            for first in range(grid.starts[bucket], grid.starts[bucket + 1] - 1):
                i = grid.entries[first]
                for second in range(first + 1, grid.starts[bucket + 1]):
                    j = grid.entries[second]
                    if i == j or shapes.components[i] != shapes.components[j]:
                        continue
                    if shapes.are_balls:
                        overlap = _part_balls(points, shapes, i, j, axes, push)
                    else:
                        overlap = _part_boxes(points, shapes, i, j, axes, push)
                    overlaps[i] = max(overlaps[i], overlap)
                    overlaps[j] = max(overlaps[j], overlap)


class Collider:
    """Some shapes, with the room to sort them into a grid wherever they lie."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        dim = shapes.half_sizes.shape[1]
        # Under this mean, a few huge shapes cannot touch more cells than there are shapes.
        cell = CELL * np.mean(shapes.half_sizes**dim, axis=0) ** (1 / dim)
        cell[cell == 0] = 1
        most_entries = int((np.floor(2 * shapes.half_sizes / cell) + 3).prod(axis=1).sum())
        buckets = 1 << (2 * len(shapes.half_sizes)).bit_length()
        self._grid = Grid(cell, np.empty(buckets + 1, np.int64), np.empty(most_entries, np.int64))

    def part(self, points: Array, push: float, rounds: int) -> Array:
        """Move each overlapping pair apart in turn, in place.

        Return each shape's worst overlap in the last round, as a share of the distance that the two need.
        """
        overlaps = np.empty(len(points))
        _sweep(points, self.shapes, self._grid, sized(points.shape[1]), float(push), rounds, overlaps)
        return overlaps

    def overlaps(self, points: Array) -> Array:
        """Return each shape's worst overlap, and move nothing."""
        return self.part(points, push=0, rounds=1)
