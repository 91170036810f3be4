"""From what a backend found to a gridded layout, with its figures."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdscli.data import Array, Columns, Frames, Layout, Summary
from mdscli.grid.lattice import Lattice
from mdscli.observer import Observer
from mdscli.options.gridify import GridifyOptions
from mdscli.options.score import EXACT_GRID_NEIGHBOURHOODS, default_neighbours
from mdscli.scores.grid import collisions, neighbourhood_preservation

HURRIED_POINTS = 100_000  # a stopped run of more does not wait for its neighbourhoods to be measured
INPUT_FIGURES = ("vertices", "edges", "components")


@dataclass(kw_only=True)
class Placement:
    """Where a backend put the points."""

    lattice: Lattice
    origins: Array  # the input's points, where the lattice lies
    coordinates: Array
    cells: Array | None  # None where nothing was snapped
    iterations: Columns
    figures: Summary  # the backend's own
    frames: Frames | None = None


def gridded(layout: Layout, placement: Placement, options: GridifyOptions, observer: Observer) -> Layout:
    """Return the layout with its points in their new places, and the figures of the move."""
    origins = placement.origins
    cells = placement.cells
    lattice = placement.lattice
    rows, cols = lattice.usable.shape
    attributes = {
        name: column for name, column in layout.attributes.items() if name.lower() not in ("col", "row")
    }
    if options.snap and cells is not None:
        attributes = {"col": cells[:, 0], "row": rows - 1 - cells[:, 1], **attributes}
    moved = np.hypot(*((placement.coordinates - origins) / lattice.size).T)
    summary = {
        "backend": options.backend,
        "points": len(layout),
        "cells": options.cells,
        "cols": cols,
        "rows": rows,
        "size": lattice.size,
        "collisions": 0 if cells is None else collisions(cells),
        "mean_displacement": float(moved.mean()),
        "max_displacement": float(moved.max()),
        "mean_squared_displacement": float(np.mean(moved**2)),
        **_neighbourhoods(layout.coordinates, placement, options, observer),
        "seed": options.seed,
        **placement.figures,
        **{name: layout.summary[name] for name in INPUT_FIGURES if name in layout.summary},
    }
    points = {"id": layout.ids, "origin_x": origins[:, 0], "origin_y": origins[:, 1], "displacement": moved}
    return replace(
        layout,
        coordinates=placement.coordinates,
        attributes=attributes,
        summary=summary,
        options=options.as_dict(),
        diagnostics={"iterations": placement.iterations, "points": points},
        frames=placement.frames,
        model_input=None,  # the points no longer follow the model of a fit
        weights=None,
    )


def _neighbourhoods(
    points: Array, placement: Placement, options: GridifyOptions, observer: Observer
) -> Summary:
    cells = placement.cells
    places = placement.coordinates if cells is None else placement.lattice.pattern.centres(cells)
    k = default_neighbours(len(points))
    with observer.uninterruptible(len(points) <= HURRIED_POINTS):
        kept = neighbourhood_preservation(points, places, k, options.seed, options.thread_count, observer)
    is_known = not math.isnan(kept)
    return {
        "grid_neighbourhood_preservation": kept if is_known else None,
        "neighbourhood_estimated": is_known and len(points) > EXACT_GRID_NEIGHBOURHOODS,
    }
