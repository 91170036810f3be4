"""Cytoscape's SIF: on each line a vertex, then perhaps an interaction and its partners."""

from mdscli.data import Input
from mdscli.files.formats import Format
from mdscli.files.graphs import Edges, from_edges
from mdscli.files.ids import factorize_text
from mdscli.files.source import Source
from mdscli.files.text.rows import parse
from mdscli.options.reading import ReadOptions


def recognises(source: Source) -> bool:
    return source.suffix == ".sif"


def read(source: Source, options: ReadOptions) -> Input:
    text = source.text(growth=20)
    ends: list[str] = []
    for row in parse(source, text, "\t" if b"\t" in text else " "):
        vertex, *rest = filter(None, row.cells)
        if len(rest) == 1:
            raise source.error(
                "expected a vertex, an interaction and a partner; or give --input-format edges", row.line
            )
        for partner in rest[1:] or [vertex]:
            ends += vertex, partner
    ids, codes = factorize_text(ends)
    return from_edges(Edges(ids, codes[::2], codes[1::2]), options, source.name, "SIF graph")


FORMAT = Format(("sif",), recognises, read, resembles_edges=True)
