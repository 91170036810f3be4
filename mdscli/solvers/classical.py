"""Classical (Torgerson) scaling: the leading eigenvectors of the double-centred squared distances."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array, Layout
from mdscli.distances.components import Part
from mdscli.distances.metric import SMALL, Metric
from mdscli.distances.sweep import Ends, from_state, sweep, to_state, traverse
from mdscli.distances.tiles import Tiles
from mdscli.machine import simd
from mdscli.machine.jit import inline, kernel
from mdscli.machine.simd import LANES, Vector
from mdscli.observer import Observer
from mdscli.solvers.terms import AllPairs

MOST_STEPS = 100
WHOLE_SPECTRUM = 2500  # items; beyond them, finding every eigenvalue takes over a second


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
    # A gap takes the mean distance. With its square taken from every pair, the gaps can be passed over.
    filler = 0.0
    if metric.has_gaps:
        nothing, plain = np.zeros((metric.size, dim)), replace(tiles, weights=None)
        filler = (
            AllPairs(plain, 1).errors(nothing).targets / AllPairs(plain, 0).weight_by_item.sum() * 2
        ) ** 2

    def multiply(vectors: Array) -> Array:
        width = vectors.shape[1]
        state = to_state(tiles, vectors, width)
        sweep(replace(tiles, weights=None), _multiply_by_squares, state, width, float(filler))
        product = from_state(tiles, state, slice(width, None)) - filler * vectors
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
        observer.expect_result()
        observer.progress("classical", step + 1, MOST_STEPS)
        if residual <= tolerance * np.abs(values).max() or observer.stop_reason:
            break
    return _coordinates(values, basis @ vectors, dim)


def spectrum(layout: Layout, part: Part, unit: float, wanted: bool) -> None:
    """Add the largest component's eigenvalues to a classical layout: all, or else only those of its axes."""
    size = int(part.sizes[0])
    if size > (WHOLE_SPECTRUM if wanted else SMALL):
        points = layout.coordinates[part.members]
        values = ((points - points.mean(axis=0)) ** 2).sum(axis=0)
        shares = positive_shares = np.full(len(values), np.nan)
    else:
        values = np.linalg.eigvalsh(inner_products(_whole(part.metric.take(slice(0, size)))))[::-1]
        values[np.abs(values) < (1e-11 if part.metric.dtype != np.float32 else 1e-6) * values[0]] = 0
        shares, positive_shares = (
            values / (np.abs(values).sum() or 1),
            values / (values[values > 0].sum() or 1),
        )
        layout.summary["negative_eigenvalues"] = int((values < 0).sum())
        layout.summary["eigenvalue_share"] = float(shares[: layout.coordinates.shape[1]].clip(0).sum())
        values = values * unit**2
    layout.diagnostics["eigenvalues"] = {
        "axis": np.arange(1, len(values) + 1),
        "eigenvalue": values,
        "share": shares,
        "share_of_positive": positive_shares,
    }
