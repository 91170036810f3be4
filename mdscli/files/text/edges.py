"""Edge lists: which row is a header, which columns are the ends, and what a value means."""

import re

import numpy as np

from mdscli.data import Array, Input
from mdscli.errors import UsageError
from mdscli.files import names
from mdscli.files.graphs import from_edges, uses_values
from mdscli.files.ids import quoted
from mdscli.files.spelling import is_number, is_value
from mdscli.files.text.cells import Table
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions

_KONECT = re.compile(rb"%\s*(sym|asym|bip)\s+\w+")


def is_numeric(cells: list[str]) -> bool:
    """Whether a column is of numbers, a stray cell aside."""
    return any(map(is_number, cells)) and sum(map(is_value, cells)) >= 0.75 * len(cells)


def _plain_header(sheet: Sheet, options: ReadOptions) -> bool | None:
    """Whether the first row is a header, or None where only the whole graph can tell."""
    first, rest = sheet.rows[0].cells, [row.cells for row in sheet.rows[1:200]]
    if options.header is not None:
        return options.header
    if sheet.has_dictionaries:
        return False
    if options.columns and not all(name.strip().isdigit() for name in options.columns.split(",")):
        return not sheet.commented_header() or not any(map(is_number, first))
    later = {cell for cells in rest if cells != first for cell in cells[:3]}
    named = names.end_columns(first)
    if named and not (
        ({first[named[0]], first[named[1]]} & later and len(first) == 2) or any(map(is_number, first))
    ):
        return True
    if not rest:
        return False
    if not first[0] and len(first) > 2:
        return True
    numeric = [
        is_numeric([cells[at] for cells in rest if at < len(cells)]) for at in range(min(len(first), 20))
    ]
    wordy = [not is_value(cell) for cell in first]
    if later.intersection(first[:2]) and not (
        any(numeric[2:3]) and wordy[2] and not re.search(r"\d", first[2])
    ):
        return False
    if any(column and word for column, word in zip(numeric, wordy, strict=False)):
        return True
    return None if all(wordy) else False


def _first_edge_is_header(table: Table, ids: Array, ends: Array) -> bool:
    """A first row of two words that never come again is a header, or else an edge on its own."""
    degrees = np.bincount(ends.ravel())
    if len(ids) < 4 or ends[0].tolist() != [0, 1] or degrees[0] > 1 or degrees[1] > 1:
        return False
    one, other, *rest = map(str, ids[:200].tolist())

    def form(label: str) -> str:
        return "a" if len(label) == 1 else re.sub(r"\d+|(?<=[ _-])[A-Za-z]$", "0", label)

    if {form(one), form(other)} <= set(map(form, rest)):
        return False
    if names.could_name_ends(one, other):
        return True
    if len(ends) < 3 or 5 * (degrees[ends[1:]] == 1).all(axis=1).sum() >= len(ends):
        return False
    raise table.sheet.error(
        f"{quoted(one)} and {quoted(other)} occur nowhere else, so they may be column names;"
        " give --header or --no-header",
        table.body[0].line,
    )


def _guess_ends(table: Table) -> list[int]:
    if named := table.names and names.end_columns(table.names):
        return named
    if table.used_width < 3:
        return [0, 1]
    first, second, third = (table.sample(at) for at in range(3))
    counter = len(set(first)) == len(first) and not is_numeric(third) and not set(first) & set(second)
    if (table.names and (not table.names[0] or names.could_name_ends(*table.names[1:3]))) or (
        table.names
        and names.words(table.names[0]) in ("id", "edge id", "edge", "index")
        and (counter or set(second) & set(third))
    ):
        return [1, 2]
    relation = not is_numeric(second) and not set(second) & {*first, *third} and set(first) & set(third)
    return (
        [0, 2]
        if relation and 2 * len(set(second)) <= len(second) + 1 and is_numeric(first) == is_numeric(third)
        else [0, 1]
    )


