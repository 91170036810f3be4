"""Read chosen columns of a sheet, or its rows of numbers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.files.ids import Coded, factorize_text, quoted
from mdscli.files.names import end_columns
from mdscli.files.spelling import restored
from mdscli.files.text.rows import Row, column
from mdscli.files.text.sheet import Sheet


class _Part(NamedTuple):
    """What one block holds."""

    labels: list[Any]  # a piece of each column
    values: Array


@dataclass
class Table:
    """A sheet whose header is settled."""

    sheet: Sheet
    has_header: bool
    names: list[str] = field(default_factory=list)  # a name for each column, or none at all
    ragged: bool = False  # whether rows may have more cells than the rest
    may_have_row_names: bool = True  # R's header has no cell for them

    def __post_init__(self) -> None:
        self.body = self._data(self.sheet.rows[self.has_header :])
        if not self.body:
            raise self.sheet.error("it has a header but no rows; if that line is data, give --no-header")
        widths = Counter(row.width for row in self.body)
        self.width = max(widths, key=widths.__getitem__)
        self.used_width = max(len(row.cells) for row in self.body)
        self.has_row_names = False
        if self.has_header:
            header = self.sheet.rows[0]
            is_short = min(len(row.cells) for row in self.body) == header.width + 1
            self.has_row_names = is_short and self.may_have_row_names
            self.names = ["", *header.cells] if self.has_row_names else header.cells
            self.width = max(len(self.names), header.width)
            self.used_width = max(self.used_width, len(self.names))
        if self.names:
            self.names = [restored(name) for name in self.names] + [""] * (self.used_width - len(self.names))
        self._rows_in_block: list[int] = []

    def sample(self, at: int) -> list[str]:
        return column(self.body[:500], at)

    def name(self, at: int) -> str:
        return self.names[at] if at < len(self.names) else ""

    def title(self, at: int) -> str:
        return f"column {quoted(self.name(at)) if self.name(at) else at + 1}"

    def find(self, columns: str) -> list[int]:
        """The positions that `--columns` names."""
        found, lowered = [], [name.lower() for name in self.names]
        for name in map(str.strip, columns.split(",")):
            if name.isascii() and name.isdigit() and 1 <= int(name[:9]) <= self.used_width:
                found.append(int(name) - 1)
            elif name and name.lower() in lowered:
                found.append(self.names.index(name) if name in self.names else lowered.index(name.lower()))
            else:
                named = f" ({', '.join(self.names[:12])})" if self.names else ""
                raise UsageError(
                    f"--columns: {self.sheet.source.name} has no column {name!r},"
                    f" only 1 to {self.used_width}{named}"
                )
        if len(set(found)) < len(found):
            raise UsageError("--columns names one column twice")
        return found

    def _data(self, rows: Iterable[Row]) -> list[Row]:
        """Files joined end to end repeat their header."""
        header = self.sheet.rows[0].cells
        if not self.has_header or all(cell.isdigit() for cell in header if cell):
            return list(rows)
        if not end_columns(header):  # `gene1,gene2` may be an edge under `Gene1,Gene2`
            return [row for row in rows if row.cells != header]
        lowered = "\0".join(header).lower()
        return [row for row in rows if "\0".join(row.cells).lower() != lowered]

    def _check_widths(self, rows: list[Row]) -> None:
        spaced = self.sheet.delimiter == " "
        for row in [] if self.ragged else rows:
            if len(row.cells) > self.width or (spaced and len(row.cells) < self.width):
                count, others = len(row.cells), "the header has" if self.has_header else "the other rows have"
                raise self.sheet.error(
                    f"{count} cell{'s' * (count > 1)} where {others} {self.width};"
                    " give each row as many, quote labels that hold the delimiter, or give --columns",
                    row.line,
                )

    def _pick(self, rows: list[Row], texts: list[int], numbers: list[int], mend: str) -> _Part:
        self._check_widths(rows)
        needed = max(texts + numbers) + 1
        padded = [row.padded(needed) if len(row.cells) < needed else row.cells for row in rows]
        flat = [cells[at] for cells in padded for at in numbers]
        values = self.sheet.numbers(flat, lambda at: rows[at // len(numbers)].line, mend)
        return _Part(
            [[cells[at] for cells in padded] for at in texts], values.reshape(len(rows), len(numbers))
        )

    def _parts(self, texts: list[int], numbers: list[int], mend: str) -> Iterator[_Part]:
        yield self._pick(self.body, texts, numbers, mend)
        reader = None
        if self.sheet.is_large:
            from mdscli.files.text.quick import ColumnReader

            reader = ColumnReader(
                self.sheet, self.width, texts, numbers, self.name(texts[0]) if texts else ""
            )
        size = 0
        for block in self.sheet.later_blocks():
            if reader and (found := reader.read(block.text)):
                part = _Part(*found)
            else:
                part = self._pick(self._data(self.sheet.parse(*block)), texts, numbers, mend)
            size += len(block.text) + len(part.values) * (24 * len(texts) + 16 * len(numbers))
            self.sheet.source.reserve_so_far(size)
            yield part

    def read(self, labels: list[list[int]], numbers: list[int], mend: str = "") -> tuple[list[Coded], Array]:
        """Each group of `labels` columns, coded together, and the `numbers` columns side by side."""
        texts = [at for group in labels for at in group]
        pieces: dict[int, list[Any]] = {at: [] for at in texts}
        compact: Callable[[list[str]], Any] = list
        merge = _factorize
        if self.sheet.is_large:
            from mdscli.files.text import quick

            compact, merge = quick.as_piece, quick.factorize_pieces
        values = []
        for part in self._parts(texts, numbers, mend):
            values.append(part.values)
            for at, piece in zip(texts, part.labels, strict=True):
                pieces[at].append(compact(piece) if isinstance(piece, list) else piece)
        self._rows_in_block = list(map(len, values))
        joined = np.concatenate(values)
        values.clear()
        return [merge([pieces[at] for at in group]) for group in labels], joined

    def line(self, index: int) -> int:
        """The line of the row at an index of the last `read`, for a message."""
        block = int(np.searchsorted(np.cumsum(self._rows_in_block), index, "right"))
        if block == 0:
            return self.body[index].line
        rows = self.sheet.parse(*next(islice(self.sheet.later_blocks(), block - 1, None)))
        return self._data(rows)[index - sum(self._rows_in_block[:block])].line

    def require_labels(self, coded: Coded, columns: list[int]) -> None:
        if coded.labels.dtype.kind == "T" and (empty := coded.labels == "").any():
            index, side = np.argwhere(coded.codes == empty.argmax())[0]
            cause = f"{self.title(columns[side])} is empty; give it a label, or remove the row"
            raise self.sheet.error(cause, self.line(index))


def _factorize(columns: list[list[list[str]]]) -> Coded:
    flat = [""] * (len(columns) * sum(map(len, columns[0])))
    for at, pieces in enumerate(columns):
        flat[at :: len(columns)] = [cell for piece in pieces for cell in piece]
    labels, codes = factorize_text(flat)
    return Coded(labels, codes.reshape(-1, len(columns)))


def number_rows(sheet: Sheet, has_header: bool, labelled: bool) -> Iterator[tuple[str, Array]]:
    """Each row's label and values, for wide or triangular tables."""

    def slowly(rows: list[Row]) -> Iterator[tuple[str, Array]]:
        ends = np.cumsum([len(row.cells) - labelled for row in rows], dtype=int)
        flat = [cell for row in rows for cell in row.cells[labelled:]]
        values = sheet.numbers(flat, lambda at: rows[np.searchsorted(ends, at, "right")].line)
        return zip((row.cells[0] for row in rows), np.split(values, ends[:-1]), strict=False)

    yield from slowly(sheet.rows[has_header:])
    size = 0
    for block in sheet.later_blocks():
        rows = None
        if sheet.is_large:
            from mdscli.files.text.quick import read_number_rows

            rows = read_number_rows(sheet, block.text, labelled)
        for label, values in rows or slowly(list(sheet.parse(*block))):
            size += values.nbytes + 200
            yield label, values
        sheet.source.reserve_so_far(size)
