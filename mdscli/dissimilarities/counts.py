"""Warnings about a table of counts that its metric cannot make sense of."""

import logging

import numpy as np

from mdscli.data import PointTable
from mdscli.dissimilarities.metrics.arrays import rows_with
from mdscli.errors import quoted
from mdscli.files.metrics import FOR_COUNTS, compares_counts

log = logging.getLogger("mdscli")
NAMED_ROWS = 5


def warn_of_odd_counts(table: PointTable) -> None:
    """Name the empty rows, and the first negative value, of a table under a metric for counts."""
    if table.metric not in FOR_COUNTS and not compares_counts(table.metric, table.standardize):
        return
    needs_amounts = table.metric in FOR_COUNTS - {"chord"}  # An angle has a meaning at any sign.
    if "zscore" in table.standardize and needs_amounts:
        log.warning(
            "%s: zscore makes negative values, so %s distances may be meaningless; use --metric euclidean",
            table.name,
            table.metric,
        )
    negative = np.flatnonzero(rows_with(table.points, lambda values: values < 0))
    if len(negative) and needs_amounts:
        log.warning(
            "%s: %s has a negative value, so %s distances may be meaningless;"
            " correct it, or choose another --metric",
            table.name,
            quoted(table.ids[negative[0]]),
            table.metric,
        )
    if len(empty := np.flatnonzero(~rows_with(table.points, lambda values: np.abs(values) > 0))):
        names = ", ".join(map(quoted, table.ids[empty[:NAMED_ROWS]]))
        if len(empty) > NAMED_ROWS:
            names += f" and {len(empty) - NAMED_ROWS:,} more"
        log.warning(
            "%s: nothing was counted in %s, so its %s distances are meaningless and can spoil the fit;"
            " drop empty rows",
            table.name,
            names,
            table.metric,
        )
