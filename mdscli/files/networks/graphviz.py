"""Parse DOT with Graphviz itself, through pygraphviz, and write a parsed graph back with new positions."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError, needs_extra
from mdscli.files.formats.networks import DOT_COMMENT, DOT_STRING
from mdscli.files.networks.placed_graphs import POINTS_PER_INCH, PlacedGraph, records
from mdscli.native.resources import require_memory

AGraph = Any  # pygraphviz's, which is imported late
Handle = Any  # a pointer to a vertex or an edge in one
MAX_DEPTH = 100  # of subgraphs in subgraphs
# pygraphviz loses a name that is empty or starts with %, and obeys a `charset` though the text is UTF-8 by
# now. Those get this mark while it holds them. Unicode keeps the mark free for a program's own use.
SHIELD = "\ufdd0"
EMPTY = f"{SHIELD}-{SHIELD}"  # the hyphen has Graphviz write it in quotes
# What a layout program adds to a graph. Under `neato -n2` it would outweigh the new positions.
LAYOUT_RESULTS = (
    "pos", "bb", "lp", "xlp", "head_lp", "tail_lp", "rects", "lwidth", "lheight",
    "_draw_", "_ldraw_", "_hdraw_", "_tdraw_", "_hldraw_", "_tldraw_",
)  # fmt: skip
CLUSTER_MARGIN = 8  # in points, as dot leaves it
LINE_HEIGHT = 20  # in points, of Graphviz's default font
LETTER_WIDTH = 10  # in points: a little over that font's average, since an ellipse is wider than its text
DEFAULT_NODE_SIZE = {"width": 0.75, "height": 0.5}  # in inches
PROSE = DOT_STRING + rb"|<(?:[^<>]|<[^<>]*+>)*+>|" + DOT_COMMENT  # the parts of a file that hold no syntax
EDGE_BYTES = 600  # that Graphviz and the reader hold for an edge
_JOINED_GROUPS = rb"\{([^{}]*+)\}(?=\s*-[->]\s*(?:subgraph[^{}]*+)?\{([^{}]*+))"
_WORD = rb"[^\s,;]+"
_LEADING_NUMBER = r"(?i)\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"


@contextmanager
def _stderr_to(file: BinaryIO) -> Iterator[None]:
    stderr = os.dup(2)
    try:
        os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _shielded(text: bytes) -> str:
    def shield(token: re.Match[bytes]) -> bytes:
        if token[0] == b'""':
            return f'"{EMPTY}"'.encode()
        is_lost = token[0].startswith((b'"%', b"<%"))
        return token[0][:1] + SHIELD.encode() + token[0][1:] if is_lost else token[0]

    if re.search(rb'""|["<]%', text):
        text = re.sub(rb'(?s)=\s*""|' + PROSE, shield, text)  # an empty value is no name
    return text.decode().replace("charset", f"char{SHIELD}set")


def _reserve_joined_groups(text: bytes, name: str) -> None:
    """Refuse a short file that stands for too many edges: `{a b} -- {c d}` joins every pair."""
    if not re.search(rb"\}\s*-[->]", text):
        return
    groups = re.findall(_JOINED_GROUPS, re.sub(rb"(?s)" + PROSE, b" word ", text))
    edges = sum(len(re.findall(_WORD, one)) * len(re.findall(_WORD, other)) for one, other in groups)
    require_memory(EDGE_BYTES * edges, f"{name}: joining its groups by {edges:,} edges", "use smaller groups")


def parse(text: bytes, name: str) -> AGraph:
    """Return the graph in a DOT file. A complaint of Graphviz's is an error, since it means a misreading."""
    try:
        import pygraphviz
    except ImportError:
        raise DataError(f"{name}: {needs_extra('reading DOT', 'pygraphviz', 'formats')}") from None
    _reserve_joined_groups(text, name)
    graph = None
    with tempfile.TemporaryFile() as complaints:  # Graphviz prints them, and may then carry on
        with _stderr_to(complaints), suppress(pygraphviz.DotError):
            graph = pygraphviz.AGraph(string=_shielded(text))
        complaints.seek(0)
        complaint = re.search(r"(?:Error|Warning): (.{1,200})", complaints.read().decode(errors="replace"))
    if complaint or graph is None:
        raise DataError(f"{name}: not valid DOT: {complaint[1] if complaint else 'it holds no graph'}")
    return graph


