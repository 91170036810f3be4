"""An untuned fit searches among many starts."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import mdscli
from benchmarks.surveys import community
from mdscli.observer import Observer
from tests.support.tables import cloud, kruskal_stress, random_weights, table, with_gaps

SMALL = pdist(community(30, gradients=(3, 3, 3)), "braycurtis")
LARGE = pdist(community(650, species=60), "braycurtis")  # Its starts see a share of the pairs at a time.


def nmds(targets, **options):
    return mdscli.layout(targets, backend="nmds", **options)


def vegan_distances(folder, case):
    counts = np.genfromtxt(folder / case["data"], delimiter=",", skip_header=1)[:, 1:]
    if "jaccard" in case["distances"]:
        return pdist(counts > 0, "jaccard")
    if "wisconsin" in case["distances"]:
        counts = np.sqrt(counts) / np.sqrt(counts).max(axis=0)
        counts /= counts.sum(axis=1, keepdims=True)
    return pdist(counts, "braycurtis")


def test_the_best_solution_is_found_as_often_as_vegan_would(shared):
    folder = shared / "data" / "ordination"
    hits = []
    chances = []  # of vegan, from 21 starts
    for case in json.loads((folder / "vegan.json").read_text())["nmds"]:
        targets = vegan_distances(folder, case)
        for seed in range(4):
            stress = nmds(targets, dim=case["dim"], ties=case["ties"], seed=seed).summary["stress_1"]
            assert case["stress"] - 1e-6 < stress < 1.02 * case["stress"]
            hits.append(stress < case["stress"] + 1e-4)
            chances.append(1 - (1 - case["share_of_random_starts_reaching_it"]) ** 21)
    assert len(hits) == 44
    assert sum(hits) >= sum(chances)


@pytest.mark.parametrize("size", [25, 150])
@pytest.mark.parametrize("kind", ["primary", "secondary", "tertiary", "weights", "gaps"])
def test_the_stress_is_exact_and_no_worse_than_the_published_methods(kind, size):
    targets = pdist(community(size, species=40, richness=0.3) > 0, "jaccard")
    ties = kind if kind.endswith("ary") else "primary"
    weights = random_weights(size, 0.1) if kind == "weights" else None
    if kind == "gaps":
        targets = squareform(with_gaps(squareform(targets), 0.4), checks=False)
    options = {"ties": ties, "weights": weights, "tol": 1e-5 if kind == "tertiary" else None}
    fit = nmds(targets, **options)
    condensed_weights = None if weights is None else squareform(weights)
    exact = kruskal_stress(targets, fit.coordinates, condensed_weights, ties)
    assert fit.summary["stress_1"] == pytest.approx(exact, abs=1e-4 if kind == "tertiary" else 1e-7)
    assert exact <= nmds(targets, init="classical", **options).summary["stress_1"] + 1e-6


def test_a_large_search_ends_at_an_exact_minimum():
    fit = nmds(LARGE)
    assert fit.summary["converged"]
    assert fit.summary["stress_1"] == pytest.approx(kruskal_stress(LARGE, fit.coordinates), abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_an_outlier_is_not_left_on_the_wrong_side(seed):
    """One site of this table has two hollows, and most starts leave it in the one that is 8e-4 worse."""
    published = nmds(LARGE, init="classical", max_iter=60)
    assert nmds(LARGE, seed=seed).summary["stress_1"] < published.summary["stress_1"]


def test_threads_and_recording_change_nothing():
    plain = nmds(LARGE, threads=1)
    assert np.array_equal(plain.coordinates, nmds(LARGE, threads=2).coordinates)
    assert np.array_equal(nmds(SMALL).coordinates, nmds(SMALL, record=True).coordinates)


def test_the_winners_course_is_recorded():
    fit = nmds(SMALL, record=True)
    steps = fit.diagnostics["iterations"]
    frames = fit.frames.coordinates
    assert len(frames) == len(steps["stage"])
    searched = np.flatnonzero(steps["stage"] == "search")
    assert len(searched) > 20
    assert kruskal_stress(SMALL, frames[0]) > fit.summary["stress_1"] + 0.001
    last = searched[-1]  # So few pairs have a bin each, so its figure is exact.
    assert steps["normalized_error"][last] == pytest.approx(kruskal_stress(SMALL, frames[last]), abs=1e-5)


def test_an_order_that_many_layouts_keep_is_drawn_to_scale():
    points = cloud(7)
    for seed in range(3):
        assert pdist(nmds(table(points), seed=seed).coordinates) == pytest.approx(pdist(points), rel=0.01)


@pytest.mark.parametrize("options", [{}, {"starts": 40}, {"init": "random", "starts": 3}], ids=str)
def test_starts_are_counted(options):
    summary = nmds(SMALL, **options).summary
    assert summary["starts"] == options.get("starts", 24)
    assert 1 <= summary["best_repeats"] <= summary["starts"]


def test_repeats_are_as_frequent_as_among_single_fits():
    best = nmds(SMALL, starts=200).summary
    single = [nmds(SMALL, init="random", seed=seed, tol=1e-7).summary["stress_1"] for seed in range(30)]
    share = np.mean(np.array(single) < best["stress_1"] + 1e-4)
    assert 0 < share < 1
    assert best["best_repeats"] / 200 == pytest.approx(share, abs=0.2)


def test_the_command_reports_the_repeats(cli):
    np.savetxt("d.txt", squareform(SMALL))
    run = cli("layout", "d.txt", "--backend", "nmds", "--summary", "s.json")
    with open("s.json") as file:
        summary = json.load(file)
    assert (summary["backend"], summary["transform"]) == ("smacof", "ordinal")
    assert f"{summary['best_repeats']} of 24 starts" in run.err


class Impatient(Observer):
    """It asks for a stop at the given poll."""

    def __init__(self, polls):
        super().__init__()
        self.polls = polls

    @property
    def stop_reason(self):
        self.polls -= 1
        return "time_limit" if self.polls < 0 else None


def test_a_stop_at_any_moment_keeps_a_layout_with_true_figures():
    counter = Impatient(10**9)
    nmds(SMALL, observer=counter)
    stresses = []
    for polls in range(10**9 - counter.polls):
        fit = nmds(SMALL, observer=Impatient(polls))
        assert fit.summary["termination"] == "time_limit"
        assert fit.summary.get("best_repeats", 0) < 24
        stresses.append(kruskal_stress(SMALL, fit.coordinates))
        assert fit.summary["stress_1"] >= stresses[-1] - 1e-7  # That is its value at the best scale.
    assert max(stresses) < 0.4
    assert stresses[-1] < stresses[0]


@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal", "spline"])
def test_extreme_weights_and_lengths_leave_a_sound_fit(transform):
    points = cloud(20, 3) * np.logspace(-6, 2, 20)[:, None]
    options = {"backend": "smacof", "transform": transform, "weights": "inverse-squared"}
    fit = mdscli.layout(table(points), **options)
    published = mdscli.layout(table(points), init="classical", max_iter=300, **options)
    assert fit.summary["stress_1"] <= published.summary["stress_1"] + 1e-4


def test_an_unfolding_is_searched_like_a_square_table():
    ratings = cdist(cloud(25, 3), cloud(10, 3, seed=1))
    fit = mdscli.layout(ratings, model="unfolding")
    published = mdscli.layout(ratings, model="unfolding", init="random", starts=10, tol=1e-6)
    assert "search" in fit.summary["stages"]
    assert fit.summary["stress_1"] <= published.summary["stress_1"] + 1e-6


def test_a_constrained_fit_is_shaken_where_its_starts_disagree(monkeypatch):
    options = {"backend": "smacof", "fix": {0: (0, 0), 1: (0.5, 0), 2: (0, 0.5)}}
    targets = pdist(community(30, (4, 3, 3), species=60, seed=3), "braycurtis")
    fit = mdscli.layout(targets, seed=1, **options)
    monkeypatch.setattr("mdscli.solvers.smacof.SHAKES", 0)
    unshaken = mdscli.layout(targets, seed=1, **options)
    assert "shake" in fit.summary["stages"]
    assert fit.summary["stress_1"] < unshaken.summary["stress_1"]
    assert fit.summary["starts"] == unshaken.summary["starts"]


@pytest.mark.parametrize("dim", [2, 3])
def test_the_axes_are_centred_principal_components(dim):
    points = nmds(SMALL, dim=dim).coordinates
    products = points.T @ points
    assert points.mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert products == pytest.approx(np.diag(np.sort(products.diagonal())[::-1]), abs=1e-9)


def test_seeds_that_find_the_same_solution_draw_it_the_same_way_round():
    first, *others = (nmds(SMALL, seed=seed).coordinates for seed in range(4))
    for other in others:
        assert other == pytest.approx(first, abs=0.01)
