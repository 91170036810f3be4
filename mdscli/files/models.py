"""The further inputs of models: sources, rectangular tables, weights, pins and external variables."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array, DistanceTable, Items, Layout
from mdscli.errors import DataError, UsageError
from mdscli.files.distances import from_similarities
from mdscli.files.ids import TEXT, are_numbered, as_ids, match_rows, numbered, quoted, require_distinct
from mdscli.files.matrices import Matrix
from mdscli.files.read import read_layout, read_matrix, read_sources, read_weights
from mdscli.options.layout import LayoutOptions


def _reordered(table: DistanceTable, ids: Array, rows: Array) -> DistanceTable:
    if np.array_equal(rows, np.arange(len(table))):
        return replace(table, ids=ids)
    return replace(
        table,
        ids=ids,
        distances=np.where(np.minimum.outer(rows, rows) < 0, 0, table.distances[np.ix_(rows, rows)]),
    )


def read_all_sources(source: Any, options: LayoutOptions) -> dict[str, DistanceTable]:
    """From a long file, a stack of tables, or a list or dict of either. All get the first one's order."""
    several = isinstance(source, list | tuple) or getattr(source, "ndim", 0) == 3
    named = (
        source.items()
        if isinstance(source, dict)
        else [(None, each) for each in (source if several else [source])]
    )
    found = []
    for label, each in named:
        for name, table in read_sources(each, options).items():
            found.append((name, table) if label is None else (str(label), replace(table, name=str(label))))
    if len(found) < 2:
        raise UsageError(
            f"--model {options.model} needs two or more tables, or one file of source, two items and distance"
        )
    if len({name for name, _ in found}) < len(found):
        distinct = len({table.name for _, table in found}) == len(found)
        names = [table.name if distinct else f"{name} {at}" for at, (name, table) in enumerate(found, 1)]
        found = [(name, replace(table, name=name)) for name, (_, table) in zip(names, found, strict=True)]
    ids = found[0][1].ids
    return {name: _reordered(table, ids, match_rows(ids, table)) for name, table in found}


def read_pair_weights(source: Any, items: Items) -> DistanceTable:
    """Return pair weights in the order of `items`. A table with no labels of its own goes by position."""
    table, is_list = read_weights(source)
    same_labels = items.ids.dtype.kind == "i" and np.array_equal(np.sort(items.ids), table.ids)
    has_ids = is_list or not are_numbered(table.ids) or (same_labels and not isinstance(source, np.ndarray))
    labels = Layout(ids=table.ids, name=table.name, coordinates=np.empty(0), has_ids=has_ids)
    return _reordered(table, items.ids, match_rows(items.ids, labels, subset=is_list))


def read_pins(source: Any, items: Items, dim: int) -> Array:
    """A row for each item, NaN for those that are free."""
    given = read_layout(source)
    if given.coordinates.shape[1] != dim:
        found = given.coordinates.shape[1]
        raise DataError(f"{given.name}: --fix has {found} coordinates a point, not {dim}; give --dim {found}")
    rows = match_rows(items.ids, given, subset=True)
    return np.where(rows[:, None] < 0, np.nan, given.coordinates[rows])


def _column_names(matrix: Matrix) -> list[str]:
    return matrix.names or list(map(str, numbered(matrix.values.shape[1], matrix.first_id)))


def _refuse_cells(matrix: Matrix, faults: Array, fault: str) -> None:
    if faults.any():
        row, column = np.argwhere(faults)[0]
        cell = f"row {quoted(matrix.row_ids[row])}, column {quoted(_column_names(matrix)[column])}"
        raise DataError(f"{matrix.name}: the value in {cell} is {fault}")


def _rows_of(matrix: Matrix, ids: Array) -> Array:
    has_ids = matrix.ids is not None
    return match_rows(
        ids, Layout(ids=matrix.row_ids, name=matrix.name, coordinates=matrix.values, has_ids=has_ids)
    )


def read_variables(source: Any, items: Items, options: LayoutOptions) -> tuple[list[str], Array]:
    """Their names, and their centred values in the order of `items`."""
    matrix = read_matrix(source)
    _refuse_cells(matrix, ~np.isfinite(matrix.values), "missing or infinite; fill it in, or drop the column")
    values, names = matrix.values[_rows_of(matrix, items.ids)], _column_names(matrix)
    if options.dim > len(names) or (options.constraint == "diagonal" and options.dim < len(names)):
        raise UsageError(
            f"--constraint {options.constraint} cannot make --dim {options.dim} from the {len(names)} in"
            f" --external; give --dim {len(names)}"
        )
    constant, values = np.ptp(values, axis=0) == 0, values - values.mean(axis=0)
    if constant.any():
        raise DataError(f"{matrix.name}: the column {quoted(names[constant.argmax()])} is constant; drop it")
    new = np.abs(np.linalg.qr(values / np.linalg.norm(values, axis=0)).R.diagonal()) > 1e-9
    if options.constraint == "linear" and not new.all():
        raise DataError(
            f"{matrix.name}: the column {quoted(names[new.argmin()])} is a mixture of earlier ones; drop it"
        )
    return names, values


def read_rectangle(source: Any, options: LayoutOptions) -> tuple[Items, Array, Array | None]:
    """For unfolding: the rows and then the columns as items, the table, and any table of weights."""
    if isinstance(source, list | tuple) and source and not np.ndim(source[0]):
        raise UsageError(f"--model unfolding takes one table, not {len(source)} inputs")
    matrix = read_matrix(source, options)
    reading = "table of {:,} rows and {:,} columns".format(*matrix.values.shape)
    if options.similarities:
        matrix = replace(matrix, values=from_similarities(matrix.values.copy(), options.similarities))
        reading += f", from similarities ({options.similarities})"
    mend = (
        "choose another conversion" if options.similarities else "correct it, or give --similarities reverse"
    )
    _refuse_cells(matrix, matrix.values < 0, f"negative; {mend}")
    _refuse_cells(matrix, matrix.values == np.inf, "infinite; leave the cell empty")
    rows, columns = matrix.row_ids.astype(TEXT).tolist(), _column_names(matrix)
    for labels in rows, columns:
        require_distinct(np.array(labels, TEXT), matrix.name)
    if set(rows) & set(columns):
        rows, columns = [f"row {each}" for each in rows], [f"column {each}" for each in columns]
    items = Items(ids=as_ids(rows + columns), name=matrix.name, reading=reading)
    return items, matrix.values, _cell_weights(options.weights, matrix) if options.has_weight_table else None


def _cell_weights(source: Any, table: Matrix) -> Array:
    weights = read_matrix(source)
    if weights.values.shape != table.values.shape:
        shapes = *weights.values.shape, *table.values.shape
        raise DataError(
            "{}: it has {:,} × {:,} weights for a table of {:,} × {:,}".format(weights.name, *shapes)
        )
    _refuse_cells(weights, (weights.values < 0) | (weights.values == np.inf), "no weight; give 0 or more")
    values = weights.values if table.ids is None else weights.values[_rows_of(weights, table.ids)]
    if table.names and weights.names:
        values = values[
            :, match_rows(as_ids(table.names), Items(ids=as_ids(weights.names), name=weights.name))
        ]
    return values
