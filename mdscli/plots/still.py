"""Draw a picture with matplotlib: PNG, SVG, PDF, and GIF."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from mdscli.data import Array
from mdscli.observer import Observer
from mdscli.plots.labels import offset
from mdscli.plots.picture import (
    FONT,
    INK,
    LABEL_FONT,
    RAMP,
    SYMBOLS,
    Curve,
    Labels,
    Layer,
    Panel,
    Picture,
    Points,
    Ramp,
    Segments,
    Squares,
)

log = logging.getLogger("mdscli")
MOST_SHAPES = 20_000  # in a layer; more are painted as pixels, in SVG and PDF too
MOST_IN_CHART = 3000
COLOURS = LinearSegmentedColormap.from_list("mdscli", RAMP)
MARKERS = dict(zip(SYMBOLS, "os^Dv", strict=True))
AREAS = dict(zip(SYMBOLS, (1, 0.8, 1.15, 0.65, 1.15), strict=True))  # so that all look as large
STYLE = {
    **{
        "font.size": FONT,
        "axes.titlesize": FONT + 0.5,
        "xtick.labelsize": FONT - 1,
        "ytick.labelsize": FONT - 1,
    },
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset"], False),
    **{"text.parse_math": False, "svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "mdscli"},
}
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
MARGIN, SCALES = 16, 44  # around a panel, and the more that its scales take
FRAME_MILLISECONDS, LAST_MILLISECONDS = 120, 2000


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(["default", STYLE]), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        yield
    for each in caught:
        if "Glyph" not in str(each.message):
            log.warning("%s", each.message)
    if any("Glyph" in str(each.message) for each in caught):
        log.warning(
            "the font lacks some letters of the labels; an .svg or .html picture uses the viewer's fonts"
        )


def _rgba(layer: Layer) -> Array:
    """A row for each mark, or one for all."""
    if isinstance(layer.colour, Ramp):
        return COLOURS(layer.colour.shares(), alpha=layer.opacity)
    return np.array([to_rgba(layer.colour, layer.opacity)])


@dataclass
class _Painter:
    """Draws the layers of one panel."""

    axes: Any
    panel: Panel
    threads: int

    def draw(self, layer: Layer) -> list[Any]:
        if not layer.opacity or not len(layer.xy):
            return []
        count = len(layer.ends if isinstance(layer, Segments) else layer.xy)
        if count > MOST_SHAPES and isinstance(layer, Points | Segments | Squares):
            artists = [self._as_pixels(layer)]
        else:
            artists = self._as_shapes(layer, self.panel.seen(layer.xy)[:, :2], _rgba(layer))
        for artist in artists:
            artist.set_zorder(1)  # so that they stack in the order drawn
        return artists

    def _from_the_back(self, layer: Layer, rgba: Array) -> tuple[Array, Array]:
        """The order to draw marks in, and their colours: far ones first, or else low values."""
        if self.panel.view is not None:
            order = self.panel.seen(layer.xy)[:, 2].argsort()
        else:
            order = (
                layer.colour.values.argsort() if isinstance(layer.colour, Ramp) else np.arange(len(layer.xy))
            )
        return order, rgba[order] if len(rgba) > 1 else rgba

    def _as_shapes(self, layer: Layer, xy: Array, rgba: Array) -> list[Any]:
        axes = self.axes
        if isinstance(layer, Points):
            order, rgba = self._from_the_back(layer, rgba)
            rim = 0.07 * layer.size if layer.size > 3 and layer.opacity == 1 else 0
            area, marker = AREAS[layer.symbol] * layer.size**2, MARKERS[layer.symbol]
            dots = axes.scatter(*xy[order].T, area, rgba, marker=marker, linewidths=rim, edgecolors="white")
            dots.set_rasterized(not self.panel.equal and len(xy) > MOST_IN_CHART)
            return [dots]
        if isinstance(layer, Segments):
            lines = LineCollection(list(xy[layer.ends]), colors=rgba, linewidths=layer.size)
            return [axes.add_collection(lines, autolim=False)]
        if isinstance(layer, Squares):
            corners = xy[:, None] + layer.side / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
            squares = PolyCollection(corners, facecolors=rgba, linewidths=0, antialiaseds=layer.opacity < 1)
            return [axes.add_collection(squares, autolim=False)]
        if isinstance(layer, Labels):
            backing = {"boxstyle": "round,pad=0.05", "facecolor": "white", "alpha": 0.6, "linewidth": 0}
            return [
                axes.annotate(
                    text,
                    spot,
                    offset(side, layer.size),
                    textcoords="offset points",
                    fontsize=LABEL_FONT,
                    ha=("right", "center", "left")[side[0] + 1],
                    va=("top", "center_baseline", "bottom")[side[1] + 1],
                    bbox=backing if layer.size else None,
                )
                for text, spot, side in zip(layer.texts, xy, layer.sides, strict=True)
            ]
        if isinstance(layer, Curve) and layer.filled:
            return axes.fill(*xy.T, color=rgba[0], linewidth=0)
        return axes.plot(*xy.T, color=rgba[0], linewidth=layer.size)

    def _as_pixels(self, layer: Layer) -> Any:
        from mdscli.plots import raster

        panel, density = self.panel, self.axes.figure.dpi / 72
        shape = round(panel.height * density), round(panel.width * density)
        xy = panel.on_paper(layer.xy) * [shape[1] / panel.width, shape[0] / panel.height]
        if isinstance(layer, Segments):
            image = raster.lines(xy, layer.ends, _rgba(layer)[0], layer.size * density, shape, self.threads)
        else:
            order, rgba = self._from_the_back(layer, (255 * _rgba(layer)).astype(np.uint8))
            size = layer.size * density
            if isinstance(layer, Squares):
                size = layer.side * shape[1] / (panel.x.high - panel.x.low)
            image = raster.marks(xy[order], rgba, size, isinstance(layer, Points), shape)
        extent = panel.x.low, panel.x.high, panel.y.low, panel.y.high
        return self.axes.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="none")


def _set_scales(axes: Any, panel: Panel) -> None:
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high), title=panel.title)
    axes.set(xlabel=panel.x.title, ylabel=panel.y.title)
    if not panel.x.title:
        axes.set_axis_off()
    for scale, axis in (axes.xaxis, panel.x), (axes.yaxis, panel.y):
        if axis.ticks is None:
            scale.get_major_locator().set_params(nbins=6, steps=[1, 2, 5, 10])
        else:
            scale.set_ticks(axis.ticks, [f"{tick:g}" for tick in axis.ticks])
            scale.set_minor_locator(NullLocator())


def _add_key(axes: Any, panel: Panel) -> None:
    left = 1 + 6 / panel.width
    if ramp := panel.ramp:
        height = min(1, 130 / panel.height)
        bar = axes.inset_axes([left, (1 - height) / 2, 6 / panel.width, height])
        beyond = int(ramp.values.min() < ramp.low) + 2 * int(ramp.values.max() > ramp.high)
        scale = ScalarMappable(Normalize(ramp.low, ramp.high), COLOURS)
        extend = ("neither", "min", "max", "both")[beyond]
        axes.figure.colorbar(scale, cax=bar, label=ramp.title, extend=extend).outline.set_visible(False)
        left += 56 / panel.width
    if named := [layer for layer in panel.layers if layer.name]:
        handles = [
            Line2D([], [], color=_rgba(layer)[0], linewidth=1.3)
            if isinstance(layer, Curve)
            else Line2D(
                [],
                [],
                color=_rgba(layer)[0],
                marker=MARKERS[getattr(layer, "symbol", "square")],
                ms=5,
                mew=0,
                ls="",
            )
            for layer in named
        ]
        spacing = {"handlelength": 1.2, "handletextpad": 0.5, "borderpad": 0, "borderaxespad": 0}
        legend = axes.legend(
            handles, ["-"] * len(named), loc="upper left", bbox_to_anchor=(left, 1), frameon=False, **spacing
        )
        for text, layer in zip(legend.get_texts(), named, strict=True):
            text.set_text(layer.name)  # given to `legend`, a name that starts with _ may be left out


def _arrange(picture: Picture, dpi: float, threads: int) -> tuple[Figure, list[_Painter]]:
    """A figure with the scales and keys of every panel, each at the very size that it asks for."""
    places, top, right = [], 2.0 * MARGIN + 14 * bool(picture.frames), 0.0
    for row in picture.rows:
        left, height = MARGIN / 2, max(panel.height for panel in row)
        for panel in row:
            left += SCALES * bool(panel.x.title)
            places.append((left, top + (height + panel.height) / 2))
            left += panel.width + panel.key_width + MARGIN
        depth = max((height + panel.height) / 2 + 0.7 * SCALES * bool(panel.x.title) for panel in row)
        top, right = top + depth + 1.5 * MARGIN, max(right, left)
    width, height = right, top + 12 * len(picture.notes)
    figure = Figure((width / 72, height / 72), dpi)
    FigureCanvasAgg(figure)
    painters = []
    for panel, (left, bottom) in zip(picture.panels, places, strict=True):
        axes = figure.add_axes(
            (left / width, 1 - bottom / height, panel.width / width, panel.height / height)
        )
        _set_scales(axes, panel)
        _add_key(axes, panel)
        painters.append(_Painter(axes, panel, threads))
    if picture.title:
        rise = 14 * any(panel.title for panel in picture.rows[0])
        figure.text(0.5, 1 - (26 - rise) / height, picture.title, size=FONT + 2, ha="center")
    if picture.notes:
        spot = MARGIN / 2 / width, 1 - (top - MARGIN) / height
        figure.text(*spot, "\n".join(picture.notes), size=FONT - 1.5, color="#555555", va="top")
    return figure, painters


def figure_of(picture: Picture, dpi: float, threads: int) -> Figure:
    with _styled():
        figure, painters = _arrange(picture, dpi, threads)
        for painter in painters:
            for layer in painter.panel.layers:
                painter.draw(layer)
    return figure


def write(
    picture: Picture, file: BinaryIO, format: str, dpi: float, threads: int, observer: Observer
) -> None:
    if format == "gif":
        with _styled():
            first, *rest = _images(picture, dpi, threads, observer)
        times = [FRAME_MILLISECONDS] * len(rest) + [LAST_MILLISECONDS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=times, loop=0)
        return
    figure = figure_of(picture, dpi, threads)
    with _styled(), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        box = figure.get_tightbbox().padded(0.06)  # "tight" would draw everything twice
        figure.savefig(file, format=format, dpi=dpi, bbox_inches=box, metadata=UNDATED.get(format))


def _images(picture: Picture, dpi: float, threads: int, observer: Observer) -> Iterator[Any]:
    """What never changes is drawn once, and each frame over a copy of that."""
    from PIL import Image

    figure, painters = _arrange(picture, dpi, threads)
    canvas: Any = figure.canvas
    frames = [frame.layers for frame in picture.frames] or [[panel.layers for panel in picture.panels]]
    fixed = [
        [layer for layer in last if layer in first] for first, last in zip(frames[0], frames[-1], strict=True)
    ]
    for painter, layers in zip(painters, fixed, strict=True):
        for layer in layers:
            painter.draw(layer)
    canvas.draw()
    background, points = canvas.copy_from_bbox(figure.bbox), 72 * figure.get_size_inches()
    caption = figure.text(MARGIN / points[0], 1 - 40 / points[1], "")
    (width, height), bottom = canvas.get_width_height(), max(0, figure.get_tightbbox().y0 - 0.06)
    crop = 0, round((10 if picture.title else 26) * dpi / 72), width, round(height - bottom * dpi)
    for index, frame in enumerate(frames):
        observer.check("drawing frames", index, len(frames))
        canvas.restore_region(background)
        caption.set_text(picture.frames[index].caption if picture.frames else "")
        figure.draw_artist(caption)
        for painter, layers, done in zip(painters, frame, fixed, strict=True):
            for artist in [each for layer in layers if layer not in done for each in painter.draw(layer)]:
                painter.axes.draw_artist(artist)
                artist.remove()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).crop(crop).convert("RGB")
        yield image.quantize(128, Image.Quantize.MAXCOVERAGE)
