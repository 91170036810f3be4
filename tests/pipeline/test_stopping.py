"""Whenever the time runs out, a fit hands over a valid layout, and figures that are its own or none."""

import json
import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mdscli
from benchmarks import graphs
from mdscli.pipeline import problem
from tests.support.graphs import random_graph, targets

POINTS = np.random.default_rng(0).normal(size=(300, 3)) * [3, 2, 1]
TABLE, MESH, PIECES = squareform(pdist(POINTS)), graphs.mesh(300), random_graph(400, 300, False, 0)
PINS = {0: (0, 0), 5: (3, 1), 7: (1, 4)}
CASES = {
    "default": (MESH, {}),
    "components": (PIECES, {}),
    "sparse": (MESH, {"pivots": 20}),
    "refined": (MESH, {"init": POINTS[: MESH.shape[0], :2]}),
    "via": (MESH, {"via_dim": 3, "max_iter": 4}),
    "pinned": (MESH, {"fix": PINS}),
    "classical": (TABLE, {"backend": "classical", "trace": True}),
    "smacof": (MESH, {"backend": "smacof", "max_iter": 5, "trace": True}),
    "ordinal": (TABLE, {"transform": "ordinal", "max_iter": 5}),
    "ordinal ties": (MESH, {"transform": "ordinal", "max_iter": 5}),
    "sphere": (TABLE, {"surface": "sphere", "transform": "spline", "max_iter": 3}),
    "unique": (TABLE, {"constraint": "unique", "transform": "ordinal", "max_iter": 3}),
    "indscal": ([TABLE, TABLE**2], {"model": "indscal", "transform": "ordinal", "max_iter": 3}),
}


class Deadline(mdscli.Observer):
    """The time runs out at a given look at the clock."""

    def __init__(self, looks=math.inf):
        super().__init__()
        self.looks, self.taken = looks, 0

    @property
    def stop_reason(self):
        self.taken += 1
        return "time_limit" if self.taken > self.looks else None


def stopped_fits(source, options, count):
    mdscli.layout(source, observer=(whole := Deadline()), threads=1, **options)
    for looks in np.unique(np.geomspace(1, whole.taken, count).astype(int)) - 1:
        yield mdscli.layout(source, observer=Deadline(looks), threads=1, **options)


@pytest.mark.parametrize("is_large", [False, True], ids=["small", "as if large"])
@pytest.mark.parametrize("case", CASES)
def test_a_stop_at_any_moment(case, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr(problem, "BRIEF_PAIRS", 0)
    source, options = CASES[case]
    true = squareform(TABLE) if source is TABLE or case == "indscal" else targets(source)
    known = np.isfinite(true)
    for fit in stopped_fits(source, options, 12):
        summary, points = fit.summary, fit.coordinates
        assert summary["termination"] == "time_limit" and np.isfinite(points).all()
        json.dumps(summary, allow_nan=False)
        assert is_large or summary["stress_1"] is not None
        if summary["uniform_error"] is not None and not summary["estimated"] and case != "indscal":
            error = np.linalg.norm((pdist(points) - true)[known]) / np.linalg.norm(true[known])
            assert summary["uniform_error"] == pytest.approx(error, rel=1e-4)
        assert all(
            np.isfinite(table["stress_share"]).all() for table in [fit.diagnostics.get("points")] if table
        )
        if case in ("classical", "ordinal") and summary["uniform_error"] is not None:
            assert summary["uniform_error"] < 0.3  # random points have 0.5 or more
        if case == "pinned":
            assert points[list(PINS)].tolist() == list(map(list, PINS.values()))
        if case == "sphere":
            assert np.linalg.norm(points, axis=1) == pytest.approx(summary["radius"])


@pytest.mark.parametrize("options", [{}, {"pivots": 20}])
def test_a_stop_while_rates_are_high_keeps_the_layout_from_before(options):
    best = mdscli.layout(MESH, **options).summary["relative_error"]
    assert max(fit.summary["relative_error"] for fit in stopped_fits(MESH, options, 40)) < 2.5 * best


def test_a_stopped_refinement_is_no_worse_than_its_start():
    good = mdscli.layout(MESH)
    for fit in stopped_fits(MESH, {"init": good.coordinates}, 20):
        assert fit.summary["raw_stress"] <= good.summary["raw_stress"] * (1 + 1e-6)
