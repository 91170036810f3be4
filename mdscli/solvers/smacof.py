"""SMACOF (de Leeuw & Mair 2009): one majorization loop, for any loss and any projection."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import Unfinished
from mdscli.models.findings import Findings
from mdscli.models.objective import Majorization, Objective
from mdscli.models.projections import Entry, Projection, Subspace
from mdscli.solvers.accelerators import BACKTRACK, Accelerator, Lbfgs, Momentum
from mdscli.solvers.base import Solver
from mdscli.solvers.candidates import shaken
from mdscli.solvers.fit import Fit, Run, Step, Watch, no_worse_than
from mdscli.solvers.search import CONVINCING_SHARE, MANY_PAIRS, Search
from mdscli.solvers.starting import readied
from mdscli.starts.choose import MEAN_FILLED
from mdscli.stress.laplacian import Demand

MAX_ITERATIONS = 1000
FEW_PAIRS = 5000  # Up to here an iteration costs next to nothing, so ten times as many are allowed.
TOLERANCE = 1e-8
MEMORY = 12
# Among few pairs, plain steps choose the minimum, which is then the published method's. They go on until
# they gain less than this share of Σw·disparity², or for this many iterations:
PLAIN_GAIN = 1e-6
PLAIN_ITERATIONS = 500
FLOAT32_RESOLUTION = 1e-8  # A gain of less than this share of the stress may be mere rounding.
MIN_STEP_LENGTH = 1e-3
SEARCHED_GAIN = 1e-5  # After a search among many pairs, a gain of this share of the stress is too small.
SAME_SOLUTION = 1e-4  # A start whose stress-1 is this near the least has reached the best solution.
# A model that search.py cannot fit adds its starts one by one, as many as vegan's metaMDS has.
FURTHER_STARTS = 20
MAX_SEARCHED_PAIRS = 50_000  # where the disparities are fitted; otherwise FEW_PAIRS
SEARCH_ITERATIONS = 3000  # No further start begins once the search has made this many.
UNANIMOUS = 8  # Nor does one begin if there have been this many, and all have reached the same solution.
SAME_MINIMUM = 1e-6  # Fits whose stress differs by less than this share have found the same minimum.
TRIAL_ITERATIONS = 300  # A further start that is still behind after this many is given up.
SHAKES = 20  # Where the starts disagree, the winner is shaken this many times,
SHAKING_ITERATIONS = 2000  # or until that has taken this many iterations.
SHAKEN_SHARES = (0.05, 0.35)  # the least and the most of its points that are scattered


class _Course(NamedTuple):
    """How one run of majorization begins, and when it gives up."""

    is_rough: bool = True  # whether the first disparities are the dissimilarities, as befits a raw start
    begins_plainly: bool = False
    rival_stress: float = math.inf  # A further start must beat this.
    least_share: float = 0.0  # A gain of less than this share of the first stress also shows convergence.


@dataclass(frozen=True)
class Smacof(Solver[Objective]):
    """Majorization. The published method takes only Guttman transforms, from only the starts asked for."""

    max_iter: int | None = None
    tolerance: float = TOLERANCE
    is_published: bool = False
    name = "smacof"
    reports_residuals = True

    def best_fit(self, objective: Objective, first: str | Array, count: int, run: Run) -> Fit:
        """Search among all starts at once where the model allows it, and finish only the best."""
        search = None if self.is_published else Search.for_objective(objective, run)
        if search is None:
            return self._after_shaking(objective, super().best_fit(objective, first, count, run), run)
        winner, lags = search.best_of(count)
        majorization = objective.majorization(Demand())
        least_share = (
            SEARCHED_GAIN if objective.pair_count > MANY_PAIRS and self.tolerance == TOLERANCE else 0
        )
        fit = self._majorize(majorization, winner, run, _Course(is_rough=False, least_share=least_share))
        run.minima += [_stress_1(fit) + lag for lag in lags]
        return fit

    def fit(self, objective: Objective, start_kind: str, run: Run) -> Fit:
        if self.is_published and start_kind == "classical":
            start_kind = MEAN_FILLED
        return super().fit(objective, start_kind, run)

    def improve(self, objective: Objective, start: Fit, run: Run) -> Fit:
        fit = self._fit_from(objective, start, run, _Course(begins_plainly=True))
        run.minima.append(_stress_1(fit))
        return fit

    def further_fits(self, objective: Objective, best: Fit, run: Run) -> Iterator[Fit]:
        if not self._adds_starts(objective):
            return
        last_step = run.step_count + SEARCH_ITERATIONS * run.spare_share
        least = best.stress
        kinds = ["random"] * math.floor(FURTHER_STARTS * run.spare_share)
        if objective.has_gaps:  # The result should be no worse than the published method's.
            kinds.insert(0, MEAN_FILLED)
        for kind in kinds:
            is_unanimous = len(run.minima) >= UNANIMOUS and _best_repeats(run) == len(run.minima)
            if run.step_count >= last_step or (is_unanimous and not objective.components.is_bundle):
                return
            start = Fit.from_start(objective.start(kind, run.rng))
            course = _Course(rival_stress=least) if kind == "random" else _Course(begins_plainly=True)
            fit = self._fit_from(objective, start, run, course)
            run.minima.append(_stress_1(fit))
            if _is_below(fit, least) or objective.components.is_bundle:
                least = min(least, fit.stress)
                yield fit

    def findings(self, objective: Objective, coordinates: Array, run: Run) -> Findings:
        """Count the starts, and those that reached the best solution. A bundle has no one best start."""
        if not run.minima or objective.components.is_bundle:
            return Findings()
        return Findings({"starts": len(run.minima), "best_repeats": _best_repeats(run)})

    def _adds_starts(self, objective: Objective) -> bool:
        most = MAX_SEARCHED_PAIRS if objective.model.transform.is_free else FEW_PAIRS
        return not self.is_published and objective.pair_count <= most and objective.is_worth_searching

    def _after_shaking(self, objective: Objective, best: Fit, run: Run) -> Fit:
        """Unless enough starts agree, scatter some of the winner's points and fit again, a few times."""
        if not self._adds_starts(objective) or objective.components.is_bundle or run.should_stop():
            return best
        if _best_repeats(run) >= CONVINCING_SHARE * len(run.minima):
            return best
        last_step = run.step_count + SHAKING_ITERATIONS * run.spare_share
        for share in run.rng.uniform(*SHAKEN_SHARES, math.floor(SHAKES * run.spare_share)):
            if run.step_count >= last_step or run.should_stop():
                break
            assert best.majorization is not None
            points = best.majorization.projection.coordinates(best.coordinates)
            start = Fit(shaken(points, np.array([share]), run.rng)[0], stages=(best.stages[0], "shake"))
            fit = self._fit_from(objective, start, run, _Course(rival_stress=best.stress))
            if _is_below(fit, best.stress):
                best = fit
        run.minima[np.argmin(run.minima)] = _stress_1(best)
        return best

    def _fit_from(self, objective: Objective, start: Fit, run: Run, course: _Course) -> Fit:
        start, beginning, _ = readied(objective, start, run)
        majorization = objective.majorization(Demand(self.is_published, self.max_iter or math.inf))
        projection = majorization.projection

        def fit_under(other: Projection) -> Array:
            unwatched = replace(run, watch=Watch())
            free = majorization._replace(projection=other)
            return self._majorize(free, beginning, unwatched, course).coordinates

        fits = []
        for state in projection.enter(Entry(beginning.coordinates, majorization.loss, run.rng, fit_under)):
            entered = replace(beginning, coordinates=state, stages=beginning.stages + projection.entry_stages)
            fits.append(self._majorize(majorization, entered, run, course))
            if run.should_stop():
                break
        best = min(fits, key=lambda fit: fit.stress)
        return no_worse_than(start, best, run) if objective.is_plain else best

    def _majorize(self, majorization: Majorization, start: Fit, run: Run, course: _Course) -> Fit:
        """A step is kept only if stress does not rise, and only a plain step can show convergence."""
        loss, projection, can_accelerate = majorization
        limit = self.max_iter or MAX_ITERATIONS * (10 if loss.pair_count <= FEW_PAIRS else 1)
        run.reserve_frames(start, limit + 1)
        descent = _Descent(majorization, start.coordinates, self.tolerance * loss.total, course)
        steps: list[Step] = []

        def note(iteration: int) -> None:
            error = math.sqrt(descent.stress / loss.total)
            frame = projection.coordinates(descent.state).copy
            steps.append(run.step("smacof", iteration, error, frame, loss.pair_count if iteration else 0))

        if not start.steps or not course.is_rough:
            note(0)
        run.observer.expect_result()
        waits_to_accelerate = can_accelerate and not self.is_published
        begins_plainly = course.begins_plainly and loss.pair_count <= FEW_PAIRS
        if waits_to_accelerate and not course.is_rough:
            waits_to_accelerate = False
            descent.accelerate()
        iteration = 0
        while iteration < limit and not descent.has_converged and not run.should_stop():
            try:
                gain = descent.step()
            except Unfinished:
                break
            iteration += 1
            note(iteration)
            run.observer.progress("smacof", iteration, limit)
            if iteration == TRIAL_ITERATIONS and descent.stress > course.rival_stress:
                break
            has_chosen = not begins_plainly or gain < PLAIN_GAIN * loss.total or iteration > PLAIN_ITERATIONS
            if waits_to_accelerate and has_chosen:
                waits_to_accelerate = False
                descent.accelerate()
        termination = run.termination("stress_tolerance" if descent.has_converged else "iteration_limit")
        fit = start.after("smacof", descent.state, steps, iteration, descent.stress, termination)
        return replace(fit, majorization=majorization)


