"""The snapshots of a changing network: side by side, or as the frames of one panel."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Layout, take_rows
from mdscli.plots import pens
from mdscli.plots.compose import wrapped
from mdscli.plots.drawing import MARGIN, MARGIN_FOR_LABELS
from mdscli.plots.labels import LabelPlacer
from mdscli.plots.naming import items_of, naming_of, note_left_out, place_names
from mdscli.plots.picture import Panel, Picture
from mdscli.plots.scene import Scene, Style
from mdscli.plots.space import corners_of, empty_panel, projection
from mdscli.plots.text import file_name, legible
from mdscli.plots.variables import Variable


class Snapshot(NamedTuple):
    """Where one snapshot lies in a scene that stacks them all, with a point for each vertex of each."""

    name: str
    points: Array  # its rows, which follow each other
    edges: Array


def sequence_picture(
    scene: Scene, snapshots: list[Snapshot], style: Style, moves: bool, title: str
) -> Picture:
    """Draw every snapshot on the same axes, and with the same scales of colour and size."""
    coordinates = scene.layout.coordinates
    xy = projection(coordinates, style.axes, style.notes)(coordinates)
    parts = [_part_of(scene, snapshot) for snapshot in snapshots]
    namings = [naming_of(part, style) for part in parts]
    has_large_marks = any(naming.labelled for naming in namings) or scene.points.size is not None
    panel = empty_panel(corners_of(xy), style, MARGIN_FOR_LABELS if has_large_marks else MARGIN)
    all_paper = replace(panel, width=panel.width * len(snapshots))
    colours = pens.point_colours(scene.points)
    shared_pen = pens.point_pen(scene.points, colours, all_paper, len(xy), has_edges=len(scene.edges) > 0)

    states = []
    left_out = 0
    for snapshot, part, naming in zip(snapshots, parts, namings, strict=True):
        own_xy = xy[snapshot.points]
        pen = shared_pen.take(snapshot.points)
        edges, _ = pens.edge_layer(part.edges, panel, own_xy, pen.diameters, naming.labelled > 0)
        placer = LabelPlacer(panel)
        placer.avoid(own_xy, pen.diameters)
        labelled, labels = place_names(placer, own_xy, part.names, pen.diameters, naming, style)
        left_out += naming.labelled - len(labelled)
        items = replace(items_of(part, own_xy, pen.diameters, naming), colour=pen.colour)
        states.append(
            [*panel.layers, *([] if edges is None else [edges]), *pen.layers(own_xy), labels, items]
        )
    note_left_out(left_out, sum(naming.labelled for naming in namings), style)

    captions = [file_name(snapshot.name) for snapshot in snapshots]
    if moves:
        rows: list[list[Panel]] = [[replace(panel, layers=states[-1], states=states)]]
    else:
        pairs = zip(states, captions, strict=True)
        rows = wrapped([replace(panel, layers=layers, title=caption) for layers, caption in pairs])
    rows[0][-1].keys = shared_pen.keys
    return Picture(rows, title, [legible(note, 200) for note in style.notes], captions if moves else [])


def _part_of(scene: Scene, snapshot: Snapshot) -> Scene:
    """Return as much of one snapshot's own scene as its edges and labels need."""
    rows = snapshot.points
    marks = scene.points
    if isinstance(marks.size, Variable):
        marks = replace(marks, size=replace(marks.size, values=marks.size.values[rows]))
    if marks.names is not None:
        marks = replace(marks, names=marks.names[rows])
    ends = np.searchsorted(rows, scene.edges.ends[snapshot.edges])
    return Scene(
        Layout(ids=scene.layout.ids[rows], coordinates=scene.layout.coordinates[rows]),
        marks,
        replace(scene.edges, ends=ends),
        columns=take_rows(scene.columns, rows),
        degrees=None if scene.degrees is None else scene.degrees[rows],
    )
