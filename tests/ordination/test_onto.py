"""`layout NEW --onto RUN`, against brute force and scikit-learn's projections."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import KernelPCA

import mdscli
from mdscli.plots.picture import Points
from tests.conftest import ROOT
from tests.support.pictures import of_kind, picture

WETLAND = pd.read_csv(ROOT / "examples/wetland.csv", index_col=0)
CITIES = pd.read_csv(ROOT / "examples/cities.csv", index_col=0)


def cloud(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 6)) * [3, 2, 2, 1, 1, 1]


def fit(points, **options):
    return mdscli.layout(points, input_format="points", threads=1, **options)


def least_on_grid(run, targets, weights):
    """Each new item's least stress among the nodes of a fine grid."""
    dim = run.coordinates.shape[1]
    ticks = np.linspace(-15, 15, {1: 3001, 2: 61}[dim])
    drawn = cdist(np.stack(np.meshgrid(*[ticks] * dim), axis=-1).reshape(-1, dim), run.coordinates)
    changing = weights @ (drawn**2).T - 2 * (weights * targets) @ drawn.T
    return changing.min(axis=1) + (weights * targets**2).sum(axis=1)


@pytest.mark.parametrize(
    ("count", "dim", "power"), [(40, 2, 0), (1100, 2, 0), (40, 2, 2), (40, 1, 0), (40, 1, 1)]
)
def test_each_row_goes_where_its_stress_is_least(count, dim, power):
    old, new = cloud(count), cloud(100, seed=1)
    run = fit(old, dim=dim, weights=["uniform", "inverse", "inverse-squared"][power])
    placed = mdscli.layout(new, onto=run)
    targets = cdist(new, old)
    weights = targets**-power
    stress = (weights * (cdist(placed.coordinates, run.coordinates) - targets) ** 2).sum(axis=1)
    assert (stress <= least_on_grid(run, targets, weights) * (1 + 1e-5)).all()
    totals = (weights * targets**2).sum(axis=1)
    assert placed.diagnostics["points"]["stress_1"] == pytest.approx(np.sqrt(stress / totals), rel=1e-4)
    assert placed.summary["stress_1"] == pytest.approx(np.sqrt(stress.sum() / totals.sum()), rel=1e-4)


def test_a_large_fit_with_no_structure_does_not_mislead_the_search():
    """Its stress is nearly level around a ring, where a sample of the items would choose wrongly."""
    rows = np.random.default_rng(0).normal(size=(2300, 64))
    run = fit(rows[:2000])
    targets = cdist(rows[2000:], rows[:2000])
    stress = np.square(cdist(mdscli.layout(rows[2000:], onto=run).coordinates, run.coordinates) - targets)
    excess = stress.sum(axis=1) / least_on_grid(run, targets, np.ones_like(targets)) - 1
    assert excess.max() < 0.005


def test_a_row_is_placed_alike_alone_in_a_batch_and_on_any_threads():
    run = fit(cloud(600), standardize="zscore")
    new = cloud(4000, seed=1)
    batch = mdscli.layout(new, onto=run, threads=1).coordinates
    assert np.array_equal(mdscli.layout(new, onto=run, threads=2).coordinates, batch)
    assert mdscli.layout(new[3000:3001], onto=run).coordinates == pytest.approx(batch[3000:3001], abs=1e-6)


def test_gowers_formula_is_kernel_pca_under_the_runs_own_standardisation():
    old, new = WETLAND[:28], WETLAND[28:]

    def wisconsin(rows):
        scaled = np.sqrt(rows) / np.sqrt(old).max()
        return scaled.div(scaled.sum(axis=1), axis=0)

    def kernel(rows):
        return -0.5 * cdist(wisconsin(rows), wisconsin(old), "braycurtis") ** 2

    run = mdscli.layout(old, metric="braycurtis", standardize="sqrt,wisconsin", backend="pcoa")
    peer = KernelPCA(2, kernel="precomputed", eigen_solver="arpack", random_state=0).fit(kernel(old))
    signs = np.sign(np.sum(peer.transform(kernel(old)) * run.coordinates, axis=0))
    placed = mdscli.layout(new[new.columns[::-1]], onto=run)
    assert placed.ids.tolist() == list(new.index)
    assert placed.coordinates == pytest.approx(signs * peer.transform(kernel(new)), abs=1e-7)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"backend": "nmds"},
        {"transform": "interval"},
        {"transform": "spline"},
        {"backend": "pcoa", "dim": 4},
        {"backend": "pivot"},
    ],
    ids=str,
)
def test_a_near_copy_lands_near_its_original(options):
    """At a minimum, each fitted point is at the least of its own stress, under the fitted transform."""
    old = cloud(120)
    run = fit(old, **options)
    moves = np.linalg.norm(mdscli.layout(old + 1e-3, onto=run).coordinates - run.coordinates, axis=1)
    assert np.quantile(moves, 0.95) < (0.1 if options.get("backend") == "pivot" else 0.01) * old.std()