def _value_column(table: Table, ends: list[int], options: ReadOptions) -> tuple[int | None, bool]:
    """The column of edge values, and whether they are lengths by default."""
    others = [
        at
        for at in range(max(ends) + 1 if not table.names else 0, min(table.used_width, 50))
        if at not in ends
    ]
    if not table.names or all(name.isdigit() or re.fullmatch(r"V\d", name) for name in table.names if name):
        others = [at for at in others if at > max(ends)]
        counts = any(map(_KONECT.match, table.sheet.comments))
        if (
            others
            and any(map(is_number, table.sample(others[0])))
            and (
                options.edge_values
                or 2 * sum(map(is_value, table.sample(others[0]))) >= len(table.sample(others[0]))
            )
        ):
            return others[0], not counts
        return (
            others[0]
            if others
            and any(re.match(r"\W?\d", cell) for cell in table.sample(others[0]))
            and all(re.fullmatch(r"\W?[\d.,]+ ?\D{0,6}", cell) for cell in table.sample(others[0]))
            else None
        ), not counts
    for at in others:
        if names.is_length(table.names[at]) and any(re.search(r"\d", cell) for cell in table.sample(at)):
            return at, True
    numeric = [at for at in others if table.names[at] and is_numeric(table.sample(at))]
    numeric = [at for at in numeric if names.words(table.names[at]) in ("weight", "value")][:1] or numeric
    if len(numeric) > 1 and options.edge_values in ("length", "strength"):
        raise UsageError(
            f"{table.sheet.source.name}: several columns could hold the edge values;"
            f" name the ends and one of them, as in --columns {ends[0] + 1},{ends[1] + 1},{numeric[0] + 1}"
        )
    return (numeric[0] if len(numeric) == 1 else None), False


def edge_table(sheet: Sheet, options: ReadOptions) -> tuple[Table, bool]:
    """The table, and whether its first row may yet prove a header."""
    header = _plain_header(sheet, options)
    implied = ["source", "target", *(key.decode() for key in sheet.keys)] if sheet.has_dictionaries else []
    commented = sheet.commented_header() if not header and options.header is None else None
    if (
        commented
        and len(commented) > 1
        and (names.end_columns(commented) or names.could_name_ends(*commented[:2]) or options.columns)
    ):
        implied, header = commented, False
    ragged = bool(options.columns) or sheet.has_dictionaries
    return Table(sheet, bool(header), implied, ragged), header is None


def read_edges(table: Table, undecided: bool, options: ReadOptions) -> Input:
    sheet = table.sheet
    if options.columns:
        chosen = table.find(options.columns)
        if len(chosen) not in (2, 3):
            raise UsageError("--columns takes an edge's two ends and, at most, its value")
        columns, value, are_lengths = chosen[:2], chosen[2] if chosen[2:] else None, True
    else:
        if table.used_width < 2:
            raise sheet.error(
                "an edge needs two cells, and this has one; name the separator with --delimiter",
                table.body[0].line,
            )
        columns = _guess_ends(table)
        value, are_lengths = _value_column(table, columns, options)
        numbers_only = all(is_number(cell) for row in table.body for cell in row.cells)
        table.ragged |= numbers_only and not uses_values(options, are_lengths) and table.used_width in (3, 4)
    used = [value] if value is not None and uses_values(options, are_lengths) else []
    [(ids, ends)], values = table.read([columns], used, ", or use --edge-values ignore")
    table.require_labels(ids, ends, columns)
    if undecided and _first_edge_is_header(table, ids, ends):
        return read_edges(Table(sheet, True, ragged=table.ragged), False, options)
    first, second, form = ends[:, 0], ends[:, 1], "edge list"
    if any(comment.replace(b" ", b"").startswith(b"%bip") for comment in sheet.comments[:1]):
        ids, first, second, form = *_two_sides(ids, first, second), "bipartite edge list"
    what = "" if value is None else table.title(value)
    return from_edges(
        ids,
        first,
        second,
        values[:, 0] if used else None,
        options,
        sheet.source.name,
        form,
        what,
        lambda at: table.row(at).line,
    )


def _two_sides(ids: Array, first: Array, second: Array) -> tuple[Array, Array, Array]:
    """KONECT numbers each side of a bipartite graph from 1."""
    (left, first), (right, second) = (
        np.unique(first, return_inverse=True),
        np.unique(second, return_inverse=True),
    )
    labels = [np.strings.add(side, ids[some].astype("T")) for side, some in (("r", left), ("c", right))]
    return np.concatenate(labels), first, second + len(left)
