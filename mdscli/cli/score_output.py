"""Write scores as a table, CSV, JSON or HDF5."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from mdscli.cli.score_table import Row, column_names, print_scores
from mdscli.errors import UsageError

Format = Literal["table", "csv", "json"]
FORMATS_BY_SUFFIX = {".csv": "csv", ".json": "json", ".h5": "hdf5", ".hdf5": "hdf5"}


def format_for(asked: Format | None, target: Path | None) -> str:
    """Return the format that the user asked for, or else the one that suits the target."""
    from mdscli.files.source import format_suffix
    from mdscli.files.targets import is_stdout

    if is_stdout(target):
        return asked or ("table" if sys.stdout.isatty() else "csv")
    named = FORMATS_BY_SUFFIX.get(format_suffix(target))
    if asked and named and asked != named:
        raise UsageError(f"--format {asked} does not apply to {target}, whose suffix means {named}")
    return asked or named or "csv"


def write_scores(rows: list[Row], format: str, named: Collection[str], target: Path | None) -> None:
    """Write a row for each layout. `named` holds the measures and sets that the user asked for."""
    import numpy as np

    from mdscli.files import write

    if format == "json":
        write.write_json(rows, target)
    elif format == "table":
        print_scores(rows, named, target)
    else:
        columns = {name: np.array([row.get(name) for row in rows], object) for name in column_names(rows)}
        write.write_tables({"scores": columns}, target)


def write_per_vertex(rows: list[Row], target: Path) -> None:
    """Take each row's table out of it, and write them as one. Several get a column that names the layout."""
    import numpy as np

    from mdscli.files.ids import TEXT
    from mdscli.files.write import write_tables

    tables = [row.pop("per_vertex") for row in rows]
    columns = tables[0]
    if len(rows) > 1:
        for row, table in zip(rows, tables, strict=True):
            table["id"] = table["id"].astype(TEXT)
            table["layout"] = np.full(len(table["id"]), row["layout"], object)
        columns = {name: np.concatenate([table[name] for table in tables]) for name in columns}
    write_tables({"per_vertex": columns}, target)
