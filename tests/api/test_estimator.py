"""`mdscli.MDS`, beside scikit-learn's own."""

import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn.manifold
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.datasets import load_digits
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import mdscli
from mdscli import MDS

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")
DIGITS, LABELS = load_digits(return_X_y=True)
ROWS = DIGITS[:60]
SQUARE = squareform(pdist(ROWS))


@pytest.mark.parametrize("estimator", [MDS(), MDS(metric="precomputed", metric_mds=False)], ids=repr)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


def test_it_takes_every_parameter_of_scikit_learns():
    assert MDS().get_params().keys() >= inspect.signature(sklearn.manifold.MDS).parameters.keys()


@pytest.mark.parametrize("normalized", [False, True])
def test_plain_smacof_from_a_given_start_is_scikit_learns(normalized):
    start = mdscli.layout(SQUARE, backend="classical").coordinates
    settings = {"max_iter": 7, "eps": 0.0, "n_init": 1, "normalized_stress": normalized}
    ours = MDS(**settings).fit(ROWS, init=start)
    theirs = sklearn.manifold.MDS(max_iter=7, eps=0.0, n_init=1).fit(ROWS, init=start)
    assert ours.embedding_ == pytest.approx(theirs.embedding_, abs=1e-6)
    raw = (
        theirs.stress_
        if sklearn.__version__ >= "1.7"
        else np.sum((pdist(theirs.embedding_) - pdist(ROWS)) ** 2)
    )
    assert ours.stress_ == pytest.approx(
        np.sqrt(raw / np.sum(pdist(theirs.embedding_) ** 2)) if normalized else raw
    )
    assert ours.n_iter_ == theirs.n_iter_ == 7


def test_the_default_fit_is_no_worse_and_reports_its_own_stress():
    ours = MDS(random_state=0).fit(ROWS)
    assert ours.stress_ == pytest.approx(np.sum((pdist(ours.embedding_) - pdist(ROWS)) ** 2))
    assert ours.stress_ <= sklearn.manifold.MDS(n_init=1, random_state=0).fit(ROWS).stress_


def test_a_nonmetric_fit_has_scikit_learns_scale_and_stress():
    rows = np.random.default_rng(0).normal(size=(40, 5))
    ours = MDS(metric_mds=False, random_state=0).fit(rows)
    drawn = pdist(ours.embedding_)
    disparities = IsotonicRegression().fit_transform(pdist(rows), drawn)
    disparities /= np.sqrt(np.mean(disparities**2))
    raw = np.sum((drawn - disparities) ** 2)
    assert ours.stress_ == pytest.approx(np.sqrt(raw / np.sum(drawn**2)), rel=1e-4)
    assert MDS(metric_mds=False, normalized_stress=False, random_state=0).fit(rows).stress_ == pytest.approx(
        raw, rel=1e-4
    )
    assert ours.transform(rows + 1e-3) == pytest.approx(ours.embedding_, abs=0.02)


def test_the_names_before_1_8_mean_the_same():
    old = MDS(metric=False, dissimilarity="precomputed", n_init=4, random_state=1).fit_transform(SQUARE)
    new = MDS(metric_mds=False, metric="precomputed", n_init=4, random_state=1).fit_transform(SQUARE)
    assert np.array_equal(old, new)


def test_a_nonmetric_fit_takes_a_precomputed_zero_as_missing():
    plane = np.random.default_rng(0).normal(size=(31, 2))
    table = cdist(plane, plane)
    table[0, 1:4] = table[1:4, 0] = table[30, 5] = 0
    fitted = MDS(metric="precomputed", metric_mds=False, random_state=0).fit(table[:30, :30])
    assert fitted.stress_ < 0.005
    assert np.array_equal(fitted.dissimilarity_matrix_, table[:30, :30])
    assert np.array_equal(fitted.transform(table[:4, :30]), fitted.embedding_[:4])
    drawn = cdist(fitted.transform(table[30:, :30]), fitted.embedding_)[0]
    assert np.corrcoef(drawn, cdist(plane[30:], plane[:30])[0])[0, 1] > 0.999


@pytest.mark.parametrize(
    ("metric", "keywords"),
    [
        ("manhattan", None),
        ("cosine", None),
        ("jaccard", None),
        ("dice", None),
        ("nan_euclidean", None),
        ("minkowski", {"p": 3}),
        (lambda first, second: np.abs(first - second).max(), None),
    ],
)
def test_a_metric_is_that_of_pairwise_distances(metric, keywords):
    def measured(rows):
        return pairwise_distances(rows, ROWS[:25], metric=metric, **keywords or {})

    own = MDS(metric=metric, metric_params=keywords, random_state=0).fit(ROWS[:25])
    assert own.dissimilarity_matrix_ == pytest.approx(measured(ROWS[:25]), abs=1e-6)
    given = MDS(metric="precomputed", max_iter=1000, eps=1e-12).fit(measured(ROWS[:25]), init=own.embedding_)
    errors = [
        np.sum((cdist(placed, fitted.embedding_) - measured(ROWS[25:])) ** 2)
        for fitted, placed in [(own, own.transform(ROWS[25:])), (given, given.transform(measured(ROWS[25:])))]
    ]
    assert errors[0] == pytest.approx(errors[1], rel=1e-2)


def test_an_empty_row_has_scikit_learns_cosine_distances():
    rows = np.vstack([ROWS[:9], 0 * ROWS[0]])
    assert MDS(metric="cosine").fit(rows).dissimilarity_matrix_[9, :9].tolist() == [1] * 9


def test_it_serves_in_a_pipeline_and_names_its_columns():
    steps = make_pipeline(MDS(3, random_state=0), KNeighborsClassifier(3))
    assert cross_val_score(steps, DIGITS[:200], LABELS[:200], cv=2).mean() > 0.6  # Chance is 0.1.
    frame = pd.DataFrame(ROWS).add_prefix("pixel")
    fitted = MDS().set_output(transform="pandas").fit(frame)
    assert list(fitted.transform(frame[:3])) == ["mds0", "mds1"]


@pytest.mark.parametrize(("metric", "given"), [("euclidean", ROWS), ("precomputed", SQUARE)])
def test_a_later_change_of_the_input_changes_nothing(metric, given):
    changed = given.copy()
    fitted = MDS(metric=metric).fit(changed)
    changed *= 2
    assert np.array_equal(fitted.transform(given), fitted.embedding_)


@pytest.mark.parametrize(
    "settings",
    [
        {"n_components": 0},
        {"n_init": 0},
        {"init": "pca"},
        {"max_iter": 0},
        {"eps": -1},
        {"metric": "nonsense"},
        {"metric": 3},
        {"metric_mds": "no"},
        {"normalized_stress": "yes"},
        {"dissimilarity": "precomputed", "metric": "cosine"},
    ],
    ids=str,
)
def test_a_wrong_parameter_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        MDS(**settings).fit(ROWS)


def test_scikit_learn_is_optional():
    script = """
import sys
import mdscli
mdscli.layout, mdscli.stability
assert "sklearn" not in sys.modules
sys.modules["sklearn"] = None
from mdscli import *
try:
    MDS()
except MdsError as error:
    print(error)
"""
    assert ".[sklearn]" in subprocess.check_output([sys.executable, "-c", script], text=True)
