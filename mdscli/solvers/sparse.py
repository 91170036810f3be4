"""Sparse stress (Ortmann, Klimenta and Brandes): exact terms for near pairs, and pivots for all the rest."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import coordinate_type
from mdscli.distances.components import ComponentGroup
from mdscli.distances.graph import GraphDistances
from mdscli.distances.pivots import BINS, Pivots, build_pivots
from mdscli.distances.search import BATCH
from mdscli.native.jit import sized
from mdscli.native.simd import LANES, aligned_zeros
from mdscli.native.threads import LINE, run_together
from mdscli.observer import Observer
from mdscli.solvers.sparse_pairs import VISIT, judge, move_sparse
from mdscli.solvers.terms import Terms
from mdscli.stress.sums import StressSums

SIBLINGS = 3  # drawn for each leaf
JUDGED_SQUARES = 256


def _edges(network: GraphDistances) -> tuple[Array, Array, Array]:
    """Near terms: their ends, their lengths, and how many pairs each stands for."""
    tails = network.tails()
    once = tails < network.neighbours
    lengths = np.ones(once.sum(), np.float32) if network.lengths is None else network.lengths[once]
    ends = np.column_stack([tails[once], network.neighbours[once]])
    return ends, lengths, np.ones(len(lengths), np.float32)


def _siblings(
    network: GraphDistances, pivot_share: float, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The leaves of one vertex are alike to every pivot, and would pile up. A few pairs fan them out."""
    degrees = np.diff(network.starts).astype(int)
    leaves = np.repeat(np.flatnonzero(degrees == 1), SIBLINGS)
    stems = network.starts[leaves]
    parents = network.neighbours[stems]
    branches = network.starts[parents] + rng.integers(degrees[parents])
    others = network.neighbours[branches]
    lengths = (
        np.full(len(leaves), 2.0)
        if network.lengths is None
        else network.lengths[stems] + network.lengths[branches]
    )
    draws = SIBLINGS / degrees[parents] * np.where(degrees[others] == 1, 2, 1)
    kept = others != leaves
    ends = np.column_stack([leaves, others]).astype(np.uint32)
    return ends[kept], lengths[kept], 1 / (draws + pivot_share)[kept]


def _weights(counts: Array, lengths: Array, power: int) -> Array:
    return counts / np.where(lengths > 0, lengths, 1) ** power


