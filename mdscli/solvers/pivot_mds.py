"""PivotMDS (Brandes and Pich): classical scaling from the distances to a few items."""

from collections.abc import Iterator

import numpy as np

from mdscli.data import Array

CHUNK = 4096


def pivot_mds(distances: Array, dim: int) -> Array:
    """From a row of distances for each pivot. The result is centred, and of arbitrary scale."""
    count, size = distances.shape

    def squares() -> Iterator[Array]:
        for start in range(0, size, CHUNK):
            piece = np.square(distances[:, start : start + CHUNK], dtype=float)
            yield piece - piece.mean(axis=0)

    sums, products = np.zeros(count), np.zeros((count, count))
    for piece in squares():
        sums += piece.sum(axis=1)
        products += piece @ piece.T
    values, vectors = np.linalg.eigh(products - np.outer(sums, sums) / size)
    values, vectors = values[: -dim - 1 : -1], vectors[:, : -dim - 1 : -1]
    # These eigenvalues are the squares of classical scaling's, whose roots give the axes' lengths.
    real = values > 1e-13 * values[0]
    vectors = vectors * np.where(real, np.where(real, values, 1) ** -0.25, 0)
    coordinates = np.vstack([piece.T @ vectors for piece in squares()])
    return np.pad(coordinates - coordinates.mean(axis=0), [(0, 0), (0, dim - vectors.shape[1])])
