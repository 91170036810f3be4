"""The result of `compare`, and its summary as a table for people to read."""

import math
from dataclasses import dataclass, field

from mdscli.data import Array, Columns
from mdscli.experiments.markup import latex_table, markdown_table
from mdscli.experiments.records import Row, as_rows

LABEL_COLUMNS = 2  # the input and the method, which are set to the left


@dataclass(repr=False)
class Comparison:
    """The fits of a comparison. Its tables are dicts of equally long arrays, as `pandas.DataFrame` takes."""

    rows: Columns  # a row for each fit
    summary: Columns  # a row for each input, method and allowance
    coordinates: dict[int, Array]  # by the `fit` column; not kept when the output is CSV
    ids: dict[str, Array]  # by the `input` column
    missing: int = 0  # how many fits are left undone because the run was stopped
    measures: list[str] = field(default_factory=list)  # those that `metrics` asked for

    def __repr__(self) -> str:
        inputs = len(set(self.rows["input"].tolist()))
        methods = list(dict.fromkeys(self.rows["method"].tolist()))
        missing = f", missing={self.missing}" if self.missing else ""
        return f"Comparison(fits={len(self.rows['fit'])}, inputs={inputs}, methods={methods}{missing})"

    def to_markdown(self) -> str:
        """Return the summary as a Markdown table, with each figure's median and quartiles."""
        return markdown_table(*self._summary_cells(), LABEL_COLUMNS)

    def to_latex(self) -> str:
        """Return the summary as a LaTeX `tabular`, which needs no package."""
        return latex_table(*self._summary_cells(), LABEL_COLUMNS)

    def _summary_cells(self) -> tuple[list[str], list[list[str]]]:
        figures = list(dict.fromkeys(["normalized_error", *self.measures, "seconds"]))
        headings = ["input", "method", "allowance", *figures, "fits", "wins"]
        lines = []
        for row in as_rows(self.summary):
            spreads = [median_and_range(row, figure) for figure in figures]
            cells = [f"{median} ({between})" if median else "" for median, between in spreads]
            lines.append([row["input"], *method_cells(row), *cells, *count_cells(row)])
        return headings, lines


def method_cells(row: Row) -> list[str]:
    """Return the method and the allowance of a row of the summary."""
    method = f"{row['method']} (error estimated)" if row["estimated"] else row["method"]
    return [method, f"{row['allowance']:,}" if row["allowance"] else ""]


def count_cells(row: Row) -> list[str]:
    """Return the successes among the attempts, and the wins among the pairs."""
    return [f"{row['successes']}/{row['attempts']}", f"{row['wins']}/{row['pairs']}" if row["pairs"] else ""]


def median_and_range(row: Row, figure: str, scale: float = 1) -> tuple[str, str]:
    """Return a figure's median and its interquartile range. Both are empty if no fit has the figure."""
    if math.isnan(row[f"{figure}_median"]):
        return "", ""
    digits = 3 if figure == "seconds" else 4  # times vary more from run to run
    median, low, high = (_rounded(scale * row[f"{figure}_{name}"], digits) for name in ("median", "q1", "q3"))
    return median, f"{low}–{high}"


def _rounded(value: float, digits: int) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.{digits}g}"