def _linked(
    first: Callable[..., Handle], following: Callable[..., Handle], *owners: Handle
) -> Iterator[Handle]:
    """Walk one of Graphviz's lists. pygraphviz ends an empty one with None, and another by raising."""
    with suppress(StopIteration):
        handle = first(*owners)
        while handle is not None:
            yield handle
            handle = following(owners[0], handle)


class Handles:
    """A graph's vertices and edges as Graphviz holds them. pygraphviz's own objects are slow to make."""

    def __init__(self, graph: AGraph) -> None:
        from pygraphviz import graphviz as library

        self._library = library
        self.nodes = list(_linked(library.agfstnode, library.agnxtnode, graph.handle))
        self.names: list[str] = [library.agnameof(node).decode() for node in self.nodes]
        position = {name.encode(): at for at, name in enumerate(self.names)}
        self.edges: list[Handle] = []
        self.ends: list[tuple[int, int]] = []
        for tail, node in enumerate(self.nodes):
            for edge in _linked(library.agfstout, library.agnxtout, graph.handle, node):
                self.edges.append(edge)
                self.ends.append((tail, position[library.agnameof(library.aghead(edge))]))

    def values(self, items: list[Handle], attribute: str) -> list[str]:
        """Return an attribute of some vertices or edges. It is empty where they have none."""
        key = attribute.encode()
        return [(self._library.agget(item, key) or b"").decode() for item in items]


def unshielded(text: str) -> str:
    """Return text of a parsed graph as the file has it."""
    return text.replace(EMPTY, "").replace(SHIELD, "")


def unescaped(text: str) -> str:
    """Return a value of a parsed graph as the user's own text."""
    return unshielded(text).replace("\\\\", "\\")


def name_of(node: str) -> str:
    """Return a vertex's label. One with an empty name is called `""`, since a table needs some id."""
    return unescaped(node) or '""'


def leading_number(text: str | None, default: float) -> float:
    """Read a number as Graphviz does, which passes over what follows it: 2.5 of `2.5in`."""
    found = re.match(_LEADING_NUMBER, text or "")
    return float(found[0]) if found else default


def is_true(text: str | None) -> bool:
    """Read a truth value as Graphviz does."""
    return (text or "").lower() in ("true", "yes") or leading_number(text, 0) != 0


def clusters(graph: AGraph, name: str, depth: int = 0) -> Iterator[AGraph]:
    """Yield the subgraphs that Graphviz draws as boxes, each before those inside it."""
    if depth > MAX_DEPTH:
        raise DataError(f"{name}: its subgraphs are nested deeper than the limit of {MAX_DEPTH}")
    for subgraph in graph.subgraphs_iter():
        if (subgraph.name or "").lower().startswith("cluster") or is_true(_own(subgraph, "cluster")):
            yield subgraph
        yield from clusters(subgraph, name, depth + 1)


def _own(graph: AGraph, attribute: str) -> str:
    return graph.graph_attr.get(attribute) or ""


def _half_size(node: Any) -> Array:
    """Estimate half the width and height of a drawn vertex, in points."""
    size = np.array([leading_number(node.attr[side], usual) for side, usual in DEFAULT_NODE_SIZE.items()])
    text = re.sub(r"<[^>]*>", "", (node.attr["label"] or "\\N").replace("\\N", node))
    lines = re.split(r"\\[nlr]|\n", text)
    text_size = [LETTER_WIDTH * (max(map(len, lines)) + 2), LINE_HEIGHT * len(lines)]
    return np.maximum(size * POINTS_PER_INCH, text_size) / 2


