"""Layers as matplotlib's artists."""

from dataclasses import dataclass
from functools import singledispatchmethod
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D

from mdscli.data import Array
from mdscli.plots.labels import offset
from mdscli.plots.picture import (
    LABEL_FONT,
    RAMP,
    SYMBOLS,
    Curve,
    Labels,
    Layer,
    Panel,
    Points,
    Ramp,
    Segments,
    Squares,
)

MOST_SHAPES = 20_000  # in a layer; more are painted as pixels, in SVG and PDF too
MOST_IN_CHART = 3000
COLOURS = LinearSegmentedColormap.from_list("mdscli", RAMP)
MARKERS = dict(zip(SYMBOLS, "os^Dv", strict=True))
AREAS = dict(zip(SYMBOLS, (1, 0.8, 1.15, 0.65, 1.15), strict=True))  # so that all look as large
LABEL_BACKING = {"boxstyle": "round,pad=0.05", "facecolor": "white", "alpha": 0.6, "linewidth": 0}


def _rgba(layer: Layer) -> Array:
    """A row for each mark, or one for all."""
    if isinstance(layer.colour, Ramp):
        return COLOURS(layer.colour.shares(), alpha=layer.opacity)
    return np.array([to_rgba(layer.colour, layer.opacity)])


def legend_mark(layer: Layer) -> Line2D:
    colour = _rgba(layer)[0]
    if isinstance(layer, Curve):
        return Line2D([], [], color=colour, linewidth=1.3)
    symbol = layer.symbol if isinstance(layer, Points) else "square"
    return Line2D([], [], color=colour, marker=MARKERS[symbol], markersize=5, mew=0, linestyle="")


@dataclass
class Painter:
    """Draws the layers of one panel."""

    axes: Any
    panel: Panel
    threads: int

    def draw(self, layers: list[Layer]) -> list[Any]:
        artists = []
        for layer in layers:
            if not layer.opacity or not len(layer.xy):
                continue
            if layer.count > MOST_SHAPES and isinstance(layer, Points | Segments | Squares):
                artists.append(self._as_pixels(layer))
            else:
                artists += self._as_shapes(layer, self.panel.seen(layer.xy)[:, :2])
        for artist in artists:
            artist.set_zorder(1)  # so that they stack in the order drawn
        return artists

    def _from_the_back(self, layer: Layer) -> tuple[Array, Array]:
        """The order to draw marks in, and their colours: far ones first, or else low values."""
        if self.panel.view is not None:
            order = self.panel.seen(layer.xy)[:, 2].argsort()
        elif isinstance(layer.colour, Ramp):
            order = layer.colour.values.argsort()
        else:
            order = np.arange(len(layer.xy))
        rgba = _rgba(layer)
        return order, rgba[order] if len(rgba) > 1 else rgba

    @singledispatchmethod
    def _as_shapes(self, layer: Curve, xy: Array) -> list[Any]:
        if layer.filled:
            return self.axes.fill(*xy.T, color=_rgba(layer)[0], linewidth=0)
        return self.axes.plot(*xy.T, color=_rgba(layer)[0], linewidth=layer.size)

    @_as_shapes.register
    def _points(self, layer: Points, xy: Array) -> list[Any]:
        order, rgba = self._from_the_back(layer)
        rim = 0.07 * layer.size if layer.size > 3 and layer.opacity == 1 else 0
        area, marker = AREAS[layer.symbol] * layer.size**2, MARKERS[layer.symbol]
        dots = self.axes.scatter(*xy[order].T, area, rgba, marker=marker, linewidths=rim, edgecolors="white")
        dots.set_snap(False)  # or small squares grow to whole pixels, and outweigh the other symbols
        dots.set_rasterized(not self.panel.equal and len(xy) > MOST_IN_CHART)
        return [dots]

    @_as_shapes.register
    def _segments(self, layer: Segments, xy: Array) -> list[Any]:
        lines = LineCollection(list(xy[layer.ends]), colors=_rgba(layer), linewidths=layer.size)
        return [self.axes.add_collection(lines, autolim=False)]

    @_as_shapes.register
    def _squares(self, layer: Squares, xy: Array) -> list[Any]:
        corners = xy[:, None] + layer.side / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        squares = PolyCollection(
            corners, facecolors=_rgba(layer), linewidths=0, antialiaseds=layer.opacity < 1
        )
        return [self.axes.add_collection(squares, autolim=False)]

    @_as_shapes.register
    def _labels(self, layer: Labels, xy: Array) -> list[Any]:
        return [
            self.axes.annotate(
                text,
                spot,
                offset(side, layer.size),
                textcoords="offset points",
                fontsize=LABEL_FONT,
                ha=("right", "center", "left")[side[0] + 1],
                va=("top", "center_baseline", "bottom")[side[1] + 1],
                bbox=LABEL_BACKING if layer.size else None,
            )
            for text, spot, side in zip(layer.texts, xy, layer.sides, strict=True)
        ]

    def _as_pixels(self, layer: Layer) -> Any:
        from mdscli.plots import raster

        panel, density = self.panel, self.axes.figure.dpi / 72
        height, width = shape = round(panel.height * density), round(panel.width * density)
        xy = panel.on_paper(layer.xy) * [width / panel.width, height / panel.height]
        size = layer.side * width / panel.x.span if isinstance(layer, Squares) else layer.size * density
        if isinstance(layer, Segments):
            image = raster.lines(xy, layer.ends, _rgba(layer)[0], size, shape, self.threads)
        else:
            order, rgba = self._from_the_back(layer)
            image = raster.marks(
                xy[order], (255 * rgba).astype(np.uint8), size, isinstance(layer, Points), shape
            )
        extent = panel.x.low, panel.x.high, panel.y.low, panel.y.high
        return self.axes.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="none")
