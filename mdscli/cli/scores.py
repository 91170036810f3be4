"""Scores as a table, CSV, JSON or HDF5, and the limits that a script sets on them."""

import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from mdscli.cli.tables import MARK, cell_text, print_table
from mdscli.errors import UsageError
from mdscli.scores.catalogue import MEASURES, Setting, canonical

Format = Literal["table", "csv", "json"]
Row = dict[str, Any]
ARROWS = {"lower": "↓", "higher": "↑", "": " "}


@dataclass
class Gate:
    side: str  # above or below
    name: str
    limit: float

    @classmethod
    def parse(cls, side: str, text: str) -> "Gate":
        name, _, value = text.partition("=")
        try:
            limit = float(value)
        except ValueError:
            limit = math.nan
        if not math.isfinite(limit):
            raise UsageError(f"--fail-{side} takes NAME=VALUE, such as crossings=0, not {text!r}")
        return cls(side, canonical(name, MEASURES), limit)

    def failure(self, row: Row) -> str | None:
        value, subject = row[self.name], f"{row['layout']}: {self.name} is"
        if value is None:
            return f"{subject} undefined, so it fails --fail-{self.side}"
        failed = value > self.limit if self.side == "above" else value < self.limit
        return f"{subject} {value}, {self.side} {self.limit:g}" if failed else None


def format_for(asked: Format | None, target: Path | None) -> str:
    from mdscli.files.source import format_suffix
    from mdscli.files.targets import is_stdout

    if is_stdout(target):
        return asked or ("table" if sys.stdout.isatty() else "csv")
    named = {".csv": "csv", ".json": "json", ".h5": "hdf5", ".hdf5": "hdf5"}.get(format_suffix(target))
    if asked and named and asked != named:
        raise UsageError(f"--format {asked} does not apply to {target}, whose suffix means {named}")
    return asked or named or "csv"


def _names(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def write_scores(rows: list[Row], format: str, target: Path | None) -> None:
    import numpy as np

    from mdscli.files import write

    if format == "json":
        write.write_json(rows, target)
    elif format == "table":
        _print_scores(rows, target)
    else:
        columns = {name: np.array([row.get(name) for row in rows], object) for name in _names(rows)}
        write.write_tables({"scores": columns}, target)


def write_per_vertex(rows: list[Row], target: Path) -> None:
    """It takes each row's table out of it. Several become one, with a column that names the layout."""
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


def _shown(row: Row, name: str) -> str:
    value = row.get(name)
    if value is None or name not in row.get("estimates", "").split():
        return cell_text(value)
    high = row.get(f"{name}_high")
    return f"≈ {value:.4g}" + ("" if high is None else f" ± {high - value:.2g}")


def _best(rows: list[Row], name: str) -> list[int]:
    """The rows with the best score, among those that have rivals on the same input and settings."""
    measure, rivals = MEASURES[name], dict[Any, dict[int, float]]()
    for index, row in enumerate(rows):
        if row.get(name) is not None and measure.better:
            contest = tuple(row.get(key) for key in ("input", "vertices", "edges", measure.follows) if key)
            rivals.setdefault(contest, {})[index] = row[name] if measure.better == "lower" else -row[name]
    return [
        index
        for scores in rivals.values()
        for index, score in scores.items()
        if len(scores) > 1 and math.isclose(score, min(scores.values()), rel_tol=1e-9)
    ]


def _print_scores(rows: list[Row], target: Path | None) -> None:
    names = [name for name in _names(rows) if name in MEASURES]
    lines = [
        [f"{ARROWS[MEASURES[name].better]} {name}", *(_shown(row, name) for row in rows)] for name in names
    ]
    marked = {(line, 1 + index) for line, name in enumerate(names) for index in _best(rows, name)}
    shared = []
    for name in "input", *get_args(Setting), "sources", "seed":
        values = [row.get(name) for row in rows]
        if len(set(values)) > 1:
            lines.append([f"  {name}", *map(cell_text, values)])
        elif values[0] is not None:
            shared.append(f"{name} {values[0]}")
    legend = ["↓ lower is better", "↑ higher is better", *([f"{MARK} best"] if marked else [])]
    if any(row["estimated"] for row in rows):
        legend.append("≈ estimate ± approximate 95% interval")
    header = ["measure", *(row["layout"] for row in rows)]
    print_table(
        header, lines, target, marked=marked, notes=[", ".join(each) for each in (legend, shared) if each]
    )
