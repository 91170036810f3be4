"""A matplotlib figure with everything but the layers: scales, keys, the title and the notes."""

import textwrap
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from mdscli.plots.keys import FONT
from mdscli.plots.mpl.keys import add_keys
from mdscli.plots.picture import POINTS_PER_INCH, Panel, Picture
from mdscli.plots.text import text_width

MARGIN = 16  # around a panel
LEFT_SCALE = 44  # the room for ticks and a title
BOTTOM_SCALE = 31
LINE = 14  # from one line of text to the next
MIN_WIDTH = 280  # of a picture with a title or notes
HEADING_FONT = FONT + 2
NOTE_FONT = FONT - 1.5
MIN_TICK_SPACING = 48


class Sheet:
    """Gives each panel the very size that it asks for. Places are in points from the top left corner."""

    def __init__(self, picture: Picture, dpi: float) -> None:
        panels = _arrange(picture.rows)
        width = max(panels.width, MIN_WIDTH if picture.title or picture.notes else 0)
        heading = _wrapped(picture.title, HEADING_FONT, width)
        notes = [line for note in picture.notes for line in _wrapped(note, NOTE_FONT, width)]
        caption_top = MARGIN / 2 + LINE * len(heading)
        top = caption_top
        if picture.captions:
            top += LINE
        if any(panel.title for panel in picture.rows[0]):
            top += LINE
        height = top + panels.height + LINE * len(notes)
        self.figure = Figure((width / POINTS_PER_INCH, height / POINTS_PER_INCH), dpi)
        self.canvas = FigureCanvasAgg(self.figure)

        def at(x: float, y: float) -> tuple[float, float]:
            return x / width, 1 - y / height

        self.axes = []
        for panel, (left, bottom) in zip(picture.panels, panels.corners, strict=True):
            corner = at((width - panels.width) / 2 + left, top + bottom)
            axes = self.figure.add_axes((*corner, panel.width / width, panel.height / height))
            prepare_axes(axes, panel)
            self.axes.append(axes)
        write = self.figure.text
        write(*at(width / 2, MARGIN / 2), "\n".join(heading), size=HEADING_FONT, ha="center", va="top")
        write(*at(MARGIN / 2, top + panels.height), "\n".join(notes), size=NOTE_FONT, color="#555", va="top")
        self.caption = write(*at(MARGIN, caption_top + 4), "", va="top")


class _Arrangement(NamedTuple):
    corners: list[tuple[float, float]]  # the bottom left of each panel
    width: float
    height: float


def _arrange(rows: list[list[Panel]]) -> _Arrangement:
    corners = []
    width = height = 0.0
    for row in rows:
        top = height + (MARGIN if height else MARGIN / 2)
        tallest = max(panel.height for panel in row)
        left = MARGIN / 2
        for panel in row:
            keys = panel.key_layout
            left += max(LEFT_SCALE if panel.y.title else 0, panel.overhang)
            bottom = top + (tallest + panel.height) / 2
            corners.append((left, bottom))
            left += panel.width + max(keys.width, panel.overhang) + MARGIN
            below = max(BOTTOM_SCALE if panel.x.title else 0, keys.height - panel.height)
            height = max(height, bottom + below + MARGIN / 2)
        width = max(width, left)
    return _Arrangement(corners, width, height)


def _wrapped(text: str, font_size: float, width: float) -> list[str]:
    if not text:
        return []
    return textwrap.wrap(text, int(len(text) * (width - 2 * MARGIN) / text_width(text, font_size)))


def prepare_axes(axes: Axes, panel: Panel) -> None:
    """Give the axes the panel's scales, titles and keys."""
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high))
    axes.set(xlabel=panel.x.title, ylabel=panel.y.title)
    if panel.title:
        axes.set_title(panel.title, parse_math=False)
    if not panel.x.title:
        axes.set_axis_off()
    elif not panel.y.title:
        axes.yaxis.set_visible(False)
        axes.spines.left.set_visible(False)
    for scale, axis, length in (axes.xaxis, panel.x, panel.width), (axes.yaxis, panel.y, panel.height):
        if axis.ticks is None:
            scale.set_major_locator(
                MaxNLocator(max(3, int(length // MIN_TICK_SPACING) + 2), steps=[1, 2, 5, 10])
            )
        else:
            scale.set_ticks(axis.ticks, axis.tick_texts)
            scale.set_minor_locator(NullLocator())
    add_keys(axes, panel)
