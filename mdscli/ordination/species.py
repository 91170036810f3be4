"""The abundances that species scores are weighted by."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Features, PointTable
from mdscli.dissimilarities.metrics.standardize import standardized
from mdscli.errors import DataError


class Abundances(NamedTuple):
    """The features of a table of points, taken as species."""

    names: list[str]
    weights: Features  # after the table's standardisation, as in `metaMDS`; a row for each item
    totals: Array  # of the amounts as they were given


def abundances_of(table: PointTable) -> Abundances:
    """Return a table's amounts, or refuse one that holds anything else. A missing cell weighs nothing."""
    amounts = _without_gaps(table.points)
    if table.categories or amounts.min() < 0:
        cause = "text" if table.categories else "negative values"
        raise DataError(
            f"{table.name}: species scores need abundances, and it has {cause}; fit its columns as arrows"
        )
    weights = _without_gaps(standardized(table))
    if weights.min() < 0:  # z-scores cannot weigh a mean
        weights = amounts
    names = table.feature_names or [str(number + 1) for number in range(weights.shape[1])]
    return Abundances(names, weights, np.asarray(amounts.sum(axis=0)).ravel())


def _without_gaps(features: Features) -> Features:
    return np.nan_to_num(features) if isinstance(features, np.ndarray) else features
