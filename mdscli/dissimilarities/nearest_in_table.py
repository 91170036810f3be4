"""Each item's nearest member of several random samples, where any distance can be had directly."""

from collections.abc import Iterator

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.direct import DirectDistances
from mdscli.dissimilarities.nearest import Nearest, draw_samples, sample_shares
from mdscli.native.jit import kernel
from mdscli.native.simd import LANES
from mdscli.observer import Observer

LANES_PER_CELL = 8  # So many samples of a table are searched in the same cells,
CELL_MEMBERS = 6  # which hold at least about this many members of the sparsest of them,
MIN_CELL = 256  # and this many items.
MAX_ROWS = 2048  # A large cell is searched in pieces, whose distances stay in the processor's cache.


@kernel
def _keep_nearest(block: Array, sources: Array, lanes: Array, cell: Array, nearest: Nearest) -> None:
    """Note the members that are nearer than those known. `block` has a row for each item of the cell."""
    for place in range(len(cell)):
        item = cell[place]
        for source in range(len(sources)):
            lane = lanes[source]
            if block[place, source] < nearest.distances[item, lane]:
                nearest.distances[item, lane] = block[place, source]
                nearest.members[item, lane] = sources[source]


def _halves(table: DirectDistances, cell: Array, rng: np.random.Generator) -> list[Array]:
    """Cut a cell in two, across the line between two of its items."""
    one, other = table.block(cell, rng.choice(cell, 2, replace=False)).T
    return np.array_split(cell[np.argsort(one**2 - other**2)], 2)


def _cells(table: DirectDistances, cell: Array, size: float, rng: np.random.Generator) -> Iterator[Array]:
    """Halve a cell for as long as the halves keep `size` items."""
    if len(cell) < 2 * size:
        yield cell
        return
    for half in _halves(table, cell, rng):
        yield from _cells(table, half, size, rng)


class TableSearch:
    """The searches of a table of points or distances. If the run must stop, they are left unfinished."""

    narrowest_type = np.dtype(np.float32)  # It keeps each distance to a tiny share of itself.

    def __init__(self, table: Distances, observer: Observer) -> None:
        assert isinstance(table, DirectDistances)
        self.table = table
        self.observer = observer

    def aim_at(self, tolerance: float) -> None:
        """A table's distances are exact."""

    def keep_effort(self) -> None:
        """All its searches take the same effort."""

    def from_sources(self, sources: Array, out: Array) -> None:
        """Fill out[item, lane] with the distances from a batch of sources."""
        out[: self.table.size] = self.table.from_sources(sources)

    def find_nearest(self, nearest: Nearest, rng: np.random.Generator) -> None:
        """Draw samples, and find each item's nearest member of each within a cell of similar items.

        A denser sample has smaller cells. That needs nothing of the metric. A nearer member may lie beyond
        the cell's edge, but every search cuts new cells.
        """
        table = self.table
        samples = draw_samples(table.size, rng)
        shares = sample_shares(table.size)
        nearest.distances.fill(np.inf)
        cells = [np.arange(table.size)]
        for level in reversed(range(LANES // LANES_PER_CELL)):
            size = max(MIN_CELL, CELL_MEMBERS / shares[(level + 1) * LANES_PER_CELL - 1])
            cells = [part for cell in cells for part in _cells(table, cell, size, rng)]
            for cell in cells:
                members = cell[samples[cell] // LANES_PER_CELL == level]
                for start in range(0, len(cell), MAX_ROWS):
                    if len(members) and not self.observer.should_stop():
                        items = cell[start : start + MAX_ROWS]
                        block = np.ascontiguousarray(table.block(items, members), np.float32)
                        _keep_nearest(block, members, samples[members], items, nearest)
