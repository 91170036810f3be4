"""Which character separates a table's cells. `csv.Sniffer` is misled by decimal commas and by titles."""

import re
from contextlib import suppress
from itertools import islice

from mdscli.errors import DataError, UsageError
from mdscli.files.source import Source
from mdscli.files.spelling import is_number
from mdscli.files.text.rows import SAMPLE, parse

Cells = list[list[str]]
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def named_delimiter(name: str) -> str:
    delimiter = _NAMED.get(name.lower(), name)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise UsageError(f"--delimiter must be one character, tab or space, not {name!r}")
    return delimiter


def _sample(source: Source, block: bytes, delimiter: str) -> Cells:
    rows = []
    if delimiter.encode() in block:
        with suppress(DataError):  # the rows so far speak for it, and reading reports the fault
            for row in islice(parse(source, block, delimiter), SAMPLE):
                rows.append(row.cells[:40])
    return rows


def _cuts_most(rows: Cells) -> bool:
    return 2 * sum(len(row) > 1 for row in rows) >= len(rows) > 0


def _merit(rows: Cells) -> tuple[int, int]:
    """The numbers that a delimiter leaves, then the rows that it cuts. A lone quote shows a wrong cut."""
    cut = [row for row in rows if len(row) > 1]
    sound = [row for row in cut if not any(cell.count('"') % 2 for cell in row)]
    return sum(is_number(cell) for row in sound for cell in row), len(cut)


def _commas_are_decimal(spaced: Cells) -> bool:
    with_commas = [cell for row in spaced for cell in row if "," in cell]
    return (
        len(spaced[-1]) > 1
        and not any(len(row) == 1 and "," in row[0] for row in spaced)
        and all(is_number(cell) and cell == cell.strip(",") for cell in with_commas)
    )


def _tabs_are_padding(tabbed: Cells, spaced: Cells) -> bool:
    """Whether tabs and spaces are mixed, or tabs are repeated to align the columns."""
    if len(set(map(len, spaced))) > 1:
        return False
    width, body = len(spaced[0]), tabbed[1:]
    widths = set(map(len, body))
    uneven = len(widths) > 1 and width == max(widths) and all(map(all, body))
    aligned = width <= 3 and any(row[0] and "" in row[:2] for row in body)
    numeric = width > len(tabbed[len(tabbed) // 2]) and all(is_number(cell) for row in spaced for cell in row)
    return uneven or aligned or numeric


def find_delimiter(source: Source, block: bytes) -> str:
    """Of the delimiters that cut most rows, the one that leaves the most numbers."""
    if declared := re.match(rb'"?sep=([,;|\t])', block):
        return declared[1].decode()
    samples = {delimiter: _sample(source, block, delimiter) for delimiter in "\t;,|"}
    spaced = _sample(source, block, " ")
    fitting = [delimiter for delimiter, rows in samples.items() if _cuts_most(rows)]
    if not fitting:
        return " " if spaced else next((each for each in samples if samples[each]), " ")
    best = max(fitting, key=lambda delimiter: _merit(samples[delimiter]))
    later = spaced[-len(samples[best]) // 2 :]  # clear of any title
    if later and best == "," and _commas_are_decimal(later):
        return " "
    if later and best == "\t" and _tabs_are_padding(samples[best], later):
        return " "
    return best
