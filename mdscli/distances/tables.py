"""Distances that are looked up in a table, or computed from points."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mdscli.data import Array, DistanceTable, PointTable
from mdscli.distances.base import FLOAT32_RANGE, SMALL, Distances, Spacing, round_off
from mdscli.distances.graph import groups_joined_by
from mdscli.distances.search import BATCH
from mdscli.errors import DataError
from mdscli.native.jit import kernel

CACHED = 2048  # points whose distances from a batch stay in the cache
ANGULAR = ("cosine", "correlation")  # these see only a row's direction


@kernel
def _gather(rows: Array, sources: Array, members: Array, factor: float, out: Array) -> None:
    for first in range(0, len(members), 128):  # a piece of `out` that stays in the cache
        for lane in range(len(sources)):
            row = rows[sources[lane]]
            for item in range(first, min(first + 128, len(members))):
                value = row[members[np.uint64(item)]]
                out[np.uint64(item), lane] = value * factor if value == value else np.inf


class _Direct(Distances):
    def _sample(self) -> Array:
        """Distances from a few items, in the input's units; NaN where they are zero or unknown."""
        chosen = np.linspace(0, self.size - 1, min(self.size, 16)).astype(np.uint32)
        found = self._plain_rows(chosen)
        found = np.where(found > 0, found, np.nan)
        return found[~np.isnan(found).all(axis=1)]

    @cached_property
    def spacing(self) -> Spacing:
        sample = self._sample()
        nearest = float(np.median(np.nanmin(sample, axis=1))) / self.unit if len(sample) else 1.0
        return Spacing(nearest, 2 * nearest)

    @abstractmethod
    def _plain_rows(self, sources: Array) -> Array:
        """In the input's units; NaN where unknown."""

    @abstractmethod
    def _fill(self, sources: Array, out: Array) -> None:
        """The first columns of `from_sources`."""

    @cached_property
    def dtype(self) -> np.dtype:  # type: ignore[override]
        if self.precise or not len(sample := self._sample()):
            return np.dtype(np.float64)
        sample = sample[sample > 0][:: 1 + self.size // 256]
        return np.dtype("f4" if sample.max() < np.quantile(sample, 0.01) * FLOAT32_RANGE else "f8")

    def from_source(self, source: int, ceiling: Array | None = None) -> Array:
        distances = self.row(source).astype(self.dtype)
        return distances if ceiling is None else np.minimum(ceiling, distances, out=ceiling)

    def from_sources(self, sources: Array) -> Array:
        out = np.empty((self.size, BATCH), self.dtype)
        out[:, len(sources) :] = np.inf
        self._fill(sources, out)
        return round_off(out) if self.size <= SMALL else out

    def row(self, source: int) -> Array:
        found = self._plain_rows(np.array([source]))[0].astype(float, copy=False) / self.unit
        found[np.isnan(found)] = np.inf
        return found


@dataclass
class TableDistances(_Direct):
    distances: Array
    members: Array
    unit: float
    has_gaps: bool = False
    precise: bool = False

    def __post_init__(self) -> None:
        self.size = len(self.members)

    @classmethod
    def of(cls, table: DistanceTable, precise: bool = False) -> Self:
        distances = np.ascontiguousarray(table.distances, np.result_type(table.distances, np.float32))
        longest = distances.max(initial=0)
        has_gaps = bool(np.isnan(longest))
        unit = float(np.nanmax(distances) if has_gaps else longest) or 1.0
        return cls(
            distances, np.arange(len(table), dtype=np.uint32), unit, has_gaps, precise or len(table) <= SMALL
        )

    def _plain_rows(self, sources: Array) -> Array:
        return self.distances[self.members[sources]][:, self.members]

    def _fill(self, sources: Array, out: Array) -> None:
        _gather(self.distances, self.members[sources], self.members, 1 / self.unit, out)

    def take(self, members: Array | slice) -> Self:
        return replace(self, members=self.members[members])

    def _own(self) -> Array:
        whole = np.array_equal(self.members, np.arange(len(self.distances)))
        return self.distances if whole else self.distances[np.ix_(self.members, self.members)]

    def components(self) -> tuple[Array, Array]:
        if not self.has_gaps:
            return np.arange(self.size), np.array([self.size])
        known, group = ~np.isnan(self._own()), np.full(self.size, -1)
        for seed in range(self.size):
            frontier = np.array([seed] if group[seed] < 0 else [], int)
            while len(frontier):
                group[frontier] = seed
                frontier = np.flatnonzero(known[frontier].any(axis=0) & (group < 0))
        return np.argsort(group, kind="stable"), np.unique(group, return_counts=True)[1]

    def merge_duplicates(self) -> tuple[Self, Array] | None:
        distances = self._own()
        zero = distances == 0
        if np.count_nonzero(zero) == self.size:
            return None
        group = groups_joined_by(self.size, *np.nonzero(zero))
        order = np.argsort(group, kind="stable")
        starts = np.flatnonzero(np.diff(group[order], prepend=-1))
        sums, counts = np.nan_to_num(distances), (~np.isnan(distances)).astype(np.float32)
        for _ in range(2):
            sums, counts = (np.add.reduceat(each[order], starts).T for each in (sums, counts))
        means = sums / np.where(counts > 0, counts, np.nan)
        np.fill_diagonal(means, 0)
        return self.of(DistanceTable(ids=starts, distances=means), self.precise), group


@dataclass
class PointDistances(_Direct):
    points: Array
    metric: str
    constants: dict[str, Any]  # what cdist would otherwise estimate afresh from each batch
    ids: Array
    unit: float = 1.0
    precise: bool = False

    def __post_init__(self) -> None:
        self.size = len(self.points)

    @classmethod
    def of(cls, table: PointTable, precise: bool = False) -> Self:
        points, constants = np.ascontiguousarray(table.points, float), {}
        if table.metric == "seuclidean" and len(points) > 1:
            constants["V"] = np.where(np.ptp(points, axis=0) > 0, points.var(axis=0, ddof=1), 1)
        elif table.metric == "mahalanobis" and len(points) > 1:
            constants["VI"] = np.linalg.pinv(np.atleast_2d(np.cov(points.T)), hermitian=True)
        metric = cls(points, table.metric, constants, table.ids, precise=precise or len(table) <= SMALL)
        metric.unit = float(metric._plain_rows(np.array([0])).max()) or 1.0
        return metric

    def _between(self, sources: Array, span: slice) -> Array:
        """A row a source, in the input's units."""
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

    def _plain_rows(self, sources: Array) -> Array:
        return self._between(sources, slice(0, self.size))

    def _fill(self, sources: Array, out: Array) -> None:
        for start in range(0, self.size, CACHED):
            span = slice(start, start + CACHED)
            out[span, : len(sources)] = self._between(sources, span).T / self.unit

    def take(self, members: Array | slice) -> Self:
        return replace(self, points=self.points[members], ids=self.ids[members])

    def components(self) -> tuple[Array, Array]:
        return np.arange(self.size), np.array([self.size])

    def merge_duplicates(self) -> tuple[Self, Array] | None:
        points = self.points - (self.metric == "correlation") * self.points.mean(axis=1, keepdims=True)
        if self.metric in ANGULAR:
            points = np.round(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300), 9)
        rows = (points + 0.0).view(f"V{points.strides[0]}").ravel()  # adding zero turns -0 into 0
        _, first, group = np.unique(rows, return_index=True, return_inverse=True)
        return (self.take(first), group) if len(first) < self.size else None
