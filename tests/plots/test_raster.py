"""Crowded layers, painted as pixels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.distance import pdist

import mdscli
from mdscli.plots import raster_kernels
from mdscli.plots.mpl import marks


@given(st.lists(st.tuples(*[st.floats(2, 57)] * 2), min_size=2, max_size=2, unique=True))
def test_a_painted_line_has_its_length_and_place(ends):
    xy, cover = np.array(ends), np.zeros((60, 60), np.float32)
    raster_kernels.add_lines(xy, np.array([[0, 1]], np.int32), np.ones(1), 1.0, cover)
    assert cover.sum() == pytest.approx(pdist(xy)[0], abs=1e-3)
    if cover.sum() > 0.01:
        centre = [np.average(np.arange(60) + 0.5, weights=cover.sum(axis=axis)) for axis in (0, 1)]
        assert centre == pytest.approx(xy.mean(axis=0), abs=0.51)


def test_painted_layers_lie_where_drawn_ones_do(mesh, tmp_path, monkeypatch):
    inks = []
    for limit in 10**6, 10:
        monkeypatch.setattr(marks, "MAX_SHAPES", limit)
        mdscli.plot(mesh, show="layout", output=tmp_path / "a.png", size=3)
        inks.append(np.asarray(Image.open(tmp_path / "a.png").convert("L").reduce(4), float).ravel())
    assert np.corrcoef(inks)[0, 1] > 0.9


@pytest.mark.parametrize("shape", ["square", "hex"])
def test_painted_cells_and_coloured_edges_look_as_drawn_ones_do(mesh, shape, monkeypatch):
    grid = mdscli.gridify(mesh.coordinates, cells=shape)
    sides = np.where(mesh.coordinates[mesh.input.listed_edges().sources, 0] > 0, "east", "west")
    cases = [(grid, {"color": grid.coordinates[:, 0]}), (mesh, {"edge_color": sides, "show": "layout"})]

    def pixels(limit, layout, options):
        monkeypatch.setattr(marks, "MAX_SHAPES", limit)
        canvas = mdscli.plot(layout, size=3, **options).canvas
        canvas.draw()
        red, _, blue, _ = np.asarray(Image.fromarray(np.asarray(canvas.buffer_rgba())).reduce(6), float).T
        return (red - blue).ravel()

    for case in cases:
        assert np.corrcoef(pixels(10**6, *case), pixels(10, *case))[0, 1] > 0.9
