"""The default fit of all pairs.

1. Make several trial layouts. Which local minimum a layout ends in is settled while rates are high, and
   there a few thousand updates for each item are as good as whole passes.
2. Anneal the most promising over all pairs, from the rate at which the overall shape freezes down to the
   rate at which the nearest pairs do.
3. Polish with L-BFGS.

Landmark MDS competes with the trials where they fit almost perfectly, since it is exact wherever that is
possible, and where there are outliers, which it takes for its landmarks.

A graph that is far longer than wide is also annealed slowly from the melt, since it would otherwise keep its
twists. A small input with outliers or uneven lengths goes through all three steps again while its results
disagree.

Every rate and budget follows from the input, never from the clock.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.models.pairs import PairObjective
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.solvers.annealing import anneal, settled
from mdscli.solvers.fit import Fit, Run, best_of
from mdscli.solvers.polish import polish
from mdscli.solvers.scales import Scales, falling, find_scales
from mdscli.solvers.trials import TRIAL_PASSES, melting_rate, trial_layout
from mdscli.starts.axes import separated
from mdscli.starts.pivot_mds import landmark_mds
from mdscli.stress.dense.terms import DenseTerms

# A small input may spend this many updates, about a tenth of a second, on finding a better minimum.
SPARE_UPDATES = 1.5e8
CALL_COST = 1e5  # Python's share of a pass takes as long as this many updates.
RUGGED_EFFORT = 2  # Where minima differ much in depth, there are this many times the trials and finalists.

TRIAL_UPDATES = 3000  # for each item
MIN_TRIALS, MAX_TRIALS = 4, 16
TRIAL_TOLERANCE = 1e-4  # A trial that is polished need only be good enough to be ranked.

MAX_FINALISTS = 4
FURTHER_ROUNDS = 2
ROUNDS_COST = 500  # in spare passes, which an input of up to about 500 items has
SAME_DEPTH = 0.01  # Minima whose stress differs by less than this share are as good as each other.
FINALIST_COST = 40  # in spare passes
ITEMS_PER_FINALIST = 24  # A layout of few items has few minima to choose among.

MIN_PASSES, MAX_PASSES = 8, 36
# Between those limits, the passes are this many times the best trial's squared error.
PASSES_PER_STRESS = 220
AMPLE_PASSES = 150  # With more spare passes than this, the main ones grow in proportion,
MAX_SLOWING = 3  # up to this factor.
REFINING_PASSES = 15

MIN_EVALUATIONS, MAX_EVALUATIONS = 8, 100
POLISH_SHARE = 1 / 8  # of the spare passes
POLISH_TOLERANCE = 1e-5
STRICT_PASSES = 50  # With more spare passes than this, that tolerance falls in proportion,
MAX_STRICTNESS = 100  # by up to this factor.

# These rates are multiples of the one at which the overall shape freezes.
LAST_TRIAL_RATE = 0.1
FIRST_RATE = 1.2
REFINING_RATES = 0.1, 0.002
MELTING_STEP = 0.3  # If a pair of mean weight took longer steps than this, a small world would melt.
COOLING = 200  # The rate falls by this factor over the main passes.
PASSES_PER_DECADE = 2  # Above and below those, it falls at this pace.
UNEVEN_PASSES_PER_DECADE = 4
THIN_PASSES_PER_DECADE = 6  # The more slowly a long strip freezes, the fewer twists it keeps.
POLISHED_RANGE = 10  # The polish can tighten pairs that are this much nearer than any that SGD has.

PERFECT = 1e-5  # SGD could only add noise to a layout with a lower normalized error than this.
NEAR_PERFECT = 0.02  # Below this one, the noise that a trial leaves at every scale is much of the stress.
NOISY_PERFECT = 0.15  # A trial on a small share of the pairs may have this error where a perfect fit exists.


class Budget(NamedTuple):
    """How much work each stage gets."""

    spare_passes: float
    trials: int
    finalists: int
    further_rounds: int  # of trials and finalists, while those disagree
    trial_share: float  # of the pairs, in each pass of a trial


def fit(objective: PairObjective, run: Run) -> Fit:
    """Fit from nothing, by the three steps above."""
    terms = objective.dense_terms
    scales = find_scales(terms)
    budget = _budget(terms, scales, run)
    fits = _finalists(objective, scales, budget, run)
    for _ in range(budget.further_rounds):
        if run.should_stop() or _agree(fits):
            break
        fits += _finalists(objective, scales, budget, run)
    return best_of(objective, fits)


def _agree(fits: list[Fit]) -> bool:
    """Tell whether the minima that have been found are all about as deep as each other."""
    stresses = [fit.stress for fit in fits]
    return max(stresses) <= (1 + SAME_DEPTH) * min(stresses)


def _finalists(objective: PairObjective, scales: Scales, budget: Budget, run: Run) -> list[Fit]:
    """Make trials, and anneal and polish the most promising."""
    terms = objective.dense_terms
    trials = _trials(objective, scales, budget, run)
    if run.should_stop():
        return [settled(objective, trials[0])]
    error = trials[0].stress
    passes = _main_passes(error, budget)
    rates = _main_rates(terms, scales, passes)
    cold_rates = rates[rates <= LAST_TRIAL_RATE * terms.rate_at(scales.coarse)]

    def complete(start: Fit, rates: Array) -> Fit:
        return finish(objective, anneal(objective, start, rates, run, "sgd"), run, passes)

    def from_melting(passes_per_decade: int) -> Array:
        return np.concatenate([falling(melting_rate(objective), rates[0], passes_per_decade)[:-1], rates])

    fits = []
    is_near_perfect = error < NEAR_PERFECT
    if (error < NOISY_PERFECT or scales.has_outliers) and (landmarks := _landmark_layout(objective)):
        landmarks_error = terms.shape_error(landmarks.coordinates, scales.coarse, is_sampled=True)
        is_near_perfect |= landmarks_error < NEAR_PERFECT
        if is_near_perfect or scales.has_outliers:
            if terms.stress_sums(landmarks.coordinates).normalized < PERFECT:
                return [finish(objective, landmarks, run)]
            fits.append(complete(landmarks.moved(separated(landmarks.coordinates, run.rng)), cold_rates))
    if scales.is_thin:
        fits.append(complete(trials[0], from_melting(THIN_PASSES_PER_DECADE)))
    elif is_near_perfect:
        rates = from_melting(PASSES_PER_DECADE)
    finalists = [best_of(objective, trials), *trials[1 : budget.finalists]]
    fits += [complete(trial, rates) for trial in finalists]
    if scales.has_outliers:  # Reheating could lose the places that the best trial found for them.
        fits.append(complete(finalists[0], cold_rates))
    return fits


def refine(objective: PairObjective, start: Fit, run: Run, passes: int | None) -> Fit:
    """Anneal a given layout at rates that are too low to change its overall shape, and polish it."""
    terms = objective.dense_terms
    rates = terms.rate_unit() * np.geomspace(*REFINING_RATES, passes or REFINING_PASSES)
    if passes is None:
        rates = tightened(terms, rates)
    refined = settled(objective, anneal(objective, start, rates, run, "refine"))
    return finish(objective, best_of(objective, [refined, settled(objective, start)]), run)


def finish(objective: PairObjective, fit: Fit, run: Run, passes: int = 0) -> Fit:
    """Polish a layout, for longer if it is small or took many `passes`."""
    if run.should_stop():
        return settled(objective, fit)
    spare = _spare_passes(objective.dense_terms, run)
    evaluations = int(np.clip(max(POLISH_SHARE * spare, passes / 2), MIN_EVALUATIONS, MAX_EVALUATIONS))
    strictness = np.clip(spare / STRICT_PASSES, 1, MAX_STRICTNESS)
    return polish(objective, fit, run, evaluations, POLISH_TOLERANCE / strictness)


def tightened(terms: DenseTerms, rates: Array) -> Array:
    """Let rates go on falling until the nearest pairs have settled. Until then, all others jostle them."""
    shortest = min(terms.group.distances.spacing.nearest, POLISHED_RANGE * terms.shortest)
    last = FIRST_RATE * terms.rate_at(shortest) / COOLING
    return np.concatenate([rates, falling(rates[-1], last, PASSES_PER_DECADE)[1:]])


def _spare_passes(terms: DenseTerms, run: Run) -> float:
    """Return how many passes over all pairs this group's share of the spare work would pay for."""
    return run.spare_share * SPARE_UPDATES / (terms.pass_cost + CALL_COST)


