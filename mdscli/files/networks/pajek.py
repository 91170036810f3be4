"""Pajek's `.net` files."""

import re
from collections.abc import Iterator

import numpy as np

from mdscli.data import Input
from mdscli.files.graph_records import from_attributed, names_among
from mdscli.files.graphs import AXES, reserve_graph
from mdscli.files.networks.igraph_files import read_with_igraph
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

_PASSED_OVER = (b"%", b"#", b"*description")
_RELATION = rb'(\*\w+)\s*:\s*(\d+)\s*"?([^"]*)'  # as in: *Arcs :1 "likes"
_BARE_NAME = rb'^(\d+\s+)([^\s"]+)'


def _strict_lines(text: bytes) -> Iterator[bytes]:
    """Yield lines that suit igraph, which stops at an empty one and takes the name `r` for a keyword."""
    section = relation = b""
    for line in map(bytes.strip, text.splitlines()):
        if not line or line.lower().startswith(_PASSED_OVER):
            yield b"%"  # a comment, so that errors name the right line
        elif line.startswith(b"*"):
            named = re.match(_RELATION, line)
            relation = named[3] or named[2] if named else b""
            yield named[1] if named else line
            section = (named[1] if named else line.split()[0]).lower()
        elif section == b"*vertices":
            yield re.sub(_BARE_NAME, rb'\1"\2"', line)
        elif relation and section in (b"*arcs", b"*edges") and b'"' not in line:
            yield b'%b l "%b"' % (line, relation)
        else:
            yield line


def read(source: Source, options: ReadOptions) -> Input:
    text = b"\n".join(_strict_lines(source.text(growth=12)))
    if declared := re.search(rb"(?im)^\*vertices\s+(\d{1,30})", text):
        reserve_graph(source.name, int(declared[1]), int(declared[1]))
    found = read_with_igraph(source, text, "Pajek")
    found.directed = bool(re.search(rb"(?im)^\*(arcs|matrix).*(\n%)*+\n\d", text))
    if names := names_among(found.vertices, "name", "id"):
        found.labels = names
        found.vertices.pop("name", None)
    found.vertices.pop("id", None)  # igraph's copy of the name
    if not any(np.ptp(found.vertices[axis]) for axis in AXES if axis in found.vertices if len(found.labels)):
        found.vertices = {name: column for name, column in found.vertices.items() if name not in AXES}
    return from_attributed(found, options, source.name, "Pajek graph")
