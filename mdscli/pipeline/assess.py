"""Measure a saved layout under the model that it was fitted with."""

from typing import NamedTuple

from mdscli.data import Array, Layout, Summary
from mdscli.pipeline.problem import Problem
from mdscli.pipeline.report import stress_1, stress_shares


class ModelStress(NamedTuple):
    figures: Summary  # as in the summary of `layout`
    per_point: Array  # each item's percentage, as in its table `points`


def assess(problem: Problem, layout: Layout) -> ModelStress:
    """Measure a layout that has the problem's items, in their order. Only the disparities are fitted."""
    coordinates = problem.merging.from_input(layout.coordinates)
    residuals = []
    sums = []
    for number, group in enumerate(problem.groups):
        objective = problem.objective(number)
        points = objective.points_of(layout, group.centred(coordinates[group.members]))
        residuals.append(objective.residuals(points, stride=0)[0])
        sums.append(objective.summary_sums(points) if problem.can_sum(objective) else None)
    figures = problem.figures(layout.coordinates, sums)
    if problem.fits_disparities:
        figures["stress_1"] = stress_1([own.sums for own in residuals])
    return ModelStress(figures, stress_shares(problem, residuals))
