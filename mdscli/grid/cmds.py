"""Constrained MDS (Liu, Hu, North and Shen, 2018): push equal squares apart within a boundary."""

import logging
import math
from collections.abc import Iterator

import numpy as np

from mdscli.data import Array
from mdscli.grid.assign import assign, assign_by_windows
from mdscli.grid.delaunay import insertion_order, triangulate
from mdscli.grid.lattice import Lattice, finest_size, open_cells, require_room, smallest_shape, unit_free
from mdscli.grid.proximity import TOLERANCE, empty_bins, find_edges, relax, set_springs
from mdscli.machine.resources import require_memory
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


class Cmds:
    """One run. Iterate over `rounds`, reading the state in between, and then `finish`."""

    def __init__(self, points: Array, options: GridifyOptions, observer: Observer) -> None:
        self.options, self.observer, count = options, observer, len(points)
        require_memory(BYTES_PER_POINT * count, f"CMDS of {count:,} points", "use --backend assign")
        low, extent = bounds(points)
        if options.boundary is None:
            lines = math.ceil(math.sqrt(count))
            side = max(extent.max() or (options.size or 1.0) * lines, finest_size(low) * lines)
            self.corner, self.extent = low if extent.any() else low - side / 2, np.full(2, side)
        else:
            self.corner, self.extent = bounds(np.reshape(options.boundary, (2, 2)))
        shape = smallest_shape(count, _rounded(self.extent[0] / self.extent[1]), 1)
        first_size = options.size or float(min(self.extent / shape))
        self._unit, self._size = first_size / FIRST_SIZE, FIRST_SIZE
        self._sides = np.array([_rounded(float(side) / self._unit) for side in self.extent])
        require_room(usable := self._usable(), count, "lower --size, or widen --boundary")
        self.origins = self.corner + _fitted(points, self.extent, first_size)

        # A step of the way to an optimal grid parts duplicates, unfolds lines and opens the densest
        # crowds, all in order. Pressure crosses a large layout slowly, so that takes a longer step.
        start = _fitted(unit_free(points), self._sides, FIRST_SIZE)
        cells = assign_by_windows(
            start / FIRST_SIZE - 0.5, usable, options.seed, options.thread_count, observer
        ).cells
        way = cells - np.minimum(start / FIRST_SIZE - 0.5, np.subtract(usable.shape[::-1], 1))
        displaced = np.maximum(*np.abs(way).T) > 0.5 - TOLERANCE
        start[displaced] += np.clip(math.sqrt(count) / 300, 0.2, 0.9) * FIRST_SIZE * way[displaced]
        # Numbered to and fro along the rows, neighbours are near in memory and in the triangulation.
        order = np.argsort(cells[:, 1] * 2 * usable.shape[1] + cells[:, 0] * (1 - cells[:, 1] % 2 * 2))
        self._points, self._order, self._rank = start[order], order, np.empty(count, np.int64)
        self._rank[order] = np.arange(count)
        self._edges = np.empty((0, 2), np.uint32)
        self.cells: Array | None = None
        self.done = self.overlaps = self.outside = self.rescales = 0
        self.termination = "max_iter"

    @property
    def size(self) -> float:
        return self._size * self._unit

    @property
    def positions(self) -> Array:
        return self.corner + self._points[self._rank] * self._unit

    @property
    def edges(self) -> Array:
        return self._order[self._edges]

    @property
    def lattice(self) -> Lattice:
        return Lattice(self._usable(), self.corner, self.size)

    def _usable(self) -> Array:
        cols, rows = np.floor(self._sides / self._size * (1 + 1e-9))
        return open_cells(cols, rows, "raise --size")

    def rounds(self) -> Iterator[int]:
        """Yields the number of rounds done, from 0, whenever the proximity graph is fresh."""
        setting = CMDS_DEFAULTS | {
            name: getattr(self.options, name) for name in self.options.given(*CMDS_DEFAULTS)
        }
        alpha, limit, most_rescales = setting["alpha"], setting["max_iter"], setting["max_rescales"]
        points, count = self._points, len(self._points)
        velocity, order = np.zeros_like(points), insertion_order(count)
        momentum = min(max(1 - 1 / math.sqrt(count), 0.5), 0.98)
        done = stage_start = last_gain = 0
        least = math.inf
        while not (reason := self.observer.stop_reason):
            self.observer.progress(
                "removing overlaps", self.rescales * limit + done - stage_start, (most_rescales + 1) * limit
            )
            self._connect(order)
            weights, totals = np.empty(len(self._edges)), np.full(count, alpha)
            depth = set_springs(points, self._edges, self._size, weights, totals)
            overhang = np.maximum(np.abs(points - self._sides / 2) - (self._sides - self._size) / 2, 0)
            overhang = np.maximum(*overhang.T) / self._size
            self.outside = int(np.count_nonzero(overhang > TOLERANCE))
            yield done
            if not self.overlaps and not self.outside:
                self.termination = "converged"
                return
            if (depth := depth + overhang.sum()) < HEADWAY * least:
                least, last_gain = depth, done
            stalled = self.options.max_iter is None and done - last_gain > PATIENCE * (1 + self.rescales)
            if self.rescales < most_rescales and (stalled or done - stage_start >= limit):
                self._grow()
                least, stage_start, last_gain = math.inf, done, done
            elif done - stage_start >= limit:
                return
            inset = np.minimum(self._size * INSET, self._sides / 2)
            box, batch = np.array([inset, self._sides - inset]), 1 + CALL_EDGES // (count + len(weights))
            for left in range(setting["inner_iterations"], 0, -batch):
                if not self.observer.stop_reason:
                    relax(
                        points, velocity, self._edges, weights, totals, box, alpha, momentum, min(left, batch)
                    )
            self.done = done = done + 1
        self.termination = reason

    def _connect(self, order: Array) -> None:
        count, corners = len(self._points), triangulate(self._points, order)
        room, needed = 0, len(self._edges) + 3 * count
        while needed >= room:
            room = needed + 1
            edges, bins = np.empty((room, 2), np.uint32), empty_bins(count)
            self.overlaps, needed = find_edges(self._points, corners, self._size, edges, bins)
        self._edges = edges[:needed]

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
        positions, threads = self._points / self._size - 0.5, self.options.thread_count
        found = assign(positions, self._usable(), self.options.seed, threads, self.observer)
        if found.termination == self.observer.stop_reason:
            self.termination = found.termination
        self._points, self.cells = (found.cells + 0.5) * self._size, found.cells[self._rank]
        return True