@pytest.mark.parametrize(
    "options",
    [{"backend": "nmds"}, {"stepacross": True}, {"backend": "pcoa", "correction": "cailliez"}],
    ids=str,
)
def test_a_copy_takes_its_originals_place(options):
    table = cdist(WETLAND, WETLAND, "braycurtis")
    from_points = mdscli.layout(WETLAND, metric="braycurtis", **options)
    assert mdscli.layout(WETLAND[:5], onto=from_points).coordinates == pytest.approx(
        from_points.coordinates[:5]
    )
    from_table = mdscli.layout(table, **options)
    assert mdscli.layout(table[:5], onto=from_table).coordinates == pytest.approx(from_table.coordinates[:5])


def test_distances_place_a_row_as_its_features_do():
    old, new = cloud(50), cloud(7, seed=1)
    run = fit(old, backend="nmds")
    given = mdscli.layout(cdist(new, old), onto=run, input_format="distances")
    assert given.coordinates == pytest.approx(mdscli.layout(new, onto=run).coordinates, abs=1e-6)


def test_a_few_named_distances_are_enough(cli):
    plane = np.random.default_rng(0).normal(size=(12, 2))
    ids = [f"p{number}" for number in range(12)]
    table = pd.DataFrame(cdist(plane, plane), ids, ids)
    table.iloc[:10, :10].to_csv("old.csv")
    new = table.iloc[10:, [7, 2, 5, 0, 3]].copy()
    new.iloc[0, 1] = np.nan
    new.to_csv("new.csv")
    assert cli("layout", "old.csv", "-o", "run.h5").code == 0
    done = cli("layout", "new.csv", "--onto", "run.h5", "-o", "xy.csv")
    assert "distances to 5 of the run's 10 items" in done.err
    drawn = cdist(mdscli.read("xy.csv").coordinates, mdscli.read("run.h5").coordinates)
    assert drawn == pytest.approx(table.iloc[10:, :10].to_numpy(), abs=1e-3)


def test_a_header_of_numbered_items_is_not_taken_for_distances(cli):
    mdscli.layout(cdist(cloud(4), cloud(4))).save("run.h5")
    pd.DataFrame([[2.5, 3, 4, 5]], columns=[3, 2, 1, 0]).to_csv("new.csv", index=False)
    assert "--header" in cli("layout", "new.csv", "--onto", "run.h5").err
    expected = mdscli.layout([[5, 4, 3, 2.5]], onto="run.h5").coordinates
    assert mdscli.layout("new.csv", onto="run.h5", header=True).coordinates == pytest.approx(expected)


def test_a_vertex_joins_a_graph_by_its_distances():
    run = mdscli.layout([(vertex, vertex + 1) for vertex in range(9)])
    placed = mdscli.layout(np.arange(1.0, 11)[None], onto=run)
    assert cdist(placed.coordinates, run.coordinates)[0] == pytest.approx(np.arange(1, 11), abs=0.1)


@pytest.mark.parametrize("conversion", ["complement", "reverse"])
def test_similarities_are_converted_as_the_runs_were(conversion):
    distances = CITIES.to_numpy() / 5000
    similar = 1 - distances
    run = mdscli.layout(similar[1:, 1:], similarities=conversion)
    fitted = similar[1:, 1:][np.triu_indices(15, 1)]
    top = fitted.max() + fitted.min() if conversion == "reverse" else 1
    plain = mdscli.layout(run.input.distances)
    expected = mdscli.layout(top - similar[:1, 1:], onto=plain).coordinates
    assert mdscli.layout(similar[:1, 1:], onto=run).coordinates == pytest.approx(expected)


