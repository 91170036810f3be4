"""Panels of points and edges, at equal aspect."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Graph, Layout
from mdscli.files.ids import TEXT, match_rows, matched_points
from mdscli.plots.colours import Group
from mdscli.plots.labels import place_labels
from mdscli.plots.picture import BLUE, PALE, Axis, Layer, Panel, Points, Segments, file_name, styled
from mdscli.procrustes import aligned, widened

NAMED, NUMBERED = 400, 50  # the most points that are labelled unasked, where ids are text or numbers
EDGE = "#66717c"
AZIMUTH, ELEVATION = np.radians([-62, 24])


@dataclass
class Look:
    """What the panels of a picture share."""

    side: float  # of a layout's panel, in points
    chart: float  # the width of a chart
    labels: bool | None
    notes: list[str]

    def labels_for(self, ids: Array) -> bool:
        most = NAMED if ids.dtype.kind == "T" else NUMBERED
        return len(ids) <= most if self.labels is None else self.labels


def edges_of(layout: Layout) -> Array:
    if not isinstance(layout.input, Graph):
        return np.empty((0, 2), np.int32)
    if layout.input.ids is layout.ids:
        return layout.input.edges
    return match_rows(layout.input.ids, layout).astype(np.int32)[layout.input.edges]


def projection(points: Array, look: Look) -> Callable[[Array], Array]:
    """Takes these points, and others like them, to two or three dimensions."""
    dim = points.shape[1]
    if dim == 1:
        look.notes.append("A 1-D layout: height only sets the points apart, in their order.")
        heights = points[:, 0].argsort().argsort() * 0.7 * (np.ptp(points) or 1) / len(points)
        return lambda each: np.column_stack([each, heights])
    if dim <= 3:
        return lambda each: each
    look.notes.append(f"The three principal axes of a {dim}-D layout.")
    axes = np.linalg.eigh(np.cov(points.T, bias=True))[1][:, :-4:-1]
    return lambda each: each @ axes


def corners_of(*clouds: Array) -> Array:
    """The low and high corners. Column by column is many times quicker in numpy."""
    columns = [[cloud[:, axis] for cloud in clouds] for axis in range(clouds[0].shape[1])]
    return np.array([[min(map(np.min, each)), max(map(np.max, each))] for each in columns], float).T


def space(box: Array, side: float, margin: float, scales: str = "") -> Panel:
    """An empty panel around a box, with `margin` points to spare on the left and right.

    `scales` names the axes that show their units, in 2-D.
    """
    view, layers = None, list[Layer]()
    if box.shape[1] == 3:
        eye = np.array([np.cos(AZIMUTH), np.sin(AZIMUTH), np.tan(ELEVATION)]) * np.cos(ELEVATION)
        right = np.array([-np.sin(AZIMUTH), np.cos(AZIMUTH), 0])
        view, vertices = np.column_stack([right, np.cross(eye, right), eye]), np.array(list(product(*box.T)))
        wires = [pair for pair in combinations(range(8), 2) if pair[0] ^ pair[1] in (1, 2, 4)]
        layers.append(Segments(vertices, PALE, 0.5, ends=np.array(wires)))
    low, high = box if view is None else corners_of(vertices @ view[:, :2])
    margins = 2 * np.minimum([margin, min(margin, 14)], side / 5)
    unit = ((high - low) / (side - margins)).max() or 1 / side
    unit = max(unit, np.abs(box).max() * 1e-14)
    paper = np.maximum((high - low) / unit + margins, side * (0.45 if "y" in scales else 0.2))
    x, y = (
        Axis(
            middle - length * unit / 2,
            middle + length * unit / 2,
            name if name in scales and view is None else "",
        )
        for middle, length, name in zip((low + high) / 2, paper, "xy", strict=True)
    )
    return Panel(x, y, paper[0], paper[1], layers, equal=True, view=view, box=None if view is None else box)


def _scales(dim: int, edges: Array) -> str:
    """A graph's drawing needs none, and the heights of a 1-D layout mean nothing."""
    return "x" if dim == 1 else "" if len(edges) else "xy"


class _Pen(NamedTuple):
    diameter: float  # of a point
    width: float = 0  # of an edge
    opacity: float = 0  # of an edge


