"""GML, the Graph Modelling Language."""

import html
import re

from mdscli.data import Input
from mdscli.files.graph_records import FILE_ID, as_column, from_attributed, names_among
from mdscli.files.networks.igraph_files import read_with_igraph
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions


def _decoded(entity: re.Match[bytes]) -> bytes:
    """Decode an entity, unless it is a quote or an ampersand: igraph decodes those, and few others."""
    return html.unescape(entity[0].decode()).replace("&", "&amp;").replace('"', "&quot;").encode()


def read(source: Source, options: ReadOptions) -> Input:
    text = re.sub(rb"&(#\d{1,7}|#x\w{1,6}|\w+);", _decoded, with_line_feeds(source.text(growth=12)))
    found = read_with_igraph(source, text, "GML")
    file_ids = names_among(found.vertices, "id")
    found.vertices.pop("id", None)
    title = next((title for title in ("label", "name") if names_among(found.vertices, title)), "")
    found.labels = names_among(found.vertices, title) or file_ids or found.labels
    if title:
        del found.vertices[title]
        if file_ids and file_ids not in (found.labels, list(map(str, range(len(file_ids))))):
            found.vertices[FILE_ID] = as_column(list(map(int, file_ids)))
    return from_attributed(found, options, source.name, "GML graph")