def vertex_sizes(text: bytes, name: str) -> dict[str, tuple[float, float]]:
    """Return the width and height of each vertex in inches, as Graphviz draws it."""
    graph = parse(text, name)
    _forget_layout(graph)
    for node in graph.nodes_iter():
        node.attr["pos"] = "0,0"
    graph.graph_attr.update(layout="nop2", overlap="true", splines="none")
    with tempfile.TemporaryFile() as complaints, _stderr_to(complaints):  # of fonts and colours
        graph.layout("nop2")
    return {
        name_of(node): (float(node.attr["width"]), float(node.attr["height"])) for node in graph.nodes_iter()
    }


def _frame_clusters(graph: AGraph, name: str, centres: dict[str, Array]) -> None:
    """Give each cluster a box around its vertices and inner clusters. Without one, neato leaves it out."""
    boxes: dict[str, Array] = {}
    for cluster in reversed(list(clusters(graph, name))):
        corners = [
            centres[node] + side * _half_size(node) for node in cluster.nodes_iter() for side in (-1, 1)
        ]
        if not corners:
            continue
        corners += [corner for inner in clusters(cluster, name) for corner in boxes.get(inner.name, ())]
        left, bottom = np.min(corners, axis=0) - CLUSTER_MARGIN
        right, top = np.max(corners, axis=0) + CLUSTER_MARGIN
        if _own(cluster, "label"):
            cluster.graph_attr["lp"] = f"{(left + right) / 2:.2f},{top + LINE_HEIGHT / 2 - 2:.2f}"
            top += LINE_HEIGHT
        cluster.graph_attr["bb"] = f"{left:.2f},{bottom:.2f},{right:.2f},{top:.2f}"
        boxes[cluster.name] = np.array([[left, bottom], [right, top]])


def _forget_layout(graph: AGraph) -> None:
    for declared, items in (graph.node_attr, graph.nodes_iter), (graph.edge_attr, graph.edges_iter):
        if results := [name for name in declared if name in LAYOUT_RESULTS]:
            for item in items():
                item.attr.update(dict.fromkeys(results, ""))
    parts = [graph]
    for part in parts:
        parts += part.subgraphs()
        for name in LAYOUT_RESULTS:
            if _own(part, name):
                part.graph_attr[name] = ""
    if _own(graph, "layout"):  # it would overrule the program that the user runs
        graph.graph_attr["layout"] = "neato"


def _as_text(value: str) -> str:
    """Escape a value for Graphviz. The mark keeps `<b>` from being taken for HTML."""
    text = value.replace("\\", "\\\\")
    return SHIELD + text if text.startswith("<") else text


def with_positions(text: bytes, placed: PlacedGraph) -> bytes:
    """Return the DOT file that a graph came from, with each vertex at its new position."""
    graph = parse(text, placed.graph.name)
    rows = placed.rows(text)
    graph.remove_nodes_from([node for node in graph.nodes_iter() if name_of(node) not in rows])
    pinned = {str(node) for node in graph.nodes_iter() if (node.attr["pos"] or "").endswith("!")}
    _forget_layout(graph)
    scale = placed.pixels_per_unit()
    points = placed.plane * scale
    added = list(records(placed.columns_to_add("dot", [*LAYOUT_RESULTS, "pin"]), len(rows)))
    centres = {}
    for node in graph.nodes_iter():
        row = rows[name_of(node)]
        x, y = centres[str(node)] = points[row]
        node.attr["pos"] = f"{x:.9g},{y:.9g}{'!' if node in pinned else ''}"
        for name, value in added[row].items():
            node.attr[name] = _as_text(str(value))
    _frame_clusters(graph, placed.graph.name, centres)
    graph.graph_attr["inputscale"] = f"{scale:.12g}"
    if _own(graph, f"char{SHIELD}set"):
        graph.graph_attr[f"char{SHIELD}set"] = "UTF-8"
    return unshielded(graph.to_string()).encode()
