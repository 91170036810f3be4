"""The three-way models and unfolding, on data whose answer is known."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import mdscli
from tests.support.tables import (
    TIGHT,
    cloud,
    never_rises,
    random_weights,
    table,
    with_gaps,
)


@pytest.mark.parametrize("model", ["identity", "indscal", "idioscal"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_sources_are_recovered(model, gaps):
    rng = np.random.default_rng(4)
    group = cloud(20)
    views = {
        "identity": np.eye(2) * rng.uniform(1, 9, (5, 1, 1)),
        "indscal": np.eye(2) * rng.uniform(0.5, 2, (5, 1, 2)),
    }
    tables = [table(group @ view) for view in views.get(model, np.eye(2) + 0.3 * rng.normal(size=(5, 2, 2)))]
    seen = [with_gaps(whole, gaps, 0 if model == "identity" else seed) for seed, whole in enumerate(tables)]
    result = mdscli.layout(seen, model=model, **TIGHT)
    sources = result.diagnostics["sources"]
    weights = np.column_stack([values for name, values in sources.items() if name.startswith("weight")])
    for expected, own, scale in zip(tables, weights, sources["scale"], strict=True):
        points = result.coordinates @ (np.diag(own) if len(own) == 2 else own.reshape(2, 2))
        assert table(points * scale) == pytest.approx(expected, abs=1e-4)
    if model == "indscal":  # its axes are not free to turn
        assert np.abs(np.corrcoef(result.coordinates.T, group.T)[:2, 2:]).max(axis=1) == pytest.approx(1)
    assert never_rises(result)
    assert len(set(sources["source"])) == 5


def test_sources_share_a_table_of_weights():
    weights = random_weights(12, 0.1)
    distances = table(cloud(12))
    spoiled = np.where(weights > 0, distances, distances / 3)
    result = mdscli.layout({"p": spoiled, "q": spoiled}, model="identity", weights=weights, **TIGHT)
    assert table(result.coordinates) == pytest.approx(distances, abs=1e-5)


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("seed", range(4))
def test_a_rectangle_is_unfolded(gaps, seed):
    rows = cloud(30, seed=seed)
    columns = cloud(9, seed=seed + 10)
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
    assert not result.summary["collapsed"]
    assert never_rises(result)
    noise = np.random.default_rng(0).random((25, 10))
    assert mdscli.layout(noise, penalty=0, **options).summary["collapsed"]


def test_unfolding_places_rows_among_pinned_columns():
    rows = cloud(20)
    columns = cloud(8, seed=1)
    pins = {f"column {at}": place for at, place in enumerate(columns)}
    result = mdscli.layout(cdist(rows, columns), model="unfolding", fix=pins, **TIGHT)
    assert np.array_equal(result.coordinates[20:], columns)
    assert result.coordinates[:20] == pytest.approx(rows, abs=1e-5)
