"""Sparse stress (Ortmann, Klimenta and Brandes): exact terms for near pairs, and pivots for all the rest."""

from functools import cached_property

import numpy as np

from mdscli.data import Array
from mdscli.distances.components import Part
from mdscli.distances.metric import coordinate_type
from mdscli.distances.network import Network
from mdscli.distances.pivots import BINS, Pivots
from mdscli.distances.search import BATCH
from mdscli.distances.sweep import LINE, aligned_zeros
from mdscli.machine.jit import sized
from mdscli.machine.simd import LANES
from mdscli.machine.threads import run_together
from mdscli.solvers.sparse_pairs import VISIT, judge, move_sparse
from mdscli.solvers.terms import Terms
from mdscli.stress import Errors

SIBLINGS = 3  # drawn for each leaf
JUDGED_SQUARES = 256


def _edges(network: Network) -> tuple[Array, Array, Array]:
    tails = network.tails()
    once = tails < network.neighbours
    lengths = np.ones(once.sum(), np.float32) if network.lengths is None else network.lengths[once]
    return (
        np.column_stack([tails[once], network.neighbours[once]]),
        lengths,
        np.ones(len(lengths), np.float32),
    )


def _siblings(network: Network, pivot_share: float, rng: np.random.Generator) -> tuple[Array, Array, Array]:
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
    return (
        np.column_stack([leaves, others]).astype(np.uint32)[kept],
        lengths[kept],
        1 / (draws + pivot_share)[kept],
    )


