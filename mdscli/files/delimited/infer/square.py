"""Recognise a square or triangular table by its shape, and find where its labels are."""

from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

from mdscli.errors import UsageError
from mdscli.files.delimited.infer.sample import Sample, find_columns
from mdscli.files.delimited.rows import Row, cells_at, is_triangle
from mdscli.files.delimited.spec import Role, Roles
from mdscli.files.questions import Choice, UnclearInput, question
from mdscli.files.spelling import any_number, counts_up, is_missing, is_number, is_value, is_whole
from mdscli.options.reading import ReadOptions

CORNER = 12  # the rows and columns that a table is judged by
MAX_LABEL_COLUMNS = 12


class LabelPositions(NamedTuple):
    on_top: bool
    at_side: bool


class Square(NamedTuple):
    has_header: bool
    roles: Roles


class _Corner:
    """The first rows and columns of a table's numbers."""

    def __init__(self, body: list[list[str]]) -> None:
        size = min(len(body), CORNER)
        values = [[any_number(cell) for cell in (row[:size] + [""] * size)[:size]] for row in body[:size]]
        mirrored = [
            (values[row][column], values[column][row]) for row in range(size) for column in range(row)
        ]
        self.diagonal = {values[index][index] for index in range(size)}
        self.is_hollow = self.diagonal <= {0, None}
        self.is_symmetric = all(lower == upper or None in (lower, upper) for lower, upper in mirrored)
        self.is_upper = self.diagonal == {None} and all(lower is None for lower, _ in mirrored)
        self.is_varied = any(value not in self.diagonal for pair in mirrored for value in pair)


def find_square(sample: Sample, options: ReadOptions, insist: bool) -> Square | None:
    """Return the roles of the columns, if the sample is a square. With `insist`, its shape alone decides."""
    titles = sample.rows[0].padded(max(row.width for row in sample.rows))
    if not options.no_ids and (square := _among_other_columns(sample, options, titles)):
        return square
    labels = _find_labels(sample, insist)
    if labels is None:
        return None
    square = bare_square(sample, labels)
    if options.no_ids and labels.at_side:
        raise UsageError(f"--no-ids does not apply to {sample.name}, a square table with labels")
    if options.id_column and _chosen_ids(sample, options, titles) != [0] * labels.at_side:
        raise UsageError(f"--id-column does not name the labels of {sample.name}, a square table")
    options.refuse("drop_columns", because=f"to {sample.name}, a square table with no other columns")
    return square


def bare_square(sample: Sample, labels: LabelPositions) -> Square:
    """Return a square that has no columns but its labels and its numbers."""
    roles = dict.fromkeys(range(max(len(row.cells) for row in sample.rows)), Role.DISTANCE)
    if labels.at_side:
        roles[0] = Role.ID
    return Square(labels.on_top, roles)


def labels_match(sample: Sample) -> bool:
    """Tell whether the first row names the same items as the first column."""
    header, *body = sample.rows
    has_corner = header.width >= sample.rows[-1].width
    if len(body) < 2 or (has_corner and is_number(header.cells[0])):
        return False
    top = header.cells[1:] if has_corner else header.cells
    side = cells_at(body, 0)
    if not header.cells[0] and top == side and side[0] != "0":  # pandas numbers any table from 0
        return True
    spare_rows = 0 if is_number(side[-1]) else 2  # such as totals, which reading refuses
    shared = set(map(str.lower, side)).intersection(map(str.lower, top))
    return (
        2 * len(shared) > len(body)
        and len(body) <= len(top) + spare_rows
        and _mostly_values([row.cells[1:] for row in body])
    )


def _mostly_values(rows: list[list[str]]) -> bool:
    cells = [cell for row in rows[:CORNER] for cell in row[:CORNER]]
    return sum(not is_value(cell) for cell in cells) <= len(cells) // 9


def _chosen_ids(sample: Sample, options: ReadOptions, titles: list[str]) -> list[int]:
    return find_columns("--id-column", options.id_column, titles, sample.name)


