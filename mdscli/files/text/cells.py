"""Read chosen columns of a sheet, or its rows of numbers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.files.ids import factorize_text, quoted
from mdscli.files.spelling import restored
from mdscli.files.text.dialect import Row
from mdscli.files.text.sheet import Sheet


@dataclass
class Table:
    """A sheet whose header is settled."""

    sheet: Sheet
    has_header: bool
    names: list[str] = field(default_factory=list)  # a name for each column, or none at all
    ragged: bool = False  # whether rows may have more cells than the rest

    def __post_init__(self) -> None:
        self.body = self._data(self.sheet.rows[self.has_header :])
        if not self.body:
            raise self.sheet.error("it has a header but no rows; if that line is data, give --no-header")
        widths = Counter(row.width for row in self.body)
        self.width = max(widths, key=widths.__getitem__)
        self.used_width = max(len(row.cells) for row in self.body)
        if self.has_header:
            header = self.sheet.rows[0]
            shortest = min(len(row.cells) for row in self.body)
            self.names = [""] * (shortest == header.width + 1) + header.cells  # R does not name its row names
            self.width = max(len(self.names), header.width)
            self.used_width = max(self.used_width, len(self.names))
        if self.names:
            self.names = [restored(name) for name in self.names] + [""] * (self.used_width - len(self.names))
        self._rows_in_block: list[int] = []

    def sample(self, column: int) -> list[str]:
        return [row.cells[column] if column < len(row.cells) else "" for row in self.body[:500]]

    def title(self, column: int) -> str:
        return f"column {quoted(self.names[column]) if any(self.names[column : column + 1]) else column + 1}"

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

    def _data(self, rows: Any) -> list[Row]:
        """Files joined end to end repeat their header."""
        header = self.sheet.rows[0].cells if self.has_header and not self._is_numbered() else None
        return [row for row in rows if row.cells != header]

    def _is_numbered(self) -> bool:
        return all(cell.isdigit() for cell in self.sheet.rows[0].cells if cell)

    def _check_widths(self, rows: list[Row]) -> None:
        spaced = self.sheet.delimiter == " "
        for row in [] if self.ragged else rows:
            if len(row.cells) > self.width or (spaced and len(row.cells) < self.width):
                count = len(row.cells)
                raise self.sheet.error(
                    f"{count} cell{'s' * (count > 1)} where the other rows have {self.width};"
                    " complete the row, quote labels that hold the delimiter, or give --columns",
                    row.line,
                )

    def _pick(
        self, rows: list[Row], texts: list[int], numbers: list[int], mend: str
    ) -> tuple[list[Any], Array]:
        self._check_widths(rows)
        needed = max(texts + numbers) + 1
        padded = [
            row.cells + [""] * (needed - len(row.cells)) if len(row.cells) < needed else row.cells
            for row in rows
        ]
        flat = [cells[column] for cells in padded for column in numbers]
        values = self.sheet.numbers(flat, lambda at: rows[at // len(numbers)].line, mend)
        return [[cells[column] for cells in padded] for column in texts], values.reshape(
            len(rows), len(numbers)
        )

    def read(
        self, labels: list[list[int]], numbers: list[int], mend: str = ""
    ) -> tuple[list[tuple[Array, Array]], Array]:
        """For each group of `labels` columns, its distinct labels and each cell's position among them;
        and the `numbers` columns side by side."""
        texts = [column for group in labels for column in group]
        parts = [self._pick(self.body, texts, numbers, mend)]
        quick, size = None, 0
        for block, before, large in self.sheet.later_blocks():
            if large and quick is None:
                from mdscli.files.arrow import ColumnReader

                quick = ColumnReader(self, texts, numbers)
            part = quick and quick.read(block)
            if not part:
                part = self._pick(self._data(self.sheet.parse(block, before)), texts, numbers, mend)
                part = (quick.adopt(part[0]), part[1]) if quick else part
            parts.append(part)
            size += len(block) + len(part[1]) * (24 * len(texts) + 16 * len(numbers))
            self.sheet.source.reserve_so_far(size)
        self._rows_in_block = [len(values) for _, values in parts]
        values = np.concatenate([values for _, values in parts])
        pieces = {column: [part[0][at] for part in parts] for at, column in enumerate(texts)}
        parts.clear()
        merge = quick.factorize if quick else _factorize
        return [merge([pieces[column] for column in group]) for group in labels], values

    def line(self, index: int) -> int:
        """The line of the row at an index of the last `read`, for a message."""
        block = int(np.searchsorted(np.cumsum(self._rows_in_block), index, "right"))
        if block == 0:
            return self.body[index].line
        text, before, _ = next(islice(self.sheet.later_blocks(), block - 1, None))
        return self._data(self.sheet.parse(text, before))[index - sum(self._rows_in_block[:block])].line

    def require_labels(self, labels: Array, codes: Array, columns: list[int]) -> None:
        if labels.dtype.kind == "T" and (labels == "").any():
            index, side = np.argwhere(codes == np.flatnonzero(labels == "")[0])[0]
            raise self.sheet.error(
                f"{self.title(columns[side])} is empty; give it a label, or remove the row",
                self.line(index),
            )


def _factorize(columns: list[list[list[str]]]) -> tuple[Array, Array]:
    flat = [""] * (len(columns) * sum(map(len, columns[0])))
    for at, pieces in enumerate(columns):
        flat[at :: len(columns)] = [cell for piece in pieces for cell in piece]
    labels, codes = factorize_text(flat)
    return labels, codes.reshape(-1, len(columns))


def number_rows(sheet: Sheet, has_header: bool, labelled: bool) -> Iterator[tuple[str, Array]]:
    """Each row's label and values, for wide or triangular tables."""

    def slowly(rows: list[Row]) -> Iterator[tuple[str, Array]]:
        ends = np.cumsum([len(row.cells) - labelled for row in rows], dtype=int)
        flat = [cell for row in rows for cell in row.cells[labelled:]]
        values = sheet.numbers(flat, lambda at: rows[np.searchsorted(ends, at, "right")].line)
        return zip((row.cells[0] for row in rows), np.split(values, ends[:-1]), strict=False)

    yield from slowly(sheet.rows[has_header:])
    size = 0
    for block, before, large in sheet.later_blocks():
        rows = None
        if large:
            from mdscli.files.arrow import read_number_rows

            rows = read_number_rows(sheet, block, labelled)
        for label, values in rows or slowly(list(sheet.parse(block, before))):
            size += values.nbytes + 200
            yield label, values
        sheet.source.reserve_so_far(size)
