"""Read GraphML, as igraph, networkx, Gephi, Cytoscape and yEd write it.

The nodes and edges are taken out of the tree as it grows, which saves most of its time and memory.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from mdscli.data import Columns, Input
from mdscli.files.graph_records import (
    FILE_ID,
    AttributedGraph,
    as_column,
    from_attributed,
    names_among,
    reserve_columns,
)
from mdscli.files.networks import xml_graphs
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"


class _Key(NamedTuple):
    """The declaration of an attribute."""

    id: str | None
    scope: str
    name: str
    convert: Callable[[str], Any]
    default: Any


class _Cells:
    """The values of the nodes, or of the edges, still as text."""

    def __init__(self, scope: str) -> None:
        self.scope = scope
        self.count = 0
        self.by_key: dict[str | None, dict[int, str | Element]] = defaultdict(dict)  # and then by row

    def add(self, elements: list[Element], data_tag: str) -> None:
        for row, element in enumerate(elements, self.count):
            for data in element:
                if data.tag == data_tag:
                    self.by_key[data.get("key")][row] = data if len(data) else data.text or ""
        self.count += len(elements)

    def columns(self, keys: list[_Key], count: int, reader: Any) -> Columns:
        """Return `count` rows. Keys may share a name, as from networkx, or an id, as from Cytoscape."""
        own = [key for key in keys if key.scope in (self.scope, "all")]
        key_of = {key.id: key for key in keys + own}
        values: dict[str, dict[int, Any]] = defaultdict(dict)
        for key_id, cells in self.by_key.items():
            if key_id not in key_of:
                raise ValueError(f"it has data for the key {key_id}, which it does not declare")
            key = key_of[key_id]
            for row, cell in cells.items():
                if isinstance(cell, str):
                    values[key.name][row] = cell and key.convert(cell)
                else:
                    for name, value in _drawing(cell, reader).items():
                        values[name][row] = value
        defaults = {key.name: key.default for key in own if key.default is not None}
        names = dict.fromkeys([*values, *defaults])
        reserve_columns(len(names), count)
        columns = {
            name: [values[name].get(row, defaults.get(name)) for row in range(count)] for name in names
        }
        return {name: as_column(cells) for name, cells in columns.items() if cells.count(None) < count}


def _drawing(data: Element, reader: Any) -> dict[str, Any]:
    """Return the label, shape and position that networkx finds in one of yEd's drawings."""
    holder = Element("node")
    holder.append(data)
    data.tag = f"{{{NAMESPACE}}}data"
    return reader.decode_data_elements({data.get("key"): {"name": "", "type": str}}, holder)


def _declared(key: Element, reader: Any) -> _Key:
    """Read a key, with the types that networkx knows. GraphML lets it leave all but its id unsaid."""
    kind = reader.python_type[key.get("attr.type", "string")]
    convert = (lambda text: reader.convert_bool[text.lower()]) if kind is bool else kind
    name = key.get("yfiles.type") or key.get("attr.name", key.get("id", ""))
    default = key.findtext("default", "").strip()
    return _Key(key.get("id"), key.get("for", "all"), name, convert, convert(default) if default else None)


class _Contents:
    """What has been taken out of the tree so far."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.ends: list[str] = []
        self.directions: set[str | None] = set()  # None where an edge does not say
        self.node_cells = _Cells("node")
        self.edge_cells = _Cells("edge")

    def take(self, graph: Element, count: int, prefix: str) -> None:
        """Take the first `count` children of the graph, with any graphs that are nested in them."""
        part = Element("graph")
        part.extend(graph[:count])
        del graph[:count]
        xml_graphs.require_shallow(part)
        if next(part.iter(prefix + "hyperedge"), None) is not None:
            raise ValueError("it has hyperedges, which mdscli does not read; give each a vertex of its own")
        nodes = list(part.iter(prefix + "node"))
        edges = list(part.iter(prefix + "edge"))
        ids, ends = xml_graphs.ids_of(nodes, edges)
        self.ids += ids
        self.ends += ends
        self.directions.update(edge.get("directed") for edge in edges)
        self.node_cells.add(nodes, prefix + "data")
        self.edge_cells.add(edges, prefix + "data")

    def is_directed(self, graph: Element) -> bool:
        """A graph with edges of both kinds counts as directed."""
        has_default = None in self.directions or not self.directions
        return "true" in self.directions or (has_default and graph.get("edgedefault") == "directed")


def _scan(text: bytes) -> tuple[Element, _Contents]:
    """Return the tree with an empty graph, and what that graph held."""
    contents = _Contents()
    for root in xml_graphs.parse_in_parts(text):
        prefix = xml_graphs.namespace_prefix(root)
        graph = root.find(prefix + "graph")
        if graph is not None and len(graph) > 1:
            contents.take(graph, len(graph) - 1, prefix)  # the last child may be unfinished
    if graph is not None:
        contents.take(graph, len(graph), prefix)
    return xml_graphs.unqualified(root), contents


def _read_graph(text: bytes, networkx: Any) -> AttributedGraph:
    root, contents = _scan(text)
    graph = xml_graphs.only_graph(root)
    labels, ends = xml_graphs.labels_and_ends(contents.ids, contents.ends)
    reader = networkx.readwrite.graphml.GraphMLReader()
    keys = [_declared(key, reader) for key in root.findall("key")]
    vertices = contents.node_cells.columns(keys, len(labels), reader)
    edges = contents.edge_cells.columns(keys, len(ends) // 2, reader)
    ids_are_counted = labels == [f"n{at}" for at in range(len(labels))]  # as by igraph and yEd
    names = names_among(vertices, "label", "name", "id")
    if names and ids_are_counted and graph.get("parse.nodeids") != "free":
        vertices[FILE_ID] = as_column(labels)
        labels = names
    return AttributedGraph(
        labels=labels, ends=ends, directed=contents.is_directed(graph), vertices=vertices, edges=edges
    )


def read(source: Source, options: ReadOptions) -> Input:
    text = source.text(growth=xml_graphs.TREE_GROWTH)
    with xml_graphs.reading(source, "GraphML") as networkx:
        found = _read_graph(text, networkx)
    return from_attributed(found, options, source.name, "GraphML graph", document=("graphml", text))
