"""The summary of a comparison: quartiles over the starts, successes and paired wins."""

from collections import Counter, defaultdict

import numpy as np

from mdscli.experiments.records import Row

FAILURES = ("input_error", "backend_error", "time_limit")
TIE = 1e-10
FIGURES = ("normalized_error", "uniform_error", "relative_error", "seconds")
QUARTILES = {"median": 0.5, "q1": 0.25, "q3": 0.75}
COUNTS = ("successes", "attempts", "wins", "ties", "pairs")
COLUMNS: dict[str, type] = {
    **{"input": str, "method": str, "allowance": int, "estimated": int},
    **dict.fromkeys(COUNTS, int),
    **{f"{figure}_{name}": float for figure in FIGURES for name in QUARTILES},
}


def _key(row: Row) -> tuple[str, str, int]:
    return row["input"], row["method"], row["allowance"]


def _tally(successes: list[Row]) -> dict[tuple[str, str, int], Counter[str]]:
    """Rivals lower the same stress from the same start. A method with no allowance meets every allowance."""
    starts, tally = defaultdict(list), defaultdict[tuple[str, str, int], Counter[str]](Counter)
    for row in successes:
        if row["normalized_error"] is not None:
            starts[row["input"], row["weights"], row["dim"], row["start"]].append(row)
    for rows in starts.values():
        for allowance in {row["allowance"] for row in rows} - {0} or {0}:
            rivals = [row for row in rows if row["allowance"] in (allowance, 0)]
            least = min(row["normalized_error"] for row in rivals)
            best = [row for row in rivals if row["normalized_error"] <= least + TIE]
            for row in rivals if len(rivals) > 1 else ():
                tally[_key(row)]["pairs"] += 1
                tally[_key(row)]["wins" if len(best) == 1 else "ties"] += row in best
    return tally


def standings(rows: list[Row]) -> list[Row]:
    """A row for each input, method and allowance. Quartiles are over the successful fits."""
    groups, table = defaultdict(list), []
    for row in rows:
        groups[_key(row)].append(row)
    tally = _tally([row for row in rows if row["termination"] not in FAILURES])
    for key, attempts in groups.items():
        successes = [row for row in attempts if row["termination"] not in FAILURES]
        values = [[row[name] for name in FIGURES] for row in successes] or [[np.nan] * len(FIGURES)]
        quartiles = np.quantile(np.array(values, float), list(QUARTILES.values()), axis=0).T.ravel().tolist()
        estimated = int(any(row["estimated"] for row in successes))
        counts = [len(successes), len(attempts), *(tally[key][name] for name in COUNTS[2:])]
        table.append(dict(zip(COLUMNS, [*key, estimated, *counts, *quartiles], strict=True)))
    return table
