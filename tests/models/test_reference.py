"""Against R's smacof package, on the classic data sets, and against the published saddle runs."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from mdscli.experiments.generators import surface
from mdscli.files.read import read_input, read_sources
from tests.conftest import ROOT

CLASSIC = ROOT.parent / "shared" / "data" / "classic"
CASES = json.loads((CLASSIC / "expected.json").read_text())["cases"] if CLASSIC.is_dir() else []
# R's interval fit lets disparities turn negative, and its dual method keeps points only near the sphere.
CASES = [case for case in CASES if case["id"] != "ekman_interval" and "dual" not in case["id"]]
NAMES = {
    "dimensions": "dim",
    "ties": "ties",
    "spline_degree": "spline_degree",
    "spline_interior_knots": "spline_knots",
}
STRICT = {"max_iter": 10_000, "tol": 1e-10}


def cases(*models):
    chosen = [case for case in CASES if case["model"] in models]
    return pytest.mark.parametrize("case", chosen, ids=[case["id"] for case in chosen])


def fit(case, **more):
    given = case["options"]
    data = case["data"]
    options = {ours: given[theirs] for theirs, ours in NAMES.items() if theirs in given}
    options |= {"backend": "smacof", "transform": given["transformation"].replace("mspline", "spline")}
    if given.get("weights", "1") != "1":
        options["weights"] = "inverse-squared"
    if "constraint" in given:
        options["model" if case["model"] == "three-way" else "constraint"] = given["constraint"]
    if "external" in case:
        options["external"] = CLASSIC / case["external"]
    if case["start"] != "classical":
        options["init"] = np.array(case["start"])
    if case["model"] == "sphere":
        options["surface"] = "sphere"
    if case["model"] == "unfolding":
        options |= {"model": "unfolding", "row_conditional": given["conditionality"] == "row"}
    source = [CLASSIC / name for name in data] if isinstance(data, list) else CLASSIC / data
    return mdscli.layout(source, **options, **more)


def unit_of(table, case):
    """R's configurations have Σw·disparity² equal to the count of all pairs."""
    values = table.distances[np.triu_indices(len(table), 1)]
    return 1 if case["options"].get("weights", "1") != "1" else np.sqrt(np.nansum(values**2) / len(values))


@cases("classical")
def test_classical_scaling(case):
    result = mdscli.layout(CLASSIC / case["data"], backend="classical")
    spectrum = result.diagnostics["eigenvalues"]
    assert pdist(result.coordinates) == pytest.approx(pdist(case["configuration"]), abs=1e-4)
    assert spectrum["eigenvalue"] == pytest.approx(case["eigenvalues"], rel=1e-6, abs=1e-5)
    assert result.summary["eigenvalue_share"] == pytest.approx(
        case["share_of_absolute_eigenvalues"], abs=1e-6
    )
    assert spectrum["share_of_positive"][:2].sum() == pytest.approx(
        case["share_of_positive_eigenvalues"], abs=1e-6
    )
    assert result.summary["negative_eigenvalues"] == sum(value < -1e-5 for value in case["eigenvalues"])


@cases("symmetric", "constrained")
def test_square_tables(case):
    result = fit(case, **STRICT)
    unit = unit_of(read_input(CLASSIC / case["data"]), case)
    assert result.summary["stress_1"] == pytest.approx(case["stress_1"], abs=1e-7)
    assert pdist(result.coordinates / unit) == pytest.approx(pdist(case["configuration"]), rel=1e-6, abs=1e-4)
    assert (np.diff(result.diagnostics["iterations"]["normalized_error"]) <= 0).all()
    assert not result.summary.get("collapsed")
    if case["model"] == "symmetric":
        assert result.summary["iterations"] == case["iterations"]
        assert result.diagnostics["points"]["stress_share"] == pytest.approx(
            case["stress_per_point"], abs=1e-3
        )
    if "disparities" in case:
        assert result.diagnostics["pairs"]["disparity"] / unit == pytest.approx(case["disparities"], abs=1e-4)
    if "uniqueness" in case:
        assert result.attributes["uniqueness"] / unit == pytest.approx(np.abs(case["uniqueness"]), abs=1e-4)
    if "coefficients" in case:
        ours = np.column_stack(list(result.diagnostics["coefficients"].values())[1:]) / unit
        theirs = np.array(case["coefficients"])
        assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=1e-4)


