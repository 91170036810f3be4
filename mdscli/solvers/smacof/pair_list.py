"""Pairs in order of dissimilarity, which is how a transform needs them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import round_off
from mdscli.native.jit import inline, kernel
from mdscli.native.resources import require_memory
from mdscli.native.simd import LANES
from mdscli.native.sorting import sort_keys
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.solvers.terms import AllPairs
from mdscli.stress.dense.kernels import TINY
from mdscli.stress.dense.tiles import tile_places
from mdscli.stress.sums import ZERO

CHUNK = 1 << 16  # pairs in a task; fixed, so that sums do not depend on the thread count


def weighted_pairs(terms: AllPairs, stride: int = 1) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Tile by tile, every `stride`-th pair that counts: its two items, its target and its weight."""
    tiles, groups = terms.tiles, terms.tiles.groups
    first, second = tile_places(groups)
    items = np.zeros((tiles.block_count, groups * LANES), np.uint32)
    items.flat[tiles.slots] = np.arange(len(tiles.slots))
    for number, (one, other) in enumerate(tiles.blocks):
        targets = tiles.targets[number].ravel()
        known = targets > (2 * ZERO if terms.power else 0)
        at = np.flatnonzero(known & (first < second) if one == other else known)[number % stride :: stride]
        targets = targets[at].astype(float, copy=False)
        targets[targets < 2 * ZERO] = 0
        weights = targets**-terms.power if tiles.weights is None else tiles.weights[number].ravel()[at]
        yield items[one][first[at]], items[other][second[at]], targets, weights


def pairs_by_item(terms: AllPairs) -> Array:
    if not terms.part.distances.has_gaps:
        return terms.part.spread(terms.part.sizes - 1.0)
    return AllPairs(replace(terms.tiles, weights=None), 0).weight_by_item


@inline
def weight_at(weights: Any, at: int) -> float:
    if weights is None:
        return 1.0
    return weights[at]


@inline
def _squared(points: Array, i: int, j: int, axes: Any, own: Any) -> float:
    """Rows of `points` hold the coordinates, then a distance along each item's `own` axis if it has one."""
    total = TINY
    for axis in range(len(axes)):
        total += (points[i, axis] - points[j, axis]) ** 2
    for axis in range(len(axes), len(axes) + len(own)):
        total += points[i, axis] ** 2 + points[j, axis] ** 2
    return total


@kernel
def _measure(ends: Array, points: Array, axes: Any, own: Any, out: Array) -> None:
    for pair in range(len(ends)):
        out[pair] = _squared(points, ends[pair, 0], ends[pair, 1], axes, own)
    for pair in range(len(ends)):
        out[pair] = np.sqrt(out[pair])


@kernel
def _pull(
    ends: Array, points: Array, axes: Any, own: Any, targets: Array, scale: float, weights: Any, out: Array
) -> float:
    stress = 0.0
    for pair in range(len(ends)):
        i, j = ends[pair, 0], ends[pair, 1]
        distance = np.sqrt(_squared(points, i, j, axes, own))
        error = distance - scale * targets[pair]
        force = weight_at(weights, pair) * error
        stress += force * error
        force /= distance
        for axis in range(len(axes)):
            push = force * (points[i, axis] - points[j, axis])
            out[i, axis] += push
            out[j, axis] -= push
        for axis in range(len(axes), len(axes) + len(own)):
            out[i, axis] += force * points[i, axis]
            out[j, axis] += force * points[j, axis]
    return stress


def _spans(count: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, count, CHUNK))


def _taken(values: Array, order: Array, observer: Observer) -> Array:
    out = np.empty_like(values[: len(order)])
    for span in _spans(len(order)):
        out[span] = values.take(order[span], axis=0)
        observer.raise_if_stopped()
    return out


def _rising_order(values: Array, threads: int, observer: Observer) -> Array:
    """Several times as quick as `argsort`: sort the floats' high bits with the positions in the low ones."""
    low, order = (1 << len(values).bit_length()) - 1, np.empty(len(values), np.int64)
    for span in _spans(len(values)):
        order[span] = values[span].view(np.int64) & ~low | np.arange(*span.indices(len(values)))
        observer.raise_if_stopped()
    if len(order) > CHUNK:
        sort_keys(order, 0, np.empty_like(order), threads, observer)
    else:  # not worth compiling for
        order.sort()
    order &= low
    finer = _taken(values, order, observer).argsort(kind="stable")  # quick on what is all but sorted
    return _taken(order, finer, observer)


@dataclass
class PairList:
    ends: Array  # (pairs, 2) uint32
    targets: Array  # never falling within a group
    weights: Array | None
    groups: Array  # bounds of the runs of pairs that share a transform
    threads: int = 1
    own_axes: bool = False  # whether the last column of the points is an axis that each item has to itself
    observer: Observer = field(default_factory=Observer)  # whatever can be left undone gives way to it

    @classmethod
    def of(cls, terms: AllPairs, threads: int, observer: Observer) -> Self:
        count = round(pairs_by_item(terms).sum() / 2)
        weighted = bool(terms.power) or terms.tiles.weights is not None
        job = f"transforming {count:,} dissimilarities"
        require_memory(count * (56 + 16 * weighted), job, "use --transform ratio, or fewer items")
        ends, targets, weights = np.empty((count, 2), np.uint32), np.empty(count), np.empty(count * weighted)
        done = 0
        for first, second, some_targets, some_weights in weighted_pairs(terms):
            observer.raise_if_stopped()
            span = slice(done, done := done + len(first))
            ends[span, 0], ends[span, 1], targets[span] = first, second, round_off(some_targets)
            if weighted:
                weights[span] = some_weights
        order = _rising_order(targets[:done], threads, observer)
        ends = _taken(ends, order, observer)
        targets = _taken(targets, order, observer)
        own_weights = _taken(weights, order, observer) if weighted else None
        return cls(ends, targets, own_weights, np.array([0, done]), threads, observer=observer)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def starts_tie(self) -> Array:
        """Whether each pair is the first of its dissimilarity in its group, and True for the end."""
        starts = np.ones(len(self) + 1, bool)
        np.not_equal(self.targets[1:], self.targets[:-1], out=starts[1:-1])
        starts[self.groups] = True
        return starts

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else self.weights * values

    def spans(self) -> Iterator[slice]:
        return _spans(len(self))

    def _each_chunk(self, points: Array, work: Any) -> Iterator[Any]:
        shape = np.ascontiguousarray(points), (0,) * (points.shape[1] - self.own_axes), (0,) * self.own_axes
        threads = self.threads if len(self) > CHUNK else 1
        return map_threads(lambda span: work(span, self.ends[span], *shape), self.spans(), threads)

    def distances(self, points: Array, out: Array | None = None) -> Array:
        found = np.empty(len(self)) if out is None else out
        for _ in self._each_chunk(points, lambda span, *shared: _measure(*shared, found[span])):
            self.observer.raise_if_stopped()
        return found

    def pull(self, points: Array, disparities: Array, scale: float = 1.0) -> tuple[float, Array]:
        """The stress against `scale` times the disparities, and half its gradient."""

        def work(span: slice, *shared: Any) -> tuple[float, Array]:
            out, weights = np.zeros(points.shape), None if self.weights is None else self.weights[span]
            return _pull(*shared, disparities[span], scale, weights, out), out

        stress, gradient = 0.0, np.zeros(points.shape)
        for some_stress, some_gradient in self._each_chunk(points, work):
            stress, gradient = stress + some_stress, gradient + some_gradient
        return stress, gradient
