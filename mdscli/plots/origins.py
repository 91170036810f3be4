"""The panel that shows where the points of a grid came from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdscli.data import Layout
from mdscli.errors import DataError
from mdscli.files.ids import matched_points
from mdscli.grid.tiling import Tiling
from mdscli.plots.cells import (
    MIN_PITCH_FOR_GAPS,
    Round,
    cell_colours,
    label_texts,
    labels_inside,
    pitch_of,
    tile_outline,
)
from mdscli.plots.keys import Entry, Legend
from mdscli.plots.naming import items_of, naming_of, note_left_out
from mdscli.plots.palettes import BLUE, GREY, INK, RED
from mdscli.plots.picture import (
    Cells,
    Curve,
    Layer,
    Panel,
    Points,
    Segments,
)
from mdscli.plots.scene import Scene, Style
from mdscli.plots.space import corners_of, empty_panel

MAX_TRACED = 1500  # the most points whose movements are drawn; beyond, the cells' colours show them
MAX_FONT_SHARE_ABOVE = 0.22  # of a cell's width, so that two lines fit above its dot


def with_origins(tiling: Tiling, grid: Layout, reference: Layout, notes: list[str]) -> Tiling:
    """Take a grid's origins from the layout that it was made from, scaled to the grid if need be."""
    origins = matched_points(grid.ids, reference)
    if origins.shape[1] != 2:
        raise DataError(f"{reference.name}: a grid's origins are 2-D, and these are {origins.shape[1]}-D")
    box = tiling.box
    low, high = corners_of(origins)
    filled = ((high - low) / (box[1] - box[0])).max()
    sticks_out = (low < box[0] - tiling.size).any() or (high > box[1] + tiling.size).any()
    if filled and (filled < 0.5 or sticks_out):
        notes.append(f"{reference.name} is scaled to fit the grid.")
        spanned = 1 - tiling.size / np.ptp(box, axis=0).max()  # the share of the box between cell centres
        origins = (origins - (low + high) / 2) * spanned / filled + box.mean(axis=0)
    return replace(tiling, origins=origins)


def origins_panel(scene: Scene, tiling: Tiling, style: Style, rounds: Sequence[Round] = ()) -> Panel:
    """Draw a line from each point's origin to its cell. `rounds` are earlier states to move through."""
    final = Round(scene.layout.coordinates, tiling.size)
    count = len(scene.layout)
    origins = tiling.origins if count <= MAX_TRACED else None
    clouds = [tiling.box, final.xy, *(state.xy for state in rounds), *([] if origins is None else [origins])]
    naming = naming_of(scene, style)
    panel = empty_panel(corners_of(*clouds), style, margin=3)
    pitch = pitch_of(panel, tiling)
    colour, panel.keys = cell_colours(scene, tiling, by_displacement=origins is None)
    is_coloured = scene.points.colour is not None
    origin_colour, cell_colour = (INK, GREY) if is_coloured else (RED, BLUE)  # unlike any class's
    dot = float(np.clip(pitch / 4.5, 0.8, 3.5))
    line_width = float(np.clip(pitch / 22, 0.2, 0.6))

    if origins is not None:
        panel.keys.append(Legend("", [Entry("origin", origin_colour), Entry("on the grid", cell_colour)]))
    rows, texts = label_texts(scene, naming)
    font_size = min(style.label_size, MAX_FONT_SHARE_ABOVE * pitch)
    labels = labels_inside(final.xy[rows], texts, pitch, font_size)
    note_left_out(naming.labelled - (len(texts) if labels else 0), naming.labelled, style)
    if labels is not None:
        labels.sides = np.tile([0, 1], (len(rows), 1))
        labels.offsets = labels.sides * dot * 0.7
    items = items_of(scene, final.xy, dot, naming)
    (left, bottom), (right, top) = tiling.box
    boundary = Curve(
        np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]]), GREY, 0.5
    )

    def layers_at(state: Round) -> list[Layer]:
        tile = tile_outline(tiling, pitch) * state.size / tiling.size
        layers = [
            boundary,
            Cells(state.xy, colour, opacity=0.75 if pitch > MIN_PITCH_FOR_GAPS else 1, outline=tile),
        ]
        if origins is not None:
            moves = np.arange(2 * count).reshape(2, count).T
            layers.append(Segments(np.concatenate([origins, state.xy]), INK, line_width, 0.55, ends=moves))
            layers.append(Points(origins, origin_colour, dot))
            layers.append(Points(state.xy, cell_colour, dot))
        if labels is not None:
            layers.append(replace(labels, xy=state.xy[rows]))
        return [*layers, replace(items, xy=state.xy)]

    panel.layers = layers_at(final)
    panel.states = list(map(layers_at, rounds))
    return panel
