"""Inputs that are already in memory. Their libraries are known by their methods, and not imported."""

from collections.abc import Mapping, Sequence
from itertools import islice
from numbers import Integral, Number
from typing import Any

import numpy as np

from mdscli.data import Input, Items, Layout
from mdscli.errors import DataError, UsageError
from mdscli.files.delimited.spec import Purpose
from mdscli.files.delimited.typed import (
    TypedTable,
    counts_rows,
    from_columns,
    from_frame,
    from_records,
    from_rows,
)
from mdscli.files.graph_objects import is_graph, read_graph
from mdscli.files.graphs import from_sparse
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix, from_array
from mdscli.files.names import JUDGED_COLUMNS, end_columns
from mdscli.files.points import from_cells
from mdscli.options.base import describe_value
from mdscli.options.reading import ReadOptions


def _is_pandas_frame(data: object) -> bool:
    return hasattr(type(data), "iloc") and hasattr(type(data), "columns")


def _is_plain_matrix(frame: Any) -> bool:
    """Tell whether a data frame holds only numbers, under no names or under the labels of its rows."""
    is_numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)
    is_nameless = all(isinstance(name, Integral) for name in frame.columns)
    return is_numeric and frame.index.nlevels == 1 and (is_nameless or set(frame.columns) == set(frame.index))


def unpacked(data: Any) -> Any:
    """Return edges in a rarer container as a list or a data frame, and all else as it is."""
    if hasattr(type(data), "iloc") and data.ndim == 1 and data.index.nlevels > 1:  # a stacked square
        return data.to_frame()
    if isinstance(data, np.ndarray) and data.dtype.kind in "UT" and data.shape[1:] == (2,):
        return data.tolist()
    if type(data).__module__ == "networkx.classes.reportviews":  # such as `graph.edges`
        return list(data)
    if isinstance(data, Mapping) and data and all(map(_is_pair_with_value, data.items())):
        return [(*pair, value) for pair, value in data.items()]
    return data


def _is_pair_with_value(entry: tuple[object, object]) -> bool:
    key, value = entry
    return isinstance(key, tuple) and len(key) == 2 and isinstance(value, Number)


def _names_ends(data: object) -> bool:
    return isinstance(data, Mapping) and bool(end_columns(list(map(str, islice(data, JUDGED_COLUMNS)))))


def as_table(data: Any, options: ReadOptions, purpose: Purpose) -> TypedTable | None:
    """Return a data frame or a list of rows as typed columns, unless it is just an array of numbers."""
    if isinstance(data, np.ndarray) and data.ndim == 1 and data.dtype.names:
        return from_columns({name: data[name].tolist() for name in data.dtype.names}, "array")
    if purpose is Purpose.INPUT and _names_ends(data):
        return from_columns(data, "dictionary")
    if _is_pandas_frame(data):
        has_roles = options.given("columns", "drop_columns", "id_column") or purpose is Purpose.COLUMNS
        return None if _is_plain_matrix(data) and not has_roles else from_frame(data)
    if hasattr(type(data), "__arrow_c_stream__") and hasattr(type(data), "schema"):
        from mdscli.files.delimited.arrow_tables import from_stream

        return from_stream(data)
    is_list = isinstance(data, list | tuple) and len(data) > 0
    if is_list and all(isinstance(row, Mapping) for row in data):
        return from_records(data)
    if not is_list or not all(isinstance(row, list | tuple) and row for row in data):
        return None
    has_labels = not all(cell is None or isinstance(cell, Number) for cell in data[0])
    return from_rows(data) if has_labels or _are_numeric_edges(data, options, purpose) else None


def _are_numeric_edges(rows: Sequence[Sequence[Any]], options: ReadOptions, purpose: Purpose) -> bool:
    """Tell whether rows of numbers are two integers and perhaps a value, where no other reading fits."""
    width = len(rows[0])
    if width not in (2, 3) or options.input_format not in (None, "edges", "pairs"):
        return False
    if not all(
        len(row) == width and isinstance(row[0], Integral) and isinstance(row[1], Integral) for row in rows
    ):
        return False
    if options.input_format:
        return True
    if options.wants_rows or purpose not in (Purpose.INPUT, Purpose.ANY):
        return False
    if len(rows) != width:
        return True
    has_zero_diagonal = not any(rows[index][index] for index in range(width))
    is_square = has_zero_diagonal or bool(options.given("similarities", "symmetrize"))
    return isinstance(rows[0], tuple) and not is_square


def read(data: Any, options: ReadOptions) -> Input | Layout | Matrix:
    """Return an object that is no table of typed columns."""
    if is_graph(data):
        return read_graph(data, options)
    options.refuse("columns", because="to an array")
    if isinstance(data, Items | Matrix):
        return data  # type: ignore[return-value]
    if hasattr(data, "tocoo"):
        return _from_sparse(data, options)
    if isinstance(data, Mapping):  # positions, as networkx gives them
        return _from_positions(data)
    if _is_pandas_frame(data):
        return _from_numeric_frame(data)
    if hasattr(type(data), "redundant_form"):  # scikit-bio's distance matrices
        matrix = _labelled(from_array(data.redundant_form(), "distance matrix"), list(data.ids))
        matrix.distances_form = "distance table"
        return matrix
    is_array_like = isinstance(data, Sequence) or hasattr(data, "__array__")
    if not is_array_like or isinstance(data, bytes | bytearray | np.generic):
        raise UsageError(f"expected a path, an array, a data frame or a graph, not {describe_value(data)}")
    return from_array(data)


def _labelled(matrix: Matrix, nodes: list[Any]) -> Matrix:
    matrix.ids = as_ids(nodes)
    matrix.nodes = nodes
    return matrix


def _from_positions(positions: Mapping[Any, Any]) -> Matrix:
    try:
        matrix = from_array(list(positions.values()), "positions")
    except DataError:
        raise DataError(
            "a dictionary must give each item as many coordinates;"
            " for other ones, pass networkx.Graph(neighbours) or pandas.DataFrame(columns)"
        ) from None
    return _labelled(matrix, list(positions))


def _from_sparse(data: Any, options: ReadOptions) -> Input | Matrix:
    if data.ndim != 2:
        raise DataError(f"expected a sparse matrix, not a sparse array of shape {data.shape}")
    if not options.wants_rows:
        return from_sparse(data.tocoo(), options, "matrix", "sparse matrix", first_id=0)
    if options.input_format == "layout" or data.dtype.kind not in "biuf" or 0 in data.shape:
        return from_array(data.toarray(), "matrix", owned=True)
    cells = data.tocoo()
    return Matrix(from_cells(cells.shape, cells.coords, cells.data, "matrix"), name="matrix", first_id=0)


def _from_numeric_frame(frame: Any) -> Matrix:
    is_square = set(frame.index) == set(frame.columns) and frame.columns.is_unique
    if is_square and list(frame.index) != list(frame.columns):
        frame = frame[list(frame.index)]
    matrix = from_array(frame, "data frame")
    matrix.names = list(map(str, frame.columns))
    return matrix if counts_rows(frame.index) else _labelled(matrix, list(frame.index))
