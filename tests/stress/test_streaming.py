import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from mdscli.data import DistanceTable, PointTable, simple_graph
from mdscli.distances.components import distances_of, split
from mdscli.observer import Observer
from mdscli.stress.streaming.measure import measure_stress, stress_by_item


def random_graph(rng, size, edges, weighted=False):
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
        return random_graph(rng, size, int(size * rng.choice([0.4, 1, 3])) + 1, kind == "lengths")
    points = rng.normal(size=(size, 4))
    if kind == "points":
        return PointTable(ids=np.arange(size), points=points, metric="cityblock")
    distances = np.where(rng.random(size * (size - 1) // 2) < 0.2, np.nan, pdist(points))
    return DistanceTable(ids=np.arange(size), distances=squareform(distances, checks=False))


KINDS = st.sampled_from(["hops", "lengths", "table", "points"])


def measure(source, layouts, power=2, threads=1, **sampling):
    metric = distances_of(source, precise=True)
    return measure_stress(metric, split(metric), layouts, power, threads, Observer(), **sampling)


@given(st.integers(0, 999), KINDS, st.integers(2, 400), st.integers(1, 4), st.integers(0, 2))
def test_sums_follow_their_formulas(seed, kind, size, dim, power):
    rng = np.random.default_rng(seed)
    source, points = random_input(rng, kind, size), rng.normal(size=(size, dim)) * 10.0 ** rng.integers(-3, 4)
    d, e = squareform(true_distances(source)), pdist(points)
    used = np.isfinite(d) & ((d > 0) | (power == 0))
    w, residual = np.zeros(len(d)), np.where(used, e - d, 0)
    w[used] = d[used] ** -float(power)
    (found,) = measure(source, [points], power)
    assert (found.pairs, found.zero_pairs) == (np.isfinite(d).sum(), (d == 0).sum())
    own = found.errors[0]
    assert own.stress == pytest.approx(w @ residual**2, rel=1e-9)
    assert own.targets == pytest.approx(w[used] @ d[used] ** 2, rel=1e-9)
    metric = distances_of(source, precise=True)
    (shares,) = stress_by_item(metric, split(metric), [points], power, 1, Observer())
    assert shares == pytest.approx(squareform(w * residual**2).sum(axis=1) / 2, rel=1e-8)


@pytest.mark.parametrize("factor", [1e-12, 1, 72, 1e12])
def test_a_perfect_layout_scores_zero_in_any_units(factor):
    points = np.random.default_rng(0).random((300, 2))
    (found,) = measure(PointTable(ids=np.arange(300), points=points), [points * factor])
    assert found.figures()["scale_normalized_stress"] < 1e-13
    assert found.best(0)[0] == pytest.approx(1 / factor)


def noisy_grid(side, rng):
    grid = nx.grid_2d_graph(side, side)
    edges = np.array(nx.convert_node_labels_to_integers(grid).edges)
    return simple_graph(np.arange(side**2), *edges.T), np.array(grid) + rng.normal(size=(side**2, 2)) * 0.3


@pytest.mark.parametrize("sources", [None, 20])
def test_threads_change_nothing(sources):
    graph, points = noisy_grid(30, np.random.default_rng(0))
    one, three = (measure(graph, [points], threads=threads, sources=sources)[0] for threads in (1, 3))
    assert np.array_equal(one.sums, three.sums)


@pytest.mark.parametrize(("outliers", "throw"), [(0, 0), (1, 1000), (1, 15), (60, 300)])
def test_intervals_cover_despite_outliers(outliers, throw):
    rng = np.random.default_rng(outliers)
    graph, points = noisy_grid(32, rng)
    points[:outliers] += rng.normal(size=(outliers, 2)) * throw
    (exact,) = measure(graph, [points])
    estimates = [measure(graph, [points], sources=30, seed=seed)[0] for seed in range(100)]
    assert all(each.sources < 70 for each in estimates)
    for figure in lambda sums: sums.best(2)[1].normalized, lambda sums: sums.under(0).stress:
        assert (
            np.mean([abs(figure(each) - figure(exact)) <= each.margin(figure) for each in estimates]) >= 0.88
        )
        assert estimates[0].margin(figure) < 0.25 * figure(exact)
