"""Refits of one input. Each follows from its number alone, so any worker can make any of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, DistanceTable, Input, PointTable
from mdscli.dissimilarities.metrics.arrays import rows_with
from mdscli.errors import DataError
from mdscli.files.metrics import FOR_COUNTS
from mdscli.observer import Observer
from mdscli.pipeline.plan import Plan, Starts
from mdscli.pipeline.run import lay_out


class Refit(NamedTuple):
    coordinates: Array  # a row for each item of the whole input, with NaN for those left out
    stress_1: float
    has_collapsed: bool


@dataclass
class Study(ABC):
    """A way to vary a fit, `count` times."""

    plan: Plan
    count: int

    @abstractmethod
    def refit(self, number: int, observer: Observer) -> Refit:
        """Make one of the refits."""

    def _rng(self, number: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.plan.seed, spawn_key=[number]))


def _fitted(source: Input, plan: Plan, observer: Observer, must_be_joined: bool = False) -> Refit:
    result = lay_out(source, plan, observer)
    if result.summary["stress_1"] is None:
        raise DataError("all its distances are zero")
    if must_be_joined and result.summary["components"] > 1:
        raise DataError("its items fall into groups that no distance joins")
    return Refit(result.coordinates, result.summary["stress_1"], bool(result.summary.get("collapsed")))


def _fitted_rows(table: PointTable, plan: Plan, observer: Observer, must_be_joined: bool = False) -> Refit:
    """Fit resampled features. An item that they leave empty stays out, if the metric has no place for it."""
    if table.metric not in {*FOR_COUNTS, "cosine"}:
        return _fitted(table, plan, observer, must_be_joined)
    kept = rows_with(table.points, lambda values: np.abs(values) > 0)
    if kept.sum() <= plan.model.dim + 1:
        raise DataError("nearly all its items are empty")
    rest = replace(table, ids=table.ids[kept], points=table.points[kept], attributes={}, nodes=None)
    return _among_all(_fitted(rest, plan, observer, must_be_joined), kept)


def _among_all(refit: Refit, kept: Array) -> Refit:
    """Add rows of NaN for the items that a refit left out."""
    coordinates = np.full((len(kept), refit.coordinates.shape[1]), np.nan)
    coordinates[kept] = refit.coordinates
    return refit._replace(coordinates=coordinates)


@dataclass
class EachDimension(Study):
    source: Input

    def refit(self, number: int, observer: Observer) -> Refit:
        plan = replace(self.plan, model=replace(self.plan.model, dim=number + 1))
        return _fitted(self.source, plan, observer)


@dataclass
class ShuffledFeatures(Study):
    """Each feature keeps its values, and deals them to the items anew."""

    source: PointTable

    def refit(self, number: int, observer: Observer) -> Refit:
        rng = self._rng(number)
        points = self.source.points
        if isinstance(points, np.ndarray):
            return _fitted_rows(
                replace(self.source, points=rng.permuted(points, axis=0)), self.plan, observer
            )
        columns = points.tocsc()
        dealt = [rng.choice(len(self.source), count, replace=False) for count in np.diff(columns.indptr)]
        columns.indices[:] = np.concatenate(dealt)
        return _fitted_rows(
            replace(self.source, points=columns.tocsr().sorted_indices()), self.plan, observer
        )


@dataclass
class ShuffledDistances(Study):
    """The known distances are dealt to their pairs anew. A missing one stays missing."""

    source: DistanceTable

    def refit(self, number: int, observer: Observer) -> Refit:
        table = self.source.distances.copy()
        is_known = np.triu(~np.isnan(table), 1)
        table[is_known] = table.T[is_known] = self._rng(number).permutation(table[is_known])
        return _fitted(replace(self.source, distances=table), self.plan, observer)


class Resampling(Study):
    """Refits whose scatter estimates the error of each point."""

    @property
    @abstractmethod
    def inflation(self) -> float:
        """How many times the variance of the whole fit exceeds that among the refits."""

    @abstractmethod
    def degrees_of_freedom(self, refits: int) -> float:
        """Return how many independent values lie behind a point's covariance, after so many refits."""


@dataclass
class Bootstrap(Resampling):
    """As many features as there are, drawn with replacement, and standardised and measured afresh."""

    source: PointTable

    def refit(self, number: int, observer: Observer) -> Refit:
        width = self.source.points.shape[1]
        drawn = np.sort(self._rng(number).integers(width, size=width))
        return _fitted_rows(self.source.take_features(drawn), self.plan, observer, must_be_joined=True)

    @property
    def inflation(self) -> float:
        width = self.source.points.shape[1]
        return width / (width - 1)

    def degrees_of_freedom(self, refits: int) -> float:
        """Both the features and the refits are samples, and their errors add."""
        return 1 / (1 / (self.source.points.shape[1] - 1) + 1 / (refits - 1))


@dataclass
class Jackknife(Resampling):
    """The items are dealt into `count` groups, and each is left out in turn."""

    source: DistanceTable
    start: Array | None  # the whole fit, unless the method takes no start

    def refit(self, number: int, observer: Observer) -> Refit:
        size = len(self.source)
        turns = np.arange(size) if self.count == size else self._rng(0).permutation(size) % self.count
        kept = turns != number
        rest = DistanceTable(ids=self.source.ids[kept], distances=self.source.distances[np.ix_(kept, kept)])
        plan = self.plan if self.start is None else replace(self.plan, starts=Starts(given=self.start[kept]))
        return _among_all(_fitted(rest, plan, observer, must_be_joined=True), kept)

    @property
    def inflation(self) -> float:
        turns = self.count - 1  # An item is in every refit but one.
        return (turns - 1) ** 2 / turns

    def degrees_of_freedom(self, refits: int) -> float:
        return refits - 2
