"""How a text table is cut into rows and cells, and where its data starts. `csv` does the cutting."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from mdscli.errors import DataError, UsageError
from mdscli.files import names
from mdscli.files.source import Source
from mdscli.files.spelling import is_number, is_value

SAMPLE = 200  # rows
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    width: int  # with them


def parse(source: Source, block: bytes, delimiter: str, lines_before: int = 0) -> Iterator[Row]:
    """The rows that are neither empty nor comments. Space around a cell counts only inside quotes."""
    raw, number = "", lines_before

    def lines() -> Iterator[str]:
        nonlocal raw, number
        for line in io.StringIO(block.decode(), newline=""):
            number += 1
            if raw or line.lstrip(" \t")[:1] not in "#%":
                raw += line
                yield line.replace("\t", " ") if delimiter == " " else line

    start = number
    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if delimiter == "\t" and len(cells) == 1 and all(map(is_number, cells[0].split())):
                cells = cells[0].split()  # a row of numbers typed into an exported file
            bare = [cell.strip() for cell in cells]
            if bare != cells and '"' in raw:
                keep = ['"' + cell.replace('"', '""') + '"' in raw for cell in cells]
                bare = [cell if kept else short for cell, short, kept in zip(cells, bare, keep, strict=True)]
            if number > start + 1 and raw.count('"') % 2 and len(raw.splitlines()) > 1:
                raise source.error("a quote is never closed", start + 1)
            width, raw, start = len(bare), "", number
            while bare and not bare[-1]:
                bare.pop()
            if bare:
                yield Row(number, bare, len(bare) if delimiter == " " else width)
    except csv.Error:
        raise source.error("a cell is over 128 kB long; is a quote never closed?", start + 1) from None


def named_delimiter(name: str) -> str:
    delimiter = _NAMED.get(name.lower(), name)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise UsageError(f"--delimiter must be one character, tab or space, not {name!r}")
    return delimiter


def _sample(source: Source, block: bytes, delimiter: str) -> list[list[str]]:
    rows = []
    try:
        for row in islice(parse(source, block, delimiter), SAMPLE if delimiter.encode() in block else 0):
            rows.append(row.cells[:40])
    except DataError:
        pass  # the rows so far speak for it, and reading reports the fault
    return rows


def find_delimiter(source: Source, block: bytes) -> str:
    """Of the delimiters that cut most rows, the one that leaves the most numbers."""
    if declared := re.match(rb'"?sep=([,;|\t])', block):
        return declared[1].decode()
    samples = {delimiter: _sample(source, block, delimiter) for delimiter in "\t;,| "}
    spaced = samples.pop(" ")
    merits = {
        delimiter: (sum(is_number(cell) for row in cut for cell in row), len(cut))
        for delimiter, rows in samples.items()
        if (cut := [row for row in rows if len(row) > 1]) and 2 * len(cut) >= len(rows)
    }
    if not merits:
        return " " if spaced else next((each for each in samples if samples[each]), " ")
    best = max(merits, key=merits.__getitem__)
    rows = samples[best][-len(samples[best]) // 2 :]
    spaced = spaced[-len(rows) :]
    if best == "," and spaced:  # decimal commas between spaces
        decimal = all(is_number(cell) for row in spaced for cell in row if "," in cell)
        return " " if decimal and max(map(len, spaced)) > 1 else best
    if best == "\t" and spaced and len(set(map(len, spaced))) == 1:  # tabs and spaces mixed
        uneven = len(set(map(len, samples[best][1:]))) > 1 and all(map(all, rows))
        padded = any("" in row[:2] for row in rows) and len(spaced[0]) <= 3 < len(samples[best])
        numeric = all(is_number(cell) for row in spaced for cell in row) and len(spaced[0]) > len(rows[0])
        return " " if uneven or padded or numeric else best
    return best


def is_triangle(lengths: list[int]) -> bool:
    return len(lengths) > 2 and {after - before for before, after in pairwise(lengths)} in ({1}, {-1})


def _is_header(cells: list[str]) -> bool:
    return bool(names.end_columns(cells) or (len(cells) < 50 and names.coordinate_columns(cells)))


def count_titles(rows: list[Row], delimiter: str) -> int:
    """How many of the first rows are a title, and no part of the table."""
    if len(rows) < 2:
        return 0
    filled = [len(row.cells) - row.cells.count("") for row in rows[:SAMPLE]]
    usual = Counter(row.width for row in rows[1:SAMPLE]).most_common(1)[0][0]
    wordy = [sum(map(is_value, row.cells[:40])) < max(len(row.cells[:40]) - 1, 1) for row in rows[:12]]
    titles = 0
    while titles < min(len(rows) - 1, 10) and filled[titles] == 1 < max(filled):
        if is_triangle(filled[titles : titles + 4]):
            return titles
        titles += 1
    for index in range(min(len(rows) - 1, 10), titles, -1):
        above, row = rows[titles:index], rows[index]
        if not all(wordy[titles:index]):
            continue
        unlike = all(len(each.cells) != len(row.cells) for each in above)
        parted = row.line > above[-1].line + 1 and rows[min(index + 1, len(rows) - 1)].line <= row.line + 1
        numbers_below = not any(wordy[index + 1 :]) and len(rows) > index + 1
        if (
            (_is_header(row.cells) and row.cells != rows[titles].cells and (unlike or parted))
            or (wordy[index] and numbers_below and (unlike or parted) and len(rows) > index + 2)
            or (
                unlike
                and row.width == usual
                and parted
                and (wordy[index] or len(above[-1].cells) != usual - 1 or usual < 4)
            )
            or (
                unlike
                and delimiter == " "
                and not wordy[index]
                and numbers_below
                and usual < 4
                and not _is_header(above[-1].cells)
                and row.width == usual
            )
        ):
            return index
    return titles