class Sparse(Terms):
    exact = False

    def __init__(
        self,
        part: ComponentGroup,
        pivots: Pivots,
        power: int,
        threads: int,
        rng: np.random.Generator | None = None,
    ) -> None:
        """Given `rng`, leaves get terms with their siblings, which the published method lacks."""
        self.part, self.pivots, self.power, self.threads = part, pivots, power, threads
        metric, squares = part.distances, pivots.targets.shape[1]
        self.visits, self.chunk = math.ceil(pivots.count / VISIT), max(32, 2 * math.ceil(squares / 64))
        self.tasks = 1 + math.ceil(squares / self.chunk)
        near = [(np.empty((0, 2), np.uint32), np.empty(0, np.float32), np.empty(0, np.float32))]
        if isinstance(metric, GraphDistances) and pivots.cut:
            near += [_edges(metric), *([_siblings(metric, pivots.count / metric.size, rng)] if rng else [])]
        ends, lengths, counts = map(np.concatenate, zip(*near, strict=True))
        self.longest = max(pivots.longest.max(), lengths.min() if len(lengths) else 0)
        # A long path's unit steps are as fine, beside its length, as a graph's few shortest edges.
        shortest = min(lengths.min(where=lengths > 0, initial=np.inf), metric.spacing.nearest / 30)
        self.real = coordinate_type(metric, shortest, self.longest)
        self._deal(ends, lengths, counts)
        self.count = metric.size * pivots.count + len(self.near[0])
        tables = pivots.counts.astype(self.real), pivots.bin_scales.astype(self.real)
        self.far = pivots.sources[: pivots.count], pivots.targets, *tables

    @classmethod
    def of(
        cls,
        part: ComponentGroup,
        count: int,
        power: int,
        by_region: bool,
        siblings: bool,
        rng: np.random.Generator,
        threads: int,
        observer: Observer,
    ) -> Self:
        pivots = build_pivots(
            part.distances, count, by_region, rng, threads, observer, apart_from_edges=power > 0
        )
        return cls(part, pivots, power, threads, rng if siblings else None)

    def _deal(self, ends: Array, lengths: Array, counts: Array) -> None:
        """Share the near terms among the visits, and within each among its tasks, keeping memory order."""
        chunks = ends // np.uint32(self.chunk * BATCH)
        tasks = np.resize(np.random.default_rng(0).integers(self.visits, size=4099) * self.tasks, len(ends))
        tasks += (chunks[:, 0] == chunks[:, 1]) * (chunks[:, 0] + 1)
        order = np.argsort(tasks.astype(np.min_scalar_type(self.visits * self.tasks)), kind="stable")
        self.starts = np.bincount(tasks + 1, minlength=self.visits * self.tasks + 1).cumsum()
        terms = np.column_stack([lengths, _weights(counts, lengths, self.power)]).astype(self.real)
        self.near = ends.take(order, axis=0), terms.take(order, axis=0)

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        """The distances and weights between the pivots and a few squares of items."""
        pivots = self.pivots
        squares = pivots.targets[:, :: 1 + pivots.targets.shape[1] // 4].transpose(0, 2, 1, 3)
        d = squares.reshape(-1, squares.shape[2] * BATCH)[: pivots.count].astype(float)
        bins = np.minimum(d * pivots.bin_scales[:, None], BINS - 1).astype(int)
        return d, _weights(np.take_along_axis(pivots.counts, bins, axis=1) * (d > 0), d, self.power)

    def rate_unit(self) -> float:
        """Few terms stand for much weight here, so they must cool further than all pairs would."""
        totals = self._sample[1].sum(axis=0)
        return min(super().rate_unit(), 150 / np.median(totals[totals > 0]) if totals.any() else np.inf)

    @cached_property
    def _weight_range(self) -> tuple[float, float]:
        longest = np.where(self.pivots.longest > 0, self.pivots.longest, self.longest)
        far = np.concatenate([self.pivots.counts[:, -1] / longest**self.power, self._sample[1].ravel()])
        near = self.near[1][:, 1]
        least = min(far[far > 0].min(), near.min(initial=np.inf))
        return float(least), float(max(far.max(), near.max(initial=0)))

    def weight_range(self) -> tuple[float, float]:
        return self._weight_range

    def strain(self, coordinates: Array, rate: float) -> float:
        """The squared relative errors of the near terms that take full steps at this rate."""
        ends, (lengths, weights) = self.near[0], self.near[1].T
        tight = (weights * rate > 1) & (lengths > 0)
        ends, lengths = ends[tight], lengths[tight]
        drawn = np.linalg.norm(coordinates[ends[:, 0]] - coordinates[ends[:, 1]], axis=1)
        return float(np.sum((drawn / lengths - 1) ** 2))

    def rms_target(self) -> float:
        d = self._sample[0]
        return math.sqrt(np.mean(d**2, where=d > 0)) if d.any() else 1.0

    def load(self, coordinates: Array) -> Array:
        groups, (size, dim) = self.pivots.targets.shape[1] * BATCH // LANES, coordinates.shape
        state = aligned_zeros((groups, dim, LANES), self.real)
        padded = np.pad(coordinates.astype(self.real), [(0, groups * LANES - size), (0, 0)])
        state[:] = padded.reshape(groups, LANES, dim).transpose(0, 2, 1)
        return state

    def unload(self, state: Array) -> Array:
        axes = state.transpose(1, 0, 2).astype(float, order="C").reshape(state.shape[1], -1)
        return axes[:, : self.part.distances.size].T

    def move(self, state: Array, rate: float, visits: Array, long_move: float | None) -> bool:
        dim, longest = state.shape[1], np.zeros(self.tasks)
        threads = max(1, min(self.threads, self.tasks // 2))
        places = np.empty((self.pivots.count, dim), self.real)
        counters = np.zeros(2 * LINE + len(visits) * self.tasks, np.int64)
        plan = visits, self.starts, self.chunk, places, counters, longest, threads
        # The kernel notes only the near terms' moves. With no such terms, the net move stands in.
        before = None if long_move is None or len(self.near[0]) else state.copy()
        settings = self.power, float(rate)
        run_together(move_sparse, threads, state, self.near, self.far, plan, sized(dim), settings)
        moved = longest.max() ** 0.5 if before is None else np.abs(state - before).max()
        return long_move is None or moved >= long_move

    def errors(self, coordinates: Array) -> StressSums:
        """An estimate over all pairs, from sources that take no part in the fit."""
        pivots, state, totals = self.pivots, self.load(coordinates), np.zeros(3)
        stride, axes = 1 + pivots.targets.shape[1] // JUDGED_SQUARES, sized(coordinates.shape[1])
        judge(state, pivots.sources, pivots.count, pivots.targets, stride, axes, (self.power,), totals)
        return StressSums(*totals) * (stride * len(coordinates) / 2 / (len(pivots.sources) - pivots.count))
