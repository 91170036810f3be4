"""Shapes whose true coordinates are known. All but the blobs follow the R package grip."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdscli.data import Array, DistanceTable, Graph, Layout, simple_graph
from mdscli.native.resources import require_memory

CURVATURE = 0.8
HELIX_REACH = 7  # besides its successor, a vertex is joined to the one this far along
BLOB_RANGE, BLOB_SPREAD = 100, 5


@dataclass
class Shape:
    """Points numbered from 0. Blobs have no graph, and only surfaces have triangles."""

    reference: Layout  # the true coordinates
    graph: Graph | None = None  # its lengths are chords
    triangles: Array | None = None  # (count, 3) point numbers

    @cached_property
    def ambient(self) -> DistanceTable:
        """The straight-line distances."""
        from scipy.spatial.distance import cdist

        ids, points, name = self.reference.ids, self.reference.coordinates, self.reference.name
        require_memory(8 * len(ids) ** 2, f"a table of {len(ids):,} points' distances", "lower --points")
        return DistanceTable(
            ids=ids, distances=cdist(points, points), name=f"{name}-ambient", reading="ambient distances"
        )


def _joined(name: str, points: Array, ends: list[tuple[Array, Array]], triangles: Array | None) -> Shape:
    ids, name = np.arange(len(points)), f"{name}-{len(points)}"
    first, second = (np.concatenate([pair[end].ravel() for pair in ends]) for end in (0, 1))
    chords = np.linalg.norm(points[first] - points[second], axis=1)
    graph = simple_graph(ids, first, second, chords, name=name, reading="edges with lengths")
    return Shape(Layout(ids=ids, coordinates=points, name=name), graph, triangles)


def surface(name: str, count: int) -> Shape:
    """A square grid on the `saddle` or the `paraboloid`, with both diagonals of every cell as edges."""
    side = math.isqrt(count)
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    z = CURVATURE * (x**2 - y**2 if name == "saddle" else x**2 + y**2)
    grid = np.arange(count).reshape(side, side)
    low, right, up, high = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    ends = [(grid[:, :-1], grid[:, 1:]), (grid[:-1], grid[1:]), (low, high), (right, up)]
    triangles = np.stack([low, right, high, low, high, up], axis=-1).reshape(-1, 3)
    return _joined(name, np.column_stack([x, y, z]), ends, triangles)


def helix(count: int) -> Shape:
    angles, along = np.linspace(0, 3 * np.pi, count), np.arange(count)
    points = np.column_stack([np.cos(angles), np.sin(angles), angles / np.pi])
    return _joined("helix", points, [(along[:-step], along[step:]) for step in (1, HELIX_REACH)], None)


def blobs(count: int, centres: int, dim: int, seed: int) -> Shape:
    """Gaussian clouds of equal size, around uniformly drawn centres."""
    rng, ids = np.random.default_rng(seed), np.arange(count)
    points = rng.normal(rng.uniform(0, BLOB_RANGE, (centres, dim))[ids % centres], BLOB_SPREAD)
    attributes = {"blob": ids % centres}
    return Shape(Layout(ids=ids, coordinates=points, name=f"blobs-{count}", attributes=attributes))
