"""Inputs that are already in memory. pandas, networkx and scipy are known by their methods, not imported."""

import csv
import io
from typing import Any

import numpy as np

from mdscli.data import Input, Items, Layout
from mdscli.errors import DataError
from mdscli.files.graph_objects import is_graph, read_graph
from mdscli.files.graphs import from_sparse
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix, from_array
from mdscli.files.names import end_columns
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions


def _is_counted(index: Any) -> bool:
    return index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))


def as_text(data: Any, options: ReadOptions) -> Source | None:
    """A data frame or a list of labelled edges is read as the CSV file that it would be saved as."""
    if hasattr(data, "to_csv") and hasattr(data, "columns"):
        numeric = all(dtype.kind in "biuf" for dtype in data.dtypes)
        nameless = all(isinstance(name, int) for name in data.columns)
        if numeric and not options.columns and (nameless or set(data.columns) == set(data.index)):
            return None
        titles = list(map(str, data.columns))
        names_rows = end_columns(titles) or "id" in titles
        has_ids = not (_is_counted(data.index) or (names_rows and data.index.dtype.kind == "i"))
        text, name = data.to_csv(index=has_ids, index_label="", quoting=csv.QUOTE_NONNUMERIC), "data frame"
    elif (
        isinstance(data, list | tuple)
        and data
        and isinstance(data[0], list | tuple)
        and any(isinstance(cell, str) for cell in data[0])
    ):
        csv.writer(buffer := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(data)
        text, name = buffer.getvalue(), "list"
    else:
        return None
    source = Source(name, text.encode())
    source.has_header, source.delimiter = name != "list", ","
    return source


def read(data: Any, options: ReadOptions) -> Input | Layout | Matrix:
    if is_graph(data):
        return read_graph(data, options)
    options.refuse("columns", because="to an array")
    if isinstance(data, Items | Matrix):
        return data  # type: ignore[return-value]
    if hasattr(data, "tocoo"):
        if data.ndim != 2:
            raise DataError(f"expected a sparse matrix, not a sparse array of shape {data.shape}")
        if options.input_format in ("points", "layout"):
            return from_array(data.toarray(), "matrix", owned=True)
        return from_sparse(data.tocoo(), options, "matrix", "sparse matrix", first_id=0)
    if isinstance(data, dict):  # positions, as networkx gives them
        matrix = from_array(list(data.values()), "positions")
        matrix.ids = as_ids(data)
        return matrix
    matrix = from_array(data)
    if hasattr(data, "columns"):
        matrix.ids = None if _is_counted(data.index) else as_ids(data.index)
        matrix.names = list(map(str, data.columns))
        is_square = set(data.index) == set(data.columns) and data.columns.is_unique
        if is_square and list(data.index) != list(data.columns):
            matrix.values = matrix.values[:, data.columns.get_indexer(data.index)]
            matrix.names = list(map(str, data.index))
    return matrix
