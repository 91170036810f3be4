"""Find the columns that hold the ends of edges."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mdscli.files import names
from mdscli.files.delimited.infer.sample import SAMPLE_ROWS, Column, Grid

Ends = tuple[Column, Column]
TELLING_ROWS = 20  # among fewer, counts may look like vertices by chance
MAX_EDGE_COLUMNS = 5  # a wider table whose rows are named as items is not offered as an edge list
_KONECT = r"%\s*(sym|asym|bip)\s+\w+"
_SNAP = r"#\s*(Directed|Undirected) graph"
_ARROWS = {"-", "--", "->", "-->", "<->", "=>", "→"}
_NOTATIONS = {  # they would stick to the first label of each row
    r"\([^)]*": "the rows are in brackets; remove them",
    r".*:": "the first cell of each row ends in a colon; give --input-format neighbours",
    r".+(->|→| -- ).+": "the ends are joined by an arrow; separate all the cells in one way",
}


def konect_form(grid: Grid) -> str | None:
    """Return `sym`, `asym` or `bip`, with which KONECT's first comment says what kind of graph follows."""
    found = (re.match(_KONECT, line) for line in grid.sample.marked_lines.values())
    return next((match[1] for match in found if match), None)


def stated_direction(grid: Grid) -> bool | None:
    """Return whether the edges are directed, where a comment says so, as those of KONECT and SNAP do."""
    for line in grid.sample.marked_lines.values():
        if found := re.match(_SNAP, line):
            return found[1] == "Directed"
    return {"sym": False, "asym": True}.get(konect_form(grid) or "")


def has_two_sides(grid: Grid, ends: list[Column]) -> bool:
    """Tell whether the two ends are numbered separately, so that user 1 is not item 1."""
    first, second = ends
    are_named_so = names.are_two_sides(first.name, second.name) and first.is_whole and second.is_whole
    return are_named_so or konect_form(grid) == "bip"


def declared_ends(columns: list[Column]) -> Ends | None:
    """Return the columns that are named like `source,target`, unless they are numbers such as `start,end`."""
    found = names.end_columns([column.name for column in columns])
    if found is None:
        return None
    first, second = ends = columns[found[0]], columns[found[1]]
    if not names.could_be_bounds(first.name) or first.shares_labels(second):
        return ends
    return ends if _could_be_ends(first, second) and not _are_features(ends, columns) else None


def named_ends(columns: list[Column]) -> Ends | None:
    """Return the declared ends, or else columns that are named like `gene1,gene2` and hold labels."""
    if declared := declared_ends(columns):
        return declared
    titles = [column.name for column in columns]
    pairs = [(columns[first], columns[second]) for first, second in names.paired_columns(titles)]
    plausible = [ends for ends in pairs if _could_be_ends(*ends) and not _are_features(ends, columns)]
    groups = {group for ends in plausible for group in groups_of(ends, columns)}
    return max((ends for ends in plausible if ends[0] not in groups), key=_merit_as_ends, default=None)


def groups_of(ends: Sequence[Column], columns: list[Column]) -> list[Column]:
    """Return the column before each end, as in `site1,plot1,site2,plot2`, if both name an item."""
    column_at = {column.position: column for column in columns[: names.JUDGED_COLUMNS]}
    groups = [column_at[end.position - 1] for end in ends if end.position - 1 in column_at]
    if not names.numbered_pairs([group.name for group in groups]):
        return []
    if any(group.has_fractions or "" in group.cells or names.is_measurement(group.name) for group in groups):
        return []
    outer = groups[0].cells + groups[1].cells
    inner = ends[0].cells + ends[1].cells
    return groups if len(set(zip(outer, inner, strict=True))) > max(len(set(outer)), len(set(inner))) else []


def _merit_as_ends(ends: Ends) -> tuple[int, int, bool]:
    """Individuals tell more pairs apart than their families do. Words make better labels than numbers."""
    first, second = ends
    pairs = set(zip(first.cells, second.cells, strict=True))
    return len(pairs), len(first.labels | second.labels), not first.is_numeric


def _could_be_ends(first: Column, second: Column) -> bool:
    if first.holds_measurements(second) or second.holds_measurements(first):
        return False
    return len(first.cells) < 3 or first.cells != second.cells


