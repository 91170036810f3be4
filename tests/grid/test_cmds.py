"""Constrained MDS: its graph against Qhull and brute force, its update against the paper's equation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist, squareform

import mdscli
from benchmarks.bench_gridify import cloud
from mdscli.grid import run
from mdscli.grid.delaunay import insertion_order, triangulate
from mdscli.grid.proximity import Inertia, Springs, relax
from mdscli.observer import Observer
from tests.grid.test_assign import cells_of


def overlapping(points, size):
    close = squareform(pdist(points, "chebyshev") < size * (1 - 1e-6))
    return set(map(tuple, np.argwhere(np.triu(close)).tolist()))


def triangles(points):
    corners = triangulate(points, insertion_order(len(points)), Observer()).reshape(-1, 3)
    return corners[(corners < len(points)).all(1)]


def inside(grid):
    low, high = np.reshape([float(word) for word in grid.summary["boundary"].split(",")], (2, 2))
    reach = grid.summary["size"] * (0.5 - 2e-6)
    return (grid.coordinates - reach >= low).all() and (grid.coordinates + reach <= high).all()


@pytest.mark.parametrize("kind", ["blobs", "ring", "uniform"])
def test_triangulation_is_qhulls_but_for_hull_slivers(kind, monkeypatch):
    monkeypatch.setattr("mdscli.grid.delaunay.CALL_POINTS", 300)
    points = cloud(kind, 1000)
    reference = Delaunay(points)
    ours, theirs = ({*map(frozenset, item.tolist())} for item in (triangles(points), reference.simplices))
    assert ours <= theirs
    assert all(len(sliver & {*reference.convex_hull.ravel()}) >= 2 for sliver in theirs - ours)


@given(st.integers(2, 12), st.integers(0, 999))
def test_a_lattice_with_repeats_is_tiled(side, seed):
    points = np.random.default_rng(seed).permutation(
        np.tile(np.argwhere(np.ones((side, side))), (2, 1)) * 1.0
    )
    corners = points[triangles(points)]
    areas = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 2
    np.testing.assert_allclose(areas, np.full(2 * (side - 1) ** 2, 0.5))


def test_update_is_the_papers():
    rng = np.random.default_rng(0)
    points, box, alpha = rng.normal(size=(6, 2)), np.array([[-0.5, -0.5], [0.5, 0.5]]), 0.1
    edges = np.ascontiguousarray(np.argwhere(np.triu(np.ones((6, 6)), 1)), np.uint32)
    ideal = rng.uniform(1, 2, len(edges))
    weights, ratios = squareform(ideal**-2), squareform(ideal / pdist(points))
    wishes = points + ratios[..., None] * (points[:, None] - points)
    totals = weights.sum(1) + alpha
    expected = ((weights[..., None] * wishes).sum(1) + alpha * points.clip(*box)) / totals[:, None]
    relax(points, Inertia(*np.zeros((2, 6, 2)), 0.0), Springs(edges, ideal**-2, totals), box, alpha, 1)
    np.testing.assert_allclose(points, expected)


@pytest.mark.parametrize("kind", ["blobs", "ring", "heavy tails", "uniform"])
@pytest.mark.parametrize("seed", range(3))
def test_ends_by_its_own_test_and_keeps_neighbours(kind, seed):
    points = cloud(kind, 300, seed)
    grid = mdscli.gridify(points, backend="cmds")
    summary, assigned = grid.summary, mdscli.gridify(points).summary
    assert len(cells_of(grid)) == 300 and inside(grid) and summary["termination"] == "converged"
    assert summary["packing"] == pytest.approx(300 * (summary["size"] / np.ptp(points, axis=0).max()) ** 2)
    assert summary["packing"] >= 0.71
    assert summary["grid_neighbourhood_preservation"] > 0.85 * assigned["grid_neighbourhood_preservation"]
    assert (grid.coordinates - points.min(0)) / summary["size"] % 1 == pytest.approx(0.5)


@given(
    count=st.integers(1, 80),
    boundary=st.sampled_from([None, "0,0,100,100", (-3, 2, 47, 9), "1x500"]),
    alpha=st.sampled_from([1e-6, 0.1, 1e6]),
    max_iter=st.integers(1, 30),
    max_rescales=st.integers(0, 3),
    inner_iterations=st.integers(1, 40),
    snap=st.booleans(),
)
def test_nothing_overlaps_under_any_options(count, **options):
    grid = mdscli.gridify(cloud("blobs", count).round(-1), backend="cmds", **options)
    assert inside(grid) and not overlapping(grid.coordinates, grid.summary["size"])
    assert grid.summary["iterations"] <= options["max_iter"] * (options["max_rescales"] + 1)
    assert ("col" in grid.attributes) == options["snap"]


def test_no_snap_leaves_a_roomy_layout_alone():
    points = cloud("uniform", 30)
    size = pdist(points, "chebyshev").min() / 2
    grid = mdscli.gridify(points, backend="cmds", size=size, snap=False)
    assert grid.summary["size"] == size and grid.summary["max_displacement"] < 1e-3


def test_steps_frames_and_diagnostics_agree():
    points = cloud("blobs", 120)
    steps = list(mdscli.gridify_steps(points))
    grid = mdscli.gridify(points, backend="cmds", record=True)
    positions, _, sizes = zip(*steps, strict=True)
    assert np.array_equal(positions[-1], grid.coordinates)
    assert np.array_equal(np.float32(positions), grid.frames.coordinates)
    assert list(sizes) == grid.frames.figures["size"].tolist() == sorted(sizes, reverse=True)
    for (places, edges, size), counted in zip(steps, grid.diagnostics["iterations"]["overlaps"], strict=True):
        pairs, graph = overlapping(places, size), set(map(tuple, np.sort(edges).tolist()))
        assert len(pairs) == counted and pairs <= graph and len(graph) == len(edges) > 2 * len(points)


def test_a_long_recording_is_thinned(monkeypatch):
    monkeypatch.setattr(run, "FRAME_BYTES", 8 * 100 * 10)
    grid = mdscli.gridify(cloud("blobs", 100), backend="cmds", record=True)
    kept = grid.frames.figures["iteration"]
    assert 5 < len(kept) <= 11 and kept[0] == 0 and kept[-1] == grid.summary["iterations"] + 1
