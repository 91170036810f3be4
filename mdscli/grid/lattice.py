"""The cells on offer: how many there are, and where they lie in the input's coordinates."""

import math
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.native.resources import require_memory
from mdscli.scores.cells import HEXAGONS, SQUARES, RowPattern, bounds

BYTES_PER_CELL = 90
ROUNDING = 1e-9  # a quotient this near a whole number is that number
SAMPLED_POINTS = 1000  # enough to find the bulk of a layout
KEPT_BITS = 24  # of a coordinate, relative to the spread of the bulk
MAX_OUTLYING_BITS = 20  # the spread counts as no less than this far below the whole extent
TAIL_SHARE = 0.05  # of the points, at each end of an axis: they may be outliers
FENCE = 2  # and are, if they lie this many times the width of the others away from those


@dataclass
class Lattice:
    usable: Array  # [row, col] booleans, from the bottom left
    corner: Array  # half a cell below and left of the bottom left centre, before its row is shifted
    size: float
    pattern: RowPattern = SQUARES

    def centres(self, cells: Array) -> Array:
        return self.corner + (self.pattern.centres(cells) + 0.5) * self.size

    def positions(self, points: Array) -> Array:
        """Return points as `assign` takes them, measured in cells."""
        return (points - self.corner) / self.size - 0.5


def pattern_from_bottom(pattern: RowPattern, rows: int) -> RowPattern:
    """Users count rows from the top, and see the odd ones shifted. The solvers count from the bottom."""
    return pattern.swapped() if pattern == HEXAGONS and rows % 2 == 0 else pattern


def _median(values: Array) -> Array:
    """Return the middle of each column. np.median would import masked arrays, which slows a small run."""
    ordered = np.sort(values, axis=0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def unit_free(points: Array) -> Array:
    """Return the same layout, bit for bit, whatever its units and origin: a tie must not turn on rounding.

    The rounding is relative to the bulk of the points, which a far outlier would otherwise merge.
    """
    sample = points[:: 1 + len(points) // SAMPLED_POINTS]
    middle = _median(sample)
    typical = float(_median(np.abs(sample - middle).max(axis=1)))
    spread = max(typical, bounds(points)[1].max() / 2**MAX_OUTLYING_BITS)
    return np.rint((points - middle) / (spread or 1) * 2**KEPT_BITS)


def bulk_sides(points: Array) -> Array:
    """Return a layout's width and height, without its far outliers and its vast empty stretches.

    Either would give the grid the shape of a thin strip, in which few points could keep their neighbours.
    """
    axes = [np.sort(axis) for axis in points.T]
    tail = int(TAIL_SHARE * len(points))
    lows = [axis[tail] for axis in axes]
    highs = [axis[-1 - tail] for axis in axes]
    if reach := FENCE * max(np.subtract(highs, lows)):
        axes = [
            axis[axis.searchsorted(low - reach) : axis.searchsorted(high + reach, "right")]
            for axis, low, high in zip(axes, lows, highs, strict=True)
        ]

    # A gap is vast if it is wider than all narrower ones together. Most gaps cannot be.
    gaps = [np.diff(axis) for axis in axes]
    ordered = np.sort(np.concatenate(gaps))
    narrower = np.cumsum(ordered) - ordered
    is_vast = (ordered > narrower) & (narrower > 0)
    is_vast[: len(ordered) - len(points) // 4] = False
    limit = ordered[is_vast].min(initial=np.inf)
    # It counts as the widest of the others. With no width at all, two columns of points would become one.
    widest = ordered[ordered < limit].max(initial=0)
    return np.array([np.minimum(own, widest).sum() for own in gaps])


def smallest_shape(count: int, width: float, height: float) -> tuple[int, int]:
    """Return columns and rows for `count` cells, near the proportions given, with no line to spare."""
    if not width and not height:
        width = height = 1
    aspect = min(width / height, count) if height else count
    cols = min(max(math.ceil(math.sqrt(count * aspect) - ROUNDING), 1), count)
    rows = math.ceil(count / cols)
    return math.ceil(count / rows), rows


def open_cells(cols: float, rows: float, hint: str) -> Array:
    """Return a grid whose cells are all usable, if it fits in memory."""
    size = BYTES_PER_CELL * float(cols) * float(rows)
    require_memory(size, f"a grid of {cols:.6g} × {rows:.6g} cells", hint)
    return np.ones((int(rows), int(cols)), bool)


def require_room(usable: Array, count: int, hint: str) -> None:
    if (cells := np.count_nonzero(usable)) < count:
        raise DataError(f"too few cells: {count:,} points, and the grid has room for {cells:,}; {hint}")


def finest_size(low: Array) -> float:
    """Return the least size of a cell at which floats near `low` still tell centres well apart."""
    return max(float(np.abs(low).max()) / 2**42, 1e-305)


def lattice_over(points: Array, usable: Array, pattern: RowPattern) -> Lattice:
    """Return the finest lattice, centred on the points, whose outermost usable centres enclose them."""
    rows = np.flatnonzero(usable.any(axis=1))
    first_cols = usable.argmax(axis=1)[rows]
    last_cols = usable.shape[1] - 1 - usable[:, ::-1].argmax(axis=1)[rows]
    row_ends = np.column_stack([np.append(first_cols, last_cols), np.append(rows, rows)])
    first, span = bounds(pattern.centres(row_ends))
    low, sides = bounds(points)
    size = float(np.divide(sides, span, out=np.zeros(2), where=span > 0).max() or sides.max() or 1)
    size = max(size, finest_size(low))
    return Lattice(usable, low + sides / 2 - (first + span / 2 + 0.5) * size, size, pattern)
