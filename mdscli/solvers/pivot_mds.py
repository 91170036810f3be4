"""PivotMDS (Brandes and Pich): classical scaling from the distances to a few items."""

import numpy as np

from mdscli.data import Array

CHUNK = 4096


def pivot_mds(distances: Array, dim: int) -> Array:
    """From a row of distances for each pivot. The result is centred, and of arbitrary scale."""
    size = distances.shape[1]
    # The axes of the pivots are settled by a few thousand items.
    sample = np.square(distances[:, :: max(1, size // CHUNK)], dtype=float)
    sample -= sample.mean(axis=0)
    sample -= sample.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(sample @ sample.T)
    values, vectors = values[: -dim - 1 : -1], vectors[:, : -dim - 1 : -1]
    # These eigenvalues are the squares of classical scaling's, whose roots give the axes' lengths.
    real = values > 1e-13 * values[0]
    vectors = (vectors - vectors.mean(axis=0)) * real * np.where(real, values, 1) ** -0.25
    chunks = (distances[:, start : start + CHUNK] for start in range(0, size, CHUNK))
    coordinates = np.vstack([np.square(chunk, dtype=float).T @ vectors for chunk in chunks])
    return np.pad(coordinates - coordinates.mean(axis=0), [(0, 0), (0, dim - vectors.shape[1])])
