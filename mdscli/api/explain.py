"""`mdscli.explain`."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.api.explain_groups import GROUP_TESTS, group_tests
from mdscli.api.explain_table import variable_table
from mdscli.api.explain_variables import Factor, Measurements, Variable, choose_design, is_held_still
from mdscli.api.public import InputLike, takes_options
from mdscli.data import Array, Columns, Input, Layout, PointTable, Summary, take_rows
from mdscli.errors import DataError, UsageError
from mdscli.files.column_names import coordinate_columns
from mdscli.files.ids import match_rows, matched_points
from mdscli.files.questions import UnclearInput
from mdscli.files.read import read_input, read_layout
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.base import refuse_stdin_twice
from mdscli.options.explain import ExplainOptions
from mdscli.options.reading import ReadOptions
from mdscli.ordination import biplot
from mdscli.ordination.envfit import factor_p, vector_ps
from mdscli.ordination.permutations import Permutations
from mdscli.ordination.species import abundances_of

log = logging.getLogger("mdscli")


@takes_options(ExplainOptions)
def explain(
    run: InputLike, variables: InputLike | None = None, *, observer: Observer | None = None, **keywords: Any
) -> list[Summary]:
    """Fit variables to the axes of a layout, and test whether groups differ in the input's distances.

    Each variable is tested alone. For a design with several factors, give the table of `distances` to a
    tool such as vegan's `adonis2`.

    Parameters
    ----------
    run : path, array or Layout
        A result of `layout`, or any table of coordinates.
    variables : path, data frame, dict of columns or one column, optional
        A row for each item, joined by id. A pandas series is joined by its index, and a lone array by
        position. By default, the attributes that the run holds.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    {options}

    Returns
    -------
    list of dict
        A row for each variable, with None in the cells that do not apply: `variable`, `kind`, `n`, `r2`,
        `p`, an arrow's unit direction in `x`, `y`, ..., and for a factor `permanova_f`, `permanova_r2`,
        `permanova_p`, `dispersion_f`, `dispersion_p` and `centroids`, a dict by group. With `features`, a
        row for each feature: `feature`, `x`, `y`, ..., `expanded_x`, `expanded_y`, ... and `total`.
    """
    options = ExplainOptions.parse(keywords)
    refuse_stdin_twice(run, variables, options.input)
    if options.features and variables is not None:
        raise UsageError("--features takes no table of variables; it describes the input's own columns")
    layout = _with_input(read_layout(run), options)
    every_axis = list(coordinate_columns(matched_points(layout.ids, layout)).items())
    axes = dict(every_axis[axis] for axis in options.axis_indices(len(every_axis)))
    with single_threaded_blas():
        if options.features:
            rows = _feature_rows(layout, axes)
        else:
            rows = _variable_rows(layout, axes, variables, options, observer or Observer())
    return list(map(_plain, rows))


def _with_input(layout: Layout, options: ExplainOptions) -> Layout:
    """Return the layout in the order of its input, and with the input's attributes."""
    source = layout.input if options.input is None else _named_input(options)
    if source is None:
        return layout
    rows = match_rows(source.ids, layout)
    return replace(
        layout,
        ids=source.ids,
        has_ids=True,
        nodes=source.nodes,
        coordinates=layout.coordinates[rows],
        attributes=source.attributes | take_rows(layout.attributes, rows),
        input=source,
    )


def _named_input(options: ExplainOptions) -> Input:
    """Read `--input`. The usual question would offer reading options, which this command lacks."""
    try:
        source = read_input(options.input, ReadOptions(input_format="points" if options.features else None))
    except UnclearInput as error:
        raise DataError(
            f"{error.cause}\nGive --input a saved run, or the table that `mdscli distances` writes."
        ) from None
    if source is not options.input:
        log.info("%s: %s", source.name, source.reading)
    return source


