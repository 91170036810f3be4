"""Graphviz's DOT: read by Graphviz itself, and written with positions for `neato -n2`."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np

from mdscli.data import Graph, Input, Layout
from mdscli.errors import needs_extra
from mdscli.files.formats import Format
from mdscli.files.graphs import from_attributes
from mdscli.files.ids import as_ids, match_rows
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

SUFFIXES = (".dot", ".gv")
LABELLED = 300  # points: more are drawn as dots
LINES = 50_000  # formatted in one call
_SPECIAL = re.compile(r"[&\\]|^%")  # Graphviz would not show such a name as it is
_GRAPH = rb'(?:\s|/\*.*?\*/|(?://|#)[^\n]*\n)*+(?:strict\s+)?(?:di)?graph\b\s*(?:"[^"]*"|[^\s{,;\[]+)?\s*\{'
_FIRST_GRAPH = re.compile(_GRAPH + rb"(?!['}]\S*:)", re.S | re.I)  # not an edge with a networkx dictionary
_SECOND_GRAPH = re.compile(rb"\};?" + _GRAPH, re.S | re.I)
_SHIELD = "\x01"  # Graphviz drops a name that starts with %
_DEFAULTS = {"len": "1", "weight": "1"}  # Graphviz's


def recognises(source: Source) -> bool:
    return source.suffix in SUFFIXES or bool(_FIRST_GRAPH.match(source.opening))


@contextmanager
def _stderr_to(file: BinaryIO) -> Iterator[None]:
    stderr = os.dup(2)
    try:
        os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _parse(source: Source) -> Any:
    try:
        import pygraphviz
    except ImportError:
        raise source.error(needs_extra("reading DOT", "pygraphviz", "formats")) from None
    text = source.text(growth=40)
    if _SECOND_GRAPH.search(text):
        raise source.error("it holds several DOT graphs; give each its own file")
    text = re.sub(rb'charset(?="?\s*=)', b"ignored", text)  # it is UTF-8 by now, whatever it declares
    graph = None
    with tempfile.TemporaryFile() as complaints:  # Graphviz prints them, and may then carry on
        with _stderr_to(complaints), suppress(pygraphviz.DotError):
            graph = pygraphviz.AGraph(string=text.decode().replace('"%', f'"{_SHIELD}%'))
        complaints.seek(0)
        complaint = re.search(r"(?:Error|Warning): (.{1,200})", complaints.read().decode(errors="replace"))
    if complaint or graph is None:
        raise source.error(f"not valid DOT: {complaint[1] if complaint else 'it holds no graph'}")
    return graph


def read(source: Source, options: ReadOptions) -> Input:
    graph = _parse(source)
    position = {str(name): at for at, name in enumerate(graph.nodes_iter())}
    ends: list[int] = []
    attributes: dict[str, list[str]] = {key: [] for key in graph.edge_attr}
    for edge in graph.edges_iter():
        ends += position[edge[0]], position[edge[1]]
        for key, values in attributes.items():
            values.append(edge.attr[key] or _DEFAULTS.get(key, ""))
    ids = as_ids(name.replace(_SHIELD, "").replace("\\\\", "\\") for name in position)
    return from_attributes(ids, np.array(ends), attributes, options, source.name, "DOT graph")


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


FORMAT = Format(
    ("dot", "gv"), recognises, read, has_columns=True, output_suffixes=SUFFIXES, write_layout=write_layout
)
