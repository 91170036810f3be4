"""Cut text into rows and cells. The standard `csv` module defines what a cell is."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from mdscli.files.source import Source, with_line_feeds
from mdscli.files.spelling import is_number

COMMENT_MARKS = "#%"
_MARKED = re.compile(rf"[ \t]*+[{COMMENT_MARKS}]")
# A comment as in C, a code fence, QIIME's row of column types, or a line that is ruled under a header.
_NEVER_DATA = re.compile(r"[ \t]*+(?:// |```|#q2:|(?=[-=+:|,; \t]++[\r\n]*$).*(?:---|===))")
_SIGNS_OF_CARE = (b'"', b"#", b"%", b"// ", b"```", b"---", b"===", codecs.BOM_UTF8)


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    width: int  # with them

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def padded(self, width: int) -> list[str]:
        return self.cells + [""] * (width - len(self.cells))


def cells_at(rows: Sequence[Row], position: int) -> list[str]:
    """Return one column of the rows, with empty text where a row is too short."""
    return [row.cells[position] if position < len(row.cells) else "" for row in rows]


def is_triangle(lengths: list[int]) -> bool:
    """Tell whether rows of these lengths grow, or shrink, by one cell each."""
    steps = {after - before for before, after in pairwise(lengths)}
    return len(lengths) > 2 and steps in ({1}, {-1})


def is_marked(line: str) -> bool:
    """Tell whether a line starts as a comment does, and yet could be a header or a row."""
    return bool(_MARKED.match(line)) and not _NEVER_DATA.match(line)


def _stripped(cells: list[str], text: str) -> list[str]:
    """Remove the space around each cell, unless it stands inside quotes in the row's `text`."""
    bare = [cell.strip() for cell in cells]
    if bare == cells or '"' not in text:
        return bare
    return [cell if '"' + cell.replace('"', '""') + '"' in text else cell.strip() for cell in cells]


def _as_row(cells: list[str], text: str, delimiter: str, line: int) -> Row:
    if delimiter == "\t" and len(cells) == 1 and all(map(is_number, cells[0].split())):
        cells = cells[0].split()  # a row of numbers that was typed into an exported file
    width = len(cells)
    cells = _stripped(cells, text)
    while cells and not cells[-1]:
        cells.pop()
    return Row(line, cells, len(cells) if delimiter == " " else width)


def split_line(text: str, delimiter: str, line: int = 0) -> Row:
    """Return the cells of one line that may be a comment, and so may hold anything."""
    text = text.replace("\t", " ") if delimiter == " " else text
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        cells = []
    return _as_row(cells, text, delimiter, line)


def split_plain(block: bytes, delimiter: str, width: int) -> list[list[str]] | None:
    """Return the columns of a block as `parse` would find them, but many times sooner.

    The result is None unless every line is a full row, with no quotes and nothing to pass over.
    """
    if any(sign in block for sign in _SIGNS_OF_CARE):
        return None
    text = with_line_feeds(block).decode().strip("\n") + "\n"
    if delimiter == " " and not text.isascii():
        return None  # `split` knows more kinds of space than `csv` does
    text = text.replace("\n", f"{delimiter}\0{delimiter}")  # a NUL, which no text holds, ends each row
    cells = text.split() if delimiter == " " else list(map(str.strip, text.split(delimiter)[:-1]))
    rows = text.count("\0")
    if len(cells) != rows * (width + 1) or cells[width :: width + 1].count("\0") != rows:
        return None
    columns = [cells[position :: width + 1] for position in range(width)]
    return None if "" in columns[0] or max(map(len, cells)) > csv.field_size_limit() else columns


def parse(
    source: Source,
    block: bytes,
    delimiter: str,
    lines_before: int = 0,
    is_data: Callable[[str], bool] | None = None,
) -> Iterator[Row]:
    """Yield the rows that are not empty. A line that starts with # or % counts if `is_data` says so."""
    text = ""  # of the row that `csv` is reading, which may span lines
    first_line = last_line = lines_before

    def is_skipped(line: str) -> bool:
        if _NEVER_DATA.match(line):
            return True
        return bool(_MARKED.match(line)) and not (is_data and is_data(line))

    def lines() -> Iterator[str]:
        nonlocal text, first_line, last_line
        for line in io.StringIO(block.decode(), newline=""):
            last_line += 1
            if not text:
                first_line = last_line
                line = line.removeprefix("\ufeff")  # files that were joined each bring a byte order mark
            if text or not is_skipped(line):
                text += line
                yield line.replace("\t", " ") if delimiter == " " else line

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if last_line > first_line and text.count('"') % 2:
                raise source.error("a quote is never closed", first_line)
            row = _as_row(cells, text, delimiter, first_line)
            text = ""
            if row.cells:
                yield row
    except csv.Error:
        raise source.error("a cell is over 128 kB long; is a quote never closed?", first_line) from None
