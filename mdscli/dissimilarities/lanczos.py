"""The greatest eigenvalues of a symmetric matrix whose rows sum to zero, from its products with vectors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdscli.data import Array

MAX_STEPS = 100
SPARE_VECTORS = 2  # in a block, beside those that are wanted
MIN_SPREAD = 1e-4  # Rows whose products vary more than this lose digits, unless the slower QR parts them.


class Eigenpairs(NamedTuple):
    values: Array  # in rising order
    vectors: Array  # a column for each
    has_converged: bool


def leading_eigenpairs(
    multiply: Callable[[Array], Array],
    size: int,
    count: int,
    tolerance: float,
    after_step: Callable[[int], None],
) -> Eigenpairs:
    """Run the block Lanczos method until each residual is within `tolerance` of the matrix's norm.

    Unlike ARPACK's one vector, a block shares each pass and finds equal eigenvalues, as a square has.
    """
    width = count + SPARE_VECTORS
    steps = min(MAX_STEPS, (size - 1) // width)
    # Each vector is a row, so that the memory of steps that are never taken is never touched.
    basis = np.empty((1 + steps * width, size))
    basis[0] = size**-0.5
    projected = np.zeros((len(basis), len(basis)))  # the lower triangle of the matrix, in that basis
    block = np.random.default_rng(0).standard_normal((size, width)).T
    block = block - block.mean(axis=1, keepdims=True)
    for step in range(steps):
        start, end = 1 + step * width, 1 + (step + 1) * width
        basis[start:end] = _orthonormal(block, basis[:start])
        block = np.ascontiguousarray(multiply(basis[start:end].T).T)
        projected[start:end, :end] = block @ basis[:end].T
        block -= projected[start:end, :end] @ basis[:end]
        # The constant vector is left out. Its zero would pass for the answer while all others are negative.
        values, vectors = np.linalg.eigh(projected[1:end, 1:end])
        leading = vectors[:, -count:]
        # Only the products of the newest vectors reach outside the basis.
        residual = np.linalg.norm(leading[-width:].T @ block, axis=1).max()
        if has_converged := residual <= tolerance * np.abs(values).max():
            break
        after_step(step + 1)
    return Eigenpairs(values[-count:], basis[1:end].T @ leading, has_converged)


def _orthonormal(block: Array, basis: Array) -> Array:
    """Return orthonormal rows for a block from which the span of `basis` has been taken once already."""
    block = block - (block @ basis.T) @ basis
    squares, turns = np.linalg.eigh(block @ block.T)
    if squares[0] > MIN_SPREAD * squares[-1]:
        block = (turns / np.sqrt(squares)).T @ block
        return block - (block @ basis.T) @ basis
    for _ in range(2):  # Twice is enough, even where the block has all but vanished.
        block = np.linalg.qr((block - (block @ basis.T) @ basis).T)[0].T
    return block
