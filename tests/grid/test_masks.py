"""Pictures as the shape of a grid."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mdscli

POINTS = np.random.default_rng(0).random((300, 2))


def ring_with_a_corner(x, y):
    """In the unit square, with y downwards. The corner tells up from down and left from right."""
    return (np.abs(np.hypot(x - 0.5, y - 0.5) - 0.3) < 0.1) | ((x < 0.2) & (y < 0.2))


def save_picture(path, mode):
    y, x = (np.indices((200, 200)) + 0.5) / 200
    is_dark = ring_with_a_corner(x, y)
    if mode == "transparent":
        pixels = np.zeros((200, 200, 4), np.uint8)
        pixels[..., 3] = np.where(is_dark, 255, 0)
    elif mode == "16 bits":
        pixels = np.where(is_dark, 9000, 60_000).astype(np.uint16)
    else:
        pixels = np.where(is_dark[..., None], [20, 30, 140], [255, 250, 200]).astype(np.uint8)
    Image.fromarray(pixels).save(path)


@pytest.mark.parametrize(
    ("name", "mode", "cells"),
    [("a.png", "transparent", "square"), ("a.png", "16 bits", "square"), ("a.JPG", "colour", "hex")],
)
def test_the_points_fill_the_dark_part(tmp_path, name, mode, cells):
    save_picture(tmp_path / name, mode)
    grid = mdscli.gridify(POINTS, mask=tmp_path / name, cells=cells)
    cols, rows = grid.summary["cols"], grid.summary["rows"]
    shift = 0.5 if cells == "hex" else 0
    row, col = np.indices((rows, cols))
    is_inside = ring_with_a_corner((col + 0.5 + shift * (row % 2)) / (cols + shift), (row + 0.5) / rows)
    is_used = np.zeros((rows, cols), bool)
    is_used[grid.attributes["row"], grid.attributes["col"]] = True
    assert is_used.sum() == len(POINTS) and is_used[1, 1]
    assert (is_used & is_inside).sum() > 0.88 * (is_used | is_inside).sum()
    assert cols / rows == pytest.approx(3**0.5 / 2 if cells == "hex" else 1, rel=0.05)


def test_fill_or_columns_set_the_resolution(tmp_path):
    save_picture(tmp_path / "a.png", "colour")
    full, sparse = (mdscli.gridify(POINTS, mask=tmp_path / "a.png", fill=fill) for fill in (1, 0.25))
    assert sparse.summary["cols"] == pytest.approx(2 * full.summary["cols"], abs=2)
    assert mdscli.gridify(POINTS, mask=tmp_path / "a.png", cols=40).summary["rows"] == 40
    with pytest.raises(mdscli.DataError, match="too few cells"):
        mdscli.gridify(POINTS, mask=tmp_path / "a.png", rows=10)


@pytest.mark.parametrize(
    ("name", "words"), [("white.png", "no dark pixels"), ("cut.png", "no picture"), ("absent.png", "No such")]
)
def test_a_useless_picture_is_named(cli, name, words):
    Image.new("L", (9, 9), "white").save("white.png")
    save_picture("cut.png", "colour")
    Path("cut.png").write_bytes(Path("cut.png").read_bytes()[:300])
    np.save("points.npy", POINTS)
    result = cli("gridify", "points.npy", "--mask", name)
    assert result.code == 1 and name in result.err and words in result.err
