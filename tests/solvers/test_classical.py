"""Classical scaling on each of its paths, against a plain decomposition."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.data import PointTable


def spread_points(size, width, seed=0):
    rng = np.random.default_rng(seed)
    return rng.exponential(size=(size, width)) / np.arange(1, width + 1) + 100


def assert_principal(run, points, tolerance):
    axes, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    expected = axes[:, :2] * lengths[:2]
    np.testing.assert_allclose(np.abs(run.coordinates), np.abs(expected), atol=tolerance * expected.max())
    assert run.summary["axis_shares"] == pytest.approx(lengths[:2] ** 2 / np.sum(lengths**2), rel=tolerance)
    assert run.summary["negative_eigenvalues"] == 0


@pytest.mark.parametrize(
    ("size", "width", "is_estimated"),
    [(30, 5, False), (12, 40, False), (300, 200, False), (1100, 8, True), (1100, 300, True)],
)
def test_euclidean_points_get_their_principal_components(size, width, is_estimated):
    points = spread_points(size, width)
    run = mdscli.layout(points, metric="euclidean", backend="pcoa")
    assert_principal(run, points, 1e-4)
    targets = pdist(points)
    error = np.linalg.norm(pdist(run.coordinates) - targets) / np.linalg.norm(targets)
    assert run.summary["estimated"] == is_estimated
    assert run.summary["normalized_error"] == pytest.approx(
        error, abs=run.summary.get("normalized_error_margin", 1e-6) * 1.5
    )


def test_sparse_counts_get_the_components_of_their_hellinger_profiles():
    rng = np.random.default_rng(0)
    counts = rng.poisson(8 / np.arange(1, 61) ** 1.5, (1100, 60)).astype(float)
    counts[:, 0] += 1
    table = PointTable(ids=np.arange(1100), points=sparse.csr_array(counts), metric="hellinger")
    assert_principal(
        mdscli.layout(table, backend="pcoa"), np.sqrt(counts / counts.sum(axis=1)[:, None]), 1e-4
    )


@pytest.mark.parametrize("kind", ["normal", "Cauchy", "one outlier"])
def test_the_interval_of_a_projections_stress_covers(kind):
    rng = np.random.default_rng(0)
    points = rng.standard_cauchy((1100, 5)) if kind == "Cauchy" else rng.normal(size=(1100, 5))
    if kind == "one outlier":
        points[:, :2] *= 100
        points[0, 4] = 1000
    runs = [mdscli.layout(points, metric="euclidean", backend="pcoa", seed=seed) for seed in range(40)]
    targets = pdist(points)
    error = np.linalg.norm(pdist(runs[0].coordinates) - targets) / np.linalg.norm(targets)
    covered = [
        abs(run.summary["normalized_error"] - error) <= run.summary["normalized_error_margin"] for run in runs
    ]
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("size", [5, 1100])
@pytest.mark.parametrize("rank", [0, 1])
def test_an_axis_that_the_points_lack_is_zero(size, rank):
    points = np.arange(size)[:, None] * [3.0, 4.0, 0] * rank + 1
    run = mdscli.layout(points, metric="euclidean", backend="pcoa")
    assert np.ptp(run.coordinates, axis=0) == pytest.approx([5 * (size - 1) * rank, 0])
    assert run.summary["axis_shares"] == pytest.approx([rank, 0])


@pytest.mark.parametrize(("trace", "denominator"), [(False, "trace"), (True, "positive eigenvalues")])
def test_a_large_table_has_shares_with_their_denominator(trace, denominator):
    table = squareform(pdist(spread_points(610, 6), "cityblock"))
    centring = np.eye(610) - 1 / 610
    values = np.linalg.eigvalsh(-0.5 * centring @ table**2 @ centring)[::-1]
    summary = mdscli.layout(table, backend="pcoa", trace=trace).summary
    total = values[values > 0].sum() if trace else values.sum()
    assert summary["axis_shares_of"] == denominator
    assert summary["axis_shares"] == pytest.approx(values[:2] / total, rel=1e-4)


def test_equal_eigenvalues_are_all_found():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    run = mdscli.layout(pdist(circle), backend="pcoa", dim=3)
    np.testing.assert_allclose(pdist(run.coordinates), pdist(circle), atol=1e-3)