def _budget(terms: DenseTerms, scales: Scales, run: Run) -> Budget:
    spare = _spare_passes(terms, run)
    size = int(terms.group.sizes[0])
    trials = math.ceil(np.clip(min(spare / TRIAL_PASSES, size), MIN_TRIALS, MAX_TRIALS))
    finalists = int(np.clip(min(spare / FINALIST_COST, size / ITEMS_PER_FINALIST), 1, MAX_FINALISTS))
    share = 1 if scales.has_outliers else min(1, TRIAL_UPDATES / size / TRIAL_PASSES)
    effort = RUGGED_EFFORT if scales.is_rugged else 1
    is_worth_rounds = scales.is_rugged and spare >= ROUNDS_COST and not terms.group.is_bundle
    rounds = FURTHER_ROUNDS if is_worth_rounds else 0
    return Budget(spare, effort * trials, min(effort * finalists, MAX_FINALISTS), rounds, share)


def _trials(objective: PairObjective, scales: Scales, budget: Budget, run: Run) -> list[Fit]:
    """Return trial layouts, best first. Their `stress` is the normalized error of their overall shape."""
    terms = objective.dense_terms
    last_rate = LAST_TRIAL_RATE * terms.rate_at(scales.coarse)
    # A trial on a share of the pairs is too brief to divide among threads, so each thread makes its own.
    is_brief = budget.trial_share < 1
    threads = terms.threads if is_brief else 1
    if threads > 1:
        terms = terms.on_one_thread()
        objective = replace(objective, terms=terms)
    generators = run.rng.spawn(budget.trials)

    def make(number: int) -> Fit:
        # Nobody need watch a brief trial. The first is always finished, since it gives a stop a layout.
        observer = Observer() if is_brief or number == 0 else run.observer
        own = replace(run, rng=generators[number], observer=observer)
        has_extra_dim = number % 2 == 1
        trial = trial_layout(objective, has_extra_dim, budget.trial_share, last_rate, own)
        if scales.has_outliers:  # SGD's noise in so few items would outweigh the difference between minima.
            trial = polish(objective, trial, own, MIN_EVALUATIONS, TRIAL_TOLERANCE)
        error = terms.shape_error(trial.coordinates, scales.coarse, is_sampled=not scales.has_outliers)
        return replace(trial, stress=error)

    trials = []
    for trial in map_threads(make, range(budget.trials), threads):
        trials.append(trial)
        run.observer.expect_result()
        run.observer.progress("sketch", len(trials), budget.trials)
        if run.should_stop():
            break
    return sorted(trials, key=lambda trial: trial.stress)


