"""Write columns as CSV, with the shortest digits that read back as the same number."""

import io
import re
from typing import BinaryIO

import numpy as np

from mdscli.data import Array, Columns
from mdscli.errors import printable
from mdscli.files.spelling import defused

FEW_CELLS = 200_000  # Python formats this many in the time that importing pyarrow takes
BATCH_CELLS = 1 << 18
MIN_BATCH_ROWS = 500
# Besides CSV's own rule, quote what our reader would take for a separator, a comment or a ruled line.
_NEEDS_QUOTES = re.compile(r'[,;|"\t\r\n{]|^[\s#%`\ufeff]|^// |\s$|^:[-=+:]+$')
# Sought in a whole column at once, with NUL before each cell. Without a match, no cell needs any change.
_NEEDS_CARE = re.compile(r"""[,;|"\s{]|\0['=+\-@#%`:\ufeff]""")


def _cell(value: object) -> str:
    if not isinstance(value, str):
        is_gap = value is None or value != value
        return "" if is_gap else str(value)
    text = defused(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cells(column: Array) -> list[str]:
    values = column.tolist()
    if column.dtype.kind in "TU" and not _NEEDS_CARE.search("\0" + "\0".join(values)):
        return values
    if column.dtype.kind in "iuf" and not np.isnan(column).any():
        return list(map(repr, values))
    return list(map(_cell, values))


def _lines(batch: list[Array], separator: str, is_large: bool) -> bytes:
    if is_large:
        from mdscli.files.arrow import csv_rows

        cells = [column if column.dtype.kind in "iuf" else _cells(column) for column in batch]
        return bytes(csv_rows(cells, separator))
    lines = map(separator.join, zip(*map(_cells, batch), strict=True))
    return ("\n".join(lines) + "\n").encode()


def _write(text: bytes, file: BinaryIO) -> None:
    """A terminal would obey the control characters in a label, so it is shown their codes."""
    if isinstance(file, io.BufferedWriter) and file.isatty():
        text = re.sub(r"[^\t\n]+", lambda cells: printable(cells[0]), text.decode()).encode()
    file.write(text)


def write_csv(columns: Columns, file: BinaryIO, separator: str = ",", names: list[str] | None = None) -> None:
    """Write a header and the rows. `names` is a header other than the columns' own names."""
    arrays = [np.asarray(column) for column in columns.values()]
    _write((separator.join(map(_cell, names or columns)) + "\n").encode(), file)
    if not arrays:
        return
    rows = len(arrays[0])
    step = max(BATCH_CELLS // len(arrays), MIN_BATCH_ROWS)
    for start in range(0, rows, step):
        batch = [array[start : start + step] for array in arrays]
        _write(_lines(batch, separator, is_large=rows * len(arrays) > FEW_CELLS), file)
