import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

import mdscli
from benchmarks import graphs
from mdscli.data import simple_graph
from mdscli.observer import Observer
from mdscli.pipeline.packing import pack
from tests.support.graphs import graph_of, path, random_graph, random_graphs, stress, targets

BACKENDS = ["sgd", "smacof", "classical", "pivot"]
WEIGHTS = {"uniform": 0, "inverse": 1, "inverse-squared": 2}


def edges(*triples):
    first, second, lengths = map(np.array, zip(*triples, strict=True))
    return simple_graph(np.arange(max(*first, *second) + 1), first, second, lengths.astype(float))


@settings(max_examples=25)
@given(random_graphs(), st.sampled_from(list(WEIGHTS)), st.sampled_from(BACKENDS))
def test_reported_stress_is_that_of_the_coordinates(graph, weights, backend):
    run = mdscli.layout(
        graph, weights=weights, backend=backend, max_iter=3 if backend in BACKENDS[:2] else None
    )
    expected = stress(graph, run.coordinates, WEIGHTS[weights])
    assert not run.summary["estimated"]  # At these sizes even PivotMDS is measured over all pairs.
    assert run.summary["raw_stress"] == pytest.approx(expected, rel=1e-5, abs=1e-12)
    assert np.isfinite(run.coordinates).all()


def test_every_figure_follows_its_formula():
    graph = graphs.mesh(100, lengths=True)
    run = mdscli.layout(graph, weights="inverse")
    d, e = targets(graph), pdist(run.coordinates)
    ratios = e / d
    expected = {
        "normalized_error": np.sqrt(np.sum((e - d) ** 2 / d) / d.sum()),
        "uniform_error": np.linalg.norm(e - d) / np.linalg.norm(d),
        "relative_error": np.sqrt(np.mean((ratios - 1) ** 2)),
        "scale_normalized_stress": np.linalg.norm(e * (e @ d) / (e @ e) - d) / np.linalg.norm(d),
        "scaled_relative_error": np.sqrt(np.mean((ratios * ratios.sum() / (ratios @ ratios) - 1) ** 2)),
    }
    assert {name: run.summary[name] for name in expected} == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("options", [{}, {"backend": "smacof", "max_iter": 5}, {"backend": "classical"}])
def test_thread_count_changes_nothing(options):
    graph = graphs.mesh(1700)
    one, *more = (mdscli.layout(graph, threads=count, **options) for count in (1, 2, 3))
    for run in more:
        np.testing.assert_array_equal(run.coordinates, one.coordinates)
        assert run.summary["raw_stress"] == one.summary["raw_stress"]


@pytest.mark.parametrize("factor", [1e-9, 1e9, 3.7])
@pytest.mark.parametrize("graph", [random_graph(60, 70, True, 0), graphs.mesh(400, True), graphs.tree(50)])
def test_units_only_rescale(graph, factor):
    plain = mdscli.layout(graph).coordinates
    np.testing.assert_allclose(mdscli.layout(graph * factor).coordinates / factor, plain, atol=1e-6)


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_exact_distances_are_recovered(dim):
    distances = pdist(np.random.default_rng(dim).normal(size=(40, dim)))
    np.testing.assert_allclose(pdist(mdscli.layout(distances, dim=dim).coordinates), distances, atol=1e-4)


@pytest.mark.parametrize("backend", ["classical", "pivot"])
def test_closed_forms_find_both_axes_of_a_square(backend):
    distances = pdist(list(itertools.product(range(20), repeat=2)))
    options = {"pivots": 400} if backend == "pivot" else {}
    found = mdscli.layout(distances, backend=backend, **options).coordinates
    np.testing.assert_allclose(pdist(found), distances, atol=1e-3)


def test_large_classical_scaling_matches_a_dense_solver():
    graph = graphs.small_world(500)
    centring = np.eye(500) - 1 / 500
    values, vectors = np.linalg.eigh(-0.5 * centring @ squareform(targets(graph)) ** 2 @ centring)
    found = mdscli.layout(graph, backend="classical").coordinates
    np.testing.assert_allclose(pdist(found), pdist(vectors[:, -2:] * np.sqrt(values[-2:])), atol=5e-3)


@pytest.mark.parametrize("backend", BACKENDS)
def test_tiny_graphs_in_three_dimensions(backend):
    assert pdist(mdscli.layout(path(2), dim=3, backend=backend).coordinates) == pytest.approx([1])
    assert pdist(mdscli.layout(path(3), dim=3, backend=backend).coordinates) == pytest.approx(
        [1, 2, 1], abs=1e-3
    )
    assert mdscli.layout(graph_of([], [], size=1), backend=backend).coordinates.tolist() == [[0, 0]]


