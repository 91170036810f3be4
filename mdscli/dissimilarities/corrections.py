"""The least constant that makes a table Euclidean, so that classical scaling has no negative eigenvalue.

Write G(a) for the double-centred table −½JaJ. Distances d are Euclidean if G(d²) has no negative eigenvalue.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.lanczos import MAX_STEPS, leading_eigenpairs
from mdscli.native.resources import require_memory
from mdscli.observer import Observer

MAX_DIRECT_SIZE = 400  # For a larger table, finding only the least eigenvalue is quicker than finding all.
TOLERANCE = 1e-9  # of the eigenvector. The error of its eigenvalue is about the square of that.
ROUNDING = 1e-12  # of an eigenvalue, as a share of the trace
MAX_ROUNDS = 50  # Cailliez's constant takes about five.


class Correction(NamedTuple):
    name: str  # lingoes or cailliez
    constant: float

    def applied(self, distances: Array) -> Array:
        """Return the corrected distances, for pairs of different items."""
        if self.name == "lingoes":
            return np.sqrt(distances**2 + 2 * self.constant)
        return distances + self.constant


def find_correction(name: str, table: Array, observer: Observer) -> Correction:
    """Return the correction of a table that has no gaps. Its constant is zero if the table needs none."""
    require_memory(40 * table.size, f"--correction for {len(table):,} items", "leave it out")
    unit = float(table.max()) or 1.0
    if name == "lingoes":
        return Correction(name, _most_negative((table / unit) ** 2, observer)[0] * unit**2)
    return Correction(name, _cailliez_constant(table / unit, observer) * unit)


def _cailliez_constant(table: Array, observer: Observer) -> float:
    """Raise c until G((d + c)²) has no negative eigenvalue.

    Along any centred vector of length 1, that matrix is G(d²) + 2c G(d) + c²/2. Each round takes the most
    negative direction, and moves c to the greater root there, which cannot lie past the answer.
    """
    constant = 0.0
    for _ in range(MAX_ROUNDS):
        squares = table + constant
        squares *= squares
        np.fill_diagonal(squares, 0)
        deficit, direction = _most_negative(squares, observer)
        if not deficit:
            break
        slope = constant - direction @ table @ direction
        constant += math.sqrt(slope**2 + 2 * deficit) - slope
    return constant


def _most_negative(squares: Array, observer: Observer) -> tuple[float, Array]:
    """Return how far the least eigenvalue of G(squares) lies below zero, and its eigenvector."""
    size = len(squares)

    def multiply_by_negative(vectors: Array) -> Array:
        products = squares @ (vectors - vectors.mean(axis=0))
        return 0.5 * (products - products.mean(axis=0))

    has_converged = False
    if size > MAX_DIRECT_SIZE:
        values, vectors, has_converged = leading_eigenpairs(
            multiply_by_negative,
            size,
            1,
            TOLERANCE,
            lambda step: observer.check("correcting", step, MAX_STEPS),
        )
    if not has_converged:  # The iteration is too slow where the least eigenvalues lie close together.
        values, vectors = np.linalg.eigh(multiply_by_negative(np.eye(size)))
    trace = squares.sum() / (2 * size)
    return float(values[-1]) if values[-1] > ROUNDING * trace else 0.0, vectors[:, -1]
