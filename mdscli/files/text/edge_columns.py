"""Which columns of an edge list hold the ends, and which the values."""

import re
from typing import NamedTuple

from mdscli.errors import UsageError
from mdscli.files import names
from mdscli.files.graphs import uses_values
from mdscli.files.spelling import are_measurements, counts_up, is_missing, is_number, is_numeric, is_whole
from mdscli.files.text.cells import Table
from mdscli.options.reading import ReadOptions

KONECT = re.compile(rb"%\s*(sym|asym|bip)\s+\w+")
_QUANTITY = re.compile(r"\W?[\d.,]+ ?\D{0,6}")  # a number with a unit is a value gone wrong, and no label
_ARROWS = {"-", "--", "->", "-->", "<->", "=>", "→"}
_NOTATIONS = {  # they would stick to the first label of each row
    r"\([^)]*": "the rows are in brackets; remove them",
    r".*:": "the first cell of each row ends in a colon; write a row for each edge, without it",
    r".+(->|→| -- ).+": "the ends are joined by an arrow; separate all the cells in one way",
}


class EdgeColumns(NamedTuple):
    ends: list[int]
    value: int | None
    are_lengths: bool  # by default


def _first_column_is_no_end(table: Table) -> bool:
    """Whether it numbers the rows, or holds their values."""
    first, second, third = (table.sample(at) for at in range(3))
    numbers_rows = len(set(first)) == len(first) and not set(second).isdisjoint(third)
    if not table.names:
        return numbers_rows and counts_up(first) and not any(map(is_number, second + third))
    name = table.names[0]
    if not name:
        return bool(table.names[1])  # pandas leaves both ends of a stacked table nameless
    is_value = names.is_weight(name) or (names.is_length(name) and len(name) > 1)
    is_counter = numbers_rows and names.id_column(table.names) == 0
    return is_value or is_counter or names.could_name_ends(*table.names[1:3])


def _has_verbs(table: Table) -> bool:
    """As in `a knows b`: a few words, which are no vertices, between two columns that share theirs."""
    first, second, third = (set(table.sample(at)) for at in range(3))
    are_few_words = not is_numeric(list(second)) and 2 * len(second) <= len(table.sample(1)) + 1
    return second <= _ARROWS or (are_few_words and second.isdisjoint(first | third) and bool(first & third))


def _unnamed_ends(table: Table) -> list[int]:
    if table.used_width == 2:
        return [0, 1]
    if _first_column_is_no_end(table):
        return [1, 2]
    return [0, 2] if _has_verbs(table) else [0, 1]


def _doubt(table: Table, ends: list[int]) -> str | None:
    """Why columns that nothing names as the ends are unlikely to be them."""
    first, second = map(table.sample, ends)
    for pattern, cause in _NOTATIONS.items():
        if all(re.fullmatch(pattern, cell) for cell in first) and not re.fullmatch(pattern, second[0]):
            return cause
    if "shared interaction" in table.names:
        return "this table from Cytoscape has no columns for the ends; export the network as SIF or GraphML"
    if ends[0] and are_measurements(second, first):
        return f"{table.title(ends[1])} holds measurements, not vertices; name the ends with --columns"
    return None


def _row_names_could_be_ends(table: Table) -> bool:
    """Numbers under a short header. R quotes them, or else counts the rows, between tabs or spaces."""
    first, second = table.sample(0), table.sample(1)
    if not table.has_row_names or not is_whole(first + second) or b'"' in table.sheet.source.head:
        return False
    steps = sum(int(other) == int(one) + 1 for one, other in zip(first, second, strict=True))
    return table.sheet.delimiter not in "\t " or not counts_up(first) or 2 * steps > len(first)


def _end_columns(table: Table) -> list[int]:
    if table.used_width < 2:
        in_quotes = any(row.startswith(b'"') for row in table.sheet.source.head.splitlines()[-2:])
        mend = "remove the quotes around whole rows" if in_quotes else "name the separator with --delimiter"
        raise table.sheet.error(f"an edge needs two cells, and this has one; {mend}", table.body[0].line)
    if _row_names_could_be_ends(table):
        raise table.sheet.error(
            "this is one cell shorter than the rows; complete it, start it with # if it is a title,"
            " or give --columns 2,3 if the rows are numbered",
            table.sheet.rows[0].line,
        )
    if named := names.end_columns(table.names):
        return named
    ends = _unnamed_ends(table)
    if doubt := _doubt(table, ends):
        raise table.sheet.error(doubt, table.body[0].line)
    return ends


def _with_unnamed_value(table: Table, ends: list[int]) -> EdgeColumns:
    at = max(ends) + 1
    cells = table.sample(at)
    quantities = sum(is_number(cell) or bool(_QUANTITY.fullmatch(cell)) for cell in cells)
    has_values = quantities and 2 * (quantities + sum(map(is_missing, cells))) >= len(cells)
    return EdgeColumns(ends, at if has_values else None, not any(map(KONECT.match, table.sheet.comments)))


def _with_named_value(table: Table, ends: list[int], options: ReadOptions) -> EdgeColumns:
    others = {at: name for at, name in enumerate(table.names[:50]) if name and at not in ends}
    for at, name in others.items():
        if names.is_length(name) and any(re.search(r"\d", cell) for cell in table.sample(at)):
            return EdgeColumns(ends, at, are_lengths=True)
    numeric = [at for at in others if is_numeric(table.sample(at))]
    numeric = [at for at in numeric if names.is_weight(others[at])][:1] or numeric
    if len(numeric) > 1 and uses_values(options, are_lengths=False):
        raise UsageError(
            f"{table.sheet.source.name}: several columns could hold the edge values;"
            f" name the ends and one of them, as in --columns {ends[0] + 1},{ends[1] + 1},{numeric[0] + 1}"
        )
    return EdgeColumns(ends, numeric[0] if len(numeric) == 1 else None, are_lengths=False)


def choose_columns(table: Table, options: ReadOptions) -> EdgeColumns:
    if options.columns:
        chosen = table.find(options.columns)
        if len(chosen) not in (2, 3):
            raise UsageError("--columns takes an edge's two ends and, at most, its value")
        return EdgeColumns(chosen[:2], chosen[2] if chosen[2:] else None, are_lengths=True)
    ends = _end_columns(table)
    if names.are_nameless(table.names):
        return _with_unnamed_value(table, ends)
    return _with_named_value(table, ends, options)
