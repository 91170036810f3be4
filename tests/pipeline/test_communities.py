"""`layout --communities`."""

import logging

import networkx as nx
import numpy as np
import pytest
from scipy import io, sparse, spatial

import mdscli
from mdscli.cli.fit_notes import announce
from mdscli.data import simple_graph
from mdscli.dissimilarities import diffusion
from mdscli.dissimilarities.communities import with_community_lengths
from mdscli.errors import UsageError
from mdscli.observer import Observer


def planted(sizes, seed=0):
    """Return a graph with 8 neighbours inside a vertex's block and 1 anywhere, and the blocks."""
    rng = np.random.default_rng(seed)
    sizes = np.array(sizes)
    block = np.repeat(np.arange(len(sizes)), sizes)
    near = np.repeat(np.arange(len(block)), 4)
    mates = (sizes.cumsum() - sizes)[block[near]] + rng.integers(sizes[block[near]])
    far, strangers = rng.integers(len(block), size=(2, len(block) // 2))
    return simple_graph(np.arange(len(block)), np.r_[near, far], np.r_[mates, strangers]), block


def purity(coordinates, block):
    nearest = spatial.KDTree(coordinates).query(coordinates, 11)[1][:, 1:]
    return (block[nearest] == block[:, None]).mean()


def derived(graph, threads=1):
    return with_community_lengths(graph, threads, Observer())


def triangulation(size, with_lengths):
    points = np.random.default_rng(size).random((size, 2))
    triangles = spatial.Delaunay(points).simplices
    first, second = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    lengths = np.linalg.norm(points[first] - points[second], axis=1)
    return simple_graph(np.arange(size), first, second, lengths if with_lengths else None)


@pytest.fixture
def tied_by_strength():
    """A random graph, whose four blocks show only in its strengths."""
    graph = nx.gnp_random_graph(200, 0.2, seed=0)
    for one, other, attributes in graph.edges(data=True):
        attributes["weight"] = 30.0 if one // 50 == other // 50 else 1.0
    return graph, np.arange(200) // 50


@pytest.mark.parametrize("sizes", [[150] * 8, [60, 90, 130, 200, 300, 500], [400, 400], [50] * 25])
def test_planted_blocks_draw_apart(sizes):
    graph, block = planted(sizes)
    assert purity(mdscli.layout(graph, communities=True).coordinates, block) > 0.98


def test_the_sparse_fit_draws_them_apart_too():
    graph, block = planted([250] * 8)
    assert purity(mdscli.layout(graph, communities=True, pivots=50).coordinates, block) > 0.95
    assert purity(mdscli.layout(graph, pivots=50).coordinates, block) < 0.8


def test_cliques_are_no_knots():
    graph = nx.ring_of_cliques(6, 15)
    points = mdscli.layout(graph, communities=True).coordinates
    assert purity(points, np.arange(90) // 15) == 1
    assert spatial.distance.pdist(points).min() > np.ptp(points) / 200


def test_a_long_chain_of_groups_is_stretched_no_more_than_a_short_one():
    short, long = (derived(mdscli.read(nx.ring_of_cliques(count, 10))).lengths for count in (8, 100))
    assert np.sort(long)[-100:].mean() < 1.5 * np.sort(short)[-8:].mean()


def test_gaps_are_those_of_the_walk_s_matrix():
    graph, _ = planted([40] * 3)
    strengths = np.random.default_rng(0).uniform(1, 3, len(graph.edges))
    component = np.zeros(len(graph), int)
    found = diffusion.diffusion_gaps(graph.edges, strengths, component, 1, Observer())
    ties = sparse.coo_array((strengths, graph.edges.T), (len(graph),) * 2).toarray()
    ties += ties.T
    degrees = ties.sum(axis=1)
    step = diffusion.STAYING * np.eye(len(graph)) + (1 - diffusion.STAYING) * ties / degrees[:, None]
    signals = np.linalg.matrix_power(step, found.steps) @ diffusion._random_signals(degrees, component)
    signals /= np.linalg.norm(signals, axis=1, keepdims=True)
    expected = np.linalg.norm(signals[graph.edges[:, 0]] - signals[graph.edges[:, 1]], axis=1)
    np.testing.assert_allclose(found.clearest, expected, atol=1e-4)


def test_larger_blocks_get_more_steps_and_threads_change_nothing():
    small, _ = planted([100] * 5)
    large, block = planted([8000] * 5)
    steps = [
        diffusion.diffusion_gaps(
            own.edges, np.ones(len(own.edges)), np.zeros(len(own), int), 1, Observer()
        ).steps
        for own in (small, large)
    ]
    assert steps[0] < steps[1]
    lengths = derived(large).lengths
    is_bridge = block[large.edges[:, 0]] != block[large.edges[:, 1]]
    assert np.quantile(lengths[is_bridge], 0.1) > 2 * np.quantile(lengths[~is_bridge], 0.9)
    np.testing.assert_array_equal(derived(large, threads=2).lengths, lengths)


@pytest.mark.parametrize(
    "graph",
    [
        nx.grid_2d_graph(5, 5),
        nx.grid_2d_graph(3, 100),
        nx.grid_2d_graph(40, 40),
        nx.grid_graph([6, 6, 6]),
        nx.hexagonal_lattice_graph(8, 8),
        nx.path_graph(50),
        nx.star_graph(50),
        nx.complete_graph(30),
        nx.gnp_random_graph(500, 0.02, seed=0),
        nx.barbell_graph(4, 0),
        nx.empty_graph(30),
        nx.empty_graph(1),
        *(triangulation(size, lengths) for size in (60, 200, 2000) for lengths in (False, True)),
    ],
)
def test_a_graph_without_communities_keeps_its_lengths(graph, caplog):
    graph = mdscli.read(graph)
    with caplog.at_level(logging.INFO, "mdscli"):
        assert derived(graph) is graph
    assert "no communities" in caplog.text


def test_each_component_is_judged_alone():
    blocks, _ = planted([100] * 5)
    mesh = triangulation(300, with_lengths=False)
    path = np.column_stack([np.arange(800, 805), np.arange(801, 806)])
    graph = simple_graph(np.arange(810), *np.vstack([blocks.edges, mesh.edges + 500, path]).T)
    lengths = derived(graph).lengths
    assert lengths[: len(blocks.edges)].max() > 5
    assert (lengths[len(blocks.edges) :] == 1).all()


@pytest.mark.parametrize("suffix", ["", ".csv", ".graphml", ".mtx", ".h5"])
def test_strengths_find_the_groups(tied_by_strength, suffix, tmp_path):
    source, block = tied_by_strength
    path = tmp_path / f"graph{suffix}"
    options = {"edge_values": "strength"}
    if suffix == ".csv":
        nx.write_weighted_edgelist(source, path, delimiter=",")
    elif suffix == ".graphml":
        nx.write_graphml(source, path)
    elif suffix == ".mtx":
        io.mmwrite(path, nx.to_scipy_sparse_array(source))
    elif suffix == ".h5":
        mdscli.layout(source, **options).save(path)
        options = {}
    fit = mdscli.layout(path if suffix else source, communities=True, **options)
    assert "from communities" in fit.summary["reading"]
    assert purity(fit.coordinates[fit.ids.argsort()], block) > 0.95


def test_the_wording_of_a_reading_decides_nothing(tied_by_strength):
    graph = mdscli.read(tied_by_strength[0], edge_values="strength")
    expected = derived(graph).lengths
    graph.reading = "lengths from communities"
    np.testing.assert_array_equal(derived(graph).lengths, expected)


def test_a_weak_tie_apart_from_the_rest_is_no_longer_than_others(tied_by_strength):
    graph, _ = tied_by_strength
    graph.add_edge(200, 201, weight=1e-9)
    lengths = derived(mdscli.read(graph, edge_values="strength")).lengths
    assert lengths[-1] <= lengths[:-1].min()


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_unit_of_strengths_does_not_matter(tied_by_strength, scale):
    matrix = nx.to_scipy_sparse_array(tied_by_strength[0])
    usual, scaled = (derived(mdscli.read(own, edge_values="strength")) for own in (matrix, matrix * scale))
    np.testing.assert_allclose(scaled.lengths * scale, usual.lengths, rtol=1e-4)


def test_lengths_are_stretched_and_kept():
    graph, _ = planted([60] * 4)
    stretches = derived(graph).lengths
    graph.lengths = np.random.default_rng(0).integers(0, 50, len(graph.edges)).astype(float)
    result = mdscli.layout(graph, communities=True).input
    np.testing.assert_allclose(result.lengths, graph.lengths * stretches)
    np.testing.assert_array_equal(result.listed.attributes["length"], graph.lengths)
    assert graph.listed is None


def test_the_run_keeps_its_lengths_and_the_values_that_were_read(tied_by_strength, tmp_path):
    graph, _ = tied_by_strength
    fit = mdscli.layout(graph, edge_values="strength", communities=True)
    fit.save(path := tmp_path / "run.h5")
    saved = mdscli.read(path).input
    assert saved.listed.attributes["weight"].tolist() == [weight for *_, weight in graph.edges(data="weight")]

    targets = sparse.csgraph.shortest_path(
        sparse.coo_array((saved.lengths, saved.edges.T), (200, 200)).tocsr(), directed=False
    )[np.triu_indices(200, 1)]
    stress = np.square(spatial.distance.pdist(fit.coordinates) / targets - 1).sum()
    assert fit.summary["raw_stress"] == pytest.approx(stress, rel=1e-5)
    assert mdscli.score(path, metrics="raw_stress")[0]["raw_stress"] == pytest.approx(stress, rel=1e-5)

    for again in mdscli.layout(path), mdscli.layout(path, communities=True):
        np.testing.assert_array_equal(again.input.lengths, fit.input.lengths)


def test_each_snapshot_gets_its_lengths():
    graphs, blocks = zip(*(planted([60] * 4, seed) for seed in (0, 1)), strict=True)
    result = mdscli.layout(list(graphs), sequence=True, communities=True)
    for snapshot, graph in zip(result.snapshots, graphs, strict=True):
        np.testing.assert_array_equal(snapshot.input.lengths, derived(graph).lengths)
        assert purity(snapshot.coordinates, blocks[0]) > 0.95


@pytest.mark.parametrize(
    "options", [{}, {"input_format": "points"}, {"model": "unfolding"}, {"model": "indscal"}]
)
def test_it_applies_only_to_graphs(options):
    with pytest.raises(UsageError, match="communities=True does not apply"):
        mdscli.layout(1 - np.eye(5), communities=True, **options)


@pytest.mark.parametrize(
    ("graph", "options", "is_suggested"),
    [
        (planted([100] * 5)[0], {}, True),
        (planted([100] * 5)[0], {"communities": True}, False),
        (planted([100] * 5)[0], {"dim": 1}, False),
        (planted([100] * 5)[0], {"backend": "classical"}, False),
        (nx.grid_2d_graph(15, 15), {}, False),
        (nx.grid_graph([7, 7, 7]), {}, False),
        (nx.balanced_tree(3, 5), {}, False),
        (1 - np.eye(120), {"weights": "inverse-squared"}, False),
    ],
)
def test_a_poor_layout_of_a_small_world_suggests_it(graph, options, is_suggested, caplog):
    fit = mdscli.layout(graph, **options)
    with caplog.at_level(logging.INFO, "mdscli"):
        announce(fit)
    assert ("--communities" in caplog.text) == is_suggested
