"""A sheet of an Excel workbook, through openpyxl.

A sheet has titles, gaps and notes just as a CSV file has, so its cells are handed on as CSV.
"""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any, BinaryIO

from mdscli.errors import MdsError, UsageError, quoted
from mdscli.files.questions import Choice, question
from mdscli.files.source import BLOCK_BYTES, MAX_UNPACKED, Source

MAX_CELLS = 10_000_000  # with the empty ones between; openpyxl takes about a minute for so many
MAX_ROWS = 1 << 20  # as in Excel
MAX_ELEMENTS = 2_000_000  # in a row or in the styles; Excel allows 16,384 columns and 65,490 styles
SHOWN_SHEETS = 12
BYTES_PER_UNPACKED_BYTE = 6  # openpyxl keeps all of a workbook's text and styles as objects


def _most_open_elements(part: IO[bytes]) -> int:
    """Return about how many XML elements openpyxl holds at once. It frees them after each row or text."""
    most = count = 0
    while block := part.read(BLOCK_BYTES):
        if b"row>" in block or b"si>" in block:
            count = 0
        count += block.count(b"<") - block.count(b"</")
        most = max(most, count)
    return most


def _require_modest_size(source: Source, file: BinaryIO) -> None:
    """Go by the sizes that the archive declares, since `zipfile` never unpacks more than those."""
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED:
            raise source.error(
                f"it unpacks to {size // 10**6:,} MB, past the limit of {MAX_UNPACKED // 10**6} MB for a"
                " workbook; save the sheet as CSV"
            )
        source.reserve(BYTES_PER_UNPACKED_BYTE * size)
        for member in archive.infolist():
            with archive.open(member) as part:
                if _most_open_elements(part) > MAX_ELEMENTS:
                    raise source.error(
                        f"a row, or its styles, are past the limit of {MAX_ELEMENTS:,} XML elements;"
                        " save the sheet as CSV"
                    )


def _rows(source: Source, sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs declare a wrong size
    cells = 0
    for count, row in enumerate(sheet.iter_rows(), 1):
        cells += len(row)
        if cells > MAX_CELLS or count > MAX_ROWS:
            raise source.error(
                f"the sheet {quoted(sheet.title)} is past the limit of {MAX_CELLS:,} cells and {MAX_ROWS:,}"
                " rows; save it as CSV"
            )
        yield row


def _has_values(source: Source, sheet: Any) -> bool:
    return any(cell.value is not None for row in _rows(source, sheet) for cell in row)


def _reference(sheet: Any, sheets: list[Any]) -> str:
    """Return a sheet's title if that is plain, or else its number."""
    return sheet.title if sheet.title.isidentifier() else str(sheets.index(sheet) + 1)


def _chosen_sheet(source: Source, book: Any, wanted: str | None) -> Any:
    sheets = book.worksheets
    if wanted is not None:
        by_number = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_title = {sheet.title.lower(): sheet for sheet in sheets}
        if sheet := (by_number | by_title).get(wanted.lower()):
            return sheet
        titles = ", ".join(quoted(sheet.title) for sheet in sheets)
        raise UsageError(f"--sheet: {source.name} has no sheet {quoted(wanted)}, only {titles}")
    filled = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _has_values(source, sheet)]
    if not filled:
        raise source.error("its sheets are empty")
    if len(filled) > 1:
        choices = [
            Choice(["--sheet", _reference(sheet, sheets)], f"the sheet {quoted(sheet.title)}")
            for sheet in filled
        ]
        raise question(f"{source.name}: it has {len(filled)} sheets with data", choices[:SHOWN_SHEETS])
    return filled[0]


def _values(source: Source, file: BinaryIO, wanted: str | None) -> list[list[object]]:
    """Return the cells of a sheet. For a formula, that is the result which Excel saved beside it."""
    from openpyxl import load_workbook

    sheet = _chosen_sheet(source, load_workbook(file, read_only=True, keep_links=False), wanted)
    values: list[list[object]] = []
    formulas = []
    for row in _rows(source, sheet):
        formulas += [(len(values), column) for column, cell in enumerate(row) if cell.data_type == "f"]
        values.append([cell.value for cell in row])
    if not formulas:
        return values
    results = load_workbook(file, read_only=True, keep_links=False, data_only=True)[sheet.title]
    rows = list(_rows(source, results))
    for row_index, column in formulas:
        cell = rows[row_index][column]
        if cell.value is None and cell.data_type == "n":
            cause = f"the formula in column {column + 1} has no saved result; open the workbook and save it"
            raise source.error(cause, row_index + 1)
        values[row_index][column] = cell.value
    return values


def read_sheet(source: Source, wanted: str | None) -> Source:
    """Return the text of a sheet, with commas between its cells, and a line for each of its rows."""
    try:
        with source.seekable() as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they concern styles and charts, which hold no data
            _require_modest_size(source, file)
            values = _values(source, file, wanted)
    except (MdsError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise source.error(f"it is not a valid Excel workbook ({error})") from None
    for row in values:
        while row and row[-1] is None:
            row.pop()
    width = max(map(len, values), default=0)
    if width * len(values) > MAX_CELLS:
        raise source.error(f"its table spans more than the limit of {MAX_CELLS:,} cells; save it as CSV")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in values:
        writer.writerow(row + [None] * (width - len(row)))
        if text.tell() > MAX_UNPACKED:  # a workbook holds a long text once, however many cells show it
            raise source.error(f"its cells hold over {MAX_UNPACKED // 10**6} MB of text, which is the limit")
    return Source(source.name, text.getvalue().encode(), encoding="utf-8")
