"""Tables with a row for each item: layouts, points and other columns of figures."""

import logging

import numpy as np

from mdscli.data import Array, Columns, Layout
from mdscli.errors import DataError
from mdscli.files import names
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.spelling import (
    are_measurements,
    counts_up,
    has_fractions,
    is_missing,
    is_number,
    is_numeric,
    is_value,
    is_whole,
    restored,
)
from mdscli.files.text.cells import Table, number_rows
from mdscli.files.text.margins import labels_match
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
WIDE = 100  # columns: past this, reading row by row is quicker


def _has_header(sheet: Sheet) -> bool:
    first, rest = sheet.rows[0].cells, [row.cells for row in sheet.rows[1:50]]
    lacks_row_names = rest and all(len(row) == sheet.rows[0].width + 1 for row in rest)
    if lacks_row_names or first[0].lower() in ("id", "label", "name"):
        return True
    if first[0].lower() in ("node", "vertex", "item") and first[1:3] == ["0", "1"]:
        return True
    if len(first) > 1 and not first[0] and all(first[1:]) and all(row[0] for row in rest):
        return not any(map(is_number, first)) or is_whole(first[1:]) or counts_up(first[2:])
    if rest and first[:2] == ["0", "1"] and counts_up(first):  # as pandas names the nameless
        return not any(is_whole([cell]) for row in rest for cell in row[:WIDE])
    return any(
        not is_value(first[at]) and (not rest or is_numeric([row[at] for row in rest if at < len(row)]))
        for at in range(1 if len(first) > 1 else 0, min(len(first), WIDE))
    )


def item_table(sheet: Sheet) -> Table:
    commented = sheet.commented_header()
    header = _has_header(sheet) if sheet.header is None else sheet.header
    return Table(sheet, header, commented if names.coordinate_columns(commented) else [])


def _has_row_numbers(table: Table) -> bool:
    """Whether pandas or R has put a nameless column of whole numbers first."""
    return table.names[:1] == [""] and is_whole(table.sample(0))


def _mostly_distinct(cells: list[str]) -> bool:
    return 2 * len(set(cells)) > len(cells)


def _first_numbers_are_ids(table: Table, has_axes: bool, meaning: str | None) -> bool:
    """Of a first column of distinct whole numbers that nothing names as ids."""
    cells, is_eager = table.sample(0), meaning in ("layout", "points")
    beside_fractions = not is_whole(table.sample(1) + table.sample(2))
    if table.used_width < 3 and not has_axes:
        return False
    if table.names and not is_whole(table.names):
        counts_rows = counts_up(cells) and len(cells) > 2 and (is_eager or table.used_width > 3)
        return has_axes or counts_rows or (meaning == "layout" and beside_fractions)
    if beside_fractions:
        return is_eager or len(table.body) != table.used_width
    return is_eager and len(cells) > 3 and counts_up(sorted(cells, key=int))


def _id_column(table: Table, axes: list[int], meaning: str | None) -> int | None:
    """`meaning` is "layout", "points", or None for any other table of numbers."""
    named = names.id_column(table.names) if table.names else None
    free = [at for at in [named, *range(table.used_width)] if at is not None and at not in axes]
    if not free or table.used_width == 1:
        return None
    at, cells = free[0], table.sample(free[0])
    if at == 0 and _has_row_numbers(table) and counts_up(cells) and 1 not in axes:
        labels = table.sample(1)
        are_whole_ids = (
            meaning == "layout" and not axes and is_whole(labels) and has_fractions(table.sample(3))
        )
        if len(set(labels)) == len(labels) and (are_whole_ids or not any(map(is_value, labels))):
            return 1
    if at == named and (table.names[at].lower() in ("id", "") or _mostly_distinct(cells)):
        return at
    if not is_numeric(cells):
        return at if _mostly_distinct(cells) else None
    could_be_ids = at == 0 and len(set(cells)) == len(cells) and is_whole(cells)
    return 0 if could_be_ids and _first_numbers_are_ids(table, bool(axes), meaning) else None


def looks_like_coordinates(table: Table) -> bool:
    """Whether a table that nothing names as edges cannot well be an edge list."""
    first, second, third = (table.sample(at) for at in range(3))
    if table.names[:1] == [""] and has_fractions(second):
        return are_measurements(third, second)
    if _has_row_numbers(table):
        if are_measurements(second, third) or (are_measurements(third, second) and _mostly_distinct(second)):
            return True
        share_labels = 3 * len(set(second) & set(third)) >= len(set(second))
        if table.used_width <= 4 and (share_labels or names.could_name_ends(table.name(1), table.name(2))):
            return False
    if not is_numeric(second):
        return False
    if are_measurements(second, first):
        return True
    if has_fractions(second):
        return False
    shared, listed_once = set(first) & set(second), len(set(first)) == len(first)
    if table.used_width >= 5 and all(is_numeric(table.sample(at)) for at in range(2, 5)):
        return listed_once or not table.names
    if not listed_once or len(first) < 2 or not is_numeric(third):
        return False
    if not is_numeric(first):
        return not shared
    counts_rows = len(first) > 4 and table.sheet.complete and counts_up(first)
    return counts_rows and len(set(second)) > max(2 * len(shared), 2)


