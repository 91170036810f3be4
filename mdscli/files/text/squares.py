"""Square and triangular tables, with or without labels."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.files.distances import reserve_table
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source
from mdscli.files.spelling import any_number, is_missing, is_number, is_value, restored
from mdscli.files.text.cells import number_rows
from mdscli.files.text.dialect import is_triangle
from mdscli.files.text.sheet import Sheet

CORNER = 12  # the rows and columns that a table is judged by


class Margins(NamedTuple):
    header: bool
    labelled: bool


def _mostly_values(rows: list[list[str]]) -> bool:
    cells = [cell for row in rows[:CORNER] for cell in row[:CORNER]]
    return sum(not is_value(cell) for cell in cells) <= len(cells) // 9


def labels_match(sheet: Sheet) -> bool:
    """Whether the first row names the same items as the first column."""
    header, body = sheet.rows[0].cells, [row.cells for row in sheet.rows[1:]]
    has_corner = (
        len(header) > max(map(len, body), default=0) - 1 and sheet.rows[0].width >= sheet.rows[-1].width
    )
    if (
        len(body) < 2
        or (has_corner and is_number(header[0]))
        or not _mostly_values([row[1:] for row in body])
    ):
        return False
    shared = len({row[0] for row in body} & set(header[has_corner:]))
    return (
        2 * shared > len(body)
        and len(body) <= len(header) + 1
        and len({row[0] for row in body}) > len(body) // 2
    )


def _fits(sheet: Sheet, margins: Margins, insist: bool) -> bool:
    body = [row.cells[margins.labelled :] for row in sheet.rows[margins.header :]]
    if not body or not _mostly_values(body):
        return False
    count, lengths = len(body), list(map(len, body))
    wordy_header = not all(map(is_value, sheet.rows[0].cells[margins.labelled :][:CORNER]))
    wordy_labels = not all(is_value(row.cells[0]) for row in sheet.rows[margins.header :][:CORNER])
    if (wordy_header and not margins.header) or (wordy_labels and not margins.labelled):
        return False
    numeric_margin = (margins.header and not wordy_header) or (margins.labelled and not wordy_labels)
    corner = [
        [any_number(row[at]) if at < len(row) else None for at in range(min(count, CORNER))]
        for row in body[:CORNER]
    ]
    diagonal = {row[at] for at, row in enumerate(corner)}
    if is_triangle(lengths) and min(lengths[0], lengths[-1] * sheet.complete) <= 1:
        if numeric_margin:
            return diagonal <= {0} and lengths[0] == 1
        return lengths[0] < lengths[1] or not sheet.complete or lengths[-1] <= 1
    square = (
        max(lengths) in (count, count - (min(lengths) < max(lengths)))
        if sheet.complete
        else max(lengths) >= count
    )
    if not square or (numeric_margin and count < 3 and not insist):
        return False
    symmetric = all(
        row[at] == corner[at][index] for index, row in enumerate(corner) for at in range(len(row))
    )
    if diagonal <= {0, None}:
        return count > 1 and (symmetric or not numeric_margin or count > 4 or insist)
    if numeric_margin or count < 3:
        return (symmetric and len(diagonal) == 1 and count > 3) or (insist and not numeric_margin)
    return insist or (symmetric and (count > 3 or diagonal == {1} or margins.labelled))


def find_margins(sheet: Sheet, header: bool | None, insist: bool) -> Margins | None:
    """Where the labels are, if this is a square table. With `insist`, the shape alone decides."""
    if header is not False and labels_match(sheet):
        return Margins(True, True)
    first = sheet.rows[0].cells
    if (
        header is not False
        and len(sheet.rows) > 2
        and is_missing(first[0])
        and not any(map(is_missing, first[1:]))
        and _fits(sheet, Margins(True, True), insist)
    ):
        return Margins(True, True)
    choices = [Margins(top, side) for top in (False, True) for side in (False, True) if header in (None, top)]
    return next((each for each in choices if _fits(sheet, each, insist)), None)


def _place_rows(rows: list[Array], has_column_names: bool) -> tuple[int, int, bool]:
    """The count of items, the row of the first line, and whether lines end at the last column."""
    lengths, count = list(map(len, rows)), len(rows)
    if lengths == list(range(1, count + 1)) and not has_column_names:
        lacks_diagonal = count > 1 and len({str(row[-1]) for row in rows}) > 1
        return count + lacks_diagonal, lacks_diagonal, False
    if count > 1 and lengths in (list(range(count, 0, -1)), list(range(count - 1, -1, -1))):
        lacks_diagonal = lengths[0] == count and len({str(row[0]) for row in rows}) > 1
        return count + lacks_diagonal, 0, True
    return count, 0, False


def assemble(
    rows: list[Array], labels: list[str] | None, columns: list[str] | None, source: Source
) -> Matrix:
    """A square from its rows, which it takes out of `rows` one by one."""
    count, top, right_aligned = _place_rows(rows, bool(labels and columns))
    order: Array | None = None
    if labels and columns and columns != labels:
        if sorted(columns) == sorted(labels) and len(set(labels)) == len(labels):
            position = {label: at for at, label in enumerate(labels)}
            order = np.array([position[label] for label in columns])
        elif columns[1:] == labels[:-1]:  # a lower triangle, as R prints it
            labels, count, top = [columns[0], *labels], len(labels) + 1, 1
        elif columns[:-1] == labels[1:]:
            labels, count, right_aligned = [*labels, columns[-1]], len(labels) + 1, True
    labels = labels or columns
    longest = max(map(len, rows))
    if (
        longest > count
        or longest < count - 1
        or len(columns or rows) not in (count, count - 1)
        or len(labels or range(count)) != count
    ):
        at = next((at for at, row in enumerate(rows) if len(row) > count), 0)
        raise source.error(
            f"the table is not square: it has {len(rows):,} rows,"
            f" and row {at + 1} has {len(rows[at]):,} values"
            + (f" under {len(columns):,} names" if columns else "")
            + "; if it holds no distances, give --input-format points or edges"
        )
    reserve_table(source.name, count)
    table = np.empty((count, count))
    table[:top] = table[top + len(rows) :] = np.nan
    while rows:
        values = rows.pop()
        row, start = table[top + len(rows)], count - len(values) if right_aligned else 0
        row[:] = np.nan
        row[slice(start, start + len(values)) if order is None else order[: len(values)]] = values
    if labels and "" in labels:
        raise source.error(f"row {labels.index('') + 1} of the table has no label")
    return Matrix(table, as_ids(map(restored, labels)) if labels else None, labels, source.name)


def read_square(sheet: Sheet, margins: Margins) -> Matrix:
    labels, rows = map(list, zip(*number_rows(sheet, *margins), strict=True))
    columns = sheet.rows[0].cells if margins.header else None
    if columns and margins.labelled and (len(columns) > len(rows) or not columns[0]):
        columns = columns[1:]
    return assemble(rows, labels if margins.labelled else None, columns, sheet.source)
