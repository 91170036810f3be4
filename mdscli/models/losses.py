"""Stress as a function of the points alone: the disparities are those that suit the points best."""

from abc import ABC, abstractmethod

import numpy as np

from mdscli.data import Array
from mdscli.models.findings import Residuals, ShepardPairs
from mdscli.models.transforms.base import Regression
from mdscli.stress.dense.terms import DenseTerms
from mdscli.stress.pair_list import PairList
from mdscli.stress.sums import StressSums


class Loss(ABC):
    """The function that SMACOF minimises."""

    total: float  # Σw·disparity², which never changes
    pair_count: int

    @abstractmethod
    def evaluate(self, points: Array) -> tuple[float, Array]:
        """Return the stress, and (V - B)X, which is half its gradient."""

    def evaluate_start(self, points: Array) -> tuple[float, Array]:
        """Evaluate a start, whose disparities are still the dissimilarities."""
        return self.evaluate(points)

    def switch_to_float64(self) -> bool:
        """Go over to the higher precision, and tell whether that changed anything."""
        return False

    def best_scale(self, points: Array) -> float:
        """Return Σwδd / Σwd², for a start of roughly the right size."""
        stress, gradient = self.evaluate_start(points)
        slope = np.vdot(points, gradient)
        agreement = self.total - stress + slope
        return float(agreement / (agreement + slope)) if agreement > 0 else 1.0


class PairLoss(Loss):
    """The loss of one set of pairs."""

    @abstractmethod
    def residuals(self, points: Array, stride: int) -> Residuals:
        """Measure the points, and list every `stride`-th pair, or none for 0."""


class RatioLoss(PairLoss):
    """The disparities are the dissimilarities, so an evaluation is one pass over the terms."""

    def __init__(self, terms: DenseTerms, dim: int) -> None:
        self._terms = terms
        self._dtype = terms.coordinate_type
        self.pair_count = terms.pair_count
        self.total = terms.stress_and_gradient(np.zeros((terms.group.size, dim)))[0]

    def evaluate(self, points: Array) -> tuple[float, Array]:
        return self._terms.stress_and_gradient(points, self._dtype)

    def switch_to_float64(self) -> bool:
        is_change = self._dtype != np.float64
        self._dtype = np.dtype(np.float64)
        return is_change

    def residuals(self, points: Array, stride: int) -> Residuals:
        pieces = []
        for first, second, targets, _ in self._terms.pairs(stride) if stride else ():
            drawn = np.linalg.norm(points[first] - points[second], axis=1)
            pieces.append(ShepardPairs(first, second, targets, targets, drawn))
        stress = self._terms.stress_per_point(points)
        sums = StressSums(targets=0.0 if self._terms.is_flat else self.total, stress=stress.sum() / 2)
        return Residuals(
            sums, stress / np.maximum(self._terms.pairs_per_point, 1), ShepardPairs.joined(pieces)
        )


class TransformedLoss(PairLoss):
    """The disparities are regressed afresh on the distances, unless there is no `regression`.

    They keep the weighted sum of squares of the dissimilarities, and so their units.
    """

    def __init__(self, pairs: PairList, regression: Regression | None) -> None:
        self.pairs = pairs
        self.regression = regression
        self.pair_count = len(pairs)
        self.total = pairs.target_squares
        self._room = np.empty(len(pairs))

    def disparities(self, points: Array) -> tuple[Array, float]:
        """Return values and a factor whose product is the disparities. Multiplying would cost a pass."""
        if self.regression:
            values = self.pairs.distances(points, self._room)
            self.regression(values)
            self.pairs.observer.raise_if_stopped()
            if (squares := self.pairs.weighted(values) @ values) > 0:
                return values, float(np.sqrt(self.total / squares))
        return self.pairs.targets, 1.0

    def evaluate_start(self, points: Array) -> tuple[float, Array]:
        return self.pairs.stress_and_gradient(points, self.pairs.targets)

    def evaluate(self, points: Array) -> tuple[float, Array]:
        return self.pairs.stress_and_gradient(points, *self.disparities(points))

    def residuals(self, points: Array, stride: int) -> Residuals:
        pairs = self.pairs
        values, scale = self.disparities(points)
        distances = pairs.distances(points)
        stress = np.zeros(len(points))
        counts = np.zeros(len(points))
        for span in pairs.spans():
            pairs.observer.raise_if_stopped()
            squares = (scale * values[span] - distances[span]) ** 2
            if pairs.weights is not None:
                squares *= pairs.weights[span]
            for items in pairs.ends[span].T.astype(np.intp):
                stress += np.bincount(items, squares, len(points))
                counts += np.bincount(items, minlength=len(points))
        some = np.arange(0, len(pairs), stride) if stride else np.arange(0)
        first, second = pairs.ends[some].T
        listed = ShepardPairs(first, second, pairs.targets[some], scale * values[some], distances[some])
        sums = StressSums(targets=self.total, stress=stress.sum() / 2)
        return Residuals(sums, stress / np.maximum(counts, 1), listed)
