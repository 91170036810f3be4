"""A matplotlib figure with everything but the layers: scales, keys, the title and the notes."""

import textwrap
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from mdscli.plots.picture import BAR_WIDTH, FONT, Panel, Picture, Ramp, text_width
from mdscli.plots.still_marks import COLOURS, legend_mark

MARGIN = 16  # around a panel
LEFT_SCALE, BOTTOM_SCALE = 44, 31
LINE = 14  # from one line of text to the next
LEAST_WIDTH = 280  # of a picture with a title or notes
TITLE_FONT, NOTE_FONT = FONT + 2, FONT - 1.5
TICK_ROOM = 36  # the least, along a scale
LEGEND = {"handlelength": 1.2, "handletextpad": 0.5, "borderpad": 0, "borderaxespad": 0, "frameon": False}


class Sheet:
    """Each panel has the very size that it asks for. Places are in points from the top left corner."""

    def __init__(self, picture: Picture, dpi: float) -> None:
        corners, panels_width, panels_height = _arranged(picture.rows)
        width = max(panels_width, LEAST_WIDTH if picture.title or picture.notes else 0)
        title = _wrapped(picture.title, TITLE_FONT, width)
        notes = [line for note in picture.notes for line in _wrapped(note, NOTE_FONT, width)]
        caption_top = MARGIN / 2 + LINE * len(title)
        top = caption_top + LINE * bool(picture.captions) + LINE * any(each.title for each in picture.rows[0])
        height = top + panels_height + LINE * len(notes)
        self.figure = Figure((width / 72, height / 72), dpi)
        self.canvas: Any = FigureCanvasAgg(self.figure)

        def at(x: float, y: float) -> tuple[float, float]:
            return x / width, 1 - y / height

        self.axes = []
        for panel, (left, bottom) in zip(picture.panels, corners, strict=True):
            corner = at((width - panels_width) / 2 + left, top + bottom)
            axes = self.figure.add_axes((*corner, panel.width / width, panel.height / height))
            _set_scales(axes, panel)
            _add_key(axes, panel)
            self.axes.append(axes)
        write = self.figure.text
        write(*at(width / 2, MARGIN / 2), "\n".join(title), size=TITLE_FONT, ha="center", va="top")
        write(*at(MARGIN / 2, top + panels_height), "\n".join(notes), size=NOTE_FONT, color="#555", va="top")
        self.caption = write(*at(MARGIN, caption_top + 4), "", va="top")


def _arranged(rows: list[list[Panel]]) -> tuple[list[tuple[float, float]], float, float]:
    """The bottom left corner of each panel, and the width and height of them all."""
    corners, width, height = [], 0.0, 0.0
    for row in rows:
        top = height + MARGIN * (1 if height else 0.5)
        left, tallest = MARGIN / 2, max(panel.height for panel in row)
        for panel in row:
            left += max(LEFT_SCALE if panel.y.title else 0, panel.overhang)
            bottom = top + (tallest + panel.height) / 2
            corners.append((left, bottom))
            left += panel.width + max(panel.key_width, panel.overhang) + MARGIN
            height = max(height, bottom + (BOTTOM_SCALE if panel.x.title else 0) + MARGIN / 2)
        width = max(width, left)
    return corners, width, height


def _wrapped(text: str, size: float, width: float) -> list[str]:
    if not text:
        return []
    return textwrap.wrap(text, int(len(text) * (width - 2 * MARGIN) / text_width(text, size)))


def _set_scales(axes: Any, panel: Panel) -> None:
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high), title=panel.title)
    axes.set(xlabel=panel.x.title, ylabel=panel.y.title)
    if not panel.x.title:
        axes.set_axis_off()
    elif not panel.y.title:
        axes.yaxis.set_visible(False)
        axes.spines.left.set_visible(False)
    for scale, axis, length in (axes.xaxis, panel.x, panel.width), (axes.yaxis, panel.y, panel.height):
        if axis.ticks is not None:
            scale.set_ticks(axis.ticks, axis.tick_texts)
            scale.set_minor_locator(NullLocator())
        else:
            scale.get_major_locator().set_params(nbins=max(2, length // TICK_ROOM), steps=[1, 2, 5, 10])


def _add_key(axes: Any, panel: Panel) -> None:
    left = 1 + 6 / panel.width
    if panel.ramp:
        height = min(1, 130 / panel.height)
        _fill_bar(axes.inset_axes([left, (1 - height) / 2, 6 / panel.width, height]), panel.ramp)
        left += BAR_WIDTH / panel.width
    if named := [layer for layer in panel.layers if layer.name]:
        marks = list(map(legend_mark, named))
        legend = axes.legend(marks, ["-"] * len(named), loc="upper left", bbox_to_anchor=(left, 1), **LEGEND)
        for text, layer in zip(legend.get_texts(), named, strict=True):
            text.set_text(layer.name)  # given to `legend`, a name that starts with _ may be left out


def _fill_bar(bar: Any, ramp: Ramp) -> None:
    below, above = ramp.values.min() < ramp.low, ramp.values.max() > ramp.high
    pointed = "both" if below and above else "min" if below else "max" if above else "neither"
    scale = ScalarMappable(Normalize(ramp.low, ramp.high), COLOURS)
    bar.figure.colorbar(scale, cax=bar, label=ramp.title, extend=pointed).outline.set_visible(False)
