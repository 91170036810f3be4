"""V, inverted. Rows go by slot, so that a tile is a square of the matrix."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, Vector
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.solvers.classical import add_products
from mdscli.solvers.terms import AllPairs
from mdscli.stress.dense.tiles import tile_places
from mdscli.stress.dense.traversal import Ends, product, traverse
from mdscli.stress.sums import ZERO

RIDGE = 1e-13  # keeps V invertible under weights of any range, and only shortens a step
FLOAT32_CONDITION = 1e4


@inline
def _apply(entry: Vector, given: Vector, ends: Ends, sums: Array, unused: Any) -> None:
    add_products(entry, ends)


@kernel
def _multiply_by_inverse(plan: Any, state: Array, axes: Any, unused: Any) -> None:
    traverse(_apply, plan, state, axes, unused)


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


def inverted(
    terms: AllPairs, diagonal: Array, free: Array | None, observer: Observer
) -> Callable[[Array], Array]:
    """A function that solves V X = G, up to a shift of each component."""
    tiles, part = terms.tiles, terms.part

    def by_slot(values: Array) -> Array:
        spread = np.zeros((tiles.block_count, tiles.groups * LANES, *values.shape[1:]))
        spread.reshape(-1, *values.shape[1:])[tiles.slots] = values
        return spread

    # With a unit diagonal, and with each component's null vector given the eigenvalue 1.
    scale = diagonal**-0.5 * (1 if free is None else free)
    level = by_slot(np.sqrt(diagonal / part.spread(part.sum_by_component(diagonal))) * (free is None))
    column = scale[:, None]
    if len(tiles.blocks) == tiles.block_count:  # small components, each within one tile
        squares = np.array(list(_squares(terms, by_slot(scale), level)))
        component = by_slot(part.spread(np.arange(len(part.sizes))))
        inverses = np.linalg.inv(squares * (component[:, :, None] == component[:, None]))
        return lambda goal: (
            (inverses @ by_slot(column * goal)).reshape(-1, goal.shape[1])[tiles.slots] * column
        )
    inverse = replace(tiles, targets=_large_inverse(terms, by_slot(scale), level, observer), weights=None)
    return lambda goal: product(inverse, _multiply_by_inverse, column * goal) * column


def _large_inverse(terms: AllPairs, scale: Array, level: Array, observer: Observer) -> Array:
    """As tiles, since one threaded pass over those is several times as quick as two triangular solutions."""
    from scipy.linalg import get_lapack_funcs

    tiles = terms.tiles
    with single_threaded_blas():
        for dtype in np.float32, np.float64:
            lower = np.zeros((scale.size, scale.size), dtype)
            squares = _squares(terms, scale.astype(dtype), level.astype(dtype))
            for (one, other), square in zip(tiles.blocks, squares, strict=True):
                lower.reshape(scale.shape * 2)[other, :, one] = square
                observer.raise_if_stopped()
            routines = get_lapack_funcs(("potrf", "pocon", "trtri", "lauum"), (lower,))
            factorise, condition, invert, multiply_out = routines  # the last two are potri, in halves
            upper, failed = factorise(lower.T, overwrite_a=True)
            observer.raise_if_stopped()
            if not failed and condition(upper, 1)[0] * FLOAT32_CONDITION > 1:
                break
        upper = invert(upper, overwrite_c=True)[0]
        observer.raise_if_stopped()
        blocks = multiply_out(upper, overwrite_c=True)[0].T.reshape(scale.shape * 2)
    observer.raise_if_stopped()
    first, second = tile_places(tiles.groups)
    packed, places = np.empty(tiles.targets.shape, dtype), second * scale.shape[1] + first
    for tile, (one, other) in zip(packed, tiles.blocks, strict=True):
        square = blocks[other, :, one]
        (square + np.tril(square, -1).T if one == other else square).take(places, out=tile.ravel())
    return packed
