"""Estimate the stress of an orthogonal projection of Euclidean points, from a sample of pairs.

A pair's squared error is at most twice the sum of what the projection takes from its two squared lengths.
So one end of each pair is drawn mostly by those lengths and losses, and no outlier can go unseen.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Features
from mdscli.dissimilarities.metrics import arrays
from mdscli.stress.sums import StressSums, SummarySums

MIN_PAIRS = 4000  # These give the normalized error to about 1% of itself.
MAX_PAIRS = 50_000
CHUNK_PAIRS = 250  # Their differences stay in the processor's cache.
NORMAL_QUANTILE = 1.96  # of a 95% interval


class ProjectionStress(NamedTuple):
    sums: SummarySums  # with uniform weights as the fit's own
    margin: float  # of the normalized error


def estimate_projection(
    points: Features, unit: float, squared_lengths: Array, coordinates: Array, rng: np.random.Generator
) -> ProjectionStress:
    """The centred points' squared lengths, the coordinates and the sums are in multiples of `unit`."""
    size = len(coordinates)
    losses = np.maximum(squared_lengths - np.einsum("ij,ij->i", coordinates, coordinates), 0)
    odds = 1 / size + squared_lengths / (squared_lengths.sum() or 1) + losses / (losses.sum() or 1)
    odds /= odds.sum()
    count = int(np.clip(size // 2, MIN_PAIRS, MAX_PAIRS))
    first = odds.cumsum().searchsorted(np.sort(rng.random(count))).clip(max=size - 1)
    second = (first + rng.integers(1, size, count)) % size
    pairs_stood_for = (size - 1) / (odds[first] + odds[second]) / count

    targets = _pair_distances(points, first, second) / unit
    errors = _pair_distances(coordinates, first, second) - targets

    def sums_under(weights: Array) -> StressSums:
        return StressSums(*(float(weights @ terms) for terms in (targets**2, targets * errors, errors**2)))

    uniform = sums_under(pairs_stood_for)
    relative = sums_under(pairs_stood_for / np.where(targets > 0, targets, np.inf) ** 2)
    if not (uniform.targets and uniform.stress):
        return ProjectionStress(SummarySums(uniform, uniform, relative), 0.0)
    # The figure is the root of a ratio of two sums, so these are each pair's influence on its logarithm.
    influences = pairs_stood_for * (errors**2 / uniform.stress - targets**2 / uniform.targets) / 2
    margin = NORMAL_QUANTILE * uniform.normalized * float(np.linalg.norm(influences))
    uniform *= size * squared_lengths.sum() / uniform.targets  # That is Σd² exactly.
    return ProjectionStress(SummarySums(uniform, uniform, relative), margin)


def _pair_distances(points: Features, first: Array, second: Array) -> Array:
    is_wide = isinstance(points, np.ndarray) and points.shape[1] > 16
    step = CHUNK_PAIRS if is_wide else MIN_PAIRS
    squares = np.empty(len(first))
    for start in range(0, len(first), step):
        span = slice(start, start + step)
        squares[span] = arrays.squared_lengths(points[first[span]] - points[second[span]])
    return np.sqrt(squares)
