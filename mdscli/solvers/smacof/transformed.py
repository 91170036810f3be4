"""The loss of a fit whose disparities are regressed afresh on the distances."""

from collections.abc import Callable

import numpy as np

from mdscli.data import Array
from mdscli.errors import Unfinished
from mdscli.options.models import ModelOptions
from mdscli.solvers.smacof.ordinal import ordinal
from mdscli.solvers.smacof.pair_list import PairList
from mdscli.solvers.smacof.report import PairLoss, Report, pair_table
from mdscli.solvers.smacof.splines import Spline

Transform = Callable[[Array], None]  # replaces a value for each pair by its weighted least-squares fit


def transform_for(pairs: PairList, options: ModelOptions) -> Transform | None:
    """None for a ratio fit, and where the dissimilarities have no order to keep."""
    if options.transform == "ratio" or np.count_nonzero(pairs.starts_tie) == 2:
        return None
    if options.transform == "ordinal":
        return ordinal(pairs, options.ties or "primary")
    if options.transform == "interval":
        return Spline(pairs, degree=1, knots=0)
    return Spline(
        pairs, options.spline_degree or 2, 2 if options.spline_knots is None else options.spline_knots
    )


class Transformed(PairLoss):
    """Disparities keep the weighted sum of squares of the dissimilarities, and so their units."""

    def __init__(self, pairs: PairList, transform: Transform | None) -> None:
        self.pairs, self.transform, self.count = pairs, transform, len(pairs)
        self.total = float(pairs.weighted(pairs.targets) @ pairs.targets)
        self._room = np.empty(len(pairs))

    def disparities(self, points: Array) -> tuple[Array, float]:
        """With the factor that they still lack."""
        if self.transform:
            values = self.pairs.distances(points, self._room)
            self.transform(values)
            self.pairs.observer.raise_if_stopped()
            if (squares := self.pairs.weighted(values) @ values) > 0:
                return values, float(np.sqrt(self.total / squares))
        return self.pairs.targets, 1.0

    def begin(self, points: Array) -> tuple[float, Array]:
        return self.pairs.pull(points, self.pairs.targets)

    def evaluate(self, points: Array) -> tuple[float, Array]:
        return self.pairs.pull(points, *self.disparities(points))

    def report(self, points: Array, stride: int) -> Report:
        try:
            return self._report(points, stride)
        except Unfinished:
            return Report.unmeasured(self.total, len(points))

    def _report(self, points: Array, stride: int) -> Report:
        pairs, (values, scale), distances = self.pairs, self.disparities(points), self.pairs.distances(points)
        sums, counts = np.zeros(len(points)), np.zeros(len(points))
        for span in pairs.spans():
            pairs.observer.raise_if_stopped()
            squares = (scale * values[span] - distances[span]) ** 2
            squares *= 1 if pairs.weights is None else pairs.weights[span]
            for items in pairs.ends[span].T.astype(np.intp):
                sums += np.bincount(items, squares, len(points))
                counts += np.bincount(items, minlength=len(points))
        some = np.arange(0, len(pairs), stride) if stride else np.arange(0)
        first, second = pairs.ends[some].T
        table = pair_table(first, second, pairs.targets[some], scale * values[some], distances[some])
        return Report(sums.sum() / 2, self.total, sums / np.maximum(counts, 1), table)
