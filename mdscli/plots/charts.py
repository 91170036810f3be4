"""Panels with two scales: the error's trace, the Shepard diagram, eigenvalues and comparisons."""

import math
from itertools import groupby
from typing import Any

import numpy as np

from mdscli.data import Array, Columns
from mdscli.plots.labels import CORNERS, SIDES, place_labels
from mdscli.plots.picture import BLUE, GREY, RED, Axis, Curve, Layer, Panel, Points, Segments, legible, styled

ERRORS = ("normalized_error", "estimated_error")
ROUNDING = 1e-12  # a smaller error is that of the arithmetic
SHAPE = 0.8  # a chart's height over its width


def axis_for(values: Array, title: str, log_past: float = math.inf, pad: float = 0.05) -> Axis:
    """Logarithmic where the largest value is over `log_past` times the least."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    if not (low > 0 and high > log_past * low):
        spare = pad * max(high - low, 1e-3 * abs(high)) or 1
        return Axis(low - spare if low else 0, high + spare, title)
    spare, decades = (high / low) ** pad, math.log10(high / low)
    steps = (1, 2, 3, 5) if decades < 1.2 else (1, 2, 5) if decades < 2.2 else (1,)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 1, math.ceil(decades / 6))
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    low, high = low / spare, high * spare
    return Axis(low, high, title, True, [tick for tick in ticks if low <= tick <= high])


def counting(axis: Axis) -> Axis:
    """With ticks on whole numbers only."""
    if axis.span < 10:
        axis.ticks = list(map(float, range(math.ceil(axis.low), math.floor(axis.high) + 1)))
    return axis


def chart(x: Axis, y: Axis, side: float, layers: list[Layer]) -> Panel:
    return Panel(x, y, side, SHAPE * side, layers)


def _drawable(errors: Array) -> Array:
    """Fit for a logarithmic scale, unless all are as good as zero."""
    return np.maximum(errors, ROUNDING) if (errors > ROUNDING).any() else 0 * errors


def error_name(table: Columns) -> str | None:
    """The column of a table of iterations that has its errors, if they were measured."""
    return next((name for name in ERRORS if np.isfinite(table.get(name, [])).any()), None)


def passes_of(table: Columns) -> Array:
    """For each row, the passes so far of all stages together."""
    within, stages = table["iteration"].astype(float), table["stage"]
    restarts = (np.diff(within) <= 0) | (stages[1:] != stages[:-1])
    return within + np.append(0, np.where(restarts, within[:-1], 0).cumsum())


def trace(table: Columns, side: float) -> tuple[Panel, Array]:
    """The panel, and where each row of the table lies in it."""
    error = str(error_name(table))
    curve, known = np.column_stack([passes_of(table), _drawable(table[error])]), np.isfinite(table[error])
    xy, stages = curve[known], table["stage"][known].tolist()
    names, layers, start = list(dict.fromkeys(stages)), list[Layer](), 0
    for stage, run in groupby(stages):
        stop, is_first = start + len(list(run)), stages.index(stage) == start
        name = legible(stage) if len(names) > 1 and is_first else ""
        layers.append(Curve(xy[max(start - 1, 0) : stop], styled(names.index(stage))[0], 1.3, 1, name))
        start = stop
    if len(xy) == 1:
        layers.append(Points(xy, BLUE, 4))
    x, y = counting(axis_for(xy[:, 0], "pass", pad=0.02)), axis_for(xy[:, 1], error.replace("_", " "), 4)
    return chart(x, y, side, layers), curve


def shepard(given: Array, drawn: Array, fitted: Array, side: float) -> Panel:
    """`fitted` is what each drawn distance would be in a perfect layout."""
    order, title = np.lexsort((fitted, given)), "input distance"
    if (np.diff(fitted[order]) < -1e-6 * fitted.max()).any():  # a transform for each source or row
        given, order, title = fitted, fitted.argsort(), "disparity"
    line = np.column_stack([given, fitted])[order[np.linspace(0, len(order) - 1, 2000).astype(int)]]
    crowd = math.sqrt(len(given))
    size, opacity = np.clip(50 / crowd, 1.6, 3.5), np.clip(12 / crowd, 0.15, 0.8)
    layers = [Points(np.column_stack([given, drawn]), BLUE, size, opacity), Curve(line, RED, 1.1)]
    x, y = axis_for(np.append(given, 0), title), axis_for(np.r_[drawn, fitted, 0], "distance in the layout")
    return chart(x, y, side, layers)


def scree(eigenvalues: Array, side: float) -> Panel:
    xy = np.column_stack([np.arange(1, len(eigenvalues) + 1), eigenvalues])
    x, y = counting(axis_for(xy[:, 0], "dimension")), axis_for(np.append(eigenvalues, 0), "eigenvalue")
    zero = Curve(np.array([[x.low, 0], [x.high, 0]]), GREY, 0.5)
    return chart(x, y, side, [zero, Curve(xy, BLUE), Points(xy, BLUE, 4 if len(xy) < 60 else 1.5)])


def comparison(rows: list[dict[str, Any]], error: str, methods: list[str], keyed: bool, side: float) -> Panel:
    """One input's standings: medians joined in order of allowance, and bars between the quartiles."""
    rows = sorted(rows, key=lambda row: row["allowance"] or 0)
    names = [[f"{figure}_{part}" for figure in ("seconds", error)] for part in ("median", "q1", "q3")]
    spreads = np.array([[[row[name] for name in pair] for pair in names] for row in rows]).reshape(-1, 3, 2)
    spreads = np.stack([np.maximum(spreads[..., 0], 1e-7), _drawable(spreads[..., 1])], axis=-1)
    x = axis_for(spreads[..., 0].ravel(), "seconds", 4, 0.1)
    y = axis_for(spreads[..., 1].ravel(), error.replace("_", " "), 10, 0.1)
    panel, dots = chart(x, y, side, []), list[Layer]()
    allowances = np.array([str(row["allowance"] or "") for row in rows], object)
    about = np.array(
        [
            f"{row['method']} {row['allowance'] or ''}, {row['successes']} of {row['attempts']} fits"
            for row in rows
        ]
    )
    for index, method in enumerate(methods):
        own = [at for at, row in enumerate(rows) if row["method"] == method]
        (middle, low, high), (colour, symbol) = spreads[own].swapaxes(0, 1), styled(index)
        tips = np.concatenate([np.where(axis, end, middle) for end in (low, high) for axis in np.eye(2)])
        bars = Segments(tips, colour, 0.8, 0.8, ends=np.arange(len(tips)).reshape(2, -1).T)
        panel.layers += [bars, Curve(middle, colour, 1.2)]
        name = legible(method, 48) if keyed else ""
        dots.append(Points(middle, colour, 5, 1, name, symbol=symbol, ids=about[own]))
    labels = place_labels(panel, spreads[:, 0], allowances, 5, sides=CORNERS + SIDES)[1]
    panel.layers += [*dots, labels]
    return panel
