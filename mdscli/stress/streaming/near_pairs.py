"""Sum the stress of a graph's near pairs exactly.

Under inverse weights a few near pairs can outweigh all the others, and sampled sources would miss them. So
every vertex searches a small ball round itself. A pair is near if either end lies in the other's ball.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Edges
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.streaming.kernels import FIELDS, sum_list

PAIRS_PER_TASK = 1 << 17
# A ball ends just short of the last vertex found. Another search may round that distance differently, even
# in float32, and must still agree that the vertex is outside.
RADIUS_FACTOR = 1 - 1e-5


class Adjacency(NamedTuple):
    starts: Array
    neighbours: Array
    lengths: Array  # empty where all are 1


class Balls(NamedTuple):
    """The nearest vertices of consecutive sources, a row for each. A row starts with its source."""

    vertices: Array
    distances: Array


class NearPairs(NamedTuple):
    sums: Array  # (layouts, FIELDS)
    radii: Array  # a ball holds the vertices that are strictly nearer than its radius
    rim_stress: Array  # (layouts, vertices): relative stress at each ball's rim, a hint of what lies beyond


@inline
def _move_up(vertices: Array, distances: Array, places: Array, at: int, vertex: int, distance: float) -> None:
    """Put a vertex at position `at` of a sorted list, or as far before it as its distance demands."""
    while distances[np.uint64(at - 1)] > distance:
        displaced = vertices[np.uint64(at - 1)]
        vertices[np.uint64(at)] = displaced
        distances[np.uint64(at)] = distances[np.uint64(at - 1)]
        places[displaced] = at + 1
        at -= 1
    vertices[np.uint64(at)] = vertex
    distances[np.uint64(at)] = distance
    places[vertex] = at + 1


@inline
def _search_ball(graph: Adjacency, source: int, vertices: Array, distances: Array, places: Array) -> None:
    """Run Dijkstra's search with a sorted list for its queue, which drops whatever falls off its end.

    `places` holds each listed vertex's position plus one. It comes and goes as zeros.
    """
    starts, neighbours, lengths = graph
    size = len(vertices)
    vertices[0] = source
    distances[0] = 0
    places[source] = 1
    count = 1
    limit = np.inf
    for settled in range(size - 1):
        vertex = vertices[settled]
        if not len(lengths) and count == size:
            break
        first = np.int64(starts[vertex])
        last = np.int64(starts[vertex + 1])
        if last - first > size:
            # Only a hub's shortest edges matter. Where all are equal, each source follows different ones.
            if not len(lengths):
                first += source % (last - first - size + 1)
            last = first + size
        for edge in range(np.uint64(first), np.uint64(last)):
            neighbour = neighbours[edge]
            offered = distances[settled] + (lengths[edge] if len(lengths) else 1.0)
            if offered >= limit:
                continue
            at = places[neighbour] - 1
            if at >= 0:
                if offered >= distances[np.uint64(at)]:
                    continue
            elif count < size:
                at = count
                count += 1
            else:
                at = size - 1
                places[vertices[at]] = 0
            _move_up(vertices, distances, places, at, neighbour, offered)
            if count == size:
                limit = distances[size - 1]
    for vertex in vertices:
        places[vertex] = 0


@kernel
def _search_balls(graph: Adjacency, first_source: int, balls: Balls, places: Array) -> None:
    for row in range(len(balls.vertices)):
        _search_ball(graph, first_source + row, balls.vertices[row], balls.distances[row], places)


@kernel
def _list_pairs(balls: Balls, radii: Array, points: Array, listed: Array, rim_stress: Array) -> int:
    """List the pairs that no earlier source's ball holds, and count them.

    The two rows of `listed` receive their true distances and their squared drawn ones.
    """
    size = balls.vertices.shape[1]
    count = 0
    for row in range(len(balls.vertices)):
        source = balls.vertices[row, 0]
        rim = 0.0
        for at in range(1, size):
            vertex = balls.vertices[row, at]
            d = balls.distances[row, at]
            squared = 0.0
            for axis in range(points.shape[1]):
                squared += (points[source, axis] - points[vertex, axis]) ** 2
            listed[0, np.uint64(count)] = d
            listed[1, np.uint64(count)] = squared
            if (d < radii[source]) & ((vertex > source) | (d >= radii[vertex])):
                count += 1
            if 4 * at >= 3 * size and d > 0:
                rim += (np.sqrt(squared) / d - 1) ** 2
        rim_stress[source] = rim
    return count


def _shortest_edges_first(graph: Edges, ball_size: int) -> Adjacency:
    """Return the graph with the edges of each hub in order of length."""
    if graph.lengths is None:
        return Adjacency(graph.starts, graph.neighbours, np.empty(0))
    degrees = np.diff(graph.starts)
    hubs = np.flatnonzero(degrees > ball_size)
    edges = np.flatnonzero(np.repeat(degrees > ball_size, degrees))
    ordered = edges[np.lexsort((graph.lengths[edges], np.repeat(hubs, degrees[hubs])))]
    adjacency = Adjacency(graph.starts, graph.neighbours.copy(), graph.lengths.copy())
    adjacency.neighbours[edges] = graph.neighbours[ordered]
    adjacency.lengths[edges] = graph.lengths[ordered]
    return adjacency


def sum_near_pairs(
    graph: Edges, layouts: Sequence[Array], ball_size: int, threads: int, observer: Observer
) -> NearPairs:
    """Search `ball_size` vertices, under 256, from each vertex of a connected graph that has more."""
    adjacency = _shortest_edges_first(graph, ball_size)
    size = len(graph.starts) - 1
    step = PAIRS_PER_TASK // ball_size

    def search(first: int) -> Balls:
        shape = min(step, size - first), ball_size
        balls = Balls(np.empty(shape, np.uint32), np.empty(shape))
        _search_balls(adjacency, first, balls, np.zeros(size, np.uint8))
        return balls

    totals = np.zeros((len(layouts), FIELDS))
    radii = np.zeros(size)
    rim_stress = np.empty((len(layouts), size))
    listed = np.zeros((2, PAIRS_PER_TASK + LANES))
    sums = np.empty(FIELDS)
    firsts = range(0, size, step)
    for first, balls in zip(firsts, map_threads(search, firsts, threads), strict=True):
        radii[first : first + step] = balls.distances[:, -1] * RADIUS_FACTOR
        for index, points in enumerate(layouts):
            count = _list_pairs(balls, radii, points, listed, rim_stress[index])
            padded = count + -count % LANES
            listed[0, count:padded] = np.inf
            sum_list(listed[0, :padded], listed[1, :padded], sums)
            totals[index] += sums
        observer.check("stress of near pairs", first, size)
    return NearPairs(totals, radii, rim_stress)
