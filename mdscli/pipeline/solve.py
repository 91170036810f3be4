"""The second step of the pipeline: fit each group from each start, and set the components side by side."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import Unfinished
from mdscli.models.findings import Findings, Residuals
from mdscli.models.objective import Objective
from mdscli.pipeline.arranging import arrange
from mdscli.pipeline.plan import Plan
from mdscli.pipeline.problem import RESIDUALS_COST, TRANSFORM_COST, Problem, is_brief
from mdscli.solvers.base import Shortcut
from mdscli.solvers.fit import Fit, Run, Watch
from mdscli.stress.sums import StressSums, SummarySums

FULLY_SEARCHED_GROUPS = 4  # Among more groups than this, the smaller ones share the spare work of so many.
MAX_LISTED_PAIRS = 100_000  # in the table for a Shepard diagram
ALWAYS_LISTED_PAIRS = 5000  # Listing so few takes no time.


class GroupSolution(NamedTuple):
    """One group's layout, with all that had to be measured while its distances were at hand."""

    fit: Fit  # Its coordinates and frames are in multiples of the unit, before components are packed.
    seconds: float = 0.0
    sums: SummarySums | None = None
    model_sums: StressSums | None = None  # against the disparities
    residuals: Residuals | None = None
    findings: Findings = Findings()


@dataclass(frozen=True, eq=False)
class Solution:
    groups: list[GroupSolution]
    coordinates: Array  # of every point, before the shifts
    shifts: Array  # These set the components side by side.


def solve(problem: Problem) -> Solution:
    """Fit the groups one at a time, so that only one group's distances are in memory."""
    plan = problem.plan
    given = None if plan.starts.given is None else problem.merging.from_input(plan.starts.given)
    coordinates = np.zeros((problem.merging.size, plan.model.dim))
    solutions = []
    for number, group in enumerate(problem.groups):
        start = None if given is None else problem.start_of(number, given[group.members])
        solution = _solve_group(problem, number, start)
        coordinates[group.members] = solution.fit.coordinates
        solutions.append(solution)
    shifts, has_reshaped = arrange(problem, coordinates)
    if has_reshaped:  # What was measured of the groups no longer holds.
        solutions = [solution._replace(sums=None, model_sums=None, residuals=None) for solution in solutions]
    return Solution(solutions, coordinates, shifts)


def _solve_group(problem: Problem, number: int, given: Array | None) -> GroupSolution:
    plan = problem.plan
    observer = problem.observer
    is_largest = number == 0
    run = Run(
        np.random.default_rng([plan.seed, number]),
        observer,
        watch=plan.watch if is_largest else Watch(),
        spare_share=1.0 if is_largest else min(1.0, FULLY_SEARCHED_GROUPS / len(problem.groups)),
    )
    try:
        if shortcut := problem.shortcut(number, run):
            return _measured_shortcut(problem, number, shortcut, time.perf_counter() - run.began)
        objective = problem.objective(number)
    except Unfinished:
        observer.expect_result()
        return _rough_solution(problem, number, given)

    run = replace(run, began=time.perf_counter())  # Finding the distances is no part of the fit.
    fit = _best_fit(objective, plan, given, run)
    observer.expect_result()
    constraint = objective.model.constraint
    may_turn = given is None and not constraint.fixes_axes  # The user's own orientation is worth keeping.
    estimate = objective.estimate(fit.coordinates, fit.majorization, may_turn)
    seconds = time.perf_counter() - run.began

    findings = estimate.findings
    model_sums = None
    if fit.majorization and fit.iterations:  # This serves if the run has no time to measure more.
        model_sums = StressSums(targets=fit.majorization.loss.total, stress=fit.stress)
    residuals = None
    if plan.solver.reports_residuals and (measured := _residuals(problem, objective, estimate.points)):
        residuals, more = measured
        model_sums = residuals.sums
        findings |= more
    if is_largest:
        findings |= plan.solver.findings(objective, estimate.coordinates, run)
    sums = objective.summary_sums(estimate.points) if problem.can_sum(objective) else None

    steps = tuple(
        step if step.frame is None else step._replace(frame=step.frame * estimate.scale + constraint.origin)
        for step in fit.steps
    )
    fit = replace(fit, coordinates=estimate.coordinates + constraint.origin, steps=steps, majorization=None)
    return GroupSolution(fit, seconds, sums, model_sums, residuals, findings)


def _rough_solution(problem: Problem, number: int, given: Array | None) -> GroupSolution:
    """Return a permitted layout for a group whose distances were not found before the run stopped."""
    start, constraint = problem.fallback(number, given)
    placed = constraint.enforce(constraint.place(start.coordinates))
    return GroupSolution(Fit(placed * constraint.enlargement + constraint.origin, stages=(start.stage,)))


def _measured_shortcut(problem: Problem, number: int, shortcut: Shortcut, seconds: float) -> GroupSolution:
    """Measure a finished layout over all its pairs, unless it came with an estimate or the run is stopped."""
    fit, findings, sums = shortcut
    residuals = None
    if sums is None:
        with suppress(Unfinished):
            objective = problem.objective(number)
            sums = objective.summary_sums(fit.coordinates)
            residuals, _ = _residuals(problem, objective, fit.coordinates) or (None, None)
    return GroupSolution(fit, seconds, sums, residuals=residuals, findings=findings)


def _best_fit(objective: Objective, plan: Plan, given: Array | None, run: Run) -> Fit:
    """Have the solver fit from all its starts, unless nothing can move."""
    constraint = objective.model.constraint
    is_all_held = constraint.is_free is not None and not constraint.is_free.any()
    if objective.is_flat or is_all_held:
        origin = np.zeros((objective.components.size, objective.model.dim))
        return Fit(constraint.place(origin), termination="closed_form")

    first = plan.starts.first if given is None else given
    return plan.solver.best_fit(objective, first, plan.starts.total, run)


def pair_stride(problem: Problem) -> int:
    """Return n if every n-th pair is to be listed, or 0 if nobody needs them and it would take time."""
    plan = problem.plan
    is_wanted = plan.watch.trace or plan.model.transform.is_free or problem.pair_count <= ALWAYS_LISTED_PAIRS
    return -(-problem.pair_count // MAX_LISTED_PAIRS) if is_wanted else 0


def _residuals(problem: Problem, objective: Objective, points: Array) -> tuple[Residuals, Findings] | None:
    cost = TRANSFORM_COST if problem.plan.model.lists_pairs else RESIDUALS_COST
    with suppress(Unfinished), problem.observer.uninterruptible(is_brief(cost * problem.pair_count)):
        return objective.residuals(points, pair_stride(problem))
    return None
