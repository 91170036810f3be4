"""The terms at every scale, against scipy's distances and the brute-force stress."""

import numpy as np
import pytest
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist, squareform

from benchmarks import graphs
from mdscli.data import PointTable, simple_graph
from mdscli.dissimilarities.components import distances_of, split
from mdscli.dissimilarities.nearest import Nearest
from mdscli.dissimilarities.sweeps import GraphSearch
from mdscli.native.simd import LANES
from mdscli.observer import Observer
from mdscli.stress.multiscale.terms import MultiscaleTerms

SIZE = 1000


def with_table(source):
    """Return the input's one group, and scipy's distances in its order and unit."""
    if isinstance(source, np.ndarray):
        items = PointTable(ids=np.arange(len(source)), points=source)
        table = squareform(pdist(source))
    else:
        edges = source.tocoo()
        items = simple_graph(np.arange(source.shape[0]), *edges.coords, edges.data)
        table = csgraph.shortest_path(source)
    (group,) = split(distances_of(items))
    return group, table[np.ix_(group.members, group.members)] / group.distances.unit


INPUTS = {
    "mesh": lambda: graphs.mesh(SIZE),
    "roads": lambda: graphs.roads(SIZE, lengths=True),
    "tree": lambda: graphs.tree(SIZE),
    "scale-free": lambda: graphs.scale_free(SIZE),
    "points": lambda: np.random.default_rng(0).random((SIZE, 3)) ** 3,
}


@pytest.mark.parametrize("power", [0, 1, 2])
@pytest.mark.parametrize("name", INPUTS)
def test_the_terms_estimate_the_stress_of_all_pairs(name, power):
    """With every item on one point, a pair's stress is d^(2 - power). Noise weighs near pairs far more."""
    group, table = with_table(INPUTS[name]())
    d = squareform(table, checks=False)
    rng = np.random.default_rng(1)
    draws = [MultiscaleTerms(group, power, 200, rng, 1, Observer()) for _ in range(12)]
    for spread in 0, d.mean():
        points = spread * rng.normal(size=(group.size, 2))
        estimate = np.mean([terms.stress_sums(points).stress for terms in draws])
        assert estimate == pytest.approx(np.sum((pdist(points) - d) ** 2 / d**power), rel=0.06)


@pytest.mark.parametrize("name", ["mesh", "roads", "scale-free"])
def test_each_vertex_finds_the_nearest_member_of_each_sample(name):
    group, table = with_table(INPUTS[name]())
    shape = group.size, LANES
    nearest = Nearest(np.empty(shape, np.float32), np.empty(shape, np.uint32))
    search = GraphSearch(group.distances, Observer())
    search.aim_at(0)
    search.find_nearest(nearest, np.random.default_rng(0))
    for distances, members in zip(nearest.distances.T, nearest.members.T, strict=True):
        expected = table[distances == 0].min(axis=0)
        assert np.isclose(distances, expected, rtol=0.002).mean() > 0.99
        assert np.isclose(table[np.arange(group.size), members], expected, rtol=0.002).mean() > 0.99


@pytest.mark.parametrize("reuse", [1, 3])
@pytest.mark.parametrize("name", ["roads", "points"])
def test_threads_change_nothing_and_pins_hold(name, reuse):
    group, table = with_table(INPUTS[name]())
    start = table.mean() * np.random.default_rng(0).random((group.size, 2), np.float32)
    movable = np.arange(group.size) % 7 > 0
    results = []
    for threads in 1, 5:
        terms = MultiscaleTerms(group, 2, 200, np.random.default_rng(1), threads, Observer(), reuse)
        state = terms.to_state(start, movable)
        for total_step in 10, 10, 3, 3, 1, 1, 1:
            terms.sgd_pass(state, terms.rate_for(total_step), np.arange(terms.visit_count), None)
            if total_step == 10:
                terms.sharpen(1e-4)
        results.append(terms.from_state(state))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0][~movable], start[~movable], rtol=1e-6)
    assert (results[0][movable] != start[movable]).any(axis=1).all()
