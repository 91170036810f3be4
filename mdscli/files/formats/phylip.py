"""PHYLIP distances: the count of items, then a name and a square or triangular row for each."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError, quoted
from mdscli.files.delimited.squares import assemble
from mdscli.files.distances import reserve_table
from mdscli.files.formats import Format
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source
from mdscli.files.spelling import is_missing, is_number, is_value, is_whole
from mdscli.options.reading import ReadOptions

STRICT_NAME = 10  # columns: a name within them may hold spaces, and touch the first number
JUDGED_ROWS = 5


class _Line(NamedTuple):
    number: int
    text: str


class _Shape(NamedTuple):
    has_lower: bool
    has_diagonal: bool
    has_upper: bool

    def span(self, row: int, count: int) -> range:
        """Return the columns that a row fills."""
        start = 0 if self.has_lower else row if self.has_diagonal else row + 1
        stop = count if self.has_upper else row + 1 if self.has_diagonal else row
        return range(start, stop)


# A triangle with its diagonal comes first: without it, it would fit too, with a zero in each name.
_SHAPES = [
    _Shape(has_lower=True, has_diagonal=True, has_upper=True),
    _Shape(has_lower=True, has_diagonal=True, has_upper=False),
    _Shape(has_lower=False, has_diagonal=True, has_upper=True),
    _Shape(has_lower=True, has_diagonal=False, has_upper=False),
    _Shape(has_lower=False, has_diagonal=False, has_upper=True),
]


def _lines(source: Source) -> Iterator[_Line]:
    texts = (line.decode() for block in source.blocks() for line in block.splitlines())
    return (_Line(number, text) for number, text in enumerate(texts, 1) if text.strip())


def _first_word(line: _Line) -> str:
    return line.text.split(None, 1)[0]


def _rows(source: Source, count: int) -> Iterator[_Line]:
    """Yield the rows below the count. If there are more lines than items, a row may go on in the next."""
    is_wrapped = any(islice(_lines(source), min(count + 1, 2**62), None))
    parts: list[_Line] = []
    for line in islice(_lines(source), 1, None):
        if parts and not (is_wrapped and _continues(line, parts[0])):
            yield _Line(parts[0].number, " ".join(part.text for part in parts))
            parts = []
        parts.append(line)
    if parts:
        yield _Line(parts[0].number, " ".join(part.text for part in parts))


def _continues(line: _Line, row_start: _Line) -> bool:
    """Tell whether a line carries on a row. Where names are numbers, only an indent shows it."""
    return is_value(_first_word(line)) and (line.text[0].isspace() or not is_number(_first_word(row_start)))


def _names_and_cells(row: str, length: int) -> Iterator[tuple[str, list[str]]]:
    """Yield the ways in which a row may be a name and `length` cells, the plainest first."""
    name, *cells = row.rsplit(None, length)
    *start, last = name.split()
    if not start or not is_number(last):
        yield name.strip(), cells
    strict = row[:STRICT_NAME].strip()
    is_padded = "  " in row[len(row[:STRICT_NAME].rstrip()) : STRICT_NAME + 1]
    if strict and (is_padded or not any(map(is_number, strict.split()[1:]))):
        yield strict, row[STRICT_NAME:].split()
    if is_whole([last]) and (len(name.strip()) <= STRICT_NAME or "\t" in row[len(name) :][:1]):
        yield name.strip(), cells  # such as `Ape 1`


def _split(row: str, length: int) -> tuple[str, Array] | None:
    """Return a row's name and its `length` values, or None if it has no such form."""
    for name, cells in _names_and_cells(row, length):
        if len(cells) == length:
            try:
                return name, _values(cells)
            except ValueError:
                continue
    return None


def _values(cells: list[str]) -> Array:
    try:
        return np.array(list(map(float, cells)))
    except ValueError:
        return np.array([np.nan if is_missing(cell) else float(cell) for cell in cells])


def _fit(shape: _Shape, rows: list[_Line], count: int) -> tuple[int, int]:
    """Return how many of the first rows have a shape, and then how many of those have a name of one word."""
    names = []
    diagonal = set()
    for index, row in enumerate(rows[:count]):
        span = shape.span(index, count)
        if (found := _split(row.text, span.stop - span.start)) is None:
            break
        name, values = found
        if shape.has_diagonal and not (shape.has_lower and shape.has_upper):
            diagonal.add(np.nan_to_num(values[index - span.start]))
        if len(diagonal) > 1:
            break
        names.append(name)
    return len(names), sum(len(name.split()) == 1 for name in names)


def _best_shape(rows: list[_Line], count: int) -> _Shape:
    return max(_SHAPES, key=lambda shape: _fit(shape, rows, count))


def recognises(source: Source) -> bool:
    """A lone count, and then rows of PHYLIP's lengths, are PHYLIP."""
    declared = re.match(rb"\s*(\d{1,18})[ \t]*[\r\n]", source.opening)
    if not declared or (count := int(declared[1])) < 2:
        return False
    try:
        rows = list(islice(_rows(source, count), min(count, JUDGED_ROWS)))
        shape = _best_shape(rows, count)
        fitting, single_words = _fit(shape, rows, count)
        if len(rows) < 2 or not is_number(_first_word(rows[0])):
            return fitting >= 2 and (fitting == len(rows) or single_words > 1)
        return single_words == len(rows) and _numbers_are_names(source, rows, shape, count)
    except DataError:
        return False  # the reader of tables reports what is wrong with the text


def _numbers_are_names(source: Source, rows: list[_Line], shape: _Shape, count: int) -> bool:
    """Tell names from the first column of a bare table that also follows a count."""
    cells = [row.text.split() for row in rows]
    names = [row[0] for row in cells]
    if not is_whole(names) or len(set(names)) < len(names):
        return False
    if shape.has_diagonal:
        diagonal = [row[1 + index - shape.span(index, count).start] for index, row in enumerate(cells)]
        if _values(diagonal).any():
            return False
    elif not _values([row[-1] for row in cells]).any():  # the zeros of a bare triangle's diagonal
        return False
    return sum(1 for _ in _rows(source, count)) == count


def read(source: Source, options: ReadOptions) -> Matrix:
    declared = next(_lines(source), _Line(1, ""))
    if not re.fullmatch(r"\s*\d{1,18}\s*", declared.text):
        raise source.error("expected the PHYLIP header: the count of items", declared.number)
    count = int(declared.text.strip())  # `int` knows fewer kinds of space
    reserve_table(source.name, count)
    rows = _rows(source, count)
    first_rows = list(islice(rows, JUDGED_ROWS))
    shape = _best_shape(first_rows, count)
    names = []
    values = []
    for index, row in enumerate(chain(first_rows, rows)):
        if index == count:
            raise source.error(f"it has more than the {count:,} items that it declares", row.number)
        length = len(shape.span(index, count))
        if (found := _split(row.text, length)) is None:
            raise source.error(
                f"expected a name and {length:,} distances, not {quoted(row.text)}", row.number
            )
        names.append(found[0])
        values.append(found[1])
    if len(names) < max(count, 2):
        raise source.error(f"it is cut short: it declares {count:,} items and has {len(names):,}")
    square = assemble(values, names, names, source.name)
    square.distances_form = "PHYLIP distances"
    return square


FORMAT = Format(("phylip",), recognises, read, resembles_edges=True)
