"""Graphs that are already in memory. Their libraries are known by their methods, and not imported."""

from typing import Any

import numpy as np

from mdscli.data import Input
from mdscli.files.graphs import from_attributes
from mdscli.files.ids import as_ids, require_distinct
from mdscli.options.reading import ReadOptions


def is_graph(data: Any) -> bool:
    """Tell whether `data` is another library's graph."""
    return hasattr(data, "nodes") and hasattr(data, "adj") and not hasattr(data, "columns")


def read_graph(graph: Any, options: ReadOptions) -> Input:
    """Return the input that a graph object describes."""
    position = {vertex: at for at, vertex in enumerate(graph.nodes)}
    edges = list(graph.edges(data=True))
    keys = dict.fromkeys(key for edge in edges for key in edge[2])
    attributes = {str(key): [edge[2].get(key) for edge in edges] for key in keys}
    ends = np.array([(position[tail], position[head]) for tail, head, _ in edges])
    require_distinct(ids := as_ids(position), "graph")
    return from_attributes(ids, ends, attributes, options, "graph", "networkx graph")
