import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

import mdscli
from benchmarks import graphs
from tests.support.graphs import graph_of, path, stress

EXACT = {"exact": True, "metrics": "raw_stress"}


@pytest.mark.parametrize("lengths", [False, True])
@pytest.mark.parametrize("kind", [graphs.mesh, graphs.tree, graphs.scale_free])
def test_close_to_the_fit_of_all_pairs(kind, lengths):
    graph = kind(1200, lengths)
    full, thin = (mdscli.layout(graph, pivots=count).coordinates for count in (0, 200))
    assert stress(graph, thin) < 1.03 * stress(graph, full)


@pytest.mark.parametrize(("weights", "power"), [("uniform", 0), ("inverse", 1)])
def test_other_weights_are_fitted_as_asked(weights, power):
    graph = graphs.small_world(1200)
    thin = stress(graph, mdscli.layout(graph, pivots=200, weights=weights).coordinates, power)
    assert thin < 1.02 * mdscli.layout(graph, weights=weights).summary["raw_stress"]
    assert thin < stress(graph, mdscli.layout(graph).coordinates, power)


@pytest.mark.parametrize(
    "options",
    [{"schedule": "hybrid"}, {"schedule": "convergent"}, {"init": "pivot"}, {"starts": 2}, {"via_dim": 3}],
)
def test_the_options_of_the_full_fit_apply(options):
    graph = graphs.mesh(500)
    full, thin = (mdscli.layout(graph, pivots=count, **options).summary for count in (0, 100))
    assert thin["pivots"] == 100
    assert thin["raw_stress"] < 1.2 * full["raw_stress"]  # hybrid takes 30 passes here, and 1,000 there


def test_a_better_start_is_not_spoilt():
    graph = graphs.mesh(500)
    full = mdscli.layout(graph)
    assert (
        mdscli.layout(graph, pivots=10, init=full).summary["raw_stress"] < 1.001 * full.summary["raw_stress"]
    )


def test_large_graphs_take_pivots_and_estimate_their_stress():
    graph = graphs.mesh(13_000)
    one, two = (mdscli.layout(graph, threads=count) for count in (1, 2))
    np.testing.assert_array_equal(one.coordinates, two.coordinates)
    summary, (exact,) = one.summary, mdscli.score(graph, one, exact=True, metrics="normalized_error")
    assert (summary["pivots"], summary["estimated"]) == (200, True)
    assert (
        abs(summary["normalized_error"] - exact["normalized_error"]) < 2 * summary["normalized_error_margin"]
    )
    assert summary["normalized_error_margin"] < 0.2 * exact["normalized_error"]


@pytest.mark.parametrize(("options", "pivots"), [({}, 200), ({"max_iter": 1}, 0)])
def test_only_the_default_fit_takes_pivots_below_20_000_vertices(options, pivots):
    assert mdscli.layout(path(12_001), **options).summary["pivots"] == pivots


def test_a_tree_with_long_branches_finds_a_good_shape():
    """Its minima differ in depth, so our typical fit is compared with that of plain SGD on all pairs."""
    graph = graphs.branching_tree(6000)
    plain = [mdscli.layout(graph, schedule="zheng", seed=seed) for seed in range(3)]
    full = np.median([fit.summary["raw_stress"] for fit in plain])
    fits = [mdscli.layout(graph, pivots=200, seed=seed) for seed in range(3)]
    assert np.median([score["raw_stress"] for score in mdscli.score(graph, *fits, **EXACT)]) < 1.015 * full


def test_a_long_path_is_straight():
    found = mdscli.layout(path(70_001)).coordinates
    assert np.linalg.norm(found[-1] - found[0]) == pytest.approx(70_000, rel=1e-4)
    np.testing.assert_allclose(np.linalg.norm(np.diff(found, axis=0), axis=1), 1, rtol=0.01)


def on_a_chain(first, second, size):
    """The graph of these edges, with a chain from its last vertex on."""
    chain = np.arange(max(*first, *second), size - 1)
    return graph_of(np.concatenate([first, chain]), np.concatenate([second, chain + 1]))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "cluster",
    [(np.arange(100), np.full(100, 100)), (np.arange(2), np.full(2, 2)), np.triu_indices(51, 1)],
    ids=["broom", "fork", "lollipop"],
)
def test_a_cluster_on_a_long_chain_opens_and_the_chain_stays_straight(cluster, seed):
    members = cluster[1].max() + 1
    found = mdscli.layout(on_a_chain(*cluster, 21_000), seed=seed).coordinates
    short = on_a_chain(*cluster, members + 100)
    assert stress(short, found[: members + 100]) < 1.1 * mdscli.layout(short).summary["raw_stress"]
    assert np.linalg.norm(found[-1] - found[members]) == pytest.approx(21_000 - 1 - members, rel=3e-4)


