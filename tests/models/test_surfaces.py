"""External variables, unique axes and surfaces, on data whose answer is known."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from tests.support.tables import (
    TIGHT,
    cloud,
    never_rises,
)


@pytest.mark.parametrize("constraint", ["linear", "diagonal"])
def test_external_variables_are_recovered(constraint):
    variables = cloud(25, 4 if constraint == "linear" else 2) + 10
    expected = cloud(4, seed=1) if constraint == "linear" else np.diag([0.5, 3])
    result = mdscli.layout(pdist(variables @ expected), constraint=constraint, external=variables, **TIGHT)
    found = np.column_stack([result.diagnostics["coefficients"][f"axis_{axis}"] for axis in (1, 2)])
    assert found @ found.T == pytest.approx(expected @ expected.T, abs=1e-5)
    assert result.coordinates == pytest.approx((variables - variables.mean(axis=0)) @ found)


def test_uniqueness_is_recovered():
    points = cloud(25)
    own = np.linspace(0.3, 1.5, 25)
    result = mdscli.layout(pdist(np.hstack([points, np.diag(own)])), constraint="unique", **TIGHT)
    assert result.attributes["uniqueness"] == pytest.approx(own, abs=1e-4)
    assert pdist(result.coordinates) == pytest.approx(pdist(points), abs=1e-4)


ALONG = np.random.default_rng(0).uniform(-1, 1, 30)


SURFACES = {
    "circle": ("sphere", 3 * np.c_[np.cos(3 * ALONG), np.sin(3 * ALONG)], [3]),
    "cap": ("sphere", 5 * (cloud(30, 3) + 9) / np.linalg.norm(cloud(30, 3) + 9, axis=1, keepdims=True), [5]),
    "ellipse": ("ellipse", np.c_[4 * np.cos(3 * ALONG), np.sin(3 * ALONG)], [4, 1]),
    "arc": ("ellipse", np.c_[4 * np.cos(ALONG + 1), 2 * np.sin(ALONG + 1)], [4, 2]),
    "ellipsoid": (
        "ellipse",
        cloud(30, 3) / np.linalg.norm(cloud(30, 3), axis=1, keepdims=True) * [3, 2, 1],
        [3, 2, 1],
    ),
    "hyperbola": (
        "hyperbola",
        np.c_[2 * np.cosh(ALONG) * np.resize([1, -1], 30), 3 * np.sinh(ALONG)],
        [2, 3],
    ),
    "branch": ("hyperbola", np.c_[2 * np.cosh(2 * ALONG), np.sinh(2 * ALONG)], [2, 1]),
    "parabola": ("parabola", np.c_[ALONG + 0.5, 2 * (ALONG + 0.5) ** 2], None),
}


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("name", SURFACES)
def test_points_lie_exactly_on_the_surface(name, noise):
    surface, points, expected = SURFACES[name]
    targets = pdist(points + noise * cloud(*points.shape, seed=7))
    result = mdscli.layout(targets, surface=surface, dim=points.shape[1])
    scales = result.summary.get("axis_scales") or [result.summary["radius"]]
    z = result.coordinates / scales
    level = {"hyperbola": z[:, 0] ** 2 - z[:, 1] ** 2, "parabola": 1 + z[:, 0] ** 2 - z[:, 1]}
    assert level.get(surface, (z**2).sum(axis=1)) == pytest.approx(1, abs=1e-9)
    assert result.summary["raw_stress"] <= ((pdist(points) - targets) ** 2).sum() + 1e-9
    assert never_rises(result)
    if expected and not noise:
        assert sorted(scales) == pytest.approx(sorted(expected), rel=1e-4)
