"""Constrained MDS (Liu, Hu, North and Shen, 2018): push equal squares apart within a boundary."""

import logging
import math
from collections.abc import Iterator

import numpy as np

from mdscli.data import Array
from mdscli.grid.assign import Cells, assign, assign_by_windows
from mdscli.grid.delaunay import insertion_order, triangulate
from mdscli.grid.lattice import (
    ROUNDING,
    Lattice,
    finest_size,
    open_cells,
    require_room,
    smallest_shape,
    unit_free,
)
from mdscli.grid.proximity import TOLERANCE, Inertia, Springs, proximity_edges, relax, set_springs
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.gridify import GridifyOptions
from mdscli.scores.cells import bounds

log = logging.getLogger("mdscli")
FIRST_SIZE = 4.0  # in working units, which give α, a pure number beside weights of 1/d², one meaning
# A stage has stalled after PATIENCE rounds in which the overlap never fell below HEADWAY times its least.
PATIENCE = 15
HEADWAY = 0.97
GROWTH = 1 / 22  # of the columns or rows, and at least one: the paper's single line is lost on a large grid
INSET = 0.55  # in sizes: the boundary pulls centres a little further in than they need be
# The start is nudged by a share of the way to an optimal grid, which grows with the grid's side.
NUDGE_PER_LINE = 1 / 300
NUDGE_LIMITS = (0.2, 0.9)
MOMENTUM_LIMITS = (0.5, 0.98)
CALL_EDGES = 30_000_000  # edge updates between two looks at the observer
BYTES_PER_POINT = 700


def _rounded(value: float) -> float:
    """Drop the last digits, in which a ratio depends on the units of its terms."""
    return float(f"{value:.10g}")


def _fitted(points: Array, sides: Array, size: float) -> Array:
    """Resize the points by one factor and centre them, so that squares of `size` just fit in a box."""
    low, extent = bounds(points)
    scales = [max(side - size, 0) / span for side, span in zip(sides, extent, strict=True) if span]
    return (points - low - extent / 2) * min(scales, default=0) + sides / 2


def _boundary(points: Array, options: GridifyOptions) -> tuple[Array, Array]:
    """Return the boundary's low corner and its sides."""
    if options.boundary is not None:
        return bounds(np.reshape(options.boundary, (2, 2)))
    low, extent = bounds(points)
    lines = math.ceil(math.sqrt(len(points)))
    side = max(extent.max() or (options.size or 1.0) * lines, finest_size(low) * lines)
    return low if extent.any() else low - side / 2, np.full(2, side)


def _nudged(points: Array, cells: Array, usable: Array) -> Array:
    """Move the points a step of the way to their cells in an optimal grid.

    That parts duplicates, unfolds lines and opens the densest crowds, all in order. Pressure crosses a large
    layout slowly, so that takes a longer step.
    """
    way = cells - np.minimum(points / FIRST_SIZE - 0.5, np.subtract(usable.shape[::-1], 1))
    is_displaced = np.maximum(*np.abs(way).T) > 0.5 - TOLERANCE
    step = np.clip(math.sqrt(len(points)) * NUDGE_PER_LINE, *NUDGE_LIMITS) * FIRST_SIZE
    return points + np.where(is_displaced[:, None], way * step, 0)


def _snaking_order(cells: Array, cols: int) -> Array:
    """Order cells to and fro along the rows, so that neighbours are near in memory and in a triangulation."""
    col, row = cells.T
    return np.argsort(row * cols + np.where(row % 2, cols - 1 - col, col))


class _Stage:
    """The rounds at one size of the squares, and how their overlap has fallen."""

    def __init__(self) -> None:
        self.rounds = 0
        self._least_depth = math.inf
        self._last_gain = 0

    def note(self, depth: float) -> None:
        if depth < HEADWAY * self._least_depth:
            self._least_depth = depth
            self._last_gain = self.rounds

    @property
    def idle_rounds(self) -> int:
        return self.rounds - self._last_gain


