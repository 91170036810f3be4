"""Whether a sheet is a square or triangular table, and which of its margins hold labels."""

from itertools import pairwise, product
from typing import NamedTuple

from mdscli.files.spelling import any_number, counts_up, is_missing, is_number, is_value, is_whole
from mdscli.files.text.rows import Row, column, is_triangle
from mdscli.files.text.sheet import Sheet

CORNER = 12  # the rows and columns that a table is judged by
_LABELS_OR_DISTANCES = "the first row and column could be labels or distances; give --header or --no-header"


class Margins(NamedTuple):
    header: bool
    labelled: bool


def _mostly_values(rows: list[list[str]]) -> bool:
    cells = [cell for row in rows[:CORNER] for cell in row[:CORNER]]
    return sum(not is_value(cell) for cell in cells) <= len(cells) // 9


def labels_match(sheet: Sheet) -> bool:
    """Whether the first row names the same items as the first column."""
    header, body = sheet.rows[0], sheet.rows[1:]
    has_corner = header.width >= sheet.rows[-1].width
    if len(body) < 2 or (has_corner and is_number(header.cells[0])):
        return False
    names, labels = header.cells[has_corner:], column(body, 0)
    if not header.cells[0] and names == labels and labels[0] != "0":  # pandas numbers any table so
        return True
    spare_rows = 0 if is_number(labels[-1]) else 2  # such as totals, which `assemble` refuses
    shared = set(map(str.lower, labels)).intersection(map(str.lower, names))
    return (
        2 * len(shared) > len(body)
        and len(body) <= len(names) + spare_rows
        and _mostly_values([row.cells[1:] for row in body])
    )


def bring_labels_first(sheet: Sheet) -> None:
    """Of a small table whose labels stand in a later column, or that has notes, keep the square."""
    body, width = sheet.rows[1:], sheet.rows[0].width
    if not sheet.complete or not 2 < len(body) < width or any(len(row.cells) > width for row in body):
        return
    header = sheet.rows[0].padded(width)
    for at, name in enumerate(header):
        labels = column(body, at)
        if name in labels or len(set(labels)) < len(labels) or any(map(is_value, labels)):
            continue
        kept = [at, *(place for place, each in enumerate(header) if each in labels)]
        if len(kept) != len(labels) + 1:
            continue
        notes = [cell for place in range(width) if place not in kept for cell in column(body, place)]
        if (at or notes) and not any(map(is_number, notes)):
            padded = [(row.line, row.padded(width)) for row in sheet.rows]
            sheet.rows = [Row(line, [cells[place] for place in kept], len(kept)) for line, cells in padded]
        return


def _margins_are_labels(sheet: Sheet) -> bool:
    """Numbers that run along both margins from an empty corner may be labels, or an item's distances."""
    first = sheet.rows[0].cells
    if sheet.header or not is_missing(first[0]) or not all(map(is_value, first[1:CORNER])):
        return True
    has_diagonal = is_number(column(sheet.rows[:2], 1)[1])
    if len(set(first)) < len(first) or not (has_diagonal or is_whole(first[1:])):
        return False
    if counts_up(first[1:]) or (has_diagonal and is_whole(first[1:])):
        return True
    raise sheet.error(_LABELS_OR_DISTANCES)


def _has_zero_for_a_corner(sheet: Sheet) -> bool:
    """Whether the first row rises as ids do, and as distances would break the triangle inequality."""
    if len(sheet.rows) < 6:
        return False
    first, second = ([any_number(cell) or 0 for cell in row.cells[:CORNER]] for row in sheet.rows[:2])
    steps = {after - before for before, after in pairwise(first[1:])}
    if len(first) < 6 or first[0] or min(steps) < 1 or any(each % 1 for each in first):
        return False
    is_broken = any(abs(one - other) > first[1] for one, other in zip(first, second, strict=False))
    return is_broken and (steps == {1} or any(each % 1 for each in second))


