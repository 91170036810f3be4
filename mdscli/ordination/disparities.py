"""A run's fitted transform, as a function that takes dissimilarities which the run never saw."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdscli.data import Array

STEPS = 1 << 16  # Looking a value up among so many is far quicker than interpolating, and good to 1e-5.


@dataclass(frozen=True)
class DisparityCurve:
    """Disparities at even steps from a dissimilarity of 0 to `longest`. Beyond that they rise by `slope`."""

    values: Array
    longest: float
    slope: float

    @classmethod
    def through(cls, dissimilarities: Array, disparities: Array, is_straight: bool) -> Self:
        """Follow a run's pairs. Ties count by their mean, and only a straight line may miss the origin."""
        distinct, tie = np.unique(dissimilarities, return_inverse=True)
        means = np.bincount(tie, disparities) / np.bincount(tie)
        longest = float(distinct[-1]) or 1.0
        steps = np.linspace(0, longest, STEPS + 1)
        if is_straight and len(distinct) > 1:
            line = np.polynomial.Polynomial.fit(dissimilarities, disparities, 1)
            return cls(line(steps).clip(0), longest, float(line.deriv()(0)))
        if distinct[0] > 0:
            distinct = np.append(0, distinct)
            means = np.append(0, means)
        return cls(np.interp(steps, distinct, means), longest, float(means[-1]) / longest)

    def __call__(self, dissimilarities: Array) -> Array:
        """Return the disparities, with NaN where a dissimilarity is NaN."""
        steps = np.fmin(dissimilarities, self.longest) * (STEPS / self.longest) + 0.5
        beyond = np.maximum(dissimilarities - self.longest, 0)
        return self.values.take(steps.astype(np.intp), mode="clip") + self.slope * beyond
