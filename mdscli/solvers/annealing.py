"""The SGD loop, for any terms, any rates and any constraint."""

import math

import numpy as np

from mdscli.data import Array
from mdscli.models.pairs import PairObjective
from mdscli.schedules import Rates
from mdscli.solvers.fit import Fit, Run, Step

PAIRS_PER_CALL = 400_000_000  # These take about a fifth of a second, so a stop request is soon seen.
# A whole pass would undo a projection, so a constraint gets its turn this many times in each.
PROJECTIONS_PER_PASS = 8
FEW_PROJECTIONS = 3  # These do in a short pass over sparse terms, if the constraint only nudges items.


class _Annealing:
    """One layout under SGD, with the steps that are noted of it."""

    def __init__(self, objective: PairObjective, start: Fit, run: Run, stage: str, share: float) -> None:
        self.objective = objective
        self.terms = objective.terms
        self.constraint = objective.model.constraint
        self.run = run
        self.stage = stage
        self.visits = max(1, round(share * self.terms.visit_count))  # in each pass
        self.pairs = self.terms.pair_count * self.visits // self.terms.visit_count
        pairs_per_call = min(PAIRS_PER_CALL, run.watch.record_every or PAIRS_PER_CALL)
        self.is_projected = not self.constraint.holds_whole_points
        needs_many = self.terms.is_exact or self.constraint.can_reshape
        projections = PROJECTIONS_PER_PASS if needs_many else FEW_PROJECTIONS
        min_calls = projections if self.is_projected else 1
        wanted_calls = math.ceil(max(self.pairs / pairs_per_call, min_calls * share))
        self.calls = min(wanted_calls, self.visits)  # into which each pass is cut
        self.movable = self.constraint.movable
        self.state = self.terms.to_state(start.coordinates, self.movable)
        self.steps: list[Step] = []
        self._queue = np.empty(0, int)  # Passes over a share of the pairs take their turns from one shuffle.

    def coordinates(self) -> Array:
        coordinates = self.terms.from_state(self.state)
        # The state has been projected already, but may have rounded the coordinates that are held.
        return self.constraint.project(coordinates) if self.constraint.only_holds else coordinates

    def note(self, iteration: float, rate: float, pairs: int) -> None:
        """Add a step to the history. Its error is measured only if somebody will read it."""
        error = math.nan
        if self.run.watch.trace:
            sums = self.terms.stress_sums(self.coordinates())
            error = (sums if self.constraint.binds else sums.at_best_scale()).normalized
        self.steps.append(self.run.step(self.stage, iteration, error, self.coordinates, pairs, rate))

    def make_pass(self, number: int, rate: float, long_move: float | None) -> bool:
        """Make pass `number`, counted from 1. Return False only if no move was as long as `long_move`."""
        while len(self._queue) < self.visits:
            self._queue = np.concatenate([self._queue, self.run.rng.permutation(self.terms.visit_count)])
        notes_each_call = self.run.watch.record_every is not None
        is_moving = False
        for call in range(self.calls):
            visits = self._queue[call * self.visits // self.calls : (call + 1) * self.visits // self.calls]
            is_moving |= self.terms.sgd_pass(self.state, rate, visits, long_move)
            if self.is_projected:
                projected = self.constraint.project(self.terms.from_state(self.state))
                self.state = self.terms.to_state(projected, self.movable)
            if self.run.should_stop():
                break
            if notes_each_call and call + 1 < self.calls:
                self.note(number - 1 + (call + 1) / self.calls, rate, self.pairs // self.calls)
        self._queue = self._queue[self.visits :]
        self.note(number, rate, self.pairs // self.calls if notes_each_call else self.pairs)
        return is_moving


def anneal(
    objective: PairObjective, start: Fit, rates: Array | Rates, run: Run, stage: str, share: float = 1
) -> Fit:
    """At each rate in turn, update `share` of the pairs. A stop never leaves the fit worse than `start`."""
    if run.should_stop() and start.steps:
        return start
    keeps_best = isinstance(rates, Rates) and rates.keeps_best
    long_move = None
    if isinstance(rates, Rates) and rates.settled_move is not None:
        long_move = rates.settled_move * objective.terms.group.distances.spacing.step

    def rough_stress(coordinates: Array) -> float:
        return objective.rough_sums(coordinates).stress

    annealing = _Annealing(objective, start, run, stage, share)
    run.reserve_frames(start, len(rates) * annealing.calls + 1)
    if not start.steps:
        annealing.note(0, math.nan, 0)
    best = None
    least = math.inf
    for passes, rate in enumerate(rates, 1):
        is_moving = annealing.make_pass(passes, rate, long_move)
        if keeps_best and (stress := rough_stress(current := annealing.coordinates())) < least:
            best, least = current, stress
        run.observer.expect_result()
        run.observer.progress(stage, passes, len(rates))
        if run.should_stop() or not is_moving:
            break
    coordinates = annealing.coordinates() if best is None else best
    if not objective.model.constraint.binds:
        coordinates = objective.components.centred(coordinates)
    if run.should_stop():  # The rates may still have been high.
        coordinates = min(coordinates, start.coordinates, key=rough_stress)
    termination = run.termination("iteration_limit" if is_moving else "movement_tolerance")
    return start.after(stage, coordinates, annealing.steps, passes, termination=termination)


def settled(objective: PairObjective, fit: Fit) -> Fit:
    """Return the fit with its stress. If there is no constraint, it is centred and at its best scale."""
    return fit.at(objective.settled(fit.coordinates))
