"""The page: its HTML, the scripts beside this file, plotly's own, and the picture as JSON."""

import json
import logging
import math
from html import escape
from importlib.resources import files
from string import Template

import numpy as np
from plotly.offline import get_plotlyjs

from mdscli.data import Array
from mdscli.plots.keys import FONT, ColourBar, Entry, Key
from mdscli.plots.palettes import GREY, INK, WHITE
from mdscli.plots.picture import Axis, Panel, Picture, Points
from mdscli.plots.plotly.layers import Json, LayerWriter, Store, is_on_canvas, symbol_in
from mdscli.plots.text import number_text

log = logging.getLogger("mdscli")
SCRIPTS = ["traces.js", "view.js", "canvas.js", "labels.js", "explorer.js", "page.js"]
PIXELS_PER_POINT = 1.6
MAX_POINTS_IN_SVG = 3000  # of a panel; more need WebGL
MAX_WEBGL_PANELS = 6  # browsers allow only a few
CLEAR = "rgba(0,0,0,0)"  # so that a canvas shows through
STAGE = """<div class="stage">
  <canvas></canvas><div class="panel"></div><svg class="overlay"></svg>
</div>"""
AXIS_STYLE = {"showgrid": False, "zeroline": False, "showline": True, "ticks": "outside", "nticks": 7}


def encode(picture: Picture, label_size: float, threads: int) -> bytes:
    """Return the bytes of the page."""
    store = Store()
    writer = LayerWriter(store, threads)
    frames = []
    for frame in picture.frames:
        described = [
            [found for layer in layers if (found := writer.describe(layer, panel))]
            for panel, layers in zip(picture.panels, frame.layers, strict=True)
        ]
        frames.append({"caption": frame.caption, "layers": described})
    own_notes = list(dict.fromkeys(writer.notes))
    for note in own_notes:
        log.info("%s", note)

    kinds = _trace_types(picture.panels)
    data = {
        "arrays": store.arrays,
        "frames": frames,
        "panels": [
            {"layout": _layout(panel), "type": kind}
            for panel, kind in zip(picture.panels, kinds, strict=True)
        ],
        "pixelsPerPoint": PIXELS_PER_POINT,
        "labelSize": label_size,
    }
    folder = files("mdscli.plots.plotly")
    page = Template((folder / "page.html").read_text("utf-8")).substitute(
        title=escape(picture.title or "mdscli"),
        heading=escape(picture.title),
        style=(folder / "page.css").read_text("utf-8"),
        rows="\n".join(f'<div class="row">{"".join(map(_figure, row))}</div>' for row in picture.rows),
        notes="\n".join(f"<p>{escape(note)}</p>" for note in (*picture.notes, *own_notes)),
        picture=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
        script="\n".join((folder / name).read_text("utf-8") for name in SCRIPTS),
    )
    return page.encode()


def _trace_types(panels: list[Panel]) -> list[str]:
    """Return plotly's type for each panel's traces. Only the most crowded panels get WebGL."""
    counts = [
        sum(
            len(layer.xy)
            for layer in panel.layers
            if isinstance(layer, Points) and not is_on_canvas(layer, panel)
        )
        for panel in panels
    ]
    max_in_svg = max([MAX_POINTS_IN_SVG, *sorted(counts)[:-MAX_WEBGL_PANELS]])
    flat_types = ["scattergl" if count > max_in_svg else "scatter" for count in counts]
    return [
        flat if panel.view is None else "scatter3d" for panel, flat in zip(panels, flat_types, strict=True)
    ]


def _layout(panel: Panel) -> Json:
    """Return plotly's layout. The margins are fixed, so that the page's scripts know where the data lies."""
    margin = {"l": 76 if panel.y.title else 4, "r": 4, "t": 4, "b": 56 if panel.x.title else 4}
    layout: Json = {
        "margin": {**margin, "autoexpand": False},
        "font": {"family": "Helvetica, Arial, sans-serif", "size": PIXELS_PER_POINT * FONT, "color": INK},
        "showlegend": False,
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "modebar": {"bgcolor": WHITE, "color": GREY, "activecolor": INK},  # or they follow the clear paper
        "uirevision": "kept",
    }
    if panel.box is not None and panel.view is not None:
        return layout | {"scene": _scene(panel.box, panel.view)}
    same_unit = {"scaleanchor": "x"} if panel.equal else {}
    return layout | {"xaxis": _axis(panel.x), "yaxis": _axis(panel.y) | same_unit, "dragmode": "pan"}


def _axis(axis: Axis) -> Json:
    scale = {
        **AXIS_STYLE,
        "range": [math.log10(end) if axis.log else end for end in (axis.low, axis.high)],
        "type": "log" if axis.log else "linear",
        "visible": bool(axis.title),
        "title": {"text": axis.title, "standoff": 8},
        "exponentformat": "e",
    }
    return scale | {"tickvals": axis.ticks, "ticktext": axis.tick_texts} if axis.ticks else scale


def _scene(box: Array, view: Array) -> Json:
    spare = 0.03 * np.ptp(box, axis=0).max() or 1
    ranges = box.T + np.array([-spare, spare])
    sides = np.ptp(ranges, axis=1)

    def xyz(values: Array) -> Json:
        return dict(zip("xyz", values.tolist(), strict=True))

    return {
        **{f"{name}axis": {"visible": False, "range": ends} for name, ends in xyz(ranges).items()},
        "aspectmode": "manual",
        "aspectratio": xyz(1.7 * sides / np.linalg.norm(sides)),
        "camera": {"eye": xyz(1.95 * view[:, 2])},
    }


def _figure(panel: Panel) -> str:
    """Return the HTML of a panel, which takes its share of the row, and of the keys beside it."""
    caption = f"<figcaption>{escape(panel.title)}</figcaption>" if panel.title else ""
    keys = "".join(_key(key, panel) for key in panel.keys)
    aside = f"<aside>{keys}</aside>" if keys else ""
    kind = "drawing" if panel.equal else "chart"
    return f'<figure class="{kind}" style="flex-grow: {panel.width:.0f}">{caption}{STAGE}</figure>{aside}'


def _key(key: Key, panel: Panel) -> str:
    if isinstance(key, ColourBar):
        low = f"{'≤ ' if key.has_lower else ''}{number_text(key.low)}"
        high = f"{'≥ ' if key.has_higher else ''}{number_text(key.high)}"
        middle = number_text((key.low + key.high) / 2)
        ticks = "".join(f"<span>{text}</span>" for text in (high, middle, low))
        ramp = f"linear-gradient(to top, {', '.join(key.colours)})"
        body = f'<div class="bar" style="--ramp: {ramp}">{ticks}</div>'
    else:
        entries = [_entry(entry, panel) for entry in key.entries]
        rows = math.ceil(len(entries) / key.columns)
        columns = (
            f"<ul>{''.join(entries[first : first + rows])}</ul>" for first in range(0, len(entries), rows)
        )
        body = f'<div class="legend">{"".join(columns)}</div>'
    return f"<h2>{escape(key.title)}</h2>{body}"


def _entry(entry: Entry, panel: Panel) -> str:
    shape = "line" if entry.symbol is None else symbol_in(panel, entry.symbol)
    style = f"color: {entry.colour}; --size: {PIXELS_PER_POINT * entry.size:.1f}px"
    return f'<li><i class="{shape}" style="{style}"></i><span>{escape(entry.name)}</span></li>'
