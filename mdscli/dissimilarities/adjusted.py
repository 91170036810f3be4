"""Distances that need the whole table first: `--stepacross`, `--correction`, and points with gaps."""

import logging
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, DistanceTable, PointTable
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.corrections import Correction, find_correction
from mdscli.dissimilarities.metrics.catalogue import METRICS
from mdscli.dissimilarities.square import square_table
from mdscli.dissimilarities.stepacross import MARGIN, shortest_paths
from mdscli.dissimilarities.table import TableDistances
from mdscli.errors import DataError, UsageError, quoted
from mdscli.native.resources import require_memory
from mdscli.observer import Observer

log = logging.getLogger("mdscli")


class Adjustments(NamedTuple):
    table: Array  # after any stepping across, and before any correction
    correction: Correction | None


def ceiling_of(source: PointTable | DistanceTable) -> float:
    """Return the distance between two items that share nothing."""
    ceiling = METRICS[source.metric].ceiling if isinstance(source, PointTable) else 1.0
    if ceiling is None:
        assert isinstance(source, PointTable)
        raise UsageError(
            f"--stepacross does not apply to {source.metric} distances, which have no greatest value;"
            " it is for a --metric such as braycurtis"
        )
    return ceiling


def find_adjustments(
    source: PointTable | DistanceTable, plain: Distances, threads: int, observer: Observer
) -> Adjustments:
    """Do the work that the source's `stepacross` and `correction` ask for."""
    if source.stepacross:
        ceiling_of(source)
        require_memory(24 * len(source) ** 2, f"--stepacross for {len(source):,} items", "leave it out")
    table = square_table(plain, threads, observer)
    if source.stepacross:
        table = _stepped_across(source, table, threads, observer)
    if source.correction is None:
        return Adjustments(table, None)
    if np.isnan(table.max()):
        first, second = source.ids[np.argwhere(np.isnan(table))[0]]
        raise DataError(
            f"{source.name}: --correction needs every distance, and that from {quoted(first)} to"
            f" {quoted(second)} is unknown"
        )
    correction = find_correction(source.correction, table, observer)
    if not correction.constant:
        log.info("%s: the distances are Euclidean already, and need no correction", source.name)
    elif correction.name == "lingoes":
        log.info(
            "%s: Lingoes's correction makes each d² into d² + 2 × %.6g", source.name, correction.constant
        )
    else:
        log.info("%s: Cailliez's correction makes each d into d + %.6g", source.name, correction.constant)
    return Adjustments(table, correction)


def _stepped_across(
    source: PointTable | DistanceTable, table: Array, threads: int, observer: Observer
) -> Array:
    ceiling = ceiling_of(source)
    if isinstance(source, DistanceTable) and (longest := np.nanmax(table)) > ceiling + MARGIN:
        raise DataError(
            f"{source.name}: --stepacross is for distances that end at 1, and these reach {longest:g};"
            " divide them by their greatest possible value"
        )
    too_long = np.count_nonzero(~(table < ceiling - MARGIN)) // 2
    paths = shortest_paths(table, ceiling, threads, observer)
    log.info("%s: stepped across %s pairs that share nothing", source.name, f"{too_long:,}")
    if apart := np.count_nonzero(np.isnan(paths)) // 2:
        log.warning(
            "%s: no path joins %s of those pairs, so the items fall into groups that are placed apart",
            source.name,
            f"{apart:,}",
        )
    return paths


def adjusted_distances(
    source: PointTable | DistanceTable, plain: Distances, threads: int, observer: Observer
) -> TableDistances:
    """Return the distances that are to be fitted, as a stored table."""
    table, correction = find_adjustments(source, plain, threads, observer)
    if correction:
        table = correction.applied(table)
        np.fill_diagonal(table, 0)
    distances = TableDistances.from_table(table, plain.precise)
    distances.added_constant = correction.constant if correction else None
    return distances
