"""`explain`, against vegan's results and against the definitions."""

import io
import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.errors import DataError, UsageError
from mdscli.observer import Observer
from mdscli.ordination.permutations import Permutations

DATA = Path(__file__).parent / "data"  # make.R writes it
PERMUTATIONS = 9999
MEDIAN_ERROR = 1e-3  # vegan finds a spatial median with R's optim, at its default tolerance


@pytest.fixture(scope="module")
def run():
    counts = mdscli.read(
        DATA / "counts.csv", metric="braycurtis", standardize="sqrt,wisconsin", attributes=DATA / "sites.csv"
    )
    return replace(mdscli.read(DATA / "points.csv"), input=counts)


@pytest.fixture
def sites():
    return pd.read_csv(DATA / "sites.csv")


def by_name(rows):
    return {row["variable"]: row for row in rows}


def near_p(expected):
    """Allow four standard errors of the difference between two estimates."""
    return pytest.approx(expected, abs=4 * np.sqrt(2 * expected * (1 - expected) / PERMUTATIONS))


def exactly(expected):
    return pytest.approx(expected, abs=1e-9)


def pseudo_f(table, groups):
    def spread(members):
        return np.square(table[np.ix_(members, members)]).sum() / (2 * members.sum())

    names = np.unique(groups)
    within = sum(spread(groups == name) for name in names)
    between = spread(np.ones(len(groups), bool)) - within
    return between / (len(names) - 1) / (within / (len(groups) - len(names)))


@pytest.mark.parametrize(("strata", "centre"), [(None, "centroid"), ("block", "median")])
def test_every_figure_is_vegans(run, strata, centre):
    rows = by_name(mdscli.explain(run, strata=strata, dispersion=centre, permutations=PERMUTATIONS))
    expected = pd.read_csv(DATA / "tests.csv").query("centre == @centre")
    assert len(expected) == 24
    for case in expected.itertuples():
        wanted = near_p(case.value) if case.figure.endswith("p") else exactly(case.value)
        if (centre, case.figure) == ("median", "dispersion_f"):
            wanted = pytest.approx(case.value, rel=MEDIAN_ERROR)
        assert rows[case.variable][case.figure] == wanted, case
    assert ("block" in rows) == (strata is None)
    assert [rows[name]["n"] for name in ("grazing", "burnt", "shade")] == [30, 27, 28]


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_species_scores_are_vegans_and_follow_the_standardisation(run, stored):
    run = replace(run, input=replace(run.input, points=stored(run.input.points)))
    found = pd.DataFrame(mdscli.explain(run, features=True)).set_index("feature")
    assert found.pop("total").to_dict() == pd.read_csv(DATA / "counts.csv", index_col=0).sum().to_dict()
    assert found.to_numpy() == exactly(pd.read_csv(DATA / "species.csv").to_numpy())


def test_the_dune_meadows_give_vegans_figures(shared):
    folder = shared / "data/ordination"
    vegan = json.loads((folder / "vegan.json").read_text())
    counts = mdscli.read(folder / "dune.csv", metric="braycurtis")
    options = {"input": counts, "factors": "Moisture,Manure", "permutations": PERMUTATIONS}
    for centre, spread in zip(["centroid", "median"], vegan["dispersion"], strict=True):
        found = mdscli.explain(
            folder / "dune_nmds.csv", folder / "dune_env.csv", dispersion=centre, **options
        )
        management = by_name(found)["Management"]
        assert management["dispersion_f"] == pytest.approx(spread["F"], rel=MEDIAN_ERROR)
        assert management["dispersion_p"] == near_p(spread["p"])
    assert management["permanova_f"] == exactly(vegan["permanova"]["F"])
    assert management["permanova_r2"] == exactly(vegan["permanova"]["r2"])
    assert management["permanova_p"] == near_p(vegan["permanova"]["p"])
    for fits in vegan["envfit"][1]["vectors"], vegan["envfit"][1]["factors"]:
        for name, r2, p in zip(fits["names"], fits["r2"], fits["p"], strict=True):
            assert (by_name(found)[name]["r2"], by_name(found)[name]["p"]) == (exactly(r2), near_p(p))


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.integers(5, 150), st.integers(2, 4))
def test_on_a_line_the_tests_are_anova_and_levenes(seed, size, count):
    rng = np.random.default_rng(seed)
    line = rng.normal(size=(size + 3 * count, 1))
    groups = rng.permutation(np.append(rng.integers(0, count, size), np.repeat(range(count), 3)))
    points = mdscli.read(line, input_format="points")
    (row,) = mdscli.explain(line.repeat(2, axis=1), {"g": groups}, factors="g", input=points, permutations=9)
    samples = [line[groups == group, 0] for group in range(count)]
    assert row["permanova_f"] == pytest.approx(stats.f_oneway(*samples).statistic, rel=1e-7)
    assert row["dispersion_f"] == pytest.approx(stats.levene(*samples, center="mean").statistic, rel=1e-7)
    assert (row["r2"], row["p"]) == exactly((row["permanova_r2"], row["permanova_p"]))


