"""Panels of a gridified layout: the tile map, and where each point came from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Layout
from mdscli.errors import DataError
from mdscli.files.ids import matched_points
from mdscli.grid.tiling import Tiling
from mdscli.plots import mosaic, pens
from mdscli.plots.keys import Entry, Key, Legend
from mdscli.plots.naming import MAX_LABEL, MAX_NAMED, Naming, items_of, naming_of, note_left_out
from mdscli.plots.palettes import BLUE, GREY, INK, RED, text_colours
from mdscli.plots.picture import (
    POINTS_PER_INCH,
    Cells,
    Colour,
    Curve,
    Labels,
    Layer,
    Panel,
    Points,
    Segments,
    Shades,
    colour_of,
)
from mdscli.plots.scales import colour_scale
from mdscli.plots.scene import Scene, Style
from mdscli.plots.space import beside_keys, corners_of, empty_panel
from mdscli.plots.text import in_two_lines, legible, text_width, texts_of
from mdscli.plots.variables import Variable

CELL_BLUE = "#bcd9ec"
MAX_TRACED = 1500  # the most points whose movements are drawn; beyond, the cells' colours show them
MIN_PITCH_FOR_GAPS = 8  # between smaller cells, gaps of under a pixel would make stripes
TILE_SHARE = 0.94  # of a cell's width; the rest is the gap
TEXT_SHARE = 0.82  # of a cell's width, that its label may take
MAX_FONT_SHARE = 0.3  # of a cell's width, so that two lines fit
MAX_FONT_SHARE_ABOVE = 0.22  # and so that they fit above a dot in the cell's middle
MIN_FONT = 3.5  # smaller print cannot be read
WANTED_FONT = 6.5  # a tile map grows until most labels fit at this size
FITTING_SHARE = 0.85  # of the labels, that share one font size; the longer ones are set smaller
MAX_TILE_LABELS = 10_000
WANTED_THUMBNAIL = 48  # pixels; a mosaic grows until its cells have as many
MAX_GROWN_SIDE = 12 * POINTS_PER_INCH


class Round(NamedTuple):
    """The cells at one moment of constrained MDS."""

    xy: Array
    size: float  # of a cell


def displacements(state: Round, origins: Array) -> Array:
    """Return how far each point is from its origin, in cells."""
    return np.hypot(*(state.xy - origins).T) / state.size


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


def tiles_panel(scene: Scene, tiling: Tiling, style: Style) -> Panel:
    """Draw the tile map: each cell in its colour, with its label or its image inside."""
    xy = scene.layout.coordinates
    images = scene.points.images
    naming = naming_of(scene, style, max_numbered=MAX_NAMED)
    rows, texts = _texts(scene, naming)
    box = corners_of(xy) + corners_of(tiling.outline)
    if style.may_grow:
        style = _grown(style, np.ptp(box, axis=0).max() / tiling.size, texts, images is not None)
    is_blank = images is None and not texts  # such a map would show nothing but its shape
    colour, keys = _cell_colours(scene, tiling, by_displacement=is_blank)
    panel = empty_panel(box, beside_keys(style, keys), margin=1)
    panel.keys = keys
    pitch = _pitch(panel, tiling)

    if images is None:
        panel.layers.append(Cells(xy, colour, outline=_tile(tiling, pitch)))
    else:
        frames = colour if isinstance(colour, Shades) else None
        panel.layers.append(mosaic.pasted(images, panel, xy, tiling.outline, frames, style.dpi))

    ink = INK if images is not None else _ink_on(colour)
    if labels := _labels_inside(xy[rows], texts, pitch, min(style.label_size, MAX_FONT_SHARE * pitch)):
        panel.layers.append(replace(labels, colour=colour_of(ink, rows), has_halo=images is not None))
    note_left_out(naming.labelled - (len(texts) if labels else 0), naming.labelled, style)
    if images is not None and not texts:
        naming = Naming(naming.order[:0], 0, 0)  # not even a zoomed page writes over the images
    panel.layers.append(replace(items_of(scene, xy, pitch, naming), colour=ink, cell_width=tiling.size))
    return panel


def _texts(scene: Scene, naming: Naming) -> tuple[Array, list[str]]:
    """Return the rows to label, and their labels."""
    rows = naming.order[: min(naming.labelled, MAX_TILE_LABELS)]
    return rows, [legible(text, 2 * MAX_LABEL) for text in texts_of(scene.names[rows])]


def _grown(style: Style, cells_across: float, texts: list[str], has_images: bool) -> Style:
    """Return a style with room for labels that can be read, and thumbnails that can be recognised."""
    pitch = WANTED_THUMBNAIL * POINTS_PER_INCH / style.dpi if has_images else 0
    if texts:
        widths = [text_width(in_two_lines(text), WANTED_FONT) for text in texts]
        pitch = max(pitch, np.quantile(widths, FITTING_SHARE) / TEXT_SHARE, WANTED_FONT / MAX_FONT_SHARE)
    side = float(np.clip(pitch * cells_across, style.width, MAX_GROWN_SIDE))
    return replace(style, width=side, height=side)


def _pitch(panel: Panel, tiling: Tiling) -> float:
    """Return the width of a cell on paper."""
    return tiling.size * panel.width / panel.x.span


def _tile(tiling: Tiling, pitch: float) -> Array:
    """Return a cell's outline: with a gap around it if that can be seen, and else with none from rounding."""
    return tiling.outline * (TILE_SHARE if pitch > MIN_PITCH_FOR_GAPS else 1.001)