def _pen_for(panel: Panel, xy: Array, edges: Array, coloured: bool) -> _Pen:
    """Such that the ink leaves the paper visible."""
    area = panel.width * panel.height * (1 if panel.view is None else 0.5)  # a 3-D box is never full
    share, least, most = (0.42, 0.5, 6.5) if coloured else (0.19, 0.3, 5) if len(edges) else (0.3, 0.5, 5)
    diameter = float(np.clip(share * np.sqrt(area / len(xy)), least, most))
    if not len(edges):
        return _Pen(diameter)
    some = edges[:: 1 + len(edges) // 5000]
    lengths = np.hypot(*(panel.on_paper(xy[some[:, 0]]) - panel.on_paper(xy[some[:, 1]])).T)
    ink = 0.11 * area / (lengths.mean() * len(edges) or 1)
    width = float(np.clip(ink, 0.3, 0.65))
    return _Pen(diameter, width, float(np.clip((ink / width) ** 0.7, 0.03, 0.7)))


def _labelling_order(layout: Layout, edges: Array) -> Array:
    """Those with most edges choose first, and an unfolding's columns, which are what its rows judge."""
    keys = [-np.bincount(edges.ravel(), minlength=len(layout))]
    if "kind" in layout.attributes:
        keys.append(layout.attributes["kind"].astype(TEXT) != "column")
    return np.lexsort(keys)


def drawing(layout: Layout, groups: list[Group], look: Look, states: list[Array]) -> Panel:
    """`states` are earlier coordinates, for the panel to move through."""
    project = projection(layout.coordinates, look)
    xy, states = project(layout.coordinates), list(map(project, states))
    box = corners_of(xy)
    if states:
        spare = 0.1 * np.ptp(box, axis=0).max()  # a wild early state must not dwarf the result
        box = np.clip(corners_of(xy, *states), box[0] - spare, box[1] + spare)
    edges, labelled = edges_of(layout), look.labels_for(layout.ids)
    panel = space(box, look.side, 30 if labelled else 8, _scales(layout.coordinates.shape[1], edges))
    coloured = any(each.colour is not BLUE or each.name for each in groups)
    diameter, width, opacity = _pen_for(panel, xy, edges, coloured)
    behind, ids = panel.layers, [layout.ids[group.rows] for group in groups]
    solid = 0.45 if diameter < 0.4 else 1  # a haze of tiny points would hide the edges
    if labelled:
        rows, labels = place_labels(panel, xy, layout.ids, diameter, _labelling_order(layout, edges))
        opacity *= 0.6  # text must stand out from the edges

    def layers_at(xy: Array) -> list[Layer]:
        layers = list(behind)
        if len(edges):
            layers.append(Segments(xy, EDGE, width, opacity, ends=edges))
        for group, own in zip(groups, ids, strict=True):
            at = xy if len(own) == len(xy) else xy[group.rows]
            layers.append(Points(at, group.colour, diameter, solid, group.name, symbol=group.symbol, ids=own))
        return [*layers, replace(labels, xy=xy[rows])] if labelled else layers

    panel.layers, panel.states = layers_at(xy), list(map(layers_at, states))
    return panel


def overlay(reference: Layout, layouts: list[Layout], look: Look) -> Panel:
    """Each layout turned and shifted onto the grey reference, and never resized."""
    named = next((each for each in (reference, *layouts) if each.has_ids), reference)
    clouds = [matched_points(named.ids, each) for each in (reference, *layouts)]
    base = widened(clouds[0], max(cloud.shape[1] for cloud in clouds))
    project = projection(base, look)
    clouds = [project(base), *(project(aligned(cloud, base)) for cloud in clouds[1:])]
    graph = next((each.input for each in (reference, *layouts) if isinstance(each.input, Graph)), None)
    edges, labelled = edges_of(replace(named, input=graph)), look.labels_for(named.ids)
    panel = space(corners_of(*clouds), look.side, 30 if labelled else 8, _scales(base.shape[1], edges))
    diameter, width, opacity = _pen_for(panel, clouds[0], edges, coloured=False)
    count = len(base)
    for index, (layout, xy) in enumerate(zip((reference, *layouts), clouds, strict=True)):
        colour, symbol = styled(index - 1) if index else ("#b4bac0", "circle")
        if len(edges):
            lines = (0.8 * width, 0.7 * opacity) if index else (1.8 * width, opacity)
            panel.layers.append(Segments(xy, colour, *lines, ends=edges))
        elif index:
            ties = np.arange(2 * count).reshape(2, count).T
            panel.layers.insert(0, Segments(np.concatenate([clouds[0], xy]), colour, 0.5, 0.6, ends=ties))
        size, name = diameter * (0.75 if index else 1.3), file_name(layout.name)
        panel.layers.append(Points(xy, colour, size, 1, name, symbol=symbol, ids=named.ids))
    if labelled:
        everyone = np.concatenate(clouds)
        panel.layers.append(place_labels(panel, everyone, named.ids, 1.3 * diameter, np.arange(count))[1])
    return panel
