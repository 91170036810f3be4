"""The whole pipeline, as one call."""

from mdscli.data import Input, Layout, ModelInput
from mdscli.observer import Observer
from mdscli.pipeline.plan import Plan
from mdscli.pipeline.prepare import prepare
from mdscli.pipeline.report import report
from mdscli.pipeline.shared_distances import SharedDistances
from mdscli.pipeline.solve import solve


def lay_out(
    source: Input | ModelInput, plan: Plan, observer: Observer, shared: SharedDistances | None = None
) -> Layout:
    """Fit an input as planned. An experiment passes the same `shared` distances to all fits of one input."""
    problem = prepare(source, plan, observer, shared)
    return report(problem, solve(problem))
