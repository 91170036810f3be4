"""Find the columns that hold the ends of edges, and their values."""

import logging
import re
from itertools import chain, pairwise

from mdscli.errors import UsageError
from mdscli.files import names
from mdscli.files.delimited.infer.sample import SAMPLE_ROWS, Column, Grid, references
from mdscli.files.delimited.spec import Role, Roles
from mdscli.files.graphs import uses_values
from mdscli.files.questions import Choice, question
from mdscli.files.spelling import is_missing, is_number
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
Ends = tuple[Column, Column]
MAX_CHOICES = 4
TELLING_ROWS = 20  # among fewer, counts may look like vertices by chance
MAX_EDGE_COLUMNS = 5  # a wider table whose rows are named as items is not offered as an edge list
UNIX_TIMES = (6e8, 2.2e9)  # from 1989 to 2039, in seconds
_KONECT = r"%\s*(sym|asym|bip)\s+\w+"
_QUANTITY = r"\W?[\d.,]+ ?\D{0,6}"  # a number with a unit is a value gone wrong, and no label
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
    # Of a family and an individual for each end, the individuals tell more pairs apart.
    return max(
        plausible, key=lambda ends: len(set(zip(ends[0].cells, ends[1].cells, strict=True))), default=None
    )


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
    rest = [column for column in columns[columns.index(second) + 1 :] if column.labels]
    if not rest and first is columns[0]:
        return True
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


def likeliest_ends(columns: list[Column]) -> Ends | None:
    """Return the two columns to suggest as the ends, though there is too little evidence to go on."""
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
    return next(chain(worded, pairwise(labels)), None)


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
    if "shared interaction" in grid.names and not names.end_columns(grid.names):
        raise grid.sample.error(
            "this table from Cytoscape has no columns for the ends; export the network as SIF or GraphML"
        )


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


def edge_roles(grid: Grid, ends: Ends, columns: list[Column], options: ReadOptions) -> Roles:
    """Return the roles of the ends, and of the column that holds the edges' values if one does."""
    roles = {ends[0].position: Role.END, ends[1].position: Role.END}
    others = [column for column in columns if column.position not in roles]
    if grid.is_nameless:
        after = [column for column in others if column.position > max(roles)]
        _require_clear_value(grid, ends, after, options)
        return roles | (_unnamed_value(grid, after[0], options) if after else {})
    return roles | _named_value(grid, ends, [column for column in others if column.name], options)


def chosen_roles(chosen: list[Column]) -> Roles:
    """Return the roles that `--columns` gives."""
    if len(chosen) not in (2, 3):
        raise UsageError(
            "--columns takes an edge's two ends and, at most, its value;"
            " for the features of points, also give --input-format points"
        )
    return dict(zip((column.position for column in chosen), [Role.END, Role.END, Role.LENGTH], strict=False))


def _require_clear_value(grid: Grid, ends: Ends, after: list[Column], options: ReadOptions) -> None:
    """Stop at many nameless numbers, as from BLAST, unless self-pairs can show what the first one means."""
    is_settled = options.edge_values or uses_values(options, are_lengths=False) or konect_form(grid)
    has_self_pairs = any(one == other for one, other in zip(ends[0].cells, ends[1].cells, strict=True))
    if (
        is_settled
        or has_self_pairs
        or sum(column.is_numeric for column in after) < 3
        or not after[0].is_numeric
    ):
        return
    raise question(
        f"{grid.sample.name}: nothing says what the numbers beside each pair mean\n{grid.describe()}",
        [
            Choice(["--edge-values", "length"], f"{after[0].title} holds distances"),
            Choice(["--similarities", "reverse"], f"{after[0].title} holds similarities"),
            Choice(["--edge-values", "ignore"], "every edge has length 1"),
        ],
    )


def _unnamed_value(grid: Grid, column: Column, options: ReadOptions) -> Roles:
    quantities = sum(is_number(cell) or bool(re.fullmatch(_QUANTITY, cell)) for cell in column.cells)
    gaps = sum(map(is_missing, column.cells))
    if not quantities or 2 * (quantities + gaps) < len(column.cells) or column.has_numeric_type is False:
        return {}
    if _holds_times(column) and not uses_values(options, are_lengths=False):
        warning = "%s: %s looks like Unix times, and is not fitted; for lengths, give --edge-values length"
        if options.edge_values != "ignore":
            log.warning(warning, grid.sample.name, column.title)
        return {column.position: Role.VALUE}
    return {column.position: Role.VALUE if konect_form(grid) else Role.LENGTH}


def _holds_times(column: Column) -> bool:
    """Tell whether a column counts the seconds or milliseconds since 1970. Round numbers are measurements."""
    if not column.is_whole or all(cell.endswith("00000") for cell in column.cells):
        return False
    values = list(map(int, column.cells))
    earliest, latest = UNIX_TIMES
    return any(earliest * unit < min(values) and max(values) < latest * unit for unit in (1, 1000))


def _named_value(grid: Grid, ends: Ends, others: list[Column], options: ReadOptions) -> Roles:
    lengths = [column for column in others if names.is_length(column.name) and _has_digits(column)]
    lengths = [column for column in lengths if column.share_of_numbers] or lengths
    clearest = max((names.length_evidence(column.name) for column in lengths), default=0)
    lengths = [column for column in lengths if names.length_evidence(column.name) == clearest]
    if len(lengths) == 1 or (lengths and options.edge_values == "ignore"):
        return {lengths[0].position: Role.LENGTH}
    numeric = [column for column in others if column.is_numeric]
    candidates = lengths or [column for column in numeric if names.is_weight(column.name)][:1] or numeric
    if len(candidates) > 1 and uses_values(options, are_lengths=bool(lengths)):
        raise question(
            f"{grid.sample.name}: several columns could hold the edge values",
            [
                Choice(["--columns", references(*ends, column)], f"the values are in {column.title}")
                for column in candidates[:MAX_CHOICES]
            ],
        )
    return {candidates[0].position: Role.VALUE} if len(candidates) == 1 else {}


def _has_digits(column: Column) -> bool:
    return any(re.search(r"\d", cell) for cell in column.cells)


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
