"""One view of every input: distances from any few items to all items, on demand."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mdscli.data import Array
from mdscli.distances.search import BATCH
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

SMALL = 256  # up to this many items, float64 costs nothing that a user would notice
FLOAT32_RANGE = 1e4  # float32 coordinates place a distance this much shorter than the longest to about 0.1%


class Spacing(NamedTuple):
    nearest: float  # a typical distance to the nearest other item
    step: float  # for a graph, the mean edge


class Distances(ABC):
    """Distances in multiples of `unit`, chosen so that changing the input's units changes nothing else.

    An unknown distance is infinite, or the largest value of an integer `dtype`.
    """

    size: int
    unit: float
    dtype: np.dtype
    precise: bool  # work in float64, as small inputs do; components follow their input, and share its kernels
    has_gaps = False  # whether a pair within one component can be unknown

    @abstractmethod
    def from_sources(self, sources: Array) -> Array:
        """A (size, BATCH) array whose first columns are the distances from up to BATCH sources."""

    @abstractmethod
    def take(self, members: Array | slice) -> Self:
        """The metric among some items, which must be whole components, in the given order."""

    @abstractmethod
    def components(self) -> tuple[Array, Array]:
        """An order that keeps each component together, and the size of each in turn."""

    @abstractmethod
    def merge_duplicates(self) -> tuple[Self, Array] | None:
        """If items lie at distance zero: the metric with those joined, and each old item's new position."""

    @cached_property
    @abstractmethod
    def spacing(self) -> Spacing: ...

    @abstractmethod
    def from_source(self, source: int, ceiling: Array | None = None) -> Array:
        """Distances from one item. Given those from the nearest of some others, it lowers them in place."""

    def from_scattered(self, sources: Array, out: Array, threads: int, observer: Observer) -> None:
        """Fill out[batch, item, lane] for a connected metric."""

        def fill(batch: int) -> None:
            out[batch, : self.size] = self.from_sources(sources[batch * BATCH : (batch + 1) * BATCH])

        for done, _ in enumerate(map_threads(fill, range(len(out)), threads), 1):
            observer.check("distances", done, len(out))

    @cached_property
    def source_order(self) -> Array:
        """All items, in the order whose runs of BATCH are the quickest sources."""
        return np.arange(self.size, dtype=np.uint32)

    def batches(self) -> list[Array]:
        order = self.source_order
        return [order[start : start + BATCH] for start in range(0, self.size, BATCH)]

    def rows(self, sources: Array) -> Array:
        """Plain float64 distances, (len(sources), size), in multiples of `unit`."""
        parts = [sources[start : start + BATCH] for start in range(0, len(sources), BATCH)]
        return self.as_floats(np.vstack([self.from_sources(part)[:, : len(part)].T for part in parts]))

    def square(self) -> Array:
        return self.rows(np.arange(self.size))

    def row(self, source: int) -> Array:
        return self.as_floats(self.from_source(source))

    def as_floats(self, found: Array) -> Array:
        return np.where(found == unknown(self.dtype), np.inf, found.astype(float))


def coordinate_type(metric: Distances, shortest: float, longest: float) -> np.dtype:
    """float32, unless it could not hold the two ends of the shortest target apart."""
    precise = metric.precise or metric.dtype == np.float64 or longest > 1e6 * shortest
    return np.dtype(np.float64 if precise else np.float32)


def unknown(dtype: np.dtype) -> float:
    return np.iinfo(dtype).max if dtype.kind == "u" else np.inf


def round_off(values: Array) -> Array:
    """Drop the last bits, which dividing by another unit could change, and a fit would then amplify."""
    return ((values.view(np.int64) + (1 << 11)) & -(1 << 12)).view(float)
