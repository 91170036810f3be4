"""The rows that `mdscli.MDS` has fitted, under each kind of `metric` that scikit-learn takes."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS, pairwise_distances
from sklearn.utils.validation import check_non_negative, check_symmetric

from mdscli.api.read import read
from mdscli.data import Array, DistanceTable, PointTable
from mdscli.dissimilarities.components import distances_of
from mdscli.dissimilarities.square import square_table
from mdscli.errors import UsageError
from mdscli.files import metrics
from mdscli.observer import Observer


class FittedRows(ABC):
    input: PointTable | DistanceTable  # what `layout` fits

    @property
    @abstractmethod
    def square(self) -> Array:
        """The dissimilarities among the rows."""

    @abstractmethod
    def new_source(self, rows: Array) -> tuple[Array, str]:
        """Return what `layout` is to place for some new rows, and its `input_format`."""


def fitted_rows(
    rows: Array, metric: Any, keywords: dict[str, Any] | None, zeros_are_missing: bool
) -> FittedRows:
    if metric == "precomputed":
        return _Precomputed(rows, zeros_are_missing)
    lacks_angle = (
        metric == "cosine" and not rows.any(axis=1).all()
    )  # scikit-learn takes it for a right angle.
    if isinstance(metric, str) and _is_our_metric(metric) and not (keywords or lacks_angle):
        return _Points(rows, metric)
    return _MeasuredByScikitLearn(rows, metric, keywords or {})


def _is_our_metric(name: str) -> bool:
    try:
        metrics.full_name(name)
    except UsageError:
        return False
    return True


def _as_table(square: Array) -> DistanceTable:
    """Return a symmetric copy with a zero diagonal."""
    table = read(square, input_format="distances", symmetrize=True)
    assert isinstance(table, DistanceTable)
    if np.shares_memory(table.distances, square):
        table.distances = table.distances.copy()
    return table


class _Points(FittedRows):
    """Rows under one of our own metrics, whose distances are found quickly and need not be kept."""

    input: PointTable

    def __init__(self, rows: Array, metric: str) -> None:
        self._is_boolean = metric in PAIRWISE_BOOLEAN_FUNCTIONS
        points, _ = self.new_source(rows)
        self.input = PointTable(
            ids=np.arange(len(rows)), name="X", points=points, metric=metrics.full_name(metric)
        )

    @cached_property
    def square(self) -> Array:
        return square_table(distances_of(self.input, precise=True), 1, Observer())

    def new_source(self, rows: Array) -> tuple[Array, str]:
        return np.ascontiguousarray(rows != 0 if self._is_boolean else rows, float), "points"


class _MeasuredByScikitLearn(FittedRows):
    input: DistanceTable

    def __init__(self, rows: Array, metric: Any, keywords: dict[str, Any]) -> None:
        self._rows = rows
        self._keywords = {"metric": metric, **keywords}
        self.input = _as_table(pairwise_distances(rows, **self._keywords))

    @property
    def square(self) -> Array:
        return self.input.distances

    def new_source(self, rows: Array) -> tuple[Array, str]:
        return pairwise_distances(rows, self._rows, **self._keywords), "distances"


class _Precomputed(FittedRows):
    input: DistanceTable

    def __init__(self, square: Array, zeros_are_missing: bool) -> None:
        check_non_negative(square, "MDS")
        self.input = _as_table(check_symmetric(square, raise_exception=True))
        self._zeros_are_missing = zeros_are_missing
        if zeros_are_missing:
            table = self.input.distances
            table[table == 0] = np.nan
            np.fill_diagonal(table, 0)

    @cached_property
    def square(self) -> Array:
        return np.nan_to_num(self.input.distances) if self._zeros_are_missing else self.input.distances

    def new_source(self, rows: Array) -> tuple[Array, str]:
        check_non_negative(rows, "MDS")
        if not self._zeros_are_missing or rows.all():
            return rows, "distances"
        with_gaps = np.where(rows == 0, np.nan, rows)
        # A row of the fitted table keeps the one zero that says which item it is.
        fitted = {np.nan_to_num(row).tobytes(): item for item, row in enumerate(self.input.distances)}
        for row in np.flatnonzero(~rows.all(axis=1)):
            if (item := fitted.get(rows[row].tobytes())) is not None:
                with_gaps[row, item] = 0
        return with_gaps, "distances"
