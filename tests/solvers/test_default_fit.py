"""The default fit of all pairs, on inputs that are unlike graphs of unit lengths."""

import networkx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from benchmarks.families import make_input

CASES = [
    ("tree", 1200, 6),
    ("tree", 60, 3),
    ("path", 1000, 8),
    ("mesh", 400, 8),
    ("roads", 700, 4),
    ("small world", 400, 6),
    ("scale-free", 700, 8),
    ("cliques on a chain", 1200, 2),
    ("broom", 1200, 4),
    ("clustered points", 400, 0),
    ("lognormal points", 1200, 0),
    ("Cauchy points", 300, 0),
]


@pytest.mark.parametrize(("family", "size", "orders"), CASES)
def test_it_is_no_worse_than_the_published_schedule(family, size, orders):
    source = make_input(family, size, orders, np.random.default_rng(7))
    ours, published = (mdscli.layout(source, schedule=name).summary for name in (None, "zheng"))
    assert ours["raw_stress"] < 1.01 * published["raw_stress"]


@pytest.mark.parametrize(("size", "orders"), [(254, 0), (1500, 0), (600, 2), (600, 8)])
def test_a_path_is_drawn_straight(size, orders):
    path = make_input("path", size, orders, np.random.default_rng(0))
    lengths = np.ones(size - 1) if path.lengths is None else path.lengths
    places = np.append(0, lengths.cumsum())
    np.testing.assert_allclose(pdist(mdscli.layout(path).coordinates), pdist(places[:, None]), rtol=1e-3)


def test_the_leaves_at_the_end_of_a_long_chain_fan_out():
    broom = make_input("broom", 2000, 0, np.random.default_rng(0))
    leaves = mdscli.layout(broom).coordinates[-10:]
    assert np.median(pdist(leaves)) > 1  # Their distance is 2, which no ten points in the plane can all have.


def test_refining_a_layout_of_uneven_lengths_tightens_its_shortest_edges():
    tree = make_input("tree", 500, 6, np.random.default_rng(0))
    good = mdscli.layout(tree)
    shaken = good.coordinates + np.random.default_rng(1).normal(size=(500, 2)) * np.median(tree.lengths) / 100
    assert mdscli.layout(tree, init=shaken).summary["raw_stress"] < 1.05 * good.summary["raw_stress"]


def test_an_empty_row_and_a_negative_count_are_named(caplog):
    counts = np.random.default_rng(0).integers(1, 9, (8, 5)).astype(float)
    counts[3] = 0
    counts[5, 1] = -1
    mdscli.layout(counts, input_format="points", metric="braycurtis")
    assert "nothing was counted in '3'" in caplog.text
    assert "'5' has a negative value" in caplog.text


def test_a_transform_too_large_is_refused_before_any_distance(monkeypatch):
    monkeypatch.setattr("mdscli.stress.dense.terms.build_tiles", lambda *_: pytest.fail("it began the work"))
    points = np.random.default_rng(0).random((200_000, 3))
    with pytest.raises(mdscli.DataError, match=r"19,999,900,000 dissimilarities needs 1,2\d\d\.\d\d GB"):
        mdscli.layout(points, input_format="points", transform="ordinal")


@pytest.mark.parametrize("size", [20, 100])
def test_a_perfect_fit_ends_by_its_tolerance(size):
    summary = mdscli.layout(pdist(np.random.default_rng(0).normal(size=(size, 2)))).summary
    assert summary["stress_1"] < 1e-10
    assert summary["termination"] == "stress_tolerance"


def test_a_path_too_long_for_whole_trials_is_still_drawn_straight():
    points = mdscli.layout(networkx.path_graph(6000)).coordinates
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx(np.arange(6000), abs=0.01)


def test_a_long_strip_keeps_no_more_twists_than_under_plain_sgd():
    strip = mdscli.read(networkx.grid_2d_graph(4, 1000))
    ours, plain = (mdscli.layout(strip, schedule=name).summary["raw_stress"] for name in (None, "zheng"))
    assert ours < plain
