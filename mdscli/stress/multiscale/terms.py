"""Multiscale stress: random terms that estimate each item's whole row of stress, without bias.

An item has far terms with a few hundred sources, which are a fair sample of all items, and near terms with
partners at every smaller scale. Each pass draws some afresh, so the fit cannot come to suit any of them.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.pivots import transpose_squares
from mdscli.dissimilarities.search import BATCH
from mdscli.dissimilarities.sweeps import TOLERANCE
from mdscli.errors import Unfinished
from mdscli.native.jit import sized
from mdscli.native.simd import aligned_zeros
from mdscli.native.threads import new_counters, run_together
from mdscli.observer import Observer
from mdscli.stress.multiscale.kernels import (
    BLOCKS_PER_SQUARE,
    CLAIMS,
    JOSTLED,
    SOURCES,
    VISIT,
    VISITS_PER_DRAW,
    WORST,
    Draw,
    FarTerms,
    NearTerms,
    Tasks,
    move_items,
    sum_errors,
)
from mdscli.stress.multiscale.supply import Supply
from mdscli.stress.sparse.lanes import from_lanes, in_lanes, lane_type
from mdscli.stress.sums import StressSums
from mdscli.stress.terms import State, Terms

RANKING_SQUARES = 256  # The terms of about this many squares of items are enough to rank layouts.
MAX_TOTAL_STEP = 150  # The total step is no greater at the rate unit.
# Far terms stand for so many pairs that their noise would tear a tree's twigs apart. So near terms weigh more
# while the total step is above this, in proportion, up to the given factor.
CALM_STEP, MAX_EMPHASIS = 5, 4
# Past this size, where far terms outweigh a short edge by more than this, twigs would have no time to settle.
# So the emphasis is greater and lasts longer, in proportion, up to the given factor.
BALANCED_SIZE, BALANCED_WEIGHT, MAX_IMBALANCE = 80_000, 200, 5
NOISE_SHARE = 0.25  # SGD's steps add about this share of a term's stress times its step size.
LOOSE_REUSE = 2  # Loose items take many more passes, so each draw serves this many times as long.
TABLE_REUSE = 4  # In a table, near terms cost far more to find than far ones, so they serve so much longer.
MIN_CHUNK = 16  # A thread takes at least this many blocks at a time,
CHUNKS_PER_THREAD = 8  # and about this many chunks in a visit, so that none waits long for the last.


class Misfit(NamedTuple):
    """How a layout fits the terms of one draw."""

    sums: StressSums
    jostling: float  # about the stress that the noise of SGD's steps adds, at some rate
    worst_strain: float  # the greatest relative error of any term


class MultiscaleTerms(Terms):
    """The terms of one component, which change from pass to pass."""

    is_exact = False

    def __init__(
        self,
        group: ComponentGroup,
        power: int,
        pivots: int,
        rng: np.random.Generator,
        threads: int,
        observer: Observer,
        reuse: int = 1,
    ) -> None:
        """Each pass has about `pivots` far sources. See `EveryScale` for `reuse`."""
        self.group = group
        self.power = power
        self.pivots = pivots
        self.threads = threads
        self.reuse = reuse
        is_table = group.distances.edges() is None
        self.is_loose = is_table or power == 0  # whether no heavy edges hold the items in place
        near_life = reuse * (TABLE_REUSE if is_table else 1)
        self._supply = Supply(group.distances, power, near_life, int(rng.integers(2**63)), threads, observer)
        self._draw = self._supply.draw(0)
        self._draw_number = 0
        self._next_visit = 0  # in the present draw
        self._uses = 0  # of the present draw
        self._is_renewed = True
        self.visit_count = math.ceil(pivots / VISIT)
        terms_per_draw = SOURCES + self._draw.near.targets.shape[1]
        self.pair_count = group.size * terms_per_draw * self.visit_count // VISITS_PER_DRAW
        # A pass goes through this many draws, which share the weight of all pairs among them.
        self._draws_per_pass = self.visit_count / VISITS_PER_DRAW
        self._keep_for_ranking()
        self.longest = float(self._ranking.far.targets.max())
        self.shortest = float(group.distances.near_distances().min())
        self._dtype = lane_type(group.distances, self.shortest, self.longest)

    def _keep_for_ranking(self) -> None:
        """Copy the first terms of evenly spaced items, so that all layouts are measured on the same."""
        near, far, power, _ = self._draw
        squares = np.arange(0, self._supply.squares, 1 + self._supply.squares // RANKING_SQUARES)
        self._ranking_blocks = (squares[:, None] * BLOCKS_PER_SQUARE + np.arange(BLOCKS_PER_SQUARE)).ravel()
        self._ranking_size = np.minimum(BATCH, self.group.size - squares * BATCH).sum()
        self._ranking = Draw(
            NearTerms(*(field[self._ranking_blocks] for field in near)),
            FarTerms(far.targets.take(squares, axis=1), far.sources.copy(), far.pairs.copy()),
            power,
        )

    @contextmanager
    def pivot_rows(self) -> Iterator[Array]:
        """Lend the distances from one batch of sources, a row for each. A copy would be a fit's peak."""
        squares = self._draw.far.targets[0]
        transpose_squares(squares)
        try:
            yield squares.reshape(-1, BATCH)[: self.group.size].T
        finally:
            transpose_squares(squares)

    def sharpen(self, tolerance: float) -> None:
        """Find later draws' distances to within about this share of the shortest."""
        self._supply.sharpen(self.reuse * min(tolerance, TOLERANCE), after=self._draw_number)

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """Keep the present terms for all passes inside, which then need no searches."""
        self._is_renewed = False
        try:
            yield
        finally:
            self._is_renewed = True

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        """The targets and weights of the far terms of a few squares, as [square, source, item]."""
        near, far, power, _ = self._ranking
        few = slice(None, None, 1 + far.targets.shape[1] // 16)
        d = far.targets[0, few].astype(float)
        capped = np.maximum(d, near.radii.reshape(-1, 1, BATCH)[few])
        return d, np.where(d > 0, far.pairs[0, :, None] / np.where(d > 0, capped, 1) ** power, 0)

    @cached_property
    def _far_weight(self) -> float:
        """The sum of the weights of a typical item's far terms."""
        totals = self._sample[1].sum(axis=1) * len(self._draw.far.sources)
        return float(np.median(totals[totals > 0])) if totals.any() else 1.0

    @cached_property
    def _imbalance(self) -> float:
        in_short_edges = self._far_weight * self.group.distances.spacing.nearest**self.power
        imbalance = min(self.group.size / BALANCED_SIZE, in_short_edges / BALANCED_WEIGHT)
        return float(np.clip(imbalance, 1, MAX_IMBALANCE))

    def rate_for(self, total_step: float) -> float:
        """Return the rate at which the step sizes of a typical item's far terms have this sum in a pass."""
        return total_step / self._far_weight

    def rate_unit(self) -> float:
        """Few terms stand for much weight here, so they must cool further than all pairs would."""
        return min(super().rate_unit(), self.rate_for(MAX_TOTAL_STEP))

    def weight_range(self) -> tuple[float, float]:
        least = float(self._ranking.far.pairs.min()) / self._draws_per_pass / self.longest**self.power
        heaviest_pair = 1 / self.shortest**self.power
        return least, max(least, heaviest_pair, float(self._sample[1].max()))

    def rms_target(self) -> float:
        d = self._sample[0]
        return math.sqrt(np.mean(d**2, where=d > 0)) if d.any() else 1.0

    def _in_lanes(self, columns: Array) -> Array:
        return in_lanes(columns, self._supply.squares * BLOCKS_PER_SQUARE, self._dtype)

    def to_state(self, coordinates: Array, movable: Array | None = None) -> State:
        points = self._in_lanes(coordinates)
        states = aligned_zeros((2, *points.shape), self._dtype)
        states[0] = points
        held = None
        if movable is not None:
            held = self._in_lanes(np.broadcast_to(~movable[:, None], coordinates.shape))
        return State(states, coordinates.shape[1], held)

    def from_state(self, state: State) -> Array:
        return from_lanes(state.values[0], self.group.size)

    def sgd_pass(self, state: State, rate: float, visits: Array, long_move: float | None) -> bool:
        """Any pass may draw a term that moves an item far, so the fit never counts as settled."""
        left = len(visits)  # Which they are does not matter, since all terms are random.
        with suppress(Unfinished):
            while left:
                if self._next_visit == VISITS_PER_DRAW:
                    self._start_over(rate)
                count = min(left, VISITS_PER_DRAW - self._next_visit)
                self._visit(state, rate, count)
                left -= count
        return True

    def _start_over(self, rate: float) -> None:
        """A hot layout forgets each draw within a pass, so only a cool one gains much from fresh terms."""
        self._uses += 1
        is_hot = rate > self.rate_for(CALM_STEP)
        life = (self.reuse if is_hot else 1) * (LOOSE_REUSE if self.is_loose else 1)
        if self._is_renewed and self._uses >= life:
            self.renew()
        self._next_visit = 0

    def renew(self) -> None:
        """Take the next draw. This raises `Unfinished` if the run must stop."""
        self._draw = self._supply.draw(self._draw_number + 1)
        self._draw_number += 1
        self._uses = 0

    def _visit(self, state: State, rate: float, visits: int) -> None:
        states = state.values
        is_searching = self._is_renewed and self._supply.works_ahead
        free_threads = self.threads // 2 if is_searching else self.threads
        chunks = int(np.clip(states.shape[1] // MIN_CHUNK, 1, CHUNKS_PER_THREAD * free_threads))
        threads = min(free_threads, chunks)
        tasks = Tasks(self._next_visit, visits, chunks, threads, new_counters(CLAIMS + visits * chunks))
        is_held = states[0, :0] if state.held is None else state.held
        emphasis = max(1.0, self._imbalance * float(min(rate / self.rate_for(CALM_STEP), MAX_EMPHASIS)))
        draw = self._draw._replace(near_emphasis=emphasis)
        rate = float(rate / self._draws_per_pass)
        run_together(move_items, threads, states, is_held, draw, tasks, sized(state.dim), rate)
        if visits % 2:
            states[0] = states[1]
        self._next_visit += visits

    def _measure(self, coordinates: Array, draw: Draw, blocks: Array, rate: float) -> Misfit:
        totals = np.zeros(WORST + 1)
        axes = sized(coordinates.shape[1])
        sum_errors(
            self._in_lanes(coordinates), blocks, draw, axes, float(rate / self._draws_per_pass), totals
        )
        totals[:WORST] /= 2  # Every pair is in two rows.
        return Misfit(StressSums(*totals[:JOSTLED]), NOISE_SHARE * totals[JOSTLED], totals[WORST])

    def _ranking_sums(self, coordinates: Array, near_emphasis: float) -> StressSums:
        draw = self._ranking._replace(near_emphasis=near_emphasis)
        sums = self._measure(coordinates, draw, self._ranking_blocks, rate=0).sums
        return sums * (self.group.size / self._ranking_size)

    def stress_sums(self, coordinates: Array) -> StressSums:
        """Estimate the sums over all pairs, from the same terms in every call."""
        return self._ranking_sums(coordinates, near_emphasis=1.0)

    def rough_sums(self, coordinates: Array) -> StressSums:
        """Sum only the far terms. Until the very end, a few very short edges would outweigh the shape."""
        return self._ranking_sums(coordinates, near_emphasis=0.0)

    def misfit(self, coordinates: Array, rate: float = 0) -> Misfit:
        """Measure the present terms of every item, which miss no fault however local it is."""
        return self._measure(coordinates, self._draw, np.arange(len(self._draw.near.radii)), rate)
