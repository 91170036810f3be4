"""Edge lists, and whether their first row is an edge."""

import re

import numpy as np

from mdscli.data import Array, Input
from mdscli.files import names
from mdscli.files.graphs import Edges, from_edges, uses_values
from mdscli.files.ids import merge_spellings, quoted, two_sided
from mdscli.files.spelling import any_number, has_fractions, is_number, is_numeric, is_value, is_whole
from mdscli.files.text.cells import Table
from mdscli.files.text.edge_columns import KONECT, EdgeColumns, choose_columns
from mdscli.files.text.rows import SAMPLE
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions


def _has_header(sheet: Sheet, options: ReadOptions) -> bool | None:
    """Whether the first row is a header, or None where only the whole graph can tell."""
    first, rest = sheet.rows[0].cells, [row.cells for row in sheet.rows[1:SAMPLE]]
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


def _could_be_row_names(table: Table) -> bool:
    """Of the first column, under a header that is one cell short. It may rather lack its last name."""
    first, second, third = (table.sample(at) for at in range(3))
    header = table.sheet.rows[0].cells
    if len(set(first)) < len(first):
        return False
    if not names.end_columns(header) and not names.are_numbered_ends(header):
        return True
    if is_whole(first):
        return names.end_columns(header) not in (None, [0, 1]) or not has_fractions(third)
    return set(first).isdisjoint(second) and is_numeric(second) == is_numeric(third)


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
    if table.has_row_names and not _could_be_row_names(table):
        table = Table(sheet, True, ragged=table.ragged, may_have_row_names=False)
    return table, header is None and not implied


def _first_edge_is_header(table: Table, ids: Array, ends: Array) -> bool:
    """A first row of two words that are in no other row is a header, or else an edge on its own."""
    if len(ids) < 4 or ends[0].tolist() != [0, 1]:
        return False
    degrees = np.bincount(ends.ravel())
    repeats = np.count_nonzero((ends[:, 0] == 0) & (ends[:, 1] == 1)) if degrees[0] == degrees[1] > 1 else 1
    if not degrees[0] == degrees[1] == repeats:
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
    if ids.dtype.kind != "i" or len(ends) < 4:
        return False
    vertices, edges = ids[ends[0]]
    if edges != len(ends) - 1:
        return False
    labels = ids[np.unique(ends[1:])]
    return vertices == len(labels) or (edges > 8 and labels.max() <= vertices < edges)


def _has_zero_loops(table: Table, columns: EdgeColumns, value: int) -> bool:
    """Whether it may list all the pairs of a distance table, whatever its values are called."""
    rows = zip(*map(table.sample, [*columns.ends, value]), strict=True)
    return {any_number(cell) for first, second, cell in rows if first == second} == {0}


def _refuse_lost_hashtags(table: Table, ends: list[int]) -> None:
    """Where labels start with #, a row that starts with one is unlikely to be a comment."""
    if any(re.match(r"#\w", cell) for cell in table.sample(ends[1])):
        lines = table.sheet.source.head.splitlines()
        for number, line in enumerate(lines, 1):
            if re.match(rb"#[^\s#]", line) and table.sheet.delimiter.encode() in line:
                cause = "this may be an edge; quote labels that start with #, and start a comment with `# `"
                raise table.sheet.error(cause, number)


def _two_sides(edges: Edges) -> None:
    """KONECT numbers each side of a bipartite graph from 1."""
    left, edges.first = np.unique(edges.first, return_inverse=True)
    right, second = np.unique(edges.second, return_inverse=True)
    edges.ids, edges.second = two_sided(edges.ids[left], edges.ids[right]), second + len(left)


def read_edges(table: Table, undecided: bool, options: ReadOptions) -> Input:
    sheet, columns = table.sheet, choose_columns(table, options)
    _refuse_lost_hashtags(table, columns.ends)
    numbers = []
    if columns.value is not None:
        may_be_table = not options.edge_values and _has_zero_loops(table, columns, columns.value)
        if may_be_table or uses_values(options, columns.are_lengths):
            numbers = [columns.value]
        if not numbers and table.used_width <= 4:  # an unused number may be left out
            table.ragged |= all(is_number(cell) for row in table.body for cell in row.cells)
    [coded], values = table.read([columns.ends], numbers, ", or use --edge-values ignore")
    table.require_labels(coded, columns.ends)
    if undecided and _first_edge_is_header(table, *coded):
        return read_edges(Table(sheet, True, ragged=table.ragged, may_have_row_names=False), False, options)
    if sheet.header is None and not table.has_header and table.width == 2 and _counts_the_rest(*coded):
        raise sheet.error(
            "this may count the vertices and edges; skip it with --header, or give --no-header",
            table.body[0].line,
        )
    ids, ends = merge_spellings(*coded, sheet.source.name)
    edges = Edges(ids, ends[:, 0], ends[:, 1], are_lengths=columns.are_lengths, line_of=table.line)
    if columns.value is not None:
        edges.values, edges.values_name = values[:, 0] if numbers else None, table.title(columns.value)
    is_bipartite = any((mark := KONECT.match(comment)) and mark[1] == b"bip" for comment in sheet.comments)
    if is_bipartite:
        _two_sides(edges)
    return from_edges(
        edges, options, sheet.source.name, "bipartite edge list" if is_bipartite else "edge list"
    )
