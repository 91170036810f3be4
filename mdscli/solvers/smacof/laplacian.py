"""V, the Laplacian of the weights: products with it, and solutions of V X = G."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.distances.metric import SMALL
from mdscli.distances.sweep import from_state, sweep, to_state, traverse
from mdscli.machine.jit import inline, kernel
from mdscli.machine.simd import LANES, Vector
from mdscli.machine.threads import single_threaded_blas
from mdscli.solvers.pairs import push_apart
from mdscli.solvers.smacof.pair_list import weighted_pairs
from mdscli.solvers.terms import AllPairs
from mdscli.stress import weight

ACCURACY = 1e-3  # of a step found by conjugate gradients; what it misses, the next step makes up
MOST_PRODUCTS = 50  # in one solution
FACTOR_LIMIT = 8000  # items
RIDGE = 1e-13  # keeps V invertible under weights of any range, and only shortens a step


@inline
def _spread(
    d: Vector, given: Vector, first: Array, i: int, second: Array, j: int, axes: Any, sums: Array, power: int
) -> None:
    push_apart(weight(d, given, power), first, i, second, j, axes, len(axes))


@kernel
def _multiply_by_laplacian(plan: Any, state: Array, axes: Any, power: int) -> None:
    traverse(_spread, plan, state, axes, power)


def conjugate_gradients(
    multiply: Callable[[Array], Array], precondition: Callable[[Array], Array], goal: Array, accuracy: float
) -> Array:
    """From zero, so that the step lowers stress however early it stops. That holds for the last, free
    correction too, so long as `precondition` is at most twice the inverse, as V's inverse diagonal is."""
    move, residual = np.zeros_like(goal), goal
    direction = guess = precondition(residual)
    left = whole = np.vdot(residual, guess)
    for _ in range(MOST_PRODUCTS):
        product = multiply(direction)
        if not (curvature := np.vdot(direction, product)) > 0:
            break
        move, residual = move + left / curvature * direction, residual - left / curvature * product
        guess = precondition(residual)
        before, left = left, np.vdot(residual, guess)
        if left * left <= accuracy**2 * whole * before:  # adding `guess` gains as much again
            break
        direction = guess + left / before * direction
    return move + guess


class Laplacian:
    """Given `free`, only those items move; then the part is one component, not all free."""

    def __init__(self, terms: AllPairs, free: Array | None = None) -> None:
        self.terms, self.part, self.free = terms, terms.part, free
        self.uniform = not (terms.power or terms.part.metric.has_gaps or terms.tiles.weights is not None)
        self.products = 0

    @cached_property
    def diagonal(self) -> Array:
        sizes = self.part.sizes
        return (self.part.spread(sizes - 1.0) if self.uniform else self.terms.weight_by_item)[:, None]

    def multiply(self, points: Array) -> Array:
        if self.uniform:
            return (self.diagonal + 1) * self.part.centred(points)
        tiles, dim = self.terms.tiles, points.shape[1]
        state = to_state(tiles, points, dim)
        sweep(tiles, _multiply_by_laplacian, state, dim, self.terms.power)
        self.products += 1
        return from_state(tiles, state, slice(dim, None))

    def solve(self, gradient: Array) -> Array:
        if self.uniform and self.free is None:
            return gradient / (self.diagonal + 1)
        size = len(gradient)
        if self.uniform and self.free is not None:
            gradient = gradient * self.free[:, None]
            return (gradient + gradient.sum(axis=0) / (size - self.free.sum())) * self.free[:, None] / size
        # Conjugate gradients need no set-up. Factorise once they have cost as much as that would.
        if self.part.sizes[0] > SMALL and (size > FACTOR_LIMIT or self.products < size / 25):
            mobility = (1 if self.free is None else self.free[:, None]) / self.diagonal
            goal = self.part.centred(gradient) if self.free is None else gradient
            move = conjugate_gradients(self.multiply, mobility.__mul__, goal, ACCURACY)
        else:
            move = np.vstack([inverse(gradient[span]) for span, inverse in self._inverses])
        return self.part.centred(move) if self.free is None else move

    @cached_property
    def _inverses(self) -> list[tuple[slice, Callable[[Array], Array]]]:
        """One for each tile of a bundle, or one for the whole of a large component."""
        part, pairs = self.part, weighted_pairs(self.terms)
        spans = list(part.runs(self.terms.tiles.groups * LANES))
        component, scale = part.spread(np.arange(len(part.sizes))), self.diagonal[:, 0] ** -0.5
        level = (part.spread(part.sum_by_component(scale**-2)) ** -0.5) / scale
        if self.free is not None:
            scale, level = scale * self.free, 0 * level
        found = []
        for span in spans:
            # With a unit diagonal, and each component's null vector given the eigenvalue 1.
            matrix = np.outer(level[span], level[span])
            if len(part.sizes) > 1:
                matrix *= component[span, None] == component[span]
            matrix.flat[:: len(matrix) + 1] += 1 + RIDGE
            for first, second, _, weights in [next(pairs)] if len(spans) > 1 else pairs:
                low, high = np.minimum(first, second) - span.start, np.maximum(first, second) - span.start
                matrix[high, low] -= weights * scale[first] * scale[second]
            found.append((span, _inverse(matrix, scale[span, None])))
        return found


def _inverse(lower: Array, scale: Array) -> Callable[[Array], Array]:
    """Multiplication by scale · matrix⁻¹ · scale, for a positive definite matrix given by its lower half."""
    if len(lower) <= SMALL:
        root = np.linalg.inv(np.linalg.cholesky(lower)) * scale.T
        return (root.T @ root).__matmul__
    from scipy.linalg import get_blas_funcs, get_lapack_funcs

    with single_threaded_blas():
        for dtype in np.float32, np.float64:
            matrix = lower.astype(dtype, copy=False).T
            factorise, invert = get_lapack_funcs(("potrf", "potri"), (matrix,))
            matrix, failed = factorise(matrix, overwrite_a=True, clean=False)
            inverse = invert(matrix, overwrite_c=True)[0]
            if not failed and np.trace(inverse) < 1e5:  # which bounds the condition number
                break
    product = get_blas_funcs("symv", (inverse,))

    def multiply(values: Array) -> Array:
        with single_threaded_blas():
            return np.column_stack([product(1, inverse, column) for column in (scale * values).T]) * scale

    return multiply
