"""The last step of the pipeline: from a solution to the one Layout, with its figures."""

import logging
import math
from collections.abc import Sequence

import numpy as np

from mdscli.data import Array, Frames, Graph, Input, Layout, ModelInput, RectangularTable, Summary
from mdscli.models.degeneracy import degeneracy
from mdscli.models.findings import Findings, Residuals, ShepardPairs
from mdscli.pipeline.history import frame_stack, iteration_table, step_table
from mdscli.pipeline.problem import Problem
from mdscli.pipeline.solve import Solution, pair_stride
from mdscli.solvers.fit import Fit
from mdscli.stress.sums import StressSums, percentages

log = logging.getLogger("mdscli")
CONVERGED = ("stress_tolerance", "movement_tolerance", "closed_form")


def report(problem: Problem, solution: Solution) -> Layout:
    """Return the layout in the input's order and units, with its summary and its tables."""
    source = problem.source
    plan = problem.plan
    constraint = plan.model.constraint
    coordinates = constraint.restore(problem.merging.to_input(solution.coordinates + solution.shifts))
    # The history is that of the largest group.
    lead = solution.groups[0].fit if solution.groups else Fit(coordinates, termination="closed_form")
    figures = problem.figures(coordinates, [group.sums for group in solution.groups])
    if problem.fits_disparities and solution.groups:
        figures["stress_1"] = stress_1([group.model_sums for group in solution.groups])

    findings = Findings(tables={"iterations": iteration_table(lead.steps, is_estimated=problem.pivots > 0)})
    findings |= _residual_findings(problem, [group.residuals for group in solution.groups], figures)
    for group in reversed(solution.groups):  # The largest has the last word.
        findings |= group.findings
    findings |= constraint.findings(coordinates)
    if "warning" in findings.summary:
        log.warning("%s: %s", source.name, findings.summary["warning"])
    return Layout(
        ids=source.ids,
        name=source.name,
        nodes=source.nodes,
        coordinates=coordinates,
        attributes=_joined_attributes(source.attributes, findings.attributes),
        summary=_run_summary(problem, solution, lead) | figures | plan.description | findings.summary,
        options=plan.options,
        diagnostics=findings.tables,
        input=source if isinstance(source, Input) else None,
        model_input=source if isinstance(source, ModelInput) else None,
        weights=plan.model.weights,
        frames=_frames(problem, solution, lead),
    )


def stress_1(sums: Sequence[StressSums | None]) -> float | None:
    """Return stress-1 over all groups, or None if any was not measured or there is nothing to fit."""
    if not all(sums):
        return None
    error = sum((own for own in sums if own), StressSums()).normalized
    return None if math.isnan(error) else error


def stress_shares(problem: Problem, residuals: Sequence[Residuals]) -> Array:
    """Return each item's percentage of the stress, given the residuals of each group."""
    per_point = np.zeros(problem.merging.size)
    for group, own in zip(problem.groups, residuals, strict=True):
        per_point[group.members] = own.per_point
    return percentages(per_point[problem.merging.positions])


def _joined_attributes(given: dict[str, Array], fitted: dict[str, Array]) -> dict[str, Array]:
    """An input's column yields its name to a fitted one."""
    return {f"input_{name}" if name in fitted else name: values for name, values in given.items()} | fitted


def _run_summary(problem: Problem, solution: Solution, lead: Fit) -> Summary:
    source = problem.source
    plan = problem.plan
    termination = problem.observer.stop_reason or lead.termination
    return {
        "input": source.name,
        "reading": source.reading,
        "vertices": len(source),
        "edges": len(source.edges) if isinstance(source, Graph) else None,
        "components": problem.component_count,
        "backend": plan.solver.name,
        "weights": plan.description.get("weights"),
        "pivots": problem.pivots,
        "dim": plan.model.dim,
        "seed": plan.seed,
        "stages": list(lead.stages),
        "iterations": lead.iterations,
        "termination": termination,
        "converged": termination in CONVERGED,
        "seconds": sum(group.seconds for group in solution.groups),
    }


def _residual_findings(problem: Problem, found: list[Residuals | None], figures: Summary) -> Findings:
    """Return the tables `points` and `pairs`, and any warning, if every group was measured."""
    residuals = [own for own in found if own]
    if not residuals or len(residuals) < len(found):
        return Findings()
    ids = problem.source.ids
    merging = problem.merging
    tables = {"points": {"id": ids, "stress_share": stress_shares(problem, residuals)}}
    if pair_stride(problem):
        pieces = [
            own.pairs.restated(merging.representatives[group.members], merging.unit)
            for group, own in zip(problem.groups, residuals, strict=True)
        ]
        tables["pairs"] = ShepardPairs.joined(pieces).as_table(ids)
    is_unfolding = isinstance(problem.source, RectangularTable)  # It degenerates in a way of its own.
    if is_unfolding or not problem.plan.model.transform.can_collapse:
        return Findings(tables=tables)
    return Findings(tables=tables) | degeneracy(residuals, figures["stress_1"], figures["normalized_error"])


def _frames(problem: Problem, solution: Solution, lead: Fit) -> Frames | None:
    if not (problem.plan.watch.record and lead.steps):
        return None
    stack = frame_stack(lead.steps, problem.groups[0], solution.coordinates, solution.shifts)
    return Frames(problem.merging.to_input(stack), step_table(lead.steps, is_estimated=problem.pivots > 0))
