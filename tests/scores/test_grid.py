"""The grid measures against their definitions, pair by pair."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from scipy.stats import pearsonr, rankdata

import mdscli
from mdscli.scores import grid


def scattered(count, seed):
    """Points with tied coordinates, and cells that follow them loosely."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 2)).round(1)
    return points, np.rint(3 * points + rng.normal(size=(count, 2))).astype(int)


def test_collisions_and_packing():
    cells = np.array([[0, 0], [2, -1], [2, -1], [1, 0]])
    assert (grid.collisions(cells), grid.packing(cells)) == (1, 0.5)


def test_displacements_with_and_without_aspect():
    points, cells = np.array([[0.0, 0], [40, 10]]), np.array([[0, 0], [2, 2]])
    assert grid.displacements(points, cells) == pytest.approx([0.75, 0.75])
    assert grid.displacements(points, cells, keep_aspect=False) == pytest.approx([0, 0])


@given(st.integers(5, 40), st.integers(0, 999))
def test_pair_measures(count, seed):
    points, cells = scattered(count, seed)
    pairs = combinations(range(count), 2)
    reversals = sum(((points[i] - points[j]) * (cells[i] - cells[j]) < 0).sum() for i, j in pairs)
    assert grid.orthogonal_ordering(points, cells) == reversals / (count * (count - 1))
    assert grid.distance_correlation(points, cells) == pytest.approx(pearsonr(pdist(points), pdist(cells))[0])


@given(st.integers(5, 30), st.integers(0, 999), st.sampled_from([2, 16]))
def test_distance_preservation_quality(count, seed, p):
    points, cells = scattered(count, seed)
    before, mean = cdist(points, points), pdist(points).mean()

    def norm(apart):
        rows = [sorted((apart[i, j], before[i, j]) for j in range(count) if j != i) for i in range(count)]
        gains = [max(0, 1 - np.array(rows)[:, :k, 1].mean() / mean) for k in range(1, count)]
        return np.linalg.norm(gains, p)

    expected = norm(cdist(cells, cells)) / norm(before)
    assert grid.distance_preservation_quality(points, cells, p) == pytest.approx(expected)


def test_neighbourhood_preservation():
    rng = np.random.default_rng(0)
    points = rng.random((200, 2))
    cells = ((points + rng.normal(0, 0.05, points.shape)) * 1e6).astype(int)
    before, after = (np.argsort(cdist(places, places))[:, 1:11] for places in (points, cells))
    expected = np.mean([len({*a} & {*b}) for a, b in zip(before, after, strict=True)]) / 10
    assert grid.neighbourhood_preservation(points, cells) == pytest.approx(expected)


@pytest.mark.parametrize(
    "measure",
    [grid.neighbourhood_preservation, grid.distance_correlation, grid.distance_preservation_quality],
)
def test_samples_estimate_the_whole_and_one_point_has_no_measure(measure, monkeypatch):
    points, cells = scattered(1500, 0)
    exact = measure(points, cells)
    monkeypatch.setattr(grid, "EXACT_GRID_PAIRS", 700)
    monkeypatch.setattr(grid, "EXACT_GRID_NEIGHBOURHOODS", 700)
    assert measure(points, cells) == pytest.approx(exact, abs=0.02)
    assert np.isnan(measure(points[:1], cells[:1]))


@pytest.mark.parametrize("count", [60, 450])
def test_tied_neighbours_share_the_last_places(count):
    rng = np.random.default_rng(count)
    cells = rng.permutation(np.argwhere(np.ones((count // 15, 15))))
    points = cells + rng.normal(size=cells.shape)

    def chances(places):
        distances = cdist(places, places) + np.diag(np.full(count, np.inf))
        first, last = (rankdata(distances, method, axis=1) for method in ("min", "max"))
        return np.clip((10 - first + 1) / (last - first + 1), 0, 1)

    expected = np.sum(chances(points) * chances(cells)) / (10 * count)
    assert grid.neighbourhood_preservation(points, cells) == pytest.approx(expected)


def test_sampled_measures_have_intervals_that_hold_the_whole(monkeypatch):
    points, cells = scattered(900, 0)
    exact = mdscli.score(cells, reference=points, input_format="layout")[0]
    monkeypatch.setattr(grid, "EXACT_GRID_PAIRS", 500)
    monkeypatch.setattr(grid, "EXACT_GRID_NEIGHBOURHOODS", 500)
    sampled = mdscli.score(cells, reference=points, input_format="layout")[0]
    assert len(sampled["estimates"].split()) == 3 and not exact["estimated"]
    for name in sampled["estimates"].split():
        assert sampled[f"{name}_low"] < exact[name] < sampled[f"{name}_high"] < exact[name] + 0.05