class _Corner:
    """The first rows and columns of a table's numbers."""

    def __init__(self, body: list[list[str]]) -> None:
        size = min(len(body), CORNER)
        values = [
            [any_number(row[at]) if at < len(row) else None for at in range(size)] for row in body[:size]
        ]
        mirrored = [(values[row][at], values[at][row]) for row in range(size) for at in range(row)]
        self.diagonal = {values[at][at] for at in range(size)}
        self.is_hollow = self.diagonal <= {0, None}
        self.is_symmetric = all(lower == upper or None in (lower, upper) for lower, upper in mirrored)
        self.is_upper = self.diagonal == {None} and all(lower is None for lower, _ in mirrored)


def _fits(sheet: Sheet, margins: Margins, insist: bool) -> bool:
    rows = sheet.rows[margins.header :]
    body = [row.cells[margins.labelled :] for row in rows]
    words_on_top = not all(map(is_value, sheet.rows[0].cells[margins.labelled :][:CORNER]))
    words_at_side = not all(map(is_value, column(rows[:CORNER], 0)))
    if not body or not _mostly_values(body):
        return False
    if (words_on_top and not margins.header) or (words_at_side and not margins.labelled):
        return False
    # Numbers are taken for labels only on good evidence: an edge list is a table of numbers too.
    doubtful = (margins.labelled and not words_at_side) or (
        margins.header and not words_on_top and not sheet.header
    )
    count, lengths, corner = len(body), list(map(len, body)), _Corner(body)
    is_tip = lengths == [1, 2] and (insist or (all(margins) and rows[0].cells[0] in sheet.rows[0].cells))
    if is_tip or (is_triangle(lengths) and lengths[0] < lengths[1]):
        return lengths[0] <= 1 and (not doubtful or corner.diagonal == {0})
    if is_triangle(lengths):
        return (lengths[-1] <= 1 or not sheet.complete) and not doubtful
    too_narrow = max(lengths) < count - (corner.diagonal == {None})
    too_wide = sheet.complete and max(lengths) > count + corner.is_upper
    if too_narrow or too_wide or count < (3 if doubtful and not insist else 2):
        return False
    if corner.is_hollow:
        could_be_edges = doubtful or (not margins.labelled and is_whole(body[0][:2] + body[1][:2]))
        return corner.is_symmetric or insist or count > (4 if doubtful else 2) or not could_be_edges
    if doubtful:
        return corner.is_symmetric and len(corner.diagonal) == 1 and count > 3
    is_telling = count > 3 or (count == 3 and (corner.diagonal == {1} or margins.labelled))
    return insist or (corner.is_symmetric and is_telling)


def _could_be_two_items(sheet: Sheet, margins: Margins) -> bool:
    body = [row.cells[margins.labelled :] for row in sheet.rows[margins.header :][:3]]
    values = [any_number(cell) for row in body for cell in row[:3]]
    return (
        list(map(len, body)) == [2, 2]
        and values[0] == values[3] == 0
        and values[1] == values[2] not in (0, None)
    )


def find_margins(sheet: Sheet, insist: bool) -> Margins | None:
    """Where the labels are, if this is a square table. With `insist`, the shape alone decides."""
    if sheet.header is not False and labels_match(sheet) and _margins_are_labels(sheet):
        return Margins(header=True, labelled=True)
    choices = [Margins(*each) for each in product((False, True), repeat=2) if sheet.header in (None, each[0])]
    found = next((each for each in choices if _fits(sheet, each, insist)), None)
    if found and not any(found) and sheet.header is None and _has_zero_for_a_corner(sheet):
        raise sheet.error(_LABELS_OR_DISTANCES)
    if found is None and any(_could_be_two_items(sheet, each) for each in choices):
        raise sheet.error(
            "this could be a table of two items with numbers for labels, or two edges;"
            " give --input-format distances or --input-format edges"
        )
    return found
