"""GEXF, the format of Gephi and sigma.js."""

from collections import defaultdict
from typing import Any, BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from mdscli.data import Array, Columns, Input, Layout
from mdscli.files.column_names import coordinate_columns, renamed
from mdscli.files.graph_records import AttributedGraph, as_columns, as_positions, from_attributed
from mdscli.files.graphs import AXES
from mdscli.files.networks import xml_graphs
from mdscli.files.networks.placed_graphs import PlacedGraph, plain_values
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

NAMESPACE = "http://www.gexf.net/1.2draft"  # the version that every reader knows
OWN_ATTRIBUTES = ("label", "pid", "kind", "start", "end")


def _is_directed(graph: Element) -> bool:
    """A graph with edges of both kinds counts as directed."""
    default = graph.get("defaultedgetype")
    return "directed" in ({edge.get("type", default) for edge in graph.iter("edge")} or {default})


def _restate_look(element: Element) -> None:
    """Put a colour, size or position in the terms of the version that networkx reads."""
    element.tag = f"{{{NAMESPACE}/viz}}{element.tag.partition('}')[2]}"
    if digits := element.get("hex"):
        channels = bytes.fromhex(digits.removeprefix("#"))
        element.attrib.update(zip("rgb", map(str, channels), strict=False))


class _Decoder:
    """The attributes of a file's nodes and edges. Of a value that changes over time, the last counts."""

    def __init__(self, root: Element, networkx: Any) -> None:
        self.declarations = list(root.iter("attributes"))
        for element in root.iter():
            if element.tag == "attvalues":
                element[:] = [value for value in element if value.get("value")]
            elif element.tag == "attribute":
                element[:] = [default for default in element.findall("default") if default.text]
            elif element.tag == "attvalue":
                element.attrib.setdefault("for", element.get("id", ""))  # as GEXF 1.0 has it
            elif "/viz}" in element.tag:
                _restate_look(element)
        xml_graphs.qualify(root, NAMESPACE)
        self.reader = networkx.readwrite.gexf.GEXFReader()
        self.reader.python_type = defaultdict(lambda: str, self.reader.python_type, short=int, byte=int)
        self.reader.convert_bool = self.reader.convert_bool | {"TRUE": True, "FALSE": False}

    def looks(self, element: Element) -> dict[str, Any]:
        """Return what the element says of its colour, size and position."""
        return self.reader.add_viz({}, element).get("viz", {}) if len(element) else {}

    def columns(self, scope: str, elements: list[Element], own: list[dict[str, Any]]) -> Columns:
        """Return the declared attributes of these elements, after those in `own`."""
        keys = {"weight": {"title": "weight", "type": "double", "mode": "static"}}  # GEXF declares it itself
        defaults: dict[str, Any] = {}
        for declarations in self.declarations:
            if declarations.get("class") == scope:
                declarations.set("mode", "static")
                more_keys, more_defaults = self.reader.find_gexf_attributes(declarations)
                keys |= more_keys
                defaults |= more_defaults
        for record, element in zip(own, elements, strict=True):
            record |= self.reader.decode_attr_elements(keys, element)
        return as_columns(own, defaults)


def _own_attributes(element: Element, looks: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes that GEXF gives a place of their own."""
    record: dict[str, Any] = {name: element.get(name) for name in OWN_ATTRIBUTES if name in element.attrib}
    if "weight" in element.attrib:
        record["weight"] = float(element.attrib["weight"])
    if "color" in looks:
        record["color"] = "#{r:02x}{g:02x}{b:02x}".format(**looks["color"])
    return record | {name: looks[name] for name in ("size", "thickness") if name in looks}


def _read_tree(root: Element, networkx: Any) -> AttributedGraph:
    graph = xml_graphs.only_graph(root)
    nodes, edges = list(graph.iter("node")), list(graph.iter("edge"))
    labels, ends = xml_graphs.labels_and_ends(*xml_graphs.ids_of(nodes, edges))
    nodes += [Element("node")] * (len(labels) - len(nodes))
    directed = _is_directed(graph)
    decoder = _Decoder(root, networkx)
    looks = list(map(decoder.looks, nodes))
    vertices = decoder.columns("node", nodes, list(map(_own_attributes, nodes, looks)))
    if "label" in vertices and vertices["label"].tolist() == labels:
        del vertices["label"]
    attributes = decoder.columns(
        "edge", edges, [_own_attributes(edge, decoder.looks(edge)) for edge in edges]
    )
    if "weight" in attributes and attributes["weight"].dtype.kind == "f":
        attributes["weight"][np.isnan(attributes["weight"])] = 1  # Gephi leaves out the default
    positions = as_positions([list(look.get("position", {}).values()) for look in looks])
    return AttributedGraph(
        labels=labels, ends=ends, directed=directed, vertices=vertices, edges=attributes, positions=positions
    )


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
    nodes = xml_graphs.node_elements(graph, placed.rows(text))
    axes = coordinate_columns(placed.coordinates) if placed.coordinates.shape[1] > len(AXES) else {}
    _add_attributes(graph, "node", nodes, axes | placed.columns_to_add("gexf", ["id", *axes]))
    _set_positions(nodes, placed.coordinates, root.attrib.setdefault("xmlns", NAMESPACE) + "/viz")
    xml_graphs.write_tree(root, file)
