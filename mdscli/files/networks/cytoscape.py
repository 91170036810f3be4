"""Cytoscape JSON, as Cytoscape, Cytoscape.js and networkx write it."""

import json
from typing import Any, BinaryIO

from mdscli.data import Input, Layout
from mdscli.files.column_names import coordinate_columns, renamed
from mdscli.files.graph_records import AttributedGraph, as_columns, as_positions, from_attributed
from mdscli.files.graphs import AXES
from mdscli.files.networks import json_graphs
from mdscli.files.networks.json_graphs import Object, label, without
from mdscli.files.networks.placed_graphs import PlacedGraph, records
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

SCALE = "pixels_per_unit"  # our note in a network's data, by which positions read back in the input's units


def _normalised(document: Any) -> Object:
    """Return the file in one form: nodes and edges apart under `elements`, and `data` as an object."""
    document = document if isinstance(document, dict) else {"elements": document}
    elements = document.get("elements")
    if isinstance(elements, dict):
        nodes = json_graphs.objects(elements.get("nodes", []), "nodes")
        edges = json_graphs.objects(elements.get("edges", []), "edges")
        json_graphs.objects([element.get("data") for element in nodes + edges], "elements' data")
    else:
        elements = json_graphs.objects(elements, "elements")
        json_graphs.objects([element.get("data") for element in elements], "elements' data")
        nodes = []
        edges = []
        for element in elements:
            is_edge = element.get("group") != "nodes" and {"source", "target"} <= element["data"].keys()
            (edges if is_edge else nodes).append(element)
    if any("id" not in node["data"] for node in nodes):
        raise ValueError("a node has no id")
    about = dict(document.get("data") or {})  # networkx writes a list of pairs
    return document | {"data": about, "elements": {"nodes": nodes, "edges": edges}}


def _position(node: Object) -> list[Any]:
    position = node.get("position")
    return [position.get(axis) for axis in AXES] if isinstance(position, dict) else []


def _describe(document: Object) -> AttributedGraph:
    nodes, edges = document["elements"]["nodes"], document["elements"]["edges"]
    labels = [label(node["data"]["id"]) for node in nodes]
    ends = [edge["data"].get(end) for edge in edges for end in ("source", "target")]
    copies_of_id = [
        key for key in ("id", "name", "value") if [label(node["data"].get(key)) for node in nodes] == labels
    ]
    identity = ["source", "target", "key"] if document.get("multigraph") else ["source", "target"]
    positions = as_positions(list(map(_position, nodes)))
    scale = document["data"].get(SCALE)
    if positions is not None and isinstance(scale, int | float) and scale > 0:
        positions /= scale
    return AttributedGraph(
        labels=labels,
        ends=json_graphs.positions_of_ends(ends, labels),
        directed=bool(document["directed"]) if "directed" in document else None,
        vertices=as_columns([without(node["data"], *copies_of_id) for node in nodes]),
        edges=as_columns([without(edge["data"], *identity) for edge in edges]),
        positions=positions,
    )


def read(source: Source, options: ReadOptions) -> Input:
    text, document = json_graphs.parse(source)
    try:
        found = _describe(_normalised(document))
    except (TypeError, ValueError) as error:
        raise source.error(f"not valid Cytoscape JSON: {error}") from None
    return from_attributed(found, options, source.name, "Cytoscape JSON graph", document=("cyjs", text))


def _new_document(placed: PlacedGraph) -> Object:
    """Cytoscape shows a node's `name`. networkx needs its `value`, and a `key` to keep parallel edges."""
    labels = placed.labels
    has_repeats = placed.has_repeats
    attributes = renamed(placed.edges.attributes, ["id", "source", "target", "key"])
    sources, targets = placed.edges.sources.tolist(), placed.edges.targets.tolist()
    edges = []
    for row, record in enumerate(records(attributes, len(placed.edges))):
        identity = {"source": labels[sources[row]], "target": labels[targets[row]]}
        edges.append({"data": identity | ({"key": row} if has_repeats else {}) | record})
    nodes = [{"data": {"id": name, "value": name, "name": name}} for name in labels]
    return {
        "data": {},
        "directed": placed.directed,
        "multigraph": has_repeats,
        "elements": {"nodes": nodes, "edges": edges},
    }


def write_layout(layout: Layout, file: BinaryIO) -> None:
    placed = PlacedGraph(layout)
    placed.reserve("Cytoscape JSON")
    text = placed.own_text("cyjs")
    document = _normalised(json.loads(text)) if text else _new_document(placed)
    rows = placed.rows(text)
    elements = document["elements"]
    elements["nodes"] = [node for node in elements["nodes"] if label(node["data"]["id"]) in rows]
    elements["edges"] = [
        edge
        for edge in elements["edges"]
        if label(edge["data"]["source"]) in rows and label(edge["data"]["target"]) in rows
    ]
    dim = placed.coordinates.shape[1]
    axes = coordinate_columns(placed.coordinates) if dim > len(AXES) else {}
    added = list(records(axes | placed.columns_to_add("cyjs", ["id", "value", *axes]), len(rows)))
    scale = document["data"][SCALE] = placed.pixels_per_unit()
    points = (scale * (placed.coordinates if dim == len(AXES) else placed.plane)).tolist()
    for node in elements["nodes"]:
        row = rows[label(node["data"]["id"])]
        node["data"].update(added[row])
        node["position"] = dict(zip(AXES, points[row], strict=False))
    json_graphs.write(document, file)
