"""GEXF, the format of Gephi and sigma.js."""

from collections import defaultdict
from typing import Any, BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from mdscli.data import Array, Columns, Input, Layout
from mdscli.files import xml_graphs
from mdscli.files.formats import Format
from mdscli.files.graph_objects import from_networkx
from mdscli.files.graph_records import AttributedGraph, as_positions, from_attributed
from mdscli.files.graphs import AXES
from mdscli.files.placed_graphs import PlacedGraph, coordinate_columns, plain_values, renamed
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

NAMESPACE = "http://www.gexf.net/1.2draft"  # the version that every reader knows


def recognises(source: Source) -> bool:
    return source.suffix == ".gexf" or xml_graphs.starts_with(source, b"gexf")


def _is_directed(graph: Element) -> bool:
    """A graph with edges of both kinds counts as directed."""
    default = graph.get("defaultedgetype")
    return "directed" in ({edge.get("type", default) for edge in graph.iter("edge")} or {default})


def _simplify(graph: Element) -> None:
    """Restate in the part of GEXF that networkx reads whole. Of a value that changes, the last counts."""
    xml_graphs.number_edges(graph)
    graph.set("defaultedgetype", "directed")  # so that each edge keeps the order of its ends
    graph.set("timeformat", "date")  # so that times of every format stay text
    for edge in graph.iter("edge"):
        edge.attrib.pop("type", None)
    for declarations in graph.iter("attributes"):
        declarations.set("mode", "static")
        if declarations.get("class") != "edge":
            continue
        for attribute in declarations:
            if attribute.get("title") in ("key", "id"):  # networkx would take it for the edge's identity
                attribute.set("title", f"input_{attribute.get('title')}")
    for element in graph.iter():
        if element.tag in ("node", "edge", "attvalues"):
            element[:] = [child for child in element if child.tag != "spells" and child.get("value") != ""]
        elif element.tag == "attvalue" and "for" not in element.attrib:  # as GEXF 1.0 has it
            element.set("for", element.get("id", ""))
        elif "/viz}" in element.tag:
            element.tag = f"{{{NAMESPACE}/viz}}{element.tag.partition('}')[2]}"


def _take_looks(record: dict[str, Any]) -> list[float]:
    """Make attributes of a vertex's size and colour, and return its position."""
    looks = record.pop("viz", {})
    if "size" in looks:
        record.setdefault("size", looks["size"])
    if "color" in looks:
        record.setdefault("color", "#{r:02x}{g:02x}{b:02x}".format(**looks["color"]))
    return list(looks.get("position", {}).values())


def _read_tree(root: Element, networkx: Any) -> AttributedGraph:
    element = xml_graphs.only_graph(root)
    directed = _is_directed(element)
    _simplify(element)
    xml_graphs.qualify(root, NAMESPACE)
    reader = networkx.readwrite.gexf.GEXFReader()
    reader.simple_graph = False
    reader.python_type = defaultdict(lambda: str, reader.python_type, short=int, byte=int)
    graph = reader.make_graph(element)
    points = [_take_looks(record) for record in graph.nodes.values()]
    if all(record.get("label") in (None, node) for node, record in graph.nodes.items()):
        for record in graph.nodes.values():
            record.pop("label", None)
    edges = sorted(graph.edges(data=True), key=lambda edge: int(edge[2].pop("id")))
    found = from_networkx(graph, edges)
    found.directed = directed
    found.positions = as_positions(points)
    if "weight" in found.edges and found.edges["weight"].dtype.kind == "f":
        found.edges["weight"] = np.nan_to_num(found.edges["weight"], nan=1)  # Gephi leaves out the default
    return found


def read(source: Source, options: ReadOptions) -> Input:
    text = source.text(growth=xml_graphs.TREE_GROWTH)
    with xml_graphs.reading(source, "GEXF") as networkx:
        found = _read_tree(xml_graphs.parse(text), networkx)
    return from_attributed(found, options, source.name, "GEXF graph", document=("gexf", text))


def _child(parent: Element, tag: str) -> Element:
    """Return the child with this tag, which is put first if it is new."""
    child = parent.find(tag)
    if child is None:
        parent.insert(0, child := Element(tag))
    return child


