"""Families of inputs that are unlike each other, at any size and with lengths of any spread."""

import numpy as np
from scipy import sparse

from benchmarks import graphs
from mdscli.data import PointTable, simple_graph


def _path(size, seed):
    return np.arange(size - 1), np.arange(1, size)


def _broom(size, seed):
    """A path whose first vertex has many leaves."""
    first, second = _path(size, seed)
    first[-max(5, size // 200) :] = 0
    return first, second


def _cliques_on_a_chain(size, seed):
    width = max(5, size // 200)
    members = np.array(np.triu_indices(width, 1))
    return np.hstack([_path(size, seed), members, members + size // 2, members + size - width])


def _edges_of(family):
    return lambda size, seed: sparse.triu(family(size, seed=seed)).coords


EDGES = {
    "tree": _edges_of(graphs.tree),
    "path": _path,
    "mesh": _edges_of(graphs.mesh),
    "roads": _edges_of(graphs.roads),
    "small world": _edges_of(graphs.small_world),
    "scale-free": _edges_of(graphs.scale_free),
    "cliques on a chain": _cliques_on_a_chain,
    "broom": _broom,
}


def _clusters(size, rng):
    """Clusters whose widths span four orders of magnitude."""
    cluster = rng.integers(20, size=size)
    widths = 10 ** rng.uniform(-4, 0, 20)
    return rng.normal(size=(20, 8))[cluster] * 3 + rng.normal(size=(size, 8)) * widths[cluster, None]


def _near_duplicates(size, rng):
    points = rng.normal(size=(size, 32))
    points[:10] = points[10:20] + rng.normal(size=(10, 32)) * 1e-5
    return points


POINTS = {
    "normal points": lambda size, rng: rng.normal(size=(size, 32)),
    "plane": lambda size, rng: rng.random((size, 2)),
    "clustered points": _clusters,
    "lognormal points": lambda size, rng: rng.lognormal(0, 2, (size, 5)),
    "Cauchy points": lambda size, rng: rng.standard_cauchy((size, 5)),
    "near duplicates": _near_duplicates,
}


def make_input(family, size, orders, rng):
    """Return a graph whose lengths span so many orders of magnitude, or a table of points."""
    if family in POINTS:
        return PointTable(ids=np.arange(size), points=POINTS[family](size, rng))
    first, second = EDGES[family](size, int(rng.integers(2**31)))
    lengths = 10 ** rng.uniform(0, orders, len(first))
    return simple_graph(np.arange(max(first.max(), second.max()) + 1), first, second, lengths)
