"""A saved run is measured under its own transform, weights and model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import mdscli
from mdscli.api.model_stress import model_stress
from mdscli.observer import Observer
from tests.support.tables import cloud, ordinal_fit, random_weights, table, with_gaps

TIED = np.ceil(2 * table(cloud(12, 4)))
SOURCES = [table(cloud(12, 3) * stretch) for stretch in ([1, 2, 1], [2, 1, 1])]
RECTANGLE = cdist(cloud(9, 3), cloud(6, 3, seed=1))
RUNS = {
    "ordinal": (TIED, {"transform": "ordinal"}),
    "secondary ties": (TIED, {"transform": "ordinal", "ties": "secondary"}),
    "spline with gaps": (with_gaps(TIED, 0.2), {"transform": "spline", "spline_knots": 1}),
    "interval with named weights": (TIED, {"transform": "interval", "weights": "inverse"}),
    "a table of weights": (TIED, {"backend": "smacof", "weights": random_weights(12)}),
    "unique": (TIED, {"constraint": "unique"}),
    "sphere": (TIED, {"surface": "sphere", "transform": "ordinal"}),
    "indscal": (SOURCES, {"model": "indscal"}),
    "idioscal": (SOURCES, {"model": "idioscal", "transform": "interval"}),
    "unfolding": (RECTANGLE, {"model": "unfolding"}),
    "penalized unfolding": (RECTANGLE, {"model": "unfolding", "transform": "ordinal"}),
}


def measured(run):
    return model_stress(run, 1, Observer())


@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_has_the_figures_that_its_fit_reported(name, tmp_path):
    source, options = RUNS[name]
    fit = mdscli.layout(source, max_iter=30, **options)
    fit.save(tmp_path / "run.h5")
    found = measured(mdscli.read(tmp_path / "run.h5"))
    # The disparities of a penalized unfolding are found by iteration, and so only nearly the same.
    tolerance = 1e-3 if name == "penalized unfolding" else 1e-7
    for figure in "stress_1", "raw_stress":
        assert found.figures[figure] == pytest.approx(fit.summary[figure], rel=tolerance)
    shares = fit.diagnostics["points"]["stress_share"]  # An unfolding's rows and columns have 100% each.
    assert found.per_point == pytest.approx(100 * shares / shares.sum(), abs=100 * tolerance)


def test_the_coordinates_are_measured_and_not_the_summary():
    weights = random_weights(12)
    fit = mdscli.layout(TIED, transform="ordinal", weights=weights, max_iter=5)
    moved = fit.coordinates + 0.5 * cloud(12, seed=9)
    targets, own, drawn = squareform(TIED), squareform(weights), pdist(moved)
    fitted = ordinal_fit(targets, drawn, own)
    fitted *= np.sqrt(own @ targets**2 / (own @ fitted**2))
    squares = own * (fitted - drawn) ** 2
    found = measured(replace(fit, coordinates=moved))
    assert found.figures["stress_1"] == pytest.approx(np.sqrt(squares.sum() / (own @ targets**2)))
    assert found.per_point == pytest.approx(50 * squareform(squares).sum(axis=1) / squares.sum())


def test_a_plain_fit_and_a_run_without_its_input_are_left_to_the_plain_scores():
    assert measured(mdscli.layout(TIED, backend="smacof", max_iter=5)) is None
    assert measured(replace(mdscli.layout(TIED, transform="ordinal", max_iter=5), input=None)) is None