def _cell_colours(scene: Scene, tiling: Tiling, by_displacement: bool) -> tuple[Colour, list[Key]]:
    scale = pens.point_colours(scene.points)
    if scale is None and isinstance(scene.points.colour, str):
        return scene.points.colour, []
    if scale is None and by_displacement and tiling.origins is not None:
        moved = displacements(Round(scene.layout.coordinates, tiling.size), tiling.origins)
        scale = colour_scale(Variable("displacement (cells)", moved, is_amount=True))
    if scale is None:
        return CELL_BLUE, []
    for key in scale.keys:
        if isinstance(key, Legend):
            key.entries = [entry._replace(symbol="square", size=8) for entry in key.entries]
    return scale.shades, scale.keys


def _ink_on(colour: Colour) -> Colour:
    if isinstance(colour, str):
        return text_colours([colour])[0]
    return Shades(colour.codes, text_colours(colour.colours))


def _labels_inside(xy: Array, texts: list[str], pitch: float, font_size: float) -> Labels | None:
    """Fit each label into its cell: on two lines, then in smaller print, and only then cut short.

    Return None if there are no labels, or they would be too small to read.
    """
    if not texts or font_size < MIN_FONT:
        return None
    room = TEXT_SHARE * pitch
    broken = list(map(in_two_lines, texts))
    fitting = np.array([room / (text_width(text, 1) or 1) for text in broken])
    usual = min(font_size, np.quantile(fitting, 1 - FITTING_SHARE))
    sizes = np.maximum(np.minimum(fitting, usual), MIN_FONT)
    shown = [
        text
        if text_width(text, size) <= room
        else "\n".join(_cut(line, size, room) for line in lines.split("\n"))
        for text, lines, size in zip(texts, broken, sizes, strict=True)
    ]
    centred = np.zeros((len(xy), 2), int)
    no_leaders = np.full(len(xy), np.nan)
    return Labels(
        xy, INK, sizes, texts=shown, offsets=centred, sides=centred, leader_gaps=no_leaders, names_items=True
    )


def _cut(line: str, font_size: float, room: float) -> str:
    while len(line) > 2 and text_width(line, font_size) > 1.001 * room:
        line = legible(line, len(line) - 1)
    return line


def origins_panel(scene: Scene, tiling: Tiling, style: Style, rounds: Sequence[Round] = ()) -> Panel:
    """Draw a line from each point's origin to its cell. `rounds` are earlier states to move through."""
    final = Round(scene.layout.coordinates, tiling.size)
    count = len(scene.layout)
    origins = tiling.origins if count <= MAX_TRACED else None
    clouds = [tiling.box, final.xy, *(state.xy for state in rounds), *([] if origins is None else [origins])]
    naming = naming_of(scene, style)
    panel = empty_panel(corners_of(*clouds), style, margin=3)
    pitch = _pitch(panel, tiling)
    colour, panel.keys = _cell_colours(scene, tiling, by_displacement=origins is None)
    is_coloured = scene.points.colour is not None
    origin_colour, cell_colour = (INK, GREY) if is_coloured else (RED, BLUE)  # unlike any class's
    dot = float(np.clip(pitch / 4.5, 0.8, 3.5))
    line_width = float(np.clip(pitch / 22, 0.2, 0.6))

    if origins is not None:
        panel.keys.append(Legend("", [Entry("origin", origin_colour), Entry("on the grid", cell_colour)]))
    rows, texts = _texts(scene, naming)
    font_size = min(style.label_size, MAX_FONT_SHARE_ABOVE * pitch)
    labels = _labels_inside(final.xy[rows], texts, pitch, font_size)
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
        tile = _tile(tiling, pitch) * state.size / tiling.size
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