def _add_attributes(graph: Element, scope: str, elements: dict[int, Element], columns: Columns) -> None:
    """Declare the columns, and give each element the values of its row. They replace any of the same name."""
    columns = dict(columns)
    has_weights = scope == "edge" and "weight" in columns and columns["weight"].dtype.kind in "iuf"
    for name in ["label", "weight"] if has_weights else ["label"]:  # these have a place of their own
        values = plain_values(columns.pop(name)) if name in columns else []
        for row, element in elements.items() if values else ():
            if values[row] is not None:
                element.set(name, xml_graphs.spelt(values[row]))
    if not columns:
        return
    declarations = graph.find(f"attributes[@class='{scope}']")
    if declarations is None or declarations.get("mode") == "dynamic":
        graph.insert(0, declarations := Element("attributes", {"class": scope, "mode": "static"}))
    outdated = {attribute.get("id") for attribute in declarations if attribute.get("title") in columns}
    attribute_ids = xml_graphs.unused_ids({attribute.get("id") for attribute in graph.iter("attribute")})
    declarations[:] = [attribute for attribute in declarations if attribute.get("id") not in outdated]
    holders = {row: _child(element, "attvalues") for row, element in elements.items()}
    for holder in holders.values():
        holder[:] = [value for value in holder if value.get("for") not in outdated]
    for (name, column), attribute_id in zip(columns.items(), attribute_ids, strict=False):
        values = plain_values(column)
        SubElement(declarations, "attribute", id=attribute_id, title=name, type=xml_graphs.type_name(values))
        for row, holder in holders.items():
            if values[row] is not None:
                SubElement(holder, "attvalue", {"for": attribute_id, "value": xml_graphs.spelt(values[row])})


def _new_tree(placed: PlacedGraph) -> Element:
    root = Element("gexf", xmlns=NAMESPACE, version="1.2")
    graph = SubElement(root, "graph", defaultedgetype="directed" if placed.directed else "undirected")
    labels = placed.labels
    SubElement(graph, "nodes").extend([Element("node", id=label, label=label) for label in labels])
    ends = zip(placed.edges.sources.tolist(), placed.edges.targets.tolist(), strict=True)
    edges = [
        Element("edge", id=str(row), source=labels[source], target=labels[target])
        for row, (source, target) in enumerate(ends)
    ]
    SubElement(graph, "edges").extend(edges)
    for element in graph.iter():
        element.tail = "\n"
    _add_attributes(graph, "edge", dict(enumerate(edges)), renamed(placed.edges.attributes, ["id", "key"]))
    return root


def _set_positions(nodes: dict[int, Element], coordinates: Array, namespace: str) -> None:
    ElementTree.register_namespace("viz", namespace)
    points = np.pad(coordinates, [(0, 0), (0, 2)])[:, :3].tolist()
    for row, node in nodes.items():
        node[:] = [child for child in node if not child.tag.endswith("}position")]
        SubElement(node, f"{{{namespace}}}position", dict(zip(AXES, map(repr, points[row]), strict=True)))


def write_layout(layout: Layout, file: BinaryIO) -> None:
    placed = PlacedGraph(layout)
    placed.reserve("GEXF")
    text = placed.own_text("gexf")
    root = xml_graphs.parse(text) if text else _new_tree(placed)
    graph = xml_graphs.only_graph(root)
    rows = placed.rows(text)
    xml_graphs.keep_vertices(graph, rows)
    nodes = {rows[node.attrib["id"]]: node for node in graph.iter("node") if node.get("id") in rows}
    axes = coordinate_columns(placed.coordinates) if placed.coordinates.shape[1] > len(AXES) else {}
    _add_attributes(graph, "node", nodes, axes | placed.columns_to_add("gexf", ["id", *axes]))
    _set_positions(nodes, placed.coordinates, root.attrib.setdefault("xmlns", NAMESPACE) + "/viz")
    xml_graphs.write_tree(root, file)


FORMAT = Format(
    ("gexf",), recognises, read, has_columns=True, output_suffixes=(".gexf",), write_layout=write_layout
)
