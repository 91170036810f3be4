"""Fit a batch of layouts to binned dissimilarities, all in step, within one kernel.

An iteration is SMACOF's, with V's diagonal for V and with Nesterov's momentum.
"""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.models.transforms.base import Transform
from mdscli.native import simd
from mdscli.native.jit import inline, kernel, sized
from mdscli.native.simd import Vector
from mdscli.stress.bins import (
    WIDTH,
    Bins,
    Cone,
    Levels,
    LonePoints,
    Share,
    add_gradient,
    add_lone_terms,
    binned,
    clipped_squares,
    collect_distances,
    fit_mixtures,
    fit_rising,
    row,
    set_row,
)
from mdscli.stress.pair_list import PairList

LONG_STEP = 1.2  # Where V is a multiple of the identity, momentum is stable with steps of up to 4/3.
SAFE_STEP = 2 / 3  # Otherwise V can be up to twice its diagonal, as it is in an unfolding.
SHORT_STEP = 0.67  # On a share of the pairs, steps leave room for an item that has more than its part.
FIRST_REGRESSIONS = 3  # Mixtures, and the levels of a tie, are fitted by steps, and need a few to begin with.
SMOOTHING = 0.25  # This is the weight of the newest value in a running mean of stress.


class BinnedLoss(NamedTuple):
    """What all batches minimise."""

    bins: Bins
    cone: Cone
    total: float  # Σw·disparity²
    mobility: Array  # each item's step for a unit of gradient
    partners: float  # the least weight that any item has, in multiples of the heaviest pair's

    @classmethod
    def from_pairs(cls, pairs: PairList, size: int, bin_count: int, transform: Transform) -> "BinnedLoss":
        bins = binned(pairs, bin_count, transform.parts_ties)
        cone = Cone.from_basis(transform.basis(pairs, bins.targets), bins)
        if len(pairs) == size * (size - 1) // 2 and pairs.weights is None:
            mobility = np.full(size, LONG_STEP / size)
            partners = size - 1.0
        else:
            diagonal = np.sum([np.bincount(items, bins.weights, size) for items in pairs.ends.T], axis=0)
            mobility = SAFE_STEP / diagonal
            partners = float(diagonal.min() / (1 if bins.weights is None else bins.weights.max()))
        return cls(bins, cone, float(bins.masses @ bins.targets**2), mobility.astype(np.float32), partners)


class _Lanes(NamedTuple):
    """Arrays whose last axis has a lane for each layout."""

    points: Array  # [item, axis, lane]
    plain: Array  # where the last step would have ended without momentum
    gradient: Array
    stress: Array  # of the points, as a share of the total
    streak: Array  # the steps since the stress last rose
    gain: Array  # what a plain step would gain beyond the least that is worth a step
    levels: Levels


class Pace(NamedTuple):
    """How a batch descends."""

    stride: int  # An iteration visits one pair in so many, and the next one visits others.
    momentum: float  # the most that there may be, if the stride is above 1
    least_gain: float  # With a stride of 1, a layout rests once a step would gain less than this share,
    patience: float  # or once it would need this many such steps to catch up with the best of its batch.


@inline
def _regress(loss: BinnedLoss, share: Share, lanes: _Lanes, axes: Sized) -> Vector:
    """Fit the levels of the layouts that still move. Return the factor that gives them their total."""
    levels = lanes.levels
    unclipped = collect_distances(loss.bins, share, lanes.points, axes, levels)
    if len(loss.cone.basis):
        fit_mixtures(levels, loss.cone, loss.bins.masses)
    else:
        for lane in range(WIDTH):
            if lanes.gain[lane] > 0:
                fit_rising(levels, lane)
    return simd.sqrt(loss.total / share.stride / (unclipped + clipped_squares(levels)))


@inline
def _move(loss: BinnedLoss, lanes: _Lanes, axes: Sized, length: float, momentum: Vector) -> Vector:
    """Move the layouts that do not rest, and clear the gradient. Return what a plain step gains, at least."""
    is_moving = row(lanes.gain, 0) > 0
    gain = simd.full(momentum, 0)
    for item in range(len(loss.mobility)):
        for at in range(item * len(axes), (item + 1) * len(axes)):
            gradient = row(lanes.gradient, at)
            move = gradient * (loss.mobility[item] * length)
            gain += move * gradient
            plain = row(lanes.points, at) - move
            bold = plain + momentum * (plain - row(lanes.plain, at))
            set_row(lanes.points, at, simd.where(is_moving, bold, row(lanes.points, at)))
            set_row(lanes.plain, at, plain)
            set_row(lanes.gradient, at, simd.full(gradient, 0))
    return gain / loss.total