def _are_features(pair: Ends, columns: list[Column]) -> bool:
    """Tell whether numbers under names such as `score1,score2` describe items that a column names."""
    first, second = pair
    keys = [column for column in columns[: columns.index(first)] if column.is_distinct]
    if not first.is_numeric or not keys:
        return False
    if not all(key.is_whole and (not key.name or key.counts_rows or names.is_id(key.name)) for key in keys):
        return True
    # Edges may be numbered too. The first rows of a large graph need not share any vertices.
    names_vertices = len(first.name) == 1 or names.is_id(first.name[:-1])
    return not (names_vertices or first.shares_labels(second) or len(first.cells) >= SAMPLE_ROWS - 1)


def ends_by_position(grid: Grid, columns: list[Column]) -> Ends:
    """Return the first two columns, passing over row numbers, a leading value, or a verb between the ends."""
    if len(columns) < 2:
        quoted_rows = grid.sample.has_quotes and re.search(r"[,;\t ]", columns[0].cells[0] if columns else "")
        hint = "remove the quotes around whole rows" if quoted_rows else "name the separator with --delimiter"
        raise grid.sample.error(f"an edge needs two cells, and this has one; {hint}", grid.body[0])
    if len(columns) == 2:
        return columns[0], columns[1]
    first, second, third = columns[:3]
    if not grid.names:
        is_no_end = first.counts_rows and not second.is_numeric and second.shares_labels(third)
    elif not first.name:
        is_no_end = bool(second.name)  # pandas leaves both ends of a stacked table nameless
    else:
        is_value = names.is_weight(first.name) or (names.is_length(first.name) and len(first.name) > 1)
        is_key = names.is_id(first.name) and first.is_distinct and not second.is_numeric
        is_no_end = (is_value and first.is_numeric) or (is_key and second.shares_labels(third))
    if is_no_end:
        return second, third
    has_few_words = not second.is_numeric and 2 * len(second.labels) <= len(second.cells) + 1
    is_verb = (
        has_few_words and second.labels.isdisjoint(first.labels | third.labels) and first.shares_labels(third)
    )
    return (first, third) if is_verb or set() < second.labels <= _ARROWS else (first, second)


def are_likely_ends(grid: Grid, ends: Ends, columns: list[Column]) -> bool:
    """Tell whether there is evidence that two columns, which nothing names so, are the ends of edges."""
    first, second = ends
    if konect_form(grid):
        return True
    if first.holds_measurements(second) or second.holds_measurements(first):
        return False
    if any(end.is_numeric and names.is_measurement(end.name) for end in ends):
        return False
    rest = [column for column in columns[columns.index(second) + 1 :] if column.labels]
    if not rest and first is columns[0]:
        has_one_feature = (
            second.is_numeric and second.is_distinct and not first.is_numeric and first.is_distinct
        )
        return grid.is_nameless or not has_one_feature
    if _ends_after_first(columns) and first.labels.isdisjoint(second.labels) and first is columns[0]:
        return False  # the first column may be a time
    if not (first.is_numeric or second.is_numeric):
        names_items = first.is_distinct and len(first.cells) > 2 and names.is_id(first.name)
        return first.shares_labels(second) or (len(rest) <= 1 and not names_items)
    is_weighted = bool(rest) and (names.is_length(rest[0].name) or names.is_weight(rest[0].name))
    if first is not columns[0]:  # numbers after row names are more often features
        is_telling = grid.is_nameless or not rest or len(first.cells) >= TELLING_ROWS
        are_vertices = is_weighted or (is_telling and _look_like_vertices(ends))
        return columns[0].is_whole and len(rest) <= 1 and are_vertices
    if len(rest) > 1:
        return len(rest) == 2 and (is_weighted or (grid.is_nameless and _look_like_vertices(ends)))
    if is_weighted or not first.is_distinct or len(first.cells) < 2:
        return not names.series([column.name for column in columns]) or grid.is_nameless
    return not _first_column_names_items(grid, first, second, rest[0])


def _ends_after_first(columns: list[Column]) -> Ends | None:
    """Return the second and third columns, if they are nameless and hold much the same whole numbers."""
    if len(columns) < 3 or any(column.name or not column.is_whole for column in columns[:3]):
        return None
    first, second, third = columns[:3]
    overlap = 2 * len(second.labels & third.labels) >= max(len(second.labels), len(third.labels), 4)
    has_loops = any(one == other for one, other in zip(second.cells, third.cells, strict=True))
    return (second, third) if overlap and not has_loops and len(first.labels) > 2 else None


def _look_like_vertices(ends: Ends) -> bool:
    """Columns of whole numbers may also be counts, but counts are often equal within a row."""
    loops = sum(one == other for one, other in zip(ends[0].cells, ends[1].cells, strict=True))
    return ends[0].shares_labels(ends[1]) and 10 * loops <= len(ends[0].cells)


