"""The panel of several layouts, each moved onto a grey one."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.files.ids import TEXT
from mdscli.files.shared_ids import SharedRows, shared_rows
from mdscli.plots import pens
from mdscli.plots.drawing import MARGIN, MARGIN_FOR_LABELS
from mdscli.plots.keys import Entry, Legend
from mdscli.plots.labels import LabelPlacer
from mdscli.plots.naming import items_of, naming_of, note_left_out, place_names
from mdscli.plots.picture import Panel, Points, Segments, Shades
from mdscli.plots.scales import series_style
from mdscli.plots.scene import Scene, Style
from mdscli.plots.space import corners_of, empty_panel, projection
from mdscli.plots.text import file_name
from mdscli.procrustes import best_motion, widened

REFERENCE_GREY = "#b4bac0"
REFERENCE_SCALE = 1.3  # its marks are wider, so that they show around a layout that matches it
MIN_SHARED = 3  # fewer points do not settle a rotation and a reflection


def overlay_panel(reference: Scene, others: list[Scene], style: Style) -> Panel:
    """Turn and shift each layout onto the reference, by the ids that the two share. None is resized."""
    scenes = [reference, *others]
    dim = max(scene.layout.coordinates.shape[1] for scene in scenes)
    base = widened(reference.layout.coordinates, dim)
    project = projection(base, style.axes, style.notes)
    matches = [_shared(reference, other) for other in others]
    clouds = [project(base)]
    for other, shared in zip(others, matches, strict=True):
        points = other.layout.coordinates
        clouds.append(project(best_motion(points[shared.other], base[shared.own])(points)))

    naming = naming_of(reference, style)
    has_edges = any(len(scene.edges) for scene in scenes)
    margin = MARGIN_FOR_LABELS if naming.labelled else MARGIN
    panel = empty_panel(corners_of(*clouds), style, margin, _titles(dim, has_edges, style))
    diameter = (pens.VERTICES if has_edges else pens.PLAIN).diameter(panel, len(base))
    entries = []
    first_row = 0
    for index, (scene, xy) in enumerate(zip(scenes, clouds, strict=True)):
        is_reference = index == 0
        colour, symbol = (REFERENCE_GREY, "circle") if is_reference else series_style(index - 1, len(others))
        if len(scene.edges):
            width, opacity = pens.edge_stroke(panel, xy, scene.edges.ends)
            stroke = (1.8 * width, opacity) if is_reference else (0.8 * width, 0.7 * opacity)
            panel.layers.append(Segments(xy, colour, *stroke, ends=scene.edges.ends))
        elif not is_reference:
            panel.layers.insert(0, _ties(clouds[0], xy, matches[index - 1], colour))
        size = diameter * (REFERENCE_SCALE if is_reference else 0.75)
        panel.layers.append(Points(xy, colour, size, symbol=symbol, rows=first_row + np.arange(len(xy))))
        entries.append(Entry(file_name(scene.layout.name), colour, symbol))
        first_row += len(xy)
    panel.keys.append(Legend("", entries))

    widest = REFERENCE_SCALE * diameter
    if naming.labelled:
        placer = LabelPlacer(panel)
        placer.avoid(clouds[0], widest)
        labelled, labels = place_names(placer, clouds[0], reference.names, widest, naming, style)
        note_left_out(naming.labelled - len(labelled), naming.labelled, style)
        panel.layers.append(labels)
    if style.is_page:
        items = items_of(reference, np.concatenate(clouds), widest, naming)
        files = np.array([entry.name for entry in entries], TEXT).repeat(list(map(len, clouds)))
        names = np.concatenate([scene.names.astype(TEXT) for scene in scenes])
        codes = np.arange(len(scenes)).repeat(list(map(len, clouds)))
        colours = Shades(codes, [entry.colour for entry in entries])
        panel.layers.append(replace(items, colour=colours, ids=names, names=None, columns={"layout": files}))
    return panel


def _shared(reference: Scene, other: Scene) -> SharedRows:
    at_least = min(MIN_SHARED, len(reference.layout), len(other.layout))
    if reference.layout.has_ids:
        return shared_rows(reference.layout.ids, other.layout, at_least=at_least)
    by_position = shared_rows(other.layout.ids, reference.layout)
    return SharedRows(by_position.other, by_position.own)


def _titles(dim: int, has_edges: bool, style: Style) -> list[str]:
    if dim == 1:
        return ["x"]
    if has_edges or (dim > 2 and not style.axes):
        return []
    return [f"dimension {axis + 1}" for axis in style.axes] or ["x", "y"]


def _ties(base: Array, xy: Array, shared: SharedRows, colour: str) -> Segments:
    """Return a line from each point to its place in the reference."""
    ends = np.column_stack([shared.own, len(base) + shared.other])
    return Segments(np.concatenate([base, xy]), colour, 0.5, 0.6, ends=ends)
