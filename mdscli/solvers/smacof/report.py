"""What a finished fit leaves unexplained, point by point and pair by pair."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array, Columns
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.smacof.loop import FEW_PAIRS, Loss

MOST_PAIRS = 100_000  # in a Shepard table
LENGTHS = ("dissimilarity", "disparity", "distance")


@dataclass
class Report:
    stress: float
    total: float
    by_item: Array  # the mean of w(disparity - distance)² over an item's pairs
    pairs: Columns  # `first` and `second` as positions, and LENGTHS

    @property
    def is_measured(self) -> bool:
        return not np.isnan(self.by_item).any()

    @classmethod
    def unmeasured(cls, total: float, size: int) -> "Report":
        """Of a large fit that was stopped."""
        nothing = np.empty(0, np.uint32)
        return cls(math.nan, total, np.full(size, np.nan), pair_table(nothing, nothing, *np.empty((3, 0))))


class PairLoss(Loss):
    @abstractmethod
    def report(self, points: Array, stride: int) -> Report:
        """With every `stride`-th pair, or none for 0."""


def stride_for(count: int, options: LayoutOptions) -> int:
    """One pair in this many goes in the Shepard table; 0 where nobody needs one and it would take time."""
    wanted = options.trace or options.transform == "ordinal" or count <= FEW_PAIRS
    return -(-count // MOST_PAIRS) if wanted else 0


def stress_1(stress: float, total: float) -> float | None:
    return math.sqrt(stress / total) if total > 1e-20 and not math.isnan(stress) else None


def percentages(values: Array) -> Array:
    return 100 * values / (values.sum() or 1)


def pair_table(first: Array, second: Array, *lengths: Array) -> Columns:
    return {"first": first, "second": second, **dict(zip(LENGTHS, lengths, strict=True))}


def restated(pairs: Columns, positions: Array, unit: float) -> Columns:
    """The table with the items renumbered, and its lengths in other units."""
    return pair_table(
        positions[pairs["first"]], positions[pairs["second"]], *(pairs[name] * unit for name in LENGTHS)
    )


def joined(tables: list[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def labelled(pairs: Columns, ids: Array) -> Columns:
    """With ids for positions, in the order of a table's upper half."""
    low, high = np.minimum(pairs["first"], pairs["second"]), np.maximum(pairs["first"], pairs["second"])
    order = (low.astype(np.int64) * len(ids) + high).argsort()
    return pair_table(ids[low[order]], ids[high[order]], *(pairs[name][order] for name in LENGTHS))


def has_collapsed(report: Report) -> bool:
    """Whether an ordinal fit owes a stress near zero to drawing groups of different items as points."""
    different = report.pairs["dissimilarity"] > 0
    values = np.unique(report.pairs["dissimilarity"][different])
    if report.stress > 0.02**2 * report.total or len(values) < 4:
        return False
    drawn = np.sort(report.pairs["distance"][different])
    if (drawn[:-1] < 0.1 * drawn[1:])[max(2, len(drawn) // 20) :].any():
        return True
    levels = np.sort(np.bincount(np.round(drawn / drawn[-1] * 50).astype(int)))
    return len(values) >= 10 and bool(levels[-3:].sum() >= 0.95 * len(drawn))
