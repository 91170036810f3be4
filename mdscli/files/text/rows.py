"""Cut text into rows and cells, with `csv`."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mdscli.files.source import Source
from mdscli.files.spelling import is_number

SAMPLE = 200  # the rows that a table is judged by
# A comment, a code fence, or a line that is ruled under a header.
_NO_DATA = re.compile(r"[ \t]*+(?:[#%]|// |```|(?=[-=+:|,; \t]++[\r\n]*$).*(?:---|===))")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    width: int  # with them

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def padded(self, width: int) -> list[str]:
        return self.cells + [""] * (width - len(self.cells))


def column(rows: list[Row], at: int) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for row in rows]


def is_triangle(lengths: list[int]) -> bool:
    return len(lengths) > 2 and {after - before for before, after in pairwise(lengths)} in ({1}, {-1})


def _stripped(cells: list[str], text: str) -> list[str]:
    """Space around a cell counts only inside quotes."""
    bare = [cell.strip() for cell in cells]
    if bare == cells or '"' not in text:
        return bare
    return [cell if '"' + cell.replace('"', '""') + '"' in text else cell.strip() for cell in cells]


def parse(source: Source, block: bytes, delimiter: str, lines_before: int = 0) -> Iterator[Row]:
    """The rows that are neither empty nor comments."""
    text, first_line, last_line = "", lines_before, lines_before  # of the row that `csv` is reading

    def lines() -> Iterator[str]:
        nonlocal text, first_line, last_line
        for line in io.StringIO(block.decode(), newline=""):
            last_line += 1
            if not text:
                first_line, line = last_line, line.removeprefix("\ufeff")  # joined files each bring a BOM
            if text or not _NO_DATA.match(line):
                text += line
                yield line.replace("\t", " ") if delimiter == " " else line

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if last_line > first_line and text.count('"') % 2:
                raise source.error("a quote is never closed", first_line)
            if delimiter == "\t" and len(cells) == 1 and all(map(is_number, cells[0].split())):
                cells = cells[0].split()  # a row of numbers typed into an exported file
            cells, width, text = _stripped(cells, text), len(cells), ""
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(first_line, cells, len(cells) if delimiter == " " else width)
    except csv.Error:
        raise source.error("a cell is over 128 kB long; is a quote never closed?", first_line) from None
