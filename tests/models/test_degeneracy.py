"""The warnings about ordinal fits whose low stress says nothing."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from benchmarks.surveys import community
from tests.support.tables import cloud


@pytest.mark.parametrize("dim, apart", [(5, 100), (8, 15)])
def test_groups_that_are_drawn_as_points_are_reported(dim, apart, caplog):
    points = np.random.default_rng(0).normal(size=(24, dim))
    points[1::2, 0] += apart
    summary = mdscli.layout(pdist(points), transform="ordinal").summary
    assert summary["collapsed"]
    assert "--transform spline" in summary["warning"]
    assert "collapsed" in caplog.text


@pytest.mark.parametrize("apart", [100, 1000])
def test_groups_that_lie_in_a_plane_are_drawn_as_they_are(apart):
    points = cloud(24)
    points[1::2, 0] += apart
    fit = mdscli.layout(pdist(points), transform="ordinal")
    assert not fit.summary["collapsed"]
    assert pdist(fit.coordinates) == pytest.approx(pdist(points), abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sites, dim", [(4, 2), (5, 3), (7, 5)])
def test_too_few_sites_are_reported(sites, dim, seed, caplog):
    """Any order of n items can be kept in n - 2 dimensions (Guttman's bound), so zero stress is certain."""
    counts = np.random.default_rng(seed).poisson(3, (sites, 20))
    summary = mdscli.layout(pdist(counts, "braycurtis"), transform="ordinal", dim=dim).summary
    assert summary["stress_1"] < 1e-3
    assert "too few items" in summary["warning"]
    assert summary["warning"] in caplog.text


def test_groups_that_share_no_species_are_reported():
    counts = np.random.default_rng(0).poisson(3, (8, 20)) * np.kron(np.eye(2), np.ones((4, 10)))
    assert "warning" in mdscli.layout(pdist(counts, "braycurtis"), transform="ordinal").summary


@pytest.mark.parametrize(
    "targets",
    [pdist(cloud(6)), pdist(cloud(60)), pdist(community(30), "braycurtis")],
    ids=["few points of a plane", "many points of a plane", "an ordinary community"],
)
def test_an_honest_fit_has_no_warning(targets, caplog):
    summary = mdscli.layout(targets, transform="ordinal").summary
    assert "warning" not in summary
    assert not caplog.text
