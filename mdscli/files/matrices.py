"""Tables of numbers, and what they mean: distances, adjacency, edges, points or a layout."""

from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np

from mdscli.data import Array, Input, Layout, PointTable
from mdscli.errors import DataError, UsageError
from mdscli.files.distances import reserve_table, to_distances
from mdscli.files.graphs import Edges, could_be_lengths, from_edges
from mdscli.files.ids import factorize, numbered, quoted, require_distinct
from mdscli.options.reading import ReadOptions


@dataclass
class Matrix:
    values: Array  # (rows, columns) floats, NaN where a cell is empty
    ids: Array | None = None  # the rows' labels
    names: list[str] | None = None  # the columns'
    name: str = "input"
    first_id: int = 1  # of unlabelled rows: 1 in a text file, 0 in an array
    owned: bool = True  # false for a caller's array, which is never changed

    @property
    def row_ids(self) -> Array:
        return numbered(len(self.values), self.first_id) if self.ids is None else self.ids


def from_array(data: Any, name: str = "array", owned: bool = False) -> Matrix:
    try:
        values = data.astype(float).filled(np.nan) if hasattr(type(data), "filled") else np.asarray(data)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"it holds {values.dtype}")
        if values.dtype not in (np.float32, np.float64):
            values, owned = values.astype(float), True
    except (TypeError, ValueError) as error:
        raise DataError(f"{name}: expected a table of real numbers ({error})") from None
    if values.ndim not in (1, 2) or not values.size:
        raise DataError(f"{name}: expected a table of numbers, not an array of shape {values.shape}")
    return Matrix(values, name=name, first_id=0, owned=owned)


def _coordinates(matrix: Matrix) -> Array:
    values = np.ascontiguousarray(matrix.values.reshape(len(matrix.values), -1), float)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        item = f"row {row + matrix.first_id}" if matrix.ids is None else quoted(matrix.ids[row])
        axis = quoted(matrix.names[column]) if matrix.names else column + matrix.first_id
        fault = "is missing or NaN" if np.isnan(values[row, column]) else "is infinite"
        raise DataError(
            f"{matrix.name}: coordinate {axis} of {item} {fault}; every coordinate must be finite"
        )
    if matrix.ids is not None:
        require_distinct(matrix.ids, matrix.name)
        is_total = str(matrix.ids[-1]).lower().strip(":") in ("total", "totals", "sum", "grand total")
        if is_total and len(values) > 2 and np.allclose(values[:-1].sum(axis=0), values[-1], 1e-3, 0):
            raise DataError(f"{matrix.name}: the last row is the total of the others; remove it")
    return values


def to_layout(matrix: Matrix, **more: Any) -> Layout:
    has_ids = matrix.ids is not None
    return Layout(
        ids=matrix.row_ids,
        coordinates=_coordinates(matrix),
        has_ids=has_ids,
        name=matrix.name,
        reading="layout",
        **more,
    )


def to_points(matrix: Matrix, options: ReadOptions) -> PointTable:
    points, metric = _coordinates(matrix), (options.metric or "euclidean").lower()
    metric = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean"}.get(metric, metric)
    if metric != "euclidean":
        from scipy.spatial.distance import cdist

        try:
            cdist([[1, 2], [2, 1]], [[1, 1], [3, 5]], metric)
        except ValueError:
            raise UsageError(f"--metric must be one that scipy's cdist knows, not {metric!r}") from None
    reading = f"points with {points.shape[1]} features, {metric} distances"
    return PointTable(ids=matrix.row_ids, points=points, metric=metric, name=matrix.name, reading=reading)


def _square(matrix: Matrix) -> Matrix:
    """From the condensed form that scipy's `pdist` gives."""
    count = (1 + isqrt(1 + 8 * len(matrix.values))) // 2
    if count * (count - 1) // 2 != len(matrix.values):
        raise DataError(
            f"{matrix.name}: {len(matrix.values):,} values are not the pairs of any number of items"
        )
    reserve_table(matrix.name, count)
    from scipy.spatial.distance import squareform

    return Matrix(squareform(matrix.values, checks=False), name=matrix.name, first_id=matrix.first_id)


def _is_adjacency(matrix: Matrix, options: ReadOptions) -> bool:
    """Zeros off the diagonal are distances only between items that are alike."""
    if options.input_format or options.given("similarities", "symmetrize"):
        return options.input_format in ("adjacency", "edges")
    if options.edge_values:
        return True
    table, step = matrix.values, len(matrix.values) // 64 + 1
    sample = table[::step]
    zeros = (sample == 0) & (table[:, ::step].T == 0)
    zeros[np.arange(len(sample)), np.arange(0, len(table), step)] = False
    binary = all(((row == 0) | (row == 1) | np.isnan(row)).all() for row in table) and (table == 1).any()
    if binary and not zeros.any():
        return not np.array_equal(table, table.T)
    if not binary and 3 * zeros.sum() < zeros.size:
        return False
    twins = [(row * step, alike.argmax()) for row, alike in enumerate(zeros) if alike.any()]
    consistent = all(np.allclose(table[one], table[other], equal_nan=True) for one, other in twins)
    if not table.any() or consistent != binary:
        return bool(binary)
    raise DataError(
        f"{matrix.name}: its many zeros could be distances, or mean that there is no edge;"
        " give --input-format distances or --input-format adjacency"
    )


def _from_adjacency(matrix: Matrix, options: ReadOptions) -> Input:
    require_distinct(matrix.row_ids, matrix.name)
    first, second = np.nonzero((matrix.values != 0) & ~np.isnan(matrix.values))
    values = matrix.values[first, second].astype(float)
    edges = Edges(matrix.row_ids, first, second, values, "values", could_be_lengths(first, second, values))
    return from_edges(edges, options, matrix.name, "adjacency matrix")


def _from_edge_rows(matrix: Matrix, options: ReadOptions) -> Input:
    table = matrix.values
    has_ends = table.shape[1:] in [(2,), (3,)] and (np.abs(table[:, :2]) < 2**53).all()
    if not has_ends or (table[:, :2] % 1).any():
        raise DataError(
            f"{matrix.name}: an array of edges needs rows of two whole numbers and, at most, a value"
        )
    ids, ends = factorize(table[:, :2].astype(np.int64))
    edges = Edges(ids, ends[:, 0], ends[:, 1], are_lengths=True)
    if table.shape[1] == 3:
        edges.values, edges.values_name = table[:, 2], "column 3"
    return from_edges(edges, options, matrix.name, "edge list")


def interpret(matrix: Matrix, options: ReadOptions) -> Input | Layout:
    meaning = options.input_format
    if meaning == "layout":
        return to_layout(matrix)
    if meaning == "points":
        return to_points(matrix, options)
    if meaning in ("edges", "pairs") and matrix.values.shape[-1] <= 3:
        return _from_edge_rows(matrix, options)
    if matrix.values.ndim == 1:
        matrix = _square(matrix)
    elif matrix.values.shape[0] != matrix.values.shape[1]:
        if meaning is None:
            return to_layout(matrix)
        rows, columns = matrix.values.shape
        raise DataError(f"{matrix.name}: a table of {rows:,} rows and {columns:,} columns is not square")
    elif _is_adjacency(matrix, options):
        return _from_adjacency(matrix, options)
    return to_distances(
        matrix.values, matrix.row_ids, options, matrix.name, "distance table", owned=matrix.owned
    )