@cases("three-way")
def test_three_way(case):
    result = fit(case, max_iter=10_000, tol=1e-13)
    files = case["data"] if isinstance(case["data"], list) else [case["data"]]
    tables = [table for name in files for table in read_sources(CLASSIC / name).values()]
    sources = result.diagnostics["sources"]
    weights = np.column_stack([values for name, values in sources.items() if name.startswith("weight")])
    assert result.summary["stress_1"] == pytest.approx(case["stress_1"], abs=1e-7)
    assert sources["stress_share"] == pytest.approx(case["stress_per_source"], abs=0.3)
    for table, ours, scale, theirs in zip(
        tables, weights, sources["scale"], case["source_weights"], strict=True
    ):
        points = result.coordinates @ (np.diag(ours) if len(ours) == 2 else ours.reshape(2, 2)) * scale
        expected = pdist(np.array(case["configuration"]) @ theirs)
        assert pdist(points / unit_of(table, case)) == pytest.approx(expected, abs=1e-4)


@cases("unfolding")
def test_unfolding(case):
    if case["compare"] == "bound":
        summary = fit(case).summary
        assert summary["penalized_stress"] <= case["criterion_F"]
        assert summary["disparity_variation"] > 0.4
        assert not summary["collapsed"]
        return
    result = fit(case, max_iter=10_000, tol=1e-12)
    assert result.summary["stress_1"] == pytest.approx(case["stress_1"], abs=1e-7)
    ours = pdist(result.coordinates)
    theirs = pdist(case["row_configuration"] + case["column_configuration"])
    assert ours * (theirs.mean() / ours.mean()) == pytest.approx(theirs, abs=1e-3)


@cases("symmetric", "constrained", "three-way", "sphere", "unfolding")
def test_untuned_fits_are_as_good(case):
    result = fit(case)
    slack = 1e-6 if case["compare"] == "bound" else 5e-6 if case["start"] == "classical" else 1e-5
    assert result.summary["stress_1"] <= case["stress_1"] + (5e-4 if "tertiary" in case["id"] else slack)
    if case["model"] == "sphere":
        assert np.linalg.norm(result.coordinates, axis=1) == pytest.approx(
            result.summary["radius"], rel=1e-12
        )


def saddle(count, ambient):
    shape = surface("saddle", count)
    return shape.ambient if ambient else shape.graph


@pytest.mark.parametrize(
    "count, ambient, weights, uniform, relative, iterations",
    [
        (144, True, "uniform", 0.000244, None, 95),
        (144, False, "uniform", 0.040916, None, 100),
        (64, False, "uniform", 0.046154, 0.053579, 100),
        (64, False, "inverse-squared", 0.038501, 0.040268, 100),
    ],
)
def test_published_saddle_runs(shared, count, ambient, weights, uniform, relative, iterations):
    start = np.loadtxt(shared / "spec" / "sgd-start.txt").ravel()[: 3 * count].reshape(3, count).T
    options = {"backend": "smacof", "dim": 3, "weights": weights, "max_iter": 100}
    summary = mdscli.layout(saddle(count, ambient), init=start, **options).summary
    assert summary["uniform_error"] == pytest.approx(uniform, abs=1e-5)
    assert relative is None or summary["relative_error"] == pytest.approx(relative, abs=1e-5)
    assert (summary["iterations"], summary["converged"]) == (iterations, iterations < 100)


@pytest.mark.parametrize(
    "count, ambient, weights, statistic, ranges",
    [
        (144, True, "uniform", np.min, {"uniform_error": (0, 0.01)}),
        (144, False, "uniform", np.median, {"uniform_error": (0.032, 0.05)}),
        (
            64,
            False,
            "uniform",
            np.median,
            {"uniform_error": (0.0323, 0.0501), "relative_error": (0.0414, 0.0595)},
        ),
        (
            64,
            False,
            "inverse-squared",
            np.median,
            {"uniform_error": (0.036, 0.0502), "relative_error": (0.0379, 0.0511)},
        ),
    ],
)
def test_saddles_from_random_starts(count, ambient, weights, statistic, ranges):
    options = {"backend": "smacof", "dim": 3, "weights": weights, "max_iter": 100, "init": "random"}
    runs = [mdscli.layout(saddle(count, ambient), seed=seed, **options).summary for seed in range(5)]
    for name, (least, most) in ranges.items():
        assert least <= statistic([run[name] for run in runs]) <= most
