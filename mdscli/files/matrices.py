"""Tables of numbers, and what they mean: distances, adjacency, edges, points or a layout."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from math import isqrt
from typing import Any

import numpy as np

from mdscli.data import Array, Columns, Features, Input, Layout, PointTable
from mdscli.errors import DataError, quoted
from mdscli.files import metrics, points
from mdscli.files.distances import reserve_table, to_distances
from mdscli.files.graphs import AXES, Edges, could_be_lengths, from_edges
from mdscli.files.ids import MAX_EXACT_INTEGER, TEXT, as_ids, factorize, numbered, require_distinct
from mdscli.files.questions import Choice, question
from mdscli.options.reading import ReadOptions

JUDGED_ROWS = 64  # of a square, to tell distances from adjacency
_TOTALS = ("total", "totals", "sum", "grand total")


@dataclass(eq=False)
class Matrix:
    """Numbers whose meaning is still open."""

    values: Any  # (rows, columns) floats, NaN where a cell is empty; sparse only if the rows are points
    ids: Array | None = None  # the rows' labels
    names: list[str] | None = None  # the columns'
    name: str = "input"
    first_id: int = 1  # of unlabelled rows: 1 in a text file, 0 in an array
    owned: bool = True  # false for a caller's array, which is never changed
    attributes: Columns = field(default_factory=dict)
    nodes: list[Hashable] | None = None
    details: str = ""  # how its columns were read, as the end of a `reading`
    distances_form: str | None = None  # the name of its format, if that holds nothing but distances
    categories: dict[int, list[str]] = field(default_factory=dict)  # as in a PointTable

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def row_ids(self) -> Array:
        return numbered(self.values.shape[0], self.first_id) if self.ids is None else self.ids


def from_array(data: Any, name: str = "array", owned: bool = False) -> Matrix:
    """Return anything that numpy takes for a table of numbers. A masked cell is a gap."""
    try:
        values = data.astype(float).filled(np.nan) if hasattr(type(data), "filled") else np.asarray(data)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"it holds {values.dtype}")
        if values.dtype not in (np.float32, np.float64):
            values = values.astype(float)
            owned = True
    except (TypeError, ValueError) as error:
        raise DataError(f"{name}: expected a table of real numbers ({error})") from None
    if values.ndim not in (1, 2) or not values.size:
        raise DataError(f"{name}: expected a table of numbers, not an array of shape {values.shape}")
    return Matrix(values, name=name, first_id=0, owned=owned)


def transposed(matrix: Matrix) -> Matrix:
    """Return the table with its columns as the items. What it said of its rows is dropped."""
    values = matrix.values
    return Matrix(
        values.T.tocsr() if matrix.is_sparse else values.reshape(len(values), -1).T,
        ids=as_ids(matrix.names) if matrix.names else None,
        names=None if matrix.ids is None else matrix.ids.astype(TEXT).tolist(),
        name=matrix.name,
        first_id=matrix.first_id,
        owned=matrix.owned,
        details=", transposed",
    )


def _as_rows(matrix: Matrix) -> Array:
    return np.ascontiguousarray(matrix.values.reshape(len(matrix.values), -1), float)


def _check_cells(matrix: Matrix, values: Array, noun: str, if_missing: str | None) -> None:
    """Refuse a value that is not finite. The `noun` says what a column is.

    `if_missing` is the remedy for a gap, or None where gaps are allowed.
    """
    is_faulty = np.isinf(values) if if_missing is None else ~np.isfinite(values)
    if is_faulty.any():
        row, column = np.argwhere(is_faulty)[0]
        item = f"row {row + matrix.first_id}" if matrix.ids is None else quoted(matrix.ids[row])
        axis = quoted(matrix.names[column]) if matrix.names else column + matrix.first_id
        fault = f"is missing or NaN; {if_missing}" if np.isnan(values[row, column]) else "is infinite"
        raise DataError(f"{matrix.name}: {noun} {axis} of {item} {fault}")


def _check_ids(matrix: Matrix, values: Features, if_repeated: str = "") -> None:
    if matrix.ids is not None:
        require_distinct(matrix.ids, matrix.name, if_repeated)
        if _ends_in_total(str(matrix.ids[-1]), values):
            raise DataError(f"{matrix.name}: the last row is the total of the others; remove it")


def _ends_in_total(last_label: str, rows: Features) -> bool:
    if last_label.lower().strip(":") not in _TOTALS or rows.shape[0] <= 2:
        return False
    return np.allclose(rows[:-1].sum(axis=0), rows[-1:].sum(axis=0), rtol=1e-3, atol=0)


def _on_named_axes(matrix: Matrix) -> Matrix:
    """Put columns that are named x, y or z in those places, with gaps for any axis that they skip."""
    titles = [name.lower() for name in matrix.names or []]
    if not titles or len(set(titles) & set(AXES)) < len(titles):
        return matrix
    axes = [AXES.index(title) for title in titles]
    values = np.full((len(matrix.values), max(axes) + 1), np.nan)
    values[:, axes] = matrix.values
    return replace(matrix, values=values, names=list(AXES))


def to_layout(matrix: Matrix, *, allows_gaps: bool = False, **more: Any) -> Layout:
    """Return the rows as positions. Further keywords are fields of the layout."""
    if allows_gaps:
        matrix = _on_named_axes(matrix)
    coordinates = _as_rows(matrix)
    _check_cells(
        matrix, coordinates, "coordinate", None if allows_gaps else "every coordinate must be finite"
    )
    _check_ids(matrix, coordinates)
    return Layout(
        ids=matrix.row_ids,
        coordinates=coordinates,
        has_ids=matrix.ids is not None,
        name=matrix.name,
        reading="layout",
        **{"attributes": matrix.attributes, "nodes": matrix.nodes, **more},
    )


def to_points(matrix: Matrix, options: ReadOptions) -> PointTable:
    if options.input_format == "counts" and not matrix.is_sparse:
        is_zero = np.isnan(matrix.values)
        if matrix.categories:
            is_zero[:, list(matrix.categories)] = False  # Their code 0 is a category like any other.
        matrix = replace(matrix, values=np.where(is_zero, 0, matrix.values))
    if options.transpose:
        matrix = transposed(matrix)
    values = matrix.values if matrix.is_sparse else _as_rows(matrix)
    with np.errstate(all="ignore"):
        is_whole = matrix.is_sparse or np.isfinite(values.sum())  # That is quicker than a test of each cell.
    if not is_whole:
        _check_cells(matrix, values, "feature", if_missing=None)
    _check_ids(matrix, values, if_repeated=", or give --id-column or --no-ids")
    if matrix.names and _ends_in_total(matrix.names[-1], values.T):
        raise DataError(
            f"{matrix.name}: the feature {quoted(matrix.names[-1])} is the total of the others;"
            " remove it, or give --drop-columns"
        )
    table = PointTable(
        ids=matrix.row_ids,
        points=values,
        feature_names=matrix.names,
        categories=matrix.categories,
        standardize=metrics.standardizations(options.standardize),
        metric=metrics.full_name(options.metric),
        name=matrix.name,
        attributes=matrix.attributes,
        nodes=matrix.nodes,
    )
    table.reading = points.describe_points(table) + matrix.details
    points.check_categories(table)
    if not is_whole and np.isnan(values).any():
        points.check_missing_cells(table, options)
    return table


def _from_condensed(matrix: Matrix) -> Matrix:
    """Return the square of the condensed form that scipy's `pdist` gives."""
    pairs = len(matrix.values)
    count = (1 + isqrt(1 + 8 * pairs)) // 2
    if count * (count - 1) // 2 != pairs:
        raise DataError(f"{matrix.name}: {pairs:,} values are not the pairs of any number of items")
    reserve_table(matrix.name, count)
    from scipy.spatial.distance import squareform

    return Matrix(squareform(matrix.values, checks=False), name=matrix.name, first_id=matrix.first_id)


