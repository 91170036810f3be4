"""V, the Laplacian of the weights: products with it, and solutions of V X = G."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import SMALL
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import Vector
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.smacof.inverse import inverted
from mdscli.solvers.terms import AllPairs
from mdscli.stress.dense.kernels import push_apart
from mdscli.stress.dense.traversal import Ends, product, traverse
from mdscli.stress.sums import weight

ACCURACY = 1e-3  # of a step found by conjugate gradients; what it misses, the next step makes up
MOST_PRODUCTS = 50  # in one solution
FEW_PRODUCTS = 8
QUICK_INVERSE = 1500  # items
ITEMS_PER_PRODUCT = 20  # inverting takes as long as one product for every so many items
INVERSE_LIMIT = 5000  # items; with more, a stop would wait too long for one call of LAPACK


@inline
def _spread(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    push_apart(weight(d, given, power), ends, len(ends.axes))


@kernel
def _multiply_by_laplacian(plan: Any, state: Array, axes: Any, power: int) -> None:
    traverse(_spread, plan, state, axes, power)


def conjugate_gradients(
    multiply: Callable[[Array], Array],
    precondition: Callable[[Array], Array],
    goal: Array,
    accuracy: float,
    observer: Observer | None = None,
) -> Array:
    """From zero, so that the step lowers stress however early it stops. That holds for the last, free
    correction too, so long as `precondition` is at most twice the inverse, as V's inverse diagonal is."""
    move, residual = np.zeros_like(goal), goal
    direction = guess = precondition(residual)
    left = whole = np.vdot(residual, guess)
    for _ in range(MOST_PRODUCTS):
        image = multiply(direction)
        if not (curvature := np.vdot(direction, image)) > 0:
            break
        move, residual = move + left / curvature * direction, residual - left / curvature * image
        guess = precondition(residual)
        before, left = left, np.vdot(residual, guess)
        if left * left <= accuracy**2 * whole * before:  # adding `guess` gains as much again
            break
        if observer and observer.stop_reason:
            break
        direction = guess + left / before * direction
    return move + guess


class Laplacian:
    """Given `free`, only those items move; then the part is one component, not all free."""

    def __init__(
        self,
        terms: AllPairs,
        options: LayoutOptions,
        free: Array | None = None,
        observer: Observer | None = None,
    ) -> None:
        self.terms, self.part, self.free, self.observer = terms, terms.part, free, observer or Observer()
        self.uniform = not (terms.power or terms.part.distances.has_gaps or terms.tiles.weights is not None)
        self.exact, self.products = options.names_method, 0
        self.iterations = options.max_iter or np.inf
        self._worth_inverting = self.part.sizes[0] <= (QUICK_INVERSE if self.exact else SMALL)
        self._direct: Callable[[Array], Array] | None = None

    @cached_property
    def diagonal(self) -> Array:
        sizes = self.part.sizes
        return (self.part.spread(sizes - 1.0) if self.uniform else self.terms.weight_by_item)[:, None]

    def multiply(self, points: Array) -> Array:
        if self.uniform:
            return (self.diagonal + 1) * self.part.centred(points)
        self.products += 1
        return product(self.terms.tiles, _multiply_by_laplacian, points, self.terms.power)

    def solve(self, gradient: Array) -> Array:
        if self.free is None:
            if self.uniform:
                return gradient / (self.diagonal + 1)
            return self.part.centred(self._solve(self.part.centred(gradient)))
        if self.uniform:
            size, gradient = len(gradient), gradient * self.free[:, None]
            return (gradient + gradient.sum(axis=0) / (size - self.free.sum())) * self.free[:, None] / size
        return self._solve(gradient)

    def _solve(self, gradient: Array) -> Array:
        if self._direct is None and self._worth_inverting:
            self._direct = inverted(self.terms, self.diagonal[:, 0], self.free, self.observer)
        return (self._direct or self._iterate)(gradient)

    def _iterate(self, gradient: Array) -> Array:
        """Conjugate gradients need no set-up, and how fast they converge tells what to use next."""
        mobility, before = (1 if self.free is None else self.free[:, None]) / self.diagonal, self.products
        move = conjugate_gradients(self.multiply, mobility.__mul__, gradient, ACCURACY, self.observer)
        used, size = self.products - before, len(gradient)
        if not self.exact and 0 < used <= FEW_PRODUCTS:
            self._direct = mobility.__mul__  # which also lowers stress, and accelerates as well
        elif used > 1 and size <= min(INVERSE_LIMIT, ITEMS_PER_PRODUCT * (used - 1) * self.iterations):
            self._worth_inverting = True
        return move
