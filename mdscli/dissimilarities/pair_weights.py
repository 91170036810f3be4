"""A weight for each pair, from a table."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.direct import DirectDistances
from mdscli.dissimilarities.table import TableDistances
from mdscli.native.resources import require_memory

NEGLIGIBLE = 1e-30  # float32 would soon round a weight this far below the greatest to zero.


class PairWeights:
    """Weights in multiples of `unit`. The table is in the input's order, and a gap in it is a weight of 0."""

    def __init__(self, table: Array) -> None:
        self._table = TableDistances.from_table(table)
        self.unit = self._table.unit
        self._counts = table > NEGLIGIBLE * self.unit
        np.fill_diagonal(self._counts, True)

    def among(self, members: Array, dtype: np.dtype) -> Distances:
        """Return the weights among some items, in the form in which distances are read."""
        weights = replace(self._table, members=members.astype(np.uint32))
        weights.dtype = dtype
        return weights

    def without_unweighted(self, distances: Distances) -> Distances:
        """Return the distances with a gap wherever a pair has no weight. Such gaps may disconnect them."""
        if self._counts.all():
            return distances
        size = distances.size
        require_memory(25 * size**2, f"weighting all pairs of {size:,} items", "use fewer")
        table = np.empty((size, size))
        for sources in distances.batches():
            if isinstance(distances, DirectDistances):  # Its own values keep their ties exactly.
                rows = distances.plain_rows(sources)
            else:
                rows = distances.rows(sources) * distances.unit
            table[sources] = np.where(self._counts[sources] & (rows < np.inf), rows, np.nan)
        return TableDistances.from_table(table, precise=distances.dtype == np.float64)