class Cmds:
    """One run. Iterate over `rounds`, reading the state in between, and then call `finish`."""

    def __init__(self, points: Array, options: GridifyOptions, observer: Observer) -> None:
        count = len(points)
        require_memory(BYTES_PER_POINT * count, f"CMDS of {count:,} points", "use --backend assign")
        self.options = options
        self.settings = options.cmds_settings
        self.observer = observer
        self.corner, self.extent = _boundary(points, options)
        shape = smallest_shape(count, _rounded(self.extent[0] / self.extent[1]), 1)
        first_size = options.size or float(min(self.extent / shape))
        self.origins = self.corner + _fitted(points, self.extent, first_size)

        # All that is private is in working units, from the boundary's low corner.
        self._unit = first_size / FIRST_SIZE
        self._size = FIRST_SIZE
        self._sides = np.array([_rounded(float(side) / self._unit) for side in self.extent])
        usable = self._usable()
        require_room(usable, count, "lower --size, or widen --boundary")
        start = _fitted(unit_free(points), self._sides, FIRST_SIZE)
        self._first_cells = assign_by_windows(
            start / FIRST_SIZE - 0.5, Cells(usable), options.seed, options.thread_count, observer
        ).cells
        self._order = _snaking_order(self._first_cells, usable.shape[1])
        self._rank = np.argsort(self._order)
        self._points = _nudged(start, self._first_cells, usable).take(self._order, axis=0)
        self._edges = np.empty((0, 2), np.uint32)

        self.cells: Array | None = None
        self.done = 0
        self.overlaps = 0
        self.outside = 0
        self.rescales = 0
        self.termination = "max_iter"

    @property
    def size(self) -> float:
        return self._size * self._unit

    @property
    def positions(self) -> Array:
        return self.corner + self._points.take(self._rank, axis=0) * self._unit

    @property
    def edges(self) -> Array:
        return self._order[self._edges]

    @property
    def lattice(self) -> Lattice:
        return Lattice(self._usable(), self.corner, self.size)

    def _usable(self) -> Array:
        cols, rows = np.floor(self._sides / self._size * (1 + ROUNDING))
        return open_cells(cols, rows, "raise --size")

    def rounds(self) -> Iterator[int]:
        """Yield the number of rounds done, from 0, whenever the proximity graph is fresh."""
        limit = self.settings.max_iter
        max_rescales = self.settings.max_rescales
        velocity = np.zeros_like(self._points)
        order = insertion_order(len(self._points))
        stage = _Stage()
        while not self.observer.should_stop():
            progress = self.rescales * limit + stage.rounds
            self.observer.progress("removing overlaps", progress, (max_rescales + 1) * limit)
            corners = triangulate(self._points, order, self.observer)
            if self.observer.should_stop():
                break
            springs, depth = self._connect(corners)
            stage.note(depth + self._overhang())
            yield self.done
            if not self.overlaps and not self.outside:
                self.termination = "converged"
                return
            has_stalled = self.options.max_iter is None and stage.idle_rounds > PATIENCE * (1 + self.rescales)
            if self.rescales < max_rescales and (has_stalled or stage.rounds >= limit):
                self._grow()
                stage = _Stage()
            elif stage.rounds >= limit:
                return
            self._relax(velocity, springs)
            self.done += 1
            stage.rounds += 1
        self.termination = str(self.observer.stop_reason)

    def _connect(self, corners: Array) -> tuple[Springs, float]:
        """Build the proximity graph. Return its springs, and the summed depth of the overlaps, in sizes."""
        count = len(self._points)
        expected = self.overlaps + 3 * count
        self._edges, self.overlaps = proximity_edges(self._points, corners, self._size, expected)
        springs = Springs(self._edges, np.empty(len(self._edges)), np.full(count, self.settings.alpha))
        return springs, set_springs(self._points, springs, self._size)

    def _overhang(self) -> float:
        """Count the squares that pass the boundary, and return by how much in all, in sizes."""
        beyond = np.maximum(np.abs(self._points - self._sides / 2) - (self._sides - self._size) / 2, 0)
        beyond = np.maximum(*beyond.T) / self._size
        self.outside = int(np.count_nonzero(beyond > TOLERANCE))
        return float(beyond.sum())

    def _relax(self, velocity: Array, springs: Springs) -> None:
        count = len(self._points)
        inset = np.minimum(self._size * INSET, self._sides / 2)
        box = np.array([inset, self._sides - inset])
        momentum = float(np.clip(1 - 1 / math.sqrt(count), *MOMENTUM_LIMITS))
        inertia = Inertia(velocity, np.zeros_like(velocity), momentum)
        updates_a_call = 1 + CALL_EDGES // (count + len(springs.edges))
        for left in range(self.settings.inner_iterations, 0, -updates_a_call):
            if self.observer.should_stop():
                return
            relax(self._points, inertia, springs, box, self.settings.alpha, min(left, updates_a_call))

    def _grow(self) -> None:
        """Add columns or rows, whichever fit the boundary more tightly."""
        lines = self._usable().shape[::-1]
        axis = np.argmin(self._sides / lines)
        self._size = float(self._sides[axis]) / (lines[axis] + max(round(lines[axis] * GROWTH), 1))
        self.rescales += 1

    def finish(self) -> bool:
        """Move each point to a cell of its own inside the boundary, and return whether that was done.

        It is left undone only if the options say not to snap, and nothing overlaps.
        """
        if not self.options.snap:
            if self.termination == "converged":
                return False
            log.warning("overlaps remained when the rounds ended, so the points were snapped to cells")
        if self.observer.should_stop() and not self.done:  # nothing has moved, so the first grid stands
            cells = self._first_cells.take(self._order, axis=0)
        else:
            positions = self._points / self._size - 0.5
            grid = Cells(self._usable())
            cells = assign(positions, grid, self.options.seed, self.options.thread_count, self.observer).cells
        self.cells = cells.take(self._rank, axis=0)
        self.termination = self.observer.stop_reason or self.termination
        self._points = (cells + 0.5) * self._size
        return True
