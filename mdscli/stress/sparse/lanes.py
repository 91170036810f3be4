"""Coordinates as kernels hold them: [item // LANES, axis, item % LANES]."""

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances, coordinate_type
from mdscli.native.simd import LANES, aligned_zeros

# A long path's unit steps must be as exact as a graph's few shortest edges, which are this much shorter.
FINE_SHARE = 1 / 30


def lane_type(distances: Distances, shortest: float, longest: float) -> np.dtype:
    """Choose the type of the coordinates, given the shortest and the longest target."""
    return coordinate_type(distances, min(shortest, FINE_SHARE * distances.spacing.nearest), longest)


def in_lanes(columns: Array, blocks: int, dtype: np.dtype) -> Array:
    """Rearrange a row for each item into so many blocks of LANES items, padded with zeros."""
    size, dim = columns.shape
    padded = np.zeros((blocks * LANES, dim), dtype)
    padded[:size] = columns
    values = aligned_zeros((blocks, dim, LANES), dtype)
    values[:] = padded.reshape(blocks, LANES, dim).transpose(0, 2, 1)
    return values


def from_lanes(values: Array, size: int) -> Array:
    """Return a float64 row for each of the first `size` items."""
    axes = values.transpose(1, 0, 2).astype(float, order="C").reshape(values.shape[1], -1)
    return axes[:, :size].T
