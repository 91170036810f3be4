"""Each measure beside another package or its plain formula."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import optimize, spatial, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import trustworthiness

import mdscli
from mdscli.data import DistanceTable, Layout, PointTable, simple_graph
from mdscli.scores.catalogue import MEASURES
from mdscli.scores.pointwise import shepard_pairs, stress_per_point
from tests.support.scoring import KINDS, noisy_grid, random_edges, random_input, true_distances

SEEDS = st.integers(0, 999)


def scores(source, points, metrics="all", **options):
    return mdscli.score(source, points, metrics=metrics, **options)[0]


def drawing(rng, size, tied):
    return rng.integers(7, size=(size, 2)).astype(float) if tied else rng.normal(size=(size, 2))


def known_pairs(source, points):
    d = squareform(true_distances(source))
    return d[np.isfinite(d)], pdist(points)[np.isfinite(d)]


def matches(found, expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8, abs=1e-10)


@given(SEEDS, KINDS, st.sampled_from(["uniform", "inverse", "inverse-squared"]))
def test_the_stress_family(seed, kind, weights):
    rng = np.random.default_rng(seed)
    source, points = random_input(rng, kind, 70), rng.normal(size=(70, 3))
    true, drawn = known_pairs(source, points)

    def fit(power):
        d, e = (true[true > 0], drawn[true > 0]) if power else (true, drawn)
        w = d ** -float(power)
        best = (w * d) @ e / (w @ e**2)
        stress, least = w @ (e - d) ** 2, w @ (best * e - d) ** 2
        return stress, (stress / (w @ d**2)) ** 0.5, best, least, (least / (w @ d**2)) ** 0.5, len(d)

    names = (
        "raw_stress",
        "normalized_error",
        "best_scale",
        "scaled_raw_stress",
        "scaled_normalized_error",
        "pairs",
    )
    expected = dict(zip(names, fit(["uniform", "inverse", "inverse-squared"].index(weights)), strict=True))
    expected |= {"uniform_error": fit(0)[1], "scale_normalized_stress": fit(0)[4]}
    expected |= {
        "relative_error": fit(2)[1],
        "scaled_relative_error": fit(2)[4],
        "kamada_kawai_stress": fit(2)[0],
    }
    expected |= {"sammon_stress": fit(1)[0] / true.sum(), "excluded_pairs": 70 * 69 // 2 - expected["pairs"]}
    matches(
        scores(source, points, [name for name in expected if name in MEASURES], weights=weights), expected
    )


@given(SEEDS, KINDS, st.integers(30, 300), st.booleans())
def test_shepard_and_kruskal_agree_with_scipy(seed, kind, size, tied):
    rng = np.random.default_rng(seed)
    source, points = random_input(rng, kind, size), drawing(rng, size, tied)
    d, e = known_pairs(source, points)
    d, e = d[order := np.lexsort((e, d))], e[order]
    _, level, counts = np.unique(d, return_inverse=True, return_counts=True)
    shared = optimize.isotonic_regression(np.bincount(level, e) / counts, weights=counts).x[level]
    for ties, fit in ("primary", optimize.isotonic_regression(e).x), ("secondary", shared):
        expected = {"kruskal_stress": np.linalg.norm(e - fit) / np.linalg.norm(e)}
        expected["shepard_goodness"] = stats.spearmanr(d, e).statistic
        found = scores(source, points, list(expected), ties=ties)
        # Rounding may swap or tie the ranks of two almost equal distances.
        assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("threads", [2, 3])
def test_pairs_that_threads_sort_in_parts_agree_with_scipy(threads):
    data = np.random.default_rng(0).normal(size=(1500, 3))
    d, e = pdist(data), pdist(data[:, :2])
    e = e[np.argsort(d)]
    expected = {
        "kruskal_stress": np.linalg.norm(e - optimize.isotonic_regression(e).x) / np.linalg.norm(e),
        "shepard_goodness": stats.spearmanr(np.arange(len(e)), e).statistic,
    }
    found = scores(d, data[:, :2], list(expected), threads=threads)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("k", [1, 5, 74])
def test_trustworthiness_agrees_with_scikit_learn(k):
    data = np.random.default_rng(k).normal(size=(150, 5))
    expected = {
        "trustworthiness": trustworthiness(data, data[:, :2], n_neighbors=k),
        "continuity": trustworthiness(data[:, :2], data, n_neighbors=k),
    }
    matches(scores(data, data[:, :2], list(expected), neighbours=k, input_format="points"), expected)


def expected_excess(near, far, k):
    """Σ max(0, rank − k) over the k nearest, where an item takes each rank of its tie equally often."""
    near_ranks, far_ranks = (
        [np.arange((values < value).sum(), (values <= value).sum()) + 1 for value in values]
        for values in (near, far)
    )
    return sum(
        np.mean(own <= k) * np.maximum(other - k, 0).mean()
        for own, other in zip(near_ranks, far_ranks, strict=True)
    )


@settings(max_examples=20)
@given(SEEDS, KINDS, st.integers(1, 12), st.booleans())
@example(0, "table", 49, True)  # so many neighbours are ranked by sorting, and fewer by counting
def test_trustworthiness_is_its_mean_over_tie_orders(seed, kind, k, tied):
    rng = np.random.default_rng(seed)
    size = max(30, 3 * k)
    source, points = random_input(rng, kind, size), drawing(rng, size, tied)
    excess = np.zeros(2)
    worst = 0
    for item, (d, e) in enumerate(zip(true_distances(source), squareform(pdist(points)), strict=True)):
        ranked = (np.arange(size) != item) & (np.isfinite(d) | (kind != "table"))
        excess += expected_excess(e[ranked], d[ranked], k), expected_excess(d[ranked], e[ranked], k)
        worst += np.maximum(np.arange(1, ranked.sum() + 1)[-k:] - k, 0).sum()
    expected = dict(zip(["trustworthiness", "continuity"], 1 - excess / worst, strict=True))
    matches(scores(source, points, list(expected), neighbours=k), expected)


def test_a_random_layout_of_a_dense_graph_scores_by_chance():
    rng = np.random.default_rng(0)
    found = scores(random_edges(rng, 300, 6000), rng.random((300, 2)), "trustworthiness,continuity")
    assert [found["trustworthiness"], found["continuity"]] == pytest.approx([0.51, 0.51], abs=0.02)


@pytest.mark.parametrize("empty", [0.2, 0.85])
def test_gaps_in_a_table_cost_a_perfect_layout_nothing(empty):
    rng = np.random.default_rng(0)
    points = rng.random((60, 2))
    distances = np.where(rng.random(60 * 59 // 2) < empty, np.nan, pdist(points))
    found = scores(DistanceTable(ids=np.arange(60), distances=squareform(distances, checks=False)), points)
    matches(found, {"trustworthiness": 1, "continuity": 1, "shepard_goodness": 1, "normalized_error": 0})


@given(SEEDS, st.booleans(), st.booleans(), st.sampled_from([25, 3]))
def test_drawing_measures(seed, weighted, tied, places):
    rng = np.random.default_rng(seed)
    graph, points = random_edges(rng, 25, 45, weighted), drawing(rng, 25, tied)
    points = points[np.arange(25) % places]
    e, shared, angles = squareform(pdist(points)), 0, []
    for vertex in range(25):
        adjacent = graph.edges[(graph.edges == vertex).any(axis=1)].sum(axis=1) - vertex
        others, degree = np.delete(e[vertex], vertex), len(adjacent)
        radius = np.sort(others)[degree - 1]
        share = (degree - (others < radius).sum()) / (others == radius).sum()
        shared += (e[vertex, adjacent] < radius).sum() + share * (e[vertex, adjacent] == radius).sum()
        if degree > 1:
            steps = (points[adjacent] - points[vertex]) @ [1, 1j]
            least = min(abs(np.angle(a / b)) for a, b in combinations(steps, 2)) if steps.all() else 0
            angles.append(least * degree / (2 * np.pi))
    lengths = graph.lengths if weighted else np.ones(len(graph.edges))
    expected = {
        "neighbourhood_preservation": shared / (4 * len(graph.edges) - shared),
        "edge_length_uniformity": stats.variation(e[*graph.edges[lengths > 0].T] / lengths[lengths > 0]),
        "angular_resolution": np.mean(angles),
        "node_resolution": pdist(points).min() / e.max(),
        "aspect_ratio": np.ptp(points, axis=0).min() / np.ptp(points, axis=0).max(),
    }
    matches(scores(graph, points, list(expected)), expected)


@pytest.mark.parametrize(("size", "squash"), [(3, 1), (64, 1), (301, 0.3), (50, 1e-9), (9, 0)])
def test_node_resolution_of_rings_and_lines(size, squash):
    turns = np.arange(size) * 2 * np.pi / size / (1 if squash > 0.1 else 2.1)
    points = np.column_stack([np.cos(turns), squash * np.sin(turns)]) @ [[3, 4], [-4, 3]]
    found = scores(points, points, "node_resolution", input_format="points")
    matches(found, {"node_resolution": pdist(points).min() / pdist(points).max()})


def exact_crossings(points, edges):
    """The angle of each crossing, by solving for the meeting point in fractions."""
    exact, angles = [[Fraction(value) for value in point] for point in points.tolist()], []
    for first, second in combinations(edges.tolist(), 2):
        (x, y), (u, v), (p, q) = (
            [exact[head][axis] - exact[tail][axis] for axis in (0, 1)]
            for tail, head in (first, second, (first[0], second[0]))
        )
        if set(first) & set(second) or not (x or y) or not (u or v):
            continue
        if area := x * v - y * u:
            if 0 < (p * v - q * u) / area < 1 and 0 < (p * y - q * x) / area < 1:
                angles.append(np.arctan2(float(abs(area)), float(abs(x * u + y * v))))
        elif p * y == q * x:
            start, end = sorted([p * x + q * y, (p + u) * x + (q + v) * y])
            angles += [0] * (max(start, 0) < min(end, x * x + y * y))
    return angles


@given(SEEDS, st.booleans(), st.sampled_from([1, 1e9]))
def test_crossings_agree_with_exact_arithmetic(seed, tied, throw):
    rng = np.random.default_rng(seed)
    graph, points = random_edges(rng, 25, 40), drawing(rng, 25, tied)
    points[0] *= throw
    angles = exact_crossings(points, graph.edges)
    expected = {"crossings": len(angles), "crossing_angle": np.mean(angles) / (np.pi / 2)}
    matches(scores(graph, points, list(expected)), expected)


def test_crossings_in_many_strips_and_tasks(monkeypatch):
    monkeypatch.setattr("mdscli.scores.crossings.PAIRS_PER_TASK", 20_000)
    graph, points = noisy_grid(28, np.random.default_rng(0))
    points[::100] += 9
    a, b = (points[graph.edges] @ [1, 1j]).T[:, :, None]
    straddles = ((b - a).conj() * (a.T - a)).imag * ((b - a).conj() * (b.T - a)).imag < -1e-12
    assert (
        scores(graph, points, "crossings", threads=2)["crossings"]
        == (straddles & straddles.T).sum() // 2
        > 100
    )


@given(SEEDS, st.booleans(), st.booleans())
def test_numbering_rotation_and_units_change_no_score(seed, weighted, tied):
    rng = np.random.default_rng(seed)
    graph, points, reference = (
        random_edges(rng, 40, 60, weighted),
        drawing(rng, 40, tied),
        drawing(rng, 40, False),
    )
    names = [name for name, measure in MEASURES.items() if "grid" not in measure.needs]
    before = {
        name: value
        for name, value in scores(graph, points, names, reference=reference).items()
        if name in names
    }
    order = rng.permutation(40)
    renumbered = simple_graph(graph.ids, *order.argsort()[graph.edges.T], graph.lengths)
    matches(scores(renumbered, points[order], names, reference=reference[order]), before)
    turned = points @ stats.ortho_group.rvs(2, random_state=seed) + [3.3, -0.7]
    del before["aspect_ratio"]
    matches(scores(graph, turned, names, reference=reference), before)
    free = {
        name: before[name]
        for name in names
        if name.startswith("scale") or not MEASURES[name].streamed
        if name in before
    }
    matches(scores(graph, turned * 1e-11, names, reference=reference), free)


@pytest.mark.parametrize(("true", "drawn"), [(1e90, 1e90), (1e-90, 1e60), (1e-90, 1e-90)])
def test_extreme_units_change_no_scaled_error(true, drawn):
    rng = np.random.default_rng(0)
    graph, points = random_edges(rng, 30, 60, weighted=True), drawing(rng, 30, False)
    names = ["scale_normalized_stress", "scaled_relative_error", "kruskal_stress", "trustworthiness"]
    before = scores(graph, points, names)
    after = scores(replace(graph, lengths=graph.lengths * true), points * drawn, names)
    matches(after, {name: before[name] for name in names})
    with pytest.raises(mdscli.DataError, match="span only"):
        scores(graph, points * 1e-200)


def test_a_perfect_grid_scores_perfectly():
    graph, points = noisy_grid(10, np.random.default_rng(0))
    points = np.indices((10, 10)).reshape(2, -1).T * 0.1
    found = scores(graph, points, neighbours=4)
    matches(found, {"neighbourhood_preservation": 1, "crossings": 0, "crossing_angle": 1, "aspect_ratio": 1})
    found = scores(PointTable(ids=graph.ids, points=points), points * 3, neighbours=5)
    matches(found, {"shepard_goodness": 1, "kruskal_stress": 0})
    assert 0.99 < found["trustworthiness"] == pytest.approx(found["continuity"])  # ties may fall either way


def test_a_collapsed_layout_has_only_the_stress_as_drawn():
    graph = simple_graph(np.arange(4), np.arange(3), np.arange(1, 4))
    found = scores(graph, np.ones((4, 2)))
    defined = {name: value for name, value in found.items() if name in MEASURES and value is not None}
    ones = ["normalized_error", "stress_1", "uniform_error", "relative_error", "sammon_stress"]
    assert defined == pytest.approx({"raw_stress": 6, "kamada_kawai_stress": 6, **dict.fromkeys(ones, 1)})


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("kind", ["isolated", "zeros"])
def test_inputs_with_nothing_to_keep(size, kind):
    source = simple_graph(np.arange(size), np.arange(0), np.arange(0))
    if kind == "zeros":
        source = DistanceTable(ids=source.ids, distances=np.zeros((size, size)))
    found = mdscli.score(source, np.arange(2.0 * size).reshape(-1, 2), metrics="all", per_vertex=True)[0]
    assert found["normalized_error"] is found["shepard_goodness"] is found["scale_normalized_stress"] is None


def test_grid_measures_by_hand():
    """Two points of a 3 × 2 grid have changed places."""
    reference = np.array([[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1.0]])
    cells = reference[[1, 0, 2, 3, 4, 5]]
    lines = {"col": cells[:, 0].astype(int), "row": 1 - cells[:, 1].astype(int)}
    expected = {"collisions": 0, "packing": 1, "mean_displacement": 1 / 3, "max_displacement": 1}
    expected |= {
        "orthogonal_ordering": 1 / 30,
        "procrustes_disparity": spatial.procrustes(reference, cells)[2],
    }
    expected["distance_correlation"] = stats.pearsonr(pdist(reference), pdist(cells)).statistic
    layout = Layout(ids=np.arange(6), coordinates=cells * 0.37 + 5)
    upwards = {"Col": lines["col"] + 1, "Row": 2 - lines["row"]}
    for variant in layout, replace(layout, attributes=lines), replace(layout, attributes=upwards):
        matches(mdscli.score(variant, reference=reference * 9)[0], expected)


@given(SEEDS, KINDS, st.sampled_from([40, 10**6]))
def test_figures_for_pictures(seed, kind, most):
    rng = np.random.default_rng(seed)
    source, points = random_input(rng, kind, 61 + seed % 2), rng.normal(size=(61 + seed % 2, 2))
    d, e = true_distances(source), squareform(pdist(points))
    stress = np.square(np.where(np.isfinite(d), e - d, 0)).sum(axis=1)
    assert stress_per_point(source, points, "uniform") == pytest.approx(100 * stress / stress.sum())
    pairs, known = shepard_pairs(source, points, most), np.isfinite(squareform(d)).sum()
    assert pairs.distances == pytest.approx(d[pairs.first, pairs.second])
    assert pairs.drawn == pytest.approx(e[pairs.first, pairs.second])
    count = len(
        {frozenset(pair) for pair in zip(pairs.first, pairs.second, strict=True) if pair[0] != pair[1]}
    )
    assert count == len(pairs.first)
    assert 20 <= count <= most if pairs.sampled else count == known
