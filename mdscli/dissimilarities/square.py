"""The whole table of an input's distances."""

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.points import PointDistances
from mdscli.dissimilarities.table import TableDistances
from mdscli.native.resources import require_memory
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

BLOCK = 256  # A square of this side stays in the processor's cache while it is mirrored.


def square_table(distances: Distances, threads: int, observer: Observer) -> Array:
    """Return a new, symmetric float64 table in the input's units, with NaN where a distance is unknown."""
    size = distances.size
    require_memory(8 * size**2, f"a table of the distances among {size:,} items", "use fewer items")
    if isinstance(distances, TableDistances):
        return distances.own_table().astype(float)
    table = np.empty((size, size))
    spans = [slice(start, start + BLOCK) for start in range(0, size, BLOCK)]

    def fill_rows(sources: Array) -> None:
        rows = distances.rows(sources) * distances.unit
        table[sources] = np.where(np.isinf(rows), np.nan, rows)

    def fill_band(number: int) -> None:
        """Complete the blocks left of the diagonal, and copy them above it."""
        rows = spans[number]
        for columns in spans[: number + 1]:
            if isinstance(distances, PointDistances):
                block = distances.plain_block(rows, columns)
            else:
                block = table[rows, columns]
            if columns == rows:  # The two directions of a pair may have been rounded differently.
                block = np.minimum(block, block.T)
            table[rows, columns] = block
            table[columns, rows] = block.T

    if not isinstance(distances, PointDistances):
        batches = distances.batches()
        for done, _ in enumerate(map_threads(fill_rows, batches, threads), 1):
            observer.check("searching", done, len(batches))
    for done, _ in enumerate(map_threads(fill_band, range(len(spans)), threads), 1):
        observer.check("distances", done, len(spans))
    return table
