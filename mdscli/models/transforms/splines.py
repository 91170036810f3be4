"""Monotone splines (Ramsay 1988). The interval transform is the one of degree 1 with no knots.

Between two knots every basis function is a polynomial, so a few moments of the values stand for the basis
matrix, which would be many times the size of the data.
"""

from collections.abc import Callable, Sized
from dataclasses import dataclass
from itertools import pairwise
from math import factorial
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.models.transforms.base import Regression, Transform, has_order
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.stress.isotonic import weight_at
from mdscli.stress.pair_list import PairList


@dataclass(frozen=True)
class Spline(Transform):
    """The disparities are a smooth rising function of the dissimilarities."""

    degree: int = 2
    knots: int = 2  # interior ones, at quantiles of the distinct dissimilarities
    name = "spline"
    is_free = True

    def suits_bins(self, pairs: PairList) -> bool:
        return has_order(pairs)

    def basis(self, pairs: PairList, targets: Array) -> Array:
        breaks = _breaks(pairs, slice(0, len(pairs)), self.knots)
        return _rising_splines(breaks, self.degree)(targets).T

    def regression(self, pairs: PairList) -> Regression | None:
        return _SplineRegression(pairs, self.degree, self.knots) if has_order(pairs) else None


@dataclass(frozen=True)
class Interval(Spline):
    """The disparities are a rising linear function of the dissimilarities."""

    degree: int = 1
    knots: int = 0
    name = "interval"


@kernel
def _moments(
    places: Array, values: Array, weights: Array | None, bounds: Array, powers: Sized, out: Array
) -> None:
    sums = simd.scratch(out, len(powers))
    for piece in range(len(out)):
        for power in range(len(powers)):
            sums[power] = 0
        for at in range(np.uint64(bounds[piece]), np.uint64(bounds[piece + 1])):
            term = weight_at(weights, at) * values[at]
            for power in range(len(powers)):
                sums[power] += term
                term *= places[at]
        for power in range(len(powers)):
            out[piece, power] = sums[power]


@kernel
def _evaluate(places: Array, polynomials: Array, bounds: Array, powers: Sized, out: Array) -> None:
    for piece in range(len(polynomials)):
        for at in range(np.uint64(bounds[piece]), np.uint64(bounds[piece + 1])):
            value = 0.0
            for power in range(len(powers)):
                value = value * places[at] + polynomials[piece, len(powers) - 1 - power]
            out[at] = value


def _breaks(pairs: PairList, partition: slice, knots: int) -> Array:
    """Return the ends of a partition's dissimilarities, with knots at quantiles of the distinct ones."""
    distinct = pairs.targets[partition][pairs.starts_tie[partition]]
    shares = np.linspace(0, 1, knots + 2)
    return np.unique(np.quantile(distinct, shares, method="weibull", overwrite_input=True))


def _rising_splines(breaks: Array, degree: int) -> Callable[..., Array]:
    """Return a constant and the I-splines, as one function that has a column for each."""
    from scipy.interpolate import BSpline

    knots = np.pad(breaks, degree, "edge")
    return BSpline(knots, np.tri(len(knots) - degree - 1), degree)


def _basis(breaks: Array, degree: int) -> Array:
    """Return the rising splines as polynomials, [piece, power, function], each piece running from 0 to 1."""
    rising = _rising_splines(breaks, degree)
    widths = np.diff(breaks)[:, None]
    return np.stack([rising(breaks[:-1], k) * widths**k / factorial(k) for k in range(degree + 1)], axis=1)


class _LeastSquares(NamedTuple):
    """The problem of one partition, reduced to as many equations as it has basis functions."""

    pieces: slice
    basis: Array
    root: Array  # a square root of the normal equations, less whatever the data leave undetermined
    from_moments: Array  # the map from the moments of the values to the right-hand side

    @classmethod
    def from_basis(cls, pieces: slice, basis: Array, products: Array) -> "_LeastSquares":
        values, vectors = np.linalg.eigh((basis.mT @ products[pieces] @ basis).sum(axis=0))
        kept = values > 1e-13 * values[-1]
        roots = np.sqrt(values[kept, None])
        vectors = vectors.T[kept]
        return cls(pieces, basis, roots * vectors, vectors / roots @ basis.reshape(-1, len(values)).T)


class _SplineRegression:
    def __init__(self, pairs: PairList, degree: int, knots: int) -> None:
        self._weights = pairs.weights
        self._powers = (0,) * (degree + 1)
        self._places = np.empty(len(pairs))  # of each pair within its piece, from 0 to 1
        bounds = [0]
        bases = []
        for start, stop in pairwise(pairs.partitions):
            targets = pairs.targets[start:stop]
            breaks = _breaks(pairs, slice(start, stop), knots)
            pairs.observer.raise_if_stopped()
            cuts = [*(start + targets.searchsorted(breaks[:-1])), stop]
            for (first, last), (low, high) in zip(pairwise(cuts), pairwise(breaks), strict=True):
                self._places[first:last] = (pairs.targets[first:last] - low) / (high - low)
            bases.append((slice(len(bounds) - 1, len(bounds) + len(cuts) - 2), _basis(breaks, degree)))
            bounds += cuts[1:]
        pairs.observer.raise_if_stopped()
        self._bounds = np.array(bounds)
        exponents = np.arange(degree + 1)
        moments = self._moments(np.ones(len(pairs)), self._powers * 2)
        products = moments[:, np.add.outer(exponents, exponents)]
        self._problems = [_LeastSquares.from_basis(pieces, basis, products) for pieces, basis in bases]

    def _moments(self, values: Array, powers: tuple[int, ...]) -> Array:
        out = np.empty((len(self._bounds) - 1, len(powers)))
        _moments(self._places, values, self._weights, self._bounds, powers, out)
        return out

    def __call__(self, values: Array) -> None:
        from scipy.optimize import nnls

        moments = self._moments(values, self._powers)
        polynomials = np.empty_like(moments)
        for pieces, basis, root, from_moments in self._problems:
            coefficients, _ = nnls(root, from_moments @ moments[pieces].ravel(), maxiter=10_000)
            polynomials[pieces] = basis @ coefficients
        _evaluate(self._places, polynomials, self._bounds, self._powers, values)
