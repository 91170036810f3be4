import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csgraph

from benchmarks import graphs
from mdscli.data import simple_graph
from mdscli.dissimilarities.components import distances_of, split
from mdscli.dissimilarities.pivots import build_pivots
from mdscli.observer import Observer
from mdscli.stress.dense.terms import DenseTerms
from tests.support.graphs import path, random_graphs, stress


def metric(graph):
    edges = graph.tocoo()
    return distances_of(simple_graph(np.arange(graph.shape[0]), *edges.coords, edges.data))


@given(random_graphs())
def test_shortest_paths_equal_scipys(graph):
    ours, expected = metric(graph), csgraph.shortest_path(graph.tocsr(), directed=False)
    np.testing.assert_allclose(ours.rows(np.arange(ours.size)) * ours.unit, expected, rtol=2e-6)
    np.testing.assert_allclose(ours.row(1) * ours.unit, expected[1], rtol=2e-6)


@pytest.mark.parametrize("size", [255, 256, 257, 65_535, 65_536, 65_537])
def test_hop_counts_do_not_overflow(size):
    np.testing.assert_array_equal(metric(path(size)).rows(np.array([0, 0]))[1], np.arange(size))


@given(random_graphs())
def test_tiles_hold_every_pair_once(graph):
    whole, points = metric(graph), np.random.default_rng(0).normal(size=(graph.shape[0], 2))
    found = 0
    for part in split(whole):
        terms = DenseTerms.from_group(part, 2, 1, Observer())
        found += terms.summary_sums(points[part.members] / whole.unit)[0].stress
    assert found == pytest.approx(stress(graph, points), rel=1e-5)


def test_gradient_matches_the_formula():
    graph = graphs.mesh(300)
    (part,) = split(metric(graph))
    points = np.random.default_rng(0).normal(size=(part.distances.size, 2))
    d = csgraph.shortest_path(graph)[np.ix_(part.members, part.members)] + np.eye(len(points))
    gaps = points[:, None] - points
    drawn = np.linalg.norm(gaps, axis=2) + np.eye(len(points))
    expected = (((drawn - d) / drawn / d**2)[..., None] * gaps).sum(axis=1)
    found = DenseTerms.from_group(part, 2, 1, Observer()).stress_and_gradient(points)[1]
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("lengths", [False, True])
@pytest.mark.parametrize("kind", [graphs.mesh, graphs.roads, graphs.scale_free])
def test_pivot_distances_are_real_paths_and_nearly_the_shortest(kind, lengths):
    graph = kind(3000, lengths)
    (part,) = split(metric(graph))
    pivots = build_pivots(part.distances, 70, True, np.random.default_rng(0), 1, Observer())
    exact = csgraph.dijkstra(graph, indices=part.members[pivots.sources[:70]])[:, part.members]
    excess = (pivots.rows(70, part.distances.size) * part.distances.unit)[exact > 0] / exact[exact > 0] - 1
    assert len(set(pivots.sources[:70])) == 70
    assert excess.min() > -1e-5
    assert excess.mean() < 0.002


@pytest.mark.parametrize("kind", [graphs.mesh, graphs.tree])
def test_a_hub_with_long_edges_does_not_set_the_order_of_a_search(kind):
    """In the order of hops, a search would need a sweep for nearly every edge of a path."""
    graph = graphs.with_hub(kind(500, lengths=True))
    distances = metric(graph)
    sources = np.arange(64, dtype=np.uint32)
    expected = csgraph.dijkstra(graph, indices=sources)
    np.testing.assert_allclose(distances.rows(sources) * distances.unit, expected, rtol=1e-5)
    assert (np.diff(expected[0, distances._outward_from(sources)]) > -1e-3).all()


def test_pivot_weights_are_ortmanns():
    graph = graphs.tree(600)
    (part,) = split(metric(graph))
    pivots = build_pivots(part.distances, 20, True, np.random.default_rng(0), 1, Observer())
    d = csgraph.dijkstra(graph, indices=part.members[pivots.sources[:20]])[:, part.members]
    for pivot in range(20):
        region = d[pivot, d.argmin(axis=0) == pivot]
        expected = (region <= d[pivot, :, None] / 2).sum(axis=1)
        bins = np.minimum(d[pivot] * pivots.bin_scales[pivot], 15).astype(int)
        np.testing.assert_array_equal(pivots.counts[pivot, bins], expected)
