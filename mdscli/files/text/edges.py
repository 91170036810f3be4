"""Edge lists: which row is a header, which columns are the ends, and what a value means."""

import re

import numpy as np

from mdscli.data import Array, Input
from mdscli.errors import UsageError
from mdscli.files import names
from mdscli.files.graphs import from_edges, uses_values
from mdscli.files.ids import merge_spellings, quoted, two_sided
from mdscli.files.spelling import is_missing, is_number, is_numeric, is_value
from mdscli.files.text.cells import Table
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions

_KONECT = re.compile(rb"%\s*(sym|asym|bip)\s+\w+")
_QUANTITY = re.compile(r"\W?[\d.,]+ ?\D{0,6}")  # a number with a unit is a value gone wrong, and no label
_ARROWS = {"-", "--", "->", "-->", "<->", "=>", "→"}


def _has_header(sheet: Sheet, options: ReadOptions) -> bool | None:
    """Whether the first row is a header, or None where only the whole graph can tell."""
    first, rest = sheet.rows[0].cells, [row.cells for row in sheet.rows[1:200]]
    if sheet.header is not None or sheet.keys is not None:
        return bool(sheet.header)
    if options.columns and not re.fullmatch(r"[\d, ]+", options.columns):
        wanted = {name.strip().lower() for name in options.columns.split(",")}
        return wanted.isdisjoint(map(str.lower, sheet.commented_header()))
    wordy = [not is_value(cell) for cell in first[:20]]
    recurs = any(cell in first[:2] for cells in rest if cells != first for cell in cells[:3] if cell)
    could_be_edge = recurs and len(first) == 2 and first != ["source", "target"]
    if names.end_columns(first) and not any(map(is_number, first)) and not could_be_edge:
        return True
    if not rest:
        return all(wordy) and (len(first) > 3 or first[0] == "id")
    if len(first) > 2 and not first[0] and rest[0][0]:
        return True
    over_numbers = [
        word and is_numeric([cells[at] for cells in rest if at < len(cells)]) for at, word in enumerate(wordy)
    ]
    if recurs:
        return any(over_numbers[2:3]) and not re.search(r"\d", first[2])
    return any(over_numbers) or (None if all(wordy) else False)


def edge_table(sheet: Sheet, options: ReadOptions) -> tuple[Table, bool]:
    """The table, and whether its first row may yet prove a header."""
    header, implied = _has_header(sheet, options), sheet.commented_header()
    telling = implied and (
        names.end_columns(implied)
        or names.could_name_ends(*implied[:2])
        or any(map(names.is_weight, implied[2:]))
    )
    if sheet.keys is not None:
        implied = ["source", "target", *(key.decode() for key in sheet.keys)]
    elif header or not (telling or options.columns):
        implied = []
    table = Table(sheet, bool(header), implied, ragged=bool(options.columns))
    return table, header is None and not implied


def _first_edge_is_header(table: Table, ids: Array, ends: Array) -> bool:
    """A first row of two words that never come again is a header, or else an edge on its own."""
    degrees = np.bincount(ends.ravel())
    if len(ids) < 4 or ends[0].tolist() != [0, 1] or degrees[0] > 1 or degrees[1] > 1:
        return False
    one, other, *rest = map(str, ids[:200].tolist())

    def form(label: str) -> str:
        return "aA"[label.isupper()] if len(label) == 1 else re.sub(r"\d+|(?<=[ _-])[A-Za-z]$", "0", label)

    if (one, other) != ("u", "v") and {form(one), form(other)} <= set(map(form, rest)):
        return False
    if names.could_name_ends(one, other):
        return True
    if len(ends) < 3 or 5 * (degrees[ends[1:]] == 1).all(axis=1).sum() >= len(ends):
        return False  # edges on their own are usual in this graph
    raise table.sheet.error(
        f"{quoted(one)} and {quoted(other)} occur nowhere else, so they may be column names;"
        " give --header or --no-header",
        table.body[0].line,
    )


def _counts_the_rest(ids: Array, ends: Array) -> bool:
    """Whether the first row is `vertices edges`. In a tree or a cycle, that may well be an edge."""
    if ids.dtype.kind != "i" or len(ends) < 10 or ids[ends[0, 1]] != len(ends) - 1:
        return False
    return bool(ids[2:].max(initial=0) <= ids[0] < len(ends) - 1 and not (ends[1:] == 1).any())


