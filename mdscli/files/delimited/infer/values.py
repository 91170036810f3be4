"""Find the column that holds the values of edges."""

import logging
import re

from mdscli.errors import UsageError
from mdscli.files import names
from mdscli.files.delimited.infer.edges import Ends, konect_form
from mdscli.files.delimited.infer.sample import Column, Grid, references
from mdscli.files.delimited.spec import Role, Roles
from mdscli.files.edge_values import ALL_ALIKE, uses_values, value_candidates, which_column
from mdscli.files.questions import Choice, question
from mdscli.files.spelling import any_number, is_missing, is_number
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
UNIX_TIMES = (6e8, 2.2e9)  # from 1989 to 2039, in seconds
_QUANTITY = r"\W?[\d.,]+ ?\D{0,6}"  # a number with a unit is a value gone wrong, and no label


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
    """Stop at many nameless numbers, as from BLAST, unless self-pairs at 0 show them to be distances."""
    is_settled = options.edge_values or uses_values(options, are_lengths=False) or konect_form(grid)
    if is_settled or sum(column.is_numeric for column in after) < 3 or not after[0].is_numeric:
        return
    rows = zip(ends[0].cells, ends[1].cells, after[0].cells, strict=True)
    if {any_number(value) for one, other, value in rows if one == other} == {0}:
        return
    raise question(
        f"{grid.sample.name}: nothing says what the numbers beside each pair mean\n{grid.describe()}",
        [
            Choice(["--edge-values", "length"], f"{after[0].title} holds distances"),
            Choice(["--similarities", "reverse"], f"{after[0].title} holds similarities"),
            ALL_ALIKE,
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
    lengths = [column for column in lengths if column.share_of_numbers] or lengths  # a slip is reported later
    usable = [column for column in others if column.is_numeric or column in lengths]
    titles = value_candidates([column.name for column in usable], options)
    candidates = [column for column in usable if column.name in titles] or usable
    are_lengths = any(column in lengths for column in candidates)
    if len(candidates) > 1 and uses_values(options, are_lengths):
        columns_of = {column.name: references(*ends, column) for column in candidates}
        raise which_column(grid.sample.name, columns_of, options)
    if len(candidates) != 1:
        return {}
    return {candidates[0].position: Role.LENGTH if are_lengths else Role.VALUE}


def _has_digits(column: Column) -> bool:
    return any(re.search(r"\d", cell) for cell in column.cells)