def _is_adjacency(matrix: Matrix, options: ReadOptions) -> bool:
    """Zeros off the diagonal are distances only between items that are alike."""
    if options.input_format or options.given("similarities", "symmetrize", "clip_negative"):
        return options.input_format in ("adjacency", "edges")
    if options.edge_values:
        return True
    if matrix.distances_form:
        return False
    table = matrix.values
    step = len(table) // JUDGED_ROWS + 1
    sample = table[::step]
    zeros = (sample == 0) & (table[:, ::step].T == 0)
    zeros[np.arange(len(sample)), np.arange(0, len(table), step)] = False
    is_binary = all(((row == 0) | (row == 1) | np.isnan(row)).all() for row in table) and (table == 1).any()
    if is_binary and not zeros.any():
        return not np.array_equal(table, table.T)
    if not is_binary and 3 * zeros.sum() < zeros.size:
        return False
    twins = [(row * step, alike.argmax()) for row, alike in enumerate(zeros) if alike.any()]
    twins_agree = all(np.allclose(table[one], table[other], equal_nan=True) for one, other in twins)
    if not table.any() or twins_agree != is_binary:
        return bool(is_binary)
    raise question(
        f"{matrix.name}: its many zeros could be distances, or mean that there is no edge",
        [
            Choice(["--input-format", "distances"], "0 is a distance"),
            Choice(["--input-format", "adjacency"], "0 means no edge"),
        ],
    )


