"""Draw a picture as one plotly page, which needs no network."""

import json
import logging
import math
from html import escape
from importlib.resources import files
from string import Template
from typing import BinaryIO

import numpy as np
from plotly.offline import get_plotlyjs

from mdscli.data import Array
from mdscli.plots.page_traces import ZOOM, Json, Store, Tracer, plain
from mdscli.plots.picture import BAR_WIDTH, FONT, INK, Axis, Panel, Picture, Points

log = logging.getLogger("mdscli")
MOST_IN_SVG = 3000  # points of a panel; more need WebGL, which browsers allow only a few panels
MOST_IN_WEBGL = 6
CONFIG = {
    "displaylogo": False,
    "scrollZoom": True,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d"],
}
AXIS_STYLE = {"showgrid": False, "zeroline": False, "showline": True, "ticks": "outside", "nticks": 7}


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


def _layout(panel: Panel) -> Json:
    left = round(max(76 if panel.y.title else 12, ZOOM * panel.overhang))
    right = round(12 + ZOOM * max(panel.key_width, panel.overhang))
    top, bottom = 32, 56 if panel.x.title else 12
    legend_x = 1 + (6 + (BAR_WIDTH if panel.ramp else 0)) / panel.width
    layout: Json = {
        "width": round(ZOOM * panel.width) + left + right,
        "height": round(ZOOM * panel.height) + top + bottom,
        "margin": {"l": left, "r": right, "t": top, "b": bottom, "autoexpand": False},
        "title": {"text": plain(panel.title), "font": {"size": 15}, "xref": "paper"},
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 1.55 * FONT, "color": INK},
        "showlegend": True,
        "legend": {"x": legend_x, "itemsizing": "constant", "traceorder": "normal"},
        "hovermode": "closest",
        "uirevision": "kept",
    }
    if panel.box is None or panel.view is None:
        same = {"scaleanchor": "x"} if panel.equal else {}
        return layout | {"xaxis": _axis(panel.x), "yaxis": _axis(panel.y) | same, "dragmode": "pan"}
    room_to_turn = max(layout["height"], round(ZOOM * panel.width))
    return layout | {"scene": _scene(panel.box, panel.view), "height": room_to_turn}


def _tracers(panels: list[Panel], store: Store) -> list[Tracer]:
    counts = [sum(each.count for each in panel.layers if isinstance(each, Points)) for panel in panels]
    most_in_svg = max([MOST_IN_SVG, *sorted(counts)[:-MOST_IN_WEBGL]])
    tracers = []
    for panel, count in zip(panels, counts, strict=True):
        flat = "scattergl" if count > most_in_svg else "scatter"
        tracers.append(Tracer(panel, flat if panel.view is None else "scatter3d", store))
    return tracers


def write(picture: Picture, file: BinaryIO) -> None:
    store = Store()
    tracers = _tracers(picture.panels, store)
    frames = [
        {"caption": frame.caption, "traces": list(map(Tracer.traces, tracers, frame.layers))}
        for frame in picture.frames
    ]
    thinnings = sorted({note for tracer in tracers for note in tracer.notes})
    for note in thinnings:
        log.info("%s", note)
    layouts = list(map(_layout, picture.panels))
    data = {"arrays": store.arrays(), "frames": frames, "layouts": layouts, "config": CONFIG}
    rows = ('<div class="panel"></div>' * len(row) for row in picture.rows)
    page = Template((files("mdscli.plots") / "page.html").read_text("utf-8")).substitute(
        title=escape(picture.title or "mdscli"),
        heading=f"<h1>{escape(picture.title)}</h1>" if picture.title else "",
        rows="\n".join(f'<div class="row">{row}</div>' for row in rows),
        notes="\n".join(f"<p>{escape(note)}</p>" for note in (*picture.notes, *thinnings)),
        picture=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
    )
    file.write(page.encode())
