"""Shortest paths in a graph."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from mdscli.data import Array, Graph, simple_graph
from mdscli.dissimilarities import search
from mdscli.dissimilarities.base import FLOAT32_RANGE, SMALL, Distances, Edges, Spacing, round_off, unknown
from mdscli.errors import DataError
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

SETTLED = 0.0015  # sweeping ends when it shortens paths by, on average, less than this share
MAX_SWEEPS = 64
WIDEST_SPAN = 1e15  # of the edge lengths

_directions_lock = threading.Lock()


def mean_log(distances: Array) -> float:
    """Return the mean logarithm of the positive, known distances, which no far outlier decides."""
    known = distances[(distances > 0) & (distances < unknown(distances.dtype))]
    return float(np.log(known, dtype=np.float32).sum(dtype=float)) / max(1, len(known))


def _ascending(distances: Array) -> Array:
    """Return the order that sorts distances. numpy's stable sort is a quick radix sort for short integers."""
    return np.argsort(distances, stable=distances.itemsize <= 2).astype(np.uint32)


@dataclass
class GraphDistances(Distances):
    starts: Array  # CSR, uint32
    neighbours: Array
    lengths: Array | None  # float64; None where all are 1
    unit: float = 1.0
    precise: bool = False

    def __post_init__(self) -> None:
        self.size = len(self.starts) - 1

    @classmethod
    def from_graph(cls, graph: Graph, unit: float = 1.0, precise: bool = False) -> Self:
        starts = np.bincount(graph.edges.ravel(), minlength=len(graph) + 1).cumsum(dtype=np.uint32)
        neighbours = np.empty(graph.edges.size, np.uint32)
        lengths, precise = graph.lengths, precise or len(graph) <= SMALL
        edge_of = np.empty(0 if lengths is None else len(neighbours), np.uint32)
        search.fill_adjacency(np.ascontiguousarray(graph.edges, np.int32), starts, neighbours, edge_of)
        if lengths is None or not len(lengths):
            return cls(starts, neighbours, None, unit, precise)
        longest = float(lengths.max()) or 1.0
        if (shortest := lengths.min(where=lengths > 0, initial=longest)) < longest / WIDEST_SPAN:
            raise DataError(
                f"{graph.name}: its lengths run from {shortest:g} to {longest:g}, too far apart to draw;"
                " drop the longest edges, or make the shortest 0"
            )
        lengths = round_off(lengths / longest)
        return cls(
            starts, neighbours, None if lengths.min() == 1 else lengths[edge_of], unit * longest, precise
        )

    @cached_property
    def dtype(self) -> np.dtype:  # type: ignore[override]
        """The narrowest type that holds every distance well."""
        if self.lengths is None:
            longest = min(self.size - 1, 2 * self.reach)
            return np.dtype(
                "u1" if longest < 255 else "u2" if longest < 65535 else "f4" if longest < 2**24 else "f8"
            )
        if self.precise:
            return np.dtype(np.float64)
        # A few very short edges hardly move the stress, but a whole class of them is structure.
        short = np.quantile(self.lengths[:: 1 + len(self.lengths) // 4096], 0.05)
        return np.dtype("f4" if self.reach < short * FLOAT32_RANGE else "f8")

    @cached_property
    def reach(self) -> float:
        """No distance is longer than twice this."""
        return float(self._cluster(self.size + 1)[2].max(initial=0))

    @cached_property
    def typed_lengths(self) -> Array:
        return (
            np.empty(0, self.dtype) if self.lengths is None else self.lengths.astype(self.dtype, copy=False)
        )

    def from_sources(self, sources: Array) -> Array:
        distances = np.full((self.size, search.BATCH), unknown(self.dtype), self.dtype)
        scratch = np.empty(self.size + search.BATCH, np.uint32), np.zeros(self.size, np.uint8)
        sources = np.ascontiguousarray(sources, np.uint32)
        search.relax_batch(self.starts, self.neighbours, self.typed_lengths, sources, distances, *scratch)
        return distances

    def from_source(self, source: int, ceiling: Array | None = None) -> Array:
        distances = np.full(self.size, unknown(self.dtype), self.dtype) if ceiling is None else ceiling
        if self.lengths is None:
            search.count_hops(
                self.starts, self.neighbours, int(source), distances, np.empty(self.size, np.uint32)
            )
        else:
            heap = (np.empty(len(self.neighbours) + 3, dtype) for dtype in (self.dtype, np.uint32))
            search.dijkstra(self.starts, self.neighbours, self.typed_lengths, int(source), distances, *heap)
        return distances

    @cached_property
    def _directions(self) -> tuple[list[Array], Array]:
        """The orders that have been found, and each vertex's distance from the nearest of their roots."""
        return [], np.full(self.size, unknown(self.dtype), self.dtype)

    def direction(self, number: int) -> Array:
        """Return the vertices by distance from a root. Each root is the farthest from those before."""
        with _directions_lock:
            orders, nearest = self._directions
            while number >= len(orders):
                distances = self.from_source(int(nearest.argmax()) if orders else self.size - 1)
                np.minimum(nearest, distances, out=nearest)
                orders.append(_ascending(distances))
            return orders[number]

    def from_scattered(self, sources: Array, out: Array, threads: int, observer: Observer) -> None:
        """Sweep in one direction after another, as sweeps.py explains."""
        out.fill(unknown(self.dtype))
        lanes = np.arange(len(sources))
        out[lanes // search.BATCH, sources, lanes % search.BATCH] = 0
        sample = out[:, : self.size : 1 + self.size // 256]
        before = np.inf
        for number in range(MAX_SWEEPS):
            sweep = partial(self._sweep, order=self.direction(number))
            for _ in map_threads(sweep, out, threads):
                observer.check("distances", number, max(8, number + 2))
            after = mean_log(sample)
            if number and before - after <= SETTLED:
                break
            before = after

    def _sweep(self, distances: Array, order: Array) -> None:
        search.sweep_batch(self.starts, self.neighbours, self.typed_lengths, distances, order)

    def _cluster(self, size: int) -> tuple[Array, Array, Array]:
        """An order of the vertices, the sizes of its clusters, and the depth of each vertex in its own."""
        order, first = np.empty(self.size, np.uint32), np.zeros(self.size, bool)
        depths = np.full(self.size, -1.0)
        lengths = np.empty(0) if self.lengths is None else self.lengths
        search.cluster(self.starts, self.neighbours, lengths, size, order, depths, first)
        return order, np.diff(np.flatnonzero(first), append=self.size), depths

    @cached_property
    def source_order(self) -> Array:
        return self._cluster(search.BATCH)[0]

    def components(self) -> tuple[Array, Array]:
        """Breadth-first order, which also keeps neighbours close in memory."""
        return self._cluster(self.size + 1)[:2]

    def take(self, members: Array | slice) -> Self:
        if isinstance(members, slice):
            starts = self.starts[members.start : members.stop + 1]
            edges: Array | slice = slice(starts[0], starts[-1])
            starts, neighbours = starts - starts[0], self.neighbours[edges] - np.uint32(members.start)
        else:
            degrees = np.diff(self.starts)[members]
            starts = np.concatenate([[0], degrees]).cumsum().astype(np.uint32)
            shifts = np.repeat(self.starts[members] - starts[:-1], degrees)
            edges = shifts + np.arange(starts[-1], dtype=np.uint32)
            renamed = np.empty(self.size, np.uint32)
            renamed[members] = np.arange(len(members))
            neighbours = renamed[self.neighbours[edges]]
        lengths = None if self.lengths is None else self.lengths[edges]
        return replace(self, starts=starts, neighbours=neighbours, lengths=lengths)

    @cached_property
    def spacing(self) -> Spacing:
        if self.lengths is None or not self.lengths.any():
            return Spacing(1.0, 1.0)
        positive = np.where(self.lengths > 0, self.lengths, self.lengths.max())
        nearest = np.minimum.reduceat(positive, self.starts[:-1][np.diff(self.starts) > 0].astype(int))
        return Spacing(float(np.median(nearest)), float(self.lengths.mean()))

    def near_distances(self) -> Array:
        if self.lengths is None or not self.lengths.any():
            return np.ones(1)
        return self.lengths[self.lengths > 0]

    def edges(self) -> Edges:
        return Edges(self.starts, self.neighbours, self.lengths)

    def tails(self) -> Array:
        """Return the vertex at the other end from each of `neighbours`."""
        return self.edges().tails()

    def merge_duplicates(self) -> tuple[Self, Array] | None:
        if self.lengths is None or self.lengths.all():
            return None
        tails, heads, zero = self.tails(), self.neighbours, self.lengths == 0
        group = groups_joined_by(self.size, tails[zero], heads[zero])
        merged = simple_graph(np.arange(group.max() + 1), group[tails], group[heads], self.lengths)
        return self.from_graph(merged, self.unit, self.precise), group


def groups_joined_by(size: int, first: Array, second: Array) -> Array:
    """Each item's component number, in the graph of the given pairs."""
    order, sizes = GraphDistances.from_graph(simple_graph(np.arange(size), first, second)).components()
    group = np.empty(size, np.int64)
    group[order] = np.repeat(np.arange(len(sizes)), sizes)
    return group
