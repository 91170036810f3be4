"""Each constraint, checked by brute force on random inputs."""

import itertools
import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.models.constraints.acyclic import acyclic_edges
from mdscli.procrustes import aligned

WAYS = {"down": (1, -1), "up": (1, 1), "left": (0, -1), "right": (0, 1)}
seeds = st.integers(0, 1000)


def random_digraph(size, edges, seed, is_acyclic=True):
    """Often of several components, with isolated vertices."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(size, size=(edges, 2))
    if is_acyclic:
        ends = rng.permutation(size)[np.sort(ends, axis=1)]
    graph = nx.empty_graph(size, nx.DiGraph)
    graph.add_edges_from((tail, head) for tail, head in ends.tolist() if tail != head)
    return graph


def against(graph, result, way="down"):
    axis, sign = WAYS[way]
    at = result.positions
    return sum(sign * (at[head][axis] - at[tail][axis]) <= 0 for tail, head in graph.edges)


def least_clearance(points, radii):
    radii = np.broadcast_to(radii, len(points))
    return (pdist(points) - squareform(np.add.outer(radii, radii), checks=False)).min()


def stress(graph, result):
    at = result.positions
    paths = nx.all_pairs_shortest_path_length(graph.to_undirected())
    return (
        sum((np.linalg.norm(at[u] - at[v]) / d - 1) ** 2 for u, row in paths for v, d in row.items() if d) / 2
    )


@settings(max_examples=12)
@given(seeds, st.sampled_from([5, 40, 120]), st.sampled_from([0.7, 2]), st.sampled_from(list(WAYS)))
def test_every_edge_of_an_acyclic_graph_flows(seed, size, density, way):
    graph = random_digraph(size, int(size * density), seed)
    result = mdscli.layout(graph, flow=way)
    assert against(graph, result, way) == result.summary["edges_against_flow"] == 0
    assert result.summary["raw_stress"] == pytest.approx(stress(graph, result), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [{"dim": 3}, {"backend": "smacof"}, {"schedule": "zheng"}, {"pivots": 20}, {"time_limit": 1e-9}],
)
def test_any_solver_keeps_the_flow_and_parts_the_circles(options):
    graph = random_digraph(90, 160, 0)
    result = mdscli.layout(graph, flow="down", no_overlap=0.3, **options)
    assert against(graph, result) == 0
    assert least_clearance(result.coordinates, 0.3) >= 0


@given(seeds)
def test_only_edges_on_cycles_are_given_up_and_nearly_the_fewest(seed):
    graph = random_digraph(6, 11, seed, is_acyclic=False)
    edges = np.array(graph.edges).reshape(-1, 2)
    kept = edges[acyclic_edges(6, *edges.T)]
    assert nx.is_directed_acyclic_graph(nx.DiGraph(kept.tolist()))
    dropped = set(graph.edges) - set(map(tuple, kept.tolist()))
    assert all(nx.has_path(graph, head, tail) for tail, head in dropped)
    orders = np.array(list(itertools.permutations(range(6))))
    assert len(dropped) <= (orders[:, edges[:, 0]] > orders[:, edges[:, 1]]).sum(axis=1).min() + 1


def test_the_edges_against_the_flow_are_counted():
    graph = nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 3)])
    result = mdscli.layout(graph, flow="down")
    assert against(graph, result) == result.summary["edges_against_flow"] == 2


def test_a_flow_reaches_the_minimum_that_a_general_optimiser_finds():
    graph = nx.bfs_tree(nx.balanced_tree(2, 2), 0)
    targets = squareform(nx.floyd_warshall_numpy(graph.to_undirected(), range(7)))
    result = mdscli.layout(graph, flow="up")
    tails, heads = np.array(graph.edges).T
    best = minimize(
        lambda x: np.sum((pdist(x.reshape(7, 2)) / targets - 1) ** 2),
        np.ravel([result.positions[vertex] for vertex in range(7)]),
        constraints={"type": "ineq", "fun": lambda x: x[2 * heads + 1] - x[2 * tails + 1] - 0.25},
    )
    assert result.summary["raw_stress"] == pytest.approx(best.fun, rel=0.05)


@settings(max_examples=12)
@given(seeds, st.sampled_from([4, 60, 200]), st.sampled_from([0.7, 4]), st.sampled_from([2, 3]))
def test_no_two_balls_overlap(seed, size, density, dim):
    graph = random_digraph(size, int(size * density), seed)
    radii = np.random.default_rng(seed).lognormal(-1, 0.8, size)
    result = mdscli.layout(graph, no_overlap=radii, dim=dim)
    assert least_clearance(result.coordinates, radii) >= 0
    assert result.summary["raw_stress"] == pytest.approx(stress(graph, result), rel=1e-9, abs=1e-9)


def test_circles_that_fit_change_neither_the_scale_nor_the_stress():
    graph = nx.grid_2d_graph(8, 8)
    result = mdscli.layout(graph, no_overlap=0.2)
    assert "enlargement" not in result.summary
    assert result.summary["raw_stress"] == pytest.approx(mdscli.layout(graph).summary["raw_stress"], rel=0.01)


def test_radii_come_from_a_column_and_tables_take_them_too():
    graph = nx.star_graph(12)
    nx.set_node_attributes(graph, {vertex: 0.2 if vertex else 2.0 for vertex in graph}, "size")
    assert least_clearance(mdscli.layout(graph, no_overlap="size").coordinates, [2] + [0.2] * 12) >= 0
    table = pdist(np.random.default_rng(0).normal(size=(50, 4)))
    assert least_clearance(mdscli.layout(table, no_overlap="0.4").coordinates, 0.4) >= 0


@pytest.mark.skipif(not shutil.which("neato"), reason="Graphviz is not installed")
@pytest.mark.parametrize("name", ["in.dot", "in.csv"])
def test_neato_draws_no_two_labels_overlapping(cli, tmp_path, name):
    edges = [
        ("n" * (1 + tail % 9) + str(tail), "n" * (1 + head % 9) + str(head))
        for tail, head in random_digraph(60, 150, 1).edges
    ]
    (tmp_path / "in.dot").write_text(
        "digraph {" + "".join(f"{tail} -> {head};" for tail, head in edges) + "}"
    )
    (tmp_path / "in.csv").write_text("source,target\n" + "".join(f"{tail},{head}\n" for tail, head in edges))
    assert cli("layout", name, "--no-overlap", "labels", "--flow", "down", "-o", "out.dot").code == 0
    plain = subprocess.run(["neato", "-n2", "-Tplain", "out.dot"], capture_output=True, text=True).stdout
    boxes = np.array([line.split()[2:6] for line in plain.splitlines() if line.startswith("node")], float)
    overlaps = (np.abs(boxes[:, None, :2] - boxes[:, :2]) < (boxes[:, None, 2:] + boxes[:, 2:]) / 2).all(
        axis=2
    )
    assert overlaps.sum() == len(boxes) > 50


@settings(max_examples=10)
@given(seeds, st.sampled_from([0.8, 2]))
def test_pins_hold_beside_a_flow_and_circles(seed, density):
    graph = random_digraph(40, int(40 * density), seed)
    order = list(nx.topological_sort(graph))
    pins = {order[0]: (0, 2), order[20]: (1, 1.5), order[-1]: (0, -1)}
    result = mdscli.layout(graph, fix=pins, flow="down", no_overlap=0.3)
    assert {vertex: tuple(result.positions[vertex]) for vertex in pins} == pins
    assert against(graph, result) == 0
    assert least_clearance(result.coordinates, 0.3) >= 0
    assert result.summary["raw_stress"] == pytest.approx(stress(graph, result))


@pytest.mark.parametrize("options", [{}, {"backend": "smacof"}])
def test_an_empty_cell_leaves_that_axis_free(options):
    points = np.random.default_rng(0).normal(size=(30, 2))
    pins = np.column_stack([points[:, 0] + 2000, np.full(30, np.nan)])
    result = mdscli.layout(pdist(points), fix=pins, **options)
    assert result.coordinates[:, 0].tolist() == pins[:, 0].tolist()
    assert result.summary["normalized_error"] < 1e-3


def test_components_on_one_time_axis_are_stacked(cli, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nd,e\n")
    (tmp_path / "years.csv").write_text("id,x,y\na,1990,\nb,1991,\nc,1991.5,\nd,1990,\ne,1991,\n")
    lines = cli("layout", "edges.csv", "--fix", "years.csv").out.splitlines()[1:]
    x, y = np.array([line.split(",")[1:] for line in lines], float).T
    assert x.tolist() == [1990, 1991, 1991.5, 1990, 1991]
    assert np.abs(np.subtract.outer(y[:3], y[3:])).min() > 0.99


@pytest.mark.parametrize("options", [{}, {"dim": 3}, {"backend": "smacof"}, {"pivots": 10}])
def test_each_vertex_lies_on_the_ring_of_its_distance_from_the_focus(options):
    graph = random_digraph(60, 70, 2).to_undirected()
    focus = max(graph, key=graph.degree)
    result = mdscli.layout(graph, focus=focus, **options)
    rings = nx.single_source_shortest_path_length(graph, focus)
    assert len(rings) < len(graph)
    assert {vertex: np.linalg.norm(result.positions[vertex]) for vertex in rings} == pytest.approx(rings)
    assert result.summary["raw_stress"] < 2.5 * mdscli.layout(graph, **options).summary["raw_stress"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flow": "down", "fix": {"a": (0, 0), "c": (0, 1)}}, "from 'a' to 'c'"),
        ({"no_overlap": 1, "fix": {"a": (0, 0), "c": (0, 1)}}, "'a' and 'c' are pinned where they overlap"),
        ({"focus": "z"}, "no item 'z'"),
        ({"no_overlap": -1}, "radius of 'a' is -1"),
        ({"no_overlap": "size"}, "numeric columns"),
        ({"focus": "a", "flow": "up"}, "flow.* does not apply with"),
        ({"no_overlap": "labels", "dim": 3}, "give a radius"),
        ({"flow": "up", "backend": "classical"}, "does not apply to"),
    ],
)
def test_contradictions_are_named(options, message):
    with pytest.raises(mdscli.MdsError, match=message):
        mdscli.layout(nx.DiGraph(["ab", "bc"]), **options)


def test_a_flow_needs_directed_edges():
    with pytest.raises(mdscli.UsageError, match="undirected"):
        mdscli.layout(nx.path_graph(3), flow="down")


@pytest.mark.parametrize("is_table", [False, True])
def test_a_start_may_lack_newcomers_and_hold_leavers(is_table, caplog):
    graph = nx.convert_node_labels_to_integers(nx.triangular_lattice_graph(10, 14))
    source = mdscli.layout(graph).coordinates if is_table else graph
    options = {"input_format": "points"} if is_table else {}
    whole = mdscli.layout(source, **options)
    turned = whole.coordinates @ [[0, 1], [-1, 0]]
    start = {vertex: turned[vertex] for vertex in graph if vertex % 3} | {1000: (0, 0)}
    with caplog.at_level("INFO"):
        again = mdscli.layout(source, init=start, **options)
    assert f"using the {len(start) - 1} ids" in caplog.text
    assert np.abs(again.coordinates - turned).max() < 0.2
    assert np.abs(aligned(again.coordinates, turned) - turned).max() < 0.05


def test_a_start_with_few_shared_ids_is_the_wrong_file():
    with pytest.raises(mdscli.DataError, match="right file"):
        mdscli.layout(nx.path_graph(40), init={vertex: (vertex, 0) for vertex in range(38, 80)})


@pytest.mark.parametrize("constraints", [{}, {"no_overlap": 0.2}, {"fix": {0: (0, np.nan)}}])
def test_smacof_improves_a_start_that_breaks_the_flow(constraints):
    graph = nx.bfs_tree(nx.balanced_tree(2, 6), 0)
    by_sgd = mdscli.layout(graph, flow="down", **constraints)
    by_smacof = mdscli.layout(graph, flow="down", backend="smacof", **constraints)
    assert against(graph, by_smacof) == 0
    assert stress(graph, by_smacof) < 1.1 * stress(graph, by_sgd)


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("constraint", [{"no_overlap": 0.3}, {"flow": "down"}, {"focus": 7}])
def test_a_path_stays_straight_under_a_constraint_that_allows_it(constraint, dim):
    graph = nx.path_graph(40, nx.DiGraph)
    assert stress(graph, mdscli.layout(graph, dim=dim, **constraint)) < 1e-4


def test_a_radius_whose_square_would_overflow_is_refused():
    with pytest.raises(mdscli.DataError, match="from 0 to"):
        mdscli.layout(nx.path_graph(4), no_overlap=1e300)
