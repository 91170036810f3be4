"""Penalized stress, which keeps an unfolding's disparities from turning constant.

After Busing, Groenen & Heiser (2005). The criterion is F = √(mean normalized stress) · P, with
P = mean(1 + ω ν²(dissimilarities) / ν²(disparities)), ν the coefficient of variation, and means over the
partitions that share a transform. SMACOF sees F², so that its normalized error is F.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Summary
from mdscli.models.losses import TransformedLoss
from mdscli.models.transforms.base import Regression
from mdscli.observer import Observer
from mdscli.stress.pair_list import PairList

MAX_HALVINGS = 40
MAX_SETTLING_STEPS = 2000
SETTLED = 1e-11  # The disparities have settled once a step lowers the criterion by less than this share.


class _Criterion(NamedTuple):
    """F², and the terms behind it. The arrays have a value for each partition."""

    mean: Array
    variance: Array
    squares: Array
    stress: Array
    penalty: float
    value: float


class PenalizedLoss(TransformedLoss):
    """It keeps its disparities between calls, and each call improves them by one projected gradient step."""

    regression: Regression

    def __init__(self, pairs: PairList, regression: Regression, strength: float) -> None:
        super().__init__(pairs, regression)
        self._target_squares = self.total
        self.total = 1.0
        self._values = pairs.targets
        self._step = 0.5
        self._sizes = np.diff(pairs.partitions)
        self._masses = self._sum(np.ones(len(pairs)))
        self._strengths = strength * self._variation(pairs.targets) ** 2
        self.squares = self._sum(pairs.targets**2)  # Σw·disparity² of each partition, at the last evaluation

    def _sum(self, values: Array) -> Array:
        """Return the weighted sum of each partition."""
        return np.add.reduceat(self.pairs.weighted(values), self.pairs.partitions[:-1])

    def _per_pair(self, values: Array) -> Array:
        return values.repeat(self._sizes)

    def _moments(self, values: Array) -> tuple[Array, Array]:
        mean = self._sum(values) / self._masses
        return mean, self._sum((values - self._per_pair(mean)) ** 2) / self._masses

    def _variation(self, values: Array) -> Array:
        mean, variance = self._moments(values)
        return np.sqrt(variance) / mean

    def _criterion(self, values: Array, distances: Array) -> _Criterion:
        mean, variance = self._moments(values)
        squares = self._masses * (variance + mean**2)
        with np.errstate(all="ignore"):  # Constant disparities give NaN or infinity, and so are never taken.
            stress = self._sum((values - distances) ** 2) / squares
            penalty = 1 + (self._strengths * mean**2 / variance).mean()
            return _Criterion(mean, variance, squares, stress, penalty, stress.mean() * penalty**2)

    def _improve(self, distances: Array) -> float:
        """Take one step with the disparities, and return the share by which the criterion fell."""
        values = self._values
        now = self._criterion(values, distances)
        if not now.value > 0:
            return 0.0
        mean = self._per_pair(now.mean)
        variance = self._per_pair(now.variance)
        pull = self._per_pair(2 * self._strengths / (len(self._sizes) * now.penalty * self._masses))
        slope = values - distances - self._per_pair(now.stress) * values
        slope /= self._per_pair(now.squares) * now.stress.sum()
        slope += pull * mean / variance * (1 - mean * (values - mean) / variance)
        for halvings in range(MAX_HALVINGS):
            step = 2 * self._step / 2**halvings
            trial = values - step * slope
            self.regression(trial)
            np.maximum(trial, 0, out=trial)
            if (value := self._criterion(trial, distances).value) < now.value:
                self._values = trial
                self._step = step
                return 1 - value / now.value
        return 0.0

    def evaluate_start(self, points: Array) -> tuple[float, Array]:
        now = self._criterion(self._values, self.pairs.distances(points))
        self.squares = now.squares
        reweighted = replace(self.pairs, weights=self.pairs.weighted(1 / self._per_pair(now.squares)))
        return float(now.value), reweighted.stress_and_gradient(points, self._values)[1]

    def evaluate(self, points: Array) -> tuple[float, Array]:
        self._improve(self.pairs.distances(points))
        return self.evaluate_start(points)

    def disparities(self, points: Array) -> tuple[Array, float]:
        return self._values, 1.0

    def settle(self, points: Array, observer: Observer) -> None:
        """Bring the disparities to those that suit these points best."""
        distances = self.pairs.distances(points)
        for _ in range(MAX_SETTLING_STEPS):
            if observer.should_stop() or self._improve(distances) < SETTLED:
                break

    def normalize(self) -> float:
        """Give the disparities the dissimilarities' sum of squares, and return the factor that did so."""
        scale = float(np.sqrt(self._target_squares / self._sum(self._values**2).sum()))
        self._values = self._values * scale
        return scale

    def figures(self, points: Array) -> Summary:
        distances = self.pairs.distances(points)
        return {
            "penalized_stress": float(np.sqrt(self._criterion(self._values, distances).value)),
            "disparity_variation": float(self._variation(self._values).mean()),
            "distance_variation": float(self._variation(distances).mean()),
        }
