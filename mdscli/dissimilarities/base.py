"""One view of every input: the distances from any few items to all items, found on demand."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mdscli.data import Array, Features
from mdscli.dissimilarities.search import BATCH

SMALL = 256  # Up to this many items, float64 costs nothing that a user would notice.
FLOAT32_RANGE = 1e4  # float32 coordinates place a distance this much shorter than the longest to about 0.1%.
FLOAT32_LIMIT = 1e6  # They could hardly tell apart the two ends of a distance that is this much shorter.
ROUNDED_BITS = 12


class Spacing(NamedTuple):
    """How far apart neighbouring items are."""

    nearest: float  # a typical distance to the nearest other item
    step: float  # for a graph, the mean edge


class Edges(NamedTuple):
    """Both directions of every edge of a graph, sorted by the first end."""

    starts: Array  # The edges of vertex v lie at starts[v] : starts[v + 1].
    neighbours: Array
    lengths: Array | None  # None where all are 1

    def tails(self) -> Array:
        """Return the vertex at the other end from each of `neighbours`."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.uint32), np.diff(self.starts))


class Distances(ABC):
    """Distances in multiples of `unit`, chosen so that changing the input's units changes nothing else.

    An unknown distance is infinite, or the largest value of an integer `dtype`.
    """

    size: int
    unit: float
    dtype: np.dtype
    precise: bool  # Small inputs work in float64. Components follow their input, and so share its kernels.
    has_gaps = False  # whether a pair within one component can be unknown
    added_constant: float | None = None  # of a --correction that these distances include
    has_blocks = False  # whether `block` finds many pairs more quickly than `from_sources`
    is_stored = False  # whether all pairs are in memory already

    @abstractmethod
    def from_sources(self, sources: Array) -> Array:
        """Return a (size, BATCH) array whose first columns are the distances from up to BATCH sources."""

    @abstractmethod
    def from_source(self, source: int, ceiling: Array | None = None) -> Array:
        """Return the distances from one item, or lower those in `ceiling` to them, in place."""

    @abstractmethod
    def take(self, members: Array | slice) -> Self:
        """Return the distances among some items, which must be whole components, in the given order."""

    @abstractmethod
    def components(self) -> tuple[Array, Array]:
        """Return an order that keeps each component together, and the size of each in turn."""

    @abstractmethod
    def merge_duplicates(self) -> tuple[Self, Array] | None:
        """Join the items that lie at distance zero, or return None if there are none.

        The result is the distances among what remains, and the new position of each old item.
        """

    @cached_property
    @abstractmethod
    def spacing(self) -> Spacing:
        """How far apart neighbouring items are, in multiples of `unit`."""

    @abstractmethod
    def near_distances(self) -> Array:
        """Return a sample of the positive distances that hold neighbouring items together."""

    def edges(self) -> Edges | None:
        """Return the edges, if these are the distances of a graph."""
        return None

    def euclidean_points(self) -> Features | None:
        """Return points whose Euclidean distances these are, in the input's units, if such are at hand."""
        return None

    def block(self, rows: Array, columns: Array) -> Array:
        """Return the distances between two sets of items. A graph cannot."""
        raise NotImplementedError

    def count_gaps(self) -> int:
        """Count the pairs whose distance is unknown."""
        return 0

    @cached_property
    def source_order(self) -> Array:
        """All items, in the order whose runs of BATCH are the quickest to search from together."""
        return np.arange(self.size, dtype=np.uint32)

    def batches(self) -> list[Array]:
        """Divide all items into batches of sources."""
        return _in_batches(self.source_order)

    def rows(self, sources: Array) -> Array:
        """Return a row of float64 distances for each source."""
        blocks = [self.from_sources(batch)[:, : len(batch)].T for batch in _in_batches(sources)]
        return self.as_floats(np.vstack(blocks))

    def square(self) -> Array:
        """Return the whole table of distances."""
        return self.rows(np.arange(self.size))

    def row(self, source: int) -> Array:
        """Return the float64 distances from one item."""
        return self.as_floats(self.from_source(source))

    def as_floats(self, found: Array) -> Array:
        """Convert distances of this `dtype` to float64, with infinity for the unknown ones."""
        return np.where(found == unknown(self.dtype), np.inf, found.astype(float))


def _in_batches(sources: Array) -> list[Array]:
    return [sources[start : start + BATCH] for start in range(0, len(sources), BATCH)]


def coordinate_type(distances: Distances, shortest: float, longest: float) -> np.dtype:
    """Choose float32, unless it could not hold the two ends of the shortest distance apart."""
    precise = distances.precise or distances.dtype == np.float64 or longest > FLOAT32_LIMIT * shortest
    return np.dtype(np.float64 if precise else np.float32)


def unknown(dtype: np.dtype) -> float:
    """Return the value that stands for an unknown distance in this type."""
    return np.iinfo(dtype).max if dtype.kind == "u" else np.inf


def round_off(values: Array) -> Array:
    """Drop the last bits, which dividing by another unit could change, and a fit would then amplify."""
    step = 1 << ROUNDED_BITS
    return ((values.view(np.int64) + step // 2) & -step).view(float)
