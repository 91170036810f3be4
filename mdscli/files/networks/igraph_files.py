"""Read a graph file through igraph."""

import re
import tempfile

from mdscli.errors import needs_extra
from mdscli.files.graph_objects import from_igraph
from mdscli.files.graph_records import AttributedGraph, passing_on_warnings
from mdscli.files.source import Source


def read_with_igraph(source: Source, text: bytes, form: str) -> AttributedGraph:
    """Return the graph in `text`, with its vertices numbered from 1. `form` is GML or Pajek."""
    try:
        import igraph
    except ImportError:
        raise source.error(needs_extra(f"reading {form}", "igraph", "formats")) from None
    with tempfile.TemporaryFile() as file:  # igraph reads only from a descriptor
        file.write(text + b"\n")
        file.seek(0)
        try:
            with passing_on_warnings(source.name):
                found = from_igraph(getattr(igraph.Graph, f"Read_{form}")(file))
        except (igraph.InternalError, NotImplementedError, UnicodeDecodeError) as error:
            cause = " ".join(re.sub(r"^Error at \S+: | -- .*", "", str(error), flags=re.S).split())
            raise source.error(f"not valid {form}: {cause[:200]}") from None
    found.labels = range(1, len(found.labels) + 1)
    return found
