"""The features of a table of points, as a picture uses them: one by one, or as species."""

import numpy as np

from mdscli.data import Array, PointTable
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
    from mdscli.ordination.species import abundances_of  # The metrics would delay every other picture.

    names, weights, totals = abundances_of(table)
    shown = np.argsort(-totals, kind="stable")[: min(count, np.count_nonzero(totals))]
    return Species(weights[rows], shown, [names[at] for at in shown])
