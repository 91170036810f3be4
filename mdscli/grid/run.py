"""Run either backend on a layout's points."""

import logging
import math
import time

import numpy as np

from mdscli.data import Array, Frames, Layout
from mdscli.errors import DataError
from mdscli.files.ids import matched_points
from mdscli.grid.assign import assign
from mdscli.grid.cmds import Cmds
from mdscli.grid.lattice import lattice_over, open_cells, require_room, smallest_shape, unit_free
from mdscli.grid.result import Placement
from mdscli.observer import Observer
from mdscli.options.gridify import GridifyOptions
from mdscli.scores.grid import bounds, packing

log = logging.getLogger("mdscli")
FRAME_BYTES = 200_000_000  # past this, a recording keeps every second round, then every fourth, ...


def plane_points(layout: Layout) -> Array:
    if (dim := layout.coordinates.shape[1]) != 2:
        raise DataError(
            f"{layout.name}: gridify needs a 2-D layout, and this one is {dim}-D;"
            " lay it out with --dim 2, or keep two coordinates"
        )
    return matched_points(layout.ids, layout)


def _grid_for(points: Array, options: GridifyOptions) -> Array:
    cells, cols, rows = math.ceil(len(points) / (options.fill or 1) - 1e-9), options.cols, options.rows
    if cols:
        rows = rows or -(-cells // cols)
    elif rows:
        cols = -(-cells // rows)
    else:
        width, height = (options.aspect, 1) if options.aspect else bounds(points)[1]
        cols, rows = smallest_shape(cells, width, height)
    usable = open_cells(cols, rows, "raise --fill" if options.fill else "lower --cols or --rows")
    require_room(usable, len(points), "raise --cols or --rows, or leave one out")
    return usable


def by_assignment(
    points: Array, mask: Array | None, options: GridifyOptions, observer: Observer
) -> Placement:
    """`mask` is [row, col] booleans, from the bottom left."""
    start, shape = time.perf_counter(), unit_free(points)
    usable = _grid_for(shape, options) if mask is None else mask
    require_room(usable, len(points), "give the mask more ones")
    positions = lattice_over(shape, usable).positions(shape)
    found = assign(positions, usable, options.seed, options.thread_count, observer)
    lattice, states = lattice_over(points, usable), len(found.costs)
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


def by_cmds(points: Array, options: GridifyOptions, observer: Observer) -> Placement:
    start, run = time.perf_counter(), Cmds(points, options, observer)
    states: list[tuple[int, int, float]] = []
    frames: dict[int, Array] = {}
    spacing = 1
    for done in run.rounds():
        states.append((run.overlaps, run.outside, run.size))
        if options.record and done % spacing == 0:
            frames[done] = run.positions.astype(np.float32)
            if len(frames) * frames[0].nbytes > FRAME_BYTES:
                spacing *= 2
                frames = {kept: frame for kept, frame in frames.items() if kept % spacing == 0}
    if run.finish():
        states.append((0, 0, run.size))
    if options.size and run.rescales:
        log.warning(
            f"the squares did not part at --size {options.size:g}, so it shrank to {run.size:g};"
            " --max-rescales 0 keeps it"
        )
    overlaps, outside, sizes = map(np.array, zip(*states, strict=True))
    placement = Placement(
        lattice=run.lattice,
        origins=run.origins,
        coordinates=run.positions,
        cells=run.cells,
        iterations={
            "iteration": np.arange(len(states)),
            "overlaps": overlaps,
            "outside": outside,
            "size": sizes,
        },
        figures={
            "iterations": run.done,
            "boundary": ",".join(map(repr, np.append(run.corner, run.corner + run.extent).tolist())),
            "packing": len(points) * float(np.prod(run.size / run.extent)),
            "overlaps": run.overlaps,
            "rescales": run.rescales,
            "termination": run.termination,
            "seconds": time.perf_counter() - start,
        },
    )
    if options.record:
        frames[len(states) - 1] = placement.coordinates.astype(np.float32)
        kept = {name: column[list(frames)] for name, column in placement.iterations.items()}
        placement.frames = Frames(np.stack(list(frames.values())), kept)
    return placement
