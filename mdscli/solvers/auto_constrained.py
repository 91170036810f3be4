"""The default fit under a constraint.

It begins with the free fit, placed as the constraint asks, and anneals that gently. The constraint may call
for another overall shape, so it also melts the layout a few times, and anneals the best that freezes out.
"""

import numpy as np

from mdscli.models.pairs import PairObjective
from mdscli.solvers import auto_dense
from mdscli.solvers.annealing import anneal, settled
from mdscli.solvers.fit import Fit, Run, best_of
from mdscli.solvers.starting import readied_for_sgd
from mdscli.solvers.trials import melting_rate
from mdscli.starts.axes import principal_axes

# These rates are multiples of the one at which the overall shape freezes.
COOLING_RATES = 0.1, 0.003
LAST_TRIAL_RATE = 0.03
COOLING_PASSES = 12
TRIALS = 3
TRIAL_PASSES = 10
TRIAL_UPDATES, SPARSE_TRIAL_UPDATES = 4000, 800  # for each item
# A pass over so few pairs is only a few steps between projections, so reshaping is slowed by this factor.
FEW_PAIRS, SLOWING = 2000, 3


def fit(objective: PairObjective, free: Fit, run: Run) -> Fit:
    """Go on from the `free` fit, which knows of no constraint."""
    constraint = objective.model.constraint
    free = free.moved(principal_axes(objective.components, free.coordinates, objective.model.dim))
    start, beginning, lacked_axis = readied_for_sgd(objective, free, run)
    fits = [refine(objective, finalist, run) for finalist in _finalists(objective, beginning, run)]
    if constraint.only_holds:  # Under any other constraint, the start may not be permitted yet.
        fits.append(start)
    elif lacked_axis:
        fits.append(refine_flat(objective, start, run))
    return best_of(objective, fits)


def _finalists(objective: PairObjective, start: Fit, run: Run) -> list[Fit]:
    """Return the layouts that are worth a whole anneal. On sparse terms, that is only one."""
    terms = objective.terms
    if not objective.model.constraint.can_reshape or run.should_stop():
        return [start]

    def best_trial(first_rates: list[float]) -> Fit:
        trials = [_reshaped(objective, start, rate, run) for rate in first_rates]
        return min(trials, key=lambda trial: objective.rough_sums(trial.coordinates).stress)

    if terms.is_exact:
        return [start, best_trial([melting_rate(objective)] * TRIALS)]
    with terms.unchanging():
        return [best_trial([COOLING_RATES[0] * terms.rate_unit(), melting_rate(objective)])]


def _slowing(objective: PairObjective) -> int:
    """Return the factor by which this fit's passes are multiplied."""
    return SLOWING if objective.model.constraint.moves_far and objective.pair_count <= FEW_PAIRS else 1


def _reshaped(objective: PairObjective, start: Fit, first_rate: float, run: Run) -> Fit:
    """Heat a layout and let it freeze again under the constraint, on a share of the pairs."""
    terms = objective.terms
    last_rate = LAST_TRIAL_RATE * terms.rate_unit()
    rates = np.geomspace(max(first_rate, last_rate), last_rate, TRIAL_PASSES * _slowing(objective))
    updates = TRIAL_UPDATES if terms.is_exact else SPARSE_TRIAL_UPDATES
    share = updates / TRIAL_PASSES * objective.components.size / terms.pair_count
    return anneal(objective, start, rates, run, "reshape", min(1, share))


def refine(objective: PairObjective, start: Fit, run: Run, passes: int | None = None) -> Fit:
    """Anneal a placed layout at rates that are too low to change its overall shape."""
    terms = objective.terms
    rates = terms.rate_unit() * np.geomspace(*COOLING_RATES, passes or COOLING_PASSES * _slowing(objective))
    if terms.is_exact and passes is None:
        rates = auto_dense.tightened(objective.dense_terms, rates)
    fit = anneal(objective, start, rates, run, "sgd")
    if terms.is_exact and objective.model.constraint.only_holds:
        return auto_dense.finish(objective, fit, run)
    return settled(objective, fit)


def refine_flat(objective: PairObjective, start: Fit, run: Run, passes: int | None = None) -> Fit:
    """Refine a start that lacks an axis, without giving it one. It may be right as it is, as a path's is.

    A flat layout can jam short of the constraint, so it is judged only once that has been enforced.
    """
    fit = refine(objective, start, run, passes)
    return settled(objective, fit.moved(objective.model.constraint.enforce(fit.coordinates)))
