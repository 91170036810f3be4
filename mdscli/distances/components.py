"""From an input to its metric, and that into pieces which share no distance."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mdscli.data import Array, DistanceTable, Graph, Input
from mdscli.distances.base import Distances
from mdscli.distances.graph import GraphDistances
from mdscli.distances.tables import PointDistances, TableDistances

BUNDLE_LIMITS = (256, 128, 64, 32, 1)  # components between two of these sizes are worked on together


def distances_of(source: Input, precise: bool = False) -> Distances:
    """`precise` keeps lengths in float64 at any size."""
    if isinstance(source, Graph):
        return GraphDistances.of(source, precise=precise)
    return (
        TableDistances.of(source, precise)
        if isinstance(source, DistanceTable)
        else PointDistances.of(source, precise)
    )


@dataclass
class ComponentGroup:
    """One component, or a bundle of small ones, so that thousands of those cost no more than one large."""

    distances: Distances
    members: Array  # positions in the whole input, component by component
    sizes: Array  # of the components, never rising

    @classmethod
    def whole(cls, metric: Distances) -> Self:
        """All of a connected metric."""
        return cls(metric, np.arange(metric.size), np.array([metric.size]))

    @property
    def is_bundle(self) -> bool:
        return len(self.sizes) > 1

    @property
    def bounds(self) -> Array:
        return np.concatenate([[0], self.sizes.cumsum()])

    @property
    def pair_count(self) -> int:
        return int((self.sizes * (self.sizes - 1) // 2).sum())

    def sum_by_component(self, values: Array) -> Array:
        return np.add.reduceat(values, self.bounds[:-1])

    def spread(self, values: Array) -> Array:
        """From a row a component to a row an item."""
        return np.repeat(values, self.sizes, axis=0)

    def centred(self, coordinates: Array) -> Array:
        return coordinates - self.spread(self.sum_by_component(coordinates) / self.sizes[:, None])

    def runs(self, capacity: int) -> Iterator[slice]:
        """Consecutive whole components, at most `capacity` items at a time unless one alone has more."""
        bounds, first = self.bounds, 0
        while first < len(self.sizes):
            last = max(first + 1, int(bounds.searchsorted(bounds[first] + capacity, "right")) - 1)
            yield slice(int(bounds[first]), int(bounds[last]))
            first = last


def split(metric: Distances) -> list[ComponentGroup]:
    """The parts, largest components first. Isolated items belong to none."""
    order, sizes = metric.components()
    if len(sizes) > 1:
        order = order[np.argsort(-np.repeat(sizes, sizes), kind="stable")]
        sizes = -np.sort(-sizes)
    whole = ComponentGroup(metric.take(order), order, sizes)
    larger = [int((sizes > limit).sum()) for limit in BUNDLE_LIMITS]
    cuts, bounds = sorted({*range(larger[0]), *larger, 0}), whole.bounds
    parts = []
    for first, last in pairwise(cuts):
        span = slice(int(bounds[first]), int(bounds[last]))
        parts.append(ComponentGroup(whole.distances.take(span), order[span], sizes[first:last]))
    return parts


def count_components(size: int, parts: list[ComponentGroup]) -> int:
    return size + sum(len(part.sizes) - len(part.members) for part in parts)
