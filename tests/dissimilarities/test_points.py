"""Metrics against scipy's, on each of their paths, and what odd tables of points are told."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

import mdscli
from benchmarks import graphs
from mdscli.data import PointTable
from mdscli.files import metrics

BINARY = ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")


def condensed(source, **options):
    return squareform(mdscli.distances(source, **options).distances)  # which also checks the symmetry


def counts(size, width, density, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.integers(1, 30, (size, width)) * (rng.random((size, width)) < density)
    table[np.arange(size), rng.integers(width, size=size)] = 1  # No row is empty.
    return table.astype(float)


@pytest.mark.parametrize("metric", metrics.SCIPY_METRICS)
def test_metrics_equal_scipys_under_every_name(metric):
    """With more rows than a block, so that variances must come from the whole table."""
    points = counts(270, 9, 0.6)
    points = np.sign(points) if metric in BINARY else points
    expected = pdist(points != 0 if metric == "jaccard" else points, metric)
    for name in metric, *metrics.SCIPY_METRICS[metric].split():
        np.testing.assert_allclose(condensed(points, metric=name), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("metric", "standardize"),
    [
        ("braycurtis", ("sqrt", "wisconsin")),
        ("jaccard", ()),
        ("hellinger", ()),
        ("chisquare", ()),
        ("aitchison", ()),
        ("correlation", ("log1p",)),
        ("seuclidean", ("total",)),
        ("euclidean", ("zscore",)),
        ("horn", ("root4",)),
        ("gower", ()),
    ],
)
def test_sparse_rows_have_the_distances_of_dense_ones(metric, standardize):
    points = counts(41, 70, 0.1)
    dense, thin = (
        PointTable(ids=np.arange(41), points=table, metric=metric, standardize=standardize)
        for table in (points, sparse.csr_array(points))
    )
    np.testing.assert_allclose(condensed(thin), condensed(dense), rtol=1e-9)


@pytest.mark.parametrize("form", ["object", "transposed", "mtx", "long"])
def test_sparse_counts_stay_sparse_in_a_run(form, tmp_path):
    points = counts(30, 9000, 0.05)
    points = points[:, points.any(axis=0)]
    source, options = sparse.coo_array(points), {}
    if form == "transposed":
        source, options = source.T, {"transpose": True}
    elif form == "mtx":
        mmwrite(tmp_path / "counts.mtx", source)
        source = tmp_path / "counts.mtx"
    elif form == "long":
        taxa = [f"otu{column}" for column in source.col]
        source = pd.DataFrame({"sample": source.row, "taxon": taxa, "count": source.data})
        options = {"input_format": "counts"}
    mdscli.layout(source, metric="braycurtis", backend="pcoa", **options).save(tmp_path / "run.h5")
    assert sparse.issparse(mdscli.read(tmp_path / "run.h5").input.points)
    np.testing.assert_allclose(condensed(tmp_path / "run.h5"), pdist(points, "braycurtis"), rtol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "braycurtis"])
def test_a_large_fit_reports_the_stress_of_the_true_distances(metric):
    """Far from the origin, and with near twins, where a matrix product would cancel."""
    rng = np.random.default_rng(0)
    points = rng.random((400, 20)) + (1e4 if metric == "euclidean" else 0)
    points[:3] = points[3:6] + 1e-3 * rng.random((3, 20))
    run = mdscli.layout(points, metric=metric, backend="pcoa", weights="inverse-squared")
    expected = np.sum((pdist(run.coordinates) / pdist(points, metric) - 1) ** 2)
    assert run.summary["raw_stress"] == pytest.approx(expected, rel=1e-4)


def test_a_large_table_with_gaps_reports_the_stress_of_its_known_pairs():
    rng = np.random.default_rng(0)
    targets = pdist(rng.random((300, 4)))
    targets[rng.random(len(targets)) < 0.1] = np.nan
    run = mdscli.layout(targets, max_iter=2)
    assert run.summary["raw_stress"] == pytest.approx(np.nansum((pdist(run.coordinates) - targets) ** 2))


def test_stepacross_finds_shortest_paths_in_a_table_of_several_blocks():
    place = np.random.default_rng(0).random(300)
    table = np.minimum(5 * np.abs(place[:, None] - place) ** 1.5, 1)
    expected = shortest_path(np.where(table < 1 - 1e-6, table, 0))
    np.testing.assert_allclose(mdscli.distances(table, stepacross=True).distances, expected, rtol=1e-9)


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_a_correction_of_a_large_table_is_the_least_that_serves(correction):
    table = mdscli.distances(counts(420, 30, 0.5), metric="braycurtis", correction=correction).distances
    centring = np.eye(420) - 1 / 420
    values = np.linalg.eigvalsh(-0.5 * centring @ table**2 @ centring)
    assert np.abs(values[:2]).max() < 1e-9 * values[-1] < values[2]  # One zero is that of the centring.


def test_a_slightly_bent_table_gets_its_small_constant():
    """Its one negative eigenvalue hides beside hundreds of small positive ones."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(420, 500)) * np.geomspace(1, 1e-4, 500)
    squares = squareform(pdist(points, "sqeuclidean"))
    squares[0, 1] = squares[1, 0] = squares[0, 1] + 1e-3
    centring = np.eye(420) - 1 / 420
    least = np.linalg.eigvalsh(-0.5 * centring @ squares @ centring)[0]
    run = mdscli.layout(np.sqrt(squares), backend="pcoa", correction="lingoes")
    assert run.summary["correction_constant"] == pytest.approx(-least, rel=1e-6) and least < -1e-5


