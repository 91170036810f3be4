"""What a fit has to report beside its coordinates."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Summary
from mdscli.stress.sums import StressSums

LENGTHS = ("dissimilarity", "disparity", "distance")


@dataclass(frozen=True, eq=False)
class Findings:
    """Entries for a layout's summary, attributes and diagnostics. Lengths are in the input's units."""

    summary: Summary = field(default_factory=dict)
    attributes: Columns = field(default_factory=dict)
    tables: dict[str, Columns] = field(default_factory=dict)

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(
            self.summary | other.summary, self.attributes | other.attributes, self.tables | other.tables
        )


def collapse(has_collapsed: bool, cause: str, hint: str) -> Findings:
    """Report whether a fit owes its low stress to a degenerate solution."""
    summary: Summary = {"collapsed": has_collapsed}
    if has_collapsed:
        summary["warning"] = f"the fit has collapsed: {cause}, so its low stress means little; {hint}"
    return Findings(summary)


class ShepardPairs(NamedTuple):
    """Some pairs, with the three lengths that a Shepard diagram shows."""

    first: Array
    second: Array
    dissimilarity: Array
    disparity: Array
    distance: Array

    @classmethod
    def joined(cls, pieces: list["ShepardPairs"]) -> "ShepardPairs":
        if not pieces:
            return cls(*np.empty((2, 0), int), *np.empty((3, 0)))
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def restated(self, positions: Array, unit: float) -> "ShepardPairs":
        """Renumber the items, and multiply the lengths by `unit`."""
        lengths = (length * unit for length in self[2:])
        return ShepardPairs(positions[self.first], positions[self.second], *lengths)

    def as_table(self, ids: Array) -> Columns:
        """Return the pairs with ids for positions, in the order of a table's upper half."""
        low = np.minimum(self.first, self.second)
        high = np.maximum(self.first, self.second)
        order = (low.astype(np.int64) * len(ids) + high).argsort()
        lengths = {name: getattr(self, name)[order] for name in LENGTHS}
        return {"first": ids[low[order]], "second": ids[high[order]], **lengths}


class Residuals(NamedTuple):
    """What a layout leaves unexplained under its model, point by point and pair by pair."""

    sums: StressSums  # against the disparities, so that their normalized error is stress-1
    per_point: Array  # the mean of w(disparity - distance)² over each item's pairs
    pairs: ShepardPairs
