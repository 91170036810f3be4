"""The picture of a comparison: for each input, error against time."""

from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.files.ids import TEXT
from mdscli.plots.charts import axis_for, chart, drawable
from mdscli.plots.compose import wrapped
from mdscli.plots.keys import Entry, Legend
from mdscli.plots.labels import LabelPlacer
from mdscli.plots.picture import Curve, Items, Layer, Panel, Picture, Points, Segments
from mdscli.plots.scales import series_style
from mdscli.plots.scene import Style
from mdscli.plots.text import file_name, legible

MAX_INPUTS = 24
MIN_SECONDS = 1e-7  # a logarithmic scale has no zero
DIAMETER = 5
SummaryRow = dict[str, Any]  # a row of a comparison's summary: one input, method and allowance


def comparison_picture(summary: list[SummaryRow], error: str, style: Style, title: str) -> Picture:
    """Draw a panel for each input. `error` names the figure on the vertical axis."""
    summary = [row for row in summary if np.isfinite([row[f"{error}_median"], row["seconds_median"]]).all()]
    if not summary:
        raise DataError(f"no fit of the comparison has a {error}, so there is nothing to draw")
    inputs = list(dict.fromkeys(row["input"] for row in summary))
    methods = list(dict.fromkeys(row["method"] for row in summary))
    notes = ["Medians, with bars between the quartiles. Numbers are allowances.", *style.notes]
    if len(inputs) > MAX_INPUTS:
        notes.append(f"The first {MAX_INPUTS} of {len(inputs):,} inputs.")

    panels = []
    for path, name in zip(inputs[:MAX_INPUTS], _short_names(inputs), strict=False):
        panels.append(_panel([row for row in summary if row["input"] == path], error, methods, style))
        panels[-1].title = file_name(name)
    rows = wrapped(panels)
    entries = [
        Entry(legible(method, 48), *series_style(index, len(methods))) for index, method in enumerate(methods)
    ]
    rows[0][-1].keys.append(Legend("method", entries))
    return Picture(rows, title, notes)


def _short_names(paths: list[str]) -> list[str]:
    """Drop the folders and suffixes, as far as the inputs can still be told apart."""
    files = [PurePath(path).name for path in paths]
    stems = [file.partition(".")[0] or file for file in files]
    return next(names for names in (stems, files, paths) if len(set(names)) == len(paths))


def _panel(rows: list[SummaryRow], error: str, methods: list[str], style: Style) -> Panel:
    """Join each method's medians in order of allowance, with bars between the quartiles."""
    rows = sorted(rows, key=lambda row: row["allowance"] or 0)

    def positions(quartile: str) -> Array:
        seconds = np.array([row[f"seconds_{quartile}"] for row in rows])
        errors = np.array([row[f"{error}_{quartile}"] for row in rows])
        return np.column_stack([np.maximum(seconds, MIN_SECONDS), errors])

    quartiles = np.stack([positions("q1"), positions("median"), positions("q3")])
    quartiles[..., 1] = drawable(quartiles[..., 1])
    low, middle, high = quartiles
    x = axis_for(quartiles[..., 0].ravel(), "seconds", log_past=4, pad=0.1)
    y = axis_for(quartiles[..., 1].ravel(), error.replace("_", " "), log_past=10, pad=0.1)
    panel = chart(x, y, style, [])

    dots: list[Layer] = []
    joins: list[tuple[int, int]] = []
    for index, method in enumerate(methods):
        own = [at for at, row in enumerate(rows) if row["method"] == method]
        colour, symbol = series_style(index, len(methods))
        tips = np.concatenate(
            [np.where(axis, end[own], middle[own]) for end in (low, high) for axis in np.eye(2)]
        )
        bars = Segments(tips, colour, 0.8, 0.8, ends=np.arange(len(tips)).reshape(2, -1).T)
        panel.layers += [bars, Curve(middle[own], colour, 1.2)]
        joins += pairwise(own)
        dots.append(Points(middle[own], colour, DIAMETER, symbol=symbol))

    placer = LabelPlacer(panel)
    placer.avoid(middle, DIAMETER)
    placer.prefer_off(Segments(middle, ends=np.array(joins, int).reshape(-1, 2)))
    numbered = [at for at, row in enumerate(rows) if row["allowance"]]
    labels = placer.place(middle[numbered], [str(rows[at]["allowance"]) for at in numbered], DIAMETER).labels
    names = np.array([f"{row['method']} {row['allowance'] or ''}" for row in rows], TEXT)
    fits = np.array([f"{row['successes']} of {row['attempts']}" for row in rows], TEXT)
    columns = {"fits": fits, x.title: middle[:, 0], y.title: middle[:, 1]}
    panel.layers += [*dots, labels, Items(middle, size=DIAMETER, ids=names, columns=columns)]
    return panel
