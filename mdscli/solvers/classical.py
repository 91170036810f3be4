"""Classical (Torgerson) scaling: the leading eigenvectors of the double-centred squared distances."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import SMALL
from mdscli.distances.components import ComponentGroup
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, Vector
from mdscli.observer import Observer
from mdscli.solvers.terms import AllPairs
from mdscli.stress.dense.tiles import Tiles
from mdscli.stress.dense.traversal import Ends, product, traverse

MOST_STEPS = 100


@inline
def add_products(entries: Vector, ends: Ends) -> None:
    """A symmetric matrix times the coordinates, summed in the rows after them."""
    for axis in range(len(ends.axes)):
        at, goal = axis * LANES, (len(ends.axes) + axis) * LANES
        simd.add_to(ends.first, ends.i + goal, entries * simd.load(ends.second, ends.j + at))
        simd.add_to(ends.second, ends.j + goal, entries * simd.load(ends.first, ends.i + at))


@inline
def _multiply(d: Vector, given: Vector, ends: Ends, sums: Array, filler: float) -> None:
    add_products(simd.where(d > 0, d * d - filler, 0), ends)


@kernel
def _multiply_by_squares(plan: Any, state: Array, axes: Any, filler: float) -> None:
    traverse(_multiply, plan, state, axes, filler)


def _squares(distances: Array) -> Array:
    """Of a stack of square tables, in which each gap takes its table's mean distance."""
    known = np.isfinite(distances)
    means = distances.sum((-2, -1), where=known, keepdims=True) / (
        known.sum((-2, -1), keepdims=True) - known.shape[-1]
    )
    return np.where(known, distances, means) ** 2


def inner_products(distances: Array) -> Array:
    """-½JD²J, for a square table or a stack of them."""
    squares = _squares(distances)
    squares -= squares.mean(axis=-1, keepdims=True)
    return -0.5 * (squares - squares.mean(axis=-2, keepdims=True))


def _coordinates(values: Array, vectors: Array, dim: int) -> Array:
    """From eigenpairs in rising order. An axis whose eigenvalue is negative, or mere rounding, is zero."""
    values, vectors = values[..., None, : -dim - 1 : -1], vectors[..., : -dim - 1 : -1]
    scaled = vectors * np.sqrt(np.where(values > 1e-13 * values[..., :1], values, 0))
    return np.pad(scaled, [(0, 0)] * (scaled.ndim - 1) + [(0, dim - scaled.shape[-1])])


def dense_classical(part: ComponentGroup, dim: int) -> Array:
    """For small components. Those of one size are solved in one call."""
    coordinates, bounds = np.empty((part.distances.size, dim)), part.bounds
    for run in part.runs(64):
        distances, first = part.distances.take(run).square(), bounds.searchsorted(run.start)
        sizes = part.sizes[first : bounds.searchsorted(run.stop)]
        for size in set(sizes.tolist()):
            items = bounds[first + np.flatnonzero(sizes == size), None] + np.arange(size)
            stack = distances[items[:, :, None] - run.start, items[:, None] - run.start]
            coordinates[items] = _coordinates(*np.linalg.eigh(inner_products(stack)), dim)
    return coordinates


def classical(tiles: Tiles, dim: int, observer: Observer) -> Array:
    metric = tiles.part.distances
    if tiles.part.sizes[0] <= max(SMALL, 8 * dim):
        return dense_classical(tiles.part, dim)
    # A gap takes the mean distance. With its square taken from every pair, the gaps can be passed over.
    filler, plain = 0.0, replace(tiles, weights=None)
    if metric.has_gaps:
        total = AllPairs(plain, 1).errors(np.zeros((metric.size, dim))).targets
        filler = (total / AllPairs(plain, 0).weight_by_item.sum() * 2) ** 2

    def multiply(vectors: Array) -> Array:
        found = product(plain, _multiply_by_squares, vectors, float(filler)) - filler * vectors
        return -0.5 * (found - found.mean(axis=0))

    return _block_lanczos(multiply, metric.size, dim, observer, 1e-9 if tiles.real == np.float64 else 1e-5)


def _block_lanczos(
    multiply: Callable[[Array], Array], size: int, dim: int, observer: Observer, tolerance: float
) -> Array:
    """Unlike ARPACK's one vector, a block shares each pass and finds equal eigenvalues, as a square has."""
    rng, width = np.random.default_rng(0), dim + 2
    basis, products = np.full((size, 1), size**-0.5), np.zeros((size, 1))
    block = rng.standard_normal((size, width))
    for step in range(min(MOST_STEPS, (size - 1) // width)):
        for _ in range(2):  # twice is enough, even where the block has all but vanished
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis, block = np.hstack([basis, block]), multiply(block)
        products = np.hstack([products, block])
        values, vectors = np.linalg.eigh(products.T @ basis)
        leading = vectors[:, -dim:]
        residual = np.linalg.norm(products @ leading - basis @ (leading * values[-dim:]), axis=0).max()
        observer.expect_result()
        observer.progress("classical", step + 1, MOST_STEPS)
        if residual <= tolerance * np.abs(values).max():
            break
        observer.raise_if_stopped()
    return _coordinates(values, basis @ vectors, dim)
