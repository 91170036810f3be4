"""Classical scaling of Euclidean points, which is principal component analysis and needs no pairs."""

import math

import numpy as np

from mdscli.data import Array, Features
from mdscli.dissimilarities.lanczos import MAX_STEPS, leading_eigenpairs
from mdscli.observer import Observer

MAX_COVARIANCE_WIDTH = 600  # With more features, finding only the leading axes is quicker than finding all.
COVARIANCE_CELLS_A_ROW = 50  # It is also quicker where there are few rows for so many features.
CHUNK_CELLS = 1 << 17  # This many centred cells stay in the processor's cache.
MIN_CHUNK_ROWS = 1024  # With fewer, adding up the chunks' products would take longer than making them.
TOLERANCE = 1e-6
ROUNDING = 1e-13  # An eigenvalue this far below the greatest is taken for zero.


def has_small_covariance(points: Features, dim: int) -> bool:
    """Tell whether the quickest way to some axes is the covariance matrix, which gives every eigenvalue."""
    size, width = points.shape
    widest = min(MAX_COVARIANCE_WIDTH, math.sqrt(COVARIANCE_CELLS_A_ROW * size))
    return isinstance(points, np.ndarray) and width <= min(size, max(widest, 8 * dim))


class CentredPoints:
    """Points less their mean, in multiples of `unit`. No centred copy is kept, so sparse ones stay sparse."""

    def __init__(self, points: Features, unit: float) -> None:
        self.points = points
        self.unit = unit
        self.size, self.width = points.shape
        self.mean = np.ones(self.size) @ points / self.size
        self.eigenvalues: Array | None = None  # all of them, greatest first, if `leading_axes` found them
        self.squared_lengths = np.empty(self.size)  # of the centred points, once `leading_axes` has run

    def leading_axes(self, dim: int, observer: Observer) -> Array:
        """Return the coordinates on the first principal axes. An axis that the points lack is zero."""
        if has_small_covariance(self.points, dim):
            coordinates = self._by_covariance(dim, observer)
        else:
            coordinates = self._by_lanczos(dim, observer)
        skewness = np.einsum("ij,ij,ij->j", coordinates, coordinates, coordinates)
        coordinates *= np.where(skewness < 0, -1, 1)  # Every layout has its long tails on the right.
        return np.pad(coordinates, [(0, 0), (0, dim - coordinates.shape[1])])

    def _chunks(self) -> list[slice]:
        step = max(MIN_CHUNK_ROWS, CHUNK_CELLS // self.width)
        return [slice(start, start + step) for start in range(0, self.size, step)]

    def _centred(self, chunk: slice) -> Array:
        """Return some dense points, centred, and note their lengths."""
        centred = self.points[chunk] - self.mean
        self.squared_lengths[chunk] = np.einsum("ij,ij->i", centred, centred) / self.unit**2
        return centred

    def _by_covariance(self, dim: int, observer: Observer) -> Array:
        scatter = np.zeros((self.width, self.width))
        for chunk in self._chunks():
            centred = self._centred(chunk)
            scatter += centred.T @ centred
            observer.check("classical", chunk.start, self.size)
        values, vectors = np.linalg.eigh(scatter / self.unit**2)
        self.eigenvalues = np.where(values > ROUNDING * values[-1], values, 0)[::-1]
        axes = vectors[:, : -dim - 1 : -1] * np.sign(self.eigenvalues[:dim])
        return self._times(axes)

    def _times(self, vectors: Array) -> Array:
        return (self.points @ vectors - self.mean @ vectors) / self.unit

    def _by_lanczos(self, dim: int, observer: Observer) -> Array:
        if isinstance(self.points, np.ndarray):
            for chunk in self._chunks():
                self._centred(chunk)
        else:
            squares = self.points.multiply(self.points).sum(axis=1)
            centred = squares - 2 * (self.points @ self.mean) + self.mean @ self.mean
            self.squared_lengths = np.maximum(centred, 0) / self.unit**2

        def multiply(vectors: Array) -> Array:
            return self._times(((vectors - vectors.mean(axis=0)).T @ self.points).T / self.unit)

        values, vectors, _ = leading_eigenpairs(
            multiply, self.size, dim, TOLERANCE, lambda step: observer.check("classical", step, MAX_STEPS)
        )
        return (vectors * np.sqrt(np.where(values > ROUNDING * values[-1], values, 0)))[:, ::-1]
