"""Square and triangular tables, with or without labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.files.distances import reserve_table
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source
from mdscli.files.spelling import any_number, counts_up, is_missing, is_number, is_value, is_whole, restored
from mdscli.files.text.cells import number_rows
from mdscli.files.text.dialect import Row, is_triangle
from mdscli.files.text.sheet import Sheet

SLAB = 1 << 23  # values
CORNER = 12  # the rows and columns that a table is judged by


class Margins(NamedTuple):
    header: bool
    labelled: bool


def _mostly_values(rows: list[list[str]]) -> bool:
    cells = [cell for row in rows[:CORNER] for cell in row[:CORNER]]
    return sum(not is_value(cell) for cell in cells) <= len(cells) // 9


def labels_match(sheet: Sheet) -> bool:
    """Whether the first row names the same items as the first column."""
    header, body = sheet.rows[0], [row.cells for row in sheet.rows[1:]]
    if len(body) < 2 or ((has_corner := header.width >= sheet.rows[-1].width) and is_number(header.cells[0])):
        return False
    names = header.cells[has_corner:]
    spare_rows = 0 if is_number(body[-1][0]) else 2  # such as totals, which `assemble` refuses
    shared = {row[0] for row in body}.intersection(names)
    return 2 * len(shared) > len(body) <= len(names) + spare_rows and _mostly_values(
        [row[1:] for row in body]
    )


def bring_labels_first(sheet: Sheet) -> None:
    """Of a small table whose labels stand in a later column, or that has notes, keep the square."""
    top, body = sheet.rows[0], sheet.rows[1:]
    header = top.cells + [""] * (top.width - len(top.cells))
    if (
        not sheet.complete
        or not 2 < len(body) < len(header)
        or any(len(row.cells) > len(header) for row in body)
    ):
        return
    padded = [row.cells + [""] * (len(header) - len(row.cells)) for row in sheet.rows]
    for at, (name, *labels) in enumerate(zip(*padded, strict=True)):
        kept = [at, *(column for column, each in enumerate(header) if each in labels and column != at)]
        if (
            len(set(labels)) == len(labels) == len(kept) - 1
            and not any(map(is_value, labels))
            and name not in labels
        ):
            others = [
                cells[column] for cells in padded[1:] for column in range(len(header)) if column not in kept
            ]
            if (at or others) and not any(map(is_number, others)):
                sheet.rows = [
                    Row(row.line, [cells[column] for column in kept], len(kept))
                    for row, cells in zip(sheet.rows, padded, strict=True)
                ]
            return


def _margins_are_labels(sheet: Sheet) -> bool:
    """Numbers that run along both margins from an empty corner may be labels, or an item's distances."""
    first = sheet.rows[0].cells
    if sheet.header or not is_missing(first[0]) or not all(map(is_value, first[1:CORNER])):
        return True
    has_diagonal = is_number("".join(sheet.rows[1].cells[1:2]))
    if len(set(first)) < len(first) or not (has_diagonal or is_whole(first[1:])):
        return False
    if counts_up(first[1:]) or (has_diagonal and is_whole(first[1:])):
        return True
    raise sheet.error("the first row and column could be labels or distances; give --header or --no-header")


def _fits(sheet: Sheet, margins: Margins, insist: bool) -> bool:
    rows = sheet.rows[margins.header :]
    body = [row.cells[margins.labelled :] for row in rows]
    wordy = Margins(
        header=not all(map(is_value, sheet.rows[0].cells[margins.labelled :][:CORNER])),
        labelled=not all(is_value(row.cells[0]) for row in rows[:CORNER]),
    )
    if (
        not body
        or not _mostly_values(body)
        or wordy.header > margins.header
        or wordy.labelled > margins.labelled
    ):
        return False
    # Numbers are taken for labels only on good evidence: an edge list is a table of numbers too.
    doubtful = wordy.labelled < margins.labelled or (wordy.header < margins.header and not sheet.header)
    count, lengths, size = len(body), list(map(len, body)), min(len(body), CORNER)
    corner = [[any_number(row[at]) if at < len(row) else None for at in range(size)] for row in body[:size]]
    diagonal = {row[at] for at, row in enumerate(corner)}
    if is_triangle(lengths) and lengths[0] < lengths[1]:
        return lengths[0] <= 1 and (not doubtful or diagonal == {0})
    if is_triangle(lengths):
        return (lengths[-1] <= 1 or not sheet.complete) and not doubtful
    upper_only = all(value is None for at, row in enumerate(corner) for value in row[: at + 1])
    if max(lengths) < count - (diagonal == {None}) or (sheet.complete and max(lengths) > count + upper_only):
        return False
    if count < 2 + (doubtful and not insist):
        return False
    mirrored = [(row[at], corner[at][index]) for index, row in enumerate(corner) for at in range(index)]
    symmetric = all(one == other or None in (one, other) for one, other in mirrored)
    if diagonal <= {0, None}:
        could_be_edges = doubtful or (not margins.labelled and is_whole(body[0][:2] + body[1][:2]))
        return symmetric or insist or count > (4 if doubtful else 2) or not could_be_edges
    if doubtful:
        return symmetric and len(diagonal) == 1 and count > 3
    return insist or (symmetric and (count > 3 or (count == 3 and (diagonal == {1} or margins.labelled))))


