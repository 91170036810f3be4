"""What GraphML and GEXF share: parsing within limits, finding the edges, and writing a tree.

networkx decodes the attributes of each element. Its graphs are not used: they refuse edges of mixed
direction, lose nested vertices and the order of the edges, and take three times as long to read.
"""

import gc
import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mdscli.errors import MdsError, needs_extra
from mdscli.files.formats.networks import XML_DOCTYPE, XML_PROLOG
from mdscli.files.graph_records import passing_on_warnings
from mdscli.files.source import Source

log = logging.getLogger("mdscli")
MAX_DEPTH = 100  # of elements in elements; real files stay under 30, and the libraries recurse
TREE_GROWTH = 25  # bytes of memory for a byte of text, as a tree and then as records
TYPE_NAMES = {bool: "boolean", int: "long", float: "double", str: "string"}
_DECLARATIONS = rb"(?s)" + XML_PROLOG + XML_DOCTYPE + rb"\["
_FORBIDDEN = "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"  # XML 1.0 has no way to write these


def _require_shallow(root: Element) -> None:
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in parent]
    if level:
        raise ValueError(f"its elements are nested deeper than the limit of {MAX_DEPTH}")


def parse(text: bytes) -> Element:
    """Return the tree, with the root's own namespace taken off the tags and kept as its `xmlns`."""
    if re.match(_DECLARATIONS, text):
        raise ValueError("its DOCTYPE has declarations, which can expand without limit; remove them")
    parser = ElementTree.XMLParser(encoding="utf-8")  # it is UTF-8 by now, whatever it declares
    root = ElementTree.fromstring(text.lstrip(), parser)
    _require_shallow(root)
    if root.tag.startswith("{"):
        prefix = root.tag[: root.tag.index("}") + 1]
        for element in root.iter():
            element.tag = element.tag.removeprefix(prefix)
        root.set("xmlns", prefix[1:-1])
    return root


def only_graph(root: Element) -> Element:
    """Return the one graph that the file holds."""
    graphs = root.findall("graph")
    if len(graphs) != 1:
        raise ValueError("it holds several graphs; give each its own file" if graphs else "it holds no graph")
    return graphs[0]


def labels_and_ends(nodes: list[Element], edges: list[Element]) -> tuple[list[str], list[int]]:
    """Return the nodes' ids, and two positions among them for each edge."""
    try:
        labels = [node.attrib["id"] for node in nodes]
        ends = [edge.attrib[end] for edge in edges for end in ("source", "target")]
    except KeyError as error:
        raise ValueError(f"a node or an edge has no {error.args[0]}") from None
    position = {label: at for at, label in enumerate(labels)}
    for end in dict.fromkeys(ends):
        if end not in position:  # an edge may bring in a vertex, as networkx and igraph allow
            position[end] = len(labels)
            labels.append(end)
    return labels, list(map(position.__getitem__, ends))


def qualify(root: Element, namespace: str) -> None:
    """Put the plain tags in the namespace that networkx looks for."""
    tags: dict[str, str] = {}  # so that equal tags share their text
    for element in root.iter():
        if not element.tag.startswith("{"):
            element.tag = tags.setdefault(element.tag, f"{{{namespace}}}{element.tag}")


@contextmanager
def reading(source: Source, form: str) -> Iterator[ModuleType]:
    """Provide networkx, and report its warnings and errors as those of the file."""
    try:
        import networkx
    except ImportError:
        raise source.error(needs_extra(f"reading {form}", "networkx", "formats")) from None
    was_collecting = gc.isenabled()
    gc.disable()  # it would search the growing tree for cycles again and again, which doubles the time
    try:
        with passing_on_warnings(source.name):
            yield networkx
    except MdsError:
        raise
    except KeyError as error:
        raise source.error(f"not valid {form}: {str(error)[:100]} is no known type or truth value") from None
    except (ElementTree.ParseError, networkx.NetworkXError, ValueError, TypeError, AttributeError) as error:
        raise source.error(f"not valid {form}: {str(error)[:200]}") from None
    finally:
        if was_collecting:
            gc.enable()


def node_elements(graph: Element, rows: dict[str, int]) -> dict[int, Element]:
    """Return the element of each row, and remove all other vertices, with their edges.

    A group stays as long as one of its members does.
    """

    def stays(element: Element) -> bool:
        if element.tag == "edge":
            return element.get("source") in rows and element.get("target") in rows
        return element.tag != "node" or any(node.get("id") in rows for node in element.iter("node"))

    lists = [parent for tag in ("graph", "nodes", "edges") for parent in graph.iter(tag)]
    for parent in lists:
        parent[:] = list(filter(stays, parent))
    nodes = {rows[node.attrib["id"]]: node for node in graph.iter("node") if node.get("id") in rows}
    parent = next(graph.iter("nodes"), graph)
    for label, row in rows.items():
        if row not in nodes:  # only its edges named it
            nodes[row] = ElementTree.SubElement(parent, "node", id=label)
    return nodes


def type_name(values: list[object]) -> str:
    """Return the declared type of a column of plain values."""
    kinds = set(map(type, values)) - {type(None)}
    return TYPE_NAMES.get(kinds.pop(), "string") if len(kinds) == 1 else "string"


def spelt(value: object) -> str:
    """Return a plain value as Java's parsers, which both formats follow, would read it."""
    if isinstance(value, float):
        return repr(value).replace("inf", "Infinity")
    return str(value).lower() if isinstance(value, bool) else str(value)


def unused_ids(taken: Collection[str | None]) -> Iterator[str]:
    """Yield ids for new declarations of attributes."""
    number = 0
    while True:
        if f"a{number}" not in taken:
            yield f"a{number}"
        number += 1


def write_tree(root: Element, file: BinaryIO) -> None:
    """Write the tree as UTF-8."""
    text = ElementTree.tostring(root, encoding="unicode").replace("\r", "&#13;")
    text, escapes = re.subn(_FORBIDDEN, lambda found: found[0].encode("unicode_escape").decode(), text)
    if escapes:
        log.warning("XML cannot hold control characters, so they are written as in \\x01")
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode())
