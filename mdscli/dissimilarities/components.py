"""From an input to its distances, and from those to groups of components that share no distance."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mdscli.data import Array, DistanceTable, Graph, Input
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.graph import GraphDistances
from mdscli.dissimilarities.table import TableDistances
from mdscli.errors import DataError, quoted
from mdscli.observer import Observer

BUNDLE_LIMITS = (256, 128, 64, 32, 1)  # Components between two of these sizes are worked on together.
# Up to these sizes, Python's share of a component's fit still outweighs the kernels'. But a fit of its own is
# a little better, so such components are bundled only where there are many.
FURTHER_LIMITS = (512, 384)
MANY_COMPONENTS = 16


def distances_of(
    source: Input, precise: bool = False, threads: int = 1, observer: Observer | None = None
) -> Distances:
    """Return the distances of an input. With `precise`, they are float64 at any size.

    This is quick, unless the whole table must be found first. The threads and the observer serve that work.
    """
    if isinstance(source, Graph):
        return GraphDistances.from_graph(source, precise=precise)
    plain: Distances
    if isinstance(source, DistanceTable):
        plain = TableDistances.from_table(source.distances, precise)
        may_have_gaps = False
    else:
        from mdscli.dissimilarities.points import PointDistances  # The metrics would delay every other start.

        plain = PointDistances.from_points(source, precise)
        may_have_gaps = plain.may_have_gaps()
    if not (source.stepacross or source.correction or may_have_gaps):
        return plain
    from mdscli.dissimilarities.adjusted import adjusted_distances  # Few runs need it.

    return adjusted_distances(source, plain, threads, observer or Observer())


@dataclass(eq=False)
class Components:
    """Items that are stored component by component, with the arithmetic that treats each one apart."""

    members: Array  # positions in the whole input
    sizes: Array  # of the components, never rising

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def is_bundle(self) -> bool:
        return len(self.sizes) > 1

    @property
    def bounds(self) -> Array:
        """Where each component starts among the members, and where the last one ends."""
        return np.concatenate([[0], self.sizes.cumsum()])

    @property
    def pair_count(self) -> int:
        return int((self.sizes * (self.sizes - 1) // 2).sum())

    def sum_by_component(self, values: Array) -> Array:
        """Turn a row for each item into a row for each component."""
        return np.add.reduceat(values, self.bounds[:-1])

    def spread(self, values: Array) -> Array:
        """Turn a row for each component into a row for each item."""
        return np.repeat(values, self.sizes, axis=0)

    def centred(self, coordinates: Array) -> Array:
        """Move the mean of each component to the origin."""
        return coordinates - self.spread(self.sum_by_component(coordinates) / self.sizes[:, None])

    def runs(self, capacity: int) -> Iterator[slice]:
        """Yield consecutive whole components, at most `capacity` items at a time unless one has more."""
        bounds = self.bounds
        first = 0
        while first < len(self.sizes):
            last = max(first + 1, int(bounds.searchsorted(bounds[first] + capacity, "right")) - 1)
            yield slice(int(bounds[first]), int(bounds[last]))
            first = last


@dataclass(eq=False)
class ComponentGroup(Components):
    """One component with its distances, or a bundle of small ones, which then cost no more than one."""

    distances: Distances

    @classmethod
    def whole(cls, distances: Distances) -> Self:
        """Make the group of all items, which must be connected."""
        return cls(np.arange(distances.size), np.array([distances.size]), distances)

    def _select(self, items: Array | slice, sizes: Array) -> "ComponentGroup":
        return ComponentGroup(self.members[items], sizes, self.distances.take(items))

    def between(self, first: int, last: int) -> "ComponentGroup":
        """Return the components from number `first` up to, but not including, number `last`."""
        start = int(self.sizes[:first].sum())
        sizes = self.sizes[first:last]
        return self._select(slice(start, start + int(sizes.sum())), sizes)

    def taken_apart(self, alone: Array) -> list["ComponentGroup"]:
        """Make a group of each component for which `alone` is true, and one of all the others."""
        if not self.is_bundle or not alone.any():
            return [self]
        groups = [self.between(number, number + 1) for number in np.flatnonzero(alone).tolist()]
        if not alone.all():
            groups.append(self._select(np.flatnonzero(~self.spread(alone)), self.sizes[~alone]))
        return groups


def split(distances: Distances) -> list[ComponentGroup]:
    """Divide the items into groups, largest components first. Isolated items belong to none."""
    order, sizes = distances.components()
    if len(sizes) > 1:
        order = order[np.argsort(-np.repeat(sizes, sizes), kind="stable")]
        sizes = -np.sort(-sizes)
    whole = ComponentGroup(order, sizes, distances.take(order))
    are_many = ((sizes > BUNDLE_LIMITS[0]) & (sizes <= FURTHER_LIMITS[0])).sum() >= MANY_COMPONENTS
    limits = FURTHER_LIMITS + BUNDLE_LIMITS if are_many else BUNDLE_LIMITS
    counts_above = [int((sizes > limit).sum()) for limit in limits]
    cuts = sorted({0, *range(counts_above[0]), *counts_above})
    return [whole.between(first, last) for first, last in pairwise(cuts)]


def count_components(size: int, groups: list[ComponentGroup]) -> int:
    """Count the components of `size` items, isolated ones included."""
    return size + sum(len(group.sizes) - group.size for group in groups)


def require_connected(groups: list[ComponentGroup], ids: Array, name: str, model: str) -> None:
    """Refuse several components, for a model that cannot fit them apart and set them side by side."""
    joined = np.zeros(len(ids), bool)
    joined[groups[0].members[: groups[0].sizes[0]] if groups else 0] = True
    if not joined.all():
        raise DataError(
            f"{name}: no chain of known distances joins {quoted(ids[joined.argmin()])} to"
            f" {quoted(ids[joined.argmax()])}, and {model} needs one; fit each group alone"
        )
