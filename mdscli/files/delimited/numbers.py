"""Turn the cells of one file into numbers. A file keeps to one decimal mark."""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError, quoted
from mdscli.files.ids import MAX_EXACT_INTEGER
from mdscli.files.source import Source
from mdscli.files.spelling import is_missing, is_number, is_value, number

LineOf = Callable[[int], int | None]  # from the index of a cell to its line
_LEADING_ZERO = re.compile(r"0\d")


@dataclass(eq=False)
class NumberReader:
    source: Source
    delimiter: str
    mark: str  # empty until a number shows it
    hint: str = ""  # a further remedy for a cell that is no number

    def read(self, cells: list[str], line_of: LineOf) -> Array:
        """Return the value of each cell, or NaN where it is empty."""
        joined = "".join(cells)
        if not self.mark and ("," in joined or "." in joined):
            self._settle_mark(cells, line_of)
        float_agrees = joined.isascii() and "_" not in joined and (self.mark != "," or "." not in joined)
        if float_agrees:
            try:
                return np.fromiter(map(float, cells), float, len(cells))
            except ValueError:
                pass  # some cell is a gap, or is spelt in a way that only the slower patterns know
        values = [np.nan if is_missing(cell) else number(cell, self.mark or ".") for cell in cells]
        if None in values:
            fault = values.index(None)
            raise self._not_a_number(cells[fault], line_of(fault))
        return np.array(values, float)

    def typed(self, labels: Array) -> Array:
        """Return a column as numbers if it holds nothing else. Codes such as 007 stay text."""
        if labels.dtype.kind != "T" or not is_value(labels[0]):
            return labels
        cells = labels.tolist()
        if not all(map(is_value, cells)) or any(map(_LEADING_ZERO.match, cells)):
            return labels
        if any(cells) and not any(map(is_number, cells)):
            return labels
        try:
            values = copy(self).read(cells, lambda index: None)  # an attribute settles no decimal mark
        except DataError:
            return labels
        has_long_codes = any(cell.isdigit() and float(cell) > MAX_EXACT_INTEGER for cell in cells)
        return labels if has_long_codes else values

    def _settle_mark(self, cells: list[str], line_of: LineOf) -> None:
        doubtful = []  # the indices of cells such as 1.250, which are numbers under either mark
        for index, cell in enumerate(cells):
            if "," not in cell and "." not in cell:
                continue
            fitting = [mark for mark in ".," if number(cell, mark) is not None]
            if len(fitting) == 1:
                self.mark = fitting[0]
                return
            if fitting:
                doubtful.append(index)
        if not doubtful:
            return
        cell = cells[doubtful[0]]
        self.mark = "," if "," in cell else "."
        if self._may_group_thousands([cells[index] for index in doubtful], cells):
            raise self.source.error(
                f"{cell} could be in thousands or have decimals; give --decimal point or --decimal comma",
                line_of(doubtful[0]),
            )

    def _may_group_thousands(self, doubtful: list[str], cells: list[str]) -> bool:
        if self.mark == "," and self.delimiter != ";":
            return True
        beside_whole = any(cell.isascii() and cell.isdigit() and int(cell[:9]) > 1 for cell in cells)
        # A program that wrote 1.200 for 1.2 would write 950.000 for 950.
        has_end_zeros = self.delimiter == "\t" and any(cell.endswith("0") for cell in doubtful)
        return beside_whole and (self.delimiter == ";" or has_end_zeros)

    def _not_a_number(self, cell: str, line: int | None) -> DataError:
        if is_number(cell):
            mark = "comma" if self.mark == "," else "point"
            cause = f"{quoted(cell)} is not a number with a decimal {mark}; use one mark throughout"
        else:
            cause = f"{quoted(cell)} is not a number; correct it{self.hint}"
        return self.source.error(cause, line)
