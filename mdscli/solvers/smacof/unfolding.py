"""Unfolding: a point for each row and each column of a table, with distances known only between the two."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from mdscli.data import Array, Items, Layout, Summary, simple_graph
from mdscli.distances.components import ComponentGroup, split
from mdscli.distances.graph import GraphDistances
from mdscli.distances.tables import PointDistances
from mdscli.errors import DataError
from mdscli.files.ids import TEXT, quoted
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.pins import is_free, placed
from mdscli.solvers.smacof.laplacian import conjugate_gradients
from mdscli.solvers.smacof.loop import FEW_PAIRS, Subspace, iterate
from mdscli.solvers.smacof.pair_list import PairList
from mdscli.solvers.smacof.penalty import Penalized
from mdscli.solvers.smacof.report import labelled, percentages, restated, stride_for
from mdscli.solvers.smacof.result import describe_model, layout_of, report_collapse, require_connected
from mdscli.solvers.smacof.transformed import Transformed, transform_for
from mdscli.solvers.starts import in_dimensions, unflattened
from mdscli.stress.sums import POWERS, StressSums, figures


def _solve(weights: Array, loss: Transformed, pins: Array | None, gradient: Array) -> Array:
    """V⁺ times the gradient, for a table of weights. With no gaps, that takes two products."""
    if isinstance(loss, Penalized):
        weights = weights / loss.squares[:, None]
    rows, diagonal = len(weights), np.concatenate([weights.sum(axis=1), weights.sum(axis=0)])[:, None]

    def multiply(points: Array) -> Array:
        return diagonal * points - np.vstack([weights @ points[rows:], weights.T @ points[:rows]])

    if pins is not None:
        return conjugate_gradients(multiply, (is_free(pins)[:, None] / diagonal).__mul__, gradient, 1e-7)
    return conjugate_gradients(multiply, (1 / diagonal).__mul__, gradient - gradient.mean(axis=0), 1e-7)


def _classical(table: Array, dim: int) -> Array:
    """From the leading singular vectors of the double-centred squares (Schönemann 1970)."""
    products = np.where(np.isnan(table), np.nanmean(table), table) ** 2
    products -= products.mean(axis=0)
    products = -0.5 * (products - products.mean(axis=1, keepdims=True))
    tall = products.shape[0] > products.shape[1]
    values, vectors = np.linalg.eigh(products.T @ products if tall else products @ products.T)
    kept = np.flatnonzero(values > 1e-13 * values[-1])[: -dim - 1 : -1]
    left = products @ vectors[:, kept] / np.sqrt(values[kept]) if tall else vectors[:, kept]
    return np.vstack([each / (np.linalg.norm(each) or 1) for each in (left, products.T @ left)])


def _starts(
    table: Array, part: ComponentGroup, given: Array | None, options: LayoutOptions, run: Run
) -> Iterator[Fit]:
    # The classical start often ends in a poor minimum, and a small table can afford more.
    wary = table.size <= FEW_PAIRS and options.transform == "ratio"
    for number in range(options.starts + 15 * (wary and not options.names_method)):
        if number and run.observer.stop_reason:
            return
        kind = "random" if number else "given" if given is not None else options.init or "classical"
        if kind == "random":
            points = run.rng.standard_normal((part.distances.size, options.dim))
        else:
            points = in_dimensions(
                part, _classical(table, options.dim) if given is None else given, options.dim
            )
        filled = unflattened(part, points, run.rng)
        points = part.centred(points if filled is None else filled)
        yield Fit(points / np.abs(points).max(), stages=(kind,))


def _pair_list(items: Items, table: Array, weights: Array, options: LayoutOptions) -> PairList:
    rows, columns = np.nonzero(weights)
    if len(rows) < table.size:
        graph = simple_graph(items.ids, rows, columns + len(table))
        require_connected(split(GraphDistances.of(graph)), items.ids, items.name, "--model unfolding")
    targets, groups = table[rows, columns], np.array([0, len(rows)])
    order = np.lexsort((targets, rows)) if options.row_conditional else targets.argsort()
    if options.row_conditional:
        groups = rows.searchsorted(np.arange(len(table) + 1))
    ends = np.column_stack([rows, columns + len(table)]).astype(np.uint32)[order]
    pairs = PairList(ends, targets[order], weights[rows, columns][order], groups, options.thread_count)
    constant = pairs.targets[groups[:-1]] == pairs.targets[groups[1:] - 1]
    if options.transform != "ratio" and constant.any():
        where = f"row {quoted(items.ids[constant.argmax()])}" if options.row_conditional else "the table"
        mend = (
            "drop it, or leave out --row-conditional" if options.row_conditional else "use --transform ratio"
        )
        raise DataError(f"{items.name}: {where} has only one value, and so no order to fit; {mend}")
    return pairs


def _weights(items: Items, table: Array, given: Array | None, power: int) -> Array:
    if power and len(zeros := np.argwhere(table == 0)):
        row, column = items.ids[zeros[0, 0]], items.ids[len(table) + zeros[0, 1]]
        raise DataError(
            f"{items.name}: the zero for {quoted(row)} and {quoted(column)} has no inverse;"
            " use --weights uniform"
        )
    return np.where(np.isnan(table), 0, table**-power if given is None else np.nan_to_num(given))


def _errors(targets: Array, drawn: Array, weights: Array | float) -> StressSums:
    errors = drawn - targets
    return StressSums(*(float(np.sum(weights * each)) for each in (targets**2, targets * errors, errors**2)))


def _figures(loss: Transformed, points: Array, stress_unit: float) -> Summary:
    pairs, (values, scale) = loss.pairs, loss.disparities(points)
    drawn, targets, own = pairs.distances(points), pairs.targets, pairs.weighted(np.ones(len(pairs)))
    relative = np.divide(1, targets**2, out=np.zeros(len(pairs)), where=targets > 0)
    found = figures(
        _errors(targets, drawn, own) * stress_unit,
        _errors(targets, drawn, 1),
        _errors(targets, drawn, relative),
    )
    return found | {"stress_1": _errors(values * scale, drawn, own).at_best_scale().normalized}


def _best_fit(
    starts: Iterator[Fit],
    pairs: PairList,
    weights: Array,
    pins: Array | None,
    options: LayoutOptions,
    run: Run,
) -> tuple[Fit, Transformed]:
    transform, fits = transform_for(pairs, options), []
    for start in starts:
        loss = Transformed(pairs, None)
        start.coordinates *= loss.best_scale(start.coordinates)
        if transform:
            loss = Penalized(pairs, transform, 1 if options.penalty is None else options.penalty)
        space = Subspace(partial(_solve, weights, loss, pins))
        start = start if pins is None else placed(start, pins)
        fits.append((iterate(loss, space, start, options, run, plain=bool(transform)), loss))
    # A start that nobody asked for must be clearly better, or the result would differ from R's for nothing.
    asked, extra = fits[: options.starts], fits[options.starts :]
    fits = asked + [each for each in extra if each[0].stress < 0.95 * asked[0][0].stress]
    return min(fits, key=lambda each: each[0].stress)


def fit_unfolding(
    items: Items,
    table: Array,
    given_weights: Array | None,
    start: Array | None,
    pins: Array | None,
    options: LayoutOptions,
    observer: Observer,
) -> Layout:
    """`items` are the table's rows, then its columns."""
    require_memory(200 * table.size, f"unfolding {table.size:,} cells", "use fewer rows")
    if not (unit := float(np.nanmax(table, initial=0))):
        raise DataError(f"{items.name}: it has no value above zero, so there is nothing to unfold")
    power = POWERS[options.weights or "uniform"] if given_weights is None else 0
    table, anchors = table / unit, None if pins is None else pins / unit
    weights = _weights(items, table, given_weights, power)
    pairs = _pair_list(items, table, weights, options)
    part = ComponentGroup.whole(PointDistances(np.empty((len(items), 0)), "euclidean", {}, items.ids))
    run = Run(np.random.default_rng([options.seed, 0]), observer, options.trace, options.record)
    fit, loss = _best_fit(_starts(table, part, start, options, run), pairs, weights, anchors, options, run)
    seconds = time.perf_counter() - run.began
    points, more = fit.coordinates, Summary()
    if isinstance(loss, Penalized):
        points, more = loss.finish(points)
    if start is None and pins is None:
        points = principal_axes(part, points, options.dim)
    elif pins is None:
        points = part.centred(points)
    layout = layout_of(items, points, fit, part, unit, seconds, options, observer)
    if pins is not None:
        layout.coordinates = np.where(np.isnan(pins), layout.coordinates, pins)
    stride = stride_for(len(pairs), options)
    report = loss.report(points, stride)
    layout.summary |= _figures(loss, points, unit ** (2 - power))
    layout.summary |= {"rows": len(table), "columns": table.shape[1], **more}
    describe_model(layout, options, [])
    if more:
        collapsed, mend = more["disparity_variation"] < 0.1, "raise --penalty, or use --transform ratio"
        report_collapse(layout, collapsed, "its disparities are nearly equal", mend)
    layout.attributes["kind"] = kind = np.array(["row", "column"], TEXT).repeat(table.shape)
    shares = np.concatenate([percentages(each) for each in np.split(report.by_item, [len(table)])])
    layout.diagnostics["points"] = {"id": items.ids, "kind": kind, "stress_share": shares}
    if stride:
        layout.diagnostics["pairs"] = labelled(restated(report.pairs, part.members, unit), items.ids)
    return layout
