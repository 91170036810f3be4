"""Pairs in order of dissimilarity, which is how a transform needs them."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import round_off
from mdscli.native.jit import inline, kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.dense.kernels import TINY
from mdscli.stress.dense.terms import DenseTerms
from mdscli.stress.isotonic import weight_at

CHUNK = 1 << 16  # The pairs in a task are fixed, so that sums do not depend on the thread count.
SORTED_AT_ONCE = 1 << 23  # Sorting this many keys keeps a stop waiting for about a tenth of a second.


class Space(NamedTuple):
    """Points, as the kernels take them."""

    points: Array  # a row for each item: its coordinates, then its distance along any axis of its own
    axes: Sized  # as long as there are shared axes
    own_axes: Sized  # of length 1 if each item has an axis of its own, else 0


@inline
def _squared_distance(space: Space, i: int, j: int) -> float:
    points, axes, own_axes = space
    total = TINY
    for axis in range(len(axes)):
        total += (points[i, axis] - points[j, axis]) ** 2
    for axis in range(len(axes), len(axes) + len(own_axes)):
        total += points[i, axis] ** 2 + points[j, axis] ** 2
    return total


@kernel
def _distances(ends: Array, space: Space, out: Array) -> None:
    for pair in range(len(ends)):
        out[pair] = _squared_distance(space, ends[pair, 0], ends[pair, 1])
    for pair in range(len(ends)):  # In a loop of their own, the roots vectorise.
        out[pair] = np.sqrt(out[pair])


@kernel
def _stress_and_gradient(
    ends: Array, space: Space, targets: Array, scale: float, weights: Array | None, out: Array
) -> float:
    points, axes, own_axes = space
    stress = 0.0
    for pair in range(len(ends)):
        i, j = ends[pair, 0], ends[pair, 1]
        distance = np.sqrt(_squared_distance(space, i, j))
        error = distance - scale * targets[pair]
        force = weight_at(weights, pair) * error
        stress += force * error
        force /= distance
        for axis in range(len(axes)):
            push = force * (points[i, axis] - points[j, axis])
            out[i, axis] += push
            out[j, axis] -= push
        for axis in range(len(axes), len(axes) + len(own_axes)):
            out[i, axis] += force * points[i, axis]
            out[j, axis] += force * points[j, axis]
    return stress


def _spans(count: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, count, CHUNK))


def _taken(values: Array, order: Array, observer: Observer) -> Array:
    """Return values[order], a chunk at a time so that a stop is soon seen."""
    out = np.empty_like(values[: len(order)])
    for span in _spans(len(order)):
        out[span] = values.take(order[span], axis=0)
        observer.raise_if_stopped()
    return out


def _sort(keys: Array, observer: Observer) -> None:
    """Sort in place. Long arrays are split at their median first, so that a stop is soon seen."""
    observer.raise_if_stopped()
    if len(keys) <= SORTED_AT_ONCE:
        keys.sort()
        return
    middle = len(keys) // 2
    keys.partition(middle)
    _sort(keys[:middle], observer)
    _sort(keys[middle:], observer)


def _rising_order(values: Array, observer: Observer) -> Array:
    """Return `argsort` of floats that are not negative, in a fraction of its time.

    Their high bits are sorted as integers, with their positions in the low bits.
    """
    low_bits = (1 << len(values).bit_length()) - 1
    order = np.empty(len(values), np.int64)
    for span in _spans(len(values)):
        order[span] = values[span].view(np.int64) & ~low_bits | np.arange(*span.indices(len(values)))
        observer.raise_if_stopped()
    _sort(order, observer)
    order &= low_bits
    finer = _taken(values, order, observer).argsort(kind="stable")  # This is quick on what is all but sorted.
    return _taken(order, finer, observer)


@dataclass(eq=False)
class PairList:
    """Pairs with their dissimilarities, in one or more partitions that each have a transform of their own."""

    ends: Array  # (pairs, 2) uint32
    targets: Array  # never falling within a partition
    weights: Array | None
    partitions: Array  # where each starts, and where the last one ends
    threads: int
    observer: Observer
    has_own_axes: bool = False  # whether the last column of the points is an axis that each has to itself

    @staticmethod
    def bytes_for(pair_count: int, is_weighted: bool) -> int:
        """Return about how much memory a list takes, with the work of a transform on it."""
        return pair_count * (72 if is_weighted else 56)

    @classmethod
    def from_terms(cls, terms: DenseTerms, threads: int, observer: Observer, has_own_axes: bool) -> Self:
        """List all the pairs that have a weight, as one partition."""
        room = round(terms.pairs_per_point.sum() / 2)
        ends = np.empty((room, 2), np.uint32)
        targets = np.empty(room)
        weights = np.empty(room) if terms.power or terms.has_given_weights else None
        count = 0
        for pairs in terms.pairs():
            observer.raise_if_stopped()
            span = slice(count, count + len(pairs.targets))
            count = span.stop
            ends[span, 0] = pairs.first
            ends[span, 1] = pairs.second
            targets[span] = round_off(pairs.targets)
            if weights is not None:
                weights[span] = pairs.weights
        order = _rising_order(targets[:count], observer)
        ends = _taken(ends, order, observer)
        targets = _taken(targets, order, observer)
        if weights is not None:
            weights = _taken(weights, order, observer)
        return cls(ends, targets, weights, np.array([0, count]), threads, observer, has_own_axes)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def starts_tie(self) -> Array:
        """Whether each pair is the first of its dissimilarity in its partition, and True for the end."""
        starts = np.ones(len(self) + 1, bool)
        np.not_equal(self.targets[1:], self.targets[:-1], out=starts[1:-1])
        starts[self.partitions] = True
        return starts

    @cached_property
    def target_squares(self) -> float:
        """Σw·dissimilarity²."""
        return float(self.weighted(self.targets) @ self.targets)

    def weighted(self, values: Array) -> Array:
        """Multiply a value for each pair by its weight."""
        return values if self.weights is None else self.weights * values

    def spans(self) -> Iterator[slice]:
        """Divide the pairs into chunks."""
        return _spans(len(self))

    def _space(self, points: Array) -> Space:
        own_axes = 1 if self.has_own_axes else 0
        return Space(np.ascontiguousarray(points), (0,) * (points.shape[1] - own_axes), (0,) * own_axes)

    @property
    def _useful_threads(self) -> int:
        return self.threads if len(self) > CHUNK else 1

    def distances(self, points: Array, out: Array | None = None) -> Array:
        """Return the drawn distance of each pair."""
        found = np.empty(len(self)) if out is None else out
        space = self._space(points)

        def measure(span: slice) -> None:
            _distances(self.ends[span], space, found[span])

        for _ in map_threads(measure, self.spans(), self._useful_threads):
            self.observer.raise_if_stopped()
        return found

    def stress_and_gradient(
        self, points: Array, disparities: Array, scale: float = 1.0
    ) -> tuple[float, Array]:
        """Return the stress against `scale` times the disparities, and half its gradient."""
        space = self._space(points)

        def evaluate(span: slice) -> tuple[float, Array]:
            out = np.zeros(points.shape)
            weights = None if self.weights is None else self.weights[span]
            return _stress_and_gradient(self.ends[span], space, disparities[span], scale, weights, out), out

        stress = 0.0
        gradient = np.zeros(points.shape)
        for chunk_stress, chunk_gradient in map_threads(evaluate, self.spans(), self._useful_threads):
            stress += chunk_stress
            gradient += chunk_gradient
        return stress, gradient
