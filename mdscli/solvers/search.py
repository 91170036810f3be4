"""Look for the lowest minimum of stress from many starts, for about the cost of one exact fit.

1. Every start descends with the dissimilarities in a few bins, seeing a share of the pairs at a time.
2. The best starts go on with larger shares, and end with all pairs in many bins.
3. Unless enough of them agree, two kinds of move are tried on the winner. *Relocating* lets each point look
   for a better hollow by itself, which frees an outlier that is caught on the wrong side. *Shaking* scatters
   many points and descends again, which undoes a fold. Both succeed far more often than a new start does.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from mdscli.data import Array
from mdscli.models.objective import Objective
from mdscli.native.threads import map_threads
from mdscli.solvers.candidates import (
    NEGLIGIBLE,
    Candidate,
    best_first,
    merged,
    relocated,
    scattered,
    shaken,
    winner,
)
from mdscli.solvers.fit import Fit, Run, Step
from mdscli.solvers.lockstep import Batch, BinnedLoss, Pace
from mdscli.starts.axes import unflattened
from mdscli.starts.choose import MEAN_FILLED, Start
from mdscli.stress.bins import WIDTH
from mdscli.stress.pair_list import PairList

STARTS = 3 * WIDTH  # vegan's metaMDS has 21.
FINALIST_SHARE = 1 / 3  # of the starts
FEW_BINS = 48  # These are enough to find the shape of a layout.
MANY_BINS = 2048  # These rank layouts as the exact stress would.

FEW_PAIRS = 3000  # An iteration over this many takes next to no time, so no share is smaller.
MANY_PAIRS = 50_000  # With more, a search is sparing. A ratio fit has none, since it would take far longer.
PAIRS_PER_CALL = 4_000_000  # A kernel call visits about this many, in a few hundredths of a second.
PAIRS_PER_THREAD = 10_000  # With fewer in an iteration, a batch is done before a thread has begun.

AGREEMENT = 3e-5  # Fits whose stress-1 differs by less are equally good.
CONVINCING_SHARE = 1 / 3  # If this share of the finalists' starts end equally well, nothing is shaken.
RARELY = 3  # A minimum that no more starts than this have reached is shaken again after one failure.
SHAKEN_SHARES = (0.1, 0.45)  # of the points, in the first and the last layout of a round
BOLD_SHARES = (0.1, 0.9)  # Few pairs leave time for bolder tries as well,
MAX_BOLD_BATCHES = 3  # and for more of them.
MAX_SHAKES = 5  # rounds
MAX_SPARING_SHAKES = 2
MAX_RELOCATIONS = 3  # rounds, before the shaking and after each shake that succeeds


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
CALM = Stage(iterations=12, partners=150, momentum=0.5)  # This stills the jitter that the momentum builds up.
WANDER = Stage(iterations=20, partners=70, momentum=0.7)
REFINE = Stage(iterations=150, is_fine=True, least_gain=3e-8)
REFINE_SPARINGLY = Stage(iterations=60, is_fine=True, least_gain=2e-7, patience=50.0)


@dataclass
class Search:
    objective: Objective
    pairs: PairList
    run: Run

    @classmethod
    def for_objective(cls, objective: Objective, run: Run) -> Self | None:
        """Return a search, or None unless the objective is one set of pairs among points that are free."""
        model = objective.model
        if objective.components.is_bundle or model.constraint.binds or model.constraint.has_own_axes:
            return None
        if objective.pair_count > MANY_PAIRS and not model.transform.is_free:
            return None
        pairs = objective.pair_list()
        return cls(objective, pairs, run) if pairs and model.transform.suits_bins(pairs) else None

    def best_of(self, count: int) -> tuple[Fit, list[float]]:
        """Search from at least `count` starts. Return the best layout, and how far each start ended above it.

        That is a difference in stress-1 on the bins, and is infinite for a start that was dropped.
        """
        starts = self._starts(max(count, WIDTH, math.floor(STARTS * self.run.spare_share)))
        self.run.observer.expect_result()
        if self._is_exact(starts[0]):  # No start can do better, and bins could only spoil this one.
            return self._as_fit(starts[0]), [0.0]
        finalists = self._finished(self._most_promising(starts))
        best = winner(finalists)
        rivals = [rival.error for rival in finalists if rival is not best for _ in range(rival.starts)]
        agreeing = best.starts + sum(error <= best.error + AGREEMENT for error in rivals)
        if agreeing < CONVINCING_SHARE * (best.starts + len(rivals)) and best.error**2 > NEGLIGIBLE:
            best = self._after_shaking(best, failures_allowed=2 if agreeing <= RARELY else 1)
        if self.run.should_stop() or best.error == math.inf:  # The starts cannot be compared.
            return self._as_fit(best), [0.0]
        lags = [0.0] * best.starts + [max(error - best.error, 0.0) for error in rivals]
        return self._as_fit(best), lags + [math.inf] * (len(starts) - len(lags))

    def _is_exact(self, start: Candidate) -> bool:
        """Tell whether a start's distances are the dissimilarities themselves."""
        return self.objective.scaled(start.coordinates).stress <= NEGLIGIBLE * self.pairs.target_squares

    def _most_promising(self, starts: list[Candidate]) -> list[Candidate]:
        """Untangle the starts, and choose those that go on. The first is not random, and always does."""
        if len(self.pairs) <= FEW_PAIRS:  # Choosing would take longer than finishing them all.
            return starts
        first, *others = self._descend(starts, UNTANGLE)
        distinct = merged([first, *best_first(others)])
        return distinct[: max(WIDTH, math.floor(FINALIST_SHARE * len(starts)))]

    def _as_fit(self, best: Candidate) -> Fit:
        fit = Fit(self.objective.components.centred(best.coordinates.astype(float)), stages=(best.origin,))
        return fit.after("search", fit.coordinates, best.steps) if best.error < math.inf else fit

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

    def _pace(self, stage: Stage) -> Pace:
        return Pace(self._stride(stage), stage.momentum, stage.least_gain, stage.patience)

    def _finished(self, candidates: list[Candidate]) -> list[Candidate]:
        """Bring candidates to rest."""
        candidates = self._descend(candidates, SETTLE)
        if not self.run.should_stop() and self._stride(CALM) > 1:
            candidates = self._descend(candidates, CALM)
        return self._refined(merged(candidates))

    def _refined(self, candidates: list[Candidate]) -> list[Candidate]:
        return self._descend(candidates, REFINE_SPARINGLY if len(self.pairs) > MANY_PAIRS else REFINE)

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
        shares = self._shaken_shares()
        best = self._after_relocating(best)
        for _ in range(math.floor(rounds * self.run.spare_share)):
            rivals = self._finished(best.variants(shaken(best.coordinates, shares, self.run.rng)))
            if better := self._better(best, rivals):
                best = self._after_relocating(better)
            elif self.run.should_stop() or (failures_allowed := failures_allowed - 1) == 0:
                break
        return best

    def _shaken_shares(self) -> Array:
        """Return a share for each layout of a round. Fewer points have fewer minima, and need fewer tries."""
        if len(self.pairs) > FEW_PAIRS:
            return np.linspace(*SHAKEN_SHARES, WIDTH)
        batches = min(max(self._size // WIDTH, 1), MAX_BOLD_BATCHES)
        return np.linspace(*BOLD_SHARES, batches * WIDTH)

    def _after_relocating(self, best: Candidate) -> Candidate:
        """Move single points to other hollows of the stress, for as long as that lowers it."""
        for _ in range(MAX_RELOCATIONS):
            if self.run.should_stop():
                break
            places = scattered(best.coordinates, WIDTH, self.run.rng)
            places[0] = best.coordinates
            batch = Batch(self._fine_loss, places, self._pace(WANDER))
            losses = batch.descend_alone(best.coordinates, WANDER.iterations)
            layouts = relocated(best.coordinates, batch.layouts, losses - losses[0])
            rivals = self._refined(best.variants(layouts))
            if not (better := self._better(best, rivals)):
                break
            best = better
        return best

    def _better(self, best: Candidate, rivals: list[Candidate]) -> Candidate | None:
        """Return the best of the rivals that were made of a layout, if it is better than that."""
        if self.run.should_stop() or not rivals:
            return None
        rival = best_first(rivals)[0]
        return rival._replace(starts=best.starts) if rival.error < best.error - AGREEMENT else None

    def _descend(self, candidates: list[Candidate], stage: Stage) -> list[Candidate]:
        """Bring candidates down, a batch at a time. After a stop, they come back as they are."""
        if self.run.should_stop():
            return candidates
        loss = self._fine_loss if stage.is_fine else self._rough_loss
        pace = self._pace(stage)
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
        batch = Batch(loss, np.array([member.coordinates for member in members]), pace)
        courses = [list(member.steps) for member in members]
        iterations_per_call = max(1, PAIRS_PER_CALL * pace.stride // len(self.pairs))
        while batch.iteration < iterations and batch.is_moving.any() and not self.run.should_stop():
            if self.run.watch.trace:
                self._trace_iteration(batch, courses, len(self.pairs) // pace.stride)
            else:
                batch.descend(min(batch.iteration + iterations_per_call, iterations))
        layouts = batch.layouts
        # A stop can come before the first step, and extreme weights could overflow float32.
        errors = np.where(np.isfinite(layouts).all(axis=(1, 2)), batch.errors, np.inf).tolist()
        return [
            Candidate(layout, member.origin, member.starts, error, tuple(course))
            if math.isfinite(error)
            else member
            for member, layout, error, course in zip(members, layouts, errors, courses, strict=True)
        ]

    def _trace_iteration(self, batch: Batch, courses: list[list[Step]], pair_count: int) -> None:
        """Make one iteration, and add it to the course of each layout that it moves."""
        moving = np.flatnonzero(batch.is_moving)
        before = batch.layouts
        batch.descend(batch.iteration + 1)
        if batch.iteration > 0:
            for lane in moving:
                course = courses[lane]
                course.append(
                    self.run.step("search", len(course), batch.errors[lane], before[lane].copy, pair_count)
                )
