"""A weight for each pair, from a table."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array, DistanceTable
from mdscli.distances.base import Distances
from mdscli.distances.tables import TableDistances
from mdscli.errors import DataError
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.stress.dense.tiles import Tiles, arrange

NEGLIGIBLE = 1e-30  # of the greatest weight: float32 would soon round it to zero


class PairWeights:
    """In multiples of `unit`. The table's rows are in the input's order, and a gap in it is a weight of 0."""

    def __init__(self, table: DistanceTable) -> None:
        self.table = TableDistances.of(table)
        self.unit, self.counts = self.table.unit, table.distances > NEGLIGIBLE * self.table.unit
        if len(table) > 1 and not self.counts.any():
            raise DataError(f"{table.name}: every weight is zero, so there is nothing to fit")
        np.fill_diagonal(self.counts, True)

    def without_unweighted(self, metric: Distances) -> Distances:
        """The metric with gaps where a pair has no weight. Those may split it."""
        if self.counts.all():
            return metric
        require_memory(25 * metric.size**2, f"weighting all pairs of {metric.size:,} items", "use fewer")
        distances: Array = np.empty(self.counts.shape)
        for sources in metric.batches():
            rows = (
                metric.distances[sources]
                if isinstance(metric, TableDistances)
                else metric.rows(sources) * metric.unit
            )
            distances[sources] = np.where(self.counts[sources] & (rows < np.inf), rows, np.nan)
        precise = metric.dtype == np.float64
        return TableDistances.of(DistanceTable(ids=np.arange(metric.size), distances=distances), precise)

    def attach(self, tiles: Tiles) -> None:
        own = replace(self.table, members=tiles.part.members.astype(np.uint32))
        own.dtype = tiles.real
        tiles.weights = arrange(tiles, own, Observer())[0]
