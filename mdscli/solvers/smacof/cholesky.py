"""V, factorised. Rows go by slot, so that a tile is a square of the matrix."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.distances.sweep import aligned_zeros
from mdscli.machine import simd
from mdscli.machine.jit import kernel
from mdscli.machine.simd import LANES
from mdscli.machine.threads import single_threaded_blas
from mdscli.solvers.smacof.pair_list import tile_places
from mdscli.solvers.terms import AllPairs
from mdscli.stress import ZERO

RIDGE = 1e-13  # keeps V invertible under weights of any range, and only shortens a step
FLOAT32_CONDITION = 1e4


@kernel
def _substitute(lower: Array, diagonal: Array, columns: Array, axes: Any) -> None:
    """Solve LL'x = b in place. Unlike BLAS, this reads L, which is zero from its diagonal on, only twice."""
    size, held = len(lower), simd.scratch(lower, len(axes) * LANES)
    zero = simd.full(simd.load(lower, 0), 0)
    for row in range(size):
        for axis in range(len(axes)):
            simd.store(held, axis * LANES, zero)
        for at in range(0, row, LANES):
            simd.prefetch(lower, (row + 1) * size + at)
            entries = simd.load(lower, row * size + at)
            for axis in range(len(axes)):
                simd.add_to(held, axis * LANES, entries * simd.load(columns, axis * size + at))
        for axis in range(len(axes)):
            columns[axis, row] -= simd.lane_sum(simd.load(held, axis * LANES))
            columns[axis, row] /= diagonal[row]
    for row in range(size - 1, -1, -1):
        for axis in range(len(axes)):
            columns[axis, row] /= diagonal[row]
            simd.store(held, axis * LANES, zero - columns[axis, row])
        for at in range(0, row, LANES):
            simd.prefetch(lower, (row - 1) * size + at)
            entries = simd.load(lower, row * size + at)
            for axis in range(len(axes)):
                simd.add_to(columns, axis * size + at, entries * simd.load(held, axis * LANES))


def _squares(terms: AllPairs, scale: Array, level: Array) -> Iterator[Array]:
    """Each tile's share of scale·V·scale + level·level', as [second block, first block]."""
    tiles, side = terms.tiles, terms.tiles.groups * LANES
    first, second = tile_places(tiles.groups)
    order = np.empty((side, side), np.intp)
    order[second, first] = np.arange(side * side)
    for number, (one, other) in enumerate(tiles.blocks):
        targets = tiles.targets[number].ravel().astype(scale.dtype, copy=False)
        if terms.power:
            weights = np.where(targets > 2 * ZERO, 1 / np.maximum(targets, ZERO), 0) ** terms.power
        else:
            weights = (targets > 0) * (1 if tiles.weights is None else tiles.weights[number].ravel())
        square = weights.astype(scale.dtype, copy=False).take(order) * -scale[one] * scale[other, :, None]
        square += level[one] * level[other, :, None]
        if one == other:
            square.flat[:: side + 1] += 1 + RIDGE
        yield square


def factorised(terms: AllPairs, diagonal: Array, free: Array | None) -> Callable[[Array], Array]:
    """A function that solves V X = G, up to a shift of each component."""
    tiles, part = terms.tiles, terms.part

    def by_slot(values: Array) -> Array:
        spread = np.zeros((tiles.block_count, tiles.groups * LANES, *values.shape[1:]))
        spread.reshape(-1, *values.shape[1:])[tiles.slots] = values
        return spread

    # With a unit diagonal, and with each component's null vector given the eigenvalue 1.
    scale = diagonal**-0.5 * (1 if free is None else free)
    level = by_slot(np.sqrt(diagonal / part.spread(part.sum_by_component(diagonal))) * (free is None))
    if len(tiles.blocks) == tiles.block_count:  # small components, each within one tile
        squares = np.array(list(_squares(terms, by_slot(scale), level)))
        component = by_slot(part.spread(np.arange(len(part.sizes))))
        inverses = np.linalg.inv(squares * (component[:, :, None] == component[:, None]))

        def solve(values: Array) -> Array:
            return inverses @ values
    else:
        lower, pivots = _large_factor(terms, by_slot(scale), level)

        def solve(values: Array) -> Array:
            columns = aligned_zeros((values.shape[-1], len(lower)), lower.dtype)
            columns[:] = values.reshape(len(lower), -1).T
            _substitute(lower, pivots, columns, (0,) * len(columns))
            return columns.T

    column = scale[:, None]
    return lambda goal: solve(by_slot(column * goal)).reshape(-1, goal.shape[1])[tiles.slots] * column


def _large_factor(terms: AllPairs, scale: Array, level: Array) -> tuple[Array, Array]:
    from scipy.linalg import get_lapack_funcs

    for dtype in np.float32, np.float64:
        lower = aligned_zeros((scale.size, scale.size), dtype)
        squares = _squares(terms, scale.astype(dtype), level.astype(dtype))
        for (one, other), square in zip(terms.tiles.blocks, squares, strict=True):
            lower.reshape(scale.shape * 2)[other, :, one] = np.tril(square) if one == other else square
        factorise, condition = get_lapack_funcs(("potrf", "pocon"), (lower,))
        with single_threaded_blas():
            upper, failed = factorise(lower.T, overwrite_a=True, clean=False)
            if not failed and condition(upper, 1)[0] * FLOAT32_CONDITION > 1:
                break
    pivots = upper.diagonal().copy()
    np.fill_diagonal(upper, 0)
    return upper.T, pivots
