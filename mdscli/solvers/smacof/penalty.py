"""Penalized stress, which keeps an unfolding's disparities from turning constant.

After Busing, Groenen & Heiser (2005). The criterion is F = √(mean normalized stress) · P, with
P = mean(1 + ω ν²(dissimilarities) / ν²(disparities)), ν the coefficient of variation, and means over the
groups that share a transform. The loop sees F², so that its normalized error is F.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Summary
from mdscli.solvers.smacof.pair_list import PairList
from mdscli.solvers.smacof.transformed import Transform, Transformed

MOST_HALVINGS = 40


class _Parts(NamedTuple):
    """Of the criterion, with a value a group."""

    mean: Array
    variance: Array
    squares: Array
    stress: Array
    penalty: float
    value: float


class Penalized(Transformed):
    """It keeps its disparities between calls, and each call improves them by one projected gradient step."""

    def __init__(self, pairs: PairList, transform: Transform, strength: float) -> None:
        super().__init__(pairs, transform)
        self.regress, self.values, self.step = transform, pairs.targets, 0.5
        self.sizes, self.masses = np.diff(pairs.groups), self._sum(np.ones(len(pairs)))
        self.strengths = strength * self._variation(pairs.targets) ** 2
        self.target_squares, self.total = self.total, 1.0

    def _sum(self, values: Array) -> Array:
        return np.add.reduceat(self.pairs.weighted(values), self.pairs.groups[:-1])

    def _moments(self, values: Array) -> tuple[Array, Array]:
        mean = self._sum(values) / self.masses
        return mean, self._sum((values - mean.repeat(self.sizes)) ** 2) / self.masses

    def _variation(self, values: Array) -> Array:
        mean, variance = self._moments(values)
        return np.sqrt(variance) / mean

    def _parts(self, values: Array, distances: Array) -> _Parts:
        mean, variance = self._moments(values)
        squares = self.masses * (variance + mean**2)
        with np.errstate(all="ignore"):  # constant disparities give NaN or infinity, and so are never taken
            stress = self._sum((values - distances) ** 2) / squares
            penalty = 1 + (self.strengths * mean**2 / variance).mean()
            return _Parts(mean, variance, squares, stress, penalty, stress.mean() * penalty**2)

    def _improve(self, distances: Array) -> None:
        values, now = self.values, self._parts(self.values, distances)
        if not now.value > 0:
            return
        mean, variance, squares, stress, pull = (
            each.repeat(self.sizes)
            for each in (*now[:4], 2 * self.strengths / (len(self.sizes) * now.penalty * self.masses))
        )
        slope = (values - distances - stress * values) / (squares * now.stress.sum())
        slope += pull * mean / variance * (1 - mean * (values - mean) / variance)
        for halvings in range(MOST_HALVINGS):
            step = 2 * self.step / 2**halvings
            self.regress(trial := values - step * slope)
            if self._parts(np.maximum(trial, 0, out=trial), distances).value < now.value:
                self.values, self.step = trial, step
                return

    def begin(self, points: Array) -> tuple[float, Array]:
        now = self._parts(self.values, self.pairs.distances(points))
        self.squares = now.squares
        weights = self.pairs.weighted(1 / now.squares.repeat(self.sizes))
        return float(now.value), replace(self.pairs, weights=weights).pull(points, self.values)[1]

    def evaluate(self, points: Array) -> tuple[float, Array]:
        self._improve(self.pairs.distances(points))
        return self.begin(points)

    def disparities(self, points: Array) -> tuple[Array, float]:
        return self.values, 1.0

    def finish(self, points: Array) -> tuple[Array, Summary]:
        """The points in the dissimilarities' units, as the disparities then are too, and their figures."""
        scale = np.sqrt(self.target_squares / self._sum(self.values**2).sum())
        points, self.values = points * scale, self.values * scale
        distances = self.pairs.distances(points)
        return points, {
            "penalized_stress": float(np.sqrt(self._parts(self.values, distances).value)),
            "disparity_variation": float(self._variation(self.values).mean()),
            "distance_variation": float(self._variation(distances).mean()),
        }
