"""The default fit: sketch several layouts cheaply, anneal the most promising, and polish.

Which local minimum a layout ends in is settled while rates are high, and then a few thousand updates an
item are as good as whole passes. Every budget here depends on the input alone, never on the clock.
"""

import math
from dataclasses import replace

import numpy as np

from mdscli.observer import Observer
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.polish import polish
from mdscli.solvers.sgd import anneal, rescaled
from mdscli.solvers.terms import AllPairs, Terms

SKETCH_UPDATES = 3000  # for each item
SKETCH_RATES = 12
SPARE_UPDATES = 1.5e8  # what a small input may spend on further starts: about a tenth of a second
CALL_COST = 1e5  # Python's share of a pass, in updates
MELTING_STEP = 0.3  # the step size of a pair of mean weight


def sketch(terms: Terms, dim: int, lifted: bool, share: float, cool: float, run: Run) -> Fit:
    """A quick anneal down to the rate `cool`. An extra dimension at first lets a twisted sheet unfold."""
    rates = np.geomspace(max(0.5 / terms.weight_range()[0], cool), cool, SKETCH_RATES)
    fit = Fit(run.rng.random((terms.part.distances.size, dim + lifted)))
    if lifted:
        fit = anneal(terms, fit, rates[: SKETCH_RATES // 3], run, "lift", share)
        fit.coordinates, rates = principal_axes(terms.part, fit.coordinates, dim), rates[SKETCH_RATES // 3 :]
    return anneal(terms, fit, rates, run, "sketch", share)


def best_of(terms: Terms, fits: list[Fit]) -> Fit:
    """The fit of least stress. In a bundle, each component takes its own best."""
    winner, part = min(fits, key=lambda fit: fit.stress), terms.part
    if len(fits) == 1 or not part.is_bundle:
        return winner
    assert isinstance(terms, AllPairs)  # a bundle has no pivots
    stresses = np.array([part.sum_by_component(terms.stress_by_item(fit.coordinates)) for fit in fits])
    best_for_item = part.spread(stresses.argmin(axis=0))
    chosen = np.array([fit.coordinates for fit in fits])[best_for_item, np.arange(part.distances.size)]
    return replace(winner, coordinates=chosen, stress=stresses.min(axis=0).sum() / 2)


def _spare_passes(terms: AllPairs) -> float:
    return SPARE_UPDATES / (terms.tiles.targets.size + CALL_COST)


def fit_all_pairs(terms: AllPairs, dim: int, run: Run) -> Fit:
    spare, unit, size = _spare_passes(terms), terms.rate_unit(), int(terms.part.sizes[0])
    share = min(1, SKETCH_UPDATES / size / SKETCH_RATES)
    sketches: list[Fit] = []
    for number in range(math.ceil(np.clip(min(spare / 12, size), 4, 16))):
        # The first takes only a moment, and then a stop has a fair layout to keep.
        own_run = run if number else replace(run, observer=Observer())
        fit = sketch(terms, dim, number % 2 == 1, share, 0.1 * unit, own_run)
        sketches.append(replace(fit, stress=terms.rough_errors(fit.coordinates).normalized))
        sketches.sort(key=lambda fit: fit.stress)
        run.observer.expect_result()
        if run.observer.stop_reason:
            return rescaled(terms, sketches[0])
    # Where no layout fits well, as in a social network, many minima lie close together: cool more slowly.
    passes = round(np.clip(220 * sketches[0].stress ** 2, 8, 36) * np.clip(spare / 150, 1, 3))
    # Above `hot` a small world melts altogether. Just below, its weakly tied items find their places.
    hot = min(1.2 * unit, MELTING_STEP * 2 * terms.count / terms.weight_by_item.sum())
    rates = np.exp(np.interp(np.linspace(0, 1, passes), [0, 0.75, 1], np.log([hot, hot / 10, hot / 200])))
    finalists = [best_of(terms, sketches), *sketches[1 : int(np.clip(min(spare / 40, size / 24), 1, 4))]]
    fits = [finish(terms, anneal(terms, fit, rates, run, "sgd"), run, passes) for fit in finalists]
    return best_of(terms, fits)


def finish(terms: AllPairs, fit: Fit, run: Run, passes: int = 0) -> Fit:
    if run.observer.stop_reason:
        return rescaled(terms, fit)
    spare = _spare_passes(terms)
    evaluations = int(np.clip(max(spare / 8, passes / 2), 8, 100))
    return polish(terms, fit, run, evaluations, tolerance=1e-5 / np.clip(spare / 50, 1, 100))
