"""Tell a title above a table from the table's first rows."""

from mdscli.files import names
from mdscli.files.delimited.rows import Row, cells_at, is_triangle
from mdscli.files.spelling import any_number, is_number, is_value, is_whole

MAX_TITLES = 12
JUDGED_ROWS = 200
JUDGED_COLUMNS = 40


def count_titles(rows: list[Row], delimiter: str) -> int:
    """Return how many of the first rows are a title, and no part of the table."""
    if _gives_the_size(rows):
        return 1
    for count in range(min(len(rows) - 1, MAX_TITLES), 0, -1):
        if _are_titles(rows[:count], rows[count:JUDGED_ROWS], delimiter):
            return count
    return 0


def _gives_the_size(rows: list[Row]) -> bool:
    """Tell whether the first row counts the rows and the numbers after each label, as word2vec's does."""
    if len(rows) < 3 or rows[0].filled != 2 or not is_whole(rows[0].cells):
        return False
    count, numbers = map(int, rows[0].cells)
    return numbers > 2 and count >= len(rows) - 1 and all(row.filled == numbers + 1 for row in rows[1:])


def _is_prose(row: Row) -> bool:
    cells = [cell for cell in row.cells[:JUDGED_COLUMNS] if cell]
    starts_with_number = bool(cells) and is_number(cells[0])
    return not starts_with_number and 2 * sum(map(is_number, cells)) <= len(cells)


def _is_figures(row: Row) -> bool:
    return len(row.cells) > 1 and all(map(is_value, row.cells[1:JUDGED_COLUMNS]))


def _are_titles(above: list[Row], table: list[Row], delimiter: str) -> bool:
    last = above[-1]
    first, *below = table
    widths = {row.filled for row in above}
    if widths == {1}:
        return _lone_cells_are_titles(above, table)
    if not all(map(_is_prose, above)):
        return False
    labels = {cell for row in below if row.cells != first.cells for cell in row.cells[:2] if cell}
    if not all(labels.isdisjoint(row.cells[:2]) for row in above):
        return False
    if names.is_header(first.cells) and labels.isdisjoint(first.cells):
        return _is_true_header(first, above)
    is_as_wide = first.filled in widths and (delimiter != " " or first.filled > 2)
    if not below or is_as_wide or names.is_header(last.cells) or (0, 1) in names.numbered_pairs(last.cells):
        return False
    if first.line > last.line + 1 and below[0].line == first.line + 1:
        return True  # an empty line sets them apart
    if len(below) < 2 or not all(map(_is_figures, below)):
        return False
    heads_figures = _is_prose(first) and not _is_figures(first) and first.filled not in {1, *widths}
    return heads_figures or (delimiter == " " and _cannot_be_header(last, table))


def _lone_cells_are_titles(above: list[Row], table: list[Row]) -> bool:
    """A single cell may instead be the tip of a triangular table."""
    tip = above[-1].cells[-1]
    if any_number(tip) == 0 or (len(table) == 1 and is_number(tip)):
        return False
    widths = [row.filled for row in table[:4]]
    has_diagonal = all(any_number(row.cells[-1]) == 0 for row in table[:4])
    if is_triangle([above[-1].filled, *widths]) and (is_number(tip) or not has_diagonal):
        return False
    return widths[0] > 1 or is_triangle(widths)


def _is_true_header(row: Row, above: list[Row]) -> bool:
    """An edge between vertices x and y looks like a header, but follows a real one, or rows like itself."""
    alike = [earlier.cells for earlier in above if earlier.filled == row.filled]
    has_value = is_number(row.cells[-1])
    follows_table = any(names.is_header(cells) or (has_value and is_number(cells[-1])) for cells in alike)
    return _is_prose(row) and not follows_table


def _cannot_be_header(title: Row, table: list[Row]) -> bool:
    """Judge words between spaces. R's header is one cell short, but then no two rows start alike."""
    width = table[0].width
    if width != table[1].width or width > 3:
        return False
    rows_start_alike = len(set(cells_at(table, 0))) < len(table)
    return title.filled > width or (title.filled < width and rows_start_alike)
