"""Monotone splines (Ramsay 1988). The interval transform is the one of degree 1 with no knots.

Between two knots every basis function is a polynomial, so a few moments of the values stand for the basis
matrix, which would be many times the size of the data.
"""

from itertools import pairwise
from math import factorial
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.solvers.smacof.pair_list import PairList, weight_at


@kernel
def _moments(places: Array, values: Array, weights: Any, bounds: Array, powers: Any, out: Array) -> None:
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
def _evaluate(places: Array, polynomials: Array, bounds: Array, powers: Any, out: Array) -> None:
    for piece in range(len(polynomials)):
        for at in range(np.uint64(bounds[piece]), np.uint64(bounds[piece + 1])):
            value = 0.0
            for power in range(len(powers)):
                value = value * places[at] + polynomials[piece, len(powers) - 1 - power]
            out[at] = value


def _basis(breaks: Array, degree: int) -> Array:
    """A constant and the I-splines, as [piece, power, function], each piece running from 0 to 1."""
    from scipy.interpolate import BSpline

    knots = np.pad(breaks, degree, "edge")
    rising, widths = BSpline(knots, np.tri(len(knots) - degree - 1), degree), np.diff(breaks)[:, None]
    return np.stack([rising(breaks[:-1], k) * widths**k / factorial(k) for k in range(degree + 1)], axis=1)


class Spline:
    def __init__(self, pairs: PairList, degree: int, knots: int) -> None:
        self.weights, self.places, self.powers = pairs.weights, np.empty(len(pairs)), (0,) * (degree + 1)
        bounds, bases = [0], []
        for start, stop in pairwise(pairs.groups):
            targets = pairs.targets[start:stop]
            distinct = targets[pairs.starts_tie[start:stop]]
            shares = np.linspace(0, 1, knots + 2)
            breaks = np.unique(np.quantile(distinct, shares, method="weibull", overwrite_input=True))
            pairs.observer.raise_if_stopped()
            cuts = [*(start + targets.searchsorted(breaks[:-1])), stop]
            for (first, last), (low, high) in zip(pairwise(cuts), pairwise(breaks), strict=True):
                self.places[first:last] = (pairs.targets[first:last] - low) / (high - low)
            bases.append((slice(len(bounds) - 1, len(bounds) + len(cuts) - 2), _basis(breaks, degree)))
            bounds += cuts[1:]
        pairs.observer.raise_if_stopped()
        self.bounds = np.array(bounds)
        moments = self._moments(np.ones(len(pairs)), self.powers * 2)
        products = moments[:, np.add.outer(*[np.arange(degree + 1)] * 2)]
        self.groups = []
        for pieces, basis in bases:
            # A square root of the normal equations, less whatever the data leave undetermined.
            values, vectors = np.linalg.eigh((basis.mT @ products[pieces] @ basis).sum(axis=0))
            kept = values > 1e-13 * values[-1]
            roots, vectors = np.sqrt(values[kept, None]), vectors.T[kept]
            project = vectors / roots @ basis.reshape(-1, len(values)).T
            self.groups.append((pieces, basis, roots * vectors, project))

    def _moments(self, values: Array, powers: tuple[int, ...]) -> Array:
        out = np.empty((len(self.bounds) - 1, len(powers)))
        _moments(self.places, values, self.weights, self.bounds, powers, out)
        return out

    def __call__(self, values: Array) -> None:
        from scipy.optimize import nnls

        found = self._moments(values, self.powers)
        for pieces, basis, root, project in self.groups:
            found[pieces] = basis @ nnls(root, project @ found[pieces].ravel(), maxiter=10_000)[0]
        _evaluate(self.places, found, self.bounds, self.powers, values)
