"""Give roles to the columns of a table that has a row for each item."""

from collections.abc import Iterator

from mdscli.errors import UsageError
from mdscli.files import metrics, names
from mdscli.files.delimited.infer.metadata import check_features
from mdscli.files.delimited.infer.sample import Column, Grid
from mdscli.files.delimited.spec import Role, Roles
from mdscli.files.questions import Choice, question
from mdscli.files.spelling import counts_up
from mdscli.options.reading import ReadOptions

FEW_LABELS = 10


def named_axes(columns: list[Column]) -> list[Column]:
    """Return the columns that are named as coordinates, such as `x,y` or `PC1,PC2`."""
    return [columns[place] for place in names.coordinate_columns([column.name for column in columns]) or []]


def has_row_numbers(grid: Grid) -> bool:
    """Tell whether pandas or R has put a nameless column of whole numbers first."""
    first = grid.columns[0]
    return (
        bool(grid.names)
        and names.words(first.name) in ("", "unnamed 0")
        and first.name != "0"
        and first.is_whole
    )


def _evident_ids(grid: Grid, free: list[Column]) -> Iterator[Column]:
    """Yield the columns whose names say that they hold ids, the clearest first."""
    labels = [column for column in free[: names.JUDGED_COLUMNS] if not column.has_fractions]
    yield from (column for column in labels if names.words(column.name) == "id")
    is_index = grid.names[:1] == [""] and grid.columns[0] in free and grid.columns[0].labels
    if is_index and not grid.columns[0].counts_rows and (grid.is_typed or grid.columns[0] in labels):
        yield grid.columns[0]
    yield from (column for column in labels if names.is_id(column.name) and column.is_distinct)


def _worded_ids(free: list[Column]) -> Column | None:
    """Return the first column of distinct words. A first column with a few repeats is meant as one too."""
    words = [column for column in free if column.share_of_numbers < 0.75 and not column.is_empty]
    distinct = [column for column in words if column.is_distinct]
    nearly = [
        column for column in words[:1] if column.position == 0 and 2 * len(column.labels) > len(column.cells)
    ]
    return next(iter(distinct + nearly), None)


def _leading_numbers(grid: Grid, free: list[Column]) -> Column | None:
    """Return the first column, if it holds distinct whole numbers that could be ids."""
    first = grid.columns[0]
    return first if first in free and first.is_whole and first.is_distinct and not grid.is_typed else None


def _second_numbers(grid: Grid) -> Column | None:
    """Return distinct whole numbers that stand between a label and fractions, as PLINK's individuals do."""
    if grid.names or grid.is_typed or len(grid.columns) < 4 or len(grid.body) < 3:
        return None
    first, second, *rest = grid.columns
    are_labels = not first.has_fractions and second.is_whole and second.is_distinct
    names_rows = not first.is_numeric and first.is_distinct
    return (
        second if are_labels and not names_rows and all(column.has_fractions for column in rest[:2]) else None
    )


def _layout_ids(grid: Grid, free: list[Column], has_axes: bool) -> Column | None:
    if evident := next(_evident_ids(grid, free), None):
        return evident
    if has_row_numbers(grid) and grid.columns[0] in free:
        beside = grid.columns[1]
        are_whole_ids = (
            not has_axes and beside.is_whole and any(column.has_fractions for column in grid.columns[3:4])
        )
        return beside if are_whole_ids and beside.is_distinct else _worded_ids(free) or grid.columns[0]
    if not has_axes and (individual := _second_numbers(grid)):
        return individual
    first = _leading_numbers(grid, free)
    if first is not None and (has_axes or (len(grid.columns) > 2 and _is_unlike_the_rest(grid))):
        return first
    return _worded_ids(free)


def _is_unlike_the_rest(grid: Grid) -> bool:
    """Tell whether a first column of whole numbers stands beside fractions, or numbers the rows."""
    beside_fractions = not all(column.is_whole for column in grid.columns[1:3])
    return beside_fractions or _numbers_the_rows(grid)


def _numbers_the_rows(grid: Grid) -> bool:
    first = grid.columns[0]
    if not grid.is_nameless or (first.counts_rows and grid.columns[-1].has_fractions):
        return len(first.cells) > 2 and first.counts_rows
    return len(first.cells) > 3 and counts_up(sorted(first.cells, key=int))


