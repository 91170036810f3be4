"""GraphML, GML and Pajek, through igraph."""

import html
import re
import tempfile
import warnings
from typing import Any

import numpy as np

from mdscli.data import Array, Input
from mdscli.errors import needs_extra
from mdscli.files.formats import Format
from mdscli.files.graphs import from_attributes, reserve_graph
from mdscli.files.ids import as_ids, numbered
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

_OPENINGS = {
    "GraphML": rb"\s*(<[?!].*?>\s*)*+<graphml\b",
    "GML": rb'(\s*(#[^\n]*\n|(Creator|Version|comment)\s+("[^"]*"|\S+)))*+\s*graph\s*\[',
    "Pajek": rb"(?i)(\s*(%|\*network)[^\n]*\n)*+\s*\*vertices\s",
}


def _form(source: Source) -> str | None:
    opening = with_line_feeds(source.opening)
    return next((form for form, pattern in _OPENINGS.items() if re.match(pattern, opening, re.S)), None)


def recognises(source: Source) -> bool:
    return _form(source) is not None


def _ids(graph: Any, form: str) -> Array:
    """The first attribute that tells the vertices apart."""
    attributes = {name: graph.vs[name] for name in graph.vs.attribute_names()}
    own_ids = form == "GraphML" and attributes.get("id") != [f"n{at}" for at in range(graph.vcount())]
    for name in ["id"] * own_ids + ["label", "name", "id"]:
        labels = [
            int(each) if isinstance(each, float) and each.is_integer() else each
            for each in attributes.get(name, [])
        ]
        if len({each for each in labels if each == each} - {None, ""}) == graph.vcount():
            return as_ids(map(html.unescape, map(str, labels)) if form == "GML" else labels)
    return numbered(graph.vcount())


def read(source: Source, options: ReadOptions) -> Input:
    if not (form := _form(source)):
        raise source.error("it does not start as GraphML, GML or Pajek does")
    try:
        import igraph
    except ImportError:
        raise source.error(needs_extra(f"reading {form}", "igraph", "formats")) from None
    text = with_line_feeds(source.text(growth=12))
    if form == "GraphML":  # the text is UTF-8 by now, whatever it declares
        text = re.sub(rb"\A\s*<\?xml.*?\?>", b"", text, flags=re.S)
    if form == "Pajek" and (declared := re.search(rb"(?im)^\s*\*vertices\s+(\d{1,30})", text)):
        reserve_graph(source.name, int(declared[1]), int(declared[1]))
    # igraph reads only from a descriptor.
    with tempfile.TemporaryFile() as file, warnings.catch_warnings(action="ignore"):
        file.write(text + b"\n")
        file.seek(0)
        try:
            graph = getattr(igraph.Graph, f"Read_{form}")(file)
            ids, attributes = _ids(graph, form), {name: graph.es[name] for name in graph.es.attribute_names()}
        except (igraph.InternalError, NotImplementedError, UnicodeDecodeError) as error:
            cause = " ".join(re.sub(r"^Error at \S+: | -- .*", "", str(error), flags=re.S).split())
            raise source.error(f"not valid {form}: {cause[:200]}") from None
    return from_attributes(
        ids, np.array(graph.get_edgelist()), attributes, options, source.name, f"{form} graph"
    )


FORMAT = Format(("graphml", "gml", "pajek"), recognises, read, has_columns=True)
