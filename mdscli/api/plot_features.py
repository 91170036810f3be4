"""The features of a table of points, as a picture uses them: one by one, or as species."""

import numpy as np

from mdscli.data import Array, Features, PointTable
from mdscli.errors import DataError
from mdscli.files.ids import TEXT
from mdscli.plots.scene import Species
from mdscli.plots.variables import Variable


def feature_variable(table: PointTable, column: int, rows: Array) -> Variable:
    """Return one named feature as it was given, for these rows of the table."""
    assert table.feature_names is not None
    title = table.feature_names[column]
    values = table.take_features(np.array([column])).dense_points()[rows, 0]
    if column not in table.categories:
        return Variable(title, values, is_amount=True)
    names = np.array([*table.categories[column], ""], TEXT)
    return Variable(title, names[np.nan_to_num(values, nan=-1).astype(int)])


def species_of(table: PointTable, rows: Array, count: int) -> Species:
    """Choose the `count` most abundant features. As in vegan, their standardised values place them."""
    from mdscli.dissimilarities.metrics.standardize import standardized

    given = _without_gaps(table.points)
    if table.categories or given.min() < 0:
        raise DataError(
            f"{table.name}: species scores need abundances, and it has text or negative values;"
            " --vectors draws features as arrows"
        )
    weights = _without_gaps(standardized(table))
    if weights.min() < 0:  # z-scores cannot weigh a mean
        weights = given
    totals = np.asarray(given.sum(axis=0)).ravel()
    shown = np.argsort(-totals, kind="stable")[: min(count, np.count_nonzero(totals))]
    names = [table.feature_names[at] if table.feature_names else str(at + 1) for at in shown]
    return Species(weights[rows], shown, names)


def _without_gaps(features: Features) -> Features:
    return np.nan_to_num(features) if isinstance(features, np.ndarray) else features
