"""Fixed-width vectors for kernels.

Kernels that use these are vectorised by construction, on any processor that LLVM knows. `+ - * /`, `abs`,
comparisons, `&` and `|` work lane by lane; a scalar operand takes the vector's own type. Offsets count
elements from the start of a C-contiguous array of any shape, and are not checked.

This module declares the operations, and compiler/vectors.py defines them.
"""

# mypy: disable-error-code="empty-body"

import math
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline
from mdscli.native.routines import primitive

Vector = Any  # for annotations: these values exist only in compiled code
LANES = 32  # wider than a register, so that each operation is several independent instructions
CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype | type) -> Array:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % CACHE_LINE)


@primitive
def load(array: Array, offset: int, width: int = LANES) -> Vector:
    """Read `width` elements, which must be a constant."""


@primitive
def store(array: Array, offset: int, vector: Vector) -> None:
    """Write a vector to an array of the same type."""


@inline
def add_to(array: Array, offset: int, vector: Vector) -> None:
    store(array, offset, load(array, offset) + vector)


@primitive
def prefetch(array: Array, offset: int) -> None:
    """Start reading a vector into the cache. Any offset is safe."""


@primitive
def scratch(like: Array, size: int) -> Array:
    """Return aligned, uninitialised room on the stack, of the type of `like`. It is not for use in a loop."""


@primitive
def convert(vector: Vector, like: Array | Vector) -> Vector:
    """Return unsigned integers or floats as floats of the precision of `like`."""


@primitive
def full(like: Vector, value: float | np.number) -> Vector:
    """Return a vector of the type of `like`, with `value` in every lane."""


@primitive
def lane_numbers() -> Vector:
    """Return the bytes from 0 to LANES - 1."""


@primitive
def minimum(first: Vector, second: Vector) -> Vector:
    """Return the lesser in each lane, or `second` where either is NaN. One operand may be a scalar."""


@primitive
def maximum(first: Vector, second: Vector) -> Vector:
    """Return the greater in each lane, or `second` where either is NaN. One operand may be a scalar."""


@primitive
def saturating_add(first: Vector, second: Vector) -> Vector:
    """Add, so that unsigned integers stop at their greatest value as floats stop at infinity."""


@primitive
def multiply_add(first: Vector, second: Vector, addend: Vector) -> Vector:
    """Fuse even where the product is used twice, which keeps the compiler from fusing by itself."""


@primitive
def where(mask: Vector, chosen: Vector, otherwise: Vector) -> Vector:
    """Return `chosen` in the lanes where `mask` holds. `otherwise` may be a scalar."""


@primitive
def any_lane(mask: Vector) -> bool:
    """Say whether a comparison holds in any lane."""


@primitive
def lane_sum(vector: Vector) -> Any:
    """Add up the lanes, in an order that is the same on every processor."""


@primitive
def lane_min(vector: Vector) -> Any:
    """Return the least lane."""


@primitive
def lane_max(vector: Vector) -> Any:
    """Return the greatest lane."""


@primitive
def rotate(vector: Vector, places: int) -> Vector:
    """Lane k takes lane (k - places) mod the width. A constant `places` costs one instruction a register."""


@primitive
def mirror(vector: Vector) -> Vector:
    """Lane k takes lane -k mod the width."""


@primitive
def look_up(table: Vector, positions: Vector) -> Vector:
    """Return the lanes of `table` at float positions within it, rounded down."""


@primitive
def sqrt(vector: Vector) -> Vector:
    """Return the correctly rounded square root of each lane."""


@primitive
def rsqrt(vector: Vector) -> Vector:
    """Return 1 / sqrt of positive, normal lanes, to within a few units in the last place."""


@primitive
def reciprocal(vector: Vector) -> Vector:
    """Return 1 / x of positive, normal lanes, to within a few units in the last place."""


@primitive
def rough_rsqrt(vector: Vector) -> Vector:
    """Like `rsqrt`, but a float32 may have as few as 11 good bits."""


@primitive
def rough_reciprocal(vector: Vector) -> Vector:
    """Like `reciprocal`, but a float32 may have as few as 11 good bits."""
