"""Sums over the features of every pair of a row and a column item, with the term of one feature plugged in.

Each lane holds one pair, and adds its terms in the order of the features. So a pair's sum is the same in any
block and on any thread, nothing cancels between near rows, and whole numbers give exact ties.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import CACHE_LINE, Vector

Term = Callable[[Vector, float], Vector]  # It must be zero where both values are.
Kernel = Callable[..., None]
ROWS_AT_ONCE = 4  # Their sums with a cache line of columns fill half the registers of AVX2.
SPARSE_LANES = 16
CATEGORY_SPACING = 1e100  # Codes of categories are stored this far apart, which no scaled number can be.


class SparseRows(NamedTuple):
    """The cells of row r that are not zero lie at starts[r] : starts[r + 1], in the order of the features."""

    starts: Array
    features: Array
    values: Array


@inline
def squared_difference(first: Vector, second: float) -> Vector:
    difference = first - second
    return difference * difference


@inline
def absolute_difference(first: Vector, second: float) -> Vector:
    return abs(first - second)


@inline
def relative_difference(first: Vector, second: float) -> Vector:
    size = abs(first) + abs(second)
    return simd.where(size > 0, abs(first - second) / size, 0)


@inline
def mixed_difference(first: Vector, second: float) -> Vector:
    """Return the absolute difference of two numbers, or 1 for two categories that differ."""
    difference = abs(first - second)
    return simd.where(difference < CATEGORY_SPACING / 2, difference, 1)


@inline
def mismatch(first: Vector, second: float) -> Vector:
    return simd.where(first == second, simd.full(first, 0), 1)


@inline
def product(first: Vector, second: float) -> Vector:
    return first * second


@inline
def lesser(first: Vector, second: float) -> Vector:
    return simd.minimum(first, second)


@cache
def _skipping_missing(term: Term) -> Term:
    def where_both_are_known(first: Vector, second: float) -> Vector:
        both = first + second
        return simd.where(both == both, term(first, second), 0)

    return inline(where_both_are_known)


@cache
def _dense_kernel(term: Term, lanes: int) -> Kernel:
    def sum_dense_terms(
        row_table: Array, rows: Array, column_table: Array, columns: Array, panel: Array, out: Array
    ) -> None:
        width = row_table.shape[1]
        stride = out.shape[1]
        last = len(rows) - 1
        for start in range(0, len(columns), lanes):
            for lane in range(min(lanes, len(columns) - start)):
                values = column_table[columns[start + lane]]
                for feature in range(width):
                    panel[feature, lane] = values[feature]
            for row in range(0, len(rows), ROWS_AT_ONCE):
                first = row_table[rows[row]]
                second = row_table[rows[min(row + 1, last)]]
                third = row_table[rows[min(row + 2, last)]]
                fourth = row_table[rows[min(row + 3, last)]]
                first_sum = second_sum = third_sum = fourth_sum = simd.full(simd.load(panel, 0, lanes), 0)
                for feature in range(width):
                    across = simd.load(panel, feature * lanes, lanes)
                    first_sum = first_sum + term(across, first[feature])
                    second_sum = second_sum + term(across, second[feature])
                    third_sum = third_sum + term(across, third[feature])
                    fourth_sum = fourth_sum + term(across, fourth[feature])
                at = row * stride + start
                simd.store(out, at, first_sum)
                simd.store(out, at + stride, second_sum)
                simd.store(out, at + 2 * stride, third_sum)
                simd.store(out, at + 3 * stride, fourth_sum)

    return kernel(sum_dense_terms)


def dense_sums(
    term: Term, row_table: Array, rows: Array, column_table: Array, columns: Array, has_missing: bool = False
) -> Array:
    """Return the sum of `term` for each of some rows of one table with each of some rows of another."""
    lanes = CACHE_LINE // row_table.itemsize
    panel = simd.aligned_zeros((row_table.shape[1], lanes), row_table.dtype)
    out = np.empty((_rounded_up(len(rows), ROWS_AT_ONCE), _rounded_up(len(columns), lanes)), row_table.dtype)
    sum_terms = _dense_kernel(_skipping_missing(term) if has_missing else term, lanes)
    sum_terms(row_table, rows, column_table, columns, panel, out)
    return out[: len(rows), : len(columns)]


@inline
def _fill_panel(table: SparseRows, items: Array, slots: Array, panel: Array) -> None:
    """Give a row of the panel to each feature that any of the items has. All others share row 0, of zeros."""
    used = 0
    for lane in range(len(items)):
        for at in range(table.starts[items[lane]], table.starts[items[lane] + 1]):
            feature = table.features[at]
            if not slots[feature]:
                used += 1
                slots[feature] = used
                panel[used] = 0
            panel[slots[feature], lane] = table.values[at]


@cache
def _sparse_kernel(term: Term) -> Kernel:
    @inline
    def over_cells(table: SparseRows, item: int, slots: Array, panel: Array) -> tuple[Vector, Vector]:
        """Sum over the cells of one item: with its values, and with zeros in their place."""
        with_values = with_zeros = simd.load(panel, 0, SPARSE_LANES)
        for at in range(np.uint64(table.starts[item]), np.uint64(table.starts[item + 1])):
            across = simd.load(panel, slots[table.features[at]] * SPARSE_LANES, SPARSE_LANES)
            with_values = with_values + term(across, table.values[at])
            with_zeros = with_zeros + term(across, 0.0)
        return with_values, with_zeros

    def sum_sparse_terms(
        row_table: SparseRows,
        rows: Array,
        column_table: SparseRows,
        columns: Array,
        slots: Array,
        panel: Array,
        out: Array,
    ) -> None:
        scratch = simd.scratch(panel, 2 * SPARSE_LANES)
        for start in range(0, len(columns), SPARSE_LANES):
            items = columns[start : start + SPARSE_LANES]
            _fill_panel(column_table, items, slots, panel)
            simd.store(scratch, 0, simd.load(panel, 0, SPARSE_LANES))
            for lane in range(len(items)):
                simd.store(scratch, SPARSE_LANES, over_cells(column_table, items[lane], slots, panel)[1])
                scratch[lane] = scratch[SPARSE_LANES + lane]
            # Each column's sum with a row of zeros. A row's own cells replace their part of it.
            with_empty_row = simd.load(scratch, 0, SPARSE_LANES)
            for row in range(len(rows)):
                with_values, with_zeros = over_cells(row_table, rows[row], slots, panel)
                simd.store(out, row * out.shape[1] + start, with_values + (with_empty_row - with_zeros))
            for item in items:
                for at in range(column_table.starts[item], column_table.starts[item + 1]):
                    slots[column_table.features[at]] = 0

    return kernel(sum_sparse_terms)


def sparse_sums(
    term: Term, row_table: SparseRows, rows: Array, column_table: SparseRows, columns: Array, width: int
) -> Array:
    """Return what `dense_sums` would, for tables of `width` features, from the cells that are not zero."""
    fullest = int((column_table.starts[columns + 1] - column_table.starts[columns]).max())
    panel = simd.aligned_zeros((1 + min(width, SPARSE_LANES * fullest), SPARSE_LANES), float)
    out = np.empty((len(rows), _rounded_up(len(columns), SPARSE_LANES)))
    _sparse_kernel(term)(row_table, rows, column_table, columns, np.zeros(width, np.uint32), panel, out)
    return out[:, : len(columns)]


def _rounded_up(count: int, step: int) -> int:
    return count + -count % step
