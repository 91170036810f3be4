"""What GraphML and GEXF share: parsing within limits, finding the edges, and writing a tree.

networkx knows the types of the attributes, and the extensions of yEd and Gephi. Its graphs are not used:
they refuse edges of mixed direction, lose nested vertices and the order of the edges, and are slow to read.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, count
from operator import attrgetter, itemgetter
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
PART_BYTES = 1 << 14  # of text; the tree of so much stays in the processor's cache
TYPE_NAMES = {bool: "boolean", int: "long", float: "double", str: "string"}
_DECLARATIONS = rb"(?s)" + XML_PROLOG + XML_DOCTYPE + rb"\["
_FORBIDDEN = "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"  # XML 1.0 has no way to write these


def require_shallow(root: Element) -> None:
    level = [root]
    for _ in range(MAX_DEPTH):
        if not (level := list(chain.from_iterable(level))):
            return
    raise ValueError(f"its elements are nested deeper than the limit of {MAX_DEPTH}")


def _newest(element: Element) -> Element:
    for _ in range(MAX_DEPTH):
        if len(element):
            element = element[-1]
    return element


def parse_in_parts(text: bytes) -> Iterator[Element]:
    """Yield the tree as each part of the text extends it. The caller may empty all but its last branch."""
    if re.match(_DECLARATIONS, text):
        raise ValueError("its DOCTYPE has declarations, which can expand without limit; remove them")
    builder = ElementTree.TreeBuilder()
    holder = builder.start("document", {})  # a way to reach the root before it is closed
    parser = ElementTree.XMLParser(target=builder, encoding="utf-8")  # by now, whatever it declares
    text = text.lstrip()
    start = 0
    size = PART_BYTES
    while start < len(text):
        if len(holder):
            yield holder[0]
        newest = _newest(holder)
        parser.feed(text[start : start + size])
        start += size
        # The parser reads an unfinished comment or tag again with each part, so those must grow.
        size = 2 * size if _newest(holder) is newest else PART_BYTES
    parser.close()
    yield holder[0]


def namespace_prefix(root: Element) -> str:
    """Return what starts the tags of the root's own namespace."""
    return root.tag[: root.tag.find("}") + 1]


def parse(text: bytes) -> Element:
    """Return the tree, with the root's own namespace taken off the tags and kept as its `xmlns`."""
    *_, root = parse_in_parts(text)
    return unqualified(root)


def unqualified(root: Element) -> Element:
    require_shallow(root)
    if prefix := namespace_prefix(root):
        plain = cache(lambda tag: tag.removeprefix(prefix))  # so that equal tags share their text
        for element in root.iter():
            element.tag = plain(element.tag)
        root.set("xmlns", prefix[1:-1])
    return root


def only_graph(root: Element) -> Element:
    """Return the one graph that the file holds."""
    graphs = root.findall("graph")
    if len(graphs) != 1:
        raise ValueError("it holds several graphs; give each its own file" if graphs else "it holds no graph")
    return graphs[0]


def ids_of(nodes: list[Element], edges: list[Element]) -> tuple[list[str], list[str]]:
    """Return the nodes' ids, and those of each edge's source and target."""
    try:
        ends = chain.from_iterable(map(itemgetter("source", "target"), map(attrgetter("attrib"), edges)))
        return [node.attrib["id"] for node in nodes], list(ends)
    except KeyError as error:
        raise ValueError(f"a node or an edge has no {error.args[0]}") from None


def labels_and_ends(ids: list[str], ends: list[str]) -> tuple[list[str], list[int]]:
    """Return the labels of all vertices, and the position of each end among them.

    An edge may bring in a vertex, as networkx and igraph allow.
    """
    position = defaultdict(count(len(ids)).__next__, zip(ids, count()))
    declared = len(position)
    codes = list(map(position.__getitem__, ends))
    return ids + list(position)[declared:], codes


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
    try:
        with passing_on_warnings(source.name):
            yield networkx
    except MdsError:
        raise
    except KeyError as error:
        raise source.error(f"not valid {form}: {str(error)[:100]} is no known type or truth value") from None
    except (ElementTree.ParseError, networkx.NetworkXError, ValueError, TypeError, AttributeError) as error:
        raise source.error(f"not valid {form}: {str(error)[:200]}") from None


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
