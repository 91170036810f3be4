"""Node-link JSON, as networkx, D3, vis.js and graphology write it."""

import json
from typing import BinaryIO, NamedTuple

from mdscli.data import Input, Layout
from mdscli.files.column_names import renamed
from mdscli.files.graph_records import AttributedGraph, as_columns, from_attributed
from mdscli.files.graphs import AXES
from mdscli.files.networks import json_graphs
from mdscli.files.networks.json_graphs import Object, without
from mdscli.files.networks.placed_graphs import PlacedGraph, records
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions


class Parts(NamedTuple):
    """Where a file keeps its graph."""

    nodes: list[Object]
    edges: list[Object]
    id_key: str | None  # None where nodes are known only by their order
    end_keys: tuple[str, str]
    labels: list[str]
    ends: list[int]  # two for each edge
    ends_are_positions: bool  # as in D3 before version 4


def _id_key(nodes: list[Object]) -> str | None:
    for key in "id", "key":
        if all(key in node for node in nodes):
            return key
    names = {json_graphs.label(node["name"]) for node in nodes if "name" in node}
    return "name" if len(names) == len(nodes) else None


def _parts(document: object) -> Parts:
    if not isinstance(document, dict) or not document.keys() & {"edges", "links"} or "nodes" not in document:
        raise ValueError('it needs a list "nodes", and a list "edges" or "links"')
    nodes = json_graphs.objects(document["nodes"], "nodes")
    edges = json_graphs.objects(document.get("edges", document.get("links")), "edges")
    id_key = _id_key(nodes)
    labels = [json_graphs.label(node[id_key] if id_key else at) for at, node in enumerate(nodes)]
    end_keys = ("from", "to") if edges and "source" not in edges[0] else ("source", "target")
    ends = [edge.get(key) for edge in edges for key in end_keys]
    positions = [end for end in ends if type(end) is int and 0 <= end < len(nodes)]
    could_be_ids = id_key in ("id", "key") and not set(labels).isdisjoint(map(str, positions))
    are_positions = len(positions) == len(ends) and not could_be_ids
    if not are_positions:
        positions = json_graphs.positions_of_ends(ends, labels)
    return Parts(nodes, edges, id_key, end_keys, labels, positions, are_positions)


def _attributes(element: Object) -> Object:
    """Return the object that holds a vertex's or an edge's attributes. graphology nests it."""
    nested = element.get("attributes")
    return nested if isinstance(nested, dict) else element


def _direction(document: Object) -> bool | None:
    if "directed" in document:
        return bool(document["directed"])
    settings = document.get("options")
    return settings["type"] != "undirected" if isinstance(settings, dict) and "type" in settings else None


def read(source: Source, options: ReadOptions) -> Input:
    text, document = json_graphs.parse(source)
    try:
        parts = _parts(document)
    except ValueError as error:
        raise source.error(f"this JSON is no node-link graph: {error}") from None
    found = AttributedGraph(
        labels=parts.labels,
        ends=parts.ends,
        directed=_direction(document),
        vertices=as_columns([without(_attributes(node), parts.id_key or "") for node in parts.nodes]),
        edges=as_columns([without(_attributes(edge), *parts.end_keys) for edge in parts.edges]),
    )
    if document.get("multigraph"):
        found.edges.pop("key", None)  # it only tells parallel edges apart
    return from_attributed(found, options, source.name, "node-link JSON graph", document=("json", text))


def _new_document(placed: PlacedGraph) -> Object:
    ids = placed.graph.ids
    columns = {"source": ids[placed.edges.sources], "target": ids[placed.edges.targets]}
    columns |= renamed(placed.edges.attributes, ["source", "target", "key"])
    return {
        "directed": placed.directed,
        "multigraph": placed.has_repeats,
        "graph": {},
        "nodes": [{"id": node} for node in ids.tolist()],
        "edges": list(records(columns, len(placed.edges))),
    }


def _keep_vertices(parts: Parts, rows: dict[str, int]) -> None:
    """Remove the vertices that have no row, and their edges."""
    kept = [at for at, label in enumerate(parts.labels) if label in rows]
    renumbered = {old: new for new, old in enumerate(kept)}
    edges = []
    for edge, source, target in zip(parts.edges, parts.ends[::2], parts.ends[1::2], strict=True):
        if source in renumbered and target in renumbered:
            edges.append(edge)
            if parts.ends_are_positions:
                edge.update(zip(parts.end_keys, (renumbered[source], renumbered[target]), strict=True))
    parts.edges[:] = edges
    parts.nodes[:] = [parts.nodes[at] for at in kept]


def write_layout(layout: Layout, file: BinaryIO) -> None:
    placed = PlacedGraph(layout)
    placed.reserve("JSON")
    text = placed.own_text("json")
    document = json.loads(text) if text else _new_document(placed)
    parts = _parts(document)
    rows = placed.rows(text)
    axes = placed.axis_columns()
    columns = axes | placed.columns_to_add("json", [parts.id_key or "id", *AXES, *axes])
    added = list(records(columns, len(rows)))
    for label, node in zip(parts.labels, parts.nodes, strict=True):
        if label in rows:
            _attributes(node).pop("z", None)
            _attributes(node).update(added[rows[label]])
    _keep_vertices(parts, rows)
    json_graphs.write(document, file)
