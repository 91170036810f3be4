"""Classical (Torgerson) scaling: the leading eigenvectors of the double-centred squared distances."""

from collections.abc import Callable

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.gaps import with_gaps_filled
from mdscli.observer import Observer
from mdscli.stress.dense.terms import DenseTerms

MAX_LANCZOS_STEPS = 100
ROUNDING = 1e-13  # An eigenvalue this far below the greatest is taken for zero.
STACKED_ITEMS = 64  # Small components are searched together, this many items at a time.


def classical(terms: DenseTerms, dim: int, threads: int, observer: Observer, by_mean: bool) -> Array:
    """Return the classical layout of each component. Gaps are first estimated, or filled `by_mean`."""
    group = with_gaps_filled(terms.group, observer, by_mean)
    if group.sizes[0] <= max(SMALL, 8 * dim):
        return small_classical(group, dim)
    if group is not terms.group:
        terms = DenseTerms.from_group(group, 0, threads, observer)

    def multiply(vectors: Array) -> Array:
        products = terms.multiply_by_squares(vectors)
        return -0.5 * (products - products.mean(axis=0))

    tolerance = 1e-9 if terms.coordinate_type == np.float64 else 1e-5
    return _block_lanczos(multiply, group.size, dim, tolerance, observer)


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


def _block_lanczos(
    multiply: Callable[[Array], Array], size: int, dim: int, tolerance: float, observer: Observer
) -> Array:
    """Unlike ARPACK's one vector, a block shares each pass and finds equal eigenvalues, as a square has."""
    width = dim + 2
    basis = np.full((size, 1), size**-0.5)
    products = np.zeros((size, 1))
    block = np.random.default_rng(0).standard_normal((size, width))
    for step in range(min(MAX_LANCZOS_STEPS, (size - 1) // width)):
        for _ in range(2):  # Twice is enough, even where the block has all but vanished.
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis = np.hstack([basis, block])
        block = multiply(block)
        products = np.hstack([products, block])
        values, vectors = np.linalg.eigh(products.T @ basis)
        leading = vectors[:, -dim:]
        residual = np.linalg.norm(products @ leading - basis @ (leading * values[-dim:]), axis=0).max()
        observer.expect_result()
        observer.progress("classical", step + 1, MAX_LANCZOS_STEPS)
        if residual <= tolerance * np.abs(values).max():
            break
        observer.raise_if_stopped()
    return from_eigenpairs(values, basis @ vectors, dim)
