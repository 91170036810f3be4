"""The assign backend, against scipy's exact solver."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import mdscli
from benchmarks.bench_gridify import cloud
from mdscli.data import Layout
from mdscli.grid.assign import Cells, assign, assign_by_windows
from mdscli.grid.exact import cheapest_columns
from mdscli.grid.tiling import tiling_of
from mdscli.observer import Observer
from mdscli.scores.cells import HEXAGONS, SQUARES

PATTERNS = st.sampled_from([SQUARES, HEXAGONS, HEXAGONS.swapped()])
BACKENDS = pytest.mark.parametrize("backend", ["assign", "cmds"])
AWKWARD = {
    "one": [[3.0, 4.0]],
    "two": [[0.0, 1.0], [1.0, 0.0]],
    "three": [[0.0, 0.0], [1.0, 0.0], [5.0, 2.0]],
    "identical": np.full((50, 2), 7.0),
    "many identical": np.zeros((600, 2)),
    "level": np.column_stack([np.arange(600.0) ** 2, np.ones(600)]),
    "upright": np.column_stack([np.zeros(40), np.arange(40.0)]),
    "diagonal": np.arange(600.0)[:, None] * [1, 1],
    "few values": np.random.default_rng(0).integers(3, size=(700, 2)) * 1.0,
    "outlier": np.vstack([cloud("uniform", 600), [1e9, 1e9]]),
}


def centres_of(cells, shape):
    """In cells, for columns and rows that count from the top left."""
    cols, rows = cells.T
    if shape == "hex":
        return np.column_stack([cols + rows % 2 / 2, -rows * 3**0.5 / 2])
    return np.column_stack([cols, -rows])


def cells_of(grid):
    """Checks that the points have different cells of one lattice, with row 0 at the top."""
    cells = np.column_stack([grid.attributes["col"], grid.attributes["row"]])
    assert len(np.unique(cells, axis=0)) == len(cells) and grid.summary["collisions"] == 0
    assert (cells >= 0).all() and (cells < [grid.summary["cols"], grid.summary["rows"]]).all()
    steps = (grid.coordinates - grid.coordinates[0]) / grid.summary["size"]
    centres = centres_of(cells, grid.summary["cells"])
    np.testing.assert_allclose(steps, centres - centres[0], atol=1e-6)
    return cells


def excess(points, grid, usable=None):
    """The share by which the squared displacement exceeds the least possible on the same cells."""
    cells, summary = cells_of(grid), grid.summary
    usable = np.ones((summary["rows"], summary["cols"])) if usable is None else usable
    steps = centres_of(np.argwhere(usable)[:, ::-1], summary["cells"]) - centres_of(
        cells[:1], summary["cells"]
    )
    centres = grid.coordinates[0] + steps * summary["size"]
    costs = cdist(points, centres, "sqeuclidean")
    reached = np.sum((points - grid.coordinates) ** 2)
    assert summary["mean_squared_displacement"] == pytest.approx(reached / len(points) / summary["size"] ** 2)
    return reached / costs[linear_sum_assignment(costs)].sum() - 1


@given(
    st.integers(1, 8), st.integers(1, 8), st.floats(0.05, 1), st.floats(0.5, 1), st.integers(0, 999), PATTERNS
)
def test_one_window_is_solved_exactly(cols, rows, fill, open_share, seed, pattern):
    rng = np.random.default_rng(seed)
    usable = rng.random((rows, cols)) <= open_share
    usable[0, 0] = True
    positions = rng.normal(3, rng.choice([0.1, 3, 30]), (int(np.ceil(fill * usable.sum())), 2))
    found = assign_by_windows(positions, Cells(usable, pattern), seed, 1, Observer())
    costs = cdist(positions, pattern.centres(np.argwhere(usable)[:, ::-1]), "sqeuclidean")
    assert usable[found.cells[:, 1], found.cells[:, 0]].all()
    assert len(np.unique(found.cells, axis=0)) == len(positions)
    reached = np.sum((pattern.centres(found.cells) - positions) ** 2, axis=1).mean()
    assert found.costs[-1] == pytest.approx(reached)
    assert reached == pytest.approx(costs[linear_sum_assignment(costs)].mean(), rel=1e-4)


@given(st.integers(1, 120), st.sampled_from([0.01, 1, 3, 100]), st.floats(0.2, 1), st.integers(0, 999))
def test_few_points_among_many_cells_are_solved_exactly(count, spread, open_share, seed):
    rng = np.random.default_rng(seed)
    usable, centres = rng.random((30, 40)) <= open_share, rng.uniform(0, 30, (3, 2))
    positions = rng.normal(centres[rng.integers(3, size=count)], spread)
    found = assign(positions, Cells(usable), seed, 1, Observer())
    costs = cdist(positions, np.argwhere(usable)[:, ::-1], "sqeuclidean")
    assert found.termination == "optimal" and len(np.unique(found.cells, axis=0)) == count
    assert np.sum((found.cells - positions) ** 2) == pytest.approx(costs[linear_sum_assignment(costs)].sum())


@pytest.mark.parametrize(
    ("kind", "count", "options", "allowed"),
    [
        ("blobs", 300, {}, 1e-7),
        ("blobs", 800, {}, 0.005),
        ("blobs", 800, {"fill": 0.7}, 0.005),
        ("blobs", 800, {"cols": 100}, 0.005),
        ("ring", 800, {}, 0.01),
        ("blobs", 300, {"cells": "hex"}, 1e-7),
        ("blobs", 800, {"cells": "hex", "fill": 0.7}, 0.005),
        ("ring", 800, {"cells": "hex", "rows": 30}, 0.01),
        ("uniform", 1200, {"cells": "hex", "rows": 37}, 0.005),
        ("heavy tails", 700, {}, 0.01),
        ("uniform", 1500, {}, 0.005),
        ("mesh layout", 1200, {}, 0.005),
    ],
)
def test_near_the_optimum(kind, count, options, allowed):
    points = cloud(kind, count)
    assert excess(points, mdscli.gridify(points, **options)) < allowed


def test_a_start_without_curl_helps_even_layouts(monkeypatch):
    points = cloud("uniform", 40_000)
    smoothed = mdscli.gridify(points).summary["mean_squared_displacement"]
    monkeypatch.setattr("mdscli.grid.assign.NEARLY_FULL", 1)
    assert smoothed < 0.97 * mdscli.gridify(points).summary["mean_squared_displacement"]


@pytest.mark.parametrize(("count", "cells"), [(200, "square"), (700, "square"), (700, "hex")])
def test_mask_is_read_top_row_first(count, cells):
    mask, points = np.tril(np.ones((40, 40), int)), cloud("blobs", count)
    grid = mdscli.gridify(points, mask=mask, cells=cells)
    assert mask[grid.attributes["row"], grid.attributes["col"]].all()
    assert excess(points, grid, mask) < 0.01


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({}, (20, 5)),
        ({"aspect": 1}, (10, 10)),
        ({"aspect": 4.6, "cells": "hex"}, (20, 5)),
        ({"aspect": 1e-9}, (1, 100)),
        ({"fill": 0.25}, (40, 10)),
        ({"cols": 7}, (7, 15)),
        ({"rows": 8, "fill": 0.5}, (25, 8)),
        ({"cols": 11, "rows": 12}, (11, 12)),
    ],
)
def test_grid_shape(options, shape):
    points = np.vstack([[0, 0], [1, 1], cloud("uniform", 98)]) * [4, 1]
    summary = mdscli.gridify(points, **options).summary
    assert (summary["cols"], summary["rows"]) == shape


@BACKENDS
def test_a_grid_stays_as_it_is(backend):
    points = np.argwhere(np.ones((25, 25))) * 0.3 + [5, -2]
    grid = mdscli.gridify(points, backend=backend)
    assert np.array_equal(cells_of(grid), np.argwhere(np.ones((25, 25))) * [1, -1] + [0, 24])
    assert grid.summary["max_displacement"] < 1e-9
    if backend == "assign":
        np.testing.assert_allclose(grid.coordinates, points, atol=1e-12)


@BACKENDS
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_layouts(backend, name):
    grid = mdscli.gridify(AWKWARD[name], backend=backend)
    assert len(cells_of(grid)) == len(AWKWARD[name])
    assert grid.summary["termination"] in ("optimal", "converged")


@BACKENDS
@pytest.mark.parametrize("points", [np.full((50, 2), 1e20), [[0.3, 1], [0.1 + 0.2, 1]] * 25])
def test_centres_differ_where_floats_hardly_can(backend, points):
    assert len(np.unique(mdscli.gridify(points, backend=backend).coordinates, axis=0)) == 50


@BACKENDS
def test_an_outlier_does_not_scramble_the_rest(backend):
    assert (
        mdscli.gridify(AWKWARD["outlier"], backend=backend).summary["grid_neighbourhood_preservation"] > 0.45
    )


@BACKENDS
@pytest.mark.parametrize("points", [cloud("blobs", 200), cloud("ring", 600), AWKWARD["few values"]])
def test_units_do_not_matter(backend, points):
    grid = mdscli.gridify(points, backend=backend)
    for factor, shift in (1e-7, 0), (3e9, 0), (0.7, 12.3):
        other = mdscli.gridify(points * factor + shift, backend=backend)
        assert np.array_equal(cells_of(other), cells_of(grid))
        np.testing.assert_allclose((other.coordinates - shift) / factor, grid.coordinates, atol=1e-9)


def test_threads_and_pauses_do_not_matter(monkeypatch):
    points = cloud("blobs", 70_000)
    one = mdscli.gridify(points, threads=1)
    monkeypatch.setattr("mdscli.grid.assign.CALL_CELLS", 20_000)
    three = mdscli.gridify(points, threads=3)
    assert np.array_equal(cells_of(one), cells_of(three))
    assert (
        one.summary["grid_neighbourhood_preservation"]
        == three.summary["grid_neighbourhood_preservation"]
        > 0.5
    )


@given(st.integers(0, 999), st.integers(1, 70), st.integers(0, 40), st.sampled_from([2, 10**9]))
def test_the_exact_solver_agrees_with_scipy(seed, rows, spare, levels):
    costs = np.random.default_rng(seed).integers(levels, size=(rows, rows + spare)) / 7
    columns = cheapest_columns(costs)
    assert len(set(columns)) == rows
    assert costs[np.arange(rows), columns].sum() == pytest.approx(costs[linear_sum_assignment(costs)].sum())


@pytest.mark.parametrize(
    "far",
    [
        [[1000, 0.5]],
        [[0.5, -40], [0.5, 1e6]],
        np.linspace([5, 0], [1000, 1], 25),
        cloud("uniform", 600, seed=2) + np.array([1000, 0]),
    ],
)
def test_far_points_do_not_flatten_the_grid(far):
    summary = mdscli.gridify(np.vstack([cloud("uniform", 600), far])).summary
    assert 0.8 < summary["cols"] / summary["rows"] < 2.3
    assert summary["grid_neighbourhood_preservation"] > 0.5  # a strip keeps 0.1


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_layouts_on_hexagons(name):
    assert len(cells_of(mdscli.gridify(AWKWARD[name], cells="hex"))) == len(AWKWARD[name])


@pytest.mark.parametrize("shape", ["square", "hex"])
@pytest.mark.parametrize("suffix", ["csv", "h5"])
def test_a_saved_grid_knows_its_tiling_and_its_scores(shape, suffix, tmp_path):
    points = cloud("uniform", 48)
    grid = mdscli.gridify(points, cells=shape, cols=8)
    grid.save(tmp_path / f"grid.{suffix}")
    saved = mdscli.read(tmp_path / f"grid.{suffix}")
    tiling = tiling_of(saved)
    assert (tiling.shape, tiling.size) == (shape, pytest.approx(grid.summary["size"]))
    corners = (grid.coordinates[:, None] + tiling.outline).reshape(-1, 2)
    assert tiling.box == pytest.approx(np.array([corners.min(axis=0), corners.max(axis=0)]))
    (row,) = mdscli.score(saved, reference=points)
    for name in "packing", "mean_squared_displacement", "grid_neighbourhood_preservation":
        assert row[name] == pytest.approx(grid.summary[name])
    assert tiling_of(replace(saved, coordinates=points)) is None


class Interrupter(Observer):
    def progress(self, stage, done, total):
        if stage in ("assigning", "removing overlaps") and done == 3 and not self.stop_reason:
            self.interrupt()


@BACKENDS
def test_stopping_keeps_a_valid_grid(backend):
    points = cloud("blobs", 2000)
    stopped = mdscli.gridify(points, backend=backend, observer=Interrupter())
    timed_out = mdscli.gridify(points, backend=backend, time_limit=1e-9)
    for grid, termination in (stopped, "interrupted"), (timed_out, "time_limit"):
        assert len(cells_of(grid)) == 2000
        assert grid.summary["termination"] == termination and grid.summary["iterations"] <= 4


class Impatient(Observer):
    """Asks to stop once it has been asked so often."""

    def __init__(self, patience):
        super().__init__()
        self.patience = patience

    @property
    def stop_reason(self):
        self.patience -= 1
        return "interrupted" if self.patience < 0 else None


@pytest.mark.parametrize(
    "options", [{}, {"backend": "cmds", "max_iter": 1, "max_rescales": 1, "record": True}]
)
def test_a_stop_at_any_moment_keeps_a_valid_grid(options, monkeypatch):
    monkeypatch.setattr("mdscli.grid.result.HURRIED_POINTS", 0)
    points, counter = cloud("blobs", 510), Impatient(9999)
    whole = mdscli.gridify(points, observer=counter, **options)
    for patience in range(9999 - counter.patience):
        grid = mdscli.gridify(points, observer=Impatient(patience), **options)
        assert len(cells_of(grid)) == 510 and grid.summary["grid_neighbourhood_preservation"] is None
        assert grid.summary["mean_displacement"] < 1.5 * whole.summary["mean_displacement"]
        assert grid.summary["termination"] == "interrupted" or np.array_equal(cells_of(grid), cells_of(whole))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (cloud("ring", 10), {"cols": 3, "rows": 3}, "too few cells: 10 points, and the grid has room for 9"),
        (cloud("ring", 10), {"mask": np.zeros((5, 4))}, "too few cells"),
        (cloud("ring", 10), {"mask": np.full((5, 4), 2)}, "row 1, column 1 of the mask is 2"),
        (cloud("ring", 10), {"backend": "cmds", "size": 50}, "too few cells"),
        (cloud("ring", 10), {"backend": "cmds", "size": 1e-200}, "memory.*raise size"),
        (cloud("ring", 10), {"cols": 10**9, "rows": 10**9}, "memory"),
        (np.ones((5, 3)), {}, "is 3-D"),
        ([[0, 1], [2, np.inf], [3, 3]], {}, "finite"),
        (Layout(ids=np.arange(1), coordinates=np.array([[np.nan, 1]])), {}, "point 0 .* finite"),
    ],
)
def test_bad_data(source, options, message):
    with pytest.raises(mdscli.DataError, match=message):
        mdscli.gridify(source, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0.1},
        {"snap": False},
        {"record": True},
        {"schedule": "zheng"},
        {"cols": 4, "aspect": 2},
        {"cols": 4, "rows": 4, "fill": 0.5},
        {"mask": np.ones((4, 4)), "rows": 4},
        {"backend": "cmds", "cols": 4},
        {"backend": "cmds", "cells": "hex"},
        {"mask": "shape.png", "aspect": 2},
        {"backend": "cmds", "boundary": "1,2,3"},
        {"backend": "cmds", "boundary": (0, 0, -1, 1)},
    ],
)
def test_bad_options(options):
    with pytest.raises(mdscli.UsageError, match=list(options)[-1]):
        mdscli.gridify(cloud("ring", 10), **options)


@pytest.mark.parametrize(("cols", "rows"), [(2, 2), (2, 3), (2, 8), (5, 2)])
def test_rows_or_columns_that_lie_far_apart_stay_rows_and_columns(cols, rows):
    cells = np.argwhere(np.ones((cols, rows)))
    grid = mdscli.gridify(cells * ([40.0, -3] if cols == 2 else [3.0, -40]))
    assert np.array_equal(np.column_stack([grid.attributes["col"], grid.attributes["row"]]), cells)
