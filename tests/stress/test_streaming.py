import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from benchmarks import bench_coverage
from mdscli.data import PointTable, simple_graph
from mdscli.dissimilarities.components import distances_of, split
from mdscli.observer import Observer
from mdscli.stress.streaming.measure import measure_stress, stress_per_point
from mdscli.stress.streaming.near_pairs import sum_near_pairs
from tests.support.scoring import KINDS, noisy_grid, random_input, true_distances


def measure(source, layouts, power=2, threads=1, **sampling):
    distances = distances_of(source, precise=True)
    return measure_stress(distances, split(distances), layouts, power, threads, Observer(), **sampling)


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
    own = found.under(power)
    assert own.stress == pytest.approx(w @ residual**2, rel=1e-9)
    assert own.targets == pytest.approx(w[used] @ d[used] ** 2, rel=1e-9)
    distances = distances_of(source, precise=True)
    (shares,) = stress_per_point(distances, split(distances), [points], power, 1, Observer())
    assert shares == pytest.approx(squareform(w * residual**2).sum(axis=1) / 2, rel=1e-8)


@pytest.mark.parametrize("factor", [1e-12, 1, 72, 1e12])
def test_a_perfect_layout_scores_zero_in_any_units(factor):
    points = np.random.default_rng(0).random((300, 2))
    (found,) = measure(PointTable(ids=np.arange(300), points=points), [points * factor])
    assert found.figures()["scale_normalized_stress"] < 1e-13
    assert found.best(0)[0] == pytest.approx(1 / factor)


@pytest.mark.parametrize("sources", [None, 20])
def test_threads_change_nothing(sources):
    graph, points = noisy_grid(30, np.random.default_rng(0))
    one, three = (measure(graph, [points], threads=threads, sources=sources)[0] for threads in (1, 3))
    assert np.array_equal(one.sums, three.sums)


@given(st.integers(0, 999), st.booleans(), st.sampled_from([4, 16]))
def test_near_pairs_are_those_within_a_ball_of_either_end(seed, weighted, ball_size):
    rng = np.random.default_rng(seed)
    children = np.tile(np.arange(1, 150), 2)
    parents = (children * rng.random(len(children)) ** 4).astype(int)  # the first vertices are hubs
    lengths = 10 ** rng.uniform(-3, 0, len(children)) if weighted else None
    graph = simple_graph(np.arange(150), children, parents, lengths)
    points = rng.normal(size=(150, 2))
    distances = distances_of(graph, precise=True)
    near = sum_near_pairs(distances.edges(), [points], ball_size, 1, Observer())

    d = true_distances(graph) / distances.unit
    assert near.radii == pytest.approx(np.sort(d)[:, ball_size - 1], rel=1e-4)
    is_near = squareform(d < np.maximum.outer(near.radii, near.radii), checks=False)
    errors = pdist(points) - squareform(d, checks=False)
    assert near.sums[0, 2] == pytest.approx(np.sum(errors[is_near] ** 2))


@pytest.mark.parametrize("kind", ["grid", "table", "points"])
def test_estimates_are_unbiased(kind):
    rng = np.random.default_rng(0)
    source, points = noisy_grid(15, rng)
    if kind != "grid":
        source = random_input(rng, kind, len(points))
    points[0] += 60
    (exact,) = measure(source, [points])
    sums = np.array([measure(source, [points], sources=16, seed=seed)[0].sums for seed in range(60)])
    assert sums.std(axis=0)[2] > 0
    assert (np.abs(sums.mean(axis=0) - exact.sums) <= 4 * sums.std(axis=0) / 60**0.5 + 1e-9).all()


def test_leaves_drawn_on_one_spot_are_seen():
    """Each of their 4,950 pairs has a stress of 1, and no other pair has any."""
    size = 30_000
    children = np.arange(1, size)
    graph = simple_graph(np.arange(size), children - 1, np.maximum(children, 100))
    points = np.maximum(np.arange(size), 99)[:, None] * [1.0, 0.0]
    for seed in range(3):
        (found,) = measure(graph, [points], sources=16, seed=seed)
        margin = found.margin(lambda stress: stress.under(2).stress)
        assert abs(found.under(2).stress - 4950) <= margin < 2000


@pytest.mark.parametrize(("outliers", "throw"), [(1, 1000), (1, 15), (60, 300)])
def test_intervals_cover_despite_outliers(outliers, throw):
    rng = np.random.default_rng(outliers)
    graph, points = noisy_grid(24, rng)
    points[:outliers] += rng.normal(size=(outliers, 2)) * throw
    for share, width in bench_coverage.coverage(graph, points, 16, range(30)).values():
        assert share >= 0.9 and width < 0.3


@pytest.mark.parametrize(
    ("family", "orders"), [("tree", 8), ("scale-free", 3), ("cliques on a chain", 0), ("Cauchy points", 0)]
)
def test_intervals_cover_on_uneven_inputs(family, orders):
    source = bench_coverage.make_input(family, 1200, orders, np.random.default_rng(0))
    # Classical scaling from a few landmarks draws siblings on one spot.
    squares = distances_of(source, precise=True).rows(np.arange(0, 1200, 60)).T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    axes, lengths, _ = np.linalg.svd(squares, full_matrices=False)
    for share, _ in bench_coverage.coverage(source, axes[:, :2] * lengths[:2] ** 0.5, 16, range(30)).values():
        assert share >= 0.9


def test_near_duplicates_count_among_more_groups_than_are_summed(monkeypatch):
    monkeypatch.setattr("mdscli.stress.streaming.table_estimate.NEAR_GROUPS_PER_SOURCE", 1)
    monkeypatch.setattr("mdscli.stress.streaming.table_estimate.MIN_NEAR_GROUPS", 1)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(8000, 8))
    points[:3] = points[3:6] + 1e-6
    layout = points[:, :2] + rng.normal(size=(8000, 2)) * 0.1
    expected = np.sum((np.linalg.norm(layout[:3] - layout[3:6], axis=1) / (1e-6 * 8**0.5)) ** 2)
    (found,) = measure(PointTable(ids=np.arange(8000), points=points), [layout], sources=16)
    assert found.under(2).stress == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("family", ["normal points", "lognormal points"])
def test_intervals_cover_where_only_some_items_are_dealt(family, monkeypatch):
    monkeypatch.setattr("mdscli.stress.streaming.table_estimate.MEETINGS_PER_SOURCE", 1500)
    table = bench_coverage.make_input(family, 2000, 0, np.random.default_rng(0))
    for share, _ in bench_coverage.coverage(table, table.points[:, :2].copy(), 16, range(30)).values():
        assert share >= 0.9


def test_estimates_of_points_tell_close_fits_apart():
    points = np.random.default_rng(0).normal(size=(10_000, 8))
    table = PointTable(ids=np.arange(len(points)), points=points)
    (found,) = measure(table, [points[:, :2]], sources=16)
    assert found.margin(lambda stress: stress.under(0).normalized) < 0.015 * found.under(0).normalized
