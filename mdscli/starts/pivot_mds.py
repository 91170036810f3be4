"""Classical scaling from the distances to a few items."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.starts.classical import ROUNDING, inner_products

FLOAT32_ROUNDING = 1e-6  # of an eigenvalue, as a share of the greatest
CHUNK = 4096  # This many items settle the axes of the pivots, and stay in the processor's cache.


class Landmarks(NamedTuple):
    items: list[int]
    rows: Array  # the distances from each to all items


def pivot_mds(distances: Array, dim: int) -> Array:
    """Return Brandes and Pich's PivotMDS, from a row for each pivot. It is centred, and of any scale."""
    size = distances.shape[1]
    sample = np.square(distances[:, :: max(1, size // CHUNK)], dtype=float)
    sample -= sample.mean(axis=0)
    sample -= sample.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(sample @ sample.T)
    leading = slice(None, -dim - 1, -1)
    values = values[leading]
    vectors = vectors[:, leading] - vectors[:, leading].mean(axis=0)
    # These eigenvalues are the squares of classical scaling's, whose roots give the axes' lengths.
    is_real = values > ROUNDING * values[0]
    vectors *= np.where(is_real, np.where(is_real, values, 1) ** -0.25, 0)
    chunks = (distances[:, start : start + CHUNK] for start in range(0, size, CHUNK))
    coordinates = np.vstack([np.square(chunk, dtype=float).T @ vectors for chunk in chunks])
    return np.pad(coordinates - coordinates.mean(axis=0), [(0, 0), (0, dim - vectors.shape[1])])


def far_apart(distances: Distances, count: int) -> Landmarks:
    """Choose items that are each the farthest from those before."""
    items = [distances.size - 1]
    rows = [distances.row(items[0])]
    nearest = rows[0]
    while len(items) < count:
        items.append(int(np.where(np.isfinite(nearest), nearest, 0).argmax()))
        rows.append(distances.row(items[-1]))
        nearest = np.minimum(nearest, rows[-1])
    return Landmarks(items, np.array(rows))


def landmark_mds(distances: Distances, dim: int) -> Array:
    """Return de Silva and Tenenbaum's landmark MDS, which is exact wherever a perfect fit exists.

    A few far-apart landmarks get their classical layout, and every item is placed among them
    by its distances.
    """
    landmarks = far_apart(distances, min(distances.size, 2 * dim + 4))
    among = landmarks.rows[:, landmarks.items]
    values, vectors = np.linalg.eigh(inner_products(among))
    # Rounding in the distances makes axes of its own, which are long when they are divided by.
    rounding = FLOAT32_ROUNDING if distances.dtype == np.float32 else ROUNDING
    noise = max(rounding * values[-1], -values[0])
    kept = np.flatnonzero(values > 2 * noise)[: -dim - 1 : -1]
    coordinates = -0.5 * np.square(landmarks.rows).T @ (vectors[:, kept] / np.sqrt(values[kept]))
    return np.pad(coordinates - coordinates.mean(axis=0), [(0, 0), (0, dim - len(kept))])
