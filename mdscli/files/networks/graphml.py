"""Write GraphML. A graph that came from such a file keeps all that the file holds."""

from typing import BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from mdscli.data import Columns, Layout
from mdscli.files.graphs import AXES
from mdscli.files.networks import xml_graphs
from mdscli.files.networks.graphml_reader import NAMESPACE, read
from mdscli.files.networks.placed_graphs import PlacedGraph, plain_values

__all__ = ["read", "write_layout"]
YED_NAMESPACE = "http://www.yworks.com/xml/graphml"
NUMBER_TYPES = {"int", "integer", "long", "float", "double"}
YED = f"{{{YED_NAMESPACE}}}"


def _merge_keys(root: Element) -> None:
    """Declare each attribute once. networkx writes a key for each type, and Cytoscape repeats their ids."""
    kept: dict[tuple[str, str | None], Element] = {}
    new_ids = {}  # by the kind of element and the old id
    taken = set()
    spare_ids = xml_graphs.unused_ids({key.get("id") for key in root.findall("key")})
    for key in root.findall("key"):
        scope = key.get("for", "all")
        old_id = key.get("id")
        first = kept.setdefault((scope, key.get("attr.name", old_id)), key)
        if first is not key:
            types = {first.get("attr.type", "string"), key.get("attr.type", "string")}
            if len(types) > 1:
                first.set("attr.type", "double" if types <= NUMBER_TYPES else "string")
            root.remove(key)
        elif old_id in taken:
            key.set("id", next(spare_ids))
        taken.add(old_id)
        if first.get("id") != old_id:
            new_ids[scope, old_id] = first.get("id", "")
    for element in root.iter() if new_ids else ():
        for data in element.findall("data"):
            if new_id := new_ids.get((element.tag, data.get("key"))) or new_ids.get(("all", data.get("key"))):
                data.set("key", new_id)


def _parse(text: bytes) -> Element:
    root = xml_graphs.parse(text)
    _merge_keys(root)
    return root


def _remove_attributes(root: Element, scope: str, names: list[str]) -> None:
    keys = [key for key in root.findall("key") if key.get("attr.name") in names]
    key_ids = {key.get("id") for key in keys if key.get("for", "all") in (scope, "all")}
    for key in keys:
        if key.get("for") == scope:
            root.remove(key)
    for element in root.iter(scope) if key_ids else ():
        element[:] = [child for child in element if child.get("key") not in key_ids]


def _add_attributes(root: Element, scope: str, elements: dict[int, Element], columns: Columns) -> None:
    """Declare the columns, and give each element the values of its row."""
    key_ids = xml_graphs.unused_ids({key.get("id") for key in root.iter("key")})
    for (name, column), key_id in zip(columns.items(), key_ids, strict=False):
        values = plain_values(column)
        declared = {"id": key_id, "for": scope, "attr.name": name, "attr.type": xml_graphs.type_name(values)}
        key = Element("key", declared)
        key.tail = "\n"
        root.insert(len(root.findall("desc")) + len(root.findall("key")), key)
        for row, element in elements.items():
            if values[row] is not None:
                data = Element("data", key=key_id)
                data.text = xml_graphs.spelt(values[row])
                has_nested_graph = len(element) and element[-1].tag == "graph"  # which must come last
                element.insert(-1 if has_nested_graph else len(element), data)


def _new_tree(placed: PlacedGraph) -> Element:
    root = Element("graphml", xmlns=NAMESPACE)
    direction = "directed" if placed.directed else "undirected"
    graph = SubElement(root, "graph", {"edgedefault": direction, "parse.nodeids": "free"})
    labels = placed.labels
    graph.extend([Element("node", id=label) for label in labels])
    ends = zip(placed.edges.sources.tolist(), placed.edges.targets.tolist(), strict=True)
    edges = [
        SubElement(graph, "edge", source=labels[source], target=labels[target]) for source, target in ends
    ]
    root.text = graph.text = "\n"
    for element in graph:
        element.tail = "\n"
    _add_attributes(root, "edge", dict(enumerate(edges)), placed.edges.attributes)
    return root


def _move_shapes(root: Element, nodes: dict[int, Element], placed: PlacedGraph) -> None:
    """Move yEd's shapes, which are placed by a corner, and straighten its edges."""
    centres = placed.plane * placed.pixels_per_unit()
    for row, node in nodes.items():
        for box in node.iterfind(f"data/*/{YED}Geometry"):
            box.set("x", str(centres[row, 0] - float(box.get("width", 0)) / 2))
            box.set("y", str(centres[row, 1] - float(box.get("height", 0)) / 2))
    for path in root.iter(f"{YED}Path"):
        del path[:]
    ElementTree.register_namespace("y", YED_NAMESPACE)


def write_layout(layout: Layout, file: BinaryIO) -> None:
    placed = PlacedGraph(layout)
    placed.reserve("GraphML")
    text = placed.own_text("graphml")
    root = _parse(text) if text else _new_tree(placed)
    root.attrib.setdefault("xmlns", NAMESPACE)
    nodes = xml_graphs.node_elements(xml_graphs.only_graph(root), placed.rows(text))
    axes = placed.axis_columns()
    columns = axes | placed.columns_to_add("graphml", ["id", *AXES, *axes])
    _remove_attributes(root, "node", [*AXES, *columns])
    _add_attributes(root, "node", nodes, columns)
    if root.find("key[@yfiles.type='nodegraphics']") is not None:
        _move_shapes(root, nodes, placed)
    xml_graphs.write_tree(root, file)