def _landmark_layout(objective: PairObjective) -> Fit | None:
    """Return landmark MDS, if it applies."""
    group = objective.terms.group
    if group.is_bundle or objective.has_gaps:
        return None
    return Fit(landmark_mds(group.distances, objective.model.dim), stages=("landmarks",))


def _main_passes(error: float, budget: Budget) -> int:
    """Where no layout fits well, as in a social network, many minima lie close together: cool more slowly."""
    passes = np.clip(PASSES_PER_STRESS * error**2, MIN_PASSES, MAX_PASSES)
    slowing = np.clip(budget.spare_passes / AMPLE_PASSES, 1, MAX_SLOWING)
    return round(passes * slowing)


def _main_rates(terms: DenseTerms, scales: Scales, passes: int) -> Array:
    """The rate falls tenfold over three quarters of the passes, and then more quickly."""
    first = FIRST_RATE * terms.rate_at(scales.coarse)
    if scales.is_uneven:  # Every scale has minima of its own, so none may be hurried through.
        last = FIRST_RATE * terms.rate_unit() / COOLING
        return tightened(terms, falling(first, last, UNEVEN_PASSES_PER_DECADE))
    mean_weight = terms.weight_per_point.sum() / 2 / terms.pair_count
    first = min(first, MELTING_STEP / mean_weight)
    log_rates = np.log([first, first / 10, first / COOLING])
    return tightened(terms, np.exp(np.interp(np.linspace(0, 1, passes), [0, 0.75, 1], log_rates)))