def id_choices(grid: Grid, free: list[Column]) -> list[Choice]:
    """Return the choices for a table of points whose first column could be ids or a feature, or else none."""
    if _second_numbers(grid) in free:
        return [
            Choice(["--id-column", "2"], "columns 1 and 2 name the items"),
            Choice(["--no-ids"], "they are features"),
        ]
    first = _leading_numbers(grid, free)
    if first is None or len(grid.columns) < 3 or len(first.cells) < 3:
        return []
    if next(_evident_ids(grid, free), None) or has_row_numbers(grid) or _numbers_the_rows(grid):
        return []
    if _is_named_as_feature(grid):
        return []
    second = grid.columns[1]
    if grid.is_nameless and second.is_whole and second.is_distinct:
        return []  # nothing sets the first column apart
    words = _worded_ids(free)
    otherwise = ["--id-column", words.reference] if words else ["--no-ids"]
    return [
        Choice(["--id-column", first.reference], f"{first.title} names the items"),
        Choice(otherwise, f"{first.title} is a feature"),
    ]


def _is_named_as_feature(grid: Grid) -> bool:
    return not grid.is_nameless and 0 in (
        names.series(grid.names) + (names.coordinate_columns(grid.names) or [])
    )


def point_ids(grid: Grid, free: list[Column], may_ask: bool = False) -> Column | None:
    """Return the column that names the rows of a table of features."""
    if len(grid.columns) == 1:
        return None
    if evident := next(_evident_ids(grid, free), None):
        return evident
    if has_row_numbers(grid) and grid.columns[0] in free:
        return _worded_ids(free) or grid.columns[0]
    first = _leading_numbers(grid, free)
    if may_ask and (choices := id_choices(grid, free)):
        raise question(
            f"{grid.sample.name}: its rows start with distinct whole numbers, which could be ids or a feature"
            f"\n{grid.describe()}",
            choices,
        )
    if first is not None and len(grid.columns) > 2 and not _is_named_as_feature(grid):
        is_bare = not grid.names and not may_ask  # as a mask or a table of ranks is, whose shape matters
        beside_fractions = any(column.has_fractions for column in grid.columns[1:3])
        if (
            (beside_fractions and len(first.cells) != len(grid.columns))
            if is_bare
            else _numbers_the_rows(grid)
        ):
            return first
    groups = [column for column in free[: names.JUDGED_COLUMNS] if names.is_group(column.name)]
    return _worded_ids(free) or next(
        (group for group in groups if group.is_distinct and len(group.cells) > 2), None
    )


def _holds_numbers(column: Column, keeps_empty: bool) -> bool:
    """A column that is half numbers counts, so that a slip in it is reported."""
    return column.share_of_numbers >= 0.5 or (keeps_empty and column.is_empty)


def measured_columns(
    grid: Grid, free: list[Column], ids: Column | None, keeps_empty: bool = False
) -> list[Column]:
    """Return the numeric columns, but for ids, row numbers, codes of groups, and a count of the columns."""
    measured = []
    for column in free:
        if column is ids or not _holds_numbers(column, keeps_empty or not grid.sample.is_complete):
            continue
        if column.position == 0 and (has_row_numbers(grid) or (grid.is_typed and grid.names[:1] == [""])):
            continue
        if not (column.name or column.labels) and column.position == len(grid.columns) - 1:
            continue
        if not _is_bookkeeping(grid, column, ids):
            measured.append(column)
    return measured


def _is_bookkeeping(grid: Grid, column: Column, ids: Column | None) -> bool:
    if not grid.names and ids is not None and column.position < ids.position == 1:
        return column.is_whole  # the family of an individual
    if not column.name or names.JUDGED_COLUMNS < column.position < len(grid.columns) - names.JUDGED_COLUMNS:
        return False
    if (names.is_id(column.name) or names.is_group(column.name)) and not column.has_fractions:
        return True
    if len(column.labels) > 1 or len(column.cells) < 2:
        return False
    counts_columns = column.cells[0] == str(len(grid.columns) - column.position - 1) and names.is_count(
        column.name
    )
    return counts_columns or (ids is not None and column.position < ids.position)


def _roles(ids: Column | None, numbers: list[Column], role: Role) -> Roles:
    roles = {} if ids is None else {ids.position: Role.ID}
    return roles | {column.position: role for column in numbers}


