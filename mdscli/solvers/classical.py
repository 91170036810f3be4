"""Classical (Torgerson) scaling: the leading eigenvectors of the double-centred squared distances."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.distances.components import Part
from mdscli.distances.metric import SMALL, Metric
from mdscli.distances.sweep import from_state, sweep, to_state, traverse
from mdscli.distances.tiles import Tiles
from mdscli.machine import simd
from mdscli.machine.jit import inline, kernel
from mdscli.machine.simd import LANES, Vector
from mdscli.observer import Observer

MOST_STEPS = 100


@inline
def _multiply(
    d: Vector,
    given: Vector,
    first: Array,
    i: int,
    second: Array,
    j: int,
    axes: Any,
    sums: Array,
    settings: Any,
) -> None:
    for axis in range(len(axes)):
        at, goal = axis * LANES, (len(axes) + axis) * LANES
        simd.add_to(first, i + goal, d * d * simd.load(second, j + at))
        simd.add_to(second, j + goal, d * d * simd.load(first, i + at))


@kernel
def _multiply_by_squares(plan: Any, state: Array, axes: Any, settings: Any) -> None:
    traverse(_multiply, plan, state, axes, settings)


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


def _whole(metric: Metric) -> Array:
    return metric.rows(np.arange(metric.size))


def dense_classical(part: Part, dim: int) -> Array:
    """For small components. Those of one size are solved in one call."""
    coordinates, bounds = np.empty((part.metric.size, dim)), part.bounds
    for run in part.runs(64):
        distances, first = _whole(part.metric.take(run)), bounds.searchsorted(run.start)
        sizes = part.sizes[first : bounds.searchsorted(run.stop)]
        for size in set(sizes.tolist()):
            items = bounds[first + np.flatnonzero(sizes == size), None] + np.arange(size)
            stack = distances[items[:, :, None] - run.start, items[:, None] - run.start]
            coordinates[items] = _coordinates(*np.linalg.eigh(inner_products(stack)), dim)
    return coordinates


def classical(tiles: Tiles, dim: int, observer: Observer) -> Array:
    metric = tiles.part.metric
    if tiles.part.sizes[0] <= max(SMALL, 8 * dim):
        return dense_classical(tiles.part, dim)
    if metric.has_gaps:
        return _block_lanczos(inner_products(_whole(metric)).__matmul__, metric.size, dim, observer)

    def multiply(vectors: Array) -> Array:
        width = vectors.shape[1]
        state = to_state(tiles, vectors, width)
        sweep(tiles, _multiply_by_squares, state, width)
        product = from_state(tiles, state, slice(width, None))
        return -0.5 * (product - product.mean(axis=0))

    return _block_lanczos(multiply, metric.size, dim, observer, 1e-9 if tiles.real == np.float64 else 1e-5)


def _block_lanczos(
    multiply: Callable[[Array], Array], size: int, dim: int, observer: Observer, tolerance: float = 1e-9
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
        observer.progress("classical", step + 1, MOST_STEPS)
        if residual <= tolerance * np.abs(values).max() or observer.stop_reason:
            break
    return _coordinates(values, basis @ vectors, dim)