def _from_adjacency(matrix: Matrix, options: ReadOptions) -> Input:
    require_distinct(matrix.row_ids, matrix.name)
    first, second = np.nonzero((matrix.values != 0) & ~np.isnan(matrix.values))
    values = matrix.values[first, second].astype(float)
    are_lengths = could_be_lengths(first, second, values)
    edges = Edges(matrix.row_ids, first, second, values, "values", are_lengths, is_matrix=True)
    return from_edges(edges, options, matrix.name, "adjacency matrix")


def _from_edge_rows(matrix: Matrix, options: ReadOptions) -> Input:
    table = matrix.values
    has_ends = table.shape[1:] in [(2,), (3,)] and (np.abs(table[:, :2]) < MAX_EXACT_INTEGER).all()
    if not has_ends or (table[:, :2] % 1).any():
        raise DataError(
            f"{matrix.name}: an array of edges needs rows of two whole numbers and, at most, a value"
        )
    ids, ends = factorize(table[:, :2].astype(np.int64))
    edges = Edges(ids, ends[:, 0], ends[:, 1], are_lengths=True)
    if table.shape[1] == 3:
        edges.values = table[:, 2].copy()
        edges.values_name = "column 3"
    return from_edges(edges, options, matrix.name, "edge list")


def _looks_like_distances(matrix: Matrix) -> bool:
    corner = matrix.values[:JUDGED_ROWS, :JUDGED_ROWS] if matrix.values.ndim == 2 else matrix.values
    is_square = matrix.values.shape == (len(matrix.values),) * 2
    return is_square and not corner.diagonal().any() and np.allclose(corner, corner.T, equal_nan=True)


def holds_points(matrix: Matrix, options: ReadOptions) -> bool:
    """Tell whether the options say that the rows are points. `--metric` does, unless they are distances."""
    if options.input_format:
        return options.input_format in ("points", "counts")
    if options.transpose or matrix.is_sparse:
        return True
    return options.measures_rows and not _looks_like_distances(matrix)


def interpret(matrix: Matrix, options: ReadOptions) -> Input | Layout:
    """Return what the numbers mean, by the options or else by their shape."""
    meaning = options.input_format
    if meaning == "layout":
        return to_layout(transposed(matrix) if options.transpose else matrix, allows_gaps=options.allows_gaps)
    if holds_points(matrix, options):
        return to_points(matrix, options)
    if meaning in ("edges", "pairs") and matrix.values.shape[-1] <= 3 and not matrix.distances_form:
        return _from_edge_rows(matrix, options)
    if matrix.values.ndim == 1:
        matrix = _from_condensed(matrix)
    rows, columns = matrix.values.shape
    if rows != columns:
        if meaning is None:
            return to_layout(matrix)
        raise DataError(f"{matrix.name}: a table of {rows:,} rows and {columns:,} columns is not square")
    found: Input
    if _is_adjacency(matrix, options):
        found = _from_adjacency(matrix, options)
    else:
        form = matrix.distances_form or "distance table"
        found = to_distances(matrix.values, matrix.row_ids, options, matrix.name, form, owned=matrix.owned)
    found.attributes = matrix.attributes
    found.nodes = matrix.nodes
    found.reading += matrix.details
    return found