def _plain(row: Summary) -> Summary:
    """Return Python's own values, with None for NaN."""
    cells = {name: cell.item() if isinstance(cell, np.generic) else cell for name, cell in row.items()}
    return {name: None if cell != cell else cell for name, cell in cells.items()}


def _as_points(axes: Columns) -> Array:
    return np.column_stack(list(axes.values()))


def _feature_rows(layout: Layout, axes: Columns) -> list[Summary]:
    if not isinstance(layout.input, PointTable):
        raise UsageError(
            f"--features needs a table of counts, and {layout.name} holds none;"
            " save the run with -o FILE.h5, or name the table with --input"
        )
    species = abundances_of(layout.input)
    plain = biplot.species_scores(_as_points(axes), species.weights)
    expanded = biplot.species_scores(_as_points(axes), species.weights, expand=True)
    titles = ["feature", *axes, *(f"expanded_{axis}" for axis in axes), "total"]
    columns = [species.names, *plain.T, *expanded.T, species.totals]
    return [dict(zip(titles, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _variable_rows(
    layout: Layout, axes: Columns, source: InputLike | None, options: ExplainOptions, observer: Observer
) -> list[Summary]:
    design = choose_design(*variable_table(layout, source), options)
    permutations = Permutations(options.permutations, options.seed, design.strata)
    factors = [variable for variable in design.usable if isinstance(variable, Factor)]
    measured = [variable for variable in design.usable if isinstance(variable, Measurements)]
    log.info("%s: %s items, fitted on the axes %s", layout.name, f"{len(layout):,}", ", ".join(axes))

    rows = {variable.name: _empty_row(variable, axes) for variable in design.variables}
    if factors and options.permanova:  # This comes first, because it may be refused for its size.
        for name, figures in group_tests(layout, factors, permutations, options, observer).items():
            rows[name] |= figures
    for factor in factors:
        rows[factor.name] |= _centroids(factor, axes, permutations, observer)
    for name, figures in _arrows(measured, axes, permutations, observer).items():
        rows[name] |= figures
    for variable in design.usable:
        if is_held_still(variable, design.strata):
            rows[variable.name] |= dict.fromkeys(["p", "permanova_p", "dispersion_p"])
    return list(rows.values())


def _empty_row(variable: Variable, axes: Columns) -> Summary:
    return {
        "variable": variable.name,
        "kind": "factor" if isinstance(variable, Factor) else "vector",
        "n": np.count_nonzero(variable.known),
        **dict.fromkeys(["r2", "p", *axes, *GROUP_TESTS, "centroids"]),
    }


def _centroids(factor: Factor, axes: Columns, permutations: Permutations, observer: Observer) -> Summary:
    known = factor.known
    points = _as_points(axes)[known]
    codes = factor.values[known]
    fit = biplot.fit_factor(points, codes)
    return {
        "r2": fit.r2,
        "p": factor_p(points, codes, permutations.among(known), observer),
        "centroids": dict(zip(factor.groups, fit.centroids.tolist(), strict=True)),
    }


def _arrows(
    variables: list[Measurements], axes: Columns, permutations: Permutations, observer: Observer
) -> dict[str, Summary]:
    """Variables that lack the same items are permuted together, which is far quicker than one by one."""
    by_items: dict[bytes, list[Measurements]] = {}
    for variable in variables:
        by_items.setdefault(variable.known.tobytes(), []).append(variable)
    arrows = {}
    for alike in by_items.values():
        known = alike[0].known
        points = _as_points(axes)[known]
        columns = np.column_stack([variable.values[known] for variable in alike])
        ps = vector_ps(points, columns, permutations.among(known), observer)
        for variable, values, p in zip(alike, columns.T, ps, strict=True):
            fit = biplot.fit_vector(points, values)
            assert fit is not None
            arrows[variable.name] = {"r2": fit.r2, "p": p, **dict(zip(axes, fit.direction, strict=True))}
    return arrows
