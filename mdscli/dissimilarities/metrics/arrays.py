"""Arithmetic on a table of features that leaves a sparse one sparse. Sums pass over missing cells."""

from collections.abc import Callable

import numpy as np

from mdscli.data import Array, Features
from mdscli.native.resources import require_memory


def as_dense(features: Features) -> Array:
    """Return the features with their zeros written out, if there is room for that."""
    if isinstance(features, np.ndarray):
        return features
    rows, columns = features.shape
    job = f"writing out the zeros of {rows:,} sparse rows of {columns:,} features"
    require_memory(8 * rows * columns, job, "use fewer features")
    return features.toarray()


def stored_values(features: Features) -> Array:
    """Return every cell, but for the zeros that a sparse table leaves out."""
    return features if isinstance(features, np.ndarray) else features.data


def mapped(features: Features, function: Callable[[Array], Array]) -> Features:
    """Apply a function that leaves zero as it is to each cell."""
    if isinstance(features, np.ndarray):
        return function(features)
    return type(features)((function(features.data), features.indices, features.indptr), features.shape)


def sums(features: Features, axis: int) -> Array:
    if not isinstance(features, np.ndarray):
        return features.sum(axis=axis)
    found = features.sum(axis=axis)
    return np.nansum(features, axis=axis) if np.isnan(found).any() else found


def squared_lengths(features: Features) -> Array:
    """Return the sum of the squares of each row of a table that has no missing cell."""
    if isinstance(features, np.ndarray):
        return np.einsum("ij,ij->i", features, features)
    return mapped(features, np.square).sum(axis=1)


def column_extremes(features: Features) -> tuple[Array, Array]:
    """Return the least and the greatest value of each column."""
    if isinstance(features, np.ndarray):
        return np.fmin.reduce(features), np.fmax.reduce(features)
    return features.min(axis=0).toarray().ravel(), features.max(axis=0).toarray().ravel()


def divided_by_row(features: Features, divisors: Array) -> Features:
    """Divide each row by a number. Where that is zero, the row becomes zeros."""
    divisors = np.where(divisors == 0, np.inf, divisors)
    if isinstance(features, np.ndarray):
        return features / divisors[:, None]
    return mapped(features, lambda values: values / np.repeat(divisors, np.diff(features.indptr)))


def divided_by_column(features: Features, divisors: Array) -> Features:
    """Divide each column by a number. Where that is zero, the column becomes zeros."""
    divisors = np.where(divisors == 0, np.inf, divisors)
    if isinstance(features, np.ndarray):
        return features / divisors
    return mapped(features, lambda values: values / divisors[features.indices])


def rows_with(features: Features, test: Callable[[Array], Array]) -> Array:
    """Tell for each row whether any of its cells passes a test that zero fails."""
    return mapped(features, test).sum(axis=1) > 0


def has_missing(features: Features) -> bool:
    return bool(np.isnan(stored_values(features).max(initial=0)))


def column_moments(features: Features) -> tuple[Array, Array]:
    """Return each column's mean and sample standard deviation. That of a constant column is exactly zero."""
    if isinstance(features, np.ndarray):
        counts = np.count_nonzero(~np.isnan(features), axis=0)
        means = sums(features, 0) / np.maximum(counts, 1)
        squares = sums((features - means) ** 2, 0)
    else:
        counts = np.full(features.shape[1], features.shape[0])
        means = sums(features, 0) / counts
        deviations = mapped(features, lambda values: (values - means[features.indices]) ** 2)
        zeros = counts - np.bincount(features.indices, minlength=len(means))
        squares = sums(deviations, 0) + zeros * means**2
    least, greatest = column_extremes(features)
    return means, np.where(greatest > least, np.sqrt(squares / np.maximum(counts - 1, 1)), 0)


def centred_rows(features: Features) -> Array:
    """Subtract its own mean from each row of a table that has no missing cell."""
    values = as_dense(features)
    return values - values.mean(axis=1, keepdims=True)


def row_keys(features: Features) -> Array:
    """Return values that can be sorted, and that are equal only for equal rows."""
    if isinstance(features, np.ndarray):
        values = np.ascontiguousarray(features + 0.0)  # Adding zero turns -0 into 0.
        return values.view(f"V{values.itemsize * values.shape[1]}").ravel()
    cells = np.column_stack([features.indices, features.data])
    rows = np.split(cells, features.indptr[1:-1])
    return np.array([row[row[:, 1] != 0].tobytes() for row in rows], object)
