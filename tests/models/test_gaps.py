"""Tables of weights, and missing distances."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from tests.support.tables import (
    cloud,
    random_weights,
    table,
    with_gaps,
)


@pytest.mark.parametrize("backend", ["smacof", "sgd"])
class TestWeightsAndGaps:
    def test_one_empty_pair(self, backend):
        distances = table([(0, 0), (3, 0), (3, 4), (0, 4)])
        distances[0, 2] = distances[2, 0] = np.nan
        drawn = table(mdscli.layout(distances, backend=backend).coordinates)
        assert np.nanmax(np.abs(drawn - distances)) < 2e-3

    @pytest.mark.parametrize("count", [30, 400])
    def test_pairs_of_no_weight_do_not_count(self, backend, count):
        distances = table(cloud(count))
        weights = random_weights(count, 0.3)
        spoiled = np.where(weights > 0, distances, 5 * distances)
        result = mdscli.layout(spoiled, backend=backend, weights=weights + np.eye(count))
        assert table(result.coordinates) == pytest.approx(distances, abs=0.01)

    def test_weights_can_split_the_items(self, backend):
        distances = table(cloud(21))
        group = np.arange(21) % 2 + 2 * (np.arange(21) == 20)
        same = group[:, None] == group
        result = mdscli.layout(distances, backend=backend, weights=same * random_weights(21))
        assert result.summary["components"] == 3
        assert table(result.coordinates)[same] == pytest.approx(distances[same], abs=0.01)

    @pytest.mark.parametrize("count", [100, 500])
    def test_only_near_pairs_known(self, backend, count):
        distances = table(np.random.default_rng(3).random((count, 2)))
        known = np.where(distances < 3.5 / count**0.5, distances, np.nan)
        assert table(mdscli.layout(known, backend=backend).coordinates) == pytest.approx(distances, abs=0.02)


@pytest.mark.parametrize(("size", "share"), [(60, 0.02), (60, 0.3), (300, 0.1), (300, 0.9)])
def test_closed_forms_estimate_the_gaps_of_a_planar_table_and_count_them(size, share, caplog):
    points = cloud(size, 2)
    distances = with_gaps(table(points), share)
    gaps = np.isnan(distances).sum() // 2
    result = mdscli.layout(distances, backend="classical")
    by_mean = mdscli.layout(np.nan_to_num(distances, nan=np.nanmean(distances)), backend="classical")
    ours, theirs = (np.linalg.norm(pdist(fit.coordinates) - pdist(points)) for fit in (result, by_mean))
    assert ours < theirs / 4
    assert result.summary["missing_pairs"] == gaps
    assert f"{gaps:,} of" in caplog.text
    assert mdscli.layout(distances, backend="pivot").summary["missing_pairs"] == gaps


def test_gaps_among_many_dimensions_are_filled_better_than_by_the_mean():
    whole = table(cloud(80, 12))
    distances = with_gaps(whole, 0.2)
    by_mean = np.where(np.isnan(distances), np.nanmean(distances), distances)
    truth, ours, theirs = (
        pdist(mdscli.layout(given, backend="classical", dim=12).coordinates)
        for given in (whole, distances, by_mean)
    )
    assert np.linalg.norm(ours - truth) < 0.7 * np.linalg.norm(theirs - truth)
