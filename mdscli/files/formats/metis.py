"""METIS graphs: a line `vertices edges [format [weights]]`, then a line of neighbours for each vertex."""

import re
from typing import NamedTuple

import numpy as np

from mdscli.data import Input
from mdscli.errors import DataError, quoted
from mdscli.files.formats import Format
from mdscli.files.graphs import Edges, from_edges, reserve_graph
from mdscli.files.ids import numbered
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

JUDGED_LINES = 200
BYTES_PER_BYTE = 16  # each number takes several arrays
_HEADER = re.compile(
    rb"(?:\s|%[^\n]*\n)*+(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+([01]{1,3})(?:[ \t]+(\d{1,6}))?)?[ \t]*(?:%.*)?\n"
)
_FAULTY_LINE = rb"(?m)^(?!%)(?![ \t]*+(\d++\.?\d*+[ \t]++)*+(\d++\.?\d*+)?$).*"


class _Header(NamedTuple):
    vertices: int
    edges: int
    own_numbers: int  # those of a vertex, before its neighbours
    stride: int  # the numbers for each neighbour: itself, and perhaps the edge's weight
    end: int  # where the vertices' lines start


def _header(text: bytes) -> _Header | None:
    if not (found := _HEADER.match(text)):
        return None
    has_size, has_weights, has_edge_weights = (digit == ord("1") for digit in (found[3] or b"").rjust(3))
    sizes = 1 if has_size else 0
    weights = max(int(found[4] or 1), 1) if has_weights else 0  # METIS reads a count of 0 as 1
    return _Header(int(found[1]), int(found[2]), sizes + weights, 2 if has_edge_weights else 1, found.end())


def recognises(source: Source) -> bool:
    text = with_line_feeds(source.opening)
    if not (header := _header(text)):
        return False
    lines = [line.split() for line in text[header.end :].splitlines()[:JUDGED_LINES] if line[:1] != b"%"]
    if not all(cell.replace(b".", b"").isdigit() for line in lines for cell in line):
        return False
    lengths = set(map(len, lines)) - {0}
    if source.suffix in (".graph", ".metis") and not (lengths <= {2} or lengths == {3}):
        return True
    if not _could_be_neighbours(lines, header):
        return False
    if len(lengths) > 3 and not source.fits_in_head:
        return True
    try:  # it could be an edge list, unless every count agrees
        return len(_neighbours(source).first) > 0
    except DataError:
        return False


def _could_be_neighbours(lines: list[list[bytes]], header: _Header) -> bool:
    """Tell whether the first lines name only declared vertices, and each edge among them at both ends."""
    neighbours = {
        b"%d" % vertex: line[header.own_numbers :: header.stride] for vertex, line in enumerate(lines, 1)
    }
    pairs = {(vertex, other) for vertex, others in neighbours.items() for other in others}
    if not all(other.isdigit() and 1 <= int(other[:20]) <= header.vertices for _, other in pairs):
        return False
    return all((other, vertex) in pairs for vertex, other in pairs if other in neighbours)


def _require_numbers(source: Source, text: bytes, start: int, body: bytes) -> None:
    has_stray_point = b"." in body and re.search(rb"(?<!\d)\.|\.\d*\.", body)
    if has_stray_point or body.translate(None, b"0123456789. \t\n"):
        fault = re.compile(_FAULTY_LINE).search(text, start)
        line = text.count(b"\n", 0, fault.start()) + 1 if fault else None
        found = quoted(fault[0].decode() if fault else "")
        raise source.error(f"expected a vertex's neighbours, not {found}", line)


def _neighbours(source: Source) -> Edges:
    text = with_line_feeds(source.text(growth=BYTES_PER_BYTE)) + b"\n"
    if not (header := _header(text)):
        raise source.error("expected the METIS header: the counts of vertices and edges")
    count, edges, own_numbers, stride, start = header
    body = re.sub(rb"(?m)^%.*\n", b"", text[start:]) if b"%" in text else text[start:]
    _require_numbers(source, text, start, body)

    chars = np.frombuffer(b" " + body, np.uint8)
    words = np.flatnonzero((chars[1:] > ord(" ")) & (chars[:-1] <= ord(" ")))
    line_ends = np.searchsorted(words, np.flatnonzero(chars == ord("\n")))
    sizes = np.diff(line_ends, prepend=0)
    expected = count * own_numbers + 2 * edges * stride
    if len(words) != expected or len(sizes) < count or sizes[count:].any():
        fault = "is cut short" if len(words) < expected or len(sizes) < count else "is too long"
        raise source.error(f"it {fault} for the {count:,} vertices and {edges:,} edges that it declares")
    reserve_graph(source.name, count, 2 * edges)
    sizes = sizes[:count] - own_numbers
    if (is_odd := (sizes < 0) | (sizes % stride > 0)).any():
        raise source.error(f"the line of vertex {is_odd.argmax() + 1} lacks a weight")

    numbers = np.fromstring(body, sep=" ") if expected else np.empty(0)
    numbers = np.delete(numbers, (line_ends[:count] - sizes)[:, None] - np.arange(1, own_numbers + 1))
    first = np.repeat(np.arange(count), sizes // stride)
    second = numbers[::stride] - 1
    if (is_odd := (second < 0) | (second >= count) | (second != np.floor(second))).any():
        raise source.error(f"vertex {first[is_odd.argmax()] + 1} has a neighbour outside 1 to {count:,}")
    second = second.astype(np.int64)
    if not np.array_equal(np.sort(first * count + second), np.sort(second * count + first)):
        raise source.error("in METIS each edge is listed at both its ends, and here some are not")
    if stride == 2:
        return Edges(numbered(count), first, second, numbers[1::2], "weights", is_matrix=True, is_graph=True)
    return Edges(numbered(count), first, second, is_matrix=True, is_graph=True)


def read(source: Source, options: ReadOptions) -> Input:
    return from_edges(_neighbours(source), options, source.name, "METIS graph")


FORMAT = Format(("metis",), recognises, read, resembles_edges=True)
