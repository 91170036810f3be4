"""The arithmetic of biplots, against vegan's results and against the definitions."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.linear_model import LinearRegression

from mdscli.ordination import biplot

seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def vegan(shared):
    return json.loads((shared / "data/ordination/vegan.json").read_text())


@pytest.fixture(scope="module")
def table(shared):
    return lambda name: pd.read_csv(shared / "data/ordination" / name, index_col=0)


def exactly(values):
    return pytest.approx(np.array(values), abs=1e-9)


def area_within(outline):
    x, y = outline.T
    return abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def test_arrows_are_vegans(vegan, table):
    for case in vegan["envfit"]:
        points = table(case["points"]).to_numpy()
        variables = table(case["data"])
        fits = [biplot.fit_vector(points, variables[name].to_numpy()) for name in case["vectors"]["names"]]
        assert np.array([fit.direction for fit in fits]) == exactly(case["vectors"]["directions"])
        assert [fit.r2 for fit in fits] == exactly(case["vectors"]["r2"])


def test_centroids_are_vegans(vegan, table):
    expected = vegan["envfit"][1]["factors"]
    points = table("dune_nmds.csv").to_numpy()
    centroids = dict(zip(expected["levels"], expected["centroids"], strict=True))
    for name, r2 in zip(expected["names"], expected["r2"], strict=True):
        codes, levels = pd.factorize(table("dune_env.csv")[name])
        fit = biplot.fit_factor(points, codes)
        assert fit.r2 == exactly(r2)
        assert fit.centroids == exactly([centroids[f"{name}{level}"] for level in levels])


@pytest.mark.parametrize(("key", "expand"), [("plain", False), ("expanded", True)])
def test_species_scores_are_vegans(vegan, table, key, expand):
    points = table("dune_nmds.csv").to_numpy()
    scores = biplot.species_scores(points, table("dune.csv").to_numpy(), expand=expand)
    assert scores == exactly(vegan["wascores"][key])


def test_ellipses_and_hulls_are_vegans(vegan, table):
    points = table("dune_nmds.csv").to_numpy()
    groups = table("dune_env.csv")["Management"].to_numpy()
    for case, of_mean in zip(vegan["ellipses"][1:], (False, True), strict=True):
        for expected in case["ellipses"]:
            ellipse = biplot.normal_ellipse(points[groups == expected["group"]], of_mean=of_mean)
            for name in "centre", "covariance", "scale", "area":
                assert getattr(ellipse, name) == exactly(expected[name])
    hulls = [biplot.convex_hull(points[groups == group]) for group in vegan["hulls"]["groups"]]
    assert list(map(area_within, hulls)) == exactly(vegan["hulls"]["area"])


@given(seeds)
def test_an_arrow_is_the_regression_on_the_rows_with_a_value(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(5, size=(20, 3))
    values = rng.normal(size=20)
    values[:3] = np.nan
    fit = biplot.fit_vector(points, values)
    model = LinearRegression().fit(points[3:], values[3:])
    assert fit.direction == exactly(model.coef_ / np.linalg.norm(model.coef_))
    assert fit.r2 == exactly(model.score(points[3:], values[3:]))


def test_a_factor_explains_the_variance_between_its_classes():
    points = np.array([[0.0, 0], [2, 0], [4, 0], [6, 0], [99, 99]])
    fit = biplot.fit_factor(points, np.array([0, 0, 1, 1, -1]))
    assert fit.centroids == exactly([[1, 0], [5, 0]])
    assert fit.r2 == exactly(16 / 20)


@given(seeds)
def test_species_lie_at_weighted_means_whether_dense_or_sparse(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(12, 2))
    counts = rng.poisson(2, (12, 5))
    counts[:, 0] = 0
    for abundances in counts, sparse.csr_array(counts):
        scores = biplot.species_scores(points, abundances)
        assert np.isnan(scores[0]).all()
        assert scores[1] == exactly(np.average(points, axis=0, weights=counts[:, 1]))


@given(seeds)
def test_an_outline_keeps_one_mahalanobis_distance(seed):
    points = np.random.default_rng(seed).normal(size=(9, 2)) @ [[2, 1], [0, 1]]
    offsets = biplot.normal_ellipse(points).outline() - points.mean(axis=0)
    squared = np.sum(offsets @ np.linalg.inv(np.cov(points.T)) * offsets, axis=1)
    assert squared == pytest.approx(stats.chi2.ppf(0.95, 2))


def test_degenerate_inputs_have_plain_answers():
    line = np.array([[1.0, 1], [3, 3], [2, 2]])
    assert biplot.fit_vector(line, np.full(3, 0.1)) is None
    assert biplot.normal_ellipse(line[:2]) is None
    assert biplot.normal_ellipse(line).area == pytest.approx(0, abs=1e-6)
    assert biplot.convex_hull(line).tolist() == [[1, 1], [3, 3], [1, 1]]
    assert biplot.convex_hull(line[:1]).tolist() == [[1, 1]] * 3
