"""From a layout and options to a gridded layout, with its figures."""

import logging
import math
import time
from dataclasses import replace

import numpy as np

from mdscli.data import Array, Columns, Frames, Layout, Summary
from mdscli.errors import DataError
from mdscli.grid.assign import assign
from mdscli.grid.cmds import Cmds
from mdscli.grid.lattice import Lattice, lattice_over, open_cells, require_room, smallest_shape, unit_free
from mdscli.observer import Observer
from mdscli.options.gridify import GridifyOptions
from mdscli.scores import grid as measures

log = logging.getLogger("mdscli")
FRAME_BYTES = 200_000_000  # past this, a recording keeps every second round, then every fourth, ...
HURRIED_POINTS = 100_000  # a stopped run of more does not wait for its neighbourhoods to be measured
FARTHEST = 1e150  # squares must not overflow


def plane_points(layout: Layout) -> Array:
    points = np.asarray(layout.coordinates, float)
    if points.shape[1] != 2:
        raise DataError(
            f"{layout.name}: gridify needs a 2-D layout, and this one is {points.shape[1]}-D;"
            " lay it out with --dim 2, or keep two coordinates"
        )
    if not (fine := np.abs(points) <= FARTHEST).all():
        row = np.argwhere(~fine)[0, 0]
        raise DataError(
            f"{layout.name}: point {layout.ids[row]} is at ({points[row, 0]:g}, {points[row, 1]:g});"
            f" coordinates must be finite, and within ±{FARTHEST:g}"
        )
    return points


def _grid_for(points: Array, options: GridifyOptions) -> Array:
    cells, cols, rows = math.ceil(len(points) / (options.fill or 1) - 1e-9), options.cols, options.rows
    if cols:
        rows = rows or -(-cells // cols)
    elif rows:
        cols = -(-cells // rows)
    else:
        cols, rows = smallest_shape(
            cells, *((options.aspect, 1) if options.aspect else measures.bounds(points)[1])
        )
    usable = open_cells(cols, rows, "raise --fill" if options.fill else "lower --cols or --rows")
    require_room(usable, len(points), "raise --cols or --rows, or leave one out")
    return usable


def by_assignment(layout: Layout, mask: Array | None, options: GridifyOptions, observer: Observer) -> Layout:
    """`mask` is [row, col] booleans, from the bottom left."""
    start, points = time.perf_counter(), plane_points(layout)
    shape = unit_free(points)
    usable = _grid_for(shape, options) if mask is None else mask
    require_room(usable, len(points), "give the mask more ones")
    positions = lattice_over(shape, usable).positions(shape)
    found = assign(positions, usable, options.seed, options.thread_count, observer)
    lattice = lattice_over(points, usable)
    figures = {
        "packing": measures.packing(found.cells),
        "termination": found.termination,
        "seconds": time.perf_counter() - start,
    }
    sweeps = {"mean_squared_displacement": np.array(found.costs)}
    sweeps |= {"overlaps": np.zeros(len(found.costs), int), "size": np.full(len(found.costs), lattice.size)}
    return _gridded(
        layout, points, lattice, found.cells, lattice.centres(found.cells), figures, sweeps, options
    )


def by_cmds(layout: Layout, options: GridifyOptions, observer: Observer) -> Layout:
    start = time.perf_counter()
    run = Cmds(plane_points(layout), options, observer)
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
    if run.finish() or not states:
        states.append((0, 0, run.size))
    rounds = dict(zip(("overlaps", "outside", "size"), map(np.array, zip(*states, strict=True)), strict=True))
    (left, bottom), (right, top) = run.corner, run.corner + run.extent
    figures = {
        "boundary": ",".join(repr(float(each)) for each in (left, bottom, right, top)),
        "packing": len(layout) * float(np.prod(run.size / run.extent)),
        "overlaps": run.overlaps,
        "rescales": run.rescales,
        "iterations": run.done,
        "termination": run.termination,
        "seconds": time.perf_counter() - start,
    }
    if options.size and run.rescales:
        log.warning(
            f"the squares did not part at --size {options.size:g}, so it shrank to {run.size:g};"
            " --max-rescales 0 keeps it"
        )
    result = _gridded(layout, run.origins, run.lattice, run.cells, run.positions, figures, rounds, options)
    if options.record:
        frames[len(states) - 1] = result.coordinates.astype(np.float32)
        kept = {name: column[list(frames)] for name, column in result.diagnostics["iterations"].items()}
        result.frames = Frames(np.stack(list(frames.values())), kept)
    return result


def _gridded(
    layout: Layout,
    origins: Array,
    lattice: Lattice,
    cells: Array | None,
    coordinates: Array,
    figures: Summary,
    rounds: Columns,
    options: GridifyOptions,
) -> Layout:
    """`origins` are the input's points where the lattice lies, and `cells` None where nothing was snapped."""
    (rows, cols), count = lattice.usable.shape, len(layout)
    moved = np.hypot(*((coordinates - origins) / lattice.size).T)
    attributes = (
        {} if cells is None or not options.snap else {"col": cells[:, 0], "row": rows - 1 - cells[:, 1]}
    )
    attributes |= {
        name: each for name, each in layout.attributes.items() if name.lower() not in ("col", "row")
    }
    summary = {
        "backend": options.backend,
        "points": count,
        "cols": cols,
        "rows": rows,
        "size": lattice.size,
        "collisions": 0 if cells is None else measures.collisions(cells),
        "mean_displacement": float(moved.mean()),
        "max_displacement": float(moved.max()),
        "mean_squared_displacement": float(np.mean(moved**2)),
        "grid_neighbourhood_preservation": None,
        "neighbourhood_estimated": False,
        "iterations": len(rounds["size"]) - 1,
        "seed": options.seed,
    }
    hurried = figures["termination"] in ("interrupted", "time_limit") and count > HURRIED_POINTS
    if count > 1 and not hurried:
        summary["neighbourhood_estimated"] = count > measures.EXACT_NEIGHBOURHOODS
        summary["grid_neighbourhood_preservation"] = measures.neighbourhood_preservation(
            layout.coordinates,
            coordinates if cells is None else cells,
            seed=options.seed,
            threads=options.thread_count,
        )
    points = {"id": layout.ids, "origin_x": origins[:, 0], "origin_y": origins[:, 1], "displacement": moved}
    return replace(
        layout,
        coordinates=coordinates,
        attributes=attributes,
        summary=summary | figures,
        options=options.as_dict(),
        diagnostics={"iterations": {"iteration": np.arange(len(rounds["size"])), **rounds}, "points": points},
        frames=None,
    )
