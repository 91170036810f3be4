"""Tell a title above a table from the table's first rows."""

from mdscli.files import names
from mdscli.files.spelling import any_number, is_number, is_value
from mdscli.files.text.rows import SAMPLE, Row, column, is_triangle

MOST_TITLES = 12


def _is_prose(row: Row) -> bool:
    cells = [cell for cell in row.cells[:40] if cell]
    return not is_number(cells[0] if cells else "") and 2 * sum(map(is_number, cells)) <= len(cells)


def _is_figures(row: Row) -> bool:
    return len(row.cells) > 1 and all(map(is_value, row.cells[1:40]))


def _lone_cells_are_titles(above: list[Row], table: list[Row]) -> bool:
    """A single cell may instead be the tip of a triangular table."""
    tip, widths = above[-1].cells[-1], [row.filled for row in table[:4]]
    if any_number(tip) == 0 or (len(table) == 1 and is_number(tip)):
        return False
    has_diagonal = all(any_number(row.cells[-1]) == 0 for row in table[:4])
    if is_triangle([above[-1].filled, *widths]) and (is_number(tip) or not has_diagonal):
        return False
    return widths[0] > 1 or is_triangle(widths)


def _is_true_header(row: Row, above: list[Row]) -> bool:
    """An edge between vertices x and y looks like a header, but follows a real one or rows like itself."""
    alike = [each.cells for each in above if each.filled == row.filled]
    has_value = is_number(row.cells[-1])
    return _is_prose(row) and not any(
        names.is_header(cells) or (has_value and is_number(cells[-1])) for cells in alike
    )


def _cannot_be_header(title: Row, table: list[Row]) -> bool:
    """Of words between spaces. R's header is one cell short, but then no two rows start alike."""
    width = table[0].width
    if width != table[1].width or width > 3:
        return False
    return title.filled > width or (title.filled < width and len(set(column(table, 0))) < len(table))


def _are_titles(above: list[Row], table: list[Row], delimiter: str) -> bool:
    last, first, below = above[-1], table[0], table[1:]
    widths = {row.filled for row in above}
    if widths == {1}:
        return _lone_cells_are_titles(above, table)
    labels = {cell for row in below if row.cells != first.cells for cell in row.cells[:2] if cell}
    if not all(_is_prose(row) and labels.isdisjoint(row.cells[:2]) for row in above):
        return False
    if names.is_header(first.cells) and labels.isdisjoint(first.cells):
        return _is_true_header(first, above)
    as_wide = first.filled in widths and (delimiter != " " or first.filled > 2)
    if not below or as_wide or names.is_header(last.cells) or names.are_numbered_ends(last.cells):
        return False
    if first.line > last.line + 1 and below[0].line == first.line + 1:
        return True  # an empty line sets them apart
    if len(below) < 2 or not all(map(_is_figures, below)):
        return False
    heads_figures = _is_prose(first) and not _is_figures(first) and first.filled not in widths
    return heads_figures or (delimiter == " " and _cannot_be_header(last, table))


def count_titles(rows: list[Row], delimiter: str) -> int:
    """How many of the first rows are a title, and no part of the table."""
    for count in range(min(len(rows) - 1, MOST_TITLES), 0, -1):
        if _are_titles(rows[:count], rows[count:SAMPLE], delimiter):
            return count
    return 0
