"""What a gridified layout says about its grid, as typed facts for those who draw it."""

import math
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array, Layout
from mdscli.options.gridify import CellShape
from mdscli.scores.cells import HEXAGONS, SQUARES, bounds, cell_size

PATTERNS = {"square": SQUARES, "hex": HEXAGONS}
_HEXAGON_ANGLES = np.radians(np.arange(30, 360, 60))
# The corners of a cell of size 1 round its centre, anticlockwise.
OUTLINES = {
    "square": np.array([[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]]),
    "hex": np.column_stack([np.cos(_HEXAGON_ANGLES), np.sin(_HEXAGON_ANGLES)]) / math.sqrt(3),
}


@dataclass(frozen=True)
class Tiling:
    """The grid under a layout whose coordinates are the centres of cells.

    Hexagons stand on a corner. Their odd rows, counted from 0 at the top, lie half a cell to the right.
    """

    shape: CellShape
    size: float  # the width of a cell, which is also the distance between two neighbours
    box: Array  # the low and the high corner of the whole grid, or of the boundary of constrained MDS
    origins: Array | None  # where the points were before, if the layout still knows

    @property
    def outline(self) -> Array:
        """The corners of a cell, anticlockwise, as offsets from its centre."""
        return OUTLINES[self.shape] * self.size


def tiling_of(layout: Layout) -> Tiling | None:
    """Return the grid of a result of `gridify`, fresh or read from any file. Other layouts give None."""
    summary = layout.summary
    if "boundary" in summary:
        box = np.array(summary["boundary"].split(","), float).reshape(2, 2)
        return Tiling("square", summary["size"], box, _origins(layout))

    cells = _cells(layout)
    if cells is None:
        return None
    shapes: list[CellShape] = [summary["cells"]] if "cells" in summary else ["square", "hex"]
    for shape in shapes:
        centres = PATTERNS[shape].centres(cells)
        if size := cell_size(layout.coordinates, centres):
            size = summary.get("size", size)
            top_left = layout.coordinates[0] - centres[0] * size
            cols, rows = np.abs(cells).max(axis=0) + 1
            box = _box(shape, summary.get("cols", cols), summary.get("rows", rows))
            return Tiling(shape, size, top_left + box * size, _origins(layout))
    return None


def _cells(layout: Layout) -> Array | None:
    """Return each point's column and row, with rows counted upwards from the top one."""
    lines = [layout.attributes.get(name, np.empty(0)) for name in ("col", "row")]
    if layout.coordinates.shape[1] != 2 or any(line.dtype.kind not in "iu" for line in lines):
        return None
    return np.column_stack(lines).astype(np.int64) * [1, -1]


def _box(shape: CellShape, cols: int, rows: int) -> Array:
    """Return the corners of a grid of cells of size 1, whose top left cell is centred on the origin."""
    outermost = np.array([[0, 0], [cols - 1, -min(1, rows - 1)], [0, 1 - rows]])
    low, sides = bounds(PATTERNS[shape].centres(outermost))
    margin = OUTLINES[shape].max(axis=0)
    return np.array([low - margin, low + sides + margin])


def _origins(layout: Layout) -> Array | None:
    points = layout.diagnostics.get("points", {})
    return np.column_stack([points["origin_x"], points["origin_y"]]) if "origin_x" in points else None
