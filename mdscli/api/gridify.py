"""`mdscli.gridify`: give each point of a layout a cell of its own."""

import logging
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np

from mdscli.api.public import InputLike, takes_options
from mdscli.data import Graph, Items, Layout
from mdscli.files.graphs import stored_layout
from mdscli.files.read import read_any
from mdscli.grid.masks import read_mask
from mdscli.grid.result import gridded
from mdscli.grid.run import by_assignment, by_cmds, plane_points
from mdscli.observer import Observer
from mdscli.options.base import refuse_stdin_twice
from mdscli.options.gridify import GridifyOptions

log = logging.getLogger("mdscli")
LAYOUT_OPTIONS = ("layout_backend", "schedule", "weights")


@takes_options(GridifyOptions)
def gridify(source: InputLike, *, observer: Observer | None = None, **keywords: Any) -> Layout:
    """Put a 2-D layout on a grid of squares or hexagons, with one point in a cell.

    Parameters
    ----------
    source : path, array or Layout
        The layout, with a row of two coordinates for each point. Anything else that `mdscli.layout` takes
        is laid out first.
    observer : Observer, optional
        Follows the progress, and may stop the work. A stopped run still returns a valid grid.
    {options}

    Returns
    -------
    Layout
        Its `coordinates` are the centres of the cells. Its `attributes` hold `col` and `row`, which count
        from 0 at the top left, and its `summary` tells how far the points moved.
    """
    options = GridifyOptions.parse(keywords)
    observer = observer or Observer()
    refuse_stdin_twice(source, options.mask, options.weights)
    with observer.time_limit(options.time_limit):
        with observer.reading():
            mask = None if options.mask is None else read_mask(options.mask)
        layout = layout_of(source, options, observer)
        stop_while_fitting = observer.stop_reason
        points = plane_points(layout)
        observer.expect_result()
        if options.backend == "cmds":
            placement = by_cmds(points, options, observer)
        else:
            placement = by_assignment(points, mask, options, observer)
        result = gridded(layout, placement, options, observer)
    result.summary["termination"] = stop_while_fitting or result.summary["termination"]
    return result


def _has_every_position(items: Items) -> TypeGuard[Graph]:
    return isinstance(items, Graph) and items.positions is not None and not np.isnan(items.positions).any()


def layout_of(source: InputLike, options: GridifyOptions, observer: Observer) -> Layout:
    """Read the source's coordinates, or else fit them."""
    is_two_points = isinstance(source, np.ndarray | list | tuple | dict) and len(source) == 2
    if is_two_points and not options.input_format:  # which would pass for a square table
        options = replace(options, input_format="layout")
    with observer.reading():
        found = read_any(source, options, prefers_layout=True)
    if isinstance(found, Layout):
        options.refuse(*LAYOUT_OPTIONS, because=f"to {found.name}, already a layout")
        return found
    if _has_every_position(found) and not options.given(*LAYOUT_OPTIONS):
        log.info("%s: using its own positions; to lay it out afresh, give --layout-backend sgd", found.name)
        return stored_layout(found)

    from mdscli.api.layout import layout  # late, because it imports all of the solvers

    log.info(
        "laying out %s (%s); if it holds coordinates, give --input-format layout", found.name, found.reading
    )
    return layout(
        found,
        backend=options.layout_backend,
        schedule=options.schedule,
        weights=options.weights,
        seed=options.seed,
        threads=options.threads,
        observer=observer,
    )