def _first_column_names_items(grid: Grid, first: Column, second: Column, third: Column) -> bool:
    """Tell whether three columns, of which the first has no label twice, are an id and two numbers."""
    if not (second.is_numeric and third.is_numeric):
        return False
    shared = first.labels & second.labels
    if names.is_id(first.name) or not (first.is_numeric or shared):
        return True
    counts_rows = len(first.cells) > 4 and grid.sample.is_small and first.counts_rows
    return counts_rows and len(second.labels) > max(2 * len(shared), 2)


def likeliest_ends(columns: list[Column], could_be_items: bool) -> Ends | None:
    """Return the two columns to suggest as the ends, though there is too little evidence to go on."""
    if later := _ends_after_first(columns):
        return later
    labels = [
        column
        for column in columns[: names.JUDGED_COLUMNS]
        if not column.has_fractions and "" not in column.cells
    ]
    if len(labels) > 2 and labels[0].counts_rows and labels[0].name:
        if names.is_id(labels[0].name) and len(columns) > MAX_EDGE_COLUMNS:
            return None
        labels = labels[1:]
    worded = [ends for ends in pairwise(labels) if not ends[0].is_numeric and ends[0].shares_labels(ends[1])]
    leading = [ends for ends in pairwise(labels[:2]) if not could_be_items or _could_recur(ends, columns)]
    return next(iter(worded + leading), None)


def _could_recur(ends: Ends, columns: list[Column]) -> bool:
    """Tell whether two of the first columns could be ends. One that names each row describes items."""
    first, second = ends
    if second not in columns[:3] or any(names.is_measurement(end.name) for end in ends):
        return False
    is_constant = min(len(first.labels), len(second.labels)) == 1
    return first.shares_labels(second) or not (first.is_distinct or is_constant)


def require_plain_ends(grid: Grid, ends: Ends) -> None:
    """Refuse rows that are written in a notation which would end up in the labels."""
    first, second = ends
    if grid.has_row_names and not _has_row_names_of_r(grid, ends):
        raise grid.sample.error(
            "this is one cell shorter than the rows; complete it, start it with # if it is a title,"
            " or give --columns 2,3 if the rows are numbered",
            grid.header,
        )
    for pattern, cause in _NOTATIONS.items():
        if all(re.fullmatch(pattern, cell) for cell in first.cells) and not re.fullmatch(
            pattern, second.cells[0]
        ):
            raise grid.sample.error(cause, grid.body[0])
    if first.is_distinct and _holds_lists(second, first.labels):
        raise grid.sample.error(
            f"{second.title} lists several vertices in a cell;"
            " put each in a cell of its own, and give --input-format neighbours"
        )


def _holds_lists(column: Column, vertices: set[str]) -> bool:
    lists = [re.split(r" *[,;|] *", cell.strip("[]")) for cell in column.cells if cell not in vertices]
    return 2 * sum(len(parts) > 1 and not vertices.isdisjoint(parts) for parts in lists) > len(column.cells)


def _has_row_names_of_r(grid: Grid, ends: Ends) -> bool:
    """R quotes its row names, or else counts the rows, between tabs or spaces."""
    row_names, beside = grid.columns[:2]
    if ends[0].is_numeric != ends[1].is_numeric or ends[1].holds_measurements(ends[0]):
        return False
    if grid.sample.has_quotes or (row_names.is_whole and not beside.is_whole):
        return True
    if grid.sample.delimiter not in "\t " or not row_names.counts_rows:
        return False
    steps = sum(int(other) == int(one) + 1 for one, other in zip(row_names.cells, beside.cells, strict=True))
    return 2 * steps <= len(beside.cells)  # else the first two columns are a path


def holds_sources(columns: list[Column]) -> bool:
    """Tell whether the rows are `source,a,b,distance`, with the same pairs from several sources."""
    if len(columns) != 4 or not columns[0].name or not columns[3].is_numeric or columns[0].is_distinct:
        return False
    source, first, second, _ = columns
    titles = [column.name for column in columns]
    if names.end_columns(titles) not in (None, (1, 2)):
        return False
    are_named = names.end_columns(titles) == (1, 2) or (1, 2) in names.paired_columns(titles)
    if are_named and source.name.lower() in ("source", "subject"):
        return True
    pairs = set(zip(first.cells, second.cells, strict=True))
    are_ends = are_named or (first.shares_labels(second) and source.labels.isdisjoint(first.labels))
    return are_ends and 2 * len(pairs) <= len(first.cells)