def test_p_approaches_that_of_all_groupings_although_they_tie():
    table = nx.floyd_warshall_numpy(graph := nx.cycle_graph(8))
    groups = np.array(list("aababbab"))
    every = [pseudo_f(table, np.isin(range(8), chosen)) for chosen in combinations(range(8), 4)]
    (row,) = mdscli.explain(nx.circular_layout(graph), {"g": groups}, input=graph, permutations=PERMUTATIONS)
    assert row["permanova_f"] == exactly(pseudo_f(table, groups))
    assert row["permanova_p"] == near_p(np.mean(np.array(every) > row["permanova_f"] - 1e-9))


def test_many_groups_give_the_same_figures_at_any_thread_count():
    points = np.random.default_rng(0).normal(size=(600, 2))
    groups = np.arange(600) // 2
    table = squareform(pdist(points, "cityblock"))
    one, three = (
        mdscli.explain(
            points, {"pair": groups}, factors="pair", input=table, permutations=40, threads=threads
        )
        for threads in (1, 3)
    )
    assert one == three
    assert one[0]["permanova_f"] == exactly(pseudo_f(table, groups))
    assert one[0]["dispersion_f"] is None  # both items of a pair are equally far from its centre


def test_variables_that_mean_nothing_get_uniform_ps(run):
    rng = np.random.default_rng(0)
    noise = {f"v{number}": rng.normal(size=30) for number in range(200)}
    noise |= {f"g{number}": rng.permutation(list("ab") * 15) for number in range(200)}
    rows = pd.DataFrame(mdscli.explain(run, pd.DataFrame(noise, run.ids.tolist()), permutations=199))
    for ps in rows["p"][:200], rows["p"][200:], rows["permanova_p"][200:]:
        assert stats.kstest(ps, "uniform").statistic < 0.2  # 200 ps that share 199 permutations


def test_permutations_stay_within_strata_and_are_uniform():
    strata = np.array([1, 0, 1, 0, 1])
    orders = np.concatenate(list(Permutations(6000, 0, strata).of(np.arange(5), Observer())))
    assert (strata[orders] == strata).all()
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 12 and stats.chisquare(counts).pvalue > 0.001


def test_a_row_depends_on_the_seed_but_not_on_other_rows(run):
    every = by_name(mdscli.explain(run))
    for name in "slope", "burnt":
        assert mdscli.explain(run, columns=name.upper()) == [every[name]]
    assert by_name(mdscli.explain(run, seed=1))["slope"]["p"] != every["slope"]["p"]
    assert by_name(mdscli.explain(run, permutations=0))["burnt"] == every["burnt"] | dict.fromkeys(
        ["p", "permanova_p", "dispersion_p"]
    )


def test_rows_are_joined_by_id_and_units_do_not_matter(run, sites):
    sites["slope"] *= 1e200
    shuffled = by_name(mdscli.explain(run, sites.sample(frac=1, random_state=0)))
    own = by_name(mdscli.explain(run))
    assert shuffled["burnt"] == own["burnt"]
    assert shuffled["slope"] == pytest.approx(own["slope"])


def test_a_callers_columns_are_joined_by_their_own_keys(run, sites):
    (expected,) = mdscli.explain(run, columns="grazing")
    shuffled = sites.set_index("id")["grazing"].sample(frac=1, random_state=0)
    numbered = shuffled.map({"cows": 1, "none": 2, "sheep": 3}).astype("category")
    in_order = sites["grazing"]
    for given_as in shuffled, {"g": shuffled}, shuffled.to_dict(), numbered, in_order, list(in_order):
        (row,) = mdscli.explain(run, given_as)
        assert (row["r2"], row["permanova_f"]) == (expected["r2"], expected["permanova_f"])


@pytest.mark.parametrize("unit", [1, 1e-200])
@pytest.mark.parametrize("centre", ["centroid", "median"])
def test_groups_of_equal_items_differ_wholly_and_have_no_dispersion(centre, unit):
    points = np.array([[0, 0], [1, 3], [2, 1]] * 4)
    (row,) = mdscli.explain(points * unit, list("abc") * 4, input=pdist(points) * unit, dispersion=centre)
    assert (row["r2"], row["permanova_r2"], row["permanova_f"]) == (exactly(1), 1, np.inf)
    assert row["p"] < 0.01 and row["dispersion_f"] is None


def test_axes_choose_the_dimensions_of_arrows_and_centroids(run, sites):
    rows = by_name(mdscli.explain(run, axes=[1, 3], permanova=False))
    plane = run.coordinates[:, [0, 2]]
    slopes = np.linalg.lstsq(plane - plane.mean(axis=0), sites["slope"])[0]
    assert [rows["slope"]["x"], rows["slope"]["z"]] == exactly(slopes / np.linalg.norm(slopes))
    assert rows["grazing"]["centroids"]["none"] == exactly(plane[sites["grazing"] == "none"].mean(axis=0))
    assert "y" not in rows["slope"] and rows["grazing"]["permanova_f"] is None


