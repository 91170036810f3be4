"""The first step of the pipeline: from an input and a plan to a problem."""

from mdscli.data import Input, ModelInput, RectangularTable, SourceTables
from mdscli.observer import Observer
from mdscli.pipeline.pair_problem import PairProblem
from mdscli.pipeline.plan import Plan
from mdscli.pipeline.problem import Problem
from mdscli.pipeline.shared_distances import SharedDistances


def prepare(
    source: Input | ModelInput, plan: Plan, observer: Observer, shared: SharedDistances | None = None
) -> Problem:
    """Check that the model suits the input, and divide its items into the groups that are fitted apart."""
    if not isinstance(source, SourceTables | RectangularTable):
        return PairProblem.from_input(source, plan, observer, shared)
    from mdscli.pipeline import model_problems  # Few runs need these, and every import delays the start.

    if isinstance(source, SourceTables):
        return model_problems.prepare_three_way(source, plan, observer)
    return model_problems.prepare_unfolding(source, plan, observer)
