"""Every model on data whose answer is known, and against formulas written out in full."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform

import mdscli
from mdscli.observer import Observer
from mdscli.stress.isotonic import Isotonic

TIGHT = {"tol": 1e-15}


def cloud(count, dim=2, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dim)) * np.linspace(2, 1, dim)


def table(points):
    return squareform(pdist(points))


def random_weights(count, zeros=0.0, seed=1):
    values = np.random.default_rng(seed).random((2, count * (count - 1) // 2))
    return squareform((0.2 + 3 * values[0]) * (values[1] >= zeros))


def with_gaps(distances, share, seed=2):
    return np.where(
        random_weights(len(distances), share, seed) + np.eye(len(distances)) > 0, distances, np.nan
    )


def cycle(count):
    return csr_array((np.ones(count), (np.arange(count), (np.arange(count) + 1) % count)))


def never_rises(result):
    return (np.diff(result.diagnostics["iterations"]["normalized_error"]) <= 1e-9).all()


def guttman(distances, weights, points, free=slice(None)):
    def laplacian(values):
        return np.diag(values.sum(axis=1)) - values

    drawn, moved = table(points) + np.eye(len(points)), points.copy()
    gradient = laplacian(weights * (1 - np.nan_to_num(distances) / drawn)) @ points
    moved[free] -= np.linalg.lstsq(laplacian(weights)[free][:, free], gradient[free], rcond=1e-12)[0]
    return moved


@pytest.mark.parametrize("count", [12, 300])
@pytest.mark.parametrize("kind", ["uniform", "inverse", "inverse-squared", "table", "gaps"])
def test_iterations_are_the_guttman_transform(count, kind):
    distances, points = table(cloud(count, 4)), cloud(count, seed=5)
    power = {"inverse": 1, "inverse-squared": 2}.get(kind, 0)
    weights = random_weights(count, 0.2) if kind == "table" else squareform(squareform(distances) ** -power)
    if kind == "gaps":
        distances = with_gaps(distances, 0.3)
        weights[np.isnan(distances)] = 0
    option = weights if kind == "table" else kind.replace("gaps", "uniform")
    result = mdscli.layout(distances, backend="smacof", weights=option, init=points, max_iter=20, tol=0)
    for _ in range(20):
        points = guttman(distances, weights, points)
    assert table(result.coordinates) == pytest.approx(table(points), abs=1e-9 if count < 256 else 0.02)
    stress = np.nansum(weights * (table(result.coordinates) - distances) ** 2) / 2
    assert result.summary["raw_stress"] == pytest.approx(stress, rel=1e-5)
    assert result.summary["uniform_error"] ** 2 == pytest.approx(
        np.nansum((table(result.coordinates) - distances) ** 2) / np.nansum(distances**2), rel=1e-5
    )


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
def test_stress_after_one_iteration_is_that_of_the_output(transform):
    targets = pdist(cloud(30, 5))
    result = mdscli.layout(targets, backend="smacof", transform=transform, max_iter=1)
    drawn, fitted = pdist(result.coordinates)[targets.argsort()], np.sort(targets)
    if transform == "ordinal":
        fitted = isotonic_regression(drawn).x
        fitted *= np.linalg.norm(targets) / np.linalg.norm(fitted)
    assert result.summary["stress_1"] == pytest.approx(
        np.linalg.norm(drawn - fitted) / np.linalg.norm(targets)
    )
    assert result.summary["raw_stress"] == pytest.approx(((drawn - np.sort(targets)) ** 2).sum())
    assert (result.summary["iterations"], result.summary["termination"]) == (1, "iteration_limit")


@given(st.integers(0, 10**6), st.integers(1, 200), st.booleans())
def test_isotonic_regression_matches_scipy_whatever_it_saw_before(seed, count, weighted):
    rng = np.random.default_rng(seed)
    groups, weights = np.unique([0, count, *rng.integers(count, size=2)]), rng.random(count) + 0.1
    regress = Isotonic(groups)
    for trend in 0.01, 0.02, -0.1, 1:
        values = np.round(rng.normal(size=count) + trend * np.arange(count), 1)
        pieces = zip(np.split(values, groups[1:-1]), np.split(weights, groups[1:-1]), strict=True)
        expected = [isotonic_regression(some, weights=own if weighted else None).x for some, own in pieces]
        regress(values, weights if weighted else None)
        assert values == pytest.approx(np.concatenate(expected))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [0, 2])
def test_primary_ties_short_and_long(weighted, digits):
    targets, weights = (
        np.round(pdist(cloud(60, 4)), digits),
        random_weights(60) if weighted else np.ones((60, 60)),
    )
    result = mdscli.layout(targets, transform="ordinal", weights=weights if weighted else None, max_iter=5)
    pairs, weights = result.diagnostics["pairs"], squareform(weights, checks=False)
    order = np.lexsort((pairs["distance"], targets))
    fitted = isotonic_regression(pairs["distance"][order], weights=weights[order]).x
    fitted *= np.sqrt(weights @ targets**2 / (weights[order] @ fitted**2))
    assert pairs["disparity"][order] == pytest.approx(fitted)
    assert pairs["distance"] == pytest.approx(pdist(result.coordinates))


MODELS = [
    {},
    {"constraint": "unique"},
    {"constraint": "linear", "external": cloud(14, 4, seed=3)},
    {"constraint": "diagonal", "external": cloud(14, seed=3)},
    {"fix": {0: (0, 0), 5: (3, 1), 7: (1, 4)}},
    *({"surface": name} for name in ("sphere", "ellipse", "hyperbola", "parabola")),
    *({"model": name} for name in ("identity", "indscal", "idioscal", "unfolding")),
]
TRANSFORMS = [{"transform": name} for name in ("ratio", "interval", "ordinal", "spline")]
TRANSFORMS += [{"transform": "ordinal", "ties": name} for name in ("secondary", "tertiary")]


def source_for(model, seed=0):
    tables = [with_gaps(np.ceil(4 * table(cloud(14, 3, seed + each))), 0.1, each) for each in range(3)]
    if model.get("model") == "unfolding":
        return tables[0][:8, 8:]
    return tables if "model" in model else tables[0]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: str(next(iter(model.items()), ""))[:30])
@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda each: "-".join(each.values()))
def test_models_and_transforms_combine(model, transform):
    weights = "inverse" if len(str(model) + str(transform)) % 2 else "uniform"
    result = mdscli.layout(
        source_for(model),
        backend="smacof",
        max_iter=12,
        tol=0,
        weights=weights,
        record=True,
        **model,
        **transform,
    )
    errors = result.diagnostics["iterations"]["normalized_error"]
    if "tertiary" not in transform.values():  # negative disparities aside, no step is ever turned down
        assert (np.diff(errors) < 0).all() or errors[-1] == pytest.approx(errors[-2], abs=1e-9)
    assert never_rises(result) and errors[-1] < errors[0]
    assert result.summary.get("penalized_stress", result.summary["stress_1"]) <= errors[-1] + 1e-9
    assert result.frames.coordinates.shape == (len(errors), *result.coordinates.shape)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: str(next(iter(model.items()), ""))[:30])
def test_units_only_rescale_and_a_time_limit_keeps_a_fit(model):
    source, options = (
        np.array(source_for(model)),
        {"backend": "smacof", "max_iter": 10, "transform": "interval"},
    )
    scaled = (
        {**model, "fix": {at: np.multiply(place, 1e9) for at, place in model["fix"].items()}}
        if "fix" in model
        else model
    )
    small, large = mdscli.layout(source, **options, **model), mdscli.layout(source * 1e9, **options, **scaled)
    assert pdist(large.coordinates) / 1e9 == pytest.approx(pdist(small.coordinates), abs=1e-5)
    stopped = mdscli.layout(source, time_limit=1e-9, **options, **model)
    assert stopped.summary["termination"] == "time_limit" and np.isfinite(stopped.coordinates).all()


@pytest.mark.parametrize(
    "transform, distort, limit",
    [
        ("ratio", np.abs, 1e-6),
        ("interval", lambda d: 3 + d / 2, 1e-6),
        ("spline", np.sqrt, 1e-6),
        ("ordinal", np.exp, 0.05),
    ],
)
def test_a_distortion_is_undone(transform, distort, limit):
    points = np.vstack([cloud(39), cloud(1)])  # with two items alike
    targets = distort(pdist(points))
    result = mdscli.layout(targets, backend="smacof", transform=transform, **TIGHT)
    drawn = pdist(result.coordinates)
    assert drawn / drawn.mean() == pytest.approx(pdist(points) / pdist(points).mean(), abs=10 * limit)
    assert result.summary["stress_1"] < 1e-5 and never_rises(result) and not result.summary.get("collapsed")
    assert np.linalg.norm(drawn) == pytest.approx(np.linalg.norm(targets))


def test_a_wave_is_fitted_by_order():
    x = np.arange(20)
    summary = mdscli.layout(pdist(np.c_[x, np.sin(x)]), transform="ordinal").summary
    assert summary["stress_1"] < 0.001 and not summary["collapsed"]


@pytest.mark.parametrize("dim, apart", [(2, 100), (5, 100), (8, 15)])
def test_collapse_is_reported(dim, apart, caplog):
    points = (
        np.random.default_rng(0).normal(size=(24, dim))
        + np.eye(dim)[0] * apart * (np.arange(24) % 2)[:, None]
    )
    summary = mdscli.layout(pdist(points), transform="ordinal").summary
    assert summary["collapsed"] and "--transform spline" in summary["warning"] and "collapsed" in caplog.text


@pytest.mark.parametrize("backend", ["smacof", "sgd"])
class TestWeightsAndGaps:
    def test_one_empty_pair(self, backend):
        distances = table([(0, 0), (3, 0), (3, 4), (0, 4)])
        distances[0, 2] = distances[2, 0] = np.nan
        drawn = table(mdscli.layout(distances, backend=backend).coordinates)
        assert np.nanmax(np.abs(drawn - distances)) < 2e-3

    @pytest.mark.parametrize("count", [30, 400])
    def test_pairs_of_no_weight_do_not_count(self, backend, count):
        distances, weights = table(cloud(count)), random_weights(count, 0.3)
        spoiled = np.where(weights > 0, distances, 5 * distances)
        result = mdscli.layout(spoiled, backend=backend, weights=weights + np.eye(count))
        assert table(result.coordinates) == pytest.approx(distances, abs=0.01)

    def test_weights_can_split_the_items(self, backend):
        distances, group = table(cloud(21)), np.arange(21) % 2 + 2 * (np.arange(21) == 20)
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


def test_each_component_has_its_own_transform():
    distances = np.full((33, 33), np.nan)
    distances[:15, :15], distances[15:30, 15:30] = table(cloud(15)) ** 0.5, table(cloud(15, seed=1)) ** 2
    distances[30:32, 30:32], distances[32, 32] = table([[0], [7]]), 0
    result = mdscli.layout(distances, transform="ordinal")
    assert result.summary["components"] == 4 and result.summary["stress_1"] < 0.01
    assert pdist(result.coordinates[30:32]) == pytest.approx(7)


@pytest.mark.parametrize("constraint", ["linear", "diagonal"])
def test_external_variables_are_recovered(constraint):
    variables = cloud(25, 4 if constraint == "linear" else 2) + 10
    expected = cloud(4, seed=1) if constraint == "linear" else np.diag([0.5, 3])
    result = mdscli.layout(pdist(variables @ expected), constraint=constraint, external=variables, **TIGHT)
    found = np.column_stack([result.diagnostics["coefficients"][f"axis_{axis}"] for axis in (1, 2)])
    assert found @ found.T == pytest.approx(expected @ expected.T, abs=1e-5)
    assert result.coordinates == pytest.approx((variables - variables.mean(axis=0)) @ found)


def test_uniqueness_is_recovered():
    points, own = cloud(25), np.linspace(0.3, 1.5, 25)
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
    assert result.summary["raw_stress"] <= ((pdist(points) - targets) ** 2).sum() + 1e-9 and never_rises(
        result
    )
    if expected and not noise:
        assert sorted(scales) == pytest.approx(sorted(expected), rel=1e-4)


@pytest.mark.parametrize("model", ["identity", "indscal", "idioscal"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_sources_are_recovered(model, gaps):
    rng, group = np.random.default_rng(4), cloud(20)
    views = {
        "identity": np.eye(2) * rng.uniform(1, 9, (5, 1, 1)),
        "indscal": np.eye(2) * rng.uniform(0.5, 2, (5, 1, 2)),
    }
    tables = [table(group @ view) for view in views.get(model, np.eye(2) + 0.3 * rng.normal(size=(5, 2, 2)))]
    seen = [with_gaps(each, gaps, 0 if model == "identity" else at) for at, each in enumerate(tables)]
    result = mdscli.layout(seen, model=model, **TIGHT)
    sources = result.diagnostics["sources"]
    weights = np.column_stack([values for name, values in sources.items() if name.startswith("weight")])
    for expected, own, scale in zip(tables, weights, sources["scale"], strict=True):
        points = result.coordinates @ (np.diag(own) if len(own) == 2 else own.reshape(2, 2))
        assert table(points * scale) == pytest.approx(expected, abs=1e-4)
    if model == "indscal":  # its axes are not free to turn
        assert np.abs(np.corrcoef(result.coordinates.T, group.T)[:2, 2:]).max(axis=1) == pytest.approx(1)
    assert never_rises(result) and len(set(sources["source"])) == 5


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("seed", range(4))
def test_a_rectangle_is_unfolded(gaps, seed):
    rows, columns = cloud(30, seed=seed), cloud(9, seed=seed + 10)
    seen = np.where(np.random.default_rng(0).random((30, 9)) < gaps, np.nan, cdist(rows, columns))
    result = mdscli.layout(seen, model="unfolding", **TIGHT)
    assert pdist(result.coordinates) == pytest.approx(pdist(np.vstack([rows, columns])), abs=1e-4)
    assert result.attributes["kind"].tolist() == ["row"] * 30 + ["column"] * 9
    assert result.ids[[0, 30]].tolist() == ["row 0", "column 0"]


@pytest.mark.parametrize("by_row", [False, True])
def test_the_penalty_keeps_an_unfolding_from_collapsing(by_row):
    truth = cdist(cloud(25), cloud(10, seed=1))
    seen = truth.argsort().argsort() + 1.0 if by_row else truth**2
    options = {"model": "unfolding", "transform": "ordinal", "row_conditional": by_row, "max_iter": 400}
    result = mdscli.layout(seen, **options)
    drawn = cdist(result.coordinates[:25], result.coordinates[25:])
    assert np.mean([np.corrcoef(*rows)[0, 1] for rows in zip(drawn, truth, strict=True)]) > 0.95
    assert not result.summary["collapsed"] and never_rises(result)
    noise = np.random.default_rng(0).random((25, 10))
    assert mdscli.layout(noise, penalty=0, **options).summary["collapsed"]


def test_unfolding_places_rows_among_pinned_columns():
    rows, columns = cloud(20), cloud(8, seed=1)
    pins = {f"column {at}": place for at, place in enumerate(columns)}
    result = mdscli.layout(cdist(rows, columns), model="unfolding", fix=pins, **TIGHT)
    assert np.array_equal(result.coordinates[20:], columns)
    assert result.coordinates[:20] == pytest.approx(rows, abs=1e-5)


SOLVERS = [{}, {"backend": "smacof"}, *({"schedule": name} for name in ("zheng", "hybrid", "convergent"))]


@pytest.mark.parametrize("solver", [*SOLVERS, {"pivots": 8}], ids=str)
def test_a_cycle_spreads_between_distant_pins(solver):
    result = mdscli.layout(cycle(20), fix={0: (0.1, 0.3), 10: (30.7, 0.3)}, **solver)
    assert result.coordinates[[0, 10]].tolist() == [[0.1, 0.3], [30.7, 0.3]]
    assert (np.diff(result.coordinates[:11, 0]) > 0.2).all() and (
        np.diff(result.coordinates[10:, 0]) < -0.2
    ).all()
    hops = np.abs(np.subtract.outer(range(20), range(20)))
    relative = pdist(result.coordinates) / squareform(np.minimum(hops, 20 - hops)) - 1
    assert result.summary["raw_stress"] == pytest.approx(relative @ relative, rel=1e-4)


@pytest.mark.parametrize("solver", [*SOLVERS[:3], {"transform": "interval"}], ids=str)
@pytest.mark.parametrize("count, gaps", [(40, 0), (400, 0), (400, 0.3)])
def test_new_items_join_a_map_far_from_the_origin(solver, count, gaps):
    points = cloud(count) + np.array([5e6, -4e5])
    result = mdscli.layout(with_gaps(table(points), gaps), fix=dict(enumerate(points[:-12])), **solver)
    assert np.array_equal(result.coordinates[:-12], points[:-12]) and result.summary["pinned"] == count - 12
    assert np.abs(result.coordinates - points).max() < 0.01


@pytest.mark.parametrize("weights", ["uniform", "inverse"])
def test_pinned_fits_end_where_the_pinned_transform_rests(weights):
    distances, pins = table(cloud(20, 3)), dict(enumerate(cloud(4, seed=9)))
    points = mdscli.layout(distances, backend="smacof", fix=pins, weights=weights, **TIGHT).coordinates
    own = squareform(squareform(distances) ** -float(weights == "inverse"))
    assert guttman(distances, own, points, slice(4, None)) == pytest.approx(points, abs=1e-6)


@pytest.mark.parametrize("backend", ["sgd", "smacof"])
def test_only_components_without_pins_are_packed(backend):
    edges = np.array([(0, 1), (1, 2), (3, 4), (4, 5), (6, 7), (8, 9), (10, 10), (11, 11)])
    pins = {0: (50, 50), 6: (-3, 0), 7: (-1, 0), 10: (0, 0)}
    result = mdscli.layout(edges, input_format="edges", backend=backend, fix=pins)
    points = result.coordinates
    assert points[list(pins)].tolist() == [list(place) for place in pins.values()]
    assert table(points)[[0, 1, 3, 4, 8], [1, 2, 4, 5, 9]] == pytest.approx(1, abs=0.01)
    assert points[[3, 4, 5, 8, 9, 11], 0].min() > points[:3, 0].max()


@pytest.mark.parametrize("options", [{}, {"weights": "inverse-squared"}, {"transform": "ordinal"}], ids=str)
def test_threads_change_nothing(options):
    distances = table(cloud(1300, 4))
    one, two = (
        mdscli.layout(distances, backend="smacof", max_iter=3, threads=each, **options) for each in (1, 2)
    )
    assert np.array_equal(one.coordinates, two.coordinates)


def test_sources_share_a_table_of_weights():
    weights, distances = random_weights(12, 0.1), table(cloud(12))
    spoiled = np.where(weights > 0, distances, distances / 3)
    result = mdscli.layout({"p": spoiled, "q": spoiled}, model="identity", weights=weights, **TIGHT)
    assert table(result.coordinates) == pytest.approx(distances, abs=1e-5)


def test_a_stop_request_ends_the_loop():
    class Impatient(Observer):
        def progress(self, stage, done, total):
            if (stage, done) == ("smacof", 3):
                self.interrupt()

    summary = mdscli.layout(
        pdist(cloud(30, 5)), transform="ordinal", max_iter=50, observer=Impatient()
    ).summary
    assert (summary["iterations"], summary["termination"]) == (3, "interrupted")


def test_the_shepard_table_is_thinned_and_true():
    distances = table(cloud(600, 3))
    assert "pairs" not in mdscli.layout(distances, backend="smacof").diagnostics
    result = mdscli.layout(distances, backend="smacof", trace=True)
    pairs, drawn = result.diagnostics["pairs"], table(result.coordinates)
    assert 50_000 < len(pairs["first"]) <= 100_000
    assert np.allclose(pairs["dissimilarity"], distances[pairs["first"], pairs["second"]])
    assert np.allclose(pairs["distance"], drawn[pairs["first"], pairs["second"]])
    shares = ((drawn - distances) ** 2).sum(axis=0)
    assert result.diagnostics["points"]["stress_share"] == pytest.approx(
        100 * shares / shares.sum(), rel=1e-3
    )
