"""Run either backend on a layout's points."""

import logging
import math
import time

import numpy as np

from mdscli.data import Array, Frames, Layout, take_rows
from mdscli.errors import DataError
from mdscli.files.ids import matched_points
from mdscli.grid.assign import Cells, assign
from mdscli.grid.cmds import Cmds
from mdscli.grid.lattice import (
    ROUNDING,
    bulk_sides,
    lattice_over,
    open_cells,
    pattern_from_bottom,
    require_room,
    smallest_shape,
    unit_free,
)
from mdscli.grid.masks import Silhouette
from mdscli.grid.result import Placement
from mdscli.grid.tiling import PATTERNS
from mdscli.observer import Observer
from mdscli.options.gridify import GridifyOptions
from mdscli.scores.grid import packing

log = logging.getLogger("mdscli")
FRAME_BYTES = 200_000_000  # past this, a recording keeps every second round, then every fourth, ...


def plane_points(layout: Layout) -> Array:
    if (dim := layout.coordinates.shape[1]) != 2:
        raise DataError(
            f"{layout.name}: gridify needs a 2-D layout, and this one is {dim}-D;"
            " lay it out with --dim 2, or keep two coordinates"
        )
    return matched_points(layout.ids, layout)


def _rectangle(points: Array, wanted: int, options: GridifyOptions) -> Array:
    if options.cols:
        cols = options.cols
        rows = options.rows or math.ceil(wanted / cols)
    elif options.rows:
        rows = options.rows
        cols = math.ceil(wanted / rows)
    else:
        width, height = (options.aspect, 1) if options.aspect else bulk_sides(points)
        cols, rows = smallest_shape(wanted, width, height / PATTERNS[options.cells].height)
    return open_cells(cols, rows, "raise --fill" if options.fill else "lower --cols or --rows")


def _grid_for(points: Array, mask: Array | Silhouette | None, options: GridifyOptions) -> Cells:
    wanted = math.ceil(len(points) / (options.fill or 1) - ROUNDING)
    pattern = PATTERNS[options.cells]
    hint = "raise --cols or --rows, or leave one out"
    if mask is None:
        usable = _rectangle(points, wanted, options)
    elif isinstance(mask, Silhouette):
        usable = mask.cells(wanted, options.cols, options.rows, pattern)
    else:
        usable = mask
        hint = "give the mask more ones"
    require_room(usable, len(points), hint)
    return Cells(np.ascontiguousarray(usable[::-1]), pattern_from_bottom(pattern, len(usable)))


def by_assignment(
    points: Array, mask: Array | Silhouette | None, options: GridifyOptions, observer: Observer
) -> Placement:
    """Move the points to cells, by the least total squared displacement."""
    start = time.perf_counter()
    shape = unit_free(points)
    grid = _grid_for(shape, mask, options)
    positions = lattice_over(shape, *grid).positions(shape)
    found = assign(positions, grid, options.seed, options.thread_count, observer)
    lattice = lattice_over(points, *grid)
    states = len(found.costs)
    return Placement(
        lattice=lattice,
        origins=points,
        coordinates=lattice.centres(found.cells),
        cells=found.cells,
        iterations={
            "iteration": np.arange(states),
            "mean_squared_displacement": np.array(found.costs),
            "overlaps": np.zeros(states, int),
            "size": np.full(states, lattice.size),
        },
        figures={
            "iterations": states - 1,
            "packing": packing(found.cells),
            "termination": found.termination,
            "seconds": time.perf_counter() - start,
        },
    )


class _Recording:
    """The positions of evenly spaced rounds, in bounded memory."""

    def __init__(self) -> None:
        self.frames: dict[int, Array] = {}
        self._spacing = 1

    def offer(self, number: int, run: Cmds) -> None:
        if number % self._spacing:
            return
        self.frames[number] = run.positions.astype(np.float32)
        if len(self.frames) * self.frames[0].nbytes > FRAME_BYTES:
            self._spacing *= 2
            self.frames = {kept: frame for kept, frame in self.frames.items() if kept % self._spacing == 0}


def by_cmds(points: Array, options: GridifyOptions, observer: Observer) -> Placement:
    """Push the points apart by constrained MDS."""
    start = time.perf_counter()
    run = Cmds(points, options, observer)
    recording = _Recording()
    states: list[tuple[int, int, float]] = []
    for done in run.rounds():
        states.append((run.overlaps, run.outside, run.size))
        if options.record:
            recording.offer(done, run)
    if run.finish():
        states.append((0, 0, run.size))
    if options.size and run.rescales:
        log.warning(
            "the squares did not part at --size %g, so it shrank to %g; --max-rescales 0 keeps it",
            options.size,
            run.size,
        )

    overlaps, outside, sizes = map(np.array, zip(*states, strict=True))
    iterations = {
        "iteration": np.arange(len(states)),
        "overlaps": overlaps,
        "outside": outside,
        "size": sizes,
    }
    frames = None
    if options.record:
        kept = recording.frames | {len(states) - 1: run.positions.astype(np.float32)}
        frames = Frames(np.stack(list(kept.values())), take_rows(iterations, np.array(list(kept))))
    return Placement(
        lattice=run.lattice,
        origins=run.origins,
        coordinates=run.positions,
        cells=run.cells,
        iterations=iterations,
        figures={
            "iterations": run.done,
            "boundary": ",".join(map(repr, np.append(run.corner, run.corner + run.extent).tolist())),
            "packing": len(points) * float(np.prod(run.size / run.extent)),
            "overlaps": run.overlaps,
            "rescales": run.rescales,
            "termination": run.termination,
            "seconds": time.perf_counter() - start,
        },
        frames=frames,
    )
