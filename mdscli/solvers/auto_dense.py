"""The default fit of all pairs: make several trial layouts cheaply, anneal the most promising, and polish.

Which local minimum a layout ends in is settled while rates are high, and then a few thousand updates an
item are as good as whole passes. Every budget here depends on the input alone, never on the clock.
"""

import math
from dataclasses import replace

import numpy as np

from mdscli.models.pairs import PairObjective
from mdscli.solvers.annealing import anneal, settled
from mdscli.solvers.fit import Fit, Run, best_of
from mdscli.solvers.polish import polish
from mdscli.solvers.trials import TRIAL_PASSES, trial_layout
from mdscli.stress.dense.terms import DenseTerms

TRIAL_UPDATES = 3000  # for each item
SPARE_UPDATES = 1.5e8  # what a small input may spend on further starts: about a tenth of a second
CALL_COST = 1e5  # Python's share of a pass, in updates
MELTING_STEP = 0.3  # the step size of a pair of mean weight
REFINING_PASSES = 15


def _spare_passes(terms: DenseTerms, run: Run) -> float:
    return run.spare_share * SPARE_UPDATES / (terms.pass_cost + CALL_COST)


def fit(objective: PairObjective, run: Run) -> Fit:
    terms = objective.dense_terms
    spare, unit, size = _spare_passes(terms, run), terms.rate_unit(), int(terms.group.sizes[0])
    share = min(1, TRIAL_UPDATES / size / TRIAL_PASSES)
    trials: list[Fit] = []
    for number in range(math.ceil(np.clip(min(spare / 12, size), 4, 16))):
        with run.observer.uninterruptible(number == 0):
            trial = trial_layout(objective, number % 2 == 1, share, 0.1 * unit, run)
        trials.append(replace(trial, stress=terms.rough_sums(trial.coordinates).normalized))
        trials.sort(key=lambda fit: fit.stress)
        run.observer.expect_result()
        if run.should_stop():
            return settled(objective, trials[0])
    passes = round(np.clip(220 * trials[0].stress ** 2, 8, 36) * np.clip(spare / 150, 1, 3))
    hot = min(1.2 * unit, MELTING_STEP * 2 * terms.pair_count / terms.weight_per_point.sum())
    rates = np.exp(np.interp(np.linspace(0, 1, passes), [0, 0.75, 1], np.log([hot, hot / 10, hot / 200])))
    finalists = [best_of(objective, trials), *trials[1 : int(np.clip(min(spare / 40, size / 24), 1, 4))]]
    fits = [finish(objective, anneal(objective, fit, rates, run, "sgd"), run, passes) for fit in finalists]
    return best_of(objective, fits)


def refine(objective: PairObjective, start: Fit, run: Run, passes: int | None) -> Fit:
    rates = objective.terms.rate_unit() * np.geomspace(0.1, 0.002, passes or REFINING_PASSES)
    refined = settled(objective, anneal(objective, start, rates, run, "refine"))
    return finish(objective, best_of(objective, [refined, settled(objective, start)]), run)


def finish(objective: PairObjective, fit: Fit, run: Run, passes: int = 0) -> Fit:
    if run.should_stop():
        return settled(objective, fit)
    spare = _spare_passes(objective.dense_terms, run)
    evaluations = int(np.clip(max(spare / 8, passes / 2), 8, 100))
    return polish(objective, fit, run, evaluations, tolerance=1e-5 / np.clip(spare / 50, 1, 100))
