"""Tile maps, mosaics, and the lines from origins."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

import mdscli
from mdscli.data import Layout
from mdscli.files.ids import as_ids
from mdscli.plots.picture import Bitmap, Cells, Curve, Segments
from tests.support.pictures import CITIES, of_kind, picture


def test_a_grid_is_the_same_from_hdf5_and_from_csv(cli):
    cli("layout", CITIES, "-o", "xy.csv")
    for name in "grid.h5", "grid.csv":
        cli("gridify", "xy.csv", "-o", name)
    origins = np.loadtxt("xy.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    for cells, bars in (
        picture("grid.h5", show="grid,displacement").panels,
        picture("grid.csv", reference="xy.csv").panels,
    ):
        (moves,), (squares,), (outline,) = (of_kind(kind, cells) for kind in (Segments, Cells, Curve))
        assert moves.xy[moves.ends] == pytest.approx(np.stack([origins, squares.xy], axis=1))
        places = (squares.xy - outline.xy[0]) / pdist(squares.xy).min() - 0.5
        assert places == pytest.approx(places.round(), abs=1e-6)
        assert places.min(axis=0) == pytest.approx(0, abs=1e-6)
        assert bars.layers[0].xy[:, 1].sum() == 2 * 16


@pytest.mark.parametrize("shape", ["square", "hex"])
def test_the_default_picture_has_each_label_inside_its_cell(miserables, shape):
    grid = mdscli.gridify(miserables[1], cells=shape)
    (panel,) = picture(grid).panels
    (cells,) = of_kind(Cells, panel)
    assert not of_kind(Segments, panel)
    assert len(cells.outline) == {"square": 4, "hex": 6}[shape]

    axes = mdscli.plot(grid).axes[0]
    assert sorted(text.get_text().replace("\n", "") for text in axes.texts) == sorted(grid.ids.tolist())
    for text in axes.texts:
        centre = grid.positions[text.get_text().replace("\n", "")]
        sides = ConvexHull(axes.transData.transform(centre + cells.outline)).equations
        corners = text.get_window_extent().corners()
        assert (corners @ sides[:, :2].T + sides[:, 2] < 0).all()


def test_ten_numbered_classes_colour_the_cells_differently():
    grid = mdscli.gridify(np.random.default_rng(0).random((100, 2)))
    (cells,) = of_kind(Cells, picture(grid, color=np.arange(100) % 10).panels[0])
    assert len({cells.colour.colours[code] for code in cells.colour.codes}) == 10


def pixels_at(panel, xy):
    (bitmap,) = of_kind(Bitmap, panel)
    height, width, _ = bitmap.pixels.shape
    columns, rows = (panel.on_paper(xy) / [panel.width, panel.height] * [width, height]).astype(int).T
    return bitmap.pixels[height - 1 - rows, columns, :3]


@pytest.mark.parametrize("shape", ["square", "hex"])
def test_a_mosaic_has_each_image_in_its_cell_and_blanks_for_bad_ones(tmp_path, caplog, shape):
    rng = np.random.default_rng(0)
    colours = rng.integers(0, 255, (12, 3))
    for number, colour in enumerate(colours):
        Image.new("RGB", (30, 10 + 5 * number), tuple(colour)).save(tmp_path / f"{number}.png")
    (tmp_path / "3.png").unlink()
    (tmp_path / "4.png").write_text("no image")
    colours[3:5] = 255
    table = tmp_path / "files.csv"
    table.write_text("id,file\n" + "".join(f"p{number},{number}.png\n" for number in reversed(range(12))))
    points = Layout(ids=as_ids(f"p{number}" for number in range(12)), coordinates=rng.random((12, 2)))
    grid = mdscli.gridify(points, cells=shape)
    (panel,) = picture(grid, images="file", color_file=table).panels
    assert np.array_equal(pixels_at(panel, grid.coordinates), colours)
    assert "2 of 12 images are missing or unreadable, such as '3.png'" in caplog.text


def test_arrays_and_deep_images_are_drawn_upright_from_black_to_white():
    dark_top = np.repeat([[1000], [40_000]], 4, axis=0).repeat(8, axis=1).astype(np.uint16)
    xy = np.array([[0.0, 0], [1, 0], [0, 1]])
    (panel,) = picture(xy, images=[dark_top, Image.fromarray(dark_top), dark_top / 7]).panels
    assert (pixels_at(panel, xy + np.array([0, 0.03])) == 0).all()
    assert (pixels_at(panel, xy - np.array([0, 0.03])) == 255).all()


def test_a_column_of_no_images_is_an_error(cities):
    with pytest.raises(mdscli.DataError, match="none of the files can be read"):
        picture(cities, images="id")