def test_components_keep_their_shapes_and_do_not_overlap():
    graph = graph_of([0, 1, 2, 3], [1, 2, 0, 4], size=6)
    run = mdscli.layout(graph)
    d, e = targets(graph), pdist(run.coordinates)
    assert run.summary["components"] == 3
    assert e[d == 1] == pytest.approx(1, abs=1e-6)
    assert e[np.isinf(d)].min() > 0.99


@pytest.mark.parametrize("pivots", [None, 4])
def test_shuffled_cliques_stay_apart(pivots):
    cliques = np.random.default_rng(0).permutation(20).reshape(2, 10)
    pairs = np.array([pair for clique in cliques for pair in itertools.combinations(clique, 2)])
    first, second = mdscli.layout(graph_of(*pairs.T), pivots=pivots).coordinates[cliques]
    assert max(pdist(first).max(), pdist(second).max()) < 1.6
    assert ((first.min(axis=0) > second.max(axis=0)) | (second.min(axis=0) > first.max(axis=0))).any()


def test_a_bundle_of_components_fits_as_well_as_each_alone():
    from scipy.sparse import block_diag

    trees = [graphs.tree(size, seed=size) for size in range(5, 45, 4)]
    alone = sum(mdscli.layout(tree).summary["raw_stress"] for tree in trees)
    assert mdscli.layout(block_diag(trees * 10)).summary["raw_stress"] < 1.03 * 10 * alone


@pytest.mark.parametrize("backend", ["sgd", "smacof", "classical"])
def test_many_middling_components_fit_as_well_as_each_alone(backend):
    from scipy.sparse import block_diag

    meshes = [graphs.mesh(size, seed=size) for size in (260, 400)]
    alone = sum(mdscli.layout(mesh, backend=backend).summary["raw_stress"] for mesh in meshes)
    whole = block_diag(meshes[:1] * 14 + meshes[1:] * 2)
    run = mdscli.layout(whole, backend=backend)
    first_of_each = [run.coordinates[:260], run.coordinates[-400:]]
    assert sum(map(stress, meshes, first_of_each)) == pytest.approx(alone, rel=0.01)


@pytest.mark.parametrize("weights", list(WEIGHTS))
def test_zero_lengths(weights):
    found = mdscli.layout(edges((0, 1, 0), (1, 2, 1)), weights=weights).coordinates
    assert pdist(found) == pytest.approx([0, 1, 1], abs=1e-4)
    assert not mdscli.layout(np.zeros((4, 4)), weights=weights).coordinates.any()


def test_lengths_of_very_different_sizes():
    found = pdist(mdscli.layout(edges((0, 1, 1e-5), (1, 2, 1))).coordinates)
    assert found[[0, 2]] == pytest.approx([1e-5, 1], rel=0.01)


@pytest.mark.parametrize("options", [{}, {"schedule": "zheng"}])
@pytest.mark.parametrize("slope", [0, 1])
def test_flat_starts_do_no_harm(slope, options):
    graph = graphs.mesh(80)
    start = slope * np.outer(np.arange(graph.shape[0]), [1.0, 2.0])
    found, usual = (
        mdscli.layout(graph, init=init, **options).summary["raw_stress"] for init in (start, None)
    )
    assert found < 1.02 * usual


@pytest.mark.parametrize("options", [{}, {"max_iter": 1}, {"schedule": "zheng", "max_iter": 2}])
def test_a_given_start_never_comes_back_worse(options):
    graph = graphs.scale_free(100)
    good = mdscli.layout(graph)
    again = mdscli.layout(graph, init=good, **options)
    assert again.summary["raw_stress"] <= good.summary["raw_stress"] * (1 + 1e-9)
    assert (again.summary["termination"] == "rejected_increase") == ("schedule" in options)


def test_named_tuning_runs_only_the_published_algorithm():
    summary = mdscli.layout(graphs.mesh(80), max_iter=7).summary
    assert (summary["stages"], summary["iterations"]) == (["random", "zheng"], 7)
    assert (summary["termination"], summary["converged"]) == ("iteration_limit", False)
    summary = mdscli.layout(graphs.mesh(80), schedule="convergent", init="pivot").summary
    assert (summary["stages"], summary["termination"]) == (["pivot", "convergent"], "movement_tolerance")


