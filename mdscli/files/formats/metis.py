"""METIS graphs: a line `vertices edges [format [weights]]`, then a line of neighbours for each vertex."""

import re

import numpy as np

from mdscli.data import Input
from mdscli.errors import DataError
from mdscli.files.formats import Format
from mdscli.files.graphs import Edges, from_edges, reserve_graph
from mdscli.files.ids import numbered, quoted
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

_HEADER = re.compile(
    rb"(?:\s|%[^\n]*\n)*+(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+([01]{1,3})(?:[ \t]+(\d{1,6}))?)?[ \t]*\n"
)
_FAULTY_LINE = re.compile(rb"(?m)^(?!%)(?![ \t]*+(\d++\.?\d*+[ \t]++)*+(\d++\.?\d*+)?$).*")


def recognises(source: Source) -> bool:
    text = with_line_feeds(source.opening)
    if not (header := _HEADER.match(text)):
        return False
    lines = [line.split() for line in text[header.end() :].splitlines()[:200] if line[:1] != b"%"]
    if not all(cell.replace(b".", b"").isdigit() for line in lines for cell in line):
        return False
    lengths = set(map(len, lines)) - {0}
    if source.suffix in (".graph", ".metis") and not (lengths <= {2} or lengths == {3}):
        return True
    if len(lengths) > 3 and not source.fits_in_head:
        return True
    if len(lines) > int(header[1]) + 10 or not (source.fits_in_head or source.suffix in (".graph", ".metis")):
        return False
    try:  # it could be an edge list, unless every count agrees
        return len(_neighbours(source).first) > 0
    except DataError:
        return False


def _require_numbers(source: Source, text: bytes, start: int, body: bytes) -> None:
    has_stray_point = b"." in body and re.search(rb"(?<!\d)\.|\.\d*\.", body)
    if has_stray_point or body.translate(None, b"0123456789. \t\n"):
        fault = _FAULTY_LINE.search(text, start)
        line = text.count(b"\n", 0, fault.start()) + 1 if fault else None
        found = quoted(fault[0].decode() if fault else "")
        raise source.error(f"expected a vertex's neighbours, not {found}", line)


def _neighbours(source: Source) -> Edges:
    text = with_line_feeds(source.text(growth=16)) + b"\n"
    if not (header := _HEADER.match(text)):
        raise source.error("expected the METIS header: the counts of vertices and edges")
    count, edges = int(header[1]), int(header[2])
    has_size, has_weights, has_values = (digit == ord("1") for digit in (header[3] or b"").rjust(3))
    own = has_size + has_weights * int(header[4] or 1)  # the numbers before a vertex's neighbours
    body = re.sub(rb"(?m)^%.*\n", b"", text[header.end() :]) if b"%" in text else text[header.end() :]
    _require_numbers(source, text, header.end(), body)
    chars = np.frombuffer(b" " + body, np.uint8)
    words = np.flatnonzero((chars[1:] > ord(" ")) & (chars[:-1] <= ord(" ")))
    line_ends = np.searchsorted(words, np.flatnonzero(chars == ord("\n")))
    sizes = np.diff(line_ends, prepend=0)
    expected = count * own + 2 * edges * (1 + has_values)
    if len(words) != expected or len(sizes) < count or sizes[count:].any():
        fault_name = "is cut short" if len(words) < expected or len(sizes) < count else "is too long"
        raise source.error(f"it {fault_name} for the {count:,} vertices and {edges:,} edges that it declares")
    reserve_graph(source.name, count, 2 * edges)
    sizes = sizes[:count] - own
    if (odd := (sizes < 0) | (sizes % (1 + has_values) > 0)).any():
        raise source.error(f"the line of vertex {odd.argmax() + 1} lacks a weight")
    numbers = np.fromstring(body, sep=" ") if expected else np.empty(0)
    numbers = np.delete(numbers, (line_ends[:count] - sizes)[:, None] - np.arange(1, own + 1))
    first, second = np.repeat(np.arange(count), sizes // (1 + has_values)), numbers[:: 1 + has_values] - 1
    if (odd := (second < 0) | (second >= count) | (second % 1 > 0)).any():
        raise source.error(f"vertex {first[odd.argmax()] + 1} has a neighbour outside 1 to {count:,}")
    second = second.astype(np.int64)
    if not np.array_equal(np.sort(first * count + second), np.sort(second * count + first)):
        raise source.error("in METIS each edge is listed at both its ends, and here some are not")
    if has_values:
        return Edges(numbered(count), first, second, numbers[1::2], "weights")
    return Edges(numbered(count), first, second)


def read(source: Source, options: ReadOptions) -> Input:
    return from_edges(_neighbours(source), options, source.name, "METIS graph")


FORMAT = Format(("metis",), recognises, read, resembles_edges=True)
