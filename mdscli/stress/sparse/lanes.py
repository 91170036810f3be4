"""Coordinates as kernels hold them: [item // LANES, axis, item % LANES]."""

import numpy as np

from mdscli.data import Array
from mdscli.native.simd import LANES, aligned_zeros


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