@pytest.mark.parametrize(
    ("column", "note", "is_fitted"),
    [
        ([7.5] * 30, "'v' is constant, so its row is empty", False),
        ([1.5, 2.5] + [np.nan] * 28, "has fewer than 3 values", False),
        ([f"n{number}" for number in range(30)], "differs for every item", False),
        (["<0.1", "<0.1", *map(str, range(28))], "has text such as '<0.1' among its numbers", False),
        (["a"] * 15 + ["b"] * 14 + ["c"], "the group 'c' has one item", True),
        (["a", "b", "NA"] * 10, "is missing for 10 of the 30 items", True),
        ([1, 2, 3] * 10, "if it names groups, give it in --factors", True),
    ],
)
def test_a_doubtful_variable_gets_a_note(run, sites, caplog, column, note, is_fitted):
    caplog.set_level("INFO", "mdscli")
    rows = by_name(mdscli.explain(run, sites.assign(v=column), columns="v,slope", permutations=9))
    assert note in caplog.text
    assert (rows["v"]["r2"] is not None) == is_fitted
    assert rows["slope"]["r2"] > 0


def test_missing_ids_are_named_and_left_out(run, sites, caplog):
    (row,) = mdscli.explain(run, sites[2:], columns="grazing")
    assert "2 of the 30 items are not in it, such as 's1'" in caplog.text
    assert row["n"] == 28
    with pytest.raises(DataError, match="it has none of the ids"):
        mdscli.explain(run, sites.assign(id="other" + sites["id"]))


def test_a_variable_that_strata_hold_still_has_no_p(run, sites, caplog):
    (row,) = mdscli.explain(
        run, sites.assign(side=sites["block"] == "north"), factors="side", columns="side", strata="block"
    )
    assert "constant within each stratum" in caplog.text
    assert [row["p"], row["permanova_p"], row["dispersion_p"]] == [None] * 3


@pytest.mark.parametrize(
    ("source", "note"),
    [(None, "holds no distances"), (nx.Graph([(0, 1), (1, 2), (3, 4), (4, 5)]), "is not connected")],
)
def test_without_distances_there_is_no_permanova(caplog, source, note):
    (row,) = mdscli.explain(np.arange(12.0).reshape(6, 2), {"g": list("aaabbb")}, input=source)
    assert note in caplog.text
    assert row["permanova_f"] is None and row["r2"] == exactly(27 / 35)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"columns": "slop"}, UsageError, "has no column 'slop' .it has 'block', "),
        ({"factors": "grazing*burnt"}, UsageError, "each factor is tested alone.*mdscli distances"),
        ({"strata": "block,grazing"}, UsageError, "takes one column"),
        ({"strata": "burnt"}, DataError, "'burnt' is missing for 3 of the 30 items"),
        ({"axes": "1,4"}, UsageError, "from 1 to 3"),
        ({"features": True, "strata": "block"}, UsageError, "does not apply"),
        ({"variables": {"v": [1] * 30}}, DataError, "nothing to fit; 'v' is constant"),
        ({"input": DATA / "counts.csv"}, DataError, "the table that `mdscli distances` writes"),
    ],
)
def test_mistakes_are_named(run, options, error, message):
    with pytest.raises(error, match=message):
        mdscli.explain(run, **options)


def test_species_scores_need_amounts(run):
    with pytest.raises(DataError, match="it has negative values"):
        mdscli.explain(replace(run, input=replace(run.input, points=-run.input.points)), features=True)
    with pytest.raises(UsageError, match="needs a table of counts"):
        mdscli.explain(run.coordinates, features=True)


def test_the_command_writes_the_functions_rows(cli, run):
    run = replace(run, input=replace(run.input, standardize=()))
    run.save("run.h5")
    expected = mdscli.explain(run)
    table = pd.read_csv(io.StringIO(cli("explain", "run.h5").out))
    assert table["r2"].tolist() == exactly([row["r2"] for row in expected])
    assert json.loads(table["centroids"][0]) == expected[0]["centroids"]
    assert cli("explain", "run.h5", "-o", "tests.json").code == 0
    assert json.loads(Path("tests.json").read_text()) == expected
    species = cli("explain", DATA / "points.csv", "--features", "--input", DATA / "counts.csv").out
    assert species == cli("explain", "run.h5", "--features").out
    assert cli("explain", "run.h5", "-o", "run.h5").code == 2


def test_a_terminal_gets_three_tables(cli, run, monkeypatch):
    run.save("run.h5")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    fits, tests, centroids = cli("explain", "run.h5", "--columns", "grazing,slope").out.split("\n\n")
    assert "slope" in fits and "slope" not in tests
    assert "PERMANOVA F" in tests and "grazing: sheep" in centroids
