"""Read the columns of a delimited text file, block by block.

The `csv` module defines the reading. In a large file, pyarrow takes each block that holds nothing unusual.
"""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import quoted
from mdscli.files.delimited.numbers import NumberReader
from mdscli.files.delimited.rows import COMMENT_MARKS, Row, cells_at, parse, split_plain
from mdscli.files.delimited.spec import Dialect, Kind, TableSpec
from mdscli.files.delimited.table import Contents
from mdscli.files.ids import Coded, factorize_text
from mdscli.files.names import end_columns
from mdscli.files.source import Source

if TYPE_CHECKING:
    from mdscli.files.delimited.arrow_text import Piece

log = logging.getLogger("mdscli")
SMALL_BYTES = 600_000  # `csv` reads this much in the time that importing pyarrow takes
MANY_COLUMNS = 100  # past this, reading row by row is quicker than column by column
# The memory that a cell takes while a file is read, and that a row of a wide table takes beside its cells.
LABEL_BYTES = 24
NUMBER_BYTES = 16
ROW_BYTES = 200


class _Block(NamedTuple):
    text: bytes
    lines_before: int
    may_use_arrow: bool


class _Part(NamedTuple):
    """What one block holds."""

    texts: "list[Piece]"  # a piece of each column of text
    numbers: Array


def _arrow_text() -> ModuleType:
    from mdscli.files.delimited import arrow_text  # late, so that a small file never loads pyarrow

    return arrow_text


def count_lines(block: bytes) -> int:
    feeds = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    return feeds or block.count(b"\r")


def _interleaved(columns: list[list[str]]) -> list[str]:
    """Return the cells of some columns row by row."""
    flat = [""] * sum(map(len, columns))
    for place, column in enumerate(columns):
        flat[place :: len(columns)] = column
    return flat


def _factorize(columns: list[list[list[str]]]) -> Coded:
    """Number the labels of some columns together, in the order in which the rows hold them."""
    flat = _interleaved([list(chain.from_iterable(pieces)) for pieces in columns])
    labels, codes = factorize_text(flat)
    return Coded(labels, codes.reshape(-1, len(columns)))


