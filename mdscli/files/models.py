"""The further inputs of models: sources, rectangular tables, weights, pins and external variables."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array, DistanceTable, Items, Layout, take_rows
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files.attributes import with_gaps
from mdscli.files.distances import from_similarities
from mdscli.files.ids import TEXT, are_numbered, as_ids, match_rows, numbered, require_distinct
from mdscli.files.matrices import Matrix
from mdscli.files.read import read_matrix, read_sources, read_weights, with_attributes
from mdscli.options.layout import LayoutOptions

MIN_NEW_SHARE = 1e-9  # of a variable's length, that earlier variables must leave unexplained


class Rectangle(NamedTuple):
    """The input of unfolding."""

    items: Items  # the rows, and then the columns
    dissimilarities: Array
    weights: Array | None


def _reordered(table: DistanceTable, ids: Array, rows: Array) -> DistanceTable:
    """Return the table with these rows and columns, under new ids. Row -1 is an item with only zeros."""
    if np.array_equal(rows, np.arange(len(table))):
        return replace(table, ids=ids)
    return replace(
        table,
        ids=ids,
        distances=np.where(np.minimum.outer(rows, rows) < 0, 0, table.distances[np.ix_(rows, rows)]),
        attributes=take_rows(table.attributes, rows),
        nodes=None if table.nodes is None else [table.nodes[row] for row in rows],
    )


def _named_tables(source: Any, options: LayoutOptions) -> list[tuple[str, DistanceTable]]:
    if isinstance(source, dict):
        return [
            (str(label), replace(table, name=str(label)))
            for label, part in source.items()
            for table in read_sources(part, options).values()
        ]
    is_several = isinstance(source, list | tuple) or getattr(source, "ndim", 0) == 3
    return [
        named
        for part in (source if is_several else [source])
        for named in read_sources(part, options).items()
    ]


def read_all_sources(source: Any, options: LayoutOptions) -> dict[str, DistanceTable]:
    """Return the tables of a long file, a stack, a list or a dictionary, all in the order of the first."""
    found = _named_tables(source, options)
    if len(found) < 2:
        raise UsageError(
            f"--model {options.model} needs two or more tables, or one file of source, two items and distance"
        )
    if len({name for name, _ in found}) < len(found):
        paths_differ = len({table.name for _, table in found}) == len(found)
        names = [
            table.name if paths_differ else f"{name} {number}"
            for number, (name, table) in enumerate(found, 1)
        ]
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


def _column_names(matrix: Matrix) -> list[str]:
    return matrix.names or list(map(str, numbered(matrix.values.shape[1], matrix.first_id)))


def refuse_cells(matrix: Matrix, faults: Array, fault: str) -> None:
    if faults.any():
        row, column = np.argwhere(faults)[0]
        cell = f"row {quoted(matrix.row_ids[row])}, column {quoted(_column_names(matrix)[column])}"
        raise DataError(f"{matrix.name}: the value in {cell} is {fault}")


def _rows_of(matrix: Matrix, ids: Array) -> Array:
    labels = Layout(
        ids=matrix.row_ids,
        name=matrix.name,
        coordinates=matrix.values,
        has_ids=matrix.ids is not None,
        attributes=matrix.attributes,
    )
    return match_rows(ids, labels)


def read_variables(source: Any, items: Items, options: LayoutOptions) -> tuple[list[str], Array]:
    """Return the names of the external variables, and their centred values in the order of `items`."""
    matrix = read_matrix(source)
    refuse_cells(matrix, ~np.isfinite(matrix.values), "missing or infinite; fill it in, or drop the column")
    values = matrix.values[_rows_of(matrix, items.ids)]
    names = _column_names(matrix)
    if options.dim > len(names) or (options.constraint == "diagonal" and options.dim < len(names)):
        raise UsageError(
            f"--constraint {options.constraint} cannot make --dim {options.dim} from the {len(names)} in"
            f" --external; give --dim {len(names)}"
        )
    is_constant = np.ptp(values, axis=0) == 0
    if is_constant.any():
        raise DataError(
            f"{matrix.name}: the column {quoted(names[is_constant.argmax()])} is constant; drop it"
        )
    values = values - values.mean(axis=0)
    is_new = np.abs(np.linalg.qr(values / np.linalg.norm(values, axis=0)).R.diagonal()) > MIN_NEW_SHARE
    if options.constraint == "linear" and not is_new.all():
        mixed = quoted(names[is_new.argmin()])
        raise DataError(f"{matrix.name}: the column {mixed} is a mixture of earlier ones; drop it")
    return names, values


def read_rectangle(source: Any, options: LayoutOptions) -> Rectangle:
    """Return a table whose rows and columns are both items, with any table of weights."""
    if isinstance(source, list | tuple) and source and not np.ndim(source[0]):
        raise UsageError(f"--model unfolding takes one table, not {len(source)} inputs")
    options.refuse("clip_negative", "largest_component", because="to --model unfolding")
    matrix = read_matrix(source, options)
    reading = "table of {:,} rows and {:,} columns".format(*matrix.values.shape)
    hint = "correct it, or give --similarities reverse"
    if options.similarities:
        matrix = replace(matrix, values=from_similarities(matrix.values.copy(), options.similarities))
        reading += f", from similarities ({options.similarities})"
        hint = "choose another conversion"
    refuse_cells(matrix, matrix.values < 0, f"negative; {hint}")
    refuse_cells(matrix, matrix.values == np.inf, "infinite; leave the cell empty")
    items = Items(ids=_ids_of_both_sides(matrix), name=matrix.name, reading=reading + matrix.details)
    rows = np.arange(len(items))
    rows[len(matrix.values) :] = -1  # the columns have none of the rows' attributes
    items.attributes = {name: with_gaps(column, rows) for name, column in matrix.attributes.items()}
    weights = _cell_weights(options.weights, matrix) if options.has_weight_table else None
    return Rectangle(with_attributes(items, options.attributes), matrix.values, weights)


def _ids_of_both_sides(matrix: Matrix) -> Array:
    rows = matrix.row_ids.astype(TEXT).tolist()
    columns = _column_names(matrix)
    for labels in rows, columns:
        require_distinct(np.array(labels, TEXT), matrix.name)
    if set(rows).isdisjoint(columns):
        return as_ids(rows + columns)
    return as_ids([f"row {label}" for label in rows] + [f"column {label}" for label in columns])


def _cell_weights(source: Any, table: Matrix) -> Array:
    weights = read_matrix(source)
    if weights.values.shape != table.values.shape:
        shapes = *weights.values.shape, *table.values.shape
        raise DataError(
            "{}: it has {:,} × {:,} weights for a table of {:,} × {:,}".format(weights.name, *shapes)
        )
    refuse_cells(weights, (weights.values < 0) | (weights.values == np.inf), "no weight; give 0 or more")
    values = weights.values if table.ids is None else weights.values[_rows_of(weights, table.ids)]
    if table.names and weights.names:
        columns = Items(ids=as_ids(weights.names), name=weights.name)
        values = values[:, match_rows(as_ids(table.names), columns)]
    return values
