"""Layers as plotly's traces, which name their arrays in a store. page.html puts the two together."""

import base64
import math
from dataclasses import dataclass, field, replace
from functools import singledispatchmethod
from html import escape
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.files.ids import TEXT
from mdscli.plots.picture import (
    INK,
    LABEL_FONT,
    RAMP,
    Curve,
    Labels,
    Layer,
    Panel,
    Points,
    Ramp,
    Segments,
    Squares,
    legible,
)

Json = dict[str, Any]
ZOOM = 1.8  # pixels to a point
MOST_POINTS, MOST_EDGES = 50_000, 100_000  # in a layer
LABEL_STYLE = {"size": 0.95 * ZOOM * LABEL_FONT, "color": INK, "shadow": "0 0 2px white, 0 0 2px white"}
SQUARE = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) / 2  # the x and the y of a closed outline


def plain(text: str) -> str:
    """plotly reads tags and entities in every text."""
    return escape(text, quote=False)


class Store:
    """The page's arrays, each kept once however many layers and frames use it."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, Any], int] = {}  # by type and content

    def _place(self, kind: str, content: Any) -> int:
        return self._places.setdefault((kind, content), len(self._places))

    def numbers(self, values: Array) -> int:
        kind = np.dtype(np.int32) if values.dtype.kind == "i" else values.dtype
        return self._place(kind.name, values.astype(kind.newbyteorder("<"), copy=False).tobytes())

    def texts(self, values: list[str]) -> int:
        return self._place("text", tuple(values))

    def arrays(self) -> list[Any]:
        return [
            [plain(legible(each, 200)) for each in content]
            if kind == "text"
            else {"type": kind, "bytes": base64.b64encode(content).decode()}
            for kind, content in self._places
        ]


@dataclass
class Tracer:
    """Makes the traces of one panel."""

    panel: Panel
    kind: str  # plotly's name for the type of its traces
    store: Store
    notes: set[str] = field(default_factory=set)

    def traces(self, layers: list[Layer]) -> list[Json]:
        return [
            {"type": self.kind, "opacity": layer.opacity, "hoverinfo": "skip"}
            | {"name": plain(layer.name), "showlegend": bool(layer.name)}
            | trace
            for layer in map(self._thinned, layers)
            for trace in self._marks(layer)
        ]

    def _thinned(self, layer: Layer) -> Layer:
        """A sample that a browser can draw, and the same one in every frame."""
        most, things = (MOST_EDGES, "edges") if isinstance(layer, Segments) else (MOST_POINTS, "points")
        if layer.count <= most or isinstance(layer, Curve | Labels):
            return layer
        self.notes.add(
            f"Thinned for the browser: {most:,} of {layer.count:,} {things}. A PNG shows them all."
        )
        sample = layer.only(np.sort(np.random.default_rng(0).choice(layer.count, most, replace=False)))
        if isinstance(sample, Segments):
            sample.opacity = min(0.8, layer.opacity * math.sqrt(layer.count / most))
        return sample

    def _positions(self, xy: Array, **more: Any) -> Json:
        """A trace's x, y and z."""
        shared = {"array": self.store.numbers(xy), "dim": xy.shape[1], **more}
        return {name: {**shared, "axis": axis} for axis, name in enumerate("xyz"[: xy.shape[1]])}

    def _colour(self, colour: str | Ramp) -> Json:
        if isinstance(colour, str):
            return {"color": colour}
        bar = {"title": {"text": plain(colour.title), "side": "right"}, "thickness": 11, "outlinewidth": 0}
        return {
            "color": {"array": self.store.numbers(colour.values.astype(float))},
            "colorscale": [[index / (len(RAMP) - 1), each] for index, each in enumerate(RAMP)],
            "cmin": colour.low,
            "cmax": colour.high,
            "colorbar": {**bar, "len": min(0.9, 150 / self.panel.height), "x": 1},
        }

    def _line(self, layer: Layer) -> Json:
        width = ZOOM * layer.size * (2 if self.kind == "scatter3d" else 1)
        return {"mode": "lines", "line": {"color": layer.colour, "width": width}}

    @singledispatchmethod
    def _marks(self, layer: Curve) -> list[Json]:
        trace = self._positions(layer.xy) | self._line(layer)
        if layer.filled:
            return [trace | {"fill": "toself", "fillcolor": layer.colour}]
        return [trace if self.panel.equal else trace | {"hoverinfo": "x+y"}]

    @_marks.register
    def _segments(self, layer: Segments) -> list[Json]:
        return [self._positions(layer.xy, ends=self.store.numbers(layer.ends)) | self._line(layer)]

    @_marks.register
    def _points(self, layer: Points) -> list[Json]:
        size, symbol = ZOOM * layer.size, layer.symbol
        if self.kind == "scatter3d":  # which draws marks larger, and has no triangles
            size, symbol = 0.55 * size, {"triangle-up": "cross", "triangle-down": "x"}.get(symbol, symbol)
        marker = {"size": max(size, 2), "symbol": symbol, "opacity": layer.opacity, "line": {"width": 0}}
        trace = self._positions(layer.xy) | {"mode": "markers", "opacity": 1, "hoverinfo": "x+y"}
        trace["marker"] = marker | self._colour(layer.colour)
        if layer.ids is not None:
            trace["hoverinfo"] = "text" if self.panel.equal else "text+x+y"
            trace["hovertext"] = {"array": self.store.texts(layer.ids.astype(TEXT).tolist())}
        return [trace]

    @_marks.register
    def _labels(self, layer: Labels) -> list[Json]:
        across, up = ("left", "center", "right"), ("bottom", "middle", "top")
        trace = {
            "type": self.kind.removesuffix("gl"),
            "mode": "markers+text",
            "marker": {"size": ZOOM * layer.size, "color": "rgba(0,0,0,0)"},  # keeps the text off the point
            "text": {"array": self.store.texts(layer.texts)},
            "textfont": LABEL_STYLE,
            "textposition": [f"{up[y + 1]} {across[x + 1]}" for x, y in layer.sides],
        }
        return [self._positions(layer.xy) | trace]

    @_marks.register
    def _squares(self, layer: Squares) -> list[Json]:
        """A filled trace has one colour, so a ramp takes a trace for each of its colours."""

        def filled(xy: Array, colour: str) -> Json:
            outlines = self._positions(xy, corners=(layer.side * SQUARE).tolist())
            return outlines | {"type": "scatter", "mode": "none", "fill": "toself", "fillcolor": colour}

        if isinstance(layer.colour, str):
            rim = {"mode": "lines", "line": {"color": "white", "width": 0.6}}  # or overlaps would not show
            return [filled(layer.xy, layer.colour) | rim]
        shades = np.round(layer.colour.shares() * (len(RAMP) - 1))
        key = self._colour(replace(layer.colour, values=layer.colour.values[:1]))
        bar = {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "marker": key}
        return [*(filled(layer.xy[shades == index], colour) for index, colour in enumerate(RAMP)), bar]
