"""The transforms, against scipy and on data whose answer is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.models.transforms.ordinal import Ordinal
from mdscli.observer import Observer
from mdscli.stress.isotonic import Isotonic
from mdscli.stress.pair_list import PairList
from tests.support.tables import (
    TIGHT,
    cloud,
    never_rises,
    ordinal_fit,
    random_weights,
    table,
)


@given(st.integers(0, 10**6), st.integers(1, 200), st.booleans())
def test_isotonic_regression_matches_scipy_whatever_it_saw_before(seed, count, weighted):
    rng = np.random.default_rng(seed)
    groups = np.unique([0, count, *rng.integers(count, size=2)])
    weights = rng.random(count) + 0.1
    regress = Isotonic(groups)
    for trend in 0.01, 0.02, -0.1, 1:
        values = np.round(rng.normal(size=count) + trend * np.arange(count), 1)
        pieces = zip(np.split(values, groups[1:-1]), np.split(weights, groups[1:-1]), strict=True)
        expected = [isotonic_regression(some, weights=own if weighted else None).x for some, own in pieces]
        regress(values, weights if weighted else None)
        assert values == pytest.approx(np.concatenate(expected))


@pytest.mark.parametrize("ties", ["primary", "secondary", "tertiary"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("count", [300, 21_000])
@pytest.mark.parametrize("shape", ["distinct", "twos", "tens", "five values", "nine tenths equal"])
def test_ties_of_any_length_are_fitted_as_by_sorting(shape, count, weighted, ties):
    rng = np.random.default_rng(0)
    ranks = np.arange(count)
    shapes = {
        "distinct": ranks,
        "twos": rng.integers(count // 2, size=count),
        "tens": rng.integers(count // 10, size=count),
        "five values": rng.integers(5, size=count),
        "nine tenths equal": np.minimum(ranks, count // 10),
    }
    targets = np.sort(shapes[shape]) / shapes[shape].max()
    weights = rng.random(count) + 0.1 if weighted else np.ones(count)
    ends = np.zeros((count, 2), np.uint32)
    pairs = PairList(ends, targets, weights if weighted else None, np.array([0, count]), 1, Observer())
    regress = Ordinal(ties).regression(pairs)
    for trend, noise in (1, 0.1), (1, 0.101), (0, 1), (5, 0.001), (-0.5, 0.1):  # Each call follows the last.
        values = 1 + trend * targets + noise * rng.random(count)
        expected = ordinal_fit(targets, values, weights, ties)
        regress(values)
        assert np.abs(values - expected).max() < 1e-8


@pytest.mark.parametrize("weighted", [False, True])
def test_the_shepard_table_has_the_disparities_of_the_layout(weighted):
    targets = np.round(pdist(cloud(60, 4)), 1)
    weights = squareform(random_weights(60)) if weighted else np.ones(len(targets))
    result = mdscli.layout(targets, transform="ordinal", weights=squareform(weights) if weighted else None)
    pairs = result.diagnostics["pairs"]
    fitted = ordinal_fit(targets, pairs["distance"], weights)
    assert pairs["distance"] == pytest.approx(pdist(result.coordinates))
    assert pairs["disparity"] == pytest.approx(fitted * np.sqrt(weights @ targets**2 / (weights @ fitted**2)))


@pytest.mark.parametrize(
    "transform, distort, limit",
    [
        ("ratio", np.abs, 1e-6),
        ("interval", lambda d: 3 + d / 2, 1e-6),
        ("spline", np.sqrt, 1e-6),
        ("ordinal", np.exp, 0.05),
    ],
)
def test_a_distortion_is_undone(transform, distort, limit):
    points = np.vstack([cloud(39), cloud(1)])  # with two items alike
    targets = distort(pdist(points))
    result = mdscli.layout(targets, backend="smacof", transform=transform, **TIGHT)
    drawn = pdist(result.coordinates)
    assert drawn / drawn.mean() == pytest.approx(pdist(points) / pdist(points).mean(), abs=10 * limit)
    assert result.summary["stress_1"] < 1e-5
    assert never_rises(result)
    assert not result.summary.get("collapsed")
    assert np.linalg.norm(drawn) == pytest.approx(np.linalg.norm(targets))


def test_a_wave_is_fitted_by_order():
    x = np.arange(20)
    summary = mdscli.layout(pdist(np.c_[x, np.sin(x)]), transform="ordinal").summary
    assert summary["stress_1"] < 0.001
    assert not summary["collapsed"]


def test_each_component_has_its_own_transform():
    distances = np.full((33, 33), np.nan)
    distances[:15, :15] = table(cloud(15)) ** 0.5
    distances[15:30, 15:30] = table(cloud(15, seed=1)) ** 2
    distances[30:32, 30:32] = table([[0], [7]])
    distances[32, 32] = 0
    result = mdscli.layout(distances, transform="ordinal")
    assert result.summary["components"] == 4
    assert result.summary["stress_1"] < 0.01
    assert pdist(result.coordinates[30:32]) == pytest.approx(7)
