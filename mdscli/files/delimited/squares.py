"""Put a square table together from its rows, which may form a triangle."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError, quoted
from mdscli.files.distances import reserve_table
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix
from mdscli.files.spelling import restored_labels

log = logging.getLogger("mdscli")
SLAB_VALUES = 1 << 23  # so large an array goes back to the system when it is freed


class _Shape(NamedTuple):
    items: int
    top: int = 0  # the table's row that the first line fills
    right_aligned: bool = False  # whether lines end at the last column


def _is_diagonal(values: list[float], rows: list[Array]) -> bool:
    """Tell whether the values along a triangle's long side are those of items with themselves."""
    if not np.nan_to_num(values).any():
        return True
    if len(rows) <= 2 or len(set(values)) > 1:
        return False
    is_above_some = values[0] > np.fmin.reduce(rows[len(rows) // 2])
    return is_above_some and not any((row > values[0]).any() for row in rows)  # as similarities are


def _shape_by_lengths(rows: list[Array]) -> _Shape:
    lengths = list(map(len, rows))
    count = len(rows)
    if count > 1 and lengths == list(range(1, count + 1)):
        return _Shape(count) if _is_diagonal([row[-1] for row in rows], rows) else _Shape(count + 1, top=1)
    if lengths == [2, 1] and np.isnan(rows[0][0]) and not np.isnan(rows[1][0]):
        return _Shape(count)  # a square whose diagonal is empty
    if count > 1 and lengths == list(range(count, 0, -1)):
        has_diagonal = _is_diagonal([row[0] for row in rows], rows)
        return _Shape(count if has_diagonal else count + 1, right_aligned=True)
    if count > 1 and lengths == list(range(count - 1, -1, -1)):
        return _Shape(count, right_aligned=True)
    is_upper = all(np.isnan(row[: index + 1]).all() for index, row in enumerate(rows))
    lacks_last_row = set(lengths) == {count + 1} and is_upper
    return _Shape(count + 1 if lacks_last_row else count)


def _column_order(labels: list[str], columns: list[str]) -> Array | None:
    """Return the row of each column, where the two name the same items in another order."""
    for spelt in str, str.lower:
        side = list(map(spelt, labels))
        top = list(map(spelt, columns))
        if side != top and sorted(side) == sorted(top) and len(set(side)) == len(side):
            row_of = {label: row for row, label in enumerate(side)}
            return np.array([row_of[label] for label in top])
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


def _require_square(lengths: list[int], count: int, items: list[str], columns: list[str], name: str) -> None:
    is_ragged = len(lengths) < count or min(lengths) < max(lengths)
    widths = (count - 1, count) if is_ragged else (count,)  # a triangle may lack its last column
    labels_fit = not items or len(items) == count
    columns_fit = not columns or len(columns) in widths
    if not (labels_fit and columns_fit and max(lengths) in widths):
        worst = max(range(len(lengths)), key=lambda row: abs(lengths[row] - count))
        under = f" under {len(columns):,} names" if columns else ""
        raise DataError(
            f"{name}: the table is not square: it has {len(lengths):,} rows, and row {worst + 1} has"
            f" {lengths[worst]:,} values{under};"
            " if it holds no distances, give --input-format points or edges"
        )
    if "" in items:
        raise DataError(f"{name}: row {items.index('') + 1} of the table has no label")


def assemble(rows: list[Array], labels: list[str], columns: list[str], name: str) -> Matrix:
    """Return the square that the rows fill. `labels` and `columns` name its items; either may be empty.

    It takes the rows out of `rows` one by one, so that the table is never in memory twice.
    """
    order = _column_order(labels, columns)
    shape, items = _shape_and_items(rows, labels, columns) if order is None else (_Shape(len(labels)), labels)
    _require_square(list(map(len, rows)), shape.items, items, columns, name)
    reserve_table(name, shape.items)
    table = np.empty((shape.items, shape.items))
    table[: shape.top] = table[shape.top + len(rows) :] = np.nan
    while rows:
        values = rows.pop()
        row = table[shape.top + len(rows)]
        start = len(row) - len(values) if shape.right_aligned else 0
        row[:] = np.nan
        row[slice(start, start + len(values)) if order is None else order[: len(values)]] = values
    items = restored_labels(items)
    return Matrix(table, as_ids(items) if items else None, items or None, name)


def _in_slabs(rows: Iterator[tuple[list[str], Array]]) -> tuple[list[str], list[Array]]:
    """Return the labels, and the rows packed into a few large arrays."""
    labels = []
    packed = []
    room = np.empty(0)
    for cells, values in rows:
        if len(values) > len(room):
            room = np.empty(max(len(values), min(SLAB_VALUES, len(values) ** 2)))
        room[: len(values)] = values
        labels += cells
        packed.append(room[: len(values)])
        room = room[len(values) :]
    return labels, packed


def from_rows(number_rows: Iterator[tuple[list[str], Array]], header: list[str], name: str) -> Matrix:
    """Return the square of a table that holds nothing but its numbers and, perhaps, a label in each row."""
    labels, rows = _in_slabs(number_rows)
    if not labels:
        return assemble(rows, [], header, name)
    while len(rows) > 2 and not len(rows[-1]) and labels[-1] not in header and len(rows) >= len(header) > 0:
        log.info("%s: skipping the note %s", name, quoted(labels.pop()))
        rows.pop()
    longest = max(map(len, rows))
    has_corner = bool(header) and (not header[0] or (len(header) > longest and header != labels))
    return assemble(rows, labels, header[1:] if has_corner else header, name)