class TextTable:
    """A delimited text file, with the specification to read it by."""

    def __init__(self, source: Source, spec: TableSpec, dialect: Dialect) -> None:
        self.name = source.name
        self.first_id = 1
        self.source = source
        self.spec = spec
        self.dialect = dialect
        hint = ", or use --edge-values ignore" if spec.kind is Kind.EDGES else ""
        self.numbers = NumberReader(source, dialect.delimiter, dialect.decimal, hint)
        self._is_large = not source.fits_in_head and source.size > SMALL_BYTES
        self._rows_in_block: list[int] = []
        self._has_noted_comment = False

    def read(self, labels: list[list[int]], numbers: list[int], attributes: list[int]) -> Contents:
        texts = [position for group in labels for position in group] + attributes
        pieces: dict[int, list[Piece]] = {position: [] for position in texts}
        values = []
        for part in self._parts(texts, numbers):
            values.append(part.numbers)
            for position, piece in zip(texts, part.texts, strict=True):
                pieces[position].append(_arrow_text().compacted(piece) if self._is_large else piece)
        self._rows_in_block = list(map(len, values))
        joined = np.concatenate(values)
        values.clear()
        return Contents(
            [self._coded([pieces.pop(position) for position in group]) for group in labels],
            joined,
            [self._attribute(pieces.pop(position)) for position in attributes],
        )

    def label_rows(self) -> Iterator[list[str]]:
        size = 0
        for block in self._blocks():
            size += LABEL_BYTES * len(block.text)
            self.source.reserve_so_far(size)
            yield from (row.cells for row in self._rows(block))

    def number_rows(self, leading: int) -> Iterator[tuple[list[str], Array]]:
        """Yield the `leading` cells of each row as text, and the rest, however many, as numbers."""
        size = 0
        for block in self._blocks():
            for cells, values in self._number_rows_of(block, leading):
                size += values.nbytes + ROW_BYTES
                yield cells, values
            self.source.reserve_so_far(size)

    def line(self, row: int) -> int:
        index = int(np.searchsorted(np.cumsum(self._rows_in_block), row, "right"))
        block = next(islice(self._blocks(), index, None))
        return self._rows(block)[row - sum(self._rows_in_block[:index])].line

    def is_data(self, line: str) -> bool:
        """Tell whether a line that starts with # or % is a row of the table."""
        dialect = self.dialect
        if not dialect.has_comments:
            return True
        if dialect.row_shape is None or not dialect.row_shape.fits(line):
            return False
        if not dialect.keeps_marked_rows and not self._has_noted_comment:
            self._has_noted_comment = True
            note = "%s: %s is passed over as a comment; if it is a row, give --no-comments"
            log.info(note, self.name, quoted(line.strip()))
        return dialect.keeps_marked_rows

    def _blocks(self) -> Iterator[_Block]:
        """Yield the text from the first line of data on."""
        lines_before = self.dialect.first_line - 1
        head = b"".join(self.source.head.splitlines(keepends=True)[lines_before:])
        yield _Block(self.dialect.edited(head), lines_before, may_use_arrow=False)
        if self.source.fits_in_head:
            return
        blocks = self.source.blocks()
        lines_before = count_lines(next(blocks))
        for block in blocks:
            if not block.isspace():
                yield _Block(self.dialect.edited(block), lines_before, self._is_large)
            lines_before += count_lines(block)

    def _rows(self, block: _Block) -> list[Row]:
        rows = parse(self.source, block.text, self.dialect.delimiter, block.lines_before, self.is_data)
        return without_header(rows, list(self.dialect.header_cells))

    def _parts(self, texts: list[int], numbers: list[int]) -> Iterator[_Part]:
        ends_in_numbers = bool(numbers) and numbers == list(range(numbers[0], len(self.spec.roles)))
        by_rows = ends_in_numbers and len(numbers) > MANY_COLUMNS
        size = 0
        for block in self._blocks():
            if by_rows:
                part = self._part_by_rows(block, texts, numbers)
            else:
                part = self._part_by_columns(block, texts, numbers)
            row_bytes = LABEL_BYTES * len(texts) + NUMBER_BYTES * len(numbers)
            size += len(block.text) + len(part.numbers) * row_bytes
            self.source.reserve_so_far(size)
            yield part

    def _part_by_columns(self, block: _Block, texts: list[int], numbers: list[int]) -> _Part:
        if block.may_use_arrow and (found := _arrow_text().read_columns(self, block.text, texts, numbers)):
            return _Part(*found)
        columns = self._columns(block)
        count = len(columns[0])
        flat = _interleaved([columns[position] for position in numbers])
        values = self.numbers.read(flat, lambda index: self._rows(block)[index // len(numbers)].line)
        return _Part([columns[position] for position in texts], values.reshape(count, len(numbers)))

    def _columns(self, block: _Block) -> list[list[str]]:
        """Return the cells of a block, with a list for each column."""
        count = len(self.spec.roles)
        columns = split_plain(block.text, self.dialect.delimiter, max(self.spec.width, count))
        heading = "".join(self.dialect.header_cells[:1]).lower()
        if columns and not (heading and heading in map(str.lower, columns[0])):
            return columns
        rows = self._rows(block)
        self._require_width(rows)
        return [cells_at(rows, position) for position in range(count)]

    def _part_by_rows(self, block: _Block, texts: list[int], numbers: list[int]) -> _Part:
        rows = self._number_rows_of(block, leading=numbers[0])
        if any(len(values) != len(numbers) for _, values in rows):
            return self._part_by_columns(block, texts, numbers)  # it pads the rows, or names the fault
        pieces = [[cells[position] for cells, _ in rows] for position in texts]
        return _Part(pieces, np.array([values for _, values in rows]).reshape(len(rows), len(numbers)))

    def _number_rows_of(self, block: _Block, leading: int) -> list[tuple[list[str], Array]]:
        if block.may_use_arrow and (found := _arrow_text().read_number_rows(self, block.text, leading)):
            return found
        rows = self._rows(block)
        ends = np.cumsum([len(row.cells[leading:]) for row in rows], dtype=int)
        flat = [cell for row in rows for cell in row.cells[leading:]]
        values = self.numbers.read(flat, lambda index: rows[np.searchsorted(ends, index, "right")].line)
        texts = [row.padded(leading)[:leading] for row in rows]
        return list(zip(texts, np.split(values, ends[:-1]), strict=False))

    def _require_width(self, rows: list[Row]) -> None:
        width = self.spec.width
        if self.spec.is_ragged:
            return
        fewest = width if self.dialect.delimiter == " " else 0  # between spaces, a gap shifts the cells
        for row in rows:
            if not fewest <= len(row.cells) <= width:
                raise self.source.error(self._describe_width(len(row.cells)), row.line)

    def _describe_width(self, count: int) -> str:
        cells = "1 cell" if count == 1 else f"{count} cells"
        others = "the header has" if self.spec.names else "the other rows have"
        cause = (
            f"{cells} where {others} {self.spec.width};"
            " give each row as many, and quote labels that hold the delimiter"
        )
        if self.spec.kind is not Kind.EDGES:
            return cause
        return (
            f"{cause}. Or give --columns 1,2 to read only those,"
            " or --input-format neighbours for an adjacency list"
        )

    def _coded(self, columns: "list[list[Piece]]") -> Coded:
        return _arrow_text().factorize_pieces(columns) if self._is_large else _factorize(columns)

    def _attribute(self, pieces: "list[Piece]") -> Array:
        keeps_spelling = self.spec.kind is Kind.LAYOUT  # its columns are written out again as they came
        if self._is_large:
            reads_points = not keeps_spelling and self.numbers.mark != "," and self.dialect.delimiter != ";"
            if (values := _arrow_text().join_numbers(pieces, reads_points)) is not None:
                return values
        labels, codes = self._coded([pieces])
        return (labels if keeps_spelling else self.numbers.typed(labels))[codes[:, 0]]


def without_header(rows: Iterable[Row], header: list[str]) -> list[Row]:
    """Drop the rows that repeat a header, as files do that were joined end to end."""
    if all(cell.isdigit() for cell in header if cell):
        return list(rows)
    if not end_columns(header):  # `gene1,gene2` may be an edge under `Gene1,Gene2`
        marked = [[mark + header[0], *header[1:]] for mark in ["", *COMMENT_MARKS]]
        return [row for row in rows if row.cells not in marked]
    lowered = "\0".join(header).lower()
    return [row for row in rows if "\0".join(row.cells).lower().lstrip(COMMENT_MARKS) != lowered]
