"""Compiled loops that move one point at a time among others that stay fixed."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES

MAX_STEPS = 300
MAX_STRIDE = 1000.0  # in Guttman steps; it bounds a leap along a valley that is nearly flat
STRIDE_FACTOR = 4.0  # by which a stride shrinks after a failure, or grows where the stress curves down
TINY_SQUARE = 1e-30  # It keeps a point that lies on another from dividing by zero.


class Pulls(NamedTuple):
    """What the fixed points ask of some new ones. Rows are padded to whole vectors, with no weight."""

    axes: Array  # (dim, fixed)
    targets: Array  # (new, fixed)
    weights: Array  # (new, fixed), or one row for all
    weight_sums: Array  # (new,)
    each_axis: tuple[int, ...]  # `sized(dim)`


class Searches(NamedTuple):
    """Descents, each of one new point from one start. The kernel overwrites `points` and `stresses`."""

    rows: Array  # of the pulls
    points: Array  # (searches, dim)
    stresses: Array


class Workspace(NamedTuple):
    sums: Array  # (dim, LANES), of the type of the pulls
    trial: Array
    step: Array
    trial_step: Array


@inline
def _evaluate(pulls: Pulls, row: int, point: Array, sums: Array, step: Array) -> float:
    """Return the stress of one point, and write the step to its Guttman transform."""
    dim = len(pulls.each_axis)
    width = pulls.axes.shape[1]
    weights_start = min(row, len(pulls.weights) - 1) * width
    zero = simd.full(simd.load(sums, 0), 0)
    stress = zero
    for axis in range(dim):
        simd.store(sums, axis * LANES, zero)
    for start in range(0, width, LANES):
        square = simd.full(zero, TINY_SQUARE)
        for axis in range(dim):
            offset = simd.load(pulls.axes, axis * width + start) - point[axis]
            square = simd.multiply_add(offset, offset, square)
        inverse = simd.rsqrt(square)
        excess = square * inverse - simd.load(pulls.targets, row * width + start)
        pull = excess * simd.load(pulls.weights, weights_start + start)
        stress = simd.multiply_add(pull, excess, stress)
        pull = pull * inverse
        for axis in range(dim):
            offset = simd.load(pulls.axes, axis * width + start) - point[axis]
            simd.add_to(sums, axis * LANES, pull * offset)
    for axis in range(dim):
        step[axis] = simd.lane_sum(simd.load(sums, axis * LANES)) / pulls.weight_sums[row]
    return np.float64(simd.lane_sum(stress))


@kernel
def descend(pulls: Pulls, searches: Searches, room: Workspace, tolerance: float, rounding: float) -> None:
    """Take each search to its nearest minimum, in Guttman steps lengthened as by Barzilai and Borwein.

    A search ends when it would move by less than `tolerance`. A stress that rises by less than the share
    `rounding` has not risen.
    """
    dim = len(pulls.each_axis)
    sums, trial, step, trial_step = room
    for search in range(len(searches.rows)):
        row = searches.rows[search]
        point = searches.points[search]
        stress = _evaluate(pulls, row, point, sums, step)
        stride = 1.0
        for _ in range(MAX_STEPS):
            square = 0.0
            for axis in range(dim):
                square += step[axis] ** 2
                trial[axis] = point[axis] + stride * step[axis]
            if square * max(stride, STRIDE_FACTOR) ** 2 <= tolerance**2:
                break
            trial_stress = _evaluate(pulls, row, trial, sums, trial_step)
            if trial_stress > stress * (1 + rounding):
                if stride <= 1:  # A plain Guttman step fails only by rounding.
                    break
                stride = max(1.0, stride / STRIDE_FACTOR)
                continue
            curvature = 0.0
            for axis in range(dim):
                curvature += step[axis] * (step[axis] - trial_step[axis])
                point[axis] = trial[axis]
                step[axis] = trial_step[axis]
            stress = trial_stress
            stride = min(stride * (square / curvature if curvature > 0 else STRIDE_FACTOR), MAX_STRIDE)
        searches.stresses[search] = stress


@kernel
def add_by_cell(rows: Array, cell_of: Array, sums: Array) -> None:
    """Add each of the first columns of `rows` to the column of `sums` that `cell_of` names."""
    for row in range(len(rows)):
        for column in range(len(cell_of)):
            sums[row, cell_of[column]] += rows[row, column]