@pytest.mark.parametrize("kind", [graphs.tree, graphs.mesh])
def test_lengths_may_span_eight_orders_of_magnitude(kind):
    graph = sparse.triu(kind(1500)).tocoo()
    graph.data = 10 ** np.random.default_rng(0).uniform(0, 8, graph.nnz)
    fits = [mdscli.layout(graph, schedule="zheng", seed=seed) for seed in range(3)]
    published = np.median([fit.summary["raw_stress"] for fit in fits])
    assert stress(graph, mdscli.layout(graph, pivots=200).coordinates) < 1.1 * published


def test_a_path_with_such_lengths_is_exact():
    lengths = 10 ** np.random.default_rng(0).uniform(0, 8, 2999)
    found = mdscli.layout(path(3000, lengths), pivots=200).coordinates
    np.testing.assert_allclose(np.linalg.norm(np.diff(found, axis=0), axis=1), lengths, rtol=0.01)


def test_the_twigs_of_a_tree_are_as_even_as_over_all_pairs():
    graph = graphs.tree(4000)
    first, second = graph.nonzero()

    def unevenness(pivots):
        found = mdscli.layout(graph, pivots=pivots).coordinates
        lengths = np.linalg.norm(found[first] - found[second], axis=1)
        return lengths.std() / lengths.mean()

    assert unevenness(200) < 1.15 * unevenness(0)


def test_outliers_among_points_are_not_left_to_chance():
    points = np.random.default_rng(0).lognormal(0, 1.5, size=(2000, 5))
    full, thin = (mdscli.layout(points, metric="euclidean", pivots=count).summary for count in (0, 200))
    assert thin["raw_stress"] < 1.1 * full["raw_stress"]


def test_the_leaves_of_a_star_fan_out():
    found = mdscli.layout(graph_of(np.zeros(5000, int), np.arange(1, 5001)), pivots=50).coordinates
    angles = np.arctan2(*(found[1:] - found[0]).T)
    assert np.histogram(angles, 24)[0].min() > 5000 / 24 / 3


@pytest.mark.parametrize("pivots", [0, 200])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "seuclidean", "mahalanobis"])
def test_points_are_fitted_like_their_table_of_distances(metric, pivots):
    x, y = np.random.default_rng(0).normal(size=(2, 300))
    points = np.column_stack([5 * x + 9, 3 * y, np.abs(x) + y])  # A ball would have many minima.
    distances = pdist(points, metric)
    run = mdscli.layout(points, input_format="points", metric=metric, pivots=pivots)
    assert run.summary["raw_stress"] == pytest.approx(
        np.sum((pdist(run.coordinates) - distances) ** 2), rel=1e-5
    )
    assert run.summary["raw_stress"] < 1.08 * mdscli.layout(distances).summary["raw_stress"]


def test_an_undefined_distance_names_its_points():
    with pytest.raises(mdscli.DataError, match=r"cosine distance from \d to \d is nan"):
        mdscli.layout(np.array([[1.0, 2], [0, 0], [3, 1]]), input_format="points", metric="cosine")


def with_edge(graph, first, second, length):
    graph = graph.tolil()
    graph.resize((max(graph.shape[0], second + 1),) * 2)
    graph[first, second] = graph[second, first] = length
    return graph.tocsr()


def with_short_edges(graph, length):
    edges = sparse.triu(graph).tocoo()
    edges.data[::50] = length
    return edges


@pytest.mark.parametrize(
    ("graph", "weights"),
    [
        (with_short_edges(graphs.mesh(800, True), 1e-4), "inverse-squared"),
        (with_short_edges(graphs.mesh(800, True), 1e-7), "inverse-squared"),
        (with_edge(graphs.mesh(800, True), 0, 800, 1e7), "inverse-squared"),
        (with_edge(graphs.mesh(800), 0, 1, 1e4), "uniform"),
    ],
)
def test_a_few_extreme_edges_spoil_nothing(graph, weights):
    full, thin = (mdscli.layout(graph, pivots=count, weights=weights) for count in (0, 100))
    errors = [row["normalized_error"] for row in mdscli.score(graph, full, thin, weights=weights, exact=True)]
    assert errors[1] < 1.05 * errors[0] < 0.12


def test_a_pivot_adjacent_to_everything():
    triangle = graph_of([0, 1, 2], [1, 2, 0])
    assert mdscli.layout(triangle, pivots=3, schedule="zheng").summary["normalized_error"] < 1e-3


def test_parallel_rows_are_duplicates_under_cosine():
    points = np.random.default_rng(0).random((300, 4))
    options = {"input_format": "points", "metric": "cosine", "weights": "inverse-squared", "pivots": 30}
    run = mdscli.layout(np.vstack([points, 3 * points[:10]]), **options)
    np.testing.assert_array_equal(run.coordinates[300:], run.coordinates[:10])
    full = mdscli.layout(points, **options | {"pivots": 0})
    assert run.summary["normalized_error"] < 1.5 * full.summary["normalized_error"]
