"""Small graphs, and brute-force figures from scipy."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist


def graph_of(first, second, lengths=None, size=None):
    size = size or max(*first, *second) + 1
    lengths = np.ones(len(first)) if lengths is None else lengths
    return sparse.coo_array((lengths, (first, second)), (size, size))


def path(size, lengths=None):
    return graph_of(np.arange(size - 1), np.arange(1, size), lengths)


def random_graph(size, edges, lengths, seed):
    """Not always connected. Without lengths, or with ones that span two orders of magnitude."""
    rng = np.random.default_rng(seed)
    ends = np.unique(np.sort(rng.integers(size, size=(edges, 2))), axis=0)
    first, second = ends[ends[:, 0] != ends[:, 1]].T
    return graph_of(first, second, 10 ** rng.uniform(-1, 1, len(first)) if lengths else None, size)


@st.composite
def random_graphs(draw):
    size = draw(st.sampled_from([2, 3, 31, 33, 64, 130, 257, 400, 700]))
    edges = int(size * draw(st.sampled_from([0.4, 1, 3])))
    return random_graph(size, edges, draw(st.booleans()), draw(st.integers(0, 1000)))


def targets(graph):
    return csgraph.shortest_path(graph.tocsr(), directed=False)[np.triu_indices(graph.shape[0], 1)]


def stress(graph, coordinates, power=2):
    d = targets(graph)
    known = np.isfinite(d)
    return np.sum((pdist(coordinates)[known] - d[known]) ** 2 / d[known] ** power)
