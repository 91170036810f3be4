"""Sparse stress (Ortmann, Klimenta and Brandes): exact terms for near pairs, and pivots for all the rest."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.pivots import BINS, Pivots
from mdscli.dissimilarities.search import BATCH
from mdscli.native.jit import sized
from mdscli.native.simd import LANES
from mdscli.native.threads import new_counters, run_together
from mdscli.stress.dense.kernels import Update
from mdscli.stress.sparse.kernels import (
    CLAIMS,
    VISIT,
    FarTerms,
    NearTerms,
    Tasks,
    held_out_stress,
    move_sparse,
)
from mdscli.stress.sparse.lanes import from_lanes, in_lanes, lane_type
from mdscli.stress.sums import StressSums
from mdscli.stress.terms import State, Terms

HELD_OUT_SQUARES = 256  # Their items are enough to rank layouts.
MAX_TOTAL_STEP = 150  # An item's step sizes in one pass sum to no more at the rate unit.
MIN_CHUNK, MAX_CHUNKS = (
    32,
    32,
)  # A thread takes at least so many squares at a time, of at most so many chunks.
PATTERN = 4099  # Edges are dealt to the visits in a random pattern that repeats after this prime.


class NearPairs(NamedTuple):
    ends: Array
    lengths: Array


def _near_pairs(group: ComponentGroup, pivots: Pivots) -> NearPairs:
    """Return each edge once, unless the pivots' terms stand for the edges too."""
    edges = group.distances.edges()
    if edges is None or not pivots.left_out:
        return NearPairs(np.empty((0, 2), np.uint32), np.empty(0, np.float32))
    tails = edges.tails()
    once = tails < edges.neighbours
    lengths = np.ones(once.sum(), np.float32) if edges.lengths is None else edges.lengths[once]
    return NearPairs(np.column_stack([tails[once], edges.neighbours[once]]), lengths)


def _weights(counts: Array | int, lengths: Array, power: int) -> Array:
    return counts / np.where(lengths > 0, lengths, 1) ** power


