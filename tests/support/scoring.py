"""Inputs of every kind for the tests of scores, and their distances by scipy."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from mdscli.data import DistanceTable, PointTable, simple_graph


def random_edges(rng, size, edges, weighted=False):
    lengths = rng.integers(0, 9, edges) * 3.0 if weighted else None
    return simple_graph(np.arange(size), *rng.integers(size, size=(2, edges)), lengths)


def true_distances(source):
    if isinstance(source, PointTable):
        return squareform(pdist(source.points, source.metric))
    if isinstance(source, DistanceTable):
        return np.nan_to_num(source.distances, nan=np.inf)
    lengths = np.ones(len(source.edges)) if source.lengths is None else source.lengths
    return shortest_path(coo_array((lengths, source.edges.T), (len(source),) * 2).tocsr(), "D", False)


def random_input(rng, kind, size):
    if kind in ("hops", "lengths"):
        return random_edges(rng, size, int(size * rng.choice([0.4, 1, 3])) + 1, kind == "lengths")
    points = rng.normal(size=(size, 4))
    if kind == "points":
        return PointTable(ids=np.arange(size), points=points, metric="cityblock")
    distances = np.where(rng.random(size * (size - 1) // 2) < 0.2, np.nan, pdist(points))
    return DistanceTable(ids=np.arange(size), distances=squareform(distances, checks=False))


KINDS = st.sampled_from(["hops", "lengths", "table", "points"])


def noisy_grid(side, rng):
    grid = nx.grid_2d_graph(side, side)
    edges = np.array(nx.convert_node_labels_to_integers(grid).edges)
    return simple_graph(np.arange(side**2), *edges.T), np.array(grid) + rng.normal(size=(side**2, 2)) * 0.3
