"""A table of triangles: three ids a row, with or without a header."""

from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.files.formats import hdf5
from mdscli.files.ids import as_ids, factorize_text, positions, quoted
from mdscli.files.read import open_source, read_columns
from mdscli.files.source import Source
from mdscli.files.text.cells import Table
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions


def read_triangles(source: Any, ids: Array) -> Array:
    """(triangles, 3) positions in `ids`."""
    source = open_source(source)
    name = source.name if isinstance(source, Source) else "triangles"
    if not isinstance(source, Source):
        cells = np.asarray(source)
    elif hdf5.recognises(source):
        cells = np.column_stack(list(read_columns(source).values()))
    else:
        sheet = Sheet(source, ReadOptions())
        table = Table(sheet, bool((positions(as_ids(sheet.rows[0].cells), ids) < 0).all()))
        ((labels, codes),), _ = table.read([list(range(table.used_width))], [])
        cells = labels[codes]
    if cells.shape[1:] != (3,) or not len(cells):
        raise DataError(f"{name}: each row must hold the three ids of a triangle, and nothing else")
    corners = cells.ravel()
    labels, codes = factorize_text(list(map(str, corners.tolist())))
    if ((found := positions(labels, ids)[codes]) < 0).any():
        at = int(found.argmin())
        raise DataError(
            f"{name}: triangle {at // 3 + 1} has the id {quoted(corners[at])}, which the layout lacks"
        )
    return found.reshape(-1, 3)
