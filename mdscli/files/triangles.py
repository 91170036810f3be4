"""A table of triangles: three ids a row, with or without a header."""

from typing import Any

from mdscli.data import Array
from mdscli.errors import DataError, quoted
from mdscli.files.ids import factorize_text, positions
from mdscli.files.read import open_source, read_labels
from mdscli.files.source import Source


def read_triangles(source: Any, ids: Array) -> Array:
    """Return the corners of each triangle, as positions in `ids`."""
    source = open_source(source)
    name = source.name if isinstance(source, Source) else "triangles"
    cells = read_labels(source)
    if cells.shape[1:] != (3,) or not len(cells):
        raise DataError(f"{name}: each row must hold the three ids of a triangle, and nothing else")
    labels, codes = factorize_text(list(map(str, cells.ravel().tolist())), restore=False)
    corners = positions(labels, ids)[codes].reshape(-1, 3)
    has_header = isinstance(source, Source) and len(cells) > 1 and (corners[0] < 0).all()
    if has_header:
        cells = cells[1:]
        corners = corners[1:]
    if (corners < 0).any():
        row, column = divmod(int(corners.argmin()), 3)
        raise DataError(
            f"{name}: triangle {row + 1} has the id {quoted(cells[row, column])}, which the layout lacks"
        )
    return corners
