"""Shortest paths in a graph."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mdscli.data import Array, Graph, simple_graph
from mdscli.dissimilarities import search
from mdscli.dissimilarities.base import FLOAT32_RANGE, SMALL, Distances, Edges, Spacing, round_off, unknown
from mdscli.dissimilarities.search import BATCH, Adjacency, Heap
from mdscli.errors import DataError

WIDEST_SPAN = 1e15  # of the edge lengths
SAMPLED_EDGES = 4096
SHORT_SHARE = 0.05  # A few very short edges hardly move the stress, but this share of them is structure.
# Each type holds the counts of hops below its limit exactly. The largest integer stands for an unknown one.
HOP_TYPES = {2**8 - 1: np.uint8, 2**16 - 1: np.uint16, 2**24: np.float32, np.inf: np.float64}


class Clusters(NamedTuple):
    order: Array  # of the vertices, cluster after cluster
    sizes: Array
    depths: Array  # each vertex's hops from the first of its cluster


def _dijkstra(graph: Adjacency, sources: Array, distances: Array) -> Array:
    """Lower `distances` as `search.dijkstra` does, and list the vertices that came nearer."""
    room = len(graph.neighbours) + 3
    heap = Heap(np.empty(room, distances.dtype), np.empty(room, np.uint32))
    order = np.empty(len(distances), np.uint32)
    reached = search.dijkstra(graph, sources, distances, heap, order)
    return order[:reached]


@dataclass(eq=False)
class GraphDistances(Distances):
    """The shortest paths of a graph, whose edges are stored as in `Edges`."""

    starts: Array  # uint32
    neighbours: Array  # uint32
    lengths: Array | None  # float64; None where all are 1
    unit: float = 1.0
    precise: bool = False

    def __post_init__(self) -> None:
        self.size = len(self.starts) - 1

    @classmethod
    def from_graph(cls, graph: Graph, unit: float = 1.0, precise: bool = False) -> Self:
        """The unit becomes the longest edge."""
        precise = precise or len(graph) <= SMALL
        starts = np.bincount(graph.edges.ravel(), minlength=len(graph) + 1).cumsum(dtype=np.uint32)
        neighbours = np.empty(graph.edges.size, np.uint32)
        edge_of = np.empty(0 if graph.lengths is None else len(neighbours), np.uint32)
        search.fill_adjacency(np.ascontiguousarray(graph.edges, np.int32), starts, neighbours, edge_of)
        if graph.lengths is None or not len(graph.lengths):
            return cls(starts, neighbours, None, unit, precise)
        longest = float(graph.lengths.max()) or 1.0
        shortest = graph.lengths.min(where=graph.lengths > 0, initial=longest)
        if shortest < longest / WIDEST_SPAN:
            raise DataError(
                f"{graph.name}: its lengths run from {shortest:g} to {longest:g}, too far apart to draw;"
                " drop the longest edges, or make the shortest 0"
            )
        lengths = round_off(graph.lengths / longest)
        are_equal = lengths.min() == 1
        return cls(starts, neighbours, None if are_equal else lengths[edge_of], unit * longest, precise)

    @cached_property
    def dtype(self) -> np.dtype:  # type: ignore[override]
        """The narrowest type that holds every distance well."""
        if self.lengths is None:
            most_hops = min(self.size - 1, 2 * self.reach)
            return np.dtype(next(kind for limit, kind in HOP_TYPES.items() if most_hops < limit))
        if self.precise:
            return np.dtype(np.float64)
        short = np.quantile(self.lengths[:: 1 + len(self.lengths) // SAMPLED_EDGES], SHORT_SHARE)
        return np.dtype(np.float32 if self.reach < short * FLOAT32_RANGE else np.float64)

    @cached_property
    def reach(self) -> float:
        """The longest distance from the first vertex of any component. None is over twice as long."""
        if self.lengths is None:
            return float(self._clusters(self.size + 1).depths.max(initial=0))
        distances = np.full(self.size, np.inf)
        _dijkstra(self.adjacency_in(distances.dtype), np.arange(self.size, dtype=np.uint32), distances)
        return float(distances.max(initial=0))

    def adjacency_in(self, dtype: np.dtype) -> Adjacency:
        """Return the graph for searches that find distances of this type."""
        lengths = np.empty(0) if self.lengths is None else self.lengths
        return Adjacency(self.starts, self.neighbours, lengths.astype(dtype, copy=False))

    @cached_property
    def adjacency(self) -> Adjacency:
        return self.adjacency_in(self.dtype)

    def _unknowns(self, *shape: int) -> Array:
        return np.full(shape, unknown(self.dtype), self.dtype)

    def from_sources(self, sources: Array) -> Array:
        sources = np.ascontiguousarray(sources, np.uint32)
        distances = self._unknowns(self.size, BATCH)
        is_stale = np.zeros(self.size, np.uint8)
        search.relax_batch(self.adjacency, sources, self._outward_from(sources), distances, is_stale)
        return distances

    def _outward_from(self, sources: Array) -> Array:
        """List the vertices that some sources reach, nearest first.

        Where edges have lengths, hops would not do: a hub with long edges is one hop from everywhere.
        """
        if self.lengths is not None:
            return _dijkstra(self.adjacency, sources, self._unknowns(self.size))
        order = np.empty(self.size + BATCH, np.uint32)
        reached = search.breadth_first(self.adjacency, sources, np.zeros(self.size, np.uint8), order)
        return order[:reached]

    def from_source(self, source: int, ceiling: Array | None = None) -> Array:
        distances = self._unknowns(self.size) if ceiling is None else ceiling
        if self.lengths is None:
            search.count_hops(self.adjacency, int(source), distances, np.empty(self.size, np.uint32))
        else:
            _dijkstra(self.adjacency, np.array([source], np.uint32), distances)
        return distances

    def _clusters(self, size: int) -> Clusters:
        order = np.empty(self.size, np.uint32)
        depths = np.full(self.size, -1, np.int32)
        is_first = np.zeros(self.size, bool)
        search.cluster(self.starts, self.neighbours, size, order, depths, is_first)
        return Clusters(order, np.diff(np.flatnonzero(is_first), append=self.size), depths)

    @cached_property
    def source_order(self) -> Array:
        return self._clusters(BATCH).order

    def components(self) -> tuple[Array, Array]:
        """The order is breadth-first, which also keeps neighbours close in memory."""
        order, sizes, _ = self._clusters(self.size + 1)
        return order, sizes

    def take(self, members: Array | slice) -> Self:
        if isinstance(members, slice):
            starts = self.starts[members.start : members.stop + 1]
            edges: Array | slice = slice(starts[0], starts[-1])
            starts = starts - starts[0]
            neighbours = self.neighbours[edges] - np.uint32(members.start)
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

    def shortest_edges(self) -> Array:
        """Return the shortest positive edge of each vertex that has any edges."""
        first_edges = self.starts[:-1][np.diff(self.starts) > 0].astype(int)
        if self.lengths is None:
            return np.ones(len(first_edges))
        positive = np.where(self.lengths > 0, self.lengths, self.lengths.max())
        return np.minimum.reduceat(positive, first_edges)

    @cached_property
    def spacing(self) -> Spacing:
        if self.lengths is None or not self.lengths.any():
            return Spacing(1.0, 1.0)
        return Spacing(float(np.median(self.shortest_edges())), float(self.lengths.mean()))

    def near_distances(self) -> Array:
        if self.lengths is None or not self.lengths.any():
            return np.ones(1)
        return self.lengths[self.lengths > 0]

    def edges(self) -> Edges:
        return Edges(self.starts, self.neighbours, self.lengths)

    def merge_duplicates(self) -> tuple[Self, Array] | None:
        if self.lengths is None or self.lengths.all():
            return None
        tails = self.edges().tails()
        heads = self.neighbours
        is_zero = self.lengths == 0
        group = groups_joined_by(self.size, tails[is_zero], heads[is_zero])
        merged = simple_graph(np.arange(group.max() + 1), group[tails], group[heads], self.lengths)
        return self.from_graph(merged, self.unit, self.precise), group


def groups_joined_by(size: int, first: Array, second: Array) -> Array:
    """Return the number of each item's component, in the graph of the given pairs."""
    order, sizes = GraphDistances.from_graph(simple_graph(np.arange(size), first, second)).components()
    group = np.empty(size, np.int64)
    group[order] = np.repeat(np.arange(len(sizes)), sizes)
    return group