def _free_and_given_ids(
    grid: Grid, columns: list[Column], taken: list[Column], options: ReadOptions
) -> tuple[list[Column], Column | None]:
    """Return the columns that have no role yet, and the one that `--id-column` names."""
    ids = next(iter(grid.find("--id-column", options.id_column)), None)
    if ids is not None and options.columns and ids in taken:
        raise UsageError(f"--id-column and --columns both name {ids.title}")
    positions = {column.position for column in taken}
    return [column for column in columns if column.position not in positions], ids


def layout_roles(grid: Grid, columns: list[Column], options: ReadOptions) -> Roles:
    """Return the roles of the id and the coordinates."""
    axes = grid.find("--columns", options.columns) or named_axes(columns)
    if not axes and options.allows_gaps:
        axes = [column for column in columns if column.name.lower() in ("x", "y", "z")]
    free, ids = _free_and_given_ids(grid, columns, axes, options)
    if ids is None and not options.no_ids and len(grid.columns) > 1:
        ids = _layout_ids(grid, free, has_axes=bool(axes))
    if not axes:
        axes = _required(grid, measured_columns(grid, free, ids, keeps_empty=options.allows_gaps))
        numbered = [axes[place] for place in names.series([column.name for column in axes], fewest=2)]
        if numbered and numbered == [axis for axis in axes if not axis.is_whole]:
            axes = numbered  # such as C1 and C2, beside a column of codes
    return _roles(ids, [axis for axis in axes if axis is not ids], Role.COORDINATE)


def point_roles(grid: Grid, columns: list[Column], options: ReadOptions, are_points: bool) -> Roles:
    """Return the roles of the id and the features. Other tables than points may have gaps."""
    features = grid.find("--columns", options.columns)
    free, ids = _free_and_given_ids(grid, columns, features, options)
    if ids is None and not options.no_ids:
        ids = point_ids(grid, free, may_ask=are_points and not features)
        ids = ids or (_leading_numbers(grid, free) if features else None)
    if are_points and takes_categories(options):
        return _mixed_roles(grid, ids, free, [column for column in features if column in columns])
    if features:
        return _roles(ids, [column for column in features if column in columns], Role.FEATURE)
    keeps_empty = not are_points or options.input_format == "counts"
    features = _required(grid, measured_columns(grid, free, ids, keeps_empty))
    if are_points:
        check_features(grid, free, features, options)
    return _roles(ids, features, Role.FEATURE)


def takes_categories(options: ReadOptions) -> bool:
    """Tell whether columns of words are features too."""
    return metrics.full_name(options.metric) == "gower" and not options.transpose


def _holds_categories(column: Column) -> bool:
    """A few labels such as 1, 2 and 3+ are categories. Among many numbers, a word is a slip."""
    if column.is_empty or column.share_of_numbers == 1:
        return False
    return not _holds_numbers(column, False) or (
        len(column.labels) <= FEW_LABELS and not column.has_fractions
    )


def _mixed_roles(grid: Grid, ids: Column | None, free: list[Column], chosen: list[Column]) -> Roles:
    """Return the roles of the id, numbers and categories. Words that never repeat are names or remarks."""
    if not chosen:
        worded = [
            column
            for column in free
            if column is not ids and _holds_categories(column) and not column.is_distinct
        ]
        found = {*measured_columns(grid, free, ids), *worded}
        chosen = _required(grid, [column for column in free if column in found])
    categories = {column.position: Role.CATEGORY for column in chosen if _holds_categories(column)}
    return _roles(ids, chosen, Role.FEATURE) | categories


def _required(grid: Grid, numbers: list[Column]) -> list[Column]:
    if not numbers:
        raise grid.sample.error("it has no column of numbers")
    return numbers


def long_counts(grid: Grid, columns: list[Column], options: ReadOptions) -> Roles | None:
    """Return the roles of rows of item, feature and amount, if the table is one of those."""
    chosen = grid.find("--columns", options.columns) or [
        column for column in columns if column.name or not grid.names
    ]
    if len(chosen) != 3 or not chosen[2].is_numeric or options.id_column or options.no_ids:
        return None
    item, feature, amount = chosen
    if item.is_distinct or item.has_fractions or feature.has_fractions:
        return None
    is_asked_for = options.input_format == "counts" and (not feature.is_numeric or bool(options.columns))
    has_repeats = len(set(zip(item.cells, feature.cells, strict=True))) < len(item.cells)
    is_evident = not feature.is_numeric and not feature.is_distinct and not has_repeats
    if not (is_asked_for or is_evident):
        return None
    return {item.position: Role.ID, feature.position: Role.FEATURE_NAME, amount.position: Role.FEATURE}
