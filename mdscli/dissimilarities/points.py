"""Distances that are computed from rows of features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdscli.data import Array, Features, PointTable
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.direct import DirectDistances
from mdscli.dissimilarities.metrics import arrays
from mdscli.dissimilarities.metrics.ruler import Ruler
from mdscli.dissimilarities.metrics.sums import Selection
from mdscli.dissimilarities.search import BATCH
from mdscli.files.metrics import FOR_COUNTS

CACHED_POINTS = 1024  # The distances from a batch to this many points stay in the processor's cache.
SAME_DIRECTION_DIGITS = 9  # Rows of length 1 that agree to this many digits differ by rounding alone.


@dataclass
class PointDistances(DirectDistances):
    """The distances among some `members` of a table of points, which is never copied."""

    ruler: Ruler
    members: Array
    unit: float = 1.0
    precise: bool = False
    has_blocks = True

    def __post_init__(self) -> None:
        self.size = len(self.members)

    @classmethod
    def from_points(cls, table: PointTable, precise: bool = False) -> Self:
        distances = cls(Ruler(table), np.arange(len(table)), precise=precise or len(table) <= SMALL)
        distances.unit = float(np.nanmax(distances.plain_rows(np.array([0])))) or 1.0
        return distances

    def plain_block(self, rows: Array | slice, columns: Array | slice) -> Array:
        """Return the float64 distances between two sets of items, in the input's units."""
        table = self.ruler.rows
        return self.ruler.between(
            Selection(table, self.members[rows]), Selection(table, self.members[columns])
        )

    def block(self, rows: Array | slice, columns: Array | slice) -> Array:
        if self.dtype == np.float32 and self.ruler.narrow:
            return self.ruler.narrow.between(self.members[rows], self.members[columns], self.unit)
        found = self.plain_block(rows, columns)
        found /= self.unit
        return found

    def plain_rows(self, sources: Array) -> Array:
        rows = np.empty((len(sources), self.size))
        step = CACHED_POINTS * max(1, BATCH // len(sources))
        for start in range(0, self.size, step):
            span = slice(start, start + step)
            rows[:, span] = self.plain_block(span, sources).T
        return rows

    def _fill(self, sources: Array, out: Array) -> None:
        for start in range(0, self.size, CACHED_POINTS):
            span = slice(start, start + CACHED_POINTS)
            out[span, : len(sources)] = self.block(span, sources)

    def euclidean_points(self) -> Features | None:
        embedding = self.ruler.metric.embedding
        if embedding is None or embedding.factor_of_square is not None or self.ruler.embedded is None:
            return None
        is_whole = np.array_equal(self.members, np.arange(len(self.ruler.rows.ids)))
        return self.ruler.embedded if is_whole else self.ruler.embedded[self.members]

    def may_have_gaps(self) -> bool:
        """Tell whether missing cells could leave some pair with nothing to compare."""
        rows = self.ruler.rows
        if not rows.has_missing:
            return False
        if self.ruler.metric_name in {*FOR_COUNTS, "cosine", "correlation"}:
            return True  # These also fail where all the shared cells are zero, or equal.
        is_known = ~np.isnan(rows.dense)
        return not is_known.all(axis=0).any() and 2 * is_known.sum(axis=1).min() <= rows.width

    def take(self, members: Array | slice) -> Self:
        return replace(self, members=self.members[members])

    def components(self) -> tuple[Array, Array]:
        return np.arange(self.size), np.array([self.size])

    def merge_duplicates(self) -> tuple[Self, Array] | None:
        features = self.ruler.rows.features
        embedding = self.ruler.metric.embedding
        if embedding and (embedding.centres or embedding.normalizes) and self.ruler.embedded is not None:
            features = arrays.mapped(self.ruler.embedded, lambda values: values.round(SAME_DIRECTION_DIGITS))
        keys = arrays.row_keys(features[self.members])
        _, first, position = np.unique(keys, return_index=True, return_inverse=True)
        return (self.take(first), position) if len(first) < self.size else None