def test_further_starts_help():
    graph = graphs.scale_free(60)
    one, many = (mdscli.layout(graph, max_iter=5, starts=count).summary["raw_stress"] for count in (1, 20))
    assert many < one


def test_via_dim_projects_and_then_refines():
    graph = graphs.small_world(100)
    high = mdscli.layout(graph, dim=5, schedule="hybrid", max_iter=20).coordinates
    options = {"via_dim": 5, "schedule": "hybrid", "max_iter": 20}
    projected, refined = (mdscli.layout(graph, refine=refine, **options) for refine in (False, True))
    np.testing.assert_allclose(
        pdist(projected.coordinates), pdist(high @ np.linalg.svd(high)[2][:2].T), atol=1e-8
    )
    assert refined.summary["raw_stress"] < projected.summary["raw_stress"]


@pytest.mark.parametrize("options", [{}, {"schedule": "zheng"}, {"pivots": 20}])
def test_watching_does_not_change_the_fit(options):
    graph = graphs.mesh(300)
    watched = mdscli.layout(graph, record=True, record_every=2000, **options)
    np.testing.assert_array_equal(watched.coordinates, mdscli.layout(graph, **options).coordinates)
    assert len(watched.frames.coordinates) > len(watched.diagnostics["iterations"]["stage"])


class Impatient(Observer):
    def __init__(self, stage):
        super().__init__()
        self.stage = stage

    def progress(self, stage, done, total):
        if stage == self.stage and not self.stop_reason:
            self.interrupt()


@pytest.mark.parametrize(("stage", "pivots"), [("sketch", 0), ("sgd", 0), ("polish", 0), ("sketch", 20)])
def test_an_interrupted_fit_reports_what_it_hands_over(stage, pivots):
    graph = graphs.mesh(300)
    run = mdscli.layout(graph, pivots=pivots, observer=Impatient(stage))
    assert run.summary["termination"] == "interrupted"
    assert run.summary["raw_stress"] == pytest.approx(stress(graph, run.coordinates))


def test_a_time_limit_before_the_distances_still_gives_a_layout():
    graph = graphs.mesh(300)
    run = mdscli.layout(graph, time_limit=1e-9)
    assert run.summary["termination"] == "time_limit"
    assert run.summary["raw_stress"] == pytest.approx(stress(graph, run.coordinates))
    assert run.summary["relative_error"] < 0.5


@given(st.integers(0, 1000), st.integers(2, 60), st.integers(1, 3))
def test_packed_boxes_never_overlap(seed, count, dim):
    rng, component = np.random.default_rng(seed), np.repeat(np.arange(count), 2)
    corners = rng.normal(size=(count, 2, dim)) * 10 ** rng.uniform(-1, 2, (count, 1, dim))
    placed = corners + pack(corners.reshape(-1, dim), component, 1.0).reshape(corners.shape)
    np.testing.assert_allclose(np.diff(placed, axis=1), np.diff(corners, axis=1), atol=1e-9)
    gaps = (placed.min(axis=1)[:, None] - placed.max(axis=1)).max(axis=2)
    assert np.maximum(gaps, gaps.T)[np.triu_indices(count, 1)].min() > 0.999


@pytest.mark.parametrize("options", [{}, {"pivots": 50}, {"time_limit": 1e-9}])
@pytest.mark.parametrize("factor", [1e-5, 1e18])
def test_a_start_may_be_in_any_units(factor, options):
    graph = graphs.mesh(300)
    good = mdscli.layout(graph)
    again = mdscli.layout(graph, init=good.coordinates * factor, **options)
    assert (
        again.summary["raw_stress"] < (1.1 if "time_limit" in options else 1.01) * good.summary["raw_stress"]
    )


def test_lengths_that_no_coordinates_can_show_are_refused():
    with pytest.raises(mdscli.DataError, match=r"from 1 to 1e\+20"):
        mdscli.layout(edges((0, 1, 1), (1, 2, 1), (0, 2, 1e20)))


def test_many_dimensions():
    assert pdist(mdscli.layout(path(3), dim=500, max_iter=200).coordinates) == pytest.approx(
        [1, 2, 1], abs=0.02
    )


@pytest.mark.parametrize("options", [{}, {"transform": "interval", "fix": {0: (0, 0), 1: (2, 0)}}])
def test_with_every_distance_zero_no_error_is_relative_to_anything(options):
    run = mdscli.layout(np.zeros((3, 3)), **options)
    assert run.summary["normalized_error"] is run.summary["uniform_error"] is None
    assert run.summary["raw_stress"] == pytest.approx(4 + 1 + 1 if options else 0)
