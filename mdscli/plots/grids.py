"""Panels of a gridified layout: its cells, where each point came from, and how far it moved."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Layout
from mdscli.errors import DataError
from mdscli.files.ids import matched_points
from mdscli.plots.charts import axis_for, chart, counting
from mdscli.plots.colours import Group, by_number
from mdscli.plots.labels import CORNERS, SIDES, place_labels
from mdscli.plots.layouts import Look, corners_of, space
from mdscli.plots.picture import BLUE, GREY, INK, RED, Curve, Layer, Panel, Points, Segments, Squares

TRACED = 1500  # the most points whose movements are drawn; beyond, the cells' colours show them
LEAST_PITCH = 8  # between smaller cells, gaps of under a pixel would make stripes
CELL = "#bcd9ec"


class Round(NamedTuple):
    xy: Array
    size: float  # of a cell


@dataclass
class Grid:
    layout: Layout
    size: float  # of a cell
    box: Array  # the grid's low and high corners
    origins: Array | None

    @property
    def last_round(self) -> Round:
        return Round(self.layout.coordinates, self.size)

    def moved(self, state: Round) -> Array:
        """How far each point is from its origin, in cells."""
        assert self.origins is not None
        return np.hypot(*(state.xy - self.origins).T) / state.size


def _lines(layout: Layout) -> Array | None:
    """Each point's cell, counted from the top left one along the axes."""
    lines = [layout.attributes.get(name, np.array([])) for name in ("col", "row")]
    if layout.coordinates.shape[1] != 2 or any(line.dtype.kind not in "iu" for line in lines):
        return None
    return np.column_stack(lines) * [1, -1]


def grid_of(layout: Layout, reference: Layout | None, notes: list[str]) -> Grid | None:
    """None for a layout that is on no grid."""
    xy, summary, points = layout.coordinates, layout.summary, layout.diagnostics.get("points", {})
    origins = np.column_stack([points["origin_x"], points["origin_y"]]) if "origin_x" in points else None
    if "boundary" in summary:
        size, box = summary["size"], np.array(summary["boundary"].split(","), float).reshape(2, 2)
    elif (cells := _lines(layout)) is not None:
        size = summary.get("size") or np.ptp(xy, axis=0).max() / (np.ptp(cells, axis=0).max() or 1) or 1
        if np.ptp(xy - cells * size, axis=0).max() > 0.1 * size:
            return None
        left, top = xy[0] - (cells[0] + [0.5, -0.5]) * size
        cols, rows = np.abs(cells).max(axis=0) + 1
        cols, rows = summary.get("cols", cols), summary.get("rows", rows)
        box = np.array([[left, top - rows * size], [left + cols * size, top]])
    else:
        return None
    if reference is not None:
        origins = matched_points(layout.ids, reference)
        if origins.shape[1] != 2:
            raise DataError(f"{reference.name}: a grid's origins are 2-D, and these are {origins.shape[1]}-D")
        low, high = corners_of(origins)
        share = ((high - low) / (box[1] - box[0])).max()
        if share and (share < 0.5 or (low < box[0] - size).any() or (high > box[1] + size).any()):
            notes.append(f"{reference.name} is scaled to fit the grid.")
            inside = 1 - size / np.ptp(box, axis=0).max()  # the share of the box that cell centres span
            origins = (origins - (low + high) / 2) * inside / share + box.mean(axis=0)
    return Grid(layout, size, box, origins)


def cells_panel(grid: Grid, groups: list[Group] | None, look: Look, rounds: list[Round]) -> Panel:
    """`rounds` are earlier states, for the panel to move through."""
    xy, ids, origins, count = grid.layout.coordinates, grid.layout.ids, grid.origins, len(grid.layout)
    clouds = [grid.box, xy, *(each.xy for each in rounds), *([] if origins is None else [origins])]
    labelled = look.labels_for(ids)
    panel = space(corners_of(*clouds), look.side, 12 if labelled else 3)
    pitch = grid.size * panel.width / panel.x.span
    traced = origins is not None and count <= TRACED
    shaded = origins is not None and not traced and groups is None
    scale = by_number(grid.moved(grid.last_round), "displacement (cells)")[0].colour if shaded else CELL
    outline = Curve(grid.box[[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], [0, 1]], GREY, 0.5)
    dot, width = float(np.clip(pitch / 4.5, 0.8, 3.5)), float(np.clip(pitch / 22, 0.2, 0.6))
    ends = np.arange(2 * count * traced).reshape(2, -1).T
    if labelled:
        sides = [(0, 0)] * (not traced) + SIDES[::-1] + CORNERS
        dots = np.concatenate([xy, origins]) if traced and origins is not None else xy
        rows, labels = place_labels(panel, dots, ids, dot * traced, np.arange(count), sides)

    origin_colour, cell_colour = (INK, GREY) if groups else (RED, BLUE)  # unlike any group's

    def layers_at(state: Round) -> list[Layer]:
        xy = state.xy
        colour = scale if isinstance(scale, str) else replace(scale, values=grid.moved(state))
        side = state.size * (0.92 if pitch > LEAST_PITCH else 1.001)  # rounding must open no gap
        layers: list[Layer] = [outline]
        for group in groups or [Group(colour=colour)]:
            layers.append(
                Squares(xy[group.rows], group.colour, 1, 1 if shaded else 0.75, group.name, side=side)
            )
        if traced and origins is not None:
            layers.append(Segments(np.concatenate([origins, xy]), INK, width, 0.55, ends=ends))
            layers.append(Points(origins, origin_colour, dot, 1, "origin", ids=ids))
        # Even unseen, these points give their ids on pointing.
        layers.append(Points(xy, cell_colour, dot, float(traced), "on the grid" if traced else "", ids=ids))
        return [*layers, replace(labels, xy=xy[rows])] if labelled else layers

    panel.layers, panel.states = layers_at(grid.last_round), list(map(layers_at, rounds))
    return panel


def histogram(samples: list[Array], side: float) -> Panel:
    """Of the last sample, with a state for each on scales that suit them all."""
    bins = int(np.clip(1.5 * np.sqrt(len(samples[-1])), 6, 40))
    edges = np.linspace(0, max(0.1, *(each.max() for each in samples)), bins + 1)
    counts = [np.histogram(each, edges)[0] for each in samples]
    xs = (edges[:-1, None] + np.array([0.04, 0.04, 0.96, 0.96]) * edges[1]).ravel()
    bars: list[Layer] = [
        Curve(np.column_stack([xs, np.outer(each, [0, 1, 1, 0]).ravel()]), BLUE, 0, filled=True)
        for each in counts
    ]
    tallest = min(np.max(counts), 3 * counts[-1].max())  # at first every point is in the first bar
    x, y = axis_for(edges, "displacement (cells)"), counting(axis_for(np.array([0, tallest]), "points"))
    return replace(chart(x, y, side, bars[-1:]), states=[[each] for each in bars])
