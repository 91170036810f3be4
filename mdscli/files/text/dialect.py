"""How a text table is cut into rows and cells, and where its data starts. `csv` does the cutting."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from mdscli.errors import DataError, UsageError
from mdscli.files import names
from mdscli.files.source import Source
from mdscli.files.spelling import any_number, is_number, is_value

SAMPLE = 200  # rows
MOST_TITLES = 12
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
Cells = list[list[str]]


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    width: int  # with them


def parse(source: Source, block: bytes, delimiter: str, lines_before: int = 0) -> Iterator[Row]:
    """The rows that are neither empty nor comments. Space around a cell counts only inside quotes."""
    raw, start, number = "", lines_before, lines_before

    def lines() -> Iterator[str]:
        nonlocal raw, start, number
        for line in io.StringIO(block.decode(), newline=""):
            number += 1
            if not raw:
                start = number
            if raw or not line.lstrip(" \t").startswith(("#", "%", "```")):
                raw += line
                yield line.replace("\t", " ") if delimiter == " " else line

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if delimiter == "\t" and len(cells) == 1 and all(map(is_number, cells[0].split())):
                cells = cells[0].split()  # a row of numbers typed into an exported file
            bare = [cell.strip() for cell in cells]
            if bare != cells and '"' in raw:
                keep = ['"' + cell.replace('"', '""') + '"' in raw for cell in cells]
                bare = [cell if kept else short for cell, short, kept in zip(cells, bare, keep, strict=True)]
            if number > start and raw.count('"') % 2:
                raise source.error("a quote is never closed", start)
            width, raw = len(bare), ""
            while bare and not bare[-1]:
                bare.pop()
            if bare:
                yield Row(start, bare, len(bare) if delimiter == " " else width)
    except csv.Error:
        raise source.error("a cell is over 128 kB long; is a quote never closed?", start) from None


def named_delimiter(name: str) -> str:
    delimiter = _NAMED.get(name.lower(), name)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise UsageError(f"--delimiter must be one character, tab or space, not {name!r}")
    return delimiter


def _sample(source: Source, block: bytes, delimiter: str) -> Cells:
    rows = []
    try:
        for row in islice(parse(source, block, delimiter), SAMPLE if delimiter.encode() in block else 0):
            rows.append(row.cells[:40])
    except DataError:
        pass  # the rows so far speak for it, and reading reports the fault
    return rows


def _count_numbers(row: list[str]) -> int:
    """Zero if a quote is left unpaired: the cut then went through a quoted cell."""
    return 0 if any(cell.count('"') % 2 for cell in row) else sum(map(is_number, row))


def find_delimiter(source: Source, block: bytes) -> str:
    """Of the delimiters that cut most rows, the one that leaves the most numbers."""
    if declared := re.match(rb'"?sep=([,;|\t])', block):
        return declared[1].decode()
    samples = {delimiter: _sample(source, block, delimiter) for delimiter in "\t;,| "}
    spaced = samples.pop(" ")
    merits = {
        delimiter: (sum(map(_count_numbers, cut)), len(cut))
        for delimiter, rows in samples.items()
        if (cut := [row for row in rows if len(row) > 1]) and 2 * len(cut) >= len(rows)
    }
    if not merits:
        return " " if spaced else next((each for each in samples if samples[each]), " ")
    best = max(merits, key=merits.__getitem__)
    half = -len(samples[best]) // 2  # the later rows, clear of any title
    return (
        " "
        if spaced and _spaces_cut_better(best, samples[best][half:], spaced[half:], samples[best][1:])
        else best
    )


def _spaces_cut_better(delimiter: str, cut: Cells, spaced: Cells, body: Cells) -> bool:
    if delimiter == ",":  # the commas may be decimal marks
        return len(spaced[-1]) > 1 and all(
            is_number(cell) and cell == cell.strip(",") for row in spaced for cell in row if "," in cell
        )
    if delimiter != "\t" or len(set(map(len, spaced))) > 1:
        return False
    uneven = len(set(map(len, body))) > 1 and all(map(all, body)) and len(spaced[0]) == max(map(len, body))
    aligned = len(spaced[0]) <= 3 and any(row[0] and "" in row[:2] for row in body)
    numeric = all(is_number(cell) for row in spaced for cell in row) and len(spaced[0]) > len(cut[0])
    return uneven or aligned or numeric


def is_triangle(lengths: list[int]) -> bool:
    return len(lengths) > 2 and {after - before for before, after in pairwise(lengths)} in ({1}, {-1})


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _is_prose(row: Row) -> bool:
    cells = [cell for cell in row.cells[:40] if cell]
    return not is_number(cells[0] if cells else "") and 2 * sum(map(is_number, cells)) <= len(cells)


def _is_figures(row: Row) -> bool:
    return all(map(is_value, row.cells[1:40])) and len(row.cells) > 1


def _starts_table(above: list[Row], row: Row, below: list[Row], delimiter: str) -> bool:
    """Whether the rows above `row` are a title."""
    widths = [_filled(each) for each in [*above, row, *below[:3]]]
    if max(widths[: len(above)]) == 1:
        has_diagonal = all(any_number(each.cells[-1]) == 0 for each in [row, *below[:3]])
        in_triangle = is_triangle(widths[len(above) - 1 :]) and (
            not has_diagonal or is_number(above[-1].cells[-1])
        )
        return (
            not in_triangle
            and any_number(above[-1].cells[-1]) != 0
            and (_filled(row) > 1 or is_triangle(widths[len(above) :]))
        )
    labels = {cell for each in below if each.cells != row.cells for cell in each.cells[:2] if cell}
    if not all(_is_prose(each) and labels.isdisjoint(each.cells[:2]) for each in above):
        return False
    if names.is_header(row.cells) and labels.isdisjoint(row.cells):
        # An edge between vertices x and y looks like a header, but follows a real one or rows like itself.
        alike = [each.cells for each in above if _filled(each) == _filled(row)]
        has_value = is_number(row.cells[-1])
        return _is_prose(row) and not any(
            names.is_header(cells) or (has_value and is_number(cells[-1])) for cells in alike
        )
    could_be_header = _filled(row) in widths[: len(above)] and (delimiter != " " or _filled(row) > 2)
    if not below or could_be_header or names.is_header(above[-1].cells):
        return False
    if row.line > above[-1].line + 1 and below[0].line == row.line + 1:
        return True
    # With no empty line between them, only numbers below can tell. R's header is one cell short.
    too_long = delimiter == " " and row.width == below[0].width < min(widths[len(above) - 1], 4)
    return (
        len(below) > 1
        and all(map(_is_figures, below))
        and (
            too_long or (_is_prose(row) and not _is_figures(row) and _filled(row) not in widths[: len(above)])
        )
    )


def count_titles(rows: list[Row], delimiter: str) -> int:
    """How many of the first rows are a title, and no part of the table."""
    for count in range(min(len(rows) - 1, MOST_TITLES), 0, -1):
        if _starts_table(rows[:count], rows[count], rows[count + 1 : SAMPLE], delimiter):
            return count
    return 0
