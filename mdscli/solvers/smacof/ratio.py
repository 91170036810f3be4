"""The loss of a ratio fit, which is one pass over the tiles."""

import numpy as np

from mdscli.data import Array
from mdscli.observer import Observer
from mdscli.solvers.smacof.pair_list import pairs_by_item, weighted_pairs
from mdscli.solvers.smacof.report import PairLoss, Report, joined, pair_table
from mdscli.solvers.terms import AllPairs


class Ratio(PairLoss):
    def __init__(self, terms: AllPairs, dim: int, observer: Observer | None = None) -> None:
        """Once `observer` asks to stop, the report is left unmeasured."""
        self.observer = observer or Observer()
        self.terms, self.count, self.precision = terms, terms.count, terms.tiles.real.type
        self.total = terms.gradient(np.zeros((len(terms.tiles.slots), dim)))[0]

    def evaluate(self, points: Array) -> tuple[float, Array]:
        return self.terms.gradient(points, self.precision)

    def sharpen(self) -> bool:
        before, self.precision = self.precision, np.float64
        return before != self.precision

    def report(self, points: Array, stride: int) -> Report:
        if self.observer.stop_reason:
            return Report.unmeasured(self.total, len(points))
        sums, pairs = self.terms.stress_by_item(points), []
        for first, second, targets, _ in weighted_pairs(self.terms, stride) if stride else ():
            drawn = np.linalg.norm(points[first] - points[second], axis=1)
            pairs.append(pair_table(first, second, targets, targets, drawn))
        by_item = sums / np.maximum(pairs_by_item(self.terms), 1)
        return Report(sums.sum() / 2, self.total, by_item, joined(pairs) if pairs else {})
