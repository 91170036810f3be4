"""Graph searches over CSR arrays. Indices are unsigned, which spares numba's test for negative ones."""

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel

BATCH = 64  # sources searched at once, one to a vector lane


@kernel
def fill_adjacency(edges: Array, starts: Array, neighbours: Array, edge_of: Array) -> None:
    """Counting sort of both directions of each edge. `starts` comes holding each row's end."""
    for edge in range(len(edges) - 1, -1, -1):
        for end in range(2):
            vertex = edges[edge, end]
            starts[vertex] -= 1
            neighbours[starts[vertex]] = edges[edge, 1 - end]
            if len(edge_of):
                edge_of[starts[vertex]] = edge


@inline
def _grow(starts: Array, neighbours: Array, order: Array, head: int, tail: int, seen: Array) -> int:
    """Finish a breadth-first search whose queue is order[head:tail]. `order` needs one spare element."""
    while head < tail:
        vertex = order[np.uint64(head)]
        head += 1
        for edge in range(starts[vertex], starts[vertex + 1]):
            neighbour = neighbours[edge]
            order[np.uint64(tail)] = neighbour  # stored regardless: a branch here is often mispredicted
            tail += seen[neighbour] == 0
            seen[neighbour] = 1
    return tail


@kernel
def cluster(
    starts: Array, neighbours: Array, lengths: Array, size: int, order: Array, depths: Array, first: Array
) -> None:
    """Order the vertices by searches from each one not yet seen, none running past a multiple of `size`.

    `first` marks where each began; with no limit on size, those are the components. `depths` comes
    negative, and gets the lengths of the paths that the searches took.
    """
    tail = 0
    for seed in range(len(order)):
        if depths[seed] < 0:
            order[tail], depths[seed], first[tail] = seed, 0, True
            head, limit = tail, (tail // size + 1) * size
            tail += 1
            while head < tail < limit:
                vertex = order[head]
                head += 1
                for edge in range(starts[vertex], starts[vertex + 1]):
                    if depths[neighbours[edge]] < 0 and tail < limit:
                        order[tail] = neighbours[edge]
                        depths[order[tail]] = depths[vertex] + (lengths[edge] if len(lengths) else 1)
                        tail += 1


@kernel
def relax_batch(
    starts: Array,
    neighbours: Array,
    lengths: Array,
    sources: Array,
    distances: Array,
    order: Array,
    stale: Array,
) -> None:
    """Shortest paths from up to BATCH sources, relaxing all of a vertex's lanes at once.

    Paths from nearby sources run mostly outward from them, so a few sweeps in that order and back
    settle everything. `distances` comes filled with its type's largest value; no lengths means 1.
    """
    for lane in range(len(sources)):
        distances[sources[lane], lane], order[lane], stale[sources[lane]] = 0, sources[lane], 1
    reached = _grow(starts, neighbours, order, 0, len(sources), stale)
    position, step, busy = 0, 1, True
    while busy:
        busy = False
        for _ in range(reached):
            vertex = order[np.uint64(position)]
            position += step
            if not stale[vertex]:
                continue
            stale[vertex], busy = 0, True
            here = simd.load(distances, vertex * BATCH, BATCH)
            for edge in range(starts[vertex], starts[vertex + 1]):
                neighbour = neighbours[edge]
                known = simd.load(distances, neighbour * BATCH, BATCH)
                offered = simd.saturating_add(here, lengths[edge] if len(lengths) else 1)
                stale[neighbour] |= simd.any_lane(offered < known)
                simd.store(distances, neighbour * BATCH, simd.minimum(offered, known))
        step = -step
        position += step


@kernel
def count_hops(starts: Array, neighbours: Array, source: int, distances: Array, queue: Array) -> None:
    """Lower `distances` to the hops from `source`, searching only where that helps."""
    distances[source], queue[0], head, tail = 0, source, np.uint64(0), np.uint64(1)
    while head < tail:
        vertex = queue[head]
        head += np.uint64(1)
        offered = distances[vertex] + 1
        for edge in range(starts[vertex], starts[vertex + 1]):
            neighbour = neighbours[edge]
            if offered < distances[neighbour]:
                distances[neighbour], queue[tail] = offered, neighbour
                tail += np.uint64(1)


@inline
def _move_entry(keys: Array, heap: Array, source: int, goal: int) -> None:
    keys[np.uint64(goal)], heap[np.uint64(goal)] = keys[np.uint64(source)], heap[np.uint64(source)]


@kernel
def dijkstra(
    starts: Array, neighbours: Array, lengths: Array, source: int, distances: Array, keys: Array, heap: Array
) -> None:
    """Lower `distances` to those from `source`, likewise. The heap needs room for every edge, plus 3."""
    distances[source], keys[1], heap[1], size = 0, 0, source, 1
    while size:
        key, vertex = keys[1], heap[1]
        last_key, last = keys[size], heap[size]
        keys[size], size, at = np.inf, size - 1, 1
        while 2 * at <= size:
            child = 2 * at + (keys[np.uint64(2 * at + 1)] < keys[np.uint64(2 * at)])
            if keys[np.uint64(child)] >= last_key:
                break
            _move_entry(keys, heap, child, at)
            at = child
        keys[at], heap[at] = last_key, last
        if key > distances[vertex]:
            continue
        for edge in range(starts[vertex], starts[vertex + 1]):
            neighbour, offered = neighbours[edge], key + lengths[edge]
            if offered < distances[neighbour]:
                distances[neighbour], size = offered, size + 1
                at = size
                while at > 1 and keys[np.uint64(at // 2)] > offered:
                    _move_entry(keys, heap, at // 2, at)
                    at //= 2
                keys[np.uint64(at)], heap[np.uint64(at)] = offered, neighbour


@kernel
def sweep_batch(starts: Array, neighbours: Array, lengths: Array, distances: Array, order: Array) -> None:
    """Relax BATCH lanes of every vertex, backward through `order` and then forward."""
    last = len(order) - 1
    for step in range(-last, last + 1):
        vertex = order[np.uint64(abs(step))]
        coming = order[np.uint64(min(abs(step + 8), last))]
        simd.prefetch(neighbours, starts[coming])
        for offset in range(0, BATCH, simd.LANES):
            simd.prefetch(distances, order[np.uint64(min(abs(step + 1024), last))] * BATCH + offset)
        best = simd.load(distances, vertex * BATCH, BATCH)
        for edge in range(starts[vertex], starts[vertex + 1]):
            there = simd.load(distances, neighbours[edge] * BATCH, BATCH)
            best = simd.minimum(best, simd.saturating_add(there, lengths[edge] if len(lengths) else 1))
        simd.store(distances, vertex * BATCH, best)
