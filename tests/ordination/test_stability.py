"""`stability`, against refits made by hand and against simulated truths."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.plots.picture import Segments
from tests.conftest import ROOT
from tests.support.coverage import coverage, noisy_distances
from tests.support.pictures import CITIES, of_kind, picture, svg_texts

WETLAND = ROOT / "examples/wetland.csv"
COUNTS = pd.read_csv(WETLAND, index_col=0)


def stability(source, method, **options):
    return mdscli.stability(source, method=method, **{"jobs": 1, "threads": 1} | options)


def test_each_dimension_has_the_stress_of_its_own_fit():
    options = {"metric": "braycurtis", "backend": "nmds"}
    table = stability(COUNTS, "dimensions", max_dim=3, **options).diagnostics["dimensions"]
    assert table["dim"].tolist() == [1, 2, 3]
    alone = [mdscli.layout(COUNTS, dim=dim, **options).summary["stress_1"] for dim in (1, 2, 3)]
    assert table["stress_1"].tolist() == alone


@pytest.mark.parametrize("shuffle", ["features", "distances"])
def test_structure_gets_the_least_p(shuffle):
    result = stability(COUNTS, "permutation", metric="braycurtis", replicates=9, shuffle=shuffle)
    shuffled = result.diagnostics["permutations"]["stress_1"]
    assert len(set(shuffled)) == 9
    assert shuffled.min() > 1.5 * result.summary["stress_1"]
    assert result.summary["p"] == 0.1


@pytest.mark.parametrize("kind", ["distances", "features", "sparse"])
def test_p_is_uniform_where_there_is_no_structure(kind):
    def p_of(rng):
        source = rng.uniform(1, 2, 28) if kind == "distances" else rng.exponential(size=(8, 6)).round()
        source = sparse.csr_array(source) if kind == "sparse" else source
        meaning = None if kind == "distances" else "points"
        return stability(source, "permutation", input_format=meaning, backend="pcoa", replicates=5).summary[
            "p"
        ]

    ranks = [round(6 * p_of(np.random.default_rng(seed))) for seed in range(30)]
    assert stats.chisquare(np.bincount(ranks, minlength=7)[1:]).pvalue > 0.01


def test_the_jackknife_is_that_of_fits_made_by_hand():
    size = 9
    table = squareform(noisy_distances(np.random.default_rng(0), size)[0])
    result = stability(table, "jackknife", backend="smacof")
    places = np.full((size, size, 2), np.nan)
    for left_out in range(size):
        kept = np.arange(size) != left_out
        whole = result.coordinates[kept]
        refit = mdscli.layout(table[np.ix_(kept, kept)], backend="smacof", tol=1e-14).coordinates
        moved = procrustes(whole, refit)[1]
        places[left_out, kept] = whole.mean(axis=0) + moved * np.linalg.norm(whole - whole.mean(axis=0))
    means = np.nanmean(places, axis=0)
    deviations = np.nan_to_num(places - means)
    share = (size - 2) / (size - 1)
    assert result.attributes["var_2"] == pytest.approx(
        share * np.sum(deviations[..., 1] ** 2, axis=0), rel=0.01
    )
    assert result.attributes["cov_1_2"] == pytest.approx(
        share * deviations.prod(axis=2).sum(axis=0), abs=1e-5
    )
    total = np.sum((means + deviations) ** 2)
    assert 1 - result.summary["stability"] == pytest.approx(np.sum(deviations**2) / total, rel=0.01)
    drift = size * np.sum((means - result.coordinates) ** 2) / total
    assert 1 - result.summary["cross_validity"] == pytest.approx(drift, rel=0.05)


@pytest.mark.parametrize(
    ("method", "design"),
    [
        ("jackknife", {"studies": 6, "items": 25}),
        ("jackknife", {"studies": 2, "items": 120, "replicates": 20}),
        ("bootstrap", {"studies": 20, "items": 12, "features": 40, "replicates": 20, "backend": "pcoa"}),
    ],
    ids=["jackknife", "in groups", "bootstrap"],
)
def test_ellipses_hold_the_truth_about_as_often_as_they_say(method, design):
    """Halving or doubling the variances would give 55% or 96%."""
    assert 0.7 < coverage(method, level=0.8, **design) < 0.88


def test_the_drawn_ellipse_is_hotellings():
    result = stability(CITIES, "jackknife", level=0.9, backend="pcoa")
    (outlines,) = of_kind(Segments, picture(result).panels[0])
    first = [result.attributes[name][0] for name in ("var_1", "cov_1_2", "cov_1_2", "var_2")]
    offset = outlines.xy[0] - result.coordinates[0]
    assert offset @ np.linalg.inv(np.reshape(first, (2, 2))) @ offset == pytest.approx(
        2 * 14 / 13 * stats.f.ppf(0.9, 2, 13)
    )


def test_a_saved_run_is_refitted_as_it_was_fitted(cli):
    cli("layout", WETLAND, "--metric", "braycurtis", "--backend", "nmds", "--seed", 3, "-o", "run.h5")
    done = cli("stability", "run.h5", "--method=bootstrap", "--replicates=6", "--jobs=1", "-o", "b.h5")
    assert done.code == 0
    assert np.array_equal(mdscli.read("b.h5").coordinates, mdscli.read("run.h5").coordinates)
    assert stability("run.h5", "dimensions", max_dim=1, backend="pcoa").summary["backend"] == "classical"


def test_the_command_prints_the_methods_own_table(cli):
    done = cli("stability", CITIES, "--method=dimensions", "--max-dim=2", "--jobs=1", "--plot=d.svg")
    assert pd.read_csv(io.StringIO(done.out))["dim"].tolist() == [1, 2]
    assert "dimensions" in svg_texts("d.svg")
    outputs = "--summary=s.json", "--diagnostics=each.csv", "--jobs=1"
    done = cli("stability", CITIES, "--method=permutation", "--replicates=9", *outputs)
    with open("s.json") as file:
        assert pd.read_csv(io.StringIO(done.out))["p"].tolist() == [json.load(file)["p"]] == [0.1]
    assert len(pd.read_csv("each.csv")) == 9
    done = cli("stability", CITIES, "--method=jackknife", "--jobs=1")
    assert done.out.startswith("id,x,y,var_1,var_2,cov_1_2\n")
    assert cli("stability", CITIES, "--method=dimensions", "-o", "table.npy").code == 2


def test_processes_give_the_same_result(monkeypatch):
    monkeypatch.setattr("mdscli.workers.executor.usable_cpus", lambda: 2)
    alone, shared = (
        stability(COUNTS, "bootstrap", metric="hellinger", replicates=6, jobs=jobs) for jobs in (1, 2)
    )
    assert np.array_equal(alone.attributes["cov_1_2"], shared.attributes["cov_1_2"])


class Impatient(mdscli.Observer):
    def __init__(self, refits):
        super().__init__()
        self.refits = refits

    def progress(self, stage, done, total):
        if stage == "refits" and done >= self.refits and not self.stop_reason:
            self.interrupt()


def test_a_stop_reports_on_the_refits_so_far():
    result = stability(CITIES, "permutation", backend="pcoa", observer=Impatient(7))
    assert (result.summary["replicates"], result.summary["p"]) == (7, 1 / 8)
    assert result.summary["termination"] == "interrupted"
    with pytest.raises(mdscli.Stopped):
        stability(CITIES, "permutation", backend="pcoa", observer=Impatient(2))


def test_a_few_failed_refits_are_left_out_and_many_are_an_error(caplog):
    """Without its hub, this table falls into two parts."""
    table = squareform(pdist(np.random.default_rng(0).normal(size=(13, 2))))
    table[1:7, 7:] = table[7:, 1:7] = np.nan
    assert stability(table, "jackknife").summary["replicates"] == 12
    assert "1 of 13 refits failed" in caplog.text
    one_feature = np.pad(np.arange(6.0)[:, None], [(0, 0), (0, 9)])
    with pytest.raises(mdscli.DataError, match="refits failed: all its distances are zero"):
        stability(one_feature, "bootstrap", input_format="points", backend="pcoa")


def test_an_item_that_a_resample_leaves_empty_stays_out_of_that_refit():
    counts = COUNTS[:12].copy()
    counts.iloc[:2, 1:] = 0
    result = stability(counts, "bootstrap", metric="braycurtis", backend="pcoa", replicates=20)
    assert result.summary["replicates"] == 20
    assert np.isfinite(result.attributes["var_1"]).all()


def test_refusals():
    two_rings = [(vertex, vertex + 2) for vertex in range(8)]
    cases = [
        (CITIES, None, {}, "needs a method"),
        (CITIES, "bootstrap", {}, "resamples features, and .* has none"),
        (CITIES, "permutation", {"shuffle": "features"}, "does not apply"),
        (CITIES, "dimensions", {"replicates": 10}, "replicates does not apply"),
        (CITIES, "permutation", {"level": 0.9}, "level does not apply"),
        (CITIES, "jackknife", {"ties": "primary"}, "ties does not apply"),
        (COUNTS.iloc[:, :3], "bootstrap", {"metric": "euclidean"}, "needs 5 or more"),
        (1 - np.eye(4), "jackknife", {}, "needs more than 4 items"),
        (np.zeros((6, 6)), "permutation", {}, "no distance above zero"),
        (two_rings, "jackknife", {}, "no distance joins its 2 components"),
        (mdscli.layout(CITIES, surface="sphere"), "jackknife", {}, "fitted with"),
        (mdscli.gridify(mdscli.layout(CITIES)), "jackknife", {}, "moved after their fit"),
    ]
    for source, method, options, message in cases:
        with pytest.raises(mdscli.MdsError, match=message):
            stability(source, method, **options)
