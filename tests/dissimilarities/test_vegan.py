"""Distances and eigenvalues against vegan's, on the tables of data/make.R and on vegan's own."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import squareform

import mdscli

DATA = Path(__file__).parent / "data"


def cases(name):
    lines = (line.split("\t") for line in (DATA / name).read_text().splitlines())
    return {case: np.array(values.split(), float) for case, values in lines}


DISTANCES = cases("distances.tsv")
EIGENVALUES = cases("eigenvalues.tsv")
# The options for each call of the reference data, by a part that no earlier key has.
CALLS = {
    '"bray", binary': {"metric": "bray", "standardize": "presence"},
    '"jaccard", binary': {"metric": "jaccard"},
    '"jaccard"': {"metric": "ruzicka"},
    '"total"': {"metric": "bray", "standardize": "total"},
    "^0.25": {"metric": "bray", "standardize": "root4"},
    "log1p": {"metric": "bray", "standardize": "log1p"},
    "wisconsin": {"metric": "bray", "standardize": ["sqrt", "wisconsin"]},
    "scale(": {"standardize": "zscore"},
    "stepacross": {"metric": "bray", "stepacross": True},
} | {
    f'"{metric}"': {"metric": metric}
    for metric in "bray hellinger chord chisq canberra kulczynski horn gower aitchison".split()  # noqa: SIM905
}


@pytest.mark.parametrize("arguments", DISTANCES)
def test_distances_equal_vegans(cli, arguments):
    name, *options = arguments.split()
    run = cli("distances", DATA / name, *options, "-o", "found.npy")
    assert run.code == 0, run.err
    np.testing.assert_allclose(squareform(np.load("found.npy")), DISTANCES[arguments], rtol=1e-9)


@pytest.mark.parametrize(
    "arguments",
    [case for case in DISTANCES if any(word in case for word in ("sqrt,", "step", "cailliez", "gower"))],
)
def test_a_run_keeps_the_way_to_its_distances(cli, arguments):
    name, *options = arguments.split()
    assert cli("layout", DATA / name, *options, "--backend", "pcoa", "-o", "run.h5").code == 0
    run = mdscli.read("run.h5")
    expected = DISTANCES[arguments]
    drawn = squareform(np.linalg.norm(run.coordinates[:, None] - run.coordinates, axis=2))
    np.testing.assert_allclose(squareform(mdscli.distances("run.h5").distances), expected, rtol=1e-9)
    assert run.summary["raw_stress"] == pytest.approx(np.sum((drawn - expected) ** 2))
    assert mdscli.score("run.h5")[0]["raw_stress"] == pytest.approx(run.summary["raw_stress"])


@pytest.mark.parametrize("correction", EIGENVALUES)
def test_eigenvalues_equal_vegans(correction):
    expected = EIGENVALUES[correction]
    run = mdscli.layout(
        DATA / "counts.csv",
        metric="bray",
        backend="pcoa",
        correction=None if correction == "none" else correction,
    )
    values = run.diagnostics["eigenvalues"]["eigenvalue"]
    np.testing.assert_allclose(values[values != 0], expected, rtol=1e-9)
    assert run.summary["negative_eigenvalues"] == (expected < 0).sum()
    assert run.summary["axis_shares"] == pytest.approx(expected[:2] / expected[expected > 0].sum())
    assert run.summary["axis_shares_of"] == "positive eigenvalues"
    assert run.summary["share_of_trace"] == pytest.approx(expected[:2].sum() / expected.sum())


def with_ranks(path):
    """The ordered factor of dune's environment is given as numbers."""
    import pandas as pd

    frame = pd.read_csv(path, index_col="site")
    frame["Use"] = frame["Use"].map({"Hayfield": 1, "Haypastu": 2, "Pasture": 3})
    for name in "Moisture", "Manure":
        frame[name] = frame[name].rank(method="dense")
    return frame


def test_distances_of_vegans_own_data(shared):
    folder = shared / "data/ordination"
    reference = json.loads((folder / "vegan.json").read_text())
    stepped = reference["stepacross"]
    for case in reference["distances"] + (stepped if isinstance(stepped, list) else [stepped]):
        options = next(options for part, options in CALLS.items() if part in case["call"])
        source = with_ranks(folder / case["data"]) if "daisy" in case["call"] else folder / case["data"]
        found = mdscli.distances(source, **options).distances
        if options.get("metric") == "canberra":  # vegan takes the mean over the species of either site
            is_present = mdscli.read(source, **options).points > 0
            found /= (is_present[:, None] | is_present).sum(axis=2)
        np.testing.assert_allclose(squareform(found), case["distances"], rtol=1e-9, err_msg=case["call"])


def test_pcoa_of_vegans_own_data(shared):
    folder = shared / "data/ordination"
    for case in json.loads((folder / "vegan.json").read_text())["pcoa"]:
        table = mdscli.distances(folder / case["data"], metric="bray")
        if case["correction"] == "sqrt":
            table.distances **= 0.5
        run = mdscli.layout(
            table, backend="pcoa", correction=case["correction"] if case["constant"] else None
        )
        values = run.diagnostics["eigenvalues"]["eigenvalue"]
        np.testing.assert_allclose(values[values != 0], case["eigenvalues"], rtol=1e-9, atol=1e-12)
        np.testing.assert_allclose(np.abs(run.coordinates), np.abs(case["points"]), atol=1e-9)
        assert run.summary.get("correction_constant", 0) == pytest.approx(case["constant"], rel=1e-9)
