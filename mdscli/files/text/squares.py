"""Put a square table together from its rows, which may form a triangle."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.files.distances import reserve_table
from mdscli.files.ids import as_ids, quoted
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source
from mdscli.files.spelling import restored
from mdscli.files.text.cells import number_rows
from mdscli.files.text.margins import Margins
from mdscli.files.text.sheet import Sheet

log = logging.getLogger("mdscli")
SLAB = 1 << 23  # values


class _Shape(NamedTuple):
    items: int
    top: int = 0  # the table's row that the first line fills
    right_aligned: bool = False  # whether lines end at the last column


def _is_diagonal(values: list[float], rows: list[Array]) -> bool:
    """Whether the values along a triangle's long side are those of items with themselves."""
    if not np.nan_to_num(values).any():
        return True
    return (
        len(rows) > 2
        and len(set(values)) == 1
        and values[0] > np.fmin.reduce(rows[len(rows) // 2])
        and all(not (row > values[0]).any() for row in rows)
    )


def _shape_by_lengths(rows: list[Array]) -> _Shape:
    lengths, count = list(map(len, rows)), len(rows)
    if count > 1 and lengths == list(range(1, count + 1)):
        return _Shape(count) if _is_diagonal([row[-1] for row in rows], rows) else _Shape(count + 1, top=1)
    if lengths == [2, 1] and np.isnan(rows[0][0]) and not np.isnan(rows[1][0]):
        return _Shape(count)  # a square whose diagonal is empty
    if count > 1 and lengths == list(range(count, 0, -1)):
        return _Shape(count + (not _is_diagonal([row[0] for row in rows], rows)), right_aligned=True)
    if count > 1 and lengths == list(range(count - 1, -1, -1)):
        return _Shape(count, right_aligned=True)
    lacks_last_row = set(lengths) == {count + 1} and all(
        np.isnan(row[: at + 1]).all() for at, row in enumerate(rows)
    )
    return _Shape(count + lacks_last_row)


def _column_order(labels: list[str], columns: list[str]) -> Array | None:
    """The row of each column, where the two name the same items in another order."""
    for spelt in str, str.lower:
        side, top = list(map(spelt, labels)), list(map(spelt, columns))
        if side != top and sorted(side) == sorted(top) and len(set(side)) == len(side):
            position = {label: at for at, label in enumerate(side)}
            return np.array([position[label] for label in top])
    return None


def _shape_and_items(rows: list[Array], labels: list[str], columns: list[str]) -> tuple[_Shape, list[str]]:
    """A triangle without its diagonal names one item only at the top, and one only at the side."""
    shape = _shape_by_lengths(rows)
    if not labels or not columns:
        return shape, labels or columns
    if columns == labels:
        return _Shape(len(labels), right_aligned=shape.right_aligned), labels
    if len(labels) > 1 and columns[1:] == labels[:-1]:
        shape = _Shape(len(labels) + 1, top=1)
    elif len(labels) > 1 and columns[:-1] == labels[1:]:
        shape = _Shape(len(labels) + 1, right_aligned=True)
    if len(labels) < shape.items:
        return shape, [columns[0], *labels] if shape.top else [*labels, columns[-1]]
    return shape, labels


def _require_square(
    lengths: list[int], count: int, items: list[str], columns: list[str], source: Source
) -> None:
    is_ragged = len(lengths) < count or min(lengths) < max(lengths)
    widths = (count - 1, count) if is_ragged else (count,)  # a triangle may lack its last column
    if (
        (items and len(items) != count)
        or max(lengths) not in widths
        or (columns and len(columns) not in widths)
    ):
        at = max(range(len(lengths)), key=lambda at: abs(lengths[at] - count))
        under = f" under {len(columns):,} names" if columns else ""
        raise source.error(
            f"the table is not square: it has {len(lengths):,} rows, and row {at + 1} has {lengths[at]:,}"
            f" values{under}; if it holds no distances, give --input-format points or edges"
        )
    if "" in items:
        raise source.error(f"row {items.index('') + 1} of the table has no label")


def assemble(rows: list[Array], labels: list[str], columns: list[str], source: Source) -> Matrix:
    """A square from its rows, which it takes out of `rows` one by one. Either margin may be empty."""
    order = _column_order(labels, columns)
    shape, items = _shape_and_items(rows, labels, columns) if order is None else (_Shape(len(labels)), labels)
    _require_square(list(map(len, rows)), shape.items, items, columns, source)
    reserve_table(source.name, shape.items)
    table = np.empty((shape.items, shape.items))
    table[: shape.top] = table[shape.top + len(rows) :] = np.nan
    while rows:
        values = rows.pop()
        row = table[shape.top + len(rows)]
        start = len(row) - len(values) if shape.right_aligned else 0
        row[:] = np.nan
        row[slice(start, start + len(values)) if order is None else order[: len(values)]] = values
    return Matrix(table, as_ids(map(restored, items)) if items else None, items or None, source.name)


def _in_slabs(rows: Iterator[tuple[str, Array]]) -> tuple[list[str], list[Array]]:
    """Rows packed into arrays so large that each goes back to the system as the square takes its place."""
    labels, packed, room = [], [], np.empty(0)
    for label, values in rows:
        if len(values) > len(room):
            room = np.empty(max(len(values), min(SLAB, len(values) ** 2)))
        room[: len(values)] = values
        labels.append(label)
        packed.append(room[: len(values)])
        room = room[len(values) :]
    return labels, packed


def read_square(sheet: Sheet, margins: Margins) -> Matrix:
    labels, rows = _in_slabs(number_rows(sheet, *margins))
    columns = sheet.rows[0].cells if margins.header else []
    if not margins.labelled:
        return assemble(rows, [], columns, sheet.source)
    while len(rows) > 2 and not len(rows[-1]) and labels[-1] not in columns and len(rows) >= len(columns) > 0:
        log.info("%s: skipping the note %s", sheet.source.name, quoted(labels.pop()))
        rows.pop()
    has_corner = columns and (not columns[0] or len(columns) > max(map(len, rows)) + (columns == labels))
    return assemble(rows, labels, columns[1:] if has_corner else columns, sheet.source)
