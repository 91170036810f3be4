"""Shapes whose true coordinates are known. All but the blobs follow the R package grip."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdscli.data import Array, DistanceTable, Graph, Layout, simple_graph
from mdscli.native.resources import require_memory

CURVATURE = 0.8  # as in grip
HELIX_REACH = 7  # besides its successor, a vertex is joined to the one this far along
BLOB_RANGE = 100  # the centres lie between 0 and this, on every axis
BLOB_SPREAD = 5  # the standard deviation around a centre


@dataclass(repr=False)
class Shape:
    """Points numbered from 0. Blobs have no graph, and only surfaces have triangles."""

    reference: Layout  # the true coordinates
    graph: Graph | None = None  # its lengths are chords
    triangles: Array | None = None  # (count, 3) point numbers

    def __repr__(self) -> str:
        edges = "" if self.graph is None else f", edges={len(self.graph.edges)}"
        return f"Shape({self.reference.name!r}, points={len(self.reference)}{edges})"

    @cached_property
    def ambient(self) -> DistanceTable:
        """The straight-line distances."""
        from scipy.spatial.distance import cdist

        ids = self.reference.ids
        points = self.reference.coordinates
        name = f"{self.reference.name}-ambient"
        require_memory(8 * len(ids) ** 2, f"a table of {len(ids):,} points' distances", "lower --points")
        return DistanceTable(ids=ids, distances=cdist(points, points), name=name, reading="ambient distances")


def _joined(name: str, points: Array, ends: list[tuple[Array, Array]], triangles: Array | None) -> Shape:
    """Make a shape with an edge between the matching entries of each pair of arrays in `ends`."""
    ids = np.arange(len(points))
    name = f"{name}-{len(points)}"
    first = np.concatenate([starts.ravel() for starts, _ in ends])
    second = np.concatenate([stops.ravel() for _, stops in ends])
    chords = np.linalg.norm(points[first] - points[second], axis=1)
    graph = simple_graph(ids, first, second, chords, name=name, reading="edges with lengths")
    return Shape(Layout(ids=ids, coordinates=points, name=name), graph, triangles)


def surface(name: str, count: int) -> Shape:
    """Make a square grid on the `saddle` or the `paraboloid`, with both diagonals of every cell as edges."""
    side = math.isqrt(count)
    ticks = np.linspace(-1, 1, side)
    x = np.tile(ticks, side)
    y = np.repeat(ticks, side)
    z = CURVATURE * (x**2 - y**2 if name == "saddle" else x**2 + y**2)
    grid = np.arange(count).reshape(side, side)
    # The four corners of every cell.
    low = grid[:-1, :-1]
    right = grid[:-1, 1:]
    up = grid[1:, :-1]
    high = grid[1:, 1:]
    ends = [(grid[:, :-1], grid[:, 1:]), (grid[:-1], grid[1:]), (low, high), (right, up)]
    triangles = np.stack([low, right, high, low, high, up], axis=-1).reshape(-1, 3)
    return _joined(name, np.column_stack([x, y, z]), ends, triangles)


def helix(count: int) -> Shape:
    """Make one and a half turns of a helix."""
    angles = np.linspace(0, 3 * np.pi, count)
    along = np.arange(count)
    points = np.column_stack([np.cos(angles), np.sin(angles), angles / np.pi])
    return _joined("helix", points, [(along[:-step], along[step:]) for step in (1, HELIX_REACH)], None)


def blobs(count: int, centres: int, dim: int, seed: int) -> Shape:
    """Make Gaussian clouds of equal size, around uniformly drawn centres."""
    rng = np.random.default_rng(seed)
    ids = np.arange(count)
    blob = ids % centres
    points = rng.normal(rng.uniform(0, BLOB_RANGE, (centres, dim))[blob], BLOB_SPREAD)
    return Shape(Layout(ids=ids, coordinates=points, name=f"blobs-{count}", attributes={"blob": blob}))