def _among_other_columns(sample: Sample, options: ReadOptions, titles: list[str]) -> Square | None:
    """Find a square that stands beside further columns, such as addresses or notes."""
    if len(sample.rows) < 3 or len(titles) <= len(sample.rows) - 1:
        return None
    found = _by_names(sample, options, titles) or _after_label_columns(sample, options, titles)
    if found is None:
        return None
    has_header, label, distances = found
    if label == 0 and len(distances) == len(titles) - 1:
        return None  # there are no further columns
    roles = {label: Role.ID} | dict.fromkeys(distances, Role.DISTANCE)
    for position in range(len(titles)):
        is_used = any(cells_at(sample.rows, position))
        roles.setdefault(position, Role.ATTRIBUTE if is_used else Role.NOTHING)
    return Square(has_header, roles) if label or Role.ATTRIBUTE in roles.values() else None


def _by_names(sample: Sample, options: ReadOptions, titles: list[str]) -> tuple[bool, int, list[int]] | None:
    """Find a column whose labels the header repeats. Return it, and the columns that they head."""
    body = sample.rows[1:]
    if (
        sample.has_header is False
        or not sample.is_complete
        or len(body) < 3
        or sample.rows[0].width < len(titles)
    ):
        return None
    for position in _chosen_ids(sample, options, titles) or range(len(titles)):
        labels = set(cells_at(body, position))
        if len(labels) < len(body) or titles[position] in labels or not labels <= set(titles):
            continue
        if any(map(is_value, labels)) and not options.id_column:
            continue
        distances = [place for place, title in enumerate(titles) if title in labels]
        dropped = find_columns("--drop-columns", options.drop_columns, titles, sample.name)
        after = set(range(distances[0], len(titles))).difference(distances, dropped, [position])
        # Numbers after the square could belong to an item whose row is lost.
        if len(distances) == len(labels) and not any(
            is_number(cell) for place in after for cell in cells_at(body, place)
        ):
            return True, position, distances
    return None


def _after_label_columns(
    sample: Sample, options: ReadOptions, titles: list[str]
) -> tuple[bool, int, list[int]] | None:
    """Find a symmetric block with a constant diagonal that follows several columns of labels."""
    for has_header, start in product((False, True), range(2, min(MAX_LABEL_COLUMNS, len(titles) - 2))):
        body = sample.rows[1:] if has_header else sample.rows
        size = len(titles) - start
        if sample.has_header not in (None, has_header) or len(body) < 3:
            continue
        if size != len(body) if sample.is_complete else size <= len(body):
            continue
        is_named = not is_value(titles[start]) or titles[start] == body[0].cells[0]
        if has_header and not is_named:
            continue  # the first row is a row of the square
        corner = _Corner([row.cells[start:] for row in body[:CORNER]])
        if corner.diagonal not in ({0}, {1}, {100}) or not (corner.is_symmetric and corner.is_varied):
            continue
        distinct = [place for place in range(start) if len(set(cells_at(body, place)) - {""}) == len(body)]
        in_header = [place for place in distinct if has_header and body[0].cells[place] == titles[start]]
        worded = [place for place in distinct if any(map(str.isalpha, body[0].cells[place]))]
        if labels := _chosen_ids(sample, options, titles) or in_header or worded:
            return has_header, labels[0], list(range(start, len(titles)))
    return None


def _find_labels(sample: Sample, insist: bool) -> LabelPositions | None:
    if sample.has_header is not False and labels_match(sample) and _margins_are_labels(sample):
        return LabelPositions(on_top=True, at_side=True)
    choices = [
        LabelPositions(on_top, at_side)
        for on_top, at_side in product((False, True), repeat=2)
        if sample.has_header in (None, on_top)
    ]
    found = next((labels for labels in choices if _fits(sample, labels, insist)), None)
    if found and not any(found) and sample.has_header is None and _has_zero_for_a_corner(sample):
        raise _labels_or_distances(sample)
    if found is None and any(_could_be_two_items(sample, labels) for labels in choices):
        raise question(
            f"{sample.name}: this could be a table of two items with numbers for labels, or two edges",
            [
                Choice(["--input-format", "distances"], "a table of two items"),
                Choice(["--input-format", "edges"], "two edges"),
            ],
        )
    return found


def _labels_or_distances(sample: Sample) -> UnclearInput:
    return question(
        f"{sample.name}: the first row and column could be labels or distances",
        [Choice(["--header"], "they are labels"), Choice(["--no-header"], "they are distances")],
    )