def test_a_graph_gives_its_shortest_paths_with_gaps_between_components():
    graph = sparse.block_diag([graphs.mesh(300, True), graphs.tree(5)]).tocsr()
    expected = shortest_path(graph, directed=False)
    found = mdscli.distances(graph).distances
    np.testing.assert_allclose(found, np.where(np.isinf(expected), np.nan, expected), rtol=1e-9)


@pytest.mark.parametrize("name", ["table.csv", "table.tsv.gz", "table.h5"])
def test_a_written_table_reads_back(cli, name):
    Path("in.csv").write_text('site,a,b\n"x, y",0,1\n7,3,5\n=z,6,9\n')
    assert cli("distances", "in.csv", "--metric", "euclidean", "-o", name).code == 0
    table = mdscli.read(name)
    assert table.ids.tolist() == ["x, y", "7", "=z"]
    assert squareform(table.distances).tolist() == [5, 10, 5]


def test_a_data_frames_categories_are_compared_as_labels():
    frame = pd.DataFrame({"size": [0.0, 1, 4], "code": pd.Categorical([1, 3, 3]), "wet": [True, True, False]})
    assert condensed(frame, metric="gower") * 3 == pytest.approx([0.25 + 1, 1 + 1 + 1, 0.75 + 1])


def test_an_empty_count_is_zero_and_an_empty_category_is_missing():
    frame = pd.DataFrame({"birds": [np.nan, 2, 4], "soil": [None, "peat", "peat"]})
    assert condensed(frame, metric="gower", input_format="counts") == pytest.approx([0.5, 1, 0.25])


def test_rows_that_share_no_column_have_an_unknown_distance():
    points = np.array([[1, np.nan], [np.nan, 2], [4, 6]])
    found = mdscli.distances(points, metric="cityblock").distances
    np.testing.assert_array_equal(found, [[0, np.nan, 6], [np.nan, 0, 8], [6, 8, 0]])
    assert mdscli.layout(points, metric="cityblock").summary["raw_stress"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("rows", "options", "code", "words"),
    [
        ("b,0,0,0", "--metric bray", 0, "nothing was counted in 'b'"),
        ("b,0,0,0", "--standardize wisconsin", 0, "nothing was counted in 'b'"),
        ("b,0,0,0\nd,0,0,0", "--metric bray", 1, "nothing was counted in 'b', 'd'"),
        ("b,2,-1,5", "--metric bray", 0, "'b' has a negative value"),
        ("b,2,-1,5", "--standardize sqrt", 1, "'b' has a negative value"),
        ("b,2,1,5", "--standardize zscore,sqrt", 1, "must come last"),
        ("b,2,1,5", "--metric jaccard", 0, "vegan's quantitative jaccard is ruzicka"),
        ("b,2,1,5", "--metric dice", 1, "--standardize presence"),
        ("b,2,1,5", "--metric sorensen", 2, "--metric braycurtis --standardize presence"),
        ("b,2,1,5", "--standardize wisconsn", 2, "did you mean --standardize wisconsin"),
        ("b,2,1,5", "--metric euclidean --stepacross", 2, "no greatest value"),
        ("b,2,,5", "--metric bray", 1, "--input-format counts"),
        ("b,0,,5", "--metric bray", 0, "1 of 9 cells are missing, first 'q' of 'b'"),
        ("b,0,,5", "--metric chebyshev", 1, "'b' has a missing cell"),
        ("b,,,", "--metric euclidean", 1, "every feature of 'b' is missing"),
        ("b,2,inf,5", "--metric euclidean", 1, "'q' of 'b' is infinite"),
    ],
)
def test_odd_tables_are_named(cli, rows, options, code, words):
    Path("in.csv").write_text(f"site,p,q,r\na,1,2,3\n{rows}\nc,4,1,1\n")
    run = cli("layout", "in.csv", *options.split(), "--backend", "pcoa")
    assert (run.code, words in run.err) == (code, True), run.err


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        ([("a", "b")], {"correction": "lingoes"}, "for distances or points"),
        (np.array([1.0, 2, 2]), {"standardize": "total", "input_format": "distances"}, "does not apply"),
        (np.array([1.0, 2, 2]), {"stepacross": True}, "these reach 2"),
        (np.array([1.0, 2, np.nan]), {"correction": "cailliez"}, "needs every distance"),
        (pd.DataFrame({"a": [1, 2, 2], "b": list("xxy")}), {"metric": "gower", "standardize": "max"}, "'b'"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(source, options, words):
    with pytest.raises(mdscli.MdsError, match=words):
        mdscli.distances(source, **options)
