"""The sums that the formulas of the metrics are written in."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Features
from mdscli.dissimilarities.metrics import arrays
from mdscli.dissimilarities.metrics.kernels import SparseRows, Term, dense_sums, sparse_sums
from mdscli.limits import MAX_SPARSE_DENSITY, MIN_SPARSE_CELLS


class Rows:
    """Features that are ready for a metric, with the totals of each row."""

    def __init__(self, features: Features, ids: Array) -> None:
        self.ids = ids
        self.width = features.shape[1]
        self.has_missing = arrays.has_missing(features)
        self.features = features

    @cached_property
    def totals(self) -> Array:
        return arrays.sums(self.features, 1)

    @cached_property
    def squares(self) -> Array:
        return arrays.squared_lengths(self.features)

    @cached_property
    def dense(self) -> Array:
        return np.require(arrays.as_dense(self.features), float, ["C_CONTIGUOUS"])

    @cached_property
    def is_mostly_zeros(self) -> bool:
        features = self.features
        if not isinstance(features, np.ndarray):
            return True
        if features.size < MIN_SPARSE_CELLS:
            return False
        return bool(np.count_nonzero(features) < MAX_SPARSE_DENSITY * features.size)

    @cached_property
    def sparse(self) -> SparseRows:
        features = self.features
        if not isinstance(features, np.ndarray):
            return SparseRows(
                features.indptr.astype(np.int64), features.indices.astype(np.uint32), features.data
            )
        rows, columns = np.divmod(np.flatnonzero(features != 0), self.width)
        starts = rows.searchsorted(np.arange(len(features) + 1))
        return SparseRows(starts, columns.astype(np.uint32), features[rows, columns])


class Selection(NamedTuple):
    """Some rows of a table."""

    table: Rows
    items: Array  # int64

    def dense(self) -> Array:
        return arrays.as_dense(self.table.features[self.items])


class PairSums:
    """Sums for each pair of a row and a column, over the features that both have. All broadcast together."""

    def __init__(self, rows: Selection, columns: Selection) -> None:
        self.rows = rows
        self.columns = columns
        self.width = rows.table.width
        self.has_missing = rows.table.has_missing or columns.table.has_missing

    def of(self, term: Term) -> Array:
        """Return the sum of a term of the two values."""
        (first, rows), (second, columns) = self.rows, self.columns
        if first.is_mostly_zeros and not self.has_missing:
            return sparse_sums(term, first.sparse, rows, second.sparse, columns, self.width)
        return dense_sums(term, first.dense, rows, second.dense, columns, self.has_missing)

    def scaled_up(self, term: Term) -> Array:
        """Return the sum of a term, as if the features that either item lacks were like the others."""
        return self.of(term) * (self.width / self.count) if self.has_missing else self.of(term)

    @cached_property
    def count(self) -> Array | int:
        """The count of the shared features."""
        return self._shared(np.ones_like)[0] if self.has_missing else self.width

    @property
    def totals(self) -> tuple[Array, Array]:
        """The sum of the row's values, and that of the column's."""
        if self.has_missing:
            return self._shared(np.positive)
        return self.rows.table.totals[self.rows.items, None], self.columns.table.totals[self.columns.items]

    @property
    def squares(self) -> tuple[Array, Array]:
        """The sum of the row's squared values, and that of the column's."""
        if self.has_missing:
            return self._shared(np.square)
        return self.rows.table.squares[self.rows.items, None], self.columns.table.squares[self.columns.items]

    def _shared(self, function: Callable[[Array], Array]) -> tuple[Array, Array]:
        first, second = self.rows.dense(), self.columns.dense()
        first_is_known, second_is_known = ~np.isnan(first), ~np.isnan(second)
        return (
            np.where(first_is_known, function(first), 0) @ second_is_known.T,
            first_is_known @ np.where(second_is_known, function(second), 0).T,
        )
