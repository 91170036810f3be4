"""Quick anneals from random starts, which settle the overall shape of a layout."""

import numpy as np

from mdscli.models.pairs import PairObjective
from mdscli.solvers.annealing import anneal
from mdscli.solvers.fit import Fit, Run
from mdscli.starts.axes import principal_axes

TRIAL_PASSES = 12


def melting_rate(objective: PairObjective) -> float:
    """Return the rate at which even the lightest pair takes half a full step, so that no shape survives."""
    return 0.5 / objective.terms.weight_range()[0]


def trial_layout(
    objective: PairObjective, has_extra_dim: bool, share: float, last_rate: float, run: Run
) -> Fit:
    """Anneal `share` of the pairs down to `last_rate`. An extra dimension lets a twisted sheet unfold."""
    dim = objective.model.dim
    rates = np.geomspace(max(melting_rate(objective), last_rate), last_rate, TRIAL_PASSES)
    fit = Fit(run.rng.random((objective.components.size, dim + 1 if has_extra_dim else dim)))
    if has_extra_dim:
        hottest, rates = np.split(rates, [TRIAL_PASSES // 3])
        fit = anneal(objective, fit, hottest, run, "lift", share)
        fit = fit.moved(principal_axes(objective.components, fit.coordinates, dim))
    return anneal(objective, fit, rates, run, "sketch", share)