def _margins_are_labels(sample: Sample) -> bool:
    """Numbers that run along both margins from an empty corner may be labels, or an item's distances."""
    first = sample.rows[0].cells
    if sample.has_header or not is_missing(first[0]) or not all(map(is_value, first[1:CORNER])):
        return True
    has_diagonal = is_number(cells_at(sample.rows[:2], 1)[1])
    if len(set(first)) < len(first) or not (has_diagonal or is_whole(first[1:])):
        return False
    if counts_up(first[1:]) or (has_diagonal and is_whole(first[1:])):
        return True
    raise _labels_or_distances(sample)


def _has_zero_for_a_corner(sample: Sample) -> bool:
    """Tell whether the first row rises as ids do, and as distances would break the triangle inequality."""
    if len(sample.rows) < 6:
        return False
    first, second = ([any_number(cell) or 0 for cell in row.cells[:CORNER]] for row in sample.rows[:2])
    steps = {after - before for before, after in pairwise(first[1:])}
    if len(first) < 6 or first[0] or min(steps) < 1 or any(value % 1 for value in first):
        return False
    is_broken = any(abs(one - other) > first[1] for one, other in zip(first, second, strict=False))
    return is_broken and (steps == {1} or any(value % 1 for value in second))


def _body(sample: Sample, labels: LabelPositions) -> tuple[list[Row], list[list[str]]]:
    """Return the rows below any labels on top, and their cells after any label at the side."""
    rows = sample.rows[1:] if labels.on_top else sample.rows
    return rows, [row.cells[1:] if labels.at_side else row.cells for row in rows]


def _fits(sample: Sample, labels: LabelPositions, insist: bool) -> bool:
    rows, body = _body(sample, labels)
    top = sample.rows[0].cells[1:] if labels.at_side else sample.rows[0].cells
    words_on_top = not all(map(is_value, top[:CORNER]))
    words_at_side = not all(map(is_value, cells_at(rows[:CORNER], 0)))
    if sample.numeric_types:
        words_at_side = not sample.numeric_types[0] or sample.rows[0].cells[0] == ""
    if not body or not _mostly_values(body):
        return False
    if (words_on_top and not labels.on_top) or (words_at_side and not labels.at_side):
        return False
    # Numbers are taken for labels only on good evidence: an edge list is a table of numbers too.
    is_doubtful = labels.at_side and not words_at_side
    is_doubtful |= labels.on_top and not words_on_top and not sample.has_header
    lengths = list(map(len, body))
    is_tip = lengths == [1, 2] and (insist or (all(labels) and rows[0].cells[0] in sample.rows[0].cells))
    if is_tip or (is_triangle(lengths) and lengths[0] < lengths[1]):
        return lengths[0] <= 1 and (not is_doubtful or _Corner(body).diagonal == {0})
    if is_triangle(lengths):
        return (lengths[-1] <= 1 or not sample.is_complete) and not is_doubtful
    return _is_full_square(sample, body, labels, is_doubtful, insist)


def _is_full_square(
    sample: Sample, body: list[list[str]], labels: LabelPositions, is_doubtful: bool, insist: bool
) -> bool:
    count = len(body)
    longest = max(map(len, body))
    corner = _Corner(body)
    is_too_narrow = longest < (count - 1 if corner.diagonal == {None} else count)
    is_too_wide = sample.is_complete and longest > (count + 1 if corner.is_upper else count)
    if is_too_narrow or is_too_wide or count < (3 if is_doubtful and not insist else 2):
        return False
    if corner.is_hollow:
        could_be_edges = is_doubtful or (not labels.at_side and is_whole(body[0][:2] + body[1][:2]))
        return corner.is_symmetric or insist or count > (4 if is_doubtful else 2) or not could_be_edges
    if is_doubtful:
        return corner.is_symmetric and len(corner.diagonal) == 1 and count > 3
    is_telling = count > 3 or (count == 3 and (corner.diagonal == {1} or labels.at_side))
    return insist or (corner.is_symmetric and is_telling)


def _could_be_two_items(sample: Sample, labels: LabelPositions) -> bool:
    _, body = _body(replace(sample, rows=sample.rows[:4]), labels)
    if list(map(len, body)) != [2, 2]:
        return False
    first, upper, lower, last = (any_number(cell) for row in body for cell in row)
    return first == last == 0 and upper == lower not in (0, None)
