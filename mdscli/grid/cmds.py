"""Constrained MDS (Liu, Hu, North and Shen, 2018): push equal squares apart within a boundary."""

import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.grid.assign import assign, assign_by_windows
from mdscli.grid.delaunay import insertion_order, triangulate
from mdscli.grid.lattice import Lattice, finest_size, open_cells, require_room, smallest_shape, unit_free
from mdscli.grid.proximity import TOLERANCE, proximity_edges, relax, set_springs
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.gridify import CMDS_DEFAULTS, GridifyOptions
from mdscli.scores.grid import bounds

log = logging.getLogger("mdscli")
FIRST_SIZE = 4.0  # in working units, which give α, a pure number beside weights of 1/d², one meaning
PATIENCE, HEADWAY = 15, 0.97  # a stage has stalled after so many rounds without so much of a fall in overlap
GROWTH = 1 / 22  # of the columns or rows, and at least one: the paper's single line is lost on a large grid
INSET = 0.55  # in sizes: the boundary pulls centres a little further in than they need be
CALL_EDGES = 30_000_000  # edge updates between two looks at the observer
BYTES_PER_POINT = 700


def _rounded(value: float) -> float:
    """Without the last digits, in which a ratio depends on its terms' units."""
    return float(f"{value:.10g}")


def _fitted(points: Array, sides: Array, size: float) -> Array:
    """Scaled by one factor and centred, so that squares of `size` just fit in a box at the origin."""
    low, extent = bounds(points)
    scales = [max(side - size, 0) / span for side, span in zip(sides, extent, strict=True) if span]
    return (points - low - extent / 2) * min(scales, default=0) + sides / 2


def _boundary(points: Array, options: GridifyOptions) -> tuple[Array, Array]:
    """Its low corner and its sides."""
    if options.boundary is not None:
        return bounds(np.reshape(options.boundary, (2, 2)))
    (low, extent), lines = bounds(points), math.ceil(math.sqrt(len(points)))
    side = max(extent.max() or (options.size or 1.0) * lines, finest_size(low) * lines)
    return low if extent.any() else low - side / 2, np.full(2, side)


def _nudged(points: Array, cells: Array, usable: Array) -> Array:
    """A step of the way to an optimal grid parts duplicates, unfolds lines and opens the densest crowds,
    all in order. Pressure crosses a large layout slowly, so that takes a longer step."""
    way = cells - np.minimum(points / FIRST_SIZE - 0.5, np.subtract(usable.shape[::-1], 1))
    displaced = np.maximum(*np.abs(way).T) > 0.5 - TOLERANCE
    step = np.clip(math.sqrt(len(points)) / 300, 0.2, 0.9) * FIRST_SIZE
    return points + way * (step * displaced)[:, None]