def _end_columns(table: Table) -> list[int]:
    if table.used_width < 2:
        in_quotes = any(row.startswith(b'"') for row in table.sheet.source.head.splitlines()[-2:])
        mend = "remove the quotes around whole rows" if in_quotes else "name the separator with --delimiter"
        raise table.sheet.error(f"an edge needs two cells, and this has one; {mend}", table.body[0].line)
    if named := names.end_columns(table.names):
        return named
    if table.used_width == 2:
        return [0, 1]
    first, second, third = (set(table.sample(at)) for at in range(3))
    if table.names:
        counter = (
            names.id_column(table.names) == 0
            and not second.isdisjoint(third)
            and len(first) == len(table.sample(0))
        )
        value = names.is_weight(table.names[0]) or (
            names.is_length(table.names[0]) and len(table.names[0]) > 1
        )
        if not table.names[0] or counter or value or names.could_name_ends(*table.names[1:3]):
            return [1, 2]
    # As in `a knows b`: a few words, which are no vertices, between two columns that share theirs.
    relation = (
        not is_numeric(list(second)) and second.isdisjoint(first | third) and not first.isdisjoint(third)
    )
    return (
        [0, 2] if second <= _ARROWS or (relation and 2 * len(second) <= len(table.sample(1)) + 1) else [0, 1]
    )


def _value_column(table: Table, ends: list[int], options: ReadOptions) -> tuple[int | None, bool]:
    """The column of edge values, and whether they are lengths by default."""
    if all(re.fullmatch(r"V?\d*", name) for name in table.names):  # as pandas and R name the nameless
        cells = table.sample(at := max(ends) + 1)
        quantities = sum(is_number(cell) or bool(_QUANTITY.fullmatch(cell)) for cell in cells)
        has_values = quantities and 2 * (quantities + sum(map(is_missing, cells))) >= len(cells)
        return at if has_values else None, not any(map(_KONECT.match, table.sheet.comments))
    others = {at: name for at, name in enumerate(table.names[:50]) if name and at not in ends}
    for at, name in others.items():
        if names.is_length(name) and any(re.search(r"\d", cell) for cell in table.sample(at)):
            return at, True
    numeric = [at for at in others if is_numeric(table.sample(at))]
    numeric = [at for at in numeric if names.is_weight(others[at])][:1] or numeric
    if len(numeric) > 1 and uses_values(options, False):
        raise UsageError(
            f"{table.sheet.source.name}: several columns could hold the edge values;"
            f" name the ends and one of them, as in --columns {ends[0] + 1},{ends[1] + 1},{numeric[0] + 1}"
        )
    return numeric[0] if len(numeric) == 1 else None, False


def _choose_columns(table: Table, options: ReadOptions) -> tuple[list[int], int | None, bool]:
    if options.columns:
        chosen = table.find(options.columns)
        if len(chosen) not in (2, 3):
            raise UsageError("--columns takes an edge's two ends and, at most, its value")
        return chosen[:2], chosen[2] if chosen[2:] else None, True
    ends = _end_columns(table)
    if all(one[:1] == "(" and ")" not in one for one in table.sample(ends[0])):
        raise table.sheet.error("the rows are in brackets; remove them", table.body[0].line)
    return ends, *_value_column(table, ends, options)


def read_edges(table: Table, undecided: bool, options: ReadOptions) -> Input:
    sheet = table.sheet
    columns, value, are_lengths = _choose_columns(table, options)
    used = [value] if value is not None and uses_values(options, are_lengths) else []
    if value is not None and not used and table.used_width <= 4:  # an unused number may be left out
        table.ragged |= all(is_number(cell) for row in table.body for cell in row.cells)
    [(ids, ends)], values = table.read([columns], used, ", or use --edge-values ignore")
    table.require_labels(ids, ends, columns)
    if undecided and _first_edge_is_header(table, ids, ends):
        return read_edges(Table(sheet, True, ragged=table.ragged), False, options)
    if sheet.header is None and table.width == 2 and _counts_the_rest(ids, ends):
        raise sheet.error(
            "this may count the vertices and edges; skip it with --header, or give --no-header",
            table.body[0].line,
        )
    ids, ends = merge_spellings(ids, ends, sheet.source.name)
    first, second, form = ends[:, 0], ends[:, 1], "edge list"
    if any((mark := _KONECT.match(comment)) and mark[1] == b"bip" for comment in sheet.comments):
        ids, first, second, form = *_two_sides(ids, first, second), "bipartite edge list"
    what = "" if value is None else table.title(value)
    lengths = values[:, 0] if used else None
    return from_edges(ids, first, second, lengths, options, sheet.source.name, form, what, table.line)


def _two_sides(ids: Array, first: Array, second: Array) -> tuple[Array, Array, Array]:
    """KONECT numbers each side of a bipartite graph from 1."""
    (left, first), (right, second) = (np.unique(side, return_inverse=True) for side in (first, second))
    return two_sided(ids[left], ids[right]), first, second + len(left)