def _is_below(fit: Fit, stress: float) -> bool:
    """Tell whether a fit has found a lower minimum. The same one, reached again, should replace nothing."""
    assert fit.majorization is not None
    return fit.stress < (1 - SAME_MINIMUM) * stress - TOLERANCE * fit.majorization.loss.total


def _best_repeats(run: Run) -> int:
    least = min(run.minima)
    return len([minimum for minimum in run.minima if minimum <= least + SAME_SOLUTION])


def _stress_1(fit: Fit) -> float:
    assert fit.majorization is not None
    return math.sqrt(fit.stress / fit.majorization.loss.total)


class _Descent:
    """The best state so far, and how the next step is to be made."""

    def __init__(self, majorization: Majorization, state: Array, least_gain: float, course: _Course) -> None:
        self._loss = majorization.loss
        self._projection = majorization.projection
        self._accelerator: Accelerator | None = None
        self._length = 1.0  # of the plain step, as a share of the Guttman transform
        self.has_converged = False
        self.state = state
        self.stress, self._gradient = self._evaluate_first(course.is_rough)
        self._least_gain = max(least_gain, course.least_share * self.stress)

    def _evaluate_first(self, is_rough: bool) -> tuple[float, Array]:
        points = self._projection.points(self.state)
        if not is_rough:
            with suppress(Unfinished):  # After a stop no step follows, and any stress will do.
                return self._loss.evaluate(points)
        return self._loss.evaluate_start(points)

    def accelerate(self) -> None:
        """Go on with bolder steps, until a plain one shows convergence again."""
        projection = self._projection
        if isinstance(projection, Subspace):
            self._accelerator = Lbfgs(projection.solve, MEMORY)
        else:
            self._accelerator = Momentum(projection)
        self.has_converged = False

    def step(self) -> float:
        """Try one step, and return how much it lowered the stress."""
        accelerator = self._accelerator
        is_bold = accelerator is not None and accelerator.streak > 0
        propose = accelerator.propose if accelerator else self._projection.advance
        trial = propose(self.state, self._length * self._gradient)
        stress, gradient = self._loss.evaluate(self._projection.points(trial))
        gain = self.stress - stress
        if gain >= 0:
            if accelerator:
                accelerator.accept(trial - self.state, gradient - self._gradient)
            self.state, self.stress, self._gradient = trial, stress, gradient
            self._length = 1.0
        if accelerator and is_bold:
            self._judge_bold_step(accelerator, gain)
        else:
            self._judge_plain_step(gain)
        return gain

    def _judge_bold_step(self, accelerator: Accelerator, gain: float) -> None:
        if not gain >= 0:
            accelerator.reject()
        elif gain <= self._least_gain / 10:
            accelerator.restart()

    def _judge_plain_step(self, gain: float) -> None:
        is_rounding = max(gain, self._least_gain) < FLOAT32_RESOLUTION * self.stress
        has_overshot = -gain > max(self._least_gain, 1e-12 * self.stress)  # as negative disparities can
        if is_rounding and self._loss.switch_to_float64():
            self.stress, self._gradient = self._loss.evaluate(self._projection.points(self.state))
        elif has_overshot and self._length > MIN_STEP_LENGTH:
            self._length /= BACKTRACK
        elif not gain >= self._least_gain or gain <= 0:
            self.has_converged = True
