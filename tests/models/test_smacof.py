"""The iteration of SMACOF, under every model, against formulas written out in full."""

import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.observer import Observer
from tests.support.tables import (
    cloud,
    guttman,
    random_weights,
    table,
    with_gaps,
)


@pytest.mark.parametrize("count", [12, 300])
@pytest.mark.parametrize("kind", ["uniform", "inverse", "inverse-squared", "table", "gaps"])
def test_iterations_are_the_guttman_transform(count, kind):
    distances = table(cloud(count, 4))
    points = cloud(count, seed=5)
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
    drawn = pdist(result.coordinates)[targets.argsort()]
    fitted = np.sort(targets)
    if transform == "ordinal":
        fitted = isotonic_regression(drawn).x
        fitted *= np.linalg.norm(targets) / np.linalg.norm(fitted)
    assert result.summary["stress_1"] == pytest.approx(
        np.linalg.norm(drawn - fitted) / np.linalg.norm(targets)
    )
    assert result.summary["raw_stress"] == pytest.approx(((drawn - np.sort(targets)) ** 2).sum())
    assert (result.summary["iterations"], result.summary["termination"]) == (1, "iteration_limit")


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


def source_for(model):
    tables = [with_gaps(np.ceil(4 * table(cloud(14, 3, seed))), 0.1, seed) for seed in range(3)]
    if model.get("model") == "unfolding":
        return tables[0][:8, 8:]
    return tables if "model" in model else tables[0]


def name_of(options):
    return "-".join(value if isinstance(value, str) else name for name, value in options.items())


@pytest.mark.parametrize("model", MODELS, ids=name_of)
@pytest.mark.parametrize("transform", TRANSFORMS, ids=name_of)
def test_models_and_transforms_combine(model, transform):
    # The weightings alternate, so that every model and every transform meets both.
    number = list(map(name_of, MODELS)).index(name_of(model)) + TRANSFORMS.index(transform)
    weights = "inverse" if number % 2 else "uniform"
    options = {"backend": "smacof", "max_iter": 12, "tol": 0, "weights": weights, "record": True}
    result = mdscli.layout(source_for(model), **options, **model, **transform)
    errors = result.diagnostics["iterations"]["normalized_error"]
    gains = -np.diff(errors)
    assert (gains >= 0).all()
    assert gains[0] > 0
    if transform.get("ties") != "tertiary":  # Only negative disparities can make a step overshoot.
        # A step that gains nothing was turned down. That may happen only once rounding is all that is left.
        is_turned_down = gains[1:] == 0
        assert (gains[:-1][is_turned_down] < 1e-9).all()
    assert result.summary.get("penalized_stress", result.summary["stress_1"]) <= errors[-1] + 1e-9
    assert result.frames.coordinates.shape == (len(errors), *result.coordinates.shape)


@pytest.mark.parametrize("model", MODELS, ids=name_of)
def test_units_only_rescale_and_a_time_limit_keeps_a_fit(model):
    source = np.array(source_for(model))
    options = {"backend": "smacof", "max_iter": 10, "transform": "interval"}
    scaled = dict(model)
    if "fix" in model:
        scaled["fix"] = {item: np.multiply(place, 1e9) for item, place in model["fix"].items()}
    small = mdscli.layout(source, **options, **model)
    large = mdscli.layout(source * 1e9, **options, **scaled)
    assert pdist(large.coordinates) / 1e9 == pytest.approx(pdist(small.coordinates), abs=1e-5)
    stopped = mdscli.layout(source, time_limit=1e-9, **options, **model)
    assert stopped.summary["termination"] == "time_limit"
    assert np.isfinite(stopped.coordinates).all()


@pytest.mark.parametrize("options", [{}, {"weights": "inverse-squared"}, {"transform": "ordinal"}], ids=str)
def test_threads_change_nothing(options):
    distances = table(cloud(1300, 4))
    one, two = (
        mdscli.layout(distances, backend="smacof", max_iter=3, threads=threads, **options)
        for threads in (1, 2)
    )
    assert np.array_equal(one.coordinates, two.coordinates)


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
    pairs = result.diagnostics["pairs"]
    drawn = table(result.coordinates)
    assert 50_000 < len(pairs["first"]) <= 100_000
    assert np.allclose(pairs["dissimilarity"], distances[pairs["first"], pairs["second"]])
    assert np.allclose(pairs["distance"], drawn[pairs["first"], pairs["second"]])
    shares = ((drawn - distances) ** 2).sum(axis=0)
    assert result.diagnostics["points"]["stress_share"] == pytest.approx(
        100 * shares / shares.sum(), rel=1e-3
    )
