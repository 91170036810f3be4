"""A table's standardisation and metric, with every constant taken from its own rows."""

from functools import cached_property

import numpy as np

from mdscli.data import Array, Features, PointTable
from mdscli.dissimilarities.metrics import arrays, standardize
from mdscli.dissimilarities.metrics.catalogue import METRICS, by_scipy
from mdscli.dissimilarities.metrics.embedding import NarrowPoints
from mdscli.dissimilarities.metrics.kernels import CATEGORY_SPACING
from mdscli.dissimilarities.metrics.standardize import Learner, Preparation, Step
from mdscli.dissimilarities.metrics.sums import PairSums, Rows, Selection
from mdscli.errors import DataError, quoted

MIN_NARROW_WIDTH = 16  # With fewer features, float32 would save next to nothing.
ROUNDING = 1e-9  # A formula may fall this far below zero by rounding alone.


class Ruler:
    """It measures the distances among the `rows` of a table, and from other rows to those."""

    def __init__(self, table: PointTable) -> None:
        self.name = table.name
        self.metric_name = table.metric
        self.metric = METRICS[table.metric]
        self._preparation = Preparation()
        features = self._preparation.learn_standardization(table)
        if table.metric == "braycurtis" and (arrays.stored_values(features) < 0).any():
            self.metric = by_scipy("braycurtis")  # It divides by Σ|x + y|, which stays positive.
        self._check(features, table)
        steps = (_gower_scaling(table),) if table.metric == "gower" else self.metric.steps
        features = self._preparation.learn(f"--metric {table.metric}", steps, features, table)
        self.rows = Rows(features, table.ids)

    def prepare(self, other: PointTable) -> Rows:
        """Make other rows, with the same features, ready to be measured against the table's."""
        features = self._preparation.apply(other)
        self._check(features, other)
        return Rows(features, other.ids)

    def _check(self, features: Features, table: PointTable) -> None:
        if not self.metric.takes_missing and arrays.has_missing(features):
            row = arrays.rows_with(table.points, np.isnan).argmax()
            raise DataError(
                f"{table.name}: {quoted(table.ids[row])} has a missing cell, and these {self.metric_name}"
                " distances need every cell; fill it in, or choose another --metric"
            )
        if self.metric_name == "dice":
            is_counted = arrays.rows_with(features, lambda values: (values < 0) | (values > 1))
            if is_counted.any():
                item = quoted(table.ids[is_counted.argmax()])
                raise DataError(
                    f"{table.name}: --metric dice compares presences, and {item}"
                    " has values other than 0 and 1; add --standardize presence, or give --metric braycurtis"
                    " to compare the amounts"
                )

    def between(self, rows: Selection, columns: Selection) -> Array:
        """Return float64 distances in the input's units. Missing cells can leave one unknown, as NaN."""
        sums = PairSums(rows, columns)
        with np.errstate(all="ignore"):
            found = self.metric.formula(sums)
        if sums.has_missing:
            found[sums.count == 0] = np.nan
        if rows.table is columns.table:
            found[_same_items(rows.items, columns.items)] = 0
        if not sums.has_missing:
            return self._checked(found, rows, columns)
        is_unknown = np.isnan(found)
        return np.where(is_unknown, np.nan, self._checked(np.where(is_unknown, 0, found), rows, columns))

    def _checked(self, found: Array, rows: Selection, columns: Selection) -> Array:
        least = found.min()
        if least > -ROUNDING and found.max() < np.inf:
            return np.maximum(found, 0) if least < 0 else found
        row, column = np.argwhere(~((found > -ROUNDING) & (found < np.inf)))[0]
        first, second = rows.table.ids[rows.items[row]], columns.table.ids[columns.items[column]]
        raise DataError(
            f"{self.name}: the {self.metric_name} distance from {second} to {first} is"
            f" {found[row, column]:g}; choose another --metric, or drop the row at fault"
        )

    @cached_property
    def embedded(self) -> Features | None:
        """The rows as the metric's embedding changes them, unless that would fill in a sparse table."""
        embedding = self.metric.embedding
        features = self.rows.features
        if embedding is None or self.rows.has_missing:
            return None
        return (
            None if embedding.centres and not isinstance(features, np.ndarray) else embedding.points(features)
        )

    @cached_property
    def narrow(self) -> NarrowPoints | None:
        """The quicker way to float32 distances, if this table has one."""
        embedding = self.metric.embedding
        if embedding is None or self.rows.width < MIN_NARROW_WIDTH or self.rows.is_mostly_zeros:
            return None
        points = self.embedded
        return NarrowPoints(points, embedding.factor_of_square) if isinstance(points, np.ndarray) else None


def _gower_scaling(table: PointTable) -> Learner:
    """Divide each column of numbers by its range, and spread the codes of categories far apart."""

    def learn(reference: Features) -> Step:
        least, greatest = arrays.column_extremes(reference)
        ranges = greatest - least
        ranges[list(table.categories)] = 1 / CATEGORY_SPACING
        return standardize.by_columns(ranges)

    return learn


def _same_items(rows: Array, columns: Array) -> tuple[Array, Array]:
    """Return the places in a block where an item meets itself."""
    places = np.flatnonzero(rows.astype(np.uint32)[:, None] == columns.astype(np.uint32))
    return np.divmod(places, len(columns))
