"""Cytoscape's SIF: on each line a vertex, then perhaps an interaction and its partners."""

import numpy as np

from mdscli.data import Input
from mdscli.files.formats import Format
from mdscli.files.graphs import Edges, from_edges
from mdscli.files.ids import TEXT, as_ids
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions


def recognises(source: Source) -> bool:
    return source.suffix == ".sif"


def read(source: Source, options: ReadOptions) -> Input:
    text = source.text(growth=20)
    separator = b"\t" if b"\t" in text else b" "  # so names may hold spaces in a file with tabs
    position: dict[str, int] = {}
    ends = []
    interactions = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith((b"# ", b"% ", b"##")):
            continue
        vertex, *rest = (cell.strip().decode() for cell in line.split(separator) if cell.strip())
        if len(rest) == 1:
            cause = "expected a vertex, an interaction and a partner; or give --input-format edges"
            raise source.error(cause, number)
        start = position.setdefault(vertex, len(position))
        for partner in rest[1:]:
            ends.append((start, position.setdefault(partner, len(position))))
            interactions.append(rest[0])
    first, second = np.array(ends, np.int32).reshape(-1, 2).T
    edges = Edges(as_ids(position), first, second, attributes={"interaction": np.array(interactions, TEXT)})
    return from_edges(edges, options, source.name, "SIF graph")


FORMAT = Format(("sif",), recognises, read, resembles_edges=True)