def _read(table: Table, ids: int | None, texts: list[int], numbers: list[int]) -> tuple[Matrix, list[Array]]:
    if not numbers:
        raise table.sheet.error("it has no column of numbers")
    if not texts and len(numbers) > WIDE and numbers == list(range(ids == 0, table.used_width)):
        labels, rows = zip(*number_rows(table.sheet, table.has_header, ids == 0), strict=True)
        values = np.full((len(rows), max(len(numbers), *map(len, rows))), np.nan)
        for at, row in enumerate(rows):
            values[at, : len(row)] = row
        columns = [as_ids(map(restored, labels))] if ids == 0 else []
    else:
        coded, values = table.read([[at] for at in (texts if ids is None else [ids, *texts])], numbers)
        if ids is not None:
            table.require_labels(coded[0], [ids])
        columns = [labels if len(labels) == len(codes) else labels[codes[:, 0]] for labels, codes in coded]
    titles = [table.names[at] for at in numbers] if table.names else None
    return Matrix(values, None if ids is None else columns.pop(0), titles, table.sheet.source.name), columns


def _holds_numbers(table: Table, at: int) -> bool:
    cells = table.sample(at)[:50]
    return 2 * sum(map(is_value, cells)) >= len(cells) and any([*cells, table.name(at)])


def _numeric_columns(table: Table, ids: int | None) -> list[int]:
    """All but ids, row numbers, text and a column of classes such as `label`."""
    labels = {
        ids,
        names.id_column(table.names) if table.names else None,
        0 if _has_row_numbers(table) else None,
    }
    last = table.used_width - 1
    return [
        at for at in range(last + 1) if at not in labels and (WIDE < at < last or _holds_numbers(table, at))
    ]


def _unique_names(table: Table, columns: list[int]) -> list[str]:
    found: dict[str, None] = {}
    for at in columns:
        name = table.name(at) or f"column{at + 1}"
        found[f"{name}_{at + 1}" if name in found else name] = None
    return list(found)


def read_layout(sheet: Sheet, options: ReadOptions) -> Layout:
    table = item_table(sheet)
    axes = table.find(options.columns) if options.columns else names.coordinate_columns(table.names)
    if not axes and (
        names.end_columns(table.names) or (labels_match(sheet) and not is_whole(table.sample(0)))
    ):
        form = "an edge list" if names.end_columns(table.names) else "a distance table"
        raise sheet.error(f"a layout is expected, and this is {form}; lay it out first")
    ids = _id_column(table, axes or [], "layout")
    axes = axes or _numeric_columns(table, ids)
    others = [at for at in range(table.used_width) if at != ids and at not in axes]
    others = [at for at in others if table.name(at) or any(table.sample(at))]
    matrix, attributes = _read(table, ids, others, axes)
    return to_layout(matrix, attributes=dict(zip(_unique_names(table, others), attributes, strict=True)))


def read_matrix(sheet: Sheet, options: ReadOptions) -> Matrix:
    table = item_table(sheet)
    chosen = table.find(options.columns) if options.columns else []
    ids = _id_column(table, chosen, "points" if options.input_format == "points" else None)
    columns = chosen or _numeric_columns(table, ids)
    table.ragged = bool(chosen) or options.input_format != "points"
    for at in range(0 if chosen else min(table.used_width, WIDE)):
        if at != ids and at not in columns and any(table.sample(at)) and not is_numeric(table.sample(at)):
            log.info("%s: leaving out %s, which is not numeric", sheet.source.name, table.title(at))
    return _read(table, ids, [], columns)[0]


def _typed(sheet: Sheet, labels: Array) -> Array:
    """Numbers where a column holds nothing else."""
    if labels.dtype.kind != "T":
        return labels
    cells = labels.tolist()
    if not all(map(is_value, cells)) or any(cell[:1] == "0" and cell[1:2].isdigit() for cell in cells):
        return labels
    if all(map(is_missing, cells)) and any(cells) and not any(map(is_number, cells)):
        return labels
    try:
        return sheet.numbers(cells, lambda at: None)
    except DataError:
        return labels


def read_columns(sheet: Sheet) -> Columns:
    table = Table(sheet, True)
    every = list(range(table.used_width))
    coded, _ = table.read([[at] for at in every], [])
    ids = names.id_column(table.names)
    columns = [
        (labels if at == ids else _typed(sheet, labels))[codes[:, 0]]
        for at, (labels, codes) in enumerate(coded)
    ]
    return dict(zip(_unique_names(table, every), columns, strict=True))