class SparseTerms(Terms):
    """The edges of one component, and each item's pairs with a few pivots."""

    is_exact = False

    def __init__(self, group: ComponentGroup, pivots: Pivots, power: int, threads: int) -> None:
        near = _near_pairs(group, pivots)
        self.group = group
        self.pivots = pivots
        self.power = power
        self.threads = threads
        self.visit_count = math.ceil(pivots.count / VISIT)
        self.pair_count = group.size * pivots.count + len(near.lengths)
        self.longest = max(pivots.longest.max(), near.lengths.min() if len(near.lengths) else 0)
        shortest_edge = near.lengths.min(where=near.lengths > 0, initial=np.inf)
        self._dtype = lane_type(group.distances, shortest_edge, self.longest)
        self._squares = pivots.targets.shape[1]
        self._chunk = max(MIN_CHUNK, 2 * math.ceil(self._squares / (2 * MAX_CHUNKS)))
        self._task_count = 1 + math.ceil(self._squares / self._chunk)
        self._near = self._share_out(near)
        self._far = FarTerms(
            pivots.sources[: pivots.count],
            pivots.targets,
            pivots.counts.astype(self._dtype),
            pivots.bin_scales.astype(self._dtype),
        )

    def _share_out(self, near: NearPairs) -> NearTerms:
        """Share the near terms among the visits, and within each among its tasks, keeping memory order."""
        chunks = near.ends // np.uint32(self._chunk * BATCH)
        visits = np.resize(np.random.default_rng(0).integers(self.visit_count, size=PATTERN), len(chunks))
        tasks = visits * self._task_count + np.where(chunks[:, 0] == chunks[:, 1], chunks[:, 0] + 1, 0)
        total = self.visit_count * self._task_count
        order = np.argsort(tasks.astype(np.min_scalar_type(total)), kind="stable")
        starts = np.bincount(tasks + 1, minlength=total + 1).cumsum()
        weights = _weights(1, near.lengths, self.power)
        values = np.column_stack([near.lengths, weights]).astype(self._dtype)
        return NearTerms(near.ends.take(order, axis=0), values.take(order, axis=0), starts)

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        """The distances and weights between the pivots and a few squares of items."""
        pivots = self.pivots
        squares = pivots.targets[:, :: 1 + self._squares // 4].transpose(0, 2, 1, 3)
        d = squares.reshape(-1, squares.shape[2] * BATCH)[: pivots.count].astype(float)
        bins = np.minimum(d * pivots.bin_scales[:, None], BINS - 1).astype(int)
        counts = np.where(d > 0, np.take_along_axis(pivots.counts, bins, axis=1), 0)
        return d, _weights(counts, d, self.power)

    def rate_unit(self) -> float:
        """Few terms stand for much weight here, so they must cool further than all pairs would."""
        totals = self._sample[1].sum(axis=0)
        if not totals.any():
            return super().rate_unit()
        return min(super().rate_unit(), MAX_TOTAL_STEP / np.median(totals[totals > 0]))

    @cached_property
    def _weight_range(self) -> tuple[float, float]:
        longest = np.where(self.pivots.longest > 0, self.pivots.longest, self.longest)
        far = np.concatenate([self.pivots.counts[:, -1] / longest**self.power, self._sample[1].ravel()])
        near = self._near.values[:, 1]
        least = min(far[far > 0].min(), near.min(initial=np.inf))
        return float(least), float(max(far.max(), near.max(initial=0)))

    def weight_range(self) -> tuple[float, float]:
        return self._weight_range

    def rms_target(self) -> float:
        d = self._sample[0]
        return math.sqrt(np.mean(d**2, where=d > 0)) if d.any() else 1.0

    def _in_lanes(self, columns: Array) -> Array:
        return in_lanes(columns, self._squares * BATCH // LANES, self._dtype)

    def to_state(self, coordinates: Array, movable: Array | None = None) -> State:
        held = None
        if movable is not None:
            held = np.flatnonzero(self._in_lanes(np.broadcast_to(~movable[:, None], coordinates.shape)))
        return State(self._in_lanes(coordinates), coordinates.shape[1], held)

    def from_state(self, state: State) -> Array:
        return from_lanes(state.values, self.group.size)

    def sgd_pass(self, state: State, rate: float, visits: Array, long_move: float | None) -> bool:
        values, _, held = state
        if held is None and (long_move is None or len(self._near.ends)):
            longest_move = self._visit(state, rate, visits)
            return long_move is None or longest_move >= long_move
        # The kernel notes only the near terms' moves, and moves every item. So the net move stands in.
        before = values.copy()
        if held is None:
            self._visit(state, rate, visits)
        else:
            for visit in visits[:, None]:
                self._visit(state, rate, visit)
                values.flat[held] = before.flat[held]
        return long_move is None or np.abs(values - before).max() >= long_move

    def _visit(self, state: State, rate: float, visits: Array) -> float:
        """Update the terms of some visits, and return the longest move of a near term."""
        threads = max(1, min(self.threads, self._task_count // 2))
        tasks = Tasks(
            visits,
            self._chunk,
            threads,
            pivot_points=np.empty((self.pivots.count, state.dim), self._dtype),
            counters=new_counters(CLAIMS + len(visits) * self._task_count),
            longest_moves=np.zeros(self._task_count),
        )
        update = Update(self.power, float(rate))
        run_together(
            move_sparse, threads, state.values, self._near, self._far, tasks, sized(state.dim), update
        )
        return math.sqrt(tasks.longest_moves.max())

    def stress_sums(self, coordinates: Array) -> StressSums:
        """Estimate the sums over all pairs, from sources that take no part in the fit."""
        pivots = self.pivots
        stride = 1 + self._squares // HELD_OUT_SQUARES
        axes = sized(coordinates.shape[1])
        totals = np.zeros(3)
        state = self._in_lanes(coordinates)
        held_out_stress(state, pivots.sources, pivots.count, pivots.targets, stride, axes, self.power, totals)
        held_out = len(pivots.sources) - pivots.count
        return StressSums(*totals) * (stride * len(coordinates) / 2 / held_out)
