"""Places to start from for the items that a given layout lacks."""

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances, Edges
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.search import BATCH
from mdscli.native.jit import kernel

NEIGHBOURS = 3  # An item of a table starts amid this many of its nearest.
JITTER = 0.3  # Newcomers with the same neighbours are set apart by this share of a typical drawn step.


def with_newcomers(group: ComponentGroup, given: Array, rng: np.random.Generator) -> Array | None:
    """Put each item whose row is NaN among its neighbours. Return None if all rows are."""
    is_new = np.isnan(given[:, 0])
    if is_new.all():
        return None
    if not is_new.any():
        return given
    points = np.where(is_new[:, None], 0.0, given)
    if (edges := group.distances.edges()) is None:
        step = _place_by_distance(group.distances, points, is_new)
    else:
        step = _typical_edge(edges, given)
        _spread_along_edges(edges.starts, edges.neighbours, points, ~is_new, np.empty(group.size, np.int64))
    # A component with no known item stays one point, which a solver then lays out afresh.
    is_reached = is_new & group.spread(group.sum_by_component(~is_new) > 0)
    points[is_reached] += JITTER * step * rng.standard_normal(points[is_reached].shape)
    return points


def _typical_edge(edges: Edges, given: Array) -> float:
    """Return the mean drawn edge. The layout may be in other units than the graph."""
    drawn = np.linalg.norm(given[edges.tails()] - given[edges.neighbours], axis=1)
    drawn = drawn[drawn > 0]
    return float(drawn.mean()) if len(drawn) else float(np.nanstd(given, axis=0).max() / np.sqrt(len(given)))


@kernel
def _spread_along_edges(
    starts: Array, neighbours: Array, points: Array, is_placed: Array, queue: Array
) -> None:
    """Search outward from the placed vertices, and put each other one amid its placed neighbours."""
    tail = 0
    for vertex in range(len(points)):
        if is_placed[vertex]:
            queue[tail] = vertex
            tail += 1
    head = 0
    while head < tail:
        for edge in range(starts[queue[head]], starts[queue[head] + 1]):
            vertex = neighbours[edge]
            if is_placed[vertex]:
                continue
            count = 0
            for other in range(starts[vertex], starts[vertex + 1]):
                if is_placed[neighbours[other]]:
                    count += 1
                    for axis in range(points.shape[1]):
                        points[vertex, axis] += (
                            points[neighbours[other], axis] - points[vertex, axis]
                        ) / count
            is_placed[vertex] = True
            queue[tail] = vertex
            tail += 1
        head += 1


def _place_by_distance(distances: Distances, points: Array, is_new: Array) -> float:
    """Put each newcomer amid the known items nearest to it, and return how far apart those lie."""
    newcomers = np.flatnonzero(is_new)
    known = np.flatnonzero(~is_new)
    count = min(NEIGHBOURS, len(known))
    spreads = []
    for start in range(0, len(newcomers), BATCH):
        batch = newcomers[start : start + BATCH]
        nearest = points[known[distances.rows(batch)[:, known].argpartition(count - 1, axis=1)[:, :count]]]
        points[batch] = nearest.mean(axis=1)
        spreads.append(nearest.std(axis=1).mean())
    return float(np.mean(spreads))
