"""What the panels of a grid share: the outlines and colours of its cells, and the labels inside them."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.grid.tiling import Tiling
from mdscli.plots import pens
from mdscli.plots.keys import Key, Legend
from mdscli.plots.naming import MAX_LABEL, Naming
from mdscli.plots.palettes import INK
from mdscli.plots.picture import (
    Colour,
    Labels,
    Panel,
)
from mdscli.plots.scales import colour_scale
from mdscli.plots.scene import Scene
from mdscli.plots.text import abridged, in_two_lines, text_width, texts_of
from mdscli.plots.variables import Variable

CELL_BLUE = "#bcd9ec"
MIN_PITCH_FOR_GAPS = 8  # between smaller cells, gaps of under a pixel would make stripes
TILE_SHARE = 0.94  # of a cell's width; the rest is the gap
TEXT_SHARE = 0.82  # of a cell's width, that its label may take
MIN_FONT = 3.5  # smaller print cannot be read
FITTING_SHARE = 0.85  # of the labels, that share one font size; the longer ones are set smaller
MAX_TILE_LABELS = 10_000


class Round(NamedTuple):
    """The cells at one moment of constrained MDS."""

    xy: Array
    size: float  # of a cell


def displacements(state: Round, origins: Array) -> Array:
    """Return how far each point is from its origin, in cells."""
    return np.hypot(*(state.xy - origins).T) / state.size


def pitch_of(panel: Panel, tiling: Tiling) -> float:
    """Return the width of a cell on paper."""
    return tiling.size * panel.width / panel.x.span


def tile_outline(tiling: Tiling, pitch: float) -> Array:
    """Return a cell's outline: with a gap around it if that can be seen, and else with none from rounding."""
    return tiling.outline * (TILE_SHARE if pitch > MIN_PITCH_FOR_GAPS else 1.001)


def cell_colours(scene: Scene, tiling: Tiling, by_displacement: bool) -> tuple[Colour, list[Key]]:
    """Colour the cells as the user asks. Failing that, `by_displacement` shows how far each point moved."""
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


def label_texts(scene: Scene, naming: Naming) -> tuple[Array, list[str]]:
    """Return the rows to label, and their labels."""
    rows = naming.order[: min(naming.labelled, MAX_TILE_LABELS)]
    return rows, [abridged(text, 2 * MAX_LABEL) for text in texts_of(scene.names[rows])]


def labels_inside(xy: Array, texts: list[str], pitch: float, font_size: float) -> Labels | None:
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
    shown = line
    while len(shown) > 3 and text_width(shown, font_size) > 1.001 * room:
        shown = abridged(line, len(shown) - 1)
    return shown