@inline
def _step(loss: BinnedLoss, lanes: _Lanes, axes: Sized, pace: Pace, stress: Vector) -> None:
    """Take a step from points that have this stress, and decide which layouts are to rest."""
    before = row(lanes.stress, 0)
    streak = row(lanes.streak, 0)
    is_moving = row(lanes.gain, 0) > 0
    if pace.stride > 1:  # Stress on a share of the pairs rises and falls by chance, so it is smoothed.
        stress = simd.where(streak > 0, before + SMOOTHING * (stress - before), stress)
        momentum = simd.minimum(streak / (streak + 3), pace.momentum)
        length = SHORT_STEP * pace.stride
    else:  # A layout whose stress has risen loses its momentum.
        streak = simd.where(stress <= before, streak, 0)
        momentum = streak / (streak + 3)
        length = 1.0
    gain = _move(loss, lanes, axes, length, momentum)
    stress = simd.where(is_moving, stress, before)
    if pace.stride == 1:
        lag = stress - simd.lane_min(stress)
        set_row(lanes.gain, 0, simd.where(is_moving, gain - pace.least_gain - lag / pace.patience, 0))
    set_row(lanes.stress, 0, stress)
    set_row(lanes.streak, 0, streak + 1)


@kernel
def _descend(loss: BinnedLoss, lanes: _Lanes, axes: Sized, pace: Pace, first: int, last: int) -> int:
    """Make the iterations from `first` up to `last`, and return the number of the next.

    Those with a number below zero only fit the levels.
    """
    for iteration in range(first, last):
        if not simd.any_lane(row(lanes.gain, 0) > 0):
            return iteration
        share = Share(pace.stride, iteration % pace.stride)
        scale = _regress(loss, share, lanes, axes)
        if iteration >= 0:
            stress = add_gradient(loss.bins, share, lanes.points, axes, lanes.levels, scale, lanes.gradient)
            _step(loss, lanes, axes, pace, stress * (pace.stride / loss.total))
    return last


@kernel
def _descend_alone(
    loss: BinnedLoss,
    lanes: _Lanes,
    wanderers: _Lanes,
    losses: Array,
    axes: Sized,
    pace: Pace,
    iterations: int,
) -> None:
    """Let each of the wanderers' points descend among those of `lanes`, which stay. Fill in `losses`."""
    lone = LonePoints(wanderers.points, wanderers.gradient, losses)
    scale = row(lanes.stress, 0)
    for _ in range(FIRST_REGRESSIONS):
        scale = _regress(loss, Share(1, 0), lanes, axes)
    for iteration in range(iterations):
        share = Share(pace.stride, iteration % pace.stride)
        add_lone_terms(loss.bins, share, lanes.points, axes, lanes.levels, scale, lone)
        _move(
            loss, wanderers, axes, SHORT_STEP * pace.stride, simd.full(scale, min(iteration, pace.momentum))
        )
    for item in range(len(losses)):
        set_row(losses, item, simd.full(scale, 0))
    add_lone_terms(loss.bins, Share(1, 0), lanes.points, axes, lanes.levels, scale, lone)


class Batch:
    """Up to WIDTH layouts on their way down."""

    def __init__(self, loss: BinnedLoss, layouts: Array, pace: Pace) -> None:
        count, size, dim = layouts.shape
        points, plain, gradient = simd.aligned_zeros((3, size, dim, WIDTH), np.float32)
        points[..., :count] = layouts.transpose(1, 2, 0)
        stress, streak, gain = np.zeros((3, WIDTH), np.float32)
        stress[:] = np.inf
        gain[:count] = np.inf
        self._loss = loss
        self._lanes = _Lanes(
            points, plain, gradient, stress, streak, gain, Levels.for_bins(loss.bins, loss.cone)
        )
        self._count = count
        self._axes = sized(dim)
        self._pace = pace
        is_iterative = len(loss.cone.basis) > 1 or (loss.bins.lows != loss.bins.highs).any()
        self.iteration = -FIRST_REGRESSIONS if is_iterative else 0

    @property
    def layouts(self) -> Array:
        """The coordinates, as [layout, item, axis]."""
        return self._lanes.points[..., : self._count].transpose(2, 0, 1).copy()

    @property
    def errors(self) -> Array:
        """Each layout's stress-1 on the bins, before its last step."""
        return np.sqrt(self._lanes.stress[: self._count], dtype=float)

    @property
    def is_moving(self) -> Array:
        """Whether each layout has yet to rest."""
        return self._lanes.gain[: self._count] > 0

    def descend(self, until: int) -> None:
        """Go on until so many iterations have been made in all, or every layout rests."""
        self.iteration = _descend(self._loss, self._lanes, self._axes, self._pace, self.iteration, until)

    def descend_alone(self, others: Array, iterations: int) -> Array:
        """Let each point descend by itself, among the fixed points of the layout `others`.

        Return its loss where it ends, as [layout, item].
        """
        fixed = Batch(self._loss, np.broadcast_to(others, (self._count, *others.shape)), self._pace)
        losses = simd.aligned_zeros((len(others), WIDTH), np.float32)
        _descend_alone(self._loss, fixed._lanes, self._lanes, losses, self._axes, self._pace, iterations)
        return losses.T[: self._count]
