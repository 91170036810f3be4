"""Graph searches over CSR arrays. Indices are unsigned, which spares numba's test for negative ones."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel

BATCH = 64  # sources searched at once, one to a vector lane
EDGES_AHEAD = 8  # A sweep prefetches the edges of the vertex that is this many steps away.


class Adjacency(NamedTuple):
    """A graph as the searches read it."""

    starts: Array  # The edges of vertex v lie at starts[v] : starts[v + 1].
    neighbours: Array
    lengths: Array  # of the type of the distances; empty where all are 1


class Heap(NamedTuple):
    """A binary heap whose root is at 1. It needs room for every edge, and three more."""

    keys: Array
    vertices: Array


@kernel
def fill_adjacency(edges: Array, starts: Array, neighbours: Array, edge_of: Array) -> None:
    """Sort both directions of each edge by counting. `starts` comes holding each row's end."""
    for edge in range(len(edges) - 1, -1, -1):
        for end in range(2):
            vertex = edges[edge, end]
            starts[vertex] -= 1
            neighbours[starts[vertex]] = edges[edge, 1 - end]
            if len(edge_of):
                edge_of[starts[vertex]] = edge


@kernel
def cluster(
    starts: Array, neighbours: Array, size: int, order: Array, depths: Array, is_first: Array
) -> None:
    """Order the vertices by searches from each one not yet seen, none running past a multiple of `size`.

    `is_first` marks where each search began. With no limit on the size, those are the components. `depths`
    comes negative, and gets each vertex's hops from where its search began.
    """
    tail = 0
    for seed in range(len(order)):
        if depths[seed] >= 0:
            continue
        order[tail] = seed
        depths[seed] = 0
        is_first[tail] = True
        head = tail
        limit = (tail // size + 1) * size
        tail += 1
        while head < tail < limit:
            vertex = order[head]
            head += 1
            for edge in range(starts[vertex], starts[vertex + 1]):
                neighbour = neighbours[edge]
                if depths[neighbour] < 0 and tail < limit:
                    order[tail] = neighbour
                    depths[neighbour] = depths[vertex] + 1
                    tail += 1


@kernel
def count_hops(graph: Adjacency, source: int, distances: Array, queue: Array) -> None:
    """Lower `distances` to the hops from `source`, searching only where that helps."""
    starts, neighbours, _ = graph
    distances[source] = 0
    queue[0] = source
    head = np.uint64(0)
    tail = np.uint64(1)
    while head < tail:
        vertex = queue[head]
        head += np.uint64(1)
        offered = distances[vertex] + 1
        for edge in range(starts[vertex], starts[vertex + 1]):
            neighbour = neighbours[edge]
            if offered < distances[neighbour]:
                distances[neighbour] = offered
                queue[tail] = neighbour
                tail += np.uint64(1)


@inline
def _put(heap: Heap, place: int, key: float, vertex: int) -> None:
    heap.keys[np.uint64(place)] = key
    heap.vertices[np.uint64(place)] = vertex


@inline
def _move_entry(heap: Heap, place: int, goal: int) -> None:
    _put(heap, goal, heap.keys[np.uint64(place)], heap.vertices[np.uint64(place)])


@inline
def _push(heap: Heap, size: int, key: float, vertex: int) -> None:
    """Add an entry to a heap that has `size` so far."""
    place = size + 1
    while place > 1 and heap.keys[np.uint64(place // 2)] > key:
        _move_entry(heap, place // 2, place)
        place //= 2
    _put(heap, place, key, vertex)


@inline
def _drop_root(heap: Heap, size: int) -> None:
    """Take the least entry off a heap that has `size` so far."""
    keys, vertices = heap
    last_key = keys[size]
    last_vertex = vertices[size]
    keys[size] = np.inf  # Now a child without a sibling needs no test.
    place = 1
    while 2 * place < size:
        child = 2 * place + (keys[np.uint64(2 * place + 1)] < keys[np.uint64(2 * place)])
        if keys[np.uint64(child)] >= last_key:
            break
        _move_entry(heap, child, place)
        place = child
    _put(heap, place, last_key, last_vertex)


@kernel
def dijkstra(graph: Adjacency, sources: Array, distances: Array, heap: Heap, order: Array) -> int:
    """Lower `distances` to those from the first source, and from each other that is still unknown by then.

    The vertices that come nearer are listed in `order`, nearest first. Return how many they are.
    """
    starts, neighbours, lengths = graph
    reached = 0
    for number, source in enumerate(sources):
        if number and distances[source] < np.inf:
            continue
        distances[source] = 0
        _put(heap, 1, 0, source)
        size = 1
        while size:
            key = heap.keys[1]
            vertex = heap.vertices[1]
            _drop_root(heap, size)
            size -= 1
            if key > distances[vertex]:
                continue
            order[reached] = vertex
            reached += 1
            for edge in range(starts[vertex], starts[vertex + 1]):
                neighbour = neighbours[edge]
                offered = key + lengths[edge]
                if offered < distances[neighbour]:
                    distances[neighbour] = offered
                    _push(heap, size, offered, neighbour)
                    size += 1
    return reached


@kernel
def breadth_first(graph: Adjacency, sources: Array, is_seen: Array, order: Array) -> int:
    """List the vertices by their hops from the nearest source, and return how many can be reached.

    `order` needs room for the sources, and for every vertex.
    """
    starts, neighbours, _ = graph
    for tail, source in enumerate(sources):
        order[tail] = source
        is_seen[source] = 1
    head = 0
    tail = len(sources)
    while head < tail:
        vertex = order[np.uint64(head)]
        head += 1
        for edge in range(starts[vertex], starts[vertex + 1]):
            neighbour = neighbours[edge]
            order[np.uint64(tail)] = neighbour  # It is stored regardless, since a branch would mispredict.
            tail += is_seen[neighbour] == 0
            is_seen[neighbour] = 1
    return tail


@kernel
def relax_batch(graph: Adjacency, sources: Array, order: Array, distances: Array, is_stale: Array) -> None:
    """Find the shortest paths from up to BATCH sources, relaxing all of a vertex's lanes at once.

    Paths from nearby sources run mostly outward from them, so a few sweeps in that `order` and back
    settle everything. `distances` comes filled with its type's largest value.
    """
    starts, neighbours, lengths = graph
    for lane, source in enumerate(sources):
        distances[source, lane] = 0
        is_stale[source] = 1
    position = 0
    step = 1
    is_busy = True
    while is_busy:
        is_busy = False
        for _ in range(len(order)):
            vertex = order[np.uint64(position)]
            position += step
            if not is_stale[vertex]:
                continue
            is_stale[vertex] = 0
            is_busy = True
            here = simd.load(distances, vertex * BATCH, BATCH)
            for edge in range(starts[vertex], starts[vertex + 1]):
                neighbour = neighbours[edge]
                known = simd.load(distances, neighbour * BATCH, BATCH)
                offered = simd.saturating_add(here, lengths[edge] if len(lengths) else 1)
                is_stale[neighbour] |= simd.any_lane(offered < known)
                simd.store(distances, neighbour * BATCH, simd.minimum(offered, known))
        step = -step
        position += step


@inline
def step_of_sweep(graph: Adjacency, order: Array, step: int, rows_ahead: int) -> tuple[int, int]:
    """Return this step's vertex and the one `rows_ahead` steps later, and prefetch some coming edges.

    Negative steps run backward through `order`, and the others forward.
    """
    starts, neighbours, _ = graph
    last = len(order) - 1
    coming = order[np.uint64(min(abs(step + EDGES_AHEAD), last))]
    simd.prefetch(neighbours, starts[coming])
    later = order[np.uint64(min(abs(step + rows_ahead), last))]
    return order[np.uint64(abs(step))], later
