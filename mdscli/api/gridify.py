"""`mdscli.gridify`: give each point of a layout a cell of its own."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

import mdscli
from mdscli.data import Array, Layout
from mdscli.errors import DataError
from mdscli.files.read import read_any, read_matrix
from mdscli.grid.result import gridded
from mdscli.grid.run import by_assignment, by_cmds, plane_points
from mdscli.observer import Observer
from mdscli.options.base import refuse_stdin_twice
from mdscli.options.gridify import GridifyOptions

log = logging.getLogger("mdscli")


def gridify(source: Any, *, observer: Observer | None = None, **options: Any) -> Layout:
    """Put a 2-D layout on a grid, one point a cell.

    `source` is a path, an (n, 2) array or a layout; anything else that `mdscli.layout` takes is laid out
    first. The keywords are the command's options. In the result, `coordinates` are the cells' centres, and
    `attributes` hold `col` and `row`.
    """
    chosen, observer = GridifyOptions.parse(options), observer or Observer()
    refuse_stdin_twice(source, chosen.mask, chosen.weights)
    with observer.time_limit(chosen.time_limit):
        with observer.reading():
            mask = None if chosen.mask is None else _read_mask(chosen.mask)
        layout = layout_of(source, chosen, observer)
        stopped, points = observer.stop_reason, plane_points(layout)
        observer.expect_result()
        if chosen.backend == "cmds":
            placement = by_cmds(points, chosen, observer)
        else:
            placement = by_assignment(points, mask, chosen, observer)
        result = gridded(layout, placement, chosen, observer)
    result.summary["termination"] = stopped or result.summary["termination"]
    return result


def layout_of(source: Any, options: GridifyOptions, observer: Observer) -> Layout:
    """The source's coordinates: read, or else fitted."""
    two_points = isinstance(source, np.ndarray | list | tuple | dict) and len(source) == 2
    if two_points and not options.input_format:  # which would pass for a square table
        options = replace(options, input_format="layout")
    with observer.reading():
        found = read_any(source, options)
    if isinstance(found, Layout):
        options.refuse("layout_backend", "schedule", "weights", because=f"to {found.name}, already a layout")
        return found
    log.info(
        "laying out %s (%s); if it holds coordinates, give --input-format layout", found.name, found.reading
    )
    return mdscli.layout(
        found,
        backend=options.layout_backend,
        schedule=options.schedule,
        weights=options.weights,
        seed=options.seed,
        threads=options.threads,
        observer=observer,
    )


def _read_mask(source: Any) -> Array:
    mask = read_matrix(source)
    if (others := np.argwhere((mask.values != 0) & (mask.values != 1))).size:
        row, col = others[0]
        value = mask.values[row, col]
        raise DataError(
            f"{mask.name}: row {row + 1}, column {col + 1} of the mask is"
            f" {'empty' if np.isnan(value) else format(value, 'g')}; write 0 or 1 in every cell"
        )
    return np.ascontiguousarray(mask.values[::-1] == 1)
