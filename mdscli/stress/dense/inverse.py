"""The inverse of V, the Laplacian of the weights. Rows go by slot, so that a tile is a square of the matrix.

V is first scaled to a unit diagonal, and the null vector of each component is given the eigenvalue 1.
So the matrix that is inverted is scale·V·scale + level·level′.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.native.simd import LANES
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.stress.dense.kernels import multiply_by_targets
from mdscli.stress.dense.tiles import Tiles, tile_places
from mdscli.stress.dense.traversal import product
from mdscli.stress.sums import ZERO

RIDGE = 1e-13  # This keeps V invertible under weights of any range, and only shortens a step.
MAX_FLOAT32_CONDITION = 1e4


def laplacian_inverse(
    tiles: Tiles, power: int, diagonal: Array, movable: Array | None, observer: Observer
) -> Callable[[Array], Array]:
    """Return a function that solves V X = G for the movable items, up to a shift of each component."""
    group = tiles.group
    if movable is None:
        scale = diagonal**-0.5
        level = np.sqrt(diagonal / group.spread(group.sum_by_component(diagonal)))
    else:  # The items that are held leave V with no null vector.
        scale = np.where(movable, diagonal**-0.5, 0)
        level = np.zeros(group.size)
    column = scale[:, None]
    scale = _by_slot(tiles, scale)
    level = _by_slot(tiles, level)
    if len(tiles.blocks) > tiles.block_count:
        inverse = replace(tiles, targets=_large_inverse(tiles, power, scale, level, observer), weights=None)
        return lambda goal: product(inverse, multiply_by_targets, column * goal, False) * column

    # Every component lies within one tile.
    squares = np.array(list(_squares(tiles, power, scale, level)))
    component = _by_slot(tiles, group.spread(np.arange(len(group.sizes))))
    inverses = np.linalg.inv(squares * (component[:, :, None] == component[:, None]))

    def solve(goal: Array) -> Array:
        solutions = inverses @ _by_slot(tiles, column * goal)
        return solutions.reshape(-1, goal.shape[1])[tiles.slots] * column

    return solve


def _by_slot(tiles: Tiles, values: Array) -> Array:
    """Rearrange a row for each item as [block, slot], with zeros in the empty slots."""
    spread = np.zeros((tiles.block_count, tiles.groups * LANES, *values.shape[1:]))
    spread.reshape(-1, *values.shape[1:])[tiles.slots] = values
    return spread


def _squares(tiles: Tiles, power: int, scale: Array, level: Array) -> Iterator[Array]:
    """Yield each tile's square of the matrix to invert, as [second block, first block]."""
    side = tiles.groups * LANES
    first, second = tile_places(tiles.groups)
    order = np.empty((side, side), np.intp)
    order[second, first] = np.arange(side * side)
    for number, (one, other) in enumerate(tiles.blocks):
        targets = tiles.targets[number].ravel().astype(scale.dtype, copy=False)
        if power:
            weights = np.where(targets > 2 * ZERO, 1 / np.maximum(targets, ZERO), 0) ** power
        else:
            weights = np.where(targets > 0, 1 if tiles.weights is None else tiles.weights[number].ravel(), 0)
        square = weights.astype(scale.dtype, copy=False).take(order) * -scale[one] * scale[other, :, None]
        square += level[one] * level[other, :, None]
        if one == other:
            square.flat[:: side + 1] += 1 + RIDGE
        yield square


def _large_inverse(tiles: Tiles, power: int, scale: Array, level: Array, observer: Observer) -> Array:
    """Return the inverse as tiles. A threaded pass over those is quicker than two triangular solutions."""
    from scipy.linalg import get_lapack_funcs

    with single_threaded_blas():
        for dtype in np.float32, np.float64:
            lower = np.zeros((scale.size, scale.size), dtype)
            squares = _squares(tiles, power, scale.astype(dtype), level.astype(dtype))
            for (one, other), square in zip(tiles.blocks, squares, strict=True):
                lower.reshape(scale.shape * 2)[other, :, one] = square
                observer.raise_if_stopped()
            # The last two are the halves of potri, which would keep a stop waiting for twice as long.
            routines = get_lapack_funcs(("potrf", "pocon", "trtri", "lauum"), (lower,))
            factorise, inverse_condition, invert, multiply_out = routines
            upper, failed = factorise(lower.T, overwrite_a=True)
            observer.raise_if_stopped()
            if not failed and inverse_condition(upper, 1)[0] * MAX_FLOAT32_CONDITION > 1:
                break
        upper = invert(upper, overwrite_c=True)[0]
        observer.raise_if_stopped()
        blocks = multiply_out(upper, overwrite_c=True)[0].T.reshape(scale.shape * 2)
    observer.raise_if_stopped()
    first, second = tile_places(tiles.groups)
    places = second * scale.shape[1] + first
    packed = np.empty(tiles.targets.shape, dtype)
    for tile, (one, other) in zip(packed, tiles.blocks, strict=True):
        square = blocks[other, :, one]
        if one == other:
            square = square + np.tril(square, -1).T
        square.take(places, out=tile.ravel())
    return packed
