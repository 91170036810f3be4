"""Draw a picture as one plotly page, which needs no network."""

import base64
import json
import logging
import math
from dataclasses import replace
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, BinaryIO

import numpy as np
from plotly.offline import get_plotlyjs

from mdscli.data import Array
from mdscli.plots.picture import (
    FONT,
    INK,
    LABEL_FONT,
    RAMP,
    Axis,
    Curve,
    Frame,
    Labels,
    Layer,
    Panel,
    Picture,
    Points,
    Ramp,
    Segments,
    Squares,
    legible,
)

log = logging.getLogger("mdscli")
Json = dict[str, Any]
ZOOM = 1.8  # pixels to a point
MOST_POINTS, MOST_EDGES = 50_000, 100_000  # in a layer
MOST_IN_SVG = 3000  # points of a panel; more need WebGL, which browsers allow only a few panels
MOST_IN_WEBGL = 6
CONFIG = {
    "displaylogo": False,
    "scrollZoom": True,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d"],
}


def _text(text: str) -> str:
    """plotly reads tags and entities in every text."""
    return escape(text, quote=False)


class _Store:
    """The page's arrays, each kept once however many layers and frames use it."""

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self.notes: dict[str, None] = {}
        self._places: dict[Any, int] = {}

    def put(self, values: Array) -> int:
        if values.dtype.kind not in "fi":
            key: Any = tuple(values.tolist())
        else:
            values = values.astype(np.int32 if values.dtype.kind == "i" else values.dtype, copy=False)
            key = values.dtype.name, values.astype(values.dtype.newbyteorder("<")).tobytes()
        if key not in self._places:
            self._places[key] = len(self.arrays)
            if values.dtype.kind in "fi":
                self.arrays.append({"type": key[0], "bytes": base64.b64encode(key[1]).decode()})
            else:
                self.arrays.append([_text(legible(each, 200)) for each in key])
        return self._places[key]

    def place(self, xy: Array, steps: list[list[float]] | None = None, **more: int) -> Json:
        """A trace's x, y and z."""
        shared = {"array": self.put(xy), "dim": xy.shape[1], **more}
        return {
            name: {**shared, "axis": axis, **({"corners": steps[axis]} if steps else {})}
            for axis, name in enumerate("xyz"[: xy.shape[1]])
        }

    def thinned(self, layer: Layer) -> Layer:
        """A sample that a browser can draw, and the same one in every frame."""
        is_lines = isinstance(layer, Segments)
        count, most = (
            (len(layer.ends), MOST_EDGES) if isinstance(layer, Segments) else (len(layer.xy), MOST_POINTS)
        )
        if count <= most or isinstance(layer, Curve):
            return layer
        kind = "edges" if is_lines else "points"
        self.notes[f"Thinned for the browser: {most:,} of {count:,} {kind}. A PNG shows them all."] = None
        kept = np.sort(np.random.default_rng(0).choice(count, most, replace=False))
        if isinstance(layer, Segments):
            used, ends = np.unique(layer.ends[kept], return_inverse=True)
            opacity = min(0.8, layer.opacity * math.sqrt(count / most))
            return replace(layer, xy=layer.xy[used], ends=ends.reshape(-1, 2), opacity=opacity)
        layer = replace(layer, xy=layer.xy[kept])
        if isinstance(layer.colour, Ramp):
            layer.colour = replace(layer.colour, values=layer.colour.values[kept])
        if isinstance(layer, Points) and layer.ids is not None:
            layer.ids = layer.ids[kept]
        return layer


def _colour(colour: str | Ramp, panel: Panel, store: _Store) -> Json:
    if isinstance(colour, str):
        return {"color": colour}
    bar = {"title": {"text": _text(colour.title), "side": "right"}, "thickness": 11, "outlinewidth": 0}
    return {
        "color": {"array": store.put(colour.values.astype(float))},
        "colorscale": [[index / (len(RAMP) - 1), each] for index, each in enumerate(RAMP)],
        "cmin": colour.low,
        "cmax": colour.high,
        "colorbar": {**bar, "len": min(0.9, 150 / panel.height), "x": 1},
    }


def _squares(layer: Squares, common: Json, panel: Panel, store: _Store) -> list[Json]:
    """A filled trace has one colour, so a ramp takes a trace for each of its colours."""
    steps = (layer.side / 2 * np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]])).tolist()
    common = {**common, "type": "scatter", "mode": "none", "fill": "toself"}
    if isinstance(layer.colour, str):
        rim = {"mode": "lines", "line": {"color": "white", "width": 0.6}}  # or overlaps would not show
        return [{**common, **rim, **store.place(layer.xy, steps), "fillcolor": layer.colour}]
    shades = np.round(layer.colour.shares() * (len(RAMP) - 1))
    key = _colour(replace(layer.colour, values=layer.colour.values[:1]), panel, store)
    return [
        {**common, **store.place(layer.xy[shades == index], steps), "fillcolor": colour}
        for index, colour in enumerate(RAMP)
    ] + [{**common, "mode": "markers", "x": [None], "y": [None], "marker": key}]


