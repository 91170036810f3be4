"""The summary of a comparison: quartiles over the starts, successes and paired wins."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdscli.data import Columns
from mdscli.experiments.records import Row, as_columns

FAILURES = ("input_error", "backend_error", "time_limit")  # terminations
TIE = 1e-10  # normalized errors this close differ only by rounding
FIGURES = ("normalized_error", "uniform_error", "relative_error", "seconds")
QUARTILES = {"median": 0.5, "q1": 0.25, "q3": 0.75}
LEADING_COLUMNS: dict[str, type] = {
    "input": str,
    "method": str,
    "allowance": int,
    "estimated": int,
    "successes": int,
    "attempts": int,
    "wins": int,
    "ties": int,
    "pairs": int,
}


class _Group(NamedTuple):
    """The fits that differ only in their start, and make one row of the summary."""

    input: str
    method: str
    allowance: int

    @classmethod
    def from_row(cls, row: Row) -> "_Group":
        return cls(row["input"], row["method"], row["allowance"])


def summarize(rows: list[Row], measures: Sequence[str] = ()) -> list[Row]:
    """Return a row for each input, method and allowance. Quartiles are over the successful fits."""
    groups = defaultdict(list)
    for row in rows:
        groups[_Group.from_row(row)].append(row)
    contests = _count_contests(_successes(rows))
    table = []
    for group, attempts in groups.items():
        successes = _successes(attempts)
        table.append(
            {
                **group._asdict(),
                "estimated": int(any(row["estimated"] for row in successes)),
                "successes": len(successes),
                "attempts": len(attempts),
                **{name: contests[group][name] for name in ("wins", "ties", "pairs")},
                **_quartiles(successes, [*FIGURES, *measures]),
            }
        )
    return table


def summary_columns(rows: list[Row], measures: Sequence[str]) -> Columns:
    quartiles = {f"{figure}_{name}": float for figure in (*FIGURES, *measures) for name in QUARTILES}
    return as_columns(summarize(rows, measures), LEADING_COLUMNS | quartiles)


def _successes(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["termination"] not in FAILURES]


def _quartiles(rows: list[Row], figures: list[str]) -> Row:
    cells: Row = {}
    for figure in figures:
        values = np.array([row.get(figure) for row in rows], float)
        values = values[~np.isnan(values)]
        levels = np.quantile(values, list(QUARTILES.values())).tolist() if len(values) else [np.nan] * 3
        cells |= {f"{figure}_{name}": level for name, level in zip(QUARTILES, levels, strict=True)}
    return cells


def _rivals(successes: list[Row]) -> Iterator[list[Row]]:
    """Yield each set of fits that lower the same stress, from the same start and with the same allowance.

    A method with no allowance joins the set of every allowance.
    """
    by_start = defaultdict(list)
    for row in successes:
        if row["normalized_error"] is not None:
            by_start[row["input"], row["weights"], row["dim"], row["start"]].append(row)
    for rows in by_start.values():
        allowances = {row["allowance"] for row in rows if row["allowance"]}
        for allowance in allowances or {0}:
            rivals = [row for row in rows if row["allowance"] in (allowance, 0)]
            if len(rivals) > 1:
                yield rivals


def _count_contests(successes: list[Row]) -> dict[_Group, Counter[str]]:
    counts: dict[_Group, Counter[str]] = defaultdict(Counter)
    for rivals in _rivals(successes):
        least = min(row["normalized_error"] for row in rivals)
        best = [row for row in rivals if row["normalized_error"] <= least + TIE]
        for row in rivals:
            counts[_Group.from_row(row)]["pairs"] += 1
        for row in best:
            counts[_Group.from_row(row)]["wins" if len(best) == 1 else "ties"] += 1
    return counts
