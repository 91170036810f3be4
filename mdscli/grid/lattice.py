"""The cells on offer, and where they lie in the input's coordinates."""

import math
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.native.resources import require_memory
from mdscli.scores.grid import bounds

BYTES_PER_CELL = 90


@dataclass
class Lattice:
    usable: Array  # [row, col] booleans, from the bottom left
    corner: Array  # of the bottom left cell
    size: float

    def centres(self, cells: Array) -> Array:
        return self.corner + (cells + 0.5) * self.size

    def positions(self, points: Array) -> Array:
        """The inverse of `centres`."""
        return (points - self.corner) / self.size - 0.5


def unit_free(points: Array) -> Array:
    """The same layout, bit for bit, whatever its units and origin: a tie must not turn on rounding.

    The rounding is relative to the bulk of the points, which a far outlier would otherwise merge.
    """
    sample = points[:: 1 + len(points) // 1000]
    middle = np.median(sample, axis=0)
    spread = max(np.median(np.abs(sample - middle).max(1)), bounds(points)[1].max() / 2**20)
    return np.rint((points - middle) / (spread or 1) * 2**24)


def smallest_shape(count: int, width: float, height: float) -> tuple[int, int]:
    """Columns and rows for `count` cells, near the proportions given, with no line to spare."""
    aspect = min(width / height, count) if height else count if width else 1
    cols = min(max(math.ceil(math.sqrt(count * aspect) - 1e-9), 1), count)
    rows = -(-count // cols)
    return -(-count // rows), rows


def open_cells(cols: float, rows: float, mend: str) -> Array:
    require_memory(
        BYTES_PER_CELL * float(cols) * float(rows), f"a grid of {cols:.6g} × {rows:.6g} cells", mend
    )
    return np.ones((int(rows), int(cols)), bool)


def require_room(usable: Array, count: int, mend: str) -> None:
    if (cells := np.count_nonzero(usable)) < count:
        raise DataError(f"too few cells: {count:,} points, and the grid has room for {cells:,}; {mend}")


def finest_size(low: Array) -> float:
    """The least pitch at which floats near `low` still tell centres well apart."""
    return max(float(np.abs(low).max()) / 2**42, 1e-305)


def lattice_over(points: Array, usable: Array) -> Lattice:
    """The finest lattice, centred on the points, whose outermost usable centres enclose them."""
    first, last = np.array([np.flatnonzero(usable.any(axis))[[0, -1]] for axis in (0, 1)]).T
    (low, sides), span = bounds(points), last - first
    size = float(np.where(span > 0, sides / np.maximum(span, 1), 0).max() or sides.max() or 1)
    size = max(size, finest_size(low))
    return Lattice(usable, low + sides / 2 - (first + last + 1) / 2 * size, size)
