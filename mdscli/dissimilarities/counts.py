"""Warnings about a table of counts that its metric cannot make sense of."""

import logging

import numpy as np

from mdscli.data import PointTable
from mdscli.files.ids import quoted

log = logging.getLogger("mdscli")
# These compare abundances or presences, and so mean nothing for a negative value or a row of zeros.
COUNT_METRICS = ("braycurtis", "canberra", "jaccard", "dice", "sokalsneath", "jensenshannon")
NAMED_ROWS = 5


def warn_of_odd_counts(table: PointTable) -> None:
    """Name the empty rows, and the first negative value, of a table under a metric for counts."""
    if table.metric not in COUNT_METRICS:
        return
    if len(negative := np.flatnonzero((table.points < 0).any(axis=1))):
        log.warning(
            "%s: %s has a negative value, so %s distances may be meaningless;"
            " correct it, or choose another --metric",
            table.name,
            quoted(table.ids[negative[0]]),
            table.metric,
        )
    if len(empty := np.flatnonzero(~table.points.any(axis=1))):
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
