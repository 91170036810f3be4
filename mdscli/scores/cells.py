"""The geometry of square and hexagonal cells, and the grid that a layout lies on, whichever tool made it."""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns

MAX_OFFSET = 0.1  # in cells: a point farther from its cell's centre shows that the layout is on no such grid
MAX_LINES_PER_GAP = 10  # coordinates cut to a few decimals lie on a grid too, but on one that is nearly empty


class RowPattern(NamedTuple):
    """How rows of cells are stacked. The unit is the distance between two neighbours in a row."""

    height: float  # from the centres of one row to those of the next
    even_shift: float  # how far even rows are moved to the right
    odd_shift: float

    def shifts(self, rows: Array) -> Array:
        return np.where(rows & 1, self.odd_shift, self.even_shift)

    def centres(self, cells: Array) -> Array:
        """Return the centres of cells that are given as (column, row), with rows counted upwards."""
        if self == SQUARES:
            return cells.astype(float)
        cols, rows = cells.T
        return np.column_stack([cols + self.shifts(rows), rows * self.height])

    def swapped(self) -> "RowPattern":
        """Return the pattern in which even and odd rows have changed places."""
        return RowPattern(self.height, self.odd_shift, self.even_shift)


SQUARES = RowPattern(1.0, 0.0, 0.0)
HEXAGONS = RowPattern(math.sqrt(3) / 2, 0.0, 0.5)


class GridCells(NamedTuple):
    """The cell of each point. Columns rise with x, and rows with y."""

    cells: Array
    pattern: RowPattern

    @property
    def centres(self) -> Array:
        return self.pattern.centres(self.cells)


def bounds(points: Array) -> tuple[Array, Array]:
    """Return the low corner and the sides of the points' bounding box."""
    # numpy reduces one column at a time ten times faster than it reduces along an axis.
    low = np.array([axis.min() for axis in points.T])
    high = np.array([axis.max() for axis in points.T])
    return low, high - low


def cell_size(points: Array, centres: Array) -> float | None:
    """Return the factor that takes `centres` onto `points`, apart from a shift, or None if there is none."""
    size = float(bounds(points)[1].max() / (bounds(centres)[1].max() or 1)) or 1.0
    misfit = bounds(points - centres * size)[1].max()
    return size if misfit <= MAX_OFFSET * size else None


def find_cells(points: Array, attributes: Columns) -> GridCells | None:
    """Return the cells of a 2-D layout, or None if it is on no grid.

    They come from the attributes `col` and `row`, or else from coordinates that are evenly spaced.
    """
    lines = {name.lower(): column for name, column in attributes.items() if column.dtype.kind in "iu"}
    if "col" in lines and "row" in lines:
        return _labelled_cells(points, lines["col"].astype(np.int64), lines["row"].astype(np.int64))
    cols = _line_numbers(points[:, 0])
    rows = _line_numbers(points[:, 1])
    if cols is None or rows is None:
        return None
    return GridCells(np.column_stack([cols, rows]), SQUARES)


def _labelled_cells(points: Array, cols: Array, rows: Array) -> GridCells:
    """Our rows count down from the top, and those of other tools may count up, so x and y decide."""
    x, y = (points - points.mean(axis=0)).T
    if cols @ x < 0:
        cols = -cols
    if rows @ y <= 0:
        rows = -rows
    cells = np.column_stack([cols, rows])
    for pattern in SQUARES, HEXAGONS, HEXAGONS.swapped():
        if cell_size(points, pattern.centres(cells)):
            return GridCells(cells, pattern)
    return GridCells(cells, SQUARES)  # oblong cells, for example


def _line_numbers(values: Array) -> Array | None:
    """Return the line of each value, if the values lie on evenly spaced lines to within rounding."""
    values = values - values.min()
    gaps = np.diff(np.sort(values))
    gaps = gaps[gaps > 1e-9 * values.max()]
    if not len(gaps):
        return np.zeros(len(values), np.int64)
    last_line = round(values.max() / gaps.min())
    lines = values * (last_line / values.max())
    if last_line > MAX_LINES_PER_GAP * len(gaps) or np.abs(lines - lines.round()).max() >= 0.01:
        return None
    return lines.round().astype(np.int64)
