"""Metrics that are Euclidean after a change of each row. Their distances can be found in float32."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Features
from mdscli.dissimilarities.metrics import arrays
from mdscli.dissimilarities.metrics.kernels import dense_sums, squared_difference

# Rounding the points to float32 would show in a squared distance under this share of their squared length.
NEAR = 1e-5
MAX_NEAR_SHARE = 0.01  # With more near pairs, a whole block in float64 is quicker than those pairs singly.


class Embedding(NamedTuple):
    """How to change each row, so that the metric is the Euclidean distance or a multiple of its square."""

    centres: bool = False
    normalizes: bool = False
    factor_of_square: float | None = None  # None for the distance itself

    def points(self, features: Features) -> Features:
        if self.centres:
            features = arrays.centred_rows(features)
        if self.normalizes:
            features = arrays.divided_by_row(features, np.sqrt(arrays.squared_lengths(features)))
        return features


class NarrowPoints:
    """Embedded points with a copy in float32, in which a vector holds twice as many pairs."""

    def __init__(self, points: Array, factor_of_square: float | None) -> None:
        self._points = points
        self._factor_of_square = factor_of_square
        self._narrow = np.empty(points.shape, np.float32)
        self._scale = float(np.ptp(points, axis=0).max()) or 1.0
        np.divide(points - points.mean(axis=0), self._scale, out=self._narrow)
        self._near = NEAR * arrays.squared_lengths(self._narrow)

    def between(self, rows: Array, columns: Array, unit: float) -> Array:
        """Return float32 distances, in multiples of `unit`."""
        squares = dense_sums(squared_difference, self._narrow, rows, self._narrow, columns)
        near = np.flatnonzero(squares <= self._near[rows, None])
        if len(near) > len(columns) + MAX_NEAR_SHARE * squares.size:
            wide = dense_sums(squared_difference, self._points, rows, self._points, columns)
            squares[:] = wide / self._scale**2
        elif len(near):
            row, column = np.divmod(near, len(columns))
            differences = (self._points[rows[row]] - self._points[columns[column]]) / self._scale
            squares[row, column] = arrays.squared_lengths(differences)
        if self._factor_of_square is None:
            np.sqrt(squares, out=squares)
            squares *= self._scale / unit
        else:
            squares *= self._factor_of_square * self._scale**2 / unit
        return squares
