"""PHYLIP distances: the count of items, then a name and a square or triangular row for each."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from mdscli.data import Array, Input
from mdscli.files.distances import reserve_table, to_distances
from mdscli.files.formats import Format
from mdscli.files.ids import quoted
from mdscli.files.source import Source
from mdscli.files.spelling import is_number
from mdscli.files.text.squares import assemble
from mdscli.options.reading import ReadOptions

STRICT_NAME = 10  # columns: a name within them may hold spaces, and touch the first number


def _count_values(row: str) -> int:
    cells = row.split()[:0:-1]
    return next((at for at, cell in enumerate(cells) if not is_number(cell)), len(cells))


def recognises(source: Source) -> bool:
    found = re.match(rb"\s*(\d{1,18})[ \t]*[\r\n]\s*([^\r\n]+)\s+([^\r\n]+)", source.opening)
    if not found:
        return False
    count, first, second = int(found[1]), found[2].decode()[:200], found[3].decode()[:200]
    if count < 2 or not first.split() or is_number(first.split()[0]) or not _count_values(second):
        return False
    values = _count_values(first)
    return (
        values >= min(max(count - 2, 2), 5) or _count_values(second) == values + 1 or len(first.split()) == 1
    )


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    lines = (line for block in source.blocks() for line in block.splitlines())
    return ((number, line.decode()) for number, line in enumerate(lines, 1) if line.decode().strip())


def _rows(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A line that starts with a space and then a number carries on the row above."""
    start = 0
    parts: list[str] = []
    for number, line in lines:
        if not (parts and line[0].isspace() and is_number(line.split(None, 1)[0])):
            if parts:
                yield start, " ".join(parts)
            start, parts = number, []
        parts.append(line)
    if parts:
        yield start, " ".join(parts)


def _split(row: str, length: int) -> tuple[str, Array]:
    """The name, and the `length` values after it."""
    name, *cells = row.rsplit(None, length)
    name = name.strip()
    if len(cells) < length or (len(name) > STRICT_NAME and len(name.split()) > 1 and "\t" not in row):
        name, cells = row[:STRICT_NAME].strip(), row[STRICT_NAME:].split()
    *start, last = name.split() or [""]
    has_spare_value = start and "." in last and is_number(last)
    if len(cells) != length or has_spare_value:
        raise ValueError
    return name, np.array(list(map(float, cells)))


def _row_lengths(count: int, first: str, second: str) -> Array:
    """How many values each row has. The place of the diagonal's zeros tells the shape."""
    first_zeros, second_zeros = (
        [not cell.strip("0.") for cell in row.split()[1:]] for row in (first, second)
    )
    if _count_values(first) < max(count - 1, 2):  # a lower triangle
        has_diagonal = first_zeros[-1:] == second_zeros[-1:] == [True]
        return np.arange(count) + has_diagonal
    strict = second[STRICT_NAME:].split()
    touching = len(strict) == count and all(map(is_number, strict[:2]))
    if _count_values(second) >= count or touching:
        return np.full(count, count)
    has_diagonal = len(first_zeros) >= count and first_zeros[-count]
    return np.arange(count)[::-1] + has_diagonal


def read(source: Source, options: ReadOptions) -> Input:
    lines = _lines(source)
    number, declared = next(lines, (1, ""))
    if not re.fullmatch(r"\s*\d{1,18}\s*", declared):
        raise source.error("expected the PHYLIP header: the count of items", number)
    count = int(declared.strip())  # `int` knows fewer kinds of space
    reserve_table(source.name, count)
    rows = _rows(lines)
    first = list(islice(rows, 2))
    if len(first) < 2:
        raise source.error(f"it is cut short: it declares {count:,} items and has {len(first)}")
    lengths = _row_lengths(count, first[0][1], first[1][1])
    names, values = [], []
    for at, (number, row) in enumerate(chain(first, rows)):
        if at == count:
            raise source.error(f"it has more than the {count:,} items that it declares", number)
        try:
            name, numbers = _split(row, int(lengths[at]))
        except ValueError:
            raise source.error(
                f"expected a name and {lengths[at]:,} distances, not {quoted(row)}", number
            ) from None
        names.append(name)
        values.append(numbers)
    if len(names) < count:
        raise source.error(f"it is cut short: it declares {count:,} items and has {len(names):,}")
    square = assemble(values, names, names, source)
    return to_distances(square.values, square.row_ids, options, source.name, "PHYLIP distances", owned=True)


FORMAT = Format(("phylip",), recognises, read, resembles_edges=True)
