"""V, the Laplacian of the weights: products with it, and solutions of V X = G."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import SMALL
from mdscli.observer import Observer
from mdscli.stress.dense.terms import DenseTerms

LinearMap = Callable[[Array], Array]
ACCURACY = 1e-3  # What a step by conjugate gradients misses, the next step makes up.
MAX_PRODUCTS = 50  # in one solution
FEW_PRODUCTS = 8  # If so few solve it, V is close to its diagonal.
QUICK_INVERSE = 1500  # Up to this many items, inverting V is the quickest way to exact steps.
ITEMS_PER_PRODUCT = 20  # Inverting takes as long as one product for every so many items.
MAX_INVERSE = 5000  # With more items, a stop would wait too long for one call of LAPACK.


class Demand(NamedTuple):
    """What a solver will ask of V, which decides the cheapest way to solve with it."""

    is_exact: bool = False  # whether each step must be the Guttman transform, and not merely lower stress
    iterations: float = math.inf


def conjugate_gradients(
    multiply: LinearMap,
    precondition: LinearMap,
    goal: Array,
    accuracy: float,
    observer: Observer | None = None,
) -> Array:
    """Solve multiply(x) = goal, beginning from zero so that the step lowers stress however early it stops.

    That holds for the last, free correction too, so long as `precondition` is at most twice the inverse,
    as the inverse of V's diagonal is.
    """
    move = np.zeros_like(goal)
    residual = goal
    direction = guess = precondition(residual)
    left = whole = np.vdot(residual, guess)
    for _ in range(MAX_PRODUCTS):
        image = multiply(direction)
        if not (curvature := np.vdot(direction, image)) > 0:
            break
        move = move + left / curvature * direction
        residual = residual - left / curvature * image
        guess = precondition(residual)
        before = left
        left = np.vdot(residual, guess)
        if left * left <= accuracy**2 * whole * before:  # Adding `guess` gains as much again.
            break
        if observer and observer.should_stop():
            break
        direction = guess + left / before * direction
    return move + guess


class Laplacian:
    """The Laplacian of some terms. Given `movable`, they are one component, and only those items move."""

    def __init__(
        self, terms: DenseTerms, demand: Demand, observer: Observer, movable: Array | None = None
    ) -> None:
        self.terms = terms
        self.group = terms.group
        self.is_uniform = not (terms.power or terms.group.distances.has_gaps or terms.has_given_weights)
        self._demand = demand
        self._observer = observer
        self._movable = movable
        self._products = 0
        self._is_worth_inverting = self.group.sizes[0] <= (QUICK_INVERSE if demand.is_exact else SMALL)
        self._solve_directly: LinearMap | None = None

    @cached_property
    def diagonal(self) -> Array:
        """The diagonal of V, as a column."""
        return (self.terms.pairs_per_point if self.is_uniform else self.terms.weight_per_point)[:, None]

    @property
    def stiffness(self) -> float:
        """A bound on V's largest eigenvalue. A gradient step of the inverse of this always lowers stress."""
        return float(self.diagonal.max() + 1 if self.is_uniform else 2 * self.diagonal.max())

    def multiply(self, points: Array) -> Array:
        if self.is_uniform:
            return (self.diagonal + 1) * self.group.centred(points)
        self._products += 1
        return self.terms.multiply_by_laplacian(points)

    def solve(self, gradient: Array) -> Array:
        """Return V⁺ times the gradient, with no move for the items that are held."""
        if self._movable is None:
            if self.is_uniform:
                return gradient / (self.diagonal + 1)
            return self.group.centred(self._solve_weighted(self.group.centred(gradient)))
        if not self.is_uniform:
            return self._solve_weighted(gradient)
        movable = self._movable[:, None]
        gradient = gradient * movable
        shift = gradient.sum(axis=0) / np.count_nonzero(~movable)
        return (gradient + shift) * movable / len(gradient)

    def _solve_weighted(self, gradient: Array) -> Array:
        if self._solve_directly is None and self._is_worth_inverting:
            self._solve_directly = self.terms.invert_laplacian(self._movable, self._observer)
        return (self._solve_directly or self._solve_iteratively)(gradient)

    def _divide_by_diagonal(self, gradient: Array) -> Array:
        return (1 if self._movable is None else self._movable[:, None]) / self.diagonal * gradient

    def _solve_iteratively(self, gradient: Array) -> Array:
        """Conjugate gradients need no set-up, and how fast they converge tells what to use next."""
        before = self._products
        move = conjugate_gradients(
            self.multiply, self._divide_by_diagonal, gradient, ACCURACY, self._observer
        )
        used = self._products - before
        if not self._demand.is_exact and 0 < used <= FEW_PRODUCTS:
            self._solve_directly = (
                self._divide_by_diagonal
            )  # That also lowers stress, and accelerates as well.
        elif used > 1:
            affordable = ITEMS_PER_PRODUCT * (used - 1) * self._demand.iterations
            self._is_worth_inverting = len(gradient) <= min(MAX_INVERSE, affordable)
        return move
