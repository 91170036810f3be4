"""Graphs to measure on, as symmetric scipy matrices whose values are edge lengths."""

import numpy as np
import scipy.io
from scipy import sparse, spatial
from scipy.sparse import csgraph

from benchmarks.common import ROOT

PUBLIC = ROOT.parent / "shared/data/graphs"


def _largest_component(first, second, lengths=None):
    size = max(first.max(), second.max()) + 1
    keep = np.unique(
        np.minimum(first, second) * np.int64(size) + np.maximum(first, second), return_index=True
    )[1]
    keep = keep[first[keep] != second[keep]]
    values = np.ones(len(keep)) if lengths is None else lengths[keep]
    matrix = sparse.csr_array((values, (first[keep].astype("i4"), second[keep].astype("i4"))), (size, size))
    labels = csgraph.connected_components(matrix, directed=False)[1]
    members = np.flatnonzero(labels == np.bincount(labels).argmax())
    return (matrix + matrix.T)[members][:, members].tocsr()


def public(name):
    """The largest component of a SuiteSparse or SNAP graph, with unit lengths."""
    (path,) = PUBLIC.glob(f"{name}.*.gz")
    if ".mtx" in path.name:
        return _largest_component(*scipy.io.mmread(path, spmatrix=False).coords)
    return _largest_component(*np.loadtxt(path, dtype=int).T)


def _triangulation(size, seed):
    points = np.random.default_rng(seed).random((size, 2)) * [2, 1]
    triangles = spatial.Delaunay(points).simplices
    first, second = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    lengths = np.linalg.norm(points[first] - points[second], axis=1) * np.sqrt(size / 2)
    short = lengths < 4  # hull edges would be short cuts
    return first[short], second[short], lengths[short]


def mesh(size, lengths=False, seed=0):
    first, second, values = _triangulation(size, seed)
    return _largest_component(first, second, values if lengths else None)


def roads(size, lengths=False, seed=0):
    """A spanning tree of random points, and a few more edges."""
    matrix = sparse.triu(mesh(size, True, seed)).tocsr()
    extra = matrix.copy()
    extra.data *= np.random.default_rng(seed).random(extra.nnz) < 0.1
    edges = sparse.coo_array(csgraph.minimum_spanning_tree(matrix).maximum(extra))
    return _largest_component(*edges.coords, edges.data if lengths else None)


def _random_lengths(first, second, lengths, rng):
    return _largest_component(first, second, rng.uniform(0.5, 2, len(first)) if lengths else None)


def tree(size, lengths=False, seed=0):
    rng, children = np.random.default_rng(seed), np.arange(1, size)
    return _random_lengths(children, rng.integers(children), lengths, rng)


def branching_tree(size, lengths=False, seed=0):
    """Each vertex hangs from one of the last few before it, or now and then from any. Branches are long."""
    rng, children = np.random.default_rng(seed), np.arange(1, size)
    recent = np.maximum(children - rng.integers(1, 6, size - 1), 0)
    parents = np.where(rng.random(size - 1) < 0.01, rng.integers(children), recent)
    return _random_lengths(children, parents, lengths, rng)


def with_hub(graph):
    """Shuffle the vertices, and join one more to them all by edges too long to be short cuts."""
    size = graph.shape[0]
    order = np.random.default_rng(0).permutation(size)
    spokes = np.full((size, 1), csgraph.dijkstra(graph, indices=0).max())
    return sparse.block_array([[graph[order][:, order], spokes], [spokes.T, None]]).tocsr()


def small_world(size, lengths=False, seed=0):
    """Watts and Strogatz's ring: six neighbours each, 3% of the edges rewired."""
    rng, first = np.random.default_rng(seed), np.repeat(np.arange(size), 3)
    second = (first + np.tile([1, 2, 3], size)) % size
    second = np.where(rng.random(len(first)) < 0.03, rng.integers(size, size=len(first)), second)
    return _random_lengths(first, second, lengths, rng)


def scale_free(size, lengths=False, seed=0):
    """Each vertex joins two earlier ones, with the odds that preferential attachment gives on average."""
    rng, first = np.random.default_rng(seed), np.repeat(np.arange(1, size), 2)
    return _random_lengths(first, (first * rng.random(len(first)) ** 2).astype(int), lengths, rng)


def lattice_file(size, folder):
    """A triangular lattice with shuffled labels, which is quick to make at any size."""
    side = round(size**0.5)
    grid = np.random.default_rng(0).permutation(side * side).astype("i4").reshape(side, side)
    pairs = (grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1]), (grid[1:, 1:], grid[:-1, :-1])
    ends = tuple(np.concatenate([pair[end].ravel() for pair in pairs]) for end in (0, 1))
    path = f"{folder}/{size}.mtx"
    scipy.io.mmwrite(path, sparse.coo_array((np.ones(len(ends[0])), ends), (grid.size,) * 2), field="pattern")
    return path


def planted_blocks(size, blocks, is_uneven=False, seed=0):
    """Return a graph and each vertex's block. A vertex has about 8 neighbours in its block, and 1 anywhere.

    The largest of uneven blocks is ten times the smallest.
    """
    rng = np.random.default_rng(seed)
    shares = np.geomspace(1, 10 if is_uneven else 1, blocks)
    sizes = (size * shares / shares.sum()).round().astype(int)
    starts = np.cumsum(sizes) - sizes
    block = np.repeat(np.arange(blocks), sizes)
    near = rng.integers(len(block), size=4 * size)
    mates = starts[block[near]] + rng.integers(sizes[block[near]])
    far, strangers = rng.integers(len(block), size=(2, size // 2))
    first, second = np.r_[near, far], np.r_[mates, strangers]
    links = sparse.coo_array((np.ones(len(first)), (first, second)), (len(block),) * 2)
    component = csgraph.connected_components(links, directed=False)[1]
    return _largest_component(first, second), block[component == np.bincount(component).argmax()]
