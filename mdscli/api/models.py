"""`mdscli.layout` for SMACOF and its models, classical scaling, given weights and pins."""

import logging
import os
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array, Columns, Items, Layout
from mdscli.files import models
from mdscli.files.ids import TEXT
from mdscli.files.read import read_input, read_start
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.model_problem import ModelProblem
from mdscli.solvers.weights import PairWeights

log = logging.getLogger("mdscli")
MOST_LOGGED = 20  # sources


def _log_weights(sources: Columns) -> None:
    """A CSV layout has no room for them."""
    weights = np.column_stack([values for name, values in sources.items() if name.startswith("weight")])
    for name, own in zip(sources["source"][:MOST_LOGGED], weights, strict=False):
        log.info("%s: weights %s", name, " ".join(f"{each:.4g}" for each in own))
    log.info("--diagnostics or HDF5 output saves the weights of all %s sources", len(weights))


def fit_model(source: Any, options: LayoutOptions, observer: Observer) -> Layout:
    if options.model == "unfolding":
        return _unfold(source, options, observer)
    if options.model:
        return _fit_sources(source, options, observer)
    with observer.reading():
        items = read_input(source, options)
        start, pins, weights = _start(items, options), _pins(items, options), _weights(items, options)
        external = (
            None if options.external is None else models.read_variables(options.external, items, options)
        )
    layout = ModelProblem(items, options, weights, pins, external[1] if external else None).layout(
        observer, start
    )
    if external:
        layout.diagnostics["coefficients"] = _coefficients(*external, layout, options)
    return layout


def _start(items: Items, options: LayoutOptions) -> Array | None:
    return read_start(options.init, items) if options.has_given_start else None


def _pins(items: Items, options: LayoutOptions) -> Array | None:
    return None if options.fix is None else models.read_pins(options.fix, items, options.dim)


def _weights(items: Items, options: LayoutOptions) -> PairWeights | None:
    return PairWeights(models.read_pair_weights(options.weights, items)) if options.has_weight_table else None


def _unfold(source: Any, options: LayoutOptions, observer: Observer) -> Layout:
    from mdscli.solvers.smacof.unfolding import fit_unfolding

    with observer.reading():
        items, table, weights = models.read_rectangle(source, options)
        start, pins = _start(items, options), _pins(items, options)
    return fit_unfolding(items, table, weights, start, pins, options, observer)


def _fit_sources(source: Any, options: LayoutOptions, observer: Observer) -> Layout:
    from mdscli.solvers.smacof.three_way import fit_three_way

    with observer.reading():
        tables = models.read_all_sources(source, options)
        items = next(iter(tables.values()))
        start, weights = _start(items, options), _weights(items, options)
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "sources"
    items = replace(items, name=name, reading=f"{len(tables):,} tables of distances")
    layout = fit_three_way(items, tables, weights, start, options, observer)
    if options.model != "identity":
        _log_weights(layout.diagnostics["sources"])
    return layout


def _coefficients(names: list[str], variables: Array, layout: Layout, options: LayoutOptions) -> Columns:
    """How the axes are made of the external variables."""
    if options.constraint == "diagonal":
        coefficients = np.diag((variables * layout.coordinates).sum(axis=0) / (variables**2).sum(axis=0))
    else:
        sizes = variables.std(axis=0)
        coefficients = np.linalg.lstsq(variables / sizes, layout.coordinates)[0] / sizes[:, None]
    axes = {f"axis_{number}": column for number, column in enumerate(coefficients.T, 1)}
    return {"variable": np.array(names, TEXT), **axes}
