"""Tables with a row for each item: layouts, points and other columns of figures."""

import logging

import numpy as np

from mdscli.data import Array, Columns, Layout
from mdscli.errors import DataError
from mdscli.files import names
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.spelling import any_number, is_missing, is_number, is_value, restored
from mdscli.files.text.cells import Table, number_rows
from mdscli.files.text.edges import is_numeric
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
WIDE = 100  # columns: past this, reading row by row is quicker


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(at + first) for at in range(len(cells))] for first in (0, 1))


def _is_whole(cells: list[str]) -> bool:
    return all(cell.lstrip("-").isdigit() for cell in cells)


def item_table(sheet: Sheet, header: bool | None) -> Table:
    first, rest = sheet.rows[0].cells, [row.cells for row in sheet.rows[1:50]]
    if header is None:
        numeric = [
            at
            for at in range(min(len(first), WIDE))
            if not rest or is_numeric([row[at] for row in rest if at < len(row)])
        ]
        unnamed_ids = len(first) > 1 and not first[0] and all(first[1:]) and all(row[0] for row in rest)
        one_short = bool(rest) and all(len(row) == sheet.rows[0].width + 1 for row in rest)
        numbered = len(first) > 1 and _counts_up(first) and first[0] == "0" and not any(map(_is_whole, rest))
        wordy = any(not is_value(first[at]) for at in numeric if at or len(first) == 1)
        header = (
            wordy
            or unnamed_ids
            or one_short
            or (numbered and bool(rest))
            or first[0].lower() in ("id", "label", "name")
        )
    commented = None if header else sheet.commented_header()
    return Table(sheet, header, commented if commented and names.coordinate_columns(commented) else [])


def _id_column(table: Table, taken: list[int]) -> int | None:
    named = names.id_column(table.names) if table.names else None
    if named is not None and named not in taken:
        return named
    free = [at for at in range(min(table.used_width, WIDE)) if at not in taken]
    if not free or table.used_width == 1:
        return None
    cells = table.sample(free[0])
    distinct = len(set(cells)) == len(cells)
    if not is_numeric(cells):
        return free[0] if distinct or not table.names else None
    if free[0] or not distinct or not _is_whole(cells) or (table.used_width < 3 and not taken):
        return None
    if table.names and not _is_whole(table.names):
        return 0 if taken or (_counts_up(cells) and len(cells) > 2) else None
    others = [cell for at in free[1:3] for cell in table.sample(at)]
    ranks = sorted(map(int, cells))
    return 0 if not _is_whole(others) or (len(cells) > 3 and _counts_up(list(map(str, ranks)))) else None


def looks_like_coordinates(table: Table) -> bool:
    """Whether a table that nothing names as edges cannot well be an edge list."""
    if table.used_width < 2 or not is_numeric(second := table.sample(1)):
        return False
    first = table.sample(0)
    shared = len(set(first) & set(second))
    if any((any_number(cell) or 0) % 1 for cell in second + first):
        return 3 * shared < len(set(second))
    if (
        table.used_width >= 5
        and all(is_numeric(table.sample(at)) for at in range(2, 5))
        and (not table.names or len(set(first)) == len(first))
    ):
        return True
    is_list = table.used_width > 2 and len(set(first)) == len(first) and is_numeric(table.sample(2))
    scattered = (
        len(first) > 4 and table.sheet.complete and 2 * len(set(second) - set(first)) > len(set(second)) > 2
    )
    return is_list and (
        (not is_numeric(first) and len(first) > 1 and not shared) or (scattered and _counts_up(first))
    )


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
            table.require_labels(*coded[0], [ids])
        columns = [labels[codes[:, 0]] for labels, codes in coded]
    titles = [table.names[at] for at in numbers] if table.names else None
    return Matrix(values, None if ids is None else columns.pop(0), titles, table.sheet.source.name), columns


def _numeric_columns(table: Table, ids: int | None) -> list[int]:
    others = [at for at in range(table.used_width) if at != ids]
    return [
        at
        for at in others
        if at > WIDE
        or (
            2 * sum(map(is_value, cells := table.sample(at)[:50])) > len(cells) - (len(cells) < 3)
            and (any(cells) or any(table.names[at : at + 1]))
        )
    ]


def _unique_names(table: Table, columns: list[int]) -> list[str]:
    found: dict[str, None] = {}
    for at in columns:
        name = (table.names[at] if table.names else "") or f"column{at + 1}"
        found[f"{name}_{at + 1}" if name in found else name] = None
    return list(found)


def read_layout(sheet: Sheet, options: ReadOptions) -> Layout:
    table = item_table(sheet, options.header)
    if table.names and not names.coordinate_columns(table.names) and names.end_columns(table.names):
        raise sheet.error("its header is that of an edge list, and a layout is expected; lay it out first")
    axes = table.find(options.columns) if options.columns else names.coordinate_columns(table.names)
    ids = _id_column(table, axes or [])
    axes = axes or _numeric_columns(table, ids)
    others = [at for at in range(table.used_width) if at != ids and at not in axes]
    others = [at for at in others if any(table.names[at : at + 1]) or any(table.sample(at))]
    matrix, attributes = _read(table, ids, others, axes)
    return to_layout(matrix, attributes=dict(zip(_unique_names(table, others), attributes, strict=True)))


def read_matrix(sheet: Sheet, options: ReadOptions) -> Matrix:
    table = item_table(sheet, options.header)
    chosen = table.find(options.columns) if options.columns else []
    ids = _id_column(table, chosen)
    columns = chosen or _numeric_columns(table, ids)
    table.ragged = bool(chosen) or options.input_format != "points"
    for at in range(0 if chosen else min(table.used_width, WIDE)):
        if at != ids and at not in columns and any(table.sample(at)):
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