class Cmds:
    """One run. Iterate over `rounds`, reading the state in between, and then `finish`."""

    def __init__(self, points: Array, options: GridifyOptions, observer: Observer) -> None:
        self.options, self.observer, count = options, observer, len(points)
        require_memory(BYTES_PER_POINT * count, f"CMDS of {count:,} points", "use --backend assign")
        self.corner, self.extent = _boundary(points, options)
        shape = smallest_shape(count, _rounded(self.extent[0] / self.extent[1]), 1)
        first_size = options.size or float(min(self.extent / shape))
        self._unit, self._size = first_size / FIRST_SIZE, FIRST_SIZE
        self._sides = np.array([_rounded(float(side) / self._unit) for side in self.extent])
        require_room(usable := self._usable(), count, "lower --size, or widen --boundary")
        self.origins = self.corner + _fitted(points, self.extent, first_size)
        start = _fitted(unit_free(points), self._sides, FIRST_SIZE)
        positions, threads = start / FIRST_SIZE - 0.5, options.thread_count
        cells = self._first_cells = assign_by_windows(
            positions, usable, options.seed, threads, observer
        ).cells
        # Numbered to and fro along the rows, neighbours are near in memory and in the triangulation.
        self._order = np.argsort(cells[:, 1] * 2 * usable.shape[1] + cells[:, 0] * (1 - cells[:, 1] % 2 * 2))
        self._rank = np.empty(count, np.int64)
        self._rank[self._order] = np.arange(count)
        self._points = _nudged(start, cells, usable).take(self._order, axis=0)
        self._edges = np.empty((0, 2), np.uint32)
        self.cells: Array | None = None
        self.done = self.overlaps = self.outside = self.rescales = 0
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
        cols, rows = np.floor(self._sides / self._size * (1 + 1e-9))
        return open_cells(cols, rows, "raise --size")

    def _setting(self, name: str) -> Any:
        return CMDS_DEFAULTS[name] if (given := getattr(self.options, name)) is None else given

    def rounds(self) -> Iterator[int]:
        """Yields the number of rounds done, from 0, whenever the proximity graph is fresh."""
        limit, most_rescales = self._setting("max_iter"), self._setting("max_rescales")
        velocity, order = np.zeros_like(self._points), insertion_order(len(self._points))
        least, age, last_gain = math.inf, 0, 0  # of this stage: the least overlap, its rounds, and when
        while not self.observer.stop_reason:
            self.observer.progress(
                "removing overlaps", self.rescales * limit + age, (most_rescales + 1) * limit
            )
            corners = triangulate(self._points, order, self.observer)
            if self.observer.stop_reason:
                break
            self._connect(corners)
            weights, totals = np.empty(len(self._edges)), np.full(len(order), self._setting("alpha"))
            depth = set_springs(self._points, self._edges, self._size, weights, totals) + self._overhang()
            yield self.done
            if not self.overlaps and not self.outside:
                self.termination = "converged"
                return
            if depth < HEADWAY * least:
                least, last_gain = depth, age
            stalled = self.options.max_iter is None and age - last_gain > PATIENCE * (1 + self.rescales)
            if self.rescales < most_rescales and (stalled or age >= limit):
                self._grow()
                least, age, last_gain = math.inf, 0, 0
            elif age >= limit:
                return
            self._relax(velocity, weights, totals)
            self.done, age = self.done + 1, age + 1
        self.termination = self.observer.stop_reason

    def _connect(self, corners: Array) -> None:
        expected = self.overlaps + 3 * len(self._points)
        self._edges, self.overlaps = proximity_edges(self._points, corners, self._size, expected)

    def _overhang(self) -> float:
        """Count the squares that pass the boundary, and return by how much in all, in sizes."""
        beyond = np.maximum(np.abs(self._points - self._sides / 2) - (self._sides - self._size) / 2, 0)
        beyond = np.maximum(*beyond.T) / self._size
        self.outside = int(np.count_nonzero(beyond > TOLERANCE))
        return float(beyond.sum())

    def _relax(self, velocity: Array, weights: Array, totals: Array) -> None:
        points, alpha, count = self._points, self._setting("alpha"), len(self._points)
        inset = np.minimum(self._size * INSET, self._sides / 2)
        box, batch = np.array([inset, self._sides - inset]), 1 + CALL_EDGES // (count + len(weights))
        momentum = min(max(1 - 1 / math.sqrt(count), 0.5), 0.98)
        force = np.zeros_like(points)
        for left in range(self._setting("inner_iterations"), 0, -batch):
            if self.observer.stop_reason:
                return
            relax(
                points, velocity, force, self._edges, weights, totals, box, alpha, momentum, min(left, batch)
            )

    def _grow(self) -> None:
        """Add columns or rows, whichever fit the boundary more tightly."""
        lines = self._usable().shape[::-1]
        axis = np.argmin(self._sides / lines)
        self._size = float(self._sides[axis]) / (lines[axis] + max(round(lines[axis] * GROWTH), 1))
        self.rescales += 1

    def finish(self) -> bool:
        """Move each point to a cell of its own inside the boundary, unless told not to snap and nothing
        overlaps. Returns whether it did."""
        if not self.options.snap and self.termination == "converged":
            return False
        if not self.options.snap:
            log.warning("overlaps remained when the rounds ended, so the points were snapped to cells")
        if self.observer.stop_reason and not self.done:  # nothing has moved, so the first grid stands
            self.cells = self._first_cells
            cells = self.cells.take(self._order, axis=0)
        else:
            positions, threads = self._points / self._size - 0.5, self.options.thread_count
            cells = assign(positions, self._usable(), self.options.seed, threads, self.observer).cells
            self.cells = cells.take(self._rank, axis=0)
        self.termination = self.observer.stop_reason or self.termination
        self._points = (cells + 0.5) * self._size
        return True
