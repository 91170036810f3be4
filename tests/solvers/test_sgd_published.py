"""Figures published for grip and by Zheng, Pawar and Goodman."""

import numpy as np
import pytest

import mdscli
from benchmarks import graphs
from mdscli.experiments.generators import surface


def five_starts(source, weights="uniform"):
    options = {"schedule": "hybrid", "max_iter": 100, "dim": 3, "weights": weights}
    return [mdscli.layout(source, seed=seed, **options).summary for seed in range(5)]


def test_ambient_saddle_is_recovered():
    assert max(run["uniform_error"] for run in five_starts(surface("saddle", 144).ambient)) < 1e-6


@pytest.mark.parametrize(
    ("size", "weights", "published"),
    [
        (144, "uniform", {"uniform_error": (0.0323, 0.0003)}),
        (64, "uniform", {"uniform_error": (0.0344, 0.0005), "relative_error": (0.0435, 0.0005)}),
        (64, "inverse-squared", {"uniform_error": (0.0382, 0.002), "relative_error": (0.0401, 0.001)}),
    ],
)
def test_saddle_graphs(size, weights, published):
    best = min(five_starts(surface("saddle", size).graph, weights), key=lambda run: run["raw_stress"])
    for name, (value, tolerance) in published.items():
        assert best[name] == pytest.approx(value, abs=tolerance)


def test_hybrid_rates():
    run = mdscli.layout(surface("saddle", 64).graph, schedule="hybrid", max_iter=10, weights="uniform")
    published = [0.5, 0.28117, 0.15811, 0.08891, 0.05, 0.03, 0.02143, 0.01667, 0.01364, 0.01154]
    np.testing.assert_allclose(run.diagnostics["iterations"]["rate"][1:], published, atol=1e-5)


def median_stress(name, **options):
    graph = graphs.public(name)
    return np.median([mdscli.layout(graph, seed=seed, **options).summary["raw_stress"] for seed in range(5)])


@pytest.mark.parametrize(
    ("name", "published"), [("qh882", 18_730), ("dwt_1005", 10_740), ("1138_bus", 39_950)]
)
def test_zhengs_stress(shared, name, published):
    assert median_stress(name, schedule="zheng", max_iter=15, epsilon=0.1) == pytest.approx(
        published, rel=0.005
    )


def test_convergent_stress(shared):
    rows = np.genfromtxt(shared / "spec/sgd-zheng2018.csv", delimiter=",", names=True, dtype=None)
    published = rows[rows["graph"] == "dwt_307"]["sgdconv_mean"][0]
    assert median_stress("dwt_307", schedule="convergent") == pytest.approx(published, rel=0.002)


def test_default_fit_untwists_dwt_307(shared):
    assert median_stress("dwt_307") <= 3620  # plain SGD ends at 3,890; majorization has found 3,606


@pytest.mark.parametrize(
    ("name", "reference"), [("qh882", 19_059), ("dwt_1005", 11_009), ("1138_bus", 40_963)]
)
def test_sparse_stress(shared, name, reference):
    assert median_stress(name, schedule="zheng", pivots=200) == pytest.approx(reference, rel=0.015)
