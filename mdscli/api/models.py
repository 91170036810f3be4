"""`mdscli.layout` for SMACOF and its models, classical scaling, given weights and pins."""

import logging
import os
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Columns, Layout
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
    with observer.reading():
        if options.model == "unfolding":
            items, table, cell_weights = models.read_rectangle(source, options)
        elif options.model:
            tables = models.read_all_sources(source, options)
            items = next(iter(tables.values()))
        else:
            items = one = read_input(source, options)
        start = read_start(options.init, items) if options.has_given_start else None
    pins = None if options.fix is None else models.read_pins(options.fix, items, options.dim)
    if options.model == "unfolding":
        from mdscli.solvers.smacof.unfolding import fit_unfolding

        return fit_unfolding(items, table, cell_weights, start, pins, options, observer)
    weights = (
        PairWeights(models.read_pair_weights(options.weights, items)) if options.has_weight_table else None
    )
    if options.model:
        from mdscli.solvers.smacof.three_way import fit_three_way

        name = os.fspath(source) if isinstance(source, str | os.PathLike) else "sources"
        items = replace(items, name=name, reading=f"{len(tables):,} tables of distances")
        layout = fit_three_way(items, tables, weights, start, options, observer)
        if options.model != "identity":
            _log_weights(layout.diagnostics["sources"])
        return layout
    if options.external is None:
        return ModelProblem(one, options, weights, pins, None).layout(observer, start)
    names, variables = models.read_variables(options.external, items, options)
    layout = ModelProblem(one, options, weights, pins, variables).layout(observer, start)
    if options.constraint == "diagonal":
        coefficients = np.diag((variables * layout.coordinates).sum(axis=0) / (variables**2).sum(axis=0))
    else:
        sizes = variables.std(axis=0)
        coefficients = np.linalg.lstsq(variables / sizes, layout.coordinates)[0] / sizes[:, None]
    axes = {f"axis_{number}": column for number, column in enumerate(coefficients.T, 1)}
    layout.diagnostics["coefficients"] = {"variable": np.array(names, TEXT), **axes}
    return layout
