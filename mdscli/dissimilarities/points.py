"""Distances that are computed from rows of features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdscli.data import Array, PointTable
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.direct import DirectDistances
from mdscli.errors import DataError

CACHED_POINTS = 2048  # The distances from a batch to this many points stay in the processor's cache.
ANGULAR = ("cosine", "correlation")  # These metrics see only a row's direction.


@dataclass
class PointDistances(DirectDistances):
    """The distances between points, under a metric that scipy's `cdist` knows."""

    points: Array
    metric: str
    constants: dict[str, Array]  # what cdist would otherwise estimate afresh from each batch
    ids: Array
    unit: float = 1.0
    precise: bool = False

    def __post_init__(self) -> None:
        self.size = len(self.points)

    @classmethod
    def from_points(cls, table: PointTable, precise: bool = False) -> Self:
        points = np.ascontiguousarray(table.points, float)
        constants = {}
        if table.metric == "seuclidean" and len(points) > 1:
            constants["V"] = np.where(np.ptp(points, axis=0) > 0, points.var(axis=0, ddof=1), 1)
        elif table.metric == "mahalanobis" and len(points) > 1:
            constants["VI"] = np.linalg.pinv(np.atleast_2d(np.cov(points.T)), hermitian=True)
        distances = cls(points, table.metric, constants, table.ids, precise=precise or len(table) <= SMALL)
        distances.unit = float(distances.plain_rows(np.array([0])).max()) or 1.0
        return distances

    def _between(self, sources: Array, span: slice) -> Array:
        """Return a row for each source with its distances to a span of points, in the input's units."""
        from scipy.spatial.distance import cdist

        rows = cdist(self.points[sources], self.points[span], self.metric, **self.constants)
        own = np.flatnonzero((span.start <= sources) & (sources < span.stop))
        rows[own, sources[own] - span.start] = 0
        if not (rows.min() > -1e-9 and np.isfinite(rows.max())):
            lane, item = np.argwhere(~((rows > -1e-9) & np.isfinite(rows)))[0]
            raise DataError(
                f"the {self.metric} distance from {self.ids[sources[lane]]} to {self.ids[span][item]} is "
                f"{rows[lane, item]:g}; choose another --metric, or drop the row at fault"
            )
        rows[rows < (1e-14 if self.metric in ANGULAR else 0)] = 0  # mere rounding
        return rows

    def plain_rows(self, sources: Array) -> Array:
        return self._between(sources, slice(0, self.size))

    def _fill(self, sources: Array, out: Array) -> None:
        for start in range(0, self.size, CACHED_POINTS):
            span = slice(start, start + CACHED_POINTS)
            out[span, : len(sources)] = self._between(sources, span).T / self.unit

    def take(self, members: Array | slice) -> Self:
        return replace(self, points=self.points[members], ids=self.ids[members])

    def components(self) -> tuple[Array, Array]:
        return np.arange(self.size), np.array([self.size])

    def merge_duplicates(self) -> tuple[Self, Array] | None:
        points = self.points
        if self.metric == "correlation":
            points = points - points.mean(axis=1, keepdims=True)
        if self.metric in ANGULAR:
            points = np.round(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300), 9)
        rows = (points + 0.0).view(f"V{points.strides[0]}").ravel()  # Adding zero turns -0 into 0.
        _, first, position = np.unique(rows, return_index=True, return_inverse=True)
        return (self.take(first), position) if len(first) < self.size else None
