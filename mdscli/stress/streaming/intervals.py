"""Confidence intervals for any figure of sums that were estimated from samples."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mdscli.data import Array

# Stress is skewed: a sample that lacks the largest terms also underrates their variance. Student's 99%
# interval makes up for that, and covers in about 95% of runs on the hardest inputs.
QUANTILE = 0.995
FREEDOM_PER_DIFFERENCE = (
    2 / 3
)  # successive differences overlap, so each is worth less than a degree of freedom


class Estimated(NamedTuple):
    value: float
    margin: float  # half the width of its 95% interval


def interval_margin(sums: Array, samples: Sequence[Array], figure: Callable[[Array], float | None]) -> float:
    """Return half the width of an approximate 95% interval round `figure(sums)`.

    Each sample has a row for each of its independent draws, and `sums` includes the mean of those rows.
    The draws may come from a sequence of strata. So the jackknife finds each draw's influence on the
    figure, and the variance comes from the differences between successive draws.
    """
    from scipy.special import stdtrit

    deviations = []
    for draws in samples:
        shifts = (draws.mean(axis=0) - draws) / (len(draws) - 1)  # what leaving out each draw would do
        values = np.array([figure(sums + shift) for shift in shifts], float)
        deviations.append(math.hypot(*np.diff(values)) * math.sqrt((1 - 1 / len(draws)) / 2))
    standard_error = math.hypot(*deviations)
    if not standard_error:
        return 0.0
    variance_shares = np.square(np.divide(deviations, standard_error))
    freedoms = FREEDOM_PER_DIFFERENCE * np.array([len(draws) - 1 for draws in samples])
    freedom = 1 / np.sum(variance_shares**2 / freedoms)  # by Satterthwaite's rule
    return float(stdtrit(freedom, QUANTILE) * standard_error)
