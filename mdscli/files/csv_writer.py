"""Columns as CSV, with the shortest digits that read back as the same number."""

import re
from typing import Any, BinaryIO

import numpy as np

from mdscli.data import Array, Columns
from mdscli.files.spelling import defused

FEW_CELLS = 200_000  # Python writes this many in the time that importing pyarrow takes
BATCH_CELLS = 1 << 18
_NEEDS_QUOTES = re.compile(r'[,;|"\t\r\n{]|^[\s#%`\ufeff]|^// |\s$|^:[-=+:]+$')
_NEEDS_CARE = re.compile(r"""[,;|"\s{]|\0['=+\-@#%`:\ufeff]""")


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value)
    text = defused(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cells(column: Array) -> list[str]:
    values = column.tolist()
    if column.dtype.kind in "TU" and not _NEEDS_CARE.search("\0" + "\0".join(values)):
        return values
    if column.dtype.kind in "iuf" and not np.isnan(column).any():
        return list(map(repr, values))
    return list(map(_cell, values))


def write_csv(columns: Columns, file: BinaryIO, separator: str = ",", names: list[str] | None = None) -> None:
    arrays = [np.asarray(column) for column in columns.values()]
    file.write((separator.join(map(_cell, names or columns)) + "\n").encode())
    rows = len(arrays[0]) if arrays else 0
    step = max(BATCH_CELLS // max(len(arrays), 1), 500)
    for start in range(0, rows, step):
        batch = [array[start : start + step] for array in arrays]
        if rows * len(arrays) <= FEW_CELLS:
            lines = map(separator.join, zip(*map(_cells, batch), strict=True))
            file.write(("\n".join(lines) + "\n").encode())
        else:
            from mdscli.files.arrow import csv_rows

            file.write(
                csv_rows([each if each.dtype.kind in "iuf" else _cells(each) for each in batch], separator)
            )
