"""The graphs of networkx and igraph. They are known by their methods, so neither library is imported."""

from collections.abc import Hashable
from typing import Any

from mdscli.data import Input
from mdscli.files.graph_records import AttributedGraph, as_column, as_columns, from_attributed, names_among
from mdscli.options.reading import ReadOptions


def _is_igraph(data: object) -> bool:
    return hasattr(type(data), "get_edgelist") and hasattr(type(data), "vcount")


def is_graph(data: object) -> bool:
    """Tell whether `data` is another library's graph."""
    return _is_igraph(data) or (hasattr(type(data), "is_multigraph") and hasattr(data, "nodes"))


def _from_networkx(graph: Any) -> AttributedGraph:
    position = {node: at for at, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    return AttributedGraph(
        labels=list(position),
        ends=[(position[source], position[target]) for source, target, _ in edges],
        directed=graph.is_directed(),
        vertices=as_columns(list(graph.nodes.values()), graph.graph.get("node_default")),
        edges=as_columns([record for _, _, record in edges], graph.graph.get("edge_default")),
    )


def from_igraph(graph: Any) -> AttributedGraph:
    """Describe an igraph graph, with its vertices numbered from 0."""
    return AttributedGraph(
        labels=range(graph.vcount()),
        ends=graph.get_edgelist(),
        directed=graph.is_directed(),
        vertices={name: as_column(graph.vs[name]) for name in graph.vs.attribute_names()},
        edges={name: as_column(graph.es[name]) for name in graph.es.attribute_names()},
    )


def read_graph(graph: Any, options: ReadOptions) -> Input:
    """Return the input that a graph object describes, with the caller's own nodes."""
    is_igraph = _is_igraph(graph)
    found = from_igraph(graph) if is_igraph else _from_networkx(graph)
    if is_igraph and names_among(found.vertices, "name"):
        found.labels = graph.vs["name"]
        del found.vertices["name"]
    nodes: list[Hashable] = list(found.labels)
    if len(set(map(str, nodes))) < len(nodes):  # such as 1 and "1"
        found.labels = list(map(repr, nodes))
    input = from_attributed(found, options, "graph", "igraph graph" if is_igraph else "networkx graph")
    input.nodes = nodes
    return input
