"""Grids in a given shape: a table of 0 and 1, or the dark part of a picture."""

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError, UsageError, needs_extra
from mdscli.files.read import read_matrix
from mdscli.grid.lattice import open_cells
from mdscli.options.gridify import is_picture
from mdscli.scores.cells import RowPattern

if TYPE_CHECKING:
    from PIL.Image import Image

DARK_BELOW = 128  # of 255
MIN_COVER = 0.5  # of a cell, by dark pixels, for it to be in the shape
GROWTH = 0.01  # of the columns, while too few cells are in the shape


@dataclass
class Silhouette:
    """A shape that can be cut into any number of cells."""

    image: "Image"  # floats: 1 in the shape and 0 outside

    def cover(self, cols: int, rows: int, pattern: RowPattern) -> Array:
        """Return the share of each cell that is in the shape, top row first."""
        from PIL.Image import Resampling

        open_cells(cols, rows, "raise --fill, or crop the picture to its shape")
        half_shifts = (2 * pattern.shifts(np.arange(rows))).astype(int)[:, None]
        halves = np.asarray(self.image.resize((2 * cols + half_shifts.max(), rows), Resampling.BOX))
        lefts = 2 * np.arange(cols) + half_shifts
        return (np.take_along_axis(halves, lefts, 1) + np.take_along_axis(halves, lefts + 1, 1)) / 2

    def cells(self, wanted: int, cols: int | None, rows: int | None, pattern: RowPattern) -> Array:
        """Return the usable cells, top row first, of the coarsest grid over the picture that has `wanted`.

        Given `cols` or `rows`, the grid has that many instead.
        """
        rows_a_col = self.image.height / self.image.width / pattern.height
        if cols or rows:
            cols = cols or max(round((rows or 0) / rows_a_col), 1)
            return self.cover(cols, rows or max(round(cols * rows_a_col), 1), pattern) >= MIN_COVER

        dark_share = float(np.asarray(self.image).mean(dtype=float))
        cols = max(math.floor(math.sqrt(wanted / dark_share / rows_a_col)), 1)
        while True:
            cover = self.cover(cols, max(round(cols * rows_a_col), 1), pattern)
            inside = np.sort(cover[cover >= MIN_COVER])
            if len(inside) >= wanted:
                # Spare cells would be holes in the shape, so the least covered ones on its edge are left out.
                return cover >= inside[-wanted]
            cols += math.ceil(GROWTH * cols)


def read_mask(source: object) -> Array | Silhouette:
    """Return the shape in a picture, or a table's usable cells with the top row first."""
    if is_picture(source):
        return _read_picture(os.fspath(source))
    mask = read_matrix(source)
    others = np.argwhere((mask.values != 0) & (mask.values != 1))
    if len(others):
        row, col = others[0]
        value = mask.values[row, col]
        found = "empty" if np.isnan(value) else f"{value:g}"
        raise DataError(
            f"{mask.name}: row {row + 1}, column {col + 1} of the mask is {found}; write 0 or 1 in every cell"
        )
    return mask.values == 1


def _read_picture(path: str) -> Silhouette:
    try:
        from PIL import Image, ImageOps
    except ImportError:
        raise UsageError(needs_extra("a picture as --mask", "Pillow", "plot")) from None

    with open(path, "rb") as file:
        try:
            picture = ImageOps.exif_transpose(Image.open(file))
        except Image.DecompressionBombError:
            raise DataError(f"{path}: this picture has too many pixels; save a smaller one") from None
        except (OSError, SyntaxError):  # Pillow raises both for a damaged file
            raise DataError(f"{path}: this is no picture that can be read; save it again as a PNG") from None
    if picture.mode == "I;16":  # converting would clip its greys, and not scale them
        is_dark = np.asarray(picture) >> 8 < DARK_BELOW
    else:
        paper = Image.new("RGBA", picture.size, "white")  # so that transparent pixels are light
        is_dark = np.asarray(Image.alpha_composite(paper, picture.convert("RGBA")).convert("L")) < DARK_BELOW
    if not is_dark.any():
        raise DataError(f"{path}: this picture has no dark pixels; draw the shape dark on a light ground")
    return Silhouette(Image.fromarray(is_dark.astype(np.float32)))
