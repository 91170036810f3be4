"""A delimited text file: its first rows, to judge it by, and its columns.

`csv` defines the reading. In a large file, pyarrow takes each later block that holds nothing unusual.
"""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.files.ids import quoted
from mdscli.files.source import Source
from mdscli.files.spelling import is_missing, number
from mdscli.files.text import trimmings
from mdscli.files.text.delimiters import find_delimiter, named_delimiter
from mdscli.files.text.rows import Row, parse
from mdscli.files.text.titles import count_titles
from mdscli.options.reading import ReadOptions

LineOf = Callable[[int], int | None]
log = logging.getLogger("mdscli")
SMALL_BYTES = 600_000  # `csv` reads this much in the time that importing pyarrow takes


class Block(NamedTuple):
    text: bytes
    lines_before: int


class Sheet:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.error, self.complete = source, source.error, source.fits_in_head
        self.header = source.has_header if options.header is None else options.header  # None if unknown
        self.mark = {"point": ".", "comma": ",", None: ""}[options.decimal]  # empty until a number shows it
        self.keys = trimmings.dictionary_keys(source.head)  # None unless rows end in a dictionary
        self._edits = [] if self.keys is None else [trimmings.dictionaries_as_cells(self.keys)]
        named = options.delimiter or source.delimiter
        self.delimiter = named_delimiter(named) if named else find_delimiter(source, self._tidy(source.head))
        self._edits += trimmings.margins(self._tidy(source.head), self.delimiter)
        rows = list(self.parse(self._tidy(source.head)))
        if not rows:
            raise self.error("it holds no data, only comments and empty lines")
        titles = count_titles(rows, self.delimiter) if source.has_header is None else 0
        if titles:
            log.info("%s: skipping the title %s", source.name, quoted(" ".join(rows[0].cells).strip()))
        self.rows = rows[titles:]
        above = source.head.splitlines()[: self.rows[0].line - 1]
        self.comments = [line.strip() for line in above if line.strip()[:1] in (b"#", b"%")]

    def _tidy(self, block: bytes) -> bytes:
        for edit in self._edits:
            block = edit(block)
        return block

    def parse(self, block: bytes, lines_before: int = 0) -> Iterator[Row]:
        return parse(self.source, block, self.delimiter, lines_before)

    def commented_header(self) -> list[str]:
        """The last comment above the data, where it has a cell for each column."""
        for comment in self.comments[-1:]:
            for row in self.parse(comment.lstrip(b"#% ").replace(b'"', b"")):
                if len(row.cells) == len(self.rows[0].cells) > 1:
                    return row.cells
        return []

    @property
    def is_large(self) -> bool:
        return not self.complete and self.source.size > SMALL_BYTES

    def later_blocks(self) -> Iterator[Block]:
        """Those after the head."""
        if self.complete:
            return
        blocks = self.source.blocks()
        before = _count_lines(next(blocks))
        for block in blocks:
            if not block.isspace():
                yield Block(self._tidy(block), before)
            before += _count_lines(block)

    def _settle_mark(self, cells: list[str], place: LineOf) -> None:
        marked = [(at, cell) for at, cell in enumerate(cells) if "," in cell or "." in cell]
        doubtful = None
        for at, cell in marked:
            by_point, by_comma = number(cell, "."), number(cell, ",")
            if (by_point is None) != (by_comma is None):
                self.mark = "," if by_point is None else "."
                return
            if by_point is not None:
                doubtful = doubtful or (at, cell)
        if doubtful:
            at, cell = doubtful
            self.mark = "," if "," in cell else "."
            beside_whole = any(each.isdigit() and int(each[:9]) > 1 for each in cells if each.isascii())
            # A program that wrote 1.200 for 1.2 would write 950.000 for 950.
            has_end_zeros = self.delimiter == "\t" and any(each.endswith("0") for _, each in marked)
            if (beside_whole and (self.delimiter == ";" or has_end_zeros)) or (
                self.delimiter != ";" and "," in cell
            ):
                raise self.error(
                    f"{cell} could be in thousands or have decimals; give --decimal point or --decimal comma",
                    place(at),
                )

    def numbers(self, cells: list[str], place: LineOf, mend: str = "") -> Array:
        """NaN where a cell is empty. `place` gives the line of the cell at an index."""
        joined = "".join(cells)
        if not self.mark and ("," in joined or "." in joined):
            self._settle_mark(cells, place)
        if joined.isascii() and "_" not in joined and (self.mark != "," or "." not in joined):
            try:
                return np.array([float(cell) for cell in cells], float)
            except ValueError:
                pass
        values = [np.nan if is_missing(cell) else number(cell, self.mark or ".") for cell in cells]
        if None in values:
            raise self._not_a_number(cells[values.index(None)], place(values.index(None)), mend)
        return np.array(values, float)

    def _not_a_number(self, cell: str, line: int | None, mend: str) -> DataError:
        if number(cell, "." if self.mark == "," else ",") is not None:
            mark = "comma" if self.mark == "," else "point"
            return self.error(
                f"{quoted(cell)} is not a number with a decimal {mark}; use one mark throughout", line
            )
        return self.error(f"{quoted(cell)} is not a number; correct it{mend}", line)


def _count_lines(block: bytes) -> int:
    feeds = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    return feeds if feeds else block.count(b"\r")
