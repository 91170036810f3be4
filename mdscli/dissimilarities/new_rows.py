"""The distances from new items to those of a fitted input, under that input's own constants."""

from abc import ABC, abstractmethod

import numpy as np

from mdscli.data import Array, Graph, Input, PointTable
from mdscli.dissimilarities.adjusted import ceiling_of, find_adjustments
from mdscli.dissimilarities.metrics.ruler import Ruler
from mdscli.dissimilarities.metrics.sums import Selection
from mdscli.dissimilarities.points import PointDistances
from mdscli.dissimilarities.stepacross import paths_from_new_rows
from mdscli.dissimilarities.table import TableDistances
from mdscli.errors import DataError, quoted
from mdscli.observer import Observer

BLOCK_ROWS = 128  # The distances of a block stay in the processor's cache.
BLOCK_COLUMNS = 512


class NewDistances(ABC):
    """New items beside a fitted input. No new item changes the distances of another.

    The stepping stones and the constant of a correction come from the fitted input.
    """

    def __init__(self, fitted: Input, threads: int, observer: Observer) -> None:
        self._paths: Array | None = None
        self._correction = None
        if isinstance(fitted, Graph) or not (fitted.stepacross or fitted.correction):
            return
        plain = (
            PointDistances.from_points(fitted, precise=True)
            if isinstance(fitted, PointTable)
            else TableDistances.from_table(fitted.distances, precise=True)
        )
        table, self._correction = find_adjustments(fitted, plain, threads, observer)
        if fitted.stepacross:
            self._paths = table
            self._ceiling = ceiling_of(fitted)

    @abstractmethod
    def _plain(self, span: slice) -> Array:
        """Return the distances of a span of new items, before any stepping across or correction."""

    def distances(self, span: slice = slice(None)) -> Array:
        """Return a row for each new item of a span, in the input's units, with NaN where unknown."""
        found = self._plain(span)
        if self._paths is not None:
            found = paths_from_new_rows(found, self._paths, self._ceiling)
        if self._correction is None:
            return found
        return np.where(found == 0, 0, self._correction.applied(found))  # A copy of a row is that row.


class GivenDistances(NewDistances):
    """A table with a row for each new item, and a column for each fitted one."""

    def __init__(self, fitted: Input, table: Array, threads: int, observer: Observer) -> None:
        super().__init__(fitted, threads, observer)
        self._table = table

    def _plain(self, span: slice) -> Array:
        return np.ascontiguousarray(self._table[span], float)


class NewRows(NewDistances):
    """New rows of features. Column maxima, means, ranges and variances all come from the fitted table.

    The new table's own metric and standardisation are ignored.
    """

    def __init__(
        self, fitted: PointTable, new: PointTable, threads: int = 1, observer: Observer | None = None
    ) -> None:
        self._ruler = Ruler(fitted)
        self._rows = self._ruler.prepare(_with_features_of(fitted, new))
        super().__init__(fitted, threads, observer or Observer())

    def _plain(self, span: slice) -> Array:
        new = np.arange(len(self._rows.ids))[span]
        old = np.arange(len(self._ruler.rows.ids))
        found = np.empty((len(new), len(old)))
        for row in range(0, len(new), BLOCK_ROWS):
            rows = slice(row, row + BLOCK_ROWS)
            for column in range(0, len(old), BLOCK_COLUMNS):
                columns = slice(column, column + BLOCK_COLUMNS)
                found[rows, columns] = self._ruler.between(
                    Selection(self._ruler.rows, old[columns]), Selection(self._rows, new[rows])
                ).T
        return found


def _with_features_of(fitted: PointTable, new: PointTable) -> PointTable:
    """Return the new rows with the columns of the fitted table, and with its codes for categories."""
    new = new.take_features(_matching_columns(fitted, new))  # Its points are a copy.
    if worded := fitted.categories.keys() | new.categories.keys():
        new.points = new.dense_points()
        for column in worded:
            new.points[:, column] = _recoded(fitted, new, column)
    return new


def _matching_columns(fitted: PointTable, new: PointTable) -> Array:
    """Return the new table's column for each fitted one: by name where both have names, or else in order."""
    width = fitted.points.shape[1]
    wanted, given = fitted.feature_names, new.feature_names
    if not wanted or not given or wanted == given:
        if new.points.shape[1] != width:
            raise DataError(f"{new.name}: it has {new.points.shape[1]:,} features, and the fit had {width:,}")
        return np.arange(width)
    column_of = {name: column for column, name in enumerate(given)}
    if absent := [name for name in wanted if name not in column_of]:
        raise DataError(
            f"{new.name}: it lacks {len(absent):,} of the fit's {width:,} features, such as"
            f" {quoted(absent[0])}; add those columns, with 0 for what was not found, or give"
            " --input-format distances if these are distances to the fitted items"
        )
    if len(column_of) < len(given) or len(set(wanted)) < width:
        raise DataError(f"{new.name}: some features share a name, so give them in the order of the fit")
    if extra := sorted(column_of.keys() - set(wanted), key=column_of.__getitem__):
        raise DataError(
            f"{new.name}: the fit lacks {len(extra):,} of its features, such as {quoted(extra[0])};"
            " leave those out with --drop-columns"
        )
    return np.array([column_of[name] for name in wanted])


def _recoded(fitted: PointTable, new: PointTable, column: int) -> Array:
    """Return a column of categories in the fitted table's codes. One that it lacks differs from them all."""
    values = new.points[:, column]
    is_known = ~np.isnan(values)
    if not is_known.any():
        return values
    if column not in fitted.categories:
        name = quoted(new.feature_names[column]) if new.feature_names else column + 1
        raise DataError(f"{new.name}: feature {name} holds text, and the fit had numbers there")
    code_of = {label: code for code, label in enumerate(fitted.categories[column])}
    if column in new.categories:
        labels = [new.categories[column][int(code)] for code in values[is_known]]
    else:  # A few rows of categories such as 1, 2 and 3+ can look like numbers.
        labels = [f"{value:.15g}" for value in values[is_known]]
    codes = np.full(len(values), np.nan)
    codes[is_known] = [code_of.get(label, len(code_of)) for label in labels]
    return codes
