"""Tables for people to read. Cells are plain text: no label is ever taken for markup."""

import io
import math
import shutil
from collections.abc import Collection, Sequence
from typing import Any

from mdscli.cli.messages import printable

MARK = "*"


def cell_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:,.6g}"
    return f"{value:,}" if type(value) is int else printable(str(value))


def table_text(
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    *,
    marked: Collection[tuple[int, int]] = (),
    labels: int = 1,
    notes: Sequence[str] = (),
    terminal: bool = False,
) -> str:
    """`marked` holds the (row, column) of each cell to pick out. The first `labels` columns name the rows.

    On a `terminal` it has colour, and columns that do not fit continue in a further table.
    """
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def text(row: int, column: int, value: Any) -> Text:
        if (row, column) in marked:
            return Text(f"{MARK} {cell_text(value)}", "bold green")
        return Text(cell_text(value))

    cells = [[text(row, *each) for each in enumerate(values)] for row, values in enumerate(rows)]
    titles = [Text(printable(title)) for title in header]
    widths = [3 + max(cell_len(cell.plain) for cell in column) for column in zip(titles, *cells, strict=True)]
    width = shutil.get_terminal_size().columns if terminal else max(sum(widths), 110)
    groups: list[list[int]] = [[]]
    for column in range(labels, len(header)):
        if groups[-1] and sum(widths[at] for at in (*range(labels), *groups[-1], column)) > width:
            groups.append([])
        groups[-1].append(column)
    console = Console(file=(out := io.StringIO()), force_terminal=terminal, width=width)
    for group in groups:
        table, columns = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), [*range(labels), *group]
        for column in columns:
            table.add_column(titles[column], justify="left" if column < labels else "right", overflow="fold")
        for line in cells:
            table.add_row(*(line[column] for column in columns))
        console.print(table, *([] if group is groups[-1] and not notes else [""]))
    for note in notes:
        console.print(Text(printable(note), "dim"))
    return out.getvalue()


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[Any]], target: Any = None, **style: Any
) -> None:
    """Write `table_text` to a file, or by default to stdout."""
    from mdscli.files.targets import replacing

    with replacing(target) as file:
        file.write(table_text(header, rows, terminal=file.isatty(), **style).encode())
