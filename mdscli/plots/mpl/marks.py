"""Layers as matplotlib's artists."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from mdscli.data import Array
from mdscli.plots.palettes import INK, rgb
from mdscli.plots.picture import (
    POINTS_PER_INCH,
    Bitmap,
    Cells,
    Curve,
    Labels,
    Layer,
    Panel,
    Points,
    Segments,
    colour_of,
    size_of,
)

MAX_SHAPES = 20_000  # in a layer; more are painted as pixels, in SVG and PDF too
MAX_SHAPES_IN_CHART = 3000
RIMMED_DIAMETERS = (2.5, 7)  # between these, a point gains a white rim that sets it off from others
RIM_WIDTH = 0.5
HALO = {"boxstyle": "round,pad=0.08", "facecolor": "white", "alpha": 0.72, "linewidth": 0}
MIN_SMOOTH_CELL = 7.5  # wider cells have gaps between them
LEADER_WIDTH = 0.6
HEAD_LENGTH = 4.2  # of an arrow, with twice its line's width added
HEAD_SHAPE = 0.32  # half its width, over its length


class Marker(NamedTuple):
    code: str  # matplotlib's
    scale: float  # of the diameter, so that all symbols look as large
    is_open: bool = False


MARKERS = {
    "circle": Marker("o", 1),
    "square": Marker("s", 0.9),
    "triangle-up": Marker("^", 1.1),
    "diamond": Marker("D", 0.82),
    "triangle-down": Marker("v", 1.1),
    "cross": Marker("P", 1.15),
    "x": Marker("X", 1.15),
    "star": Marker("*", 1.55),
    "circle-open": Marker("o", 0.85, is_open=True),
}


def _rgba(layer: Layer) -> Array:
    """Return a row for each mark, or one for all."""
    if isinstance(layer.colour, str):
        return np.array([to_rgba(layer.colour, layer.opacity)])
    colours = layer.colour.colours
    return np.column_stack([rgb(colours) / 255, np.full(len(colours), layer.opacity)])[layer.colour.codes]


def _polygons(corners: Any, **look: Any) -> PolyCollection:
    """Return polygons with no outline. matplotlib is quickest with one array, which its types leave out."""
    return PolyCollection(corners, linewidths=0, **look)


@dataclass
class Painter:
    """Draws the layers of one panel."""

    axes: Axes
    panel: Panel
    dpi: float
    threads: int

    def draw(self, layers: list[Layer]) -> list[Artist]:
        """Add the layers to the axes, and return what was added."""
        artists = [artist for layer in layers if len(layer.xy) for artist in self._artists(layer)]
        for artist in artists:
            artist.set_zorder(1)  # so that they stack in the order drawn
        return artists

    def _artists(self, layer: Layer) -> list[Artist]:
        match layer:
            case Points():
                return self._points(self._far_ones_first(layer))
            case Segments():
                return self._segments(layer)
            case Cells():
                return self._cells(layer)
            case Curve():
                return self._curve(layer)
            case Labels():
                return self._labels(layer)
            case Bitmap():
                return self._bitmap(layer)
        return []

    def _flat(self, xy: Array) -> Array:
        return self.panel.seen(xy)[:, :2]

    def _far_ones_first(self, layer: Points) -> Points:
        if self.panel.view is None:
            return layer
        order = self.panel.seen(layer.xy)[:, 2].argsort()
        colour = colour_of(layer.colour, order)
        return replace(layer, xy=layer.xy[order], colour=colour, size=size_of(layer.size, order))

    def _points(self, layer: Points) -> list[Artist]:
        if len(layer.xy) > MAX_SHAPES and layer.symbol == "circle":
            return self._as_pixels(layer)
        marker = MARKERS[layer.symbol]
        areas = np.square(marker.scale * layer.size)
        x, y = self._flat(layer.xy).T
        dots = self.axes.scatter(x, y, s=areas, marker=marker.code)
        if marker.is_open:
            dots.set(facecolor="none", edgecolor=_rgba(layer), linewidth=np.multiply(layer.size, 0.15))
        else:
            rims = np.interp(
                np.ravel(layer.size), RIMMED_DIAMETERS, [0, RIM_WIDTH if layer.opacity == 1 else 0]
            )
            dots.set(facecolor=_rgba(layer), edgecolor="white", linewidth=rims)
        dots.set_snap(False)  # or small squares grow to whole pixels, and outweigh the other symbols
        dots.set_rasterized(len(layer.xy) > (MAX_SHAPES if self.panel.equal else MAX_SHAPES_IN_CHART))
        return [dots]

    def _segments(self, layer: Segments) -> list[Artist]:
        is_crowded = len(layer.ends) > MAX_SHAPES
        artists: list[Artist] = []
        if layer.arrow_gaps is not None:
            shafts, heads = _arrows(layer, self.panel)
            triangles = _polygons(heads, facecolors=_rgba(layer), rasterized=is_crowded)
            artists.append(self.axes.add_collection(triangles, autolim=False))
        if is_crowded:
            return [*artists, *self._as_pixels(layer)]
        if layer.arrow_gaps is None:
            shafts = self._flat(layer.xy)[layer.ends]
        lines = LineCollection(list(shafts), colors=_rgba(layer), linewidths=np.ravel(layer.size).tolist())
        return [*artists, self.axes.add_collection(lines, autolim=False)]

    def _cells(self, layer: Cells) -> list[Artist]:
        if len(layer.xy) > MAX_SHAPES:
            return self._as_pixels(layer)
        # Smoothed edges would leave pale seams between cells that touch.
        is_smooth = np.ptp(layer.outline[:, 0]) * self.panel.width / self.panel.x.span > MIN_SMOOTH_CELL
        corners = layer.xy[:, None] + layer.outline
        cells = _polygons(corners, facecolors=_rgba(layer), antialiaseds=bool(is_smooth))
        cells.set_snap(not is_smooth)
        return [self.axes.add_collection(cells, autolim=False)]

    def _curve(self, layer: Curve) -> list[Artist]:
        x, y = self._flat(layer.xy).T
        colour = _rgba(layer)[0]
        if layer.fill_opacity:
            fill = to_rgba(tuple(colour), layer.fill_opacity)
            return [*self.axes.fill(x, y, facecolor=fill, edgecolor=colour, linewidth=layer.size)]
        return [*self.axes.plot(x, y, color=colour, linewidth=layer.size)]

    def _labels(self, layer: Labels) -> list[Artist]:
        count = len(layer.xy)
        anchors = self._flat(layer.xy)
        colours = np.broadcast_to(_rgba(layer), (count, 4))
        font_sizes = np.broadcast_to(layer.size, count)
        artists = self._leaders(layer)
        for row, text in enumerate(layer.texts):
            across, up = layer.sides[row]
            is_one_line = "\n" not in text
            label = self.axes.annotate(
                text,
                tuple(anchors[row]),
                tuple(layer.offsets[row]),
                textcoords="offset points",
                color=colours[row],
                fontsize=font_sizes[row],
                fontstyle="italic" if layer.is_italic else "normal",
                linespacing=1,
                horizontalalignment=("right", "center", "left")[across + 1],
                verticalalignment=("top", "center_baseline" if is_one_line else "center", "bottom")[up + 1],
                bbox=HALO if layer.has_halo else None,
            )
            artists.append(label)
        return artists

    def _leaders(self, layer: Labels) -> list[Artist]:
        led = ~np.isnan(layer.leader_gaps)
        if not led.any():
            return []
        spots = self.panel.on_paper(layer.xy[led])
        offsets = layer.offsets[led]
        starts = spots + offsets * (layer.leader_gaps[led] / np.hypot(*offsets.T))[:, None]
        lines = self.panel.from_paper(np.stack([starts, spots + offsets], axis=1))
        leaders = LineCollection(list(lines), colors=INK, linewidths=LEADER_WIDTH)
        return [self.axes.add_collection(leaders, autolim=False)]

    def _bitmap(self, layer: Bitmap) -> list[Artist]:
        (left, bottom), (right, top) = layer.xy
        extent = left, right, bottom, top
        aspect = self.axes.get_aspect()
        return [
            self.axes.imshow(layer.pixels, origin="upper", extent=extent, aspect=aspect, interpolation="none")
        ]

    def _as_pixels(self, layer: Points | Segments | Cells) -> list[Artist]:
        from mdscli.plots import raster

        return self._bitmap(raster.painted(layer, self.panel, self.dpi / POINTS_PER_INCH, self.threads))


def _arrows(layer: Segments, panel: Panel) -> tuple[Array, Array]:
    """Return the two ends of each shaft and the three corners of each head, as seen."""
    assert layer.arrow_gaps is not None
    tails, targets = panel.on_paper(layer.xy)[layer.ends.T]
    lengths = np.hypot(*(targets - tails).T)
    forward = (targets - tails) / np.maximum(lengths, 1e-9)[:, None]
    gaps = np.minimum(size_of(layer.arrow_gaps, layer.ends[:, 1]), lengths)
    head_lengths = np.minimum(HEAD_LENGTH + 2 * layer.size, 0.6 * (lengths - gaps))[:, None]
    tips = targets - forward * gaps[:, None]
    bases = tips - forward * head_lengths
    sideways = forward[:, ::-1] * [-1, 1] * HEAD_SHAPE * head_lengths
    shafts = np.stack([tails, bases], axis=1)
    heads = np.stack([tips, bases + sideways, bases - sideways], axis=1)
    return panel.from_paper(shafts), panel.from_paper(heads)