class Sparse(Terms):
    exact = False

    def __init__(
        self, part: Part, pivots: Pivots, power: int, threads: int, rng: np.random.Generator | None = None
    ) -> None:
        """Given `rng`, leaves get terms with their siblings, which the published method lacks."""
        self.part, self.pivots, self.power, self.usable_threads = part, pivots, power, threads
        metric, squares = part.metric, pivots.targets.shape[1]
        self.visits, self.chunk = -(-pivots.count // VISIT), max(32, -(-squares // 64) * 2)
        self.tasks = 1 + -(-squares // self.chunk)
        self.threads = max(1, min(threads, self.tasks // 2))
        near = [(np.empty((0, 2), np.uint32), np.empty(0, np.float32), np.empty(0, np.float32))]
        if isinstance(metric, Network) and pivots.cut:
            near += [_edges(metric), *([_siblings(metric, pivots.count / metric.size, rng)] if rng else [])]
        ends, lengths, counts = map(np.concatenate, zip(*near, strict=True))
        self.longest = max(pivots.longest.max(), lengths.min() if len(lengths) else 0)
        # A long path's unit steps are as fine, beside its length, as a graph's few shortest edges.
        shortest = min(lengths.min(where=lengths > 0, initial=np.inf), metric.spacing()[0] / 30)
        self.real = coordinate_type(metric, shortest, self.longest)
        self._deal(ends, lengths, counts)
        self.count = metric.size * pivots.count + len(self.near[0])
        tables = pivots.counts.astype(self.real), pivots.bin_scales.astype(self.real)
        self.far = pivots.sources[: pivots.count], pivots.targets, *tables

    def _deal(self, ends: Array, lengths: Array, counts: Array) -> None:
        """Share the near terms among the visits, and within each among its tasks, keeping memory order."""
        chunks = ends // np.uint32(self.chunk * BATCH)
        tasks = np.resize(np.random.default_rng(0).integers(self.visits, size=4099) * self.tasks, len(ends))
        tasks += (chunks[:, 0] == chunks[:, 1]) * (chunks[:, 0] + 1)
        order = np.argsort(tasks.astype(np.min_scalar_type(self.visits * self.tasks)), kind="stable")
        self.starts = np.bincount(tasks + 1, minlength=self.visits * self.tasks + 1).cumsum()
        terms = np.column_stack([lengths, counts / np.where(lengths > 0, lengths, 1) ** self.power]).astype(
            self.real
        )
        self.near = ends.take(order, axis=0), terms.take(order, axis=0)

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        """The distances and weights between the pivots and a few squares of items."""
        pivots = self.pivots
        squares = pivots.targets[:, :: 1 + pivots.targets.shape[1] // 4].transpose(0, 2, 1, 3)
        d = squares.reshape(-1, squares.shape[2] * BATCH)[: pivots.count].astype(float)
        bins = np.minimum(d * pivots.bin_scales[:, None], BINS - 1).astype(int)
        return d, np.take_along_axis(pivots.counts, bins, axis=1) * (d > 0) / np.where(
            d > 0, d, 1
        ) ** self.power

    def rate_unit(self) -> float:
        """Few terms stand for much weight here, so they must cool further than all pairs would."""
        totals = self._sample[1].sum(axis=0)
        return min(super().rate_unit(), 150 / np.median(totals[totals > 0]) if totals.any() else np.inf)

    def weight_range(self) -> tuple[float, float]:
        farthest = (
            self.pivots.counts[:, -1]
            / np.where(self.pivots.longest > 0, self.pivots.longest, self.longest) ** self.power
        )
        some = np.concatenate([farthest, self._sample[1].ravel()])
        near = self.near[1][:, 1]
        return float(min(some[some > 0].min(), near.min(initial=np.inf))), float(
            max(some.max(), near.max(initial=0))
        )

    def strain(self, coordinates: Array, rate: float) -> float:
        """The squared relative errors of the near terms that take full steps at this rate."""
        ends, terms = (each[(self.near[1][:, 1] * rate > 1) & (self.near[1][:, 0] > 0)] for each in self.near)
        drawn = np.linalg.norm(coordinates[ends[:, 0]] - coordinates[ends[:, 1]], axis=1)
        return float(np.sum((drawn / terms[:, 0] - 1) ** 2))

    def rms_target(self) -> float:
        return (
            float(np.sqrt(np.mean(self._sample[0] ** 2, where=self._sample[0] > 0)))
            if self._sample[0].any()
            else 1.0
        )

    def load(self, coordinates: Array) -> Array:
        groups, (size, dim) = self.pivots.targets.shape[1] * BATCH // LANES, coordinates.shape
        state = aligned_zeros((groups, dim, LANES), self.real)
        padded = np.pad(coordinates.astype(self.real), [(0, groups * LANES - size), (0, 0)])
        state[:] = padded.reshape(groups, LANES, dim).transpose(0, 2, 1)
        return state

    def unload(self, state: Array) -> Array:
        return (
            state.transpose(1, 0, 2)
            .astype(float, order="C")
            .reshape(state.shape[1], -1)[:, : self.part.metric.size]
            .T
        )

    def move(self, state: Array, rate: float, visits: Array, long_move: float | None) -> bool:
        dim, longest = state.shape[1], np.zeros(self.tasks)
        places, counters = (
            np.empty((self.pivots.count, dim), self.real),
            np.zeros(2 * LINE + len(visits) * self.tasks, np.int64),
        )
        plan = visits, self.starts, self.chunk, places, counters, longest, self.threads
        before = state.copy() if long_move is not None and not len(self.near[0]) else state
        run_together(
            move_sparse, self.threads, state, self.near, self.far, plan, sized(dim), (self.power, float(rate))
        )
        return long_move is None or max(longest.max() ** 0.5, np.abs(state - before).max()) >= long_move

    def errors(self, coordinates: Array) -> Errors:
        """An estimate over all pairs, from sources that take no part in the fit."""
        pivots, totals = self.pivots, np.zeros(3)
        stride, axes = 1 + pivots.targets.shape[1] // JUDGED_SQUARES, sized(coordinates.shape[1])
        judge(
            self.load(coordinates),
            pivots.sources,
            pivots.count,
            pivots.targets,
            stride,
            axes,
            (self.power,),
            totals,
        )
        return Errors(*totals) * (stride * len(coordinates) / 2 / (len(pivots.sources) - pivots.count))
