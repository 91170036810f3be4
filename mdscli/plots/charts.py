"""Panels with two scales: the error's trace, the Shepard diagram, eigenvalues, weights and displacements."""

import math
from itertools import groupby

import numpy as np

from mdscli.data import Array, Columns
from mdscli.plots.keys import Entry, Legend
from mdscli.plots.labels import LabelPlacer
from mdscli.plots.naming import ALL_REQUIRED, MAX_LABEL, MAX_NAMED
from mdscli.plots.palettes import BLUE, GREY, PALE, RED
from mdscli.plots.picture import Axis, Curve, Items, Layer, Panel, Points, Segments
from mdscli.plots.scales import series_style
from mdscli.plots.scene import Pairs, Style
from mdscli.plots.text import legible

ERRORS = ("normalized_error", "estimated_error")
ROUNDING = 1e-12  # a smaller error is that of the arithmetic
SHAPE = 0.8  # a chart's height over its width
FITTED_LINE_POINTS = 2000


def axis_for(values: Array, title: str, log_past: float = math.inf, pad: float = 0.05) -> Axis:
    """Return an axis around the values: logarithmic, if the largest is over `log_past` times the least."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    if low > 0 and high > log_past * low:
        return _log_axis(low, high, title, pad)
    spare = pad * max(high - low, 1e-3 * abs(high)) or 1
    return Axis(low - spare if low else 0, high + spare, title)


def _log_axis(low: float, high: float, title: str, pad: float) -> Axis:
    decades = math.log10(high / low)
    if decades < 1.2:
        steps = [1, 2, 3, 5]
    elif decades < 2.2:
        steps = [1, 2, 5]
    else:
        steps = [1]
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 1, math.ceil(decades / 6))
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    spare = (high / low) ** pad
    low /= spare
    high *= spare
    return Axis(low, high, title, True, [tick for tick in ticks if low <= tick <= high])


def counting(axis: Axis) -> Axis:
    """Return the axis with ticks on whole numbers only."""
    if axis.span < 10:
        axis.ticks = list(map(float, range(math.ceil(axis.low), math.floor(axis.high) + 1)))
    return axis


def chart(x: Axis, y: Axis, style: Style, layers: list[Layer]) -> Panel:
    """Return a panel of a chart's usual shape."""
    if style.fills_room:
        return Panel(x, y, style.width, style.height, layers)
    return Panel(x, y, style.chart_width, SHAPE * style.chart_width, layers)


def drawable(errors: Array) -> Array:
    """Return errors that are fit for a logarithmic scale, or zeros if all are as good as zero."""
    return np.maximum(errors, ROUNDING) if (errors > ROUNDING).any() else 0 * errors


def error_name(iterations: Columns) -> str | None:
    """Return the column of a table of iterations that has its errors, if they were measured."""
    return next((name for name in ERRORS if np.isfinite(iterations.get(name, [])).any()), None)


def passes_of(iterations: Columns) -> Array:
    """Return, for each row, the passes so far of all stages together."""
    within_stage = iterations["iteration"].astype(float)
    stages = iterations["stage"]
    restarts = (np.diff(within_stage) <= 0) | (stages[1:] != stages[:-1])
    return within_stage + np.append(0, np.where(restarts, within_stage[:-1], 0).cumsum())


def trace(iterations: Columns, error: str, style: Style) -> tuple[Panel, Array]:
    """Return the panel of the error by pass, and where each row of the table lies in it."""
    positions = np.column_stack([passes_of(iterations), drawable(iterations[error])])
    is_measured = np.isfinite(iterations[error])
    xy = positions[is_measured]
    stages = iterations["stage"][is_measured].tolist()
    names = list(dict.fromkeys(stages))
    colours = {name: series_style(index, len(names))[0] for index, name in enumerate(names)}

    layers: list[Layer] = []
    start = 0
    for stage, rows in groupby(stages):
        stop = start + len(list(rows))
        layers.append(Curve(xy[max(start - 1, 0) : stop], colours[stage], 1.3))
        start = stop
    if len(xy) == 1:
        layers.append(Points(xy, BLUE, 4))
    x = counting(axis_for(xy[:, 0], "pass", pad=0.02))
    y = axis_for(xy[:, 1], error.replace("_", " "), log_past=4)
    panel = chart(x, y, style, layers)
    if len(names) > 1:
        panel.keys.append(Legend("stage", [Entry(legible(name), colours[name], None, 1.3) for name in names]))
    return panel, positions


