"""The metrics. Each has one formula, which serves dense and sparse rows, and rows with missing cells."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.metrics import kernels, standardize
from mdscli.dissimilarities.metrics.embedding import Embedding
from mdscli.dissimilarities.metrics.standardize import Learner
from mdscli.dissimilarities.metrics.sums import PairSums

ROUNDING = 1e-13  # A similarity this near to 1 is that of equal rows.
Formula = Callable[[PairSums], Array]


class Metric(NamedTuple):
    formula: Formula
    steps: tuple[Learner, ...] = ()  # These come after the user's standardisations.
    embedding: Embedding | None = None  # if it is Euclidean after a change of each row, or the square of that
    ceiling: float | None = None  # the distance between rows that share nothing, if that is always the same
    takes_missing: bool = True


def _complement(similarities: Array) -> Array:
    distances = np.subtract(1, similarities, out=similarities)
    distances[np.abs(distances) < ROUNDING] = 0
    return distances


def _or_one(divisors: Array) -> Array:
    """Let an empty row have a similarity of zero to every other."""
    return np.where(divisors == 0, 1, divisors)


def _squared_euclidean(sums: PairSums) -> Array:
    return sums.scaled_up(kernels.squared_difference)


def _euclidean(sums: PairSums) -> Array:
    return np.sqrt(_squared_euclidean(sums))


def _cosine(sums: PairSums) -> Array:
    first, second = sums.squares
    return _complement(sums.of(kernels.product) / (np.sqrt(first) * np.sqrt(second)))


def _correlation(sums: PairSums) -> Array:
    first, second = sums.totals
    first_squares, second_squares = sums.squares
    covariances = sums.count * sums.of(kernels.product) - first * second
    first_spread = np.sqrt(sums.count * first_squares - first**2)
    second_spread = np.sqrt(sums.count * second_squares - second**2)
    spreads = first_spread * second_spread
    return _complement(covariances / np.where(spreads > 0, spreads, np.nan))


def _chord(sums: PairSums) -> Array:
    """An empty row stays at the origin, at distance 1 from the sphere on which the others lie."""
    first, second = sums.squares
    cosines = sums.of(kernels.product) / (np.sqrt(_or_one(first)) * np.sqrt(_or_one(second)))
    squared_lengths = np.sign(first) + np.sign(second)
    return np.sqrt(squared_lengths * _complement(cosines))


def _aitchison(sums: PairSums) -> Array:
    first, second = sums.totals
    squares = sums.of(kernels.squared_difference)
    centred = squares - (first - second) ** 2 / sums.count
    centred[centred < ROUNDING * squares] = 0
    return np.sqrt(centred * (sums.width / sums.count))


def _bray_curtis(sums: PairSums) -> Array:
    first, second = sums.totals
    shared = sums.of(kernels.lesser)
    shared /= first / 2 + second / 2
    return _complement(shared)


def _ruzicka(sums: PairSums) -> Array:
    first, second = sums.totals
    shared = sums.of(kernels.lesser)
    return _complement(shared / (first + second - shared))


def _jaccard(sums: PairSums) -> Array:
    """Two empty rows are alike, as in scipy."""
    return np.nan_to_num(_ruzicka(sums))


def _kulczynski(sums: PairSums) -> Array:
    first, second = sums.totals
    return _complement(sums.of(kernels.lesser) * (0.5 / _or_one(first) + 0.5 / _or_one(second)))


def _horn(sums: PairSums) -> Array:
    first, second = map(_or_one, sums.totals)
    first_squares, second_squares = sums.squares
    dominance = first_squares / first**2 + second_squares / second**2
    return _complement(2 * sums.of(kernels.product) / (dominance * (first * second)))


def _summed(term: kernels.Term) -> Formula:
    return lambda sums: sums.scaled_up(term)


def _averaged(term: kernels.Term) -> Formula:
    return lambda sums: sums.of(term) / sums.count


def by_scipy(name: str) -> Metric:
    """Return a metric that is left to scipy."""

    def formula(sums: PairSums) -> Array:
        from scipy.spatial.distance import cdist

        return cdist(sums.rows.dense(), sums.columns.dense(), name)

    return Metric(formula, takes_missing=False)


_AS_GIVEN = Embedding()
_ON_SPHERE = Embedding(normalizes=True)
METRICS = {
    "euclidean": Metric(_euclidean, embedding=_AS_GIVEN),
    "minkowski": Metric(_euclidean, embedding=_AS_GIVEN),  # scipy's default power is 2
    "sqeuclidean": Metric(_squared_euclidean, embedding=Embedding(factor_of_square=1.0)),
    "seuclidean": Metric(_euclidean, (standardize.by_deviations,), _AS_GIVEN),
    "mahalanobis": Metric(_euclidean, (standardize.whitened,), _AS_GIVEN, takes_missing=False),
    "cityblock": Metric(_summed(kernels.absolute_difference)),
    "hamming": Metric(_averaged(kernels.mismatch), ceiling=1),
    "gower": Metric(_averaged(kernels.mixed_difference), ceiling=1),  # Its step depends on the categories.
    "cosine": Metric(_cosine, (), Embedding(normalizes=True, factor_of_square=0.5), ceiling=1),
    "correlation": Metric(
        _correlation,
        (standardize.from_row_minima,),
        Embedding(centres=True, normalizes=True, factor_of_square=0.5),
    ),
    "chord": Metric(_chord, (), _ON_SPHERE, math.sqrt(2)),
    "hellinger": Metric(_chord, (standardize.square_root,), _ON_SPHERE, math.sqrt(2)),
    "chisquare": Metric(_euclidean, (standardize.chi_square_profiles,), _AS_GIVEN),
    "aitchison": Metric(_aitchison, (standardize.log1p,), Embedding(centres=True)),
    "braycurtis": Metric(_bray_curtis, ceiling=1),
    "dice": Metric(_bray_curtis, ceiling=1),
    "ruzicka": Metric(_ruzicka, ceiling=1),
    "jaccard": Metric(_jaccard, (standardize.nonzero,), ceiling=1),
    "kulczynski": Metric(_kulczynski, ceiling=1),
    "horn": Metric(_horn, ceiling=1),
    "canberra": Metric(_summed(kernels.relative_difference)),
    "chebyshev": by_scipy("chebyshev"),
    "jensenshannon": by_scipy("jensenshannon"),
    "rogerstanimoto": by_scipy("rogerstanimoto"),
    "russellrao": by_scipy("russellrao"),
    "sokalsneath": by_scipy("sokalsneath")._replace(ceiling=1),
    "yule": by_scipy("yule"),
}