def _traces(layer: Layer, panel: Panel, kind: str, store: _Store) -> list[Json]:
    layer, size = store.thinned(layer), ZOOM * layer.size
    trace = {"type": kind, "opacity": layer.opacity, "hoverinfo": "skip"}
    trace |= {"name": _text(layer.name), "showlegend": bool(layer.name)}
    if isinstance(layer, Squares):
        return _squares(layer, trace, panel, store)
    if isinstance(layer, Segments):
        trace |= store.place(layer.xy, ends=store.put(layer.ends))
    else:
        trace |= store.place(layer.xy)
    if isinstance(layer, Points):
        symbol = layer.symbol if kind != "scatter3d" or "triangle" not in layer.symbol else "cross"
        size *= 0.55 if kind == "scatter3d" else 1  # which draws them larger
        marker = {"size": max(size, 2), "symbol": symbol, "opacity": layer.opacity, "line": {"width": 0}}
        trace |= {"mode": "markers", "opacity": 1, "marker": marker | _colour(layer.colour, panel, store)}
        trace["hoverinfo"] = "x+y" if layer.ids is None else "text" if panel.equal else "text+x+y"
        if layer.ids is not None:
            trace["hovertext"] = {"array": store.put(layer.ids.astype(np.dtypes.StringDType()))}
    elif isinstance(layer, Labels):
        sides = [
            f"{('bottom', 'middle', 'top')[y + 1]} {('left', 'center', 'right')[x + 1]}"
            for x, y in layer.sides
        ]
        font = {"size": 0.95 * ZOOM * LABEL_FONT, "color": INK, "shadow": "0 0 2px white, 0 0 2px white"}
        trace |= {"type": kind.removesuffix("gl"), "mode": "markers+text", "textfont": font}
        trace |= {"text": {"array": store.put(np.array(layer.texts, object))}, "textposition": sides}
        trace["marker"] = {"size": size, "color": "rgba(0,0,0,0)"}
    else:
        trace |= {
            "mode": "lines",
            "line": {"color": layer.colour, "width": size * (1 + (kind == "scatter3d"))},
        }
        if isinstance(layer, Curve) and layer.filled:
            trace |= {"fill": "toself", "fillcolor": layer.colour}
        elif isinstance(layer, Curve) and not panel.equal:
            trace["hoverinfo"] = "x+y"
    return [trace]


def _axis(axis: Axis) -> Json:
    ends = [math.log10(end) if axis.log else end for end in (axis.low, axis.high)]
    scale: Json = {"range": ends, "type": "log" if axis.log else "linear", "visible": bool(axis.title)}
    scale |= {"title": {"text": axis.title, "standoff": 8}, "showgrid": False, "zeroline": False}
    scale |= {"showline": True, "ticks": "outside", "nticks": 7, "exponentformat": "e"}
    return scale | (
        {"tickvals": axis.ticks, "ticktext": [f"{tick:g}" for tick in axis.ticks]} if axis.ticks else {}
    )


def _layout(panel: Panel) -> Json:
    margin = {"l": 76 if panel.x.title else 12, "b": 56 if panel.x.title else 12, "t": 32}
    margin["r"] = round(12 + ZOOM * panel.key_width)
    layout: Json = {
        "width": round(ZOOM * panel.width) + margin["l"] + margin["r"],
        "height": round(ZOOM * panel.height) + margin["t"] + margin["b"],
        "margin": {**margin, "autoexpand": False},
        "title": {"text": _text(panel.title), "font": {"size": 15}, "xref": "paper"},
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 1.55 * FONT, "color": INK},
        "showlegend": True,
        "legend": {
            "x": 1 + (6 + 56 * bool(panel.ramp)) / panel.width,
            "itemsizing": "constant",
            "traceorder": "normal",
        },
        "hovermode": "closest",
        "uirevision": "kept",
    }
    if panel.box is None or panel.view is None:
        same = {"scaleanchor": "x"} if panel.equal else {}
        return layout | {"xaxis": _axis(panel.x), "yaxis": _axis(panel.y) | same, "dragmode": "pan"}
    sides = np.ptp(panel.box, axis=0)
    spare = 0.03 * sides.max() or 1
    ranges = (panel.box + np.array([[-spare], [spare]])).T.tolist()
    ratios = (sides + 2 * spare) / np.linalg.norm(sides + 2 * spare) * 1.7
    scene: Json = {
        f"{name}axis": {"visible": False, "range": ends} for name, ends in zip("xyz", ranges, strict=True)
    }
    scene |= {"aspectmode": "manual", "aspectratio": dict(zip("xyz", ratios.tolist(), strict=True))}
    scene["camera"] = {"eye": dict(zip("xyz", (1.95 * panel.view[:, 2]).tolist(), strict=True))}
    return layout | {"scene": scene, "height": max(layout["height"], round(ZOOM * panel.width))}


def _kinds(panels: list[Panel]) -> list[str]:
    counts = [sum(len(each.xy) for each in panel.layers if isinstance(each, Points)) for panel in panels]
    fewest = max([MOST_IN_SVG, *sorted(counts)[:-MOST_IN_WEBGL]])
    return [
        "scatter3d" if panel.view is not None else "scattergl" if count > fewest else "scatter"
        for panel, count in zip(panels, counts, strict=True)
    ]


def write(picture: Picture, file: BinaryIO) -> None:
    panels, store, kinds = picture.panels, _Store(), _kinds(picture.panels)
    frames = [
        {
            "caption": frame.caption,
            "traces": [
                [trace for layer in layers for trace in _traces(layer, panel, kind, store)]
                for layers, panel, kind in zip(frame.layers, panels, kinds, strict=True)
            ],
        }
        for frame in picture.frames or [Frame("", [panel.layers for panel in panels])]
    ]
    for note in store.notes:
        log.info("%s", note)
    data = {"arrays": store.arrays, "frames": frames, "layouts": list(map(_layout, panels)), "config": CONFIG}
    page = Template((files("mdscli.plots") / "page.html").read_text("utf-8")).substitute(
        title=escape(picture.title or "mdscli"),
        heading=f"<h1>{escape(picture.title)}</h1>" * bool(picture.title),
        rows="\n".join(
            '<div class="row">' + '<div class="panel"></div>' * len(row) + "</div>" for row in picture.rows
        ),
        notes="\n".join(f"<p>{escape(note)}</p>" for note in (*picture.notes, *store.notes)),
        picture=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
    )
    file.write(page.encode())
