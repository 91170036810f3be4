"""The greatest eigenvalues of a symmetric matrix whose rows sum to zero, from its products with vectors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdscli.data import Array

MAX_STEPS = 100
SPARE_VECTORS = 2  # in a block, beside those that are wanted


class Eigenpairs(NamedTuple):
    values: Array  # in rising order
    vectors: Array  # a column for each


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
    basis = np.full((size, 1), size**-0.5)
    products = np.zeros((size, 1))
    block = np.random.default_rng(0).standard_normal((size, width))
    for step in range(min(MAX_STEPS, (size - 1) // width)):
        for _ in range(2):  # Twice is enough, even where the block has all but vanished.
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis = np.hstack([basis, block])
        block = multiply(block)
        products = np.hstack([products, block])
        values, vectors = np.linalg.eigh(products.T @ basis)
        leading = vectors[:, -count:]
        residual = np.linalg.norm(products @ leading - basis @ (leading * values[-count:]), axis=0).max()
        if residual <= tolerance * np.abs(values).max():
            break
        after_step(step + 1)
    return Eigenpairs(values[-count:], basis @ leading)
