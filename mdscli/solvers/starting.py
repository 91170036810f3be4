"""Make a start ready for an iterative solver."""

from typing import NamedTuple

from mdscli.models.objective import Objective
from mdscli.models.pairs import PairObjective
from mdscli.solvers.annealing import settled
from mdscli.solvers.fit import Fit, Run
from mdscli.starts.axes import separated, unflattened


class Readied(NamedTuple):
    start: Fit  # as it came, but centred, at its best scale, and placed as the constraint asks
    beginning: Fit  # the same, with random values along any axis that it lacked
    lacked_axis: bool


def readied(objective: Objective, start: Fit, run: Run) -> Readied:
    """Scale and place a start, and give it any axis that it lacks. Its stress is from before the placing."""
    constraint = objective.model.constraint
    start = start.at(objective.scaled(start.coordinates))
    filled = unflattened(objective.components, start.coordinates, run.rng)
    beginning = start if filled is None else start.at(objective.scaled(filled))
    if constraint.binds:
        start = start.moved(constraint.place(start.coordinates))
        beginning = start if filled is None else beginning.moved(constraint.place(beginning.coordinates))
    return Readied(start, beginning, filled is not None)


def readied_for_sgd(objective: PairObjective, start: Fit, run: Run) -> Readied:
    """Also part any coincident points, and measure a start that a constraint has placed."""
    start, beginning, lacked_axis = readied(objective, start, run)
    if objective.model.constraint.binds:
        start = settled(objective, start)
    parted = objective.model.constraint.project(separated(beginning.coordinates, run.rng))
    return Readied(start, beginning.moved(parted), lacked_axis)
