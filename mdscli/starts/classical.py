"""Classical (Torgerson) scaling: the leading eigenvectors of the double-centred squared distances."""

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.gaps import with_gaps_filled
from mdscli.dissimilarities.lanczos import MAX_STEPS, leading_eigenpairs
from mdscli.observer import Observer
from mdscli.stress.dense.terms import DenseTerms

ROUNDING = 1e-13  # An eigenvalue this far below the greatest is taken for zero.
STACKED_ITEMS = 64  # Small components are searched together, this many items at a time.


def classical(terms: DenseTerms, dim: int, threads: int, observer: Observer, by_mean: bool) -> Array:
    """Return the classical layout of each component. Gaps are first estimated, or filled `by_mean`."""
    group = with_gaps_filled(terms.group, observer, by_mean)
    if group.is_bundle or group.size <= max(SMALL, 8 * dim):
        return small_classical(group, dim)
    if group is not terms.group:
        terms = DenseTerms.from_group(group, 0, threads, observer)

    def multiply(vectors: Array) -> Array:
        products = terms.multiply_by_squares(vectors)
        return -0.5 * (products - products.mean(axis=0))

    def after_step(step: int) -> None:
        observer.expect_result()
        observer.check("classical", step, MAX_STEPS)

    tolerance = 1e-9 if terms.coordinate_type == np.float64 else 1e-5
    values, vectors, _ = leading_eigenpairs(multiply, group.size, dim, tolerance, after_step)
    return from_eigenpairs(values, vectors, dim)


def small_classical(group: ComponentGroup, dim: int) -> Array:
    """Return the classical layout of small components with no gaps. Those of one size take one call."""
    coordinates = np.empty((group.size, dim))
    bounds = group.bounds
    for run in group.runs(STACKED_ITEMS):
        table = group.distances.take(run).square()
        first = bounds.searchsorted(run.start)
        sizes = group.sizes[first : bounds.searchsorted(run.stop)]
        for size in set(sizes.tolist()):
            items = bounds[first + np.flatnonzero(sizes == size), None] + np.arange(size)
            stack = table[items[:, :, None] - run.start, items[:, None] - run.start]
            coordinates[items] = from_eigenpairs(*np.linalg.eigh(inner_products(stack)), dim)
    return coordinates


def inner_products(distances: Array) -> Array:
    """Return -½JD²J, for a square table or a stack of them."""
    squares = distances**2
    squares -= squares.mean(axis=-1, keepdims=True)
    return -0.5 * (squares - squares.mean(axis=-2, keepdims=True))


def from_eigenpairs(values: Array, vectors: Array, dim: int) -> Array:
    """Return coordinates from eigenpairs in rising order. An axis with no positive eigenvalue is zero."""
    leading = slice(None, -dim - 1, -1)
    values = values[..., None, leading]
    scaled = vectors[..., leading] * np.sqrt(np.where(values > ROUNDING * values[..., :1], values, 0))
    return np.pad(scaled, [(0, 0)] * (scaled.ndim - 1) + [(0, dim - scaled.shape[-1])])
