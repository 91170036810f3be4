"""Graphviz's DOT: read through pydot, and written with positions for `neato -n2`."""

import io
import re
import warnings
from contextlib import redirect_stdout
from itertools import product
from typing import Any, BinaryIO

import numpy as np

from mdscli.data import Graph, Input, Layout
from mdscli.errors import needs_extra
from mdscli.files.graphs import from_attributes
from mdscli.files.ids import as_ids, match_rows
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

NAMES = ("dot", "gv")
SUFFIXES = (".dot", ".gv")
HAS_COLUMNS = True
MOST_BYTES = 1_000_000  # pydot parses some tens of kilobytes a second
LABELLED = 300  # points: more are drawn as dots
LINES = 50_000  # formatted in one call
_SPECIAL = re.compile(r"[&\\]|^%")  # Graphviz would not show such a name as it is
_OPENING = re.compile(
    rb'(?:\s|/\*.*?\*/|(?://|#)[^\n]*\n)*+(?:strict\s+)?(?:di)?graph\b\s*(?:"[^"]*"|[^\s{,;]+)?\s*\{(?![\'}]\S*:)',
    re.S | re.I,
)
_PORTLESS = re.compile(r'"((?:[^"\\]|\\.)*)"|<(.*)>$|([^:]*)', re.S)


def recognises(source: Source) -> bool:
    return source.suffix in SUFFIXES or bool(_OPENING.match(source.opening))


def unquoted(name: Any) -> str:
    found = _PORTLESS.match(str(name))
    return found[found.lastindex or 0].replace('\\"', '"').replace("\\\\", "\\") if found else ""


def _collect(graph: Any, defaults: dict[str, Any], edges: list[Any]) -> dict[str, None]:
    """The vertices of a graph or subgraph, in order. Its edges go to `edges`."""
    vertices: dict[str, None] = {}
    statements = [
        (each["sequence"] or 0, kind, each)
        for kind in ("nodes", "edges", "subgraphs")
        for group in graph[kind].values()
        for each in group
    ]
    for _, kind, each in sorted(statements, key=lambda statement: statement[0]):
        if kind == "subgraphs":
            vertices |= _collect(each, defaults, edges)
        elif kind == "edges":
            sides = [
                _collect(end, defaults, edges) if isinstance(end, dict) else {unquoted(end): None}
                for end in each["points"]
            ]
            edges += [(*pair, {**defaults, **each["attributes"]}) for pair in product(*sides)]
            vertices |= sides[0] | sides[1]
        elif each["name"] == "edge":
            defaults = {**defaults, **each["attributes"]}
        elif each["name"] not in ("node", "graph"):
            vertices[unquoted(each["name"])] = None
    return vertices


def read(source: Source, options: ReadOptions) -> Input:
    try:
        import pydot
    except ImportError:
        raise source.error(needs_extra("reading DOT", "pydot", "formats")) from None
    text = source.text()
    if len(text) > MOST_BYTES:
        raise source.error(
            f"DOT is read up to {MOST_BYTES // 10**6} MB; convert it to GML with Graphviz's gv2gml"
        )
    try:
        with redirect_stdout(io.StringIO()) as complaint, warnings.catch_warnings(action="ignore"):
            graphs = pydot.graph_from_dot_data(text.decode())
    except (RecursionError, pydot.Error):
        graphs = None
    if not graphs or len(graphs) > 1:
        cause = "it holds several graphs" if graphs else complaint.getvalue().strip().rpartition("\n")[2]
        raise source.error(f"not one graph in the DOT language: {cause[:200]}")
    edges: list[Any] = []
    position = {name: at for at, name in enumerate(_collect(graphs[0].obj_dict, {}, edges))}
    ends = np.array([(position[tail], position[head]) for tail, head, _ in edges])
    keys = dict.fromkeys(key for edge in edges for key in edge[2])
    # Graphviz takes `len` and `weight` to be 1 where they are not given.
    attributes = {
        key: [unquoted(edge[2].get(key, "1" * (key in ("len", "weight")))) for edge in edges] for key in keys
    }
    return from_attributes(as_ids(position), ends, attributes, options, source.name, "DOT graph")


def _quoted(label: str) -> str:
    return '"' + label.replace("\\", "\\\\").replace('"', '\\"') + '"'


def write_layout(layout: Layout, file: BinaryIO) -> None:
    count = len(layout)
    edges = np.empty((0, 2), int)
    if isinstance(layout.input, Graph):
        edges = match_rows(layout.input.ids, layout)[layout.input.edges]
    points = np.column_stack([layout.coordinates, np.zeros(count)])[:, :2]
    points = points - points.min(axis=0)
    labels = list(map(str, layout.ids.tolist()))
    room = 35 + 15 * min(sum(map(len, labels)) / count, 12)  # for a label, in points
    side = room * np.sqrt(count) if count <= LABELLED else 1000
    points *= side / (points.max() or 1)
    style = "shape=plain, fontname=Helvetica, fontsize=11, style=filled, fillcolor=white"
    if count > LABELLED:
        style = f'shape=point, width={max(1.5 / np.sqrt(count), 0.01):.3f}, color="#0072b2"'
    file.write(f"graph {{\n  outputorder=edgesfirst\n  pad=0.2\n  node [{style}]\n".encode())
    file.write(f"  edge [color=gray65, penwidth={np.clip(40 / np.sqrt(count), 0.1, 1):.2f}]\n".encode())
    names = np.array(list(map(_quoted, labels)), object)
    shown = [
        f", label={_quoted(each.replace('&', '&amp;'))}" if _SPECIAL.search(each) else "" for each in labels
    ]
    for line, columns in (
        ('  %s [pos="%.3f,%.3f"%s]\n', (names, *points.T, shown)),
        ("  %s -- %s\n", names[edges.T]),
    ):
        for start in range(0, len(columns[0]), LINES):
            cells = np.array([column[start : start + LINES] for column in columns], object)
            file.write((line * cells.shape[1] % tuple(cells.T.ravel())).encode())
    file.write(b"}\n")
