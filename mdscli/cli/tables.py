"""Tables for people to read. Cells are plain text: no label is ever taken for markup."""

import io
import math
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from mdscli.errors import printable

MARK = "*"
COLUMN_GAP = 3
MIN_FILE_WIDTH = 110  # so that the notes under a narrow table are not folded


def cell_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:,.6g}"
    return f"{value:,}" if type(value) is int else printable(str(value))


def _column_groups(widths: list[int], labels: int, width: int) -> list[list[int]]:
    """Split the columns into groups that fit in `width`. Each group repeats the first `labels` columns."""
    groups = [list(range(labels))]
    for column in range(labels, len(widths)):
        is_full = sum(widths[at] for at in groups[-1]) + widths[column] > width
        if is_full and len(groups[-1]) > labels:
            groups.append(list(range(labels)))
        groups[-1].append(column)
    return groups


def table_text(
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    *,
    marked: Collection[tuple[int, int]] = (),
    labels: int = 1,
    notes: Sequence[str] = (),
    terminal: bool = False,
) -> str:
    """Return a table whose first `labels` columns name the rows.

    `marked` holds the (row, column) of each cell to pick out. On a `terminal` the table has colour, and
    columns that do not fit continue in a further table.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(row: int, column: int) -> Text:
        text = cell_text(rows[row][column])
        return Text(f"{MARK} {text}", "bold green") if (row, column) in marked else Text(text)

    titles = [Text(printable(title)) for title in header]
    lines = [[cell(row, column) for column in range(len(header))] for row in range(len(rows))]
    widths = [
        COLUMN_GAP + max(text.cell_len for text in column) for column in zip(titles, *lines, strict=True)
    ]
    width = shutil.get_terminal_size().columns if terminal else max(sum(widths), MIN_FILE_WIDTH)

    out = io.StringIO()
    console = Console(file=out, force_terminal=terminal, width=width)
    groups = _column_groups(widths, labels, width)
    for columns in groups:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in columns:
            table.add_column(titles[column], justify="left" if column < labels else "right", overflow="fold")
        for line in lines:
            table.add_row(*(line[column] for column in columns))
        console.print(table)
        if notes or columns is not groups[-1]:
            console.print()
    for note in notes:
        console.print(Text(printable(note), "dim"))
    return out.getvalue()


def print_table(
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    target: Path | None = None,
    *,
    marked: Collection[tuple[int, int]] = (),
    notes: Sequence[str] = (),
) -> None:
    """Write a table to a file, or by default to stdout."""
    from mdscli.files.targets import replacing

    with replacing(target) as file:
        file.write(table_text(header, rows, marked=marked, notes=notes, terminal=file.isatty()).encode())
