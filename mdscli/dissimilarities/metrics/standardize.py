"""Standardisations. Each learns its constants from one table, and can then be applied to any rows."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Features, PointTable
from mdscli.dissimilarities.metrics import arrays
from mdscli.errors import DataError, quoted


class Step(NamedTuple):
    """A change of the rows, with its constants settled."""

    apply: Callable[[Features], Features]
    takes_negatives: bool = True


Learner = Callable[[Features], Step]


def _cell_by_cell(function: Callable[[Array], Array], takes_negatives: bool = False) -> Learner:
    return lambda _: Step(lambda features: arrays.mapped(features, function), takes_negatives)


def by_columns(divisors: Array) -> Step:
    return Step(lambda features: arrays.divided_by_column(features, divisors))


square_root = _cell_by_cell(np.sqrt)
fourth_root = _cell_by_cell(lambda values: np.sqrt(np.sqrt(values)))
log1p = _cell_by_cell(np.log1p)
presence = _cell_by_cell(lambda values: np.sign(np.maximum(values, 0)), takes_negatives=True)
nonzero = _cell_by_cell(lambda values: np.abs(np.sign(values)), takes_negatives=True)


def by_row_totals(_: Features) -> Step:
    return Step(lambda features: arrays.divided_by_row(features, arrays.sums(features, 1)), False)


def by_column_maxima(reference: Features) -> Step:
    least, greatest = arrays.column_extremes(reference)
    return by_columns(np.maximum(-least, greatest))


def z_scores(reference: Features) -> Step:
    means, deviations = arrays.column_moments(reference)
    return Step(lambda features: arrays.divided_by_column(arrays.as_dense(features) - means, deviations))


def by_deviations(reference: Features) -> Step:
    deviations = arrays.column_moments(reference)[1]
    return by_columns(np.where(deviations > 0, deviations, 1))


def chi_square_profiles(reference: Features) -> Step:
    """Divide each row by its total, and each column by the root of its share of the grand total."""
    totals = arrays.sums(reference, 0)
    profiles = by_row_totals(reference)
    weighted = by_columns(np.sqrt(np.abs(totals / (totals.sum() or 1))))
    return Step(lambda features: weighted.apply(profiles.apply(features)), takes_negatives=False)


def whitened(reference: Features) -> Step:
    """Turn and stretch the axes until the covariance is the identity. Those of no variance are dropped."""
    values = arrays.as_dense(reference)
    means = values.mean(axis=0)
    centred = values - means
    variances, axes = np.linalg.eigh(centred.T @ centred / max(len(values) - 1, 1))
    is_real = variances > 1e-15 * variances[-1]  # as in numpy's pseudo-inverse
    matrix = axes / np.sqrt(np.where(is_real, variances, np.inf))
    # A matrix product may round equal rows differently, and duplicates must stay at distance zero.
    return Step(lambda features: np.einsum("ij,jk->ik", arrays.as_dense(features) - means, matrix))


def from_row_minima(_: Features) -> Step:
    """Shift each dense row to start at zero, so that its moments do not cancel. Whole numbers stay whole."""

    def shifted(features: Features) -> Features:
        if not isinstance(features, np.ndarray):
            return features
        return features - np.fmin.reduce(features, axis=1, keepdims=True)

    return Step(shifted)


STANDARDIZATIONS: dict[str, tuple[Learner, ...]] = {
    "total": (by_row_totals,),
    "max": (by_column_maxima,),
    "sqrt": (square_root,),
    "root4": (fourth_root,),
    "log1p": (log1p,),
    "presence": (presence,),
    "zscore": (z_scores,),
    "wisconsin": (by_column_maxima, by_row_totals),
}


class Preparation:
    """Steps in order, each with the option that asked for it."""

    def __init__(self) -> None:
        self._steps: list[tuple[str, Step]] = []

    def learn(self, option: str, learners: Iterable[Learner], features: Features, of: PointTable) -> Features:
        """Add steps whose constants come from `features`, and return what they make of those."""
        for learner in learners:
            step = learner(features)
            self._steps.append((option, step))
            features = _applied(option, step, features, of)
        return features

    def learn_standardization(self, table: PointTable) -> Features:
        features = table.points
        if isinstance(features, np.ndarray):
            features = np.ascontiguousarray(features, float)
        for name in table.standardize:
            features = self.learn(f"--standardize {name}", STANDARDIZATIONS[name], features, table)
        return features

    def apply(self, table: PointTable) -> Features:
        """Return other rows as the steps change them."""
        features = table.points
        for option, step in self._steps:
            features = _applied(option, step, features, table)
        return features


def _applied(option: str, step: Step, features: Features, table: PointTable) -> Features:
    if not step.takes_negatives and (arrays.stored_values(features) < 0).any():
        row = arrays.rows_with(features, lambda values: values < 0).argmax()
        is_own = arrays.rows_with(table.points, lambda values: values < 0)[row]
        hint = "correct it, or leave that out" if is_own else "zscore made it so, and must come last"
        raise DataError(
            f"{table.name}: {option} is for counts and other amounts, and {quoted(table.ids[row])} has a"
            f" negative value; {hint}"
        )
    return step.apply(features)


def standardized(table: PointTable) -> Features:
    """Return the rows of a table after its `--standardize`."""
    return Preparation().learn_standardization(table)
