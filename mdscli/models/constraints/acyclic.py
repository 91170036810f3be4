"""Choose the edges of a directed graph that can all point one way, and put its vertices in their order."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel

SINK, SOURCE = 0, 1  # the first two buckets; the others go by out-degree less in-degree
REMOVED = -1


class Adjacency(NamedTuple):
    """The neighbours of vertex v lie at starts[v] : starts[v + 1]."""

    starts: Array
    neighbours: Array

    @classmethod
    def from_edges(cls, size: int, tails: Array, heads: Array) -> "Adjacency":
        starts = np.bincount(tails + 1, minlength=size + 1).cumsum()
        return cls(starts, heads[np.argsort(tails, kind="stable")].astype(np.int64))


class Buckets(NamedTuple):
    """A doubly linked list of vertices for each bucket. Bucket b's list hangs from entry size + b."""

    following: Array
    preceding: Array
    bucket: Array  # of each vertex
    out_degrees: Array  # among the vertices that remain
    in_degrees: Array
    middle: int  # the bucket of the vertices whose two degrees are equal


@inline
def _is_empty(buckets: Buckets, bucket: int) -> bool:
    head = len(buckets.bucket) + bucket
    return buckets.following[head] == head


@inline
def _unlink(buckets: Buckets, vertex: int) -> None:
    buckets.following[buckets.preceding[vertex]] = buckets.following[vertex]
    buckets.preceding[buckets.following[vertex]] = buckets.preceding[vertex]
    buckets.bucket[vertex] = REMOVED


@inline
def _link(buckets: Buckets, vertex: int) -> int:
    """Put a vertex in the bucket that its degrees call for, and return that bucket."""
    bucket = buckets.middle + buckets.out_degrees[vertex] - buckets.in_degrees[vertex]
    if buckets.out_degrees[vertex] == 0:
        bucket = SINK
    elif buckets.in_degrees[vertex] == 0:
        bucket = SOURCE
    head = len(buckets.bucket) + bucket
    buckets.following[vertex] = buckets.following[head]
    buckets.preceding[vertex] = head
    buckets.preceding[buckets.following[head]] = vertex
    buckets.following[head] = vertex
    buckets.bucket[vertex] = bucket
    return bucket


@inline
def _release(buckets: Buckets, vertex: int, adjacency: Adjacency, degrees: Array) -> int:
    """Take one from the `degrees` of a removed vertex's neighbours. Return the highest bucket of those."""
    highest = 0
    for edge in range(adjacency.starts[vertex], adjacency.starts[vertex + 1]):
        neighbour = adjacency.neighbours[edge]
        if buckets.bucket[neighbour] != REMOVED:
            _unlink(buckets, neighbour)
            degrees[neighbour] -= 1
            highest = max(highest, _link(buckets, neighbour))
    return highest


@kernel
def _rank_greedily(outward: Adjacency, inward: Adjacency, buckets: Buckets, ranks: Array) -> None:
    size = len(ranks)
    highest = 0
    for vertex in range(size):
        highest = max(highest, _link(buckets, vertex))
    first = 0
    last = size - 1
    while first <= last:
        if not _is_empty(buckets, SINK):
            vertex = buckets.following[size + SINK]
            ranks[vertex] = last
            last -= 1
        else:
            while highest > SOURCE and _is_empty(buckets, highest):
                highest -= 1
            bucket = highest if _is_empty(buckets, SOURCE) else SOURCE
            vertex = buckets.following[size + bucket]
            ranks[vertex] = first
            first += 1
        _unlink(buckets, vertex)
        highest = max(highest, _release(buckets, vertex, outward, buckets.in_degrees))
        highest = max(highest, _release(buckets, vertex, inward, buckets.out_degrees))


def greedy_ranks(size: int, tails: Array, heads: Array) -> Array:
    """Rank the vertices so that few edges run backward, and none if the graph is acyclic.

    This is the heuristic of Eades, Lin and Smyth (1993). Sinks go last, sources first, and where there is
    neither, the vertex whose out-degree most exceeds its in-degree goes first.
    """
    outward = Adjacency.from_edges(size, tails, heads)
    inward = Adjacency.from_edges(size, heads, tails)
    out_degrees = np.diff(outward.starts)
    in_degrees = np.diff(inward.starts)
    middle = SOURCE + 1 + int(in_degrees.max(initial=0))
    entries = size + middle + int(out_degrees.max(initial=0)) + 1
    buckets = Buckets(
        np.arange(entries), np.arange(entries), np.empty(size, np.int64), out_degrees, in_degrees, middle
    )
    ranks = np.empty(size, np.int64)
    _rank_greedily(outward, inward, buckets, ranks)
    return ranks


def acyclic_edges(size: int, tails: Array, heads: Array) -> Array:
    """Return the positions of all edges but a few that close cycles, each after those into its tail."""
    ranks = greedy_ranks(size, tails, heads)
    kept = np.flatnonzero(ranks[tails] < ranks[heads])
    if len(kept) < len(tails):  # An edge between two strong components closes no cycle, so it must stay.
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        graph = coo_array((np.ones(len(tails), bool), (tails, heads)), (size, size))
        _, strong = connected_components(graph, connection="strong")
        is_inside = strong[tails] == strong[heads]
        ranks = greedy_ranks(size, tails[is_inside], heads[is_inside])
        kept = np.flatnonzero(~is_inside | (ranks[tails] < ranks[heads]))
        ranks = greedy_ranks(size, tails[kept], heads[kept])
    return kept[np.argsort(ranks[tails[kept]], kind="stable")]
