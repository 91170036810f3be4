"""Inputs that are already in memory. pandas, networkx and scipy are known by their methods, not imported."""

from typing import Any

import numpy as np

from mdscli.data import Input, Items, Layout
from mdscli.errors import DataError
from mdscli.files.graphs import from_attributes, from_sparse
from mdscli.files.ids import as_ids, require_distinct
from mdscli.files.matrices import Matrix, from_array
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions


def as_text(data: Any, options: ReadOptions) -> Source | None:
    """A data frame or a list of labelled edges is read as the CSV file that it would be saved as."""
    if hasattr(data, "to_csv") and hasattr(data, "columns"):
        if (
            len(data.columns) > 8
            and all(dtype.kind in "biuf" for dtype in data.dtypes)
            and not options.columns
        ):
            return None
        has_ids = not np.array_equal(data.index, np.arange(len(data))) or list(data.index) == list(
            data.columns
        )
        return Source("data frame", data.to_csv(index=has_ids, index_label="", quoting=2).encode())
    return None


def _from_networkx(graph: Any, options: ReadOptions) -> Input:
    position = {vertex: at for at, vertex in enumerate(graph.nodes)}
    edges = list(graph.edges(data=True))
    keys = dict.fromkeys(key for edge in edges for key in edge[2])
    attributes = {str(key): [edge[2].get(key) for edge in edges] for key in keys}
    ends = np.array([(position[tail], position[head]) for tail, head, _ in edges])
    require_distinct(ids := as_ids(position), "graph")
    return from_attributes(ids, ends, attributes, options, "graph", "networkx graph")


def read(data: Any, options: ReadOptions) -> Input | Layout | Matrix:
    if isinstance(data, Items | Matrix):
        return data  # type: ignore[return-value]
    if hasattr(data, "tocoo"):
        if data.ndim != 2:
            raise DataError(f"expected a sparse matrix, not a sparse array of shape {data.shape}")
        if options.input_format in ("points", "layout"):
            return from_array(data.toarray(), "matrix", owned=True)
        return from_sparse(data.tocoo(), options, "matrix", "sparse matrix", 0)
    if hasattr(data, "nodes") and hasattr(data, "adj") and not hasattr(data, "columns"):
        return _from_networkx(data, options)
    if isinstance(data, dict):  # positions, as networkx gives them
        matrix = from_array(list(data.values()), "positions")
        matrix.ids = as_ids(data)
        return matrix
    matrix = from_array(data)
    if hasattr(data, "columns"):
        matrix.ids, matrix.names = as_ids(data.index), list(map(str, data.columns))
        if (
            set(data.index) == set(data.columns)
            and data.columns.is_unique
            and list(data.index) != list(data.columns)
        ):
            matrix.values, matrix.names = (
                matrix.values[:, data.columns.get_indexer(data.index)],
                list(map(str, data.index)),
            )
    return matrix
