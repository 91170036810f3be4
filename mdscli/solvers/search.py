"""Look for the lowest minimum of stress from many starts, for less than the cost of one exact fit.

Every start descends with the dissimilarities in a few bins, and each iteration sees only a share of the
pairs. The best starts go on with larger shares, and end with all pairs in many bins. Unless enough of them
agree, the winner is then shaken: some of its points are scattered, and it comes down again. That finds a
lower minimum far more often than a new start does.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from mdscli.data import Array
from mdscli.models.losses import TransformedLoss
from mdscli.models.objective import Objective
from mdscli.models.pairs import PairObjective
from mdscli.native.threads import map_threads
from mdscli.solvers.fit import Fit, Run, Step
from mdscli.solvers.lockstep import Batch, BinnedLoss, Pace
from mdscli.starts.axes import unflattened
from mdscli.starts.choose import MEAN_FILLED, Start
from mdscli.stress.bins import WIDTH
from mdscli.stress.pair_list import PairList

STARTS = 3 * WIDTH  # vegan's metaMDS has 21.
MANY_PAIRS = 50_000  # With more, a search is sparing. A ratio fit has none, since it would take far longer.
FEW_PAIRS = 3000  # An iteration over this many takes next to no time, so no share is smaller.
PAIRS_PER_CALL = 4_000_000  # A kernel call visits about this many, in a few hundredths of a second.
PAIRS_PER_THREAD = 10_000  # With fewer in an iteration, a batch is done before a thread has begun.
FINALIST_SHARE = 1 / 3  # of the starts, unless the pairs are few
SAME_LAYOUT = 0.01  # Layouts agree if no point's distance from the centre differs by this share of the size.
AGREEMENT = 3e-5  # Fits whose stress-1 differs by less are equally good.
NEGLIGIBLE = 1e-6  # The search cannot resolve a smaller difference in the square of stress-1.
CONVINCING_SHARE = 1 / 3  # If this share of the finalists' starts end equally well, nothing is shaken.
SHAKEN_SHARES = np.linspace(0.1, 0.45, WIDTH)  # of the points, in each layout of a round
SHAKEN_SHARES_OF_FEW = np.linspace(0.1, 0.9, 3 * WIDTH)  # Few pairs leave time for bolder tries as well.
SCATTER = 1.5  # Shaken points spread this much wider than the layout, so that some come back from outside.
MAX_SHAKES = 5  # rounds
MAX_SPARING_SHAKES = 2
RARELY = (
    3  # A minimum that no more starts than this have reached gets a second round, even if the first fails.
)
FEW_BINS = 48
MANY_BINS = 2048


class Stage(NamedTuple):
    """One descent. `lockstep.Pace` explains the last three fields."""

    iterations: int
    partners: float = math.inf  # An iteration visits about this many of each item's pairs.
    is_fine: bool = False  # whether it has MANY_BINS or FEW_BINS
    momentum: float = 0.0
    least_gain: float = 1e-6
    patience: float = 2000.0


UNTANGLE = Stage(iterations=60, partners=20, momentum=0.8)
SETTLE = Stage(iterations=100, partners=70, momentum=0.93)  # The slowest changes of shape need such momentum.
CALM = Stage(
    iterations=12, partners=150, momentum=0.5
)  # This stills the jitter that the momentum has built up.
REFINE = Stage(iterations=150, is_fine=True, least_gain=3e-8)
REFINE_SPARINGLY = Stage(iterations=60, is_fine=True, least_gain=2e-7, patience=50.0)


@dataclass(frozen=True)
class Candidate:
    """A layout, with the starts that have led to it."""

    coordinates: Array
    origin: str  # the kind of its first start
    starts: int = 1
    error: float = math.inf  # stress-1 on the bins of its last descent
    steps: tuple[Step, ...] = ()  # These are kept only if the run is traced.


@dataclass
class Search:
    objective: PairObjective
    pairs: PairList
    run: Run

    @classmethod
    def for_objective(cls, objective: Objective, run: Run) -> Self | None:
        """Return a search, or None unless the objective is one set of pairs among points that are free."""
        if not isinstance(objective, PairObjective) or objective.components.is_bundle:
            return None
        model = objective.model
        if model.constraint.binds or model.constraint.has_own_axes:
            return None
        if isinstance(objective.loss, TransformedLoss):
            pairs = objective.loss.pairs
        elif objective.pair_count <= MANY_PAIRS:
            with run.observer.uninterruptible():
                pairs = PairList.from_terms(objective.dense_terms, objective.threads, run.observer, False)
        else:
            return None
        return cls(objective, pairs, run) if model.transform.suits_bins(pairs) else None

    def best_of(self, count: int) -> tuple[Fit, list[float]]:
        """Search from at least `count` starts. Return the best layout, and how far each start ended above it.

        That is a difference in stress-1 on the bins, and is infinite for a start that was dropped.
        """
        starts = self._starts(max(count, WIDTH, math.floor(STARTS * self.run.spare_share)))
        self.run.observer.expect_result()
        first, *others = self._descend(starts, UNTANGLE)
        finalists = _merged(
            [first, *sorted(others, key=_error)]
        )  # The first is not random, and always goes on.
        if len(self.pairs) > FEW_PAIRS:
            finalists = finalists[: max(WIDTH, math.floor(FINALIST_SHARE * len(starts)))]
        finalists = self._finished(finalists)
        best = _winner(finalists)
        rivals = [rival.error for rival in finalists if rival is not best for _ in range(rival.starts)]
        agreeing = best.starts + sum(error <= best.error + AGREEMENT for error in rivals)
        if agreeing < CONVINCING_SHARE * (best.starts + len(rivals)) and best.error**2 > NEGLIGIBLE:
            best = self._after_shaking(best, failures_allowed=2 if agreeing <= RARELY else 1)
        fit = Fit(self.objective.components.centred(best.coordinates.astype(float)), stages=(best.origin,))
        if best.error < math.inf:
            fit = fit.after("search", fit.coordinates, best.steps)
        if self.run.should_stop() or best.error == math.inf:  # The starts cannot be compared.
            return fit, [0.0]
        lags = [0.0] * best.starts + [max(error - best.error, 0.0) for error in rivals]
        return fit, lags + [math.inf] * (len(starts) - len(lags))

    @property
    def _size(self) -> int:
        return self.objective.components.size

    @cached_property
    def _rough_loss(self) -> BinnedLoss:
        return BinnedLoss.from_pairs(self.pairs, self._size, FEW_BINS, self.objective.model.transform)

    @cached_property
    def _fine_loss(self) -> BinnedLoss:
        return BinnedLoss.from_pairs(self.pairs, self._size, MANY_BINS, self.objective.model.transform)

    def _stride(self, stage: Stage) -> int:
        """Return an odd number, since the pairs of a tie come in a pattern whose period is a power of two."""
        partners = stage.partners * max(1, self.objective.model.dim / 2)
        return math.floor(min(self._rough_loss.partners / partners, len(self.pairs) / FEW_PAIRS)) | 1

    def _finished(self, candidates: list[Candidate]) -> list[Candidate]:
        """Bring candidates to rest."""
        candidates = self._descend(candidates, SETTLE)
        if not self.run.should_stop() and self._stride(CALM) > 1:
            candidates = self._descend(candidates, CALM)
        return self._descend(
            _merged(candidates), REFINE_SPARINGLY if len(self.pairs) > MANY_PAIRS else REFINE
        )

    def _starts(self, count: int) -> list[Candidate]:
        objective = self.objective
        rng = self.run.rng
        if len(self.pairs) > MANY_PAIRS:
            kinds = ["pivot"]  # This is classical scaling on a sample of the rows.
        else:
            kinds = ["classical", MEAN_FILLED] if objective.has_gaps else ["classical"]
        starts = []
        for kind in kinds:
            coordinates, stage = objective.start(kind, rng)
            filled = unflattened(objective.components, coordinates, rng)
            starts.append(
                Start(objective.scaled(coordinates if filled is None else filled).coordinates, stage)
            )
        spread = starts[0].coordinates.std()
        for _ in range(count - len(starts)):
            coordinates, stage = objective.start("random", rng)
            starts.append(Start(coordinates * spread, stage))
        return [Candidate(*start) for start in starts]

    def _after_shaking(self, best: Candidate, failures_allowed: int) -> Candidate:
        """Shake a layout until so many rounds have found nothing better, or the work is spent."""
        rounds = MAX_SHAKES if len(self.pairs) <= MANY_PAIRS else MAX_SPARING_SHAKES
        for _ in range(math.floor(rounds * self.run.spare_share)):
            rival = min(self._finished(self._shaken(best)), key=_error)
            if self.run.should_stop():
                break
            if rival.error < best.error - AGREEMENT:
                best = replace(rival, starts=best.starts)
            elif (failures_allowed := failures_allowed - 1) == 0:
                break
        return best

    def _shaken(self, candidate: Candidate) -> list[Candidate]:
        rng = self.run.rng
        points = self.objective.components.centred(candidate.coordinates)
        shares = SHAKEN_SHARES if len(self.pairs) > FEW_PAIRS else SHAKEN_SHARES_OF_FEW
        is_moved = rng.random((len(shares), self._size, 1)) < shares[:, None, None]
        scattered = rng.standard_normal((len(shares), *points.shape)) * SCATTER * points.std()
        return [replace(candidate, coordinates=layout) for layout in np.where(is_moved, scattered, points)]

    def _descend(self, candidates: list[Candidate], stage: Stage) -> list[Candidate]:
        """Bring candidates down, a batch at a time. After a stop, they come back as they are."""
        if self.run.should_stop():
            return candidates
        loss = self._fine_loss if stage.is_fine else self._rough_loss
        pace = Pace(self._stride(stage), stage.momentum, stage.least_gain, stage.patience)
        batches = [candidates[first : first + WIDTH] for first in range(0, len(candidates), WIDTH)]
        is_worth_sharing = len(batches) > 1 and len(self.pairs) >= PAIRS_PER_THREAD * pace.stride
        descend = partial(self._descend_together, loss=loss, pace=pace, iterations=stage.iterations)
        results: list[Candidate] = []
        for finished in map_threads(descend, batches, self.objective.threads if is_worth_sharing else 1):
            results += finished
            self.run.observer.progress("search", len(results), len(candidates))
        return results

    def _descend_together(
        self, members: list[Candidate], loss: BinnedLoss, pace: Pace, iterations: int
    ) -> list[Candidate]:
        run = self.run
        pair_count = len(self.pairs) // pace.stride
        iterations_per_call = 1 if run.watch.trace else max(1, PAIRS_PER_CALL // pair_count)
        batch = Batch(loss, np.array([member.coordinates for member in members]), pace)
        courses = [list(member.steps) for member in members]
        while batch.iteration < iterations and not run.should_stop():
            moving = np.flatnonzero(batch.is_moving)
            if not len(moving):
                break
            before = batch.layouts
            batch.descend(min(batch.iteration + iterations_per_call, iterations))
            if run.watch.trace and batch.iteration > 0:
                for lane in moving:
                    course = courses[lane]
                    course.append(
                        run.step("search", len(course), batch.errors[lane], before[lane].copy, pair_count)
                    )
        results = []
        for member, layout, error, course in zip(members, batch.layouts, batch.errors, courses, strict=True):
            # A stop can come before the first step, and extreme weights could overflow float32.
            is_sound = np.isfinite(error) and np.isfinite(layout).all()
            results.append(
                Candidate(layout, member.origin, member.starts, error, tuple(course)) if is_sound else member
            )
        return results


def _error(candidate: Candidate) -> float:
    return candidate.error


def _winner(finalists: list[Candidate]) -> Candidate:
    """Return the best, or the first if that is as good.

    Many layouts can keep an order perfectly, and the classical start leads to one that is true to scale.
    """
    best = min(finalists, key=_error)
    return finalists[0] if finalists[0].error ** 2 <= best.error**2 + NEGLIGIBLE else best


def _merged(candidates: list[Candidate]) -> list[Candidate]:
    """Let the first of any layouts that agree stand for them all, however they are turned."""
    layouts = np.array([candidate.coordinates for candidate in candidates])
    radii = np.linalg.norm(layouts - layouts.mean(axis=1, keepdims=True), axis=2)
    tolerance = SAME_LAYOUT * radii.mean()
    is_left = np.ones(len(candidates), bool)
    starts = np.array([candidate.starts for candidate in candidates])
    kept = []
    for number, candidate in enumerate(candidates):
        if is_left[number]:
            agrees = is_left & (np.abs(radii - radii[number]).max(axis=1) <= tolerance)
            kept.append(replace(candidate, starts=int(starts[agrees].sum())))
            is_left &= ~agrees
    return kept