def find_margins(sheet: Sheet, insist: bool) -> Margins | None:
    """Where the labels are, if this is a square table. With `insist`, the shape alone decides."""
    if sheet.header is not False and labels_match(sheet) and _margins_are_labels(sheet):
        return Margins(True, True)
    choices = [
        Margins(top, side) for top in (False, True) for side in (False, True) if sheet.header in (None, top)
    ]
    return next((each for each in choices if _fits(sheet, each, insist)), None)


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


def _shape(rows: list[Array]) -> tuple[int, int, bool]:
    """The count of items, the row of the first line, and whether lines end at the last column."""
    lengths, count = list(map(len, rows)), len(rows)
    if count > 1 and lengths == list(range(1, count + 1)):
        lacking = not _is_diagonal([row[-1] for row in rows], rows)
        return count + lacking, lacking, False
    if count > 1 and lengths == list(range(count, 0, -1)):
        return count + (not _is_diagonal([row[0] for row in rows], rows)), 0, True
    if count > 1 and lengths == list(range(count - 1, -1, -1)):
        return count, 0, True
    upper_only = set(lengths) == {count + 1} and all(
        np.isnan(row[: at + 1]).all() for at, row in enumerate(rows)
    )
    return count + upper_only, 0, False


def _items(labels: list[str] | None, columns: list[str] | None, count: int, top: int) -> list[str] | None:
    """A triangle without its diagonal names one item only at the top, and one only at the side."""
    if labels and columns and len(labels) < count:
        return [columns[0], *labels] if top else [*labels, columns[-1]]
    return labels or columns


def assemble(
    rows: list[Array], labels: list[str] | None, columns: list[str] | None, source: Source
) -> Matrix:
    """A square from its rows, which it takes out of `rows` one by one."""
    count, top, right_aligned = _shape(rows)
    order: Array | None = None
    if labels and columns and columns != labels and len(labels) > 1:
        if sorted(columns) == sorted(labels) and len(set(labels)) == len(labels):
            position = {label: at for at, label in enumerate(labels)}
            count, top, right_aligned = len(labels), 0, False
            order = np.array([position[label] for label in columns])
        elif columns[1:] == labels[:-1] or columns[:-1] == labels[1:]:
            count, top = len(labels) + 1, columns[1:] == labels[:-1]
            right_aligned = not top
    elif labels and columns:
        count, top = len(labels), 0
    items, lengths = _items(labels, columns, count, top), list(map(len, rows))
    short = len(rows) < count or min(lengths) < max(lengths)  # a triangle may lack its last column
    sizes = max(lengths), len(columns or range(count))
    if len(items or range(count)) != count or not all(count - short <= size <= count for size in sizes):
        at = max(range(len(rows)), key=lambda at: abs(lengths[at] - count))
        raise source.error(
            f"the table is not square: it has {len(rows):,} rows, and row {at + 1} has {lengths[at]:,} values"
            + (f" under {len(columns):,} names" if columns else "")
            + "; if it holds no distances, give --input-format points or edges"
        )
    if items and "" in items:
        raise source.error(f"row {items.index('') + 1} of the table has no label")
    reserve_table(source.name, count)
    table = np.empty((count, count))
    table[:top] = table[top + len(rows) :] = np.nan
    while rows:
        values = rows.pop()
        row, start = table[top + len(rows)], count - len(values) if right_aligned else 0
        row[:] = np.nan
        row[slice(start, start + len(values)) if order is None else order[: len(values)]] = values
    return Matrix(table, as_ids(map(restored, items)) if items else None, items, source.name)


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
    columns = sheet.rows[0].cells if margins.header else None
    if (
        columns
        and margins.labelled
        and (len(columns) > max(map(len, rows)) + (columns == labels) or not columns[0])
    ):
        columns = columns[1:]  # the corner
    return assemble(rows, labels if margins.labelled else None, columns, sheet.source)