def shepard(pairs: Pairs, style: Style) -> Panel:
    """Draw each pair's distance in the layout against the input's, with the line of a perfect fit."""
    given, drawn, fitted, _ = pairs
    title = "input distance"
    order = np.lexsort((fitted, given))
    is_one_transform = (np.diff(fitted[order]) >= -1e-6 * fitted.max()).all()
    if not is_one_transform:  # each source or row has its own
        title = "disparity"
        given = fitted
        order = fitted.argsort()
    along_line = order[np.linspace(0, len(order) - 1, FITTED_LINE_POINTS).astype(int)]
    line = Curve(np.column_stack([given, fitted])[along_line], RED, 1.1)
    crowding = math.sqrt(len(given))
    diameter = float(np.clip(50 / crowding, 1.6, 3.5))
    opacity = float(np.clip(12 / crowding, 0.15, 0.8))
    dots = Points(np.column_stack([given, drawn]), BLUE, diameter, opacity)
    x = axis_for(np.append(given, 0), title)
    y = axis_for(np.concatenate([drawn, fitted, [0]]), "distance in the layout")
    return chart(x, y, style, [dots, line])


def scree(eigenvalues: Array, style: Style) -> Panel:
    """Draw the eigenvalues in order."""
    xy = np.column_stack([np.arange(1, len(eigenvalues) + 1), eigenvalues])
    x = counting(axis_for(xy[:, 0], "dimension"))
    y = axis_for(np.append(eigenvalues, 0), "eigenvalue")
    zero = Curve(np.array([[x.low, 0], [x.high, 0]]), GREY, 0.5)
    return chart(x, y, style, [zero, Curve(xy, BLUE), Points(xy, BLUE, 4 if len(xy) < 60 else 1.5)])


def source_weights(names: Array, weights: Array, axes: list[int], style: Style) -> Panel:
    """Draw how much each source of INDSCAL stretches two dimensions. On the diagonal, it favours neither."""
    high = 1.2 * weights.max()
    low = min(0, 1.2 * weights.min())
    x, y = (Axis(low, high, f"weight on dimension {axis + 1}") for axis in axes)
    panel = chart(x, y, style, [])
    if not style.fills_room:
        panel.width = panel.height = 0.85 * style.width
        panel.equal = True
    rows = np.arange(len(weights))
    rays = np.column_stack([np.zeros_like(rows), rows + 1])
    diameter = 5
    named = rows[: 0 if style.labels is False else MAX_NAMED]
    placer = LabelPlacer(panel)
    placer.avoid(weights, diameter)
    texts = [legible(name, MAX_LABEL) for name in names[named]]
    panel.layers = [
        Curve(np.array([[low, low], [high, high]]), GREY, 0.6),
        Segments(np.vstack([[0, 0], weights]), PALE, 0.5, ends=rays),
        Points(weights, BLUE, diameter),
        placer.place(weights[named], texts, diameter, ALL_REQUIRED, style.label_size).labels,
        Items(weights, size=diameter, ids=names, columns={x.title: weights[:, 0], y.title: weights[:, 1]}),
    ]
    return panel


def histogram(samples: list[Array], style: Style) -> Panel:
    """Draw the last sample of displacements, with a state for each sample on scales that suit them all."""
    bin_count = _bin_count(len(samples[-1]))
    bounds = np.linspace(0, max(0.1, *(sample.max() for sample in samples)), bin_count + 1)
    counts = [np.histogram(sample, bounds)[0] for sample in samples]
    bars: list[Layer] = [_bars(bounds, heights) for heights in counts]
    tallest = min(np.max(counts), 3 * counts[-1].max())  # at first every point is in the first bar
    x = axis_for(bounds, "displacement (cells)")
    y = counting(axis_for(np.array([0, tallest]), "points"))
    panel = chart(x, y, style, bars[-1:])
    panel.states = [[outline] for outline in bars]
    return panel


def _bars(bounds: Array, heights: Array) -> Curve:
    """Return one outline that goes up, across and down for each bar."""
    across = bounds[:-1, None] + np.array([0.04, 0.04, 0.96, 0.96]) * (bounds[1] - bounds[0])
    up = np.outer(heights, [0, 1, 1, 0])
    return Curve(np.column_stack([across.ravel(), up.ravel()]), BLUE, 0, fill_opacity=1)


def stress_by_dimension(dims: Array, stresses: Array, style: Style) -> Panel:
    """Draw how the stress falls as dimensions are added."""
    xy = np.column_stack([dims, stresses])[dims.argsort()]
    x = counting(axis_for(dims, "dimensions"))
    y = axis_for(np.append(stresses[np.isfinite(stresses)], 0), "stress-1")
    return chart(x, y, style, [Curve(xy, BLUE), Points(xy, BLUE, 4)])


def permutation_test(shuffled: Array, observed: float, p: float, style: Style) -> Panel:
    """Draw a histogram of the stresses of shuffled inputs, with a line at that of the real one."""
    heights, bounds = np.histogram(shuffled[np.isfinite(shuffled)], _bin_count(len(shuffled)))
    x = axis_for(np.append(bounds, observed), "stress-1")
    y = counting(axis_for(np.append(heights, 0), "permutations"))
    line = Curve(np.array([[observed, y.low], [observed, y.high]]), RED, 1.3)
    panel = chart(x, y, style, [_bars(bounds, heights), line])
    panel.title = f"observed {observed:.3f}, p = {p:.2g}"
    return panel


def _bin_count(sample_size: int) -> int:
    return int(np.clip(1.5 * np.sqrt(sample_size), 6, 40))
