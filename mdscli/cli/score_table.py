"""Scores as a table for people to read, with the best of each row marked."""

import math
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, get_args

from mdscli.cli.tables import MARK, cell_text, print_table
from mdscli.scores.catalogue import MEASURES, Measure, Setting

Row = dict[str, Any]
ARROWS = {"lower": "↓", "higher": "↑", "": " "}
SAME_SCALE = 1.05  # layouts whose best scales are within this factor are taken to be in the same units


def column_names(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _shown(row: Row, name: str) -> str:
    value = row.get(name)
    if value is None or f"{name}_high" not in row:
        return cell_text(value)
    high = row[f"{name}_high"]
    return f"≈ {value:.4g}" if high is None else f"≈ {value:.4g} ± {high - value:.2g}"


def _contests(rows: list[Row], measure: Measure) -> list[list[int]]:
    """Return the groups of rows that can be compared on a measure: those with the same input and settings."""
    keys = ["input", "vertices", "edges"]
    if measure.follows:
        keys.append(measure.follows)
    if measure.follows_model:
        keys.append("model")
    if "reference" in measure.needs:
        keys.append("shared_ids")
    contests = defaultdict(list)
    for index, row in enumerate(rows):
        if row.get(measure.name) is not None:
            contests[tuple(row.get(key) for key in keys)].append(index)
    return [rivals for rivals in contests.values() if len(rivals) > 1]


def _is_unfair(measure: Measure, rivals: list[Row]) -> bool:
    """Whether the rivals' units may decide their order. Runs under one model are each at its best scale."""
    if not measure.as_drawn or (measure.follows_model and "model" in rivals[0]):
        return False
    scales = [row.get("best_scale") or math.nan for row in rivals]
    return not all(scale <= SAME_SCALE * other for scale in scales for other in scales)


def _best(rows: list[Row], measure: Measure, rivals: list[int]) -> list[int]:
    choose = min if measure.better == "lower" else max
    best = choose(rows[index][measure.name] for index in rivals)
    return [index for index in rivals if math.isclose(rows[index][measure.name], best, rel_tol=1e-9)]


def print_scores(rows: list[Row], named: Collection[str], target: Path | None) -> None:
    """Print a line for each measure, and a column for each layout.

    Measures of layouts as drawn cannot rank those of different scales. They are then left unmarked, or left
    out unless `named` asks for them.
    """
    lines: list[list[str]] = []
    marked: set[tuple[int, int]] = set()
    has_unfair = False
    for measure in [MEASURES[name] for name in column_names(rows) if name in MEASURES]:
        contests = _contests(rows, measure) if measure.better else []
        fair = [rivals for rivals in contests if not _is_unfair(measure, [rows[at] for at in rivals])]
        if fair != contests:
            has_unfair = True
            is_a_runs_own = measure.follows_model and any("model" in row for row in rows)
            if measure.name not in named and "all" not in named and not is_a_runs_own:
                continue
        marked |= {(len(lines), 1 + index) for rivals in fair for index in _best(rows, measure, rivals)}
        lines.append(
            [f"{ARROWS[measure.better]} {measure.name}", *(_shown(row, measure.name) for row in rows)]
        )

    common = []
    for name in "input", "model", *get_args(Setting), "shared_ids", "sources", "seed":
        values = [row.get(name) for row in rows]
        if len(set(values)) > 1:
            lines.append([f"  {name}", *map(cell_text, values)])
        elif values[0] is not None:
            common.append(f"{name} {values[0]}")

    legend = ["↓ lower is better", "↑ higher is better"]
    if marked:
        legend.append(f"{MARK} best")
    if any(row["estimated"] for row in rows):
        legend.append("≈ estimate ± approximate 95% interval")
    notes = [", ".join(legend)]
    if has_unfair:
        notes.append("scores that depend on units are not ranked, as the layouts may differ in scale")
    if common:
        notes.append(", ".join(common))
    print_table(["measure", *(row["layout"] for row in rows)], lines, target, marked=marked, notes=notes)