def test_the_command_keeps_other_columns_and_draws_the_run_behind(cli):
    sheet = WETLAND.assign(pH=np.linspace(4, 8, 36), habitat=["bog", "fen"] * 18)
    sheet[:30].to_csv("old.csv")
    sheet[30:].to_csv("new.csv")
    sheet[30:31].to_csv("one.csv")
    fitting = "--metric", "braycurtis", "--backend", "pcoa", "--drop-columns", "pH"
    assert cli("layout", "old.csv", *fitting, "-o", "run.h5").code == 0
    outputs = "-o", "new.h5", "--summary", "s.json", "--diagnostics", "d.csv", "--plot", "p.svg"
    done = cli("layout", "new.csv", "--onto", "run.h5", *outputs)
    assert (done.code, "Gower's formula" in done.err) == (0, True)
    placed = mdscli.read("new.h5")
    assert placed.attributes["pH"] == pytest.approx(sheet["pH"][30:].to_numpy())
    assert placed.attributes["habitat"].tolist() == sheet["habitat"][30:].tolist()
    with open("s.json") as file:
        assert json.load(file)["onto"] == "run.h5"
    assert list(pd.read_csv("d.csv")) == ["id", "stress_1"]
    (panel,) = picture("new.h5").panels
    assert [len(points.xy) for points in of_kind(Points, panel)] == [30, 6]
    assert panel.x.title.startswith("PCoA1 (")
    assert cli("layout", "one.csv", "--onto", "run.h5", "-o", "one.h5").code == 0
    assert mdscli.read("one.h5").coordinates == pytest.approx(placed.coordinates[:1])
    assert cli("layout", "new.csv", "--onto", "run.h5", "-o", "run.h5").code == 2


def test_a_list_of_counts_need_not_mention_every_species(cli):
    new = WETLAND[30:].assign(sp3=0)
    counts = new.stack().rename("count").rename_axis(["site", "species"])
    counts[counts > 0].to_csv("counts.csv")
    run = mdscli.layout(WETLAND[:30], metric="braycurtis")
    listed = mdscli.layout("counts.csv", onto=run, input_format="counts")
    assert listed.coordinates == pytest.approx(mdscli.layout(new, onto=run).coordinates)


def test_mixed_columns_keep_the_runs_categories():
    table = pd.DataFrame({"size": np.linspace(0, 1, 12) ** 2, "kind": list("abc") * 4}, list("ABCDEFGHIJKL"))
    run = mdscli.layout(table, metric="gower")
    assert mdscli.layout(table[10:], onto=run).coordinates == pytest.approx(run.coordinates[10:])


def test_refusals():
    points = mdscli.layout(WETLAND, metric="braycurtis")
    cities = mdscli.layout(CITIES)
    row = CITIES[:1].rename(index=lambda _: "new")
    cases = [
        (WETLAND, points, {"metric": "cosine"}, "metric does not apply with onto"),
        (WETLAND, points, {"dim": 3}, "dim does not apply with onto"),
        (WETLAND.drop(columns="sp2"), points, {}, "lacks 1 of the fit's 24 features, such as 'sp2'"),
        (WETLAND.assign(novel=1), points, {}, "the fit lacks 1 of its features, such as 'novel'"),
        (row.assign(Atlantis=1.0), cities, {}, "'Atlantis' is none of those"),
        (row.iloc[:, 1:3], cities, {}, "'new' has a distance to 2 of the run's items"),
        (row.iloc[:, 1:], mdscli.layout(CITIES, backend="pcoa"), {}, "Gower's formula needs 16"),
        (-row, cities, {}, "is negative"),
        (np.full((1, 16), 1e200), cities, {}, "too far from the run's items"),
        (np.ones((2, 5)), cities, {}, "5 columns and no header, for the 16 items"),
        (row, cities, {"input_format": "points"}, "was not fitted to rows of features"),
        (row, cities.coordinates, {}, "needs a fit together with its input"),
        (row, mdscli.gridify(cities), {}, "needs a fit together with its input"),
        (row, mdscli.align(cities, to=2 * cities.coordinates, scale=True), {}, "needs a fit together"),
        (row, mdscli.layout(row, onto=cities), {}, "needs a fit together with its input"),
        (row, mdscli.layout(CITIES, surface="sphere"), {}, "fitted with surface"),
    ]
    for source, run, options, message in cases:
        with pytest.raises(mdscli.MdsError, match=message):
            mdscli.layout(source, onto=run, **options)
