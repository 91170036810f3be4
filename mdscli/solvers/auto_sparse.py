"""The default sparse fit: find the overall shape with the pivots, then settle it on more, fresh ones.

A layout fitted to h sources suits those too well, by about 300/h percent of stress. Ortmann's weights
also misjudge trees and social networks, where a region is nothing like its pivot:
there the fresh sources are a fair random sample.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdscli.dissimilarities.pivots import MIN_HELD_OUT
from mdscli.dissimilarities.search import BATCH
from mdscli.errors import Unfinished
from mdscli.models.objective import Scaled
from mdscli.models.pairs import PairObjective
from mdscli.solvers.annealing import anneal, settled
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.trials import TRIAL_PASSES, melting_rate, trial_layout
from mdscli.starts.pivot_mds import pivot_mds
from mdscli.stress.sparse.terms import SparseTerms, Sparsity

TRIAL_UPDATES = 600  # for each item
MIN_PASSES = 10
EXACT = 1e-6  # A layout with a lower normalized error than this is a perfect fit.
MAX_STRAIN = 1e-6  # The shortest edges may add this much relative stress for each pair.
WIDENING = 3.5  # The fit settles on this many fresh sources for each pivot,
MAX_WIDE_BYTES = 100e6  # as far as they fit in this.
SMALL_WORLD = 35  # In a graph that is more edges across, regions are compact and like their pivots.


def _terms(objective: PairObjective) -> SparseTerms:
    assert isinstance(objective.terms, SparseTerms)
    return objective.terms


def fit(objective: PairObjective, run: Run) -> Fit:
    """Anneal PivotMDS and two random starts quickly, and settle the best of them."""
    terms = _terms(objective)
    rows = terms.pivots.rows(min(terms.pivots.count, BATCH), terms.group.size)
    start = settled(objective, Fit(pivot_mds(rows, objective.model.dim), stages=("pivot",)))
    run.observer.expect_result()
    if run.should_stop() or _is_exact(terms, start):  # Annealing could only bend a path.
        return replace(start, termination="closed_form")
    jitter = run.rng.random(start.coordinates.shape) * terms.group.distances.spacing.nearest
    start = start.moved(start.coordinates + jitter)
    hot = melting_rate(objective)
    warm = hot / 30  # This loosens a layout, and keeps its overall shape.
    cool = min(0.1 * terms.rate_unit(), warm)
    share = min(1, TRIAL_UPDATES / terms.pivots.count / TRIAL_PASSES)
    trials = [anneal(objective, start, np.geomspace(warm, cool, TRIAL_PASSES), run, "sketch", share)]
    for has_extra_dim in False, True:
        if not run.should_stop():
            trials.append(trial_layout(objective, has_extra_dim, share, cool, run))
    best = min(trials, key=lambda trial: objective.rough_sums(trial.coordinates).stress)
    return _settle(objective, best, max(2, hot / 100 / terms.rate_unit()), run)


def refine(objective: PairObjective, start: Fit, run: Run, passes: int | None) -> Fit:
    """Settle a given layout at rates that are too low to change its overall shape."""
    return _settle(objective, start, 0.1, run, passes)


def _is_exact(terms: SparseTerms, fit: Fit) -> bool:
    """Far sources cannot see a collapsed cluster, so the near terms must fit as well."""
    if terms.stress_sums(fit.coordinates).normalized >= EXACT:
        return False
    return terms.near_strain(fit.coordinates) < 0.01


def _widened(objective: PairObjective, run: Run) -> PairObjective:
    """Return the objective with more, fresh sources, wherever those are worth having."""
    terms = _terms(objective)
    pivots = terms.pivots
    distances = terms.group.distances
    by_region = pivots.by_region and terms.longest > SMALL_WORLD * distances.spacing.step
    # Regions need fewer sources than a plain sample does, and lengths cost twice what hops do.
    widening = WIDENING * (0.65 if by_region or distances.dtype.kind == "f" else 1)
    room = MAX_WIDE_BYTES / distances.size / distances.dtype.itemsize - BATCH
    count = max(int(min(widening * pivots.count, room)), pivots.count)
    count = math.ceil((count + MIN_HELD_OUT) / BATCH) * BATCH - MIN_HELD_OUT  # Spare lanes are free.
    if count > 1.5 * pivots.count or by_region != pivots.by_region:
        sparsity = Sparsity(count, by_region, with_siblings=True)
        with suppress(Unfinished):
            wide = SparseTerms.from_group(
                terms.group, terms.power, sparsity, run.rng, terms.threads, run.observer
            )
            return replace(objective, terms=wide)
    return objective


def _settle(objective: PairObjective, fit: Fit, warmth: float, run: Run, passes: int | None = None) -> Fit:
    """Anneal from `warmth` times the rate unit."""
    if run.should_stop():
        return settled(objective, fit)
    wide = _widened(objective, run)
    passes = passes or max(MIN_PASSES, round(2 * np.log(warmth / 0.01)))
    rates = wide.terms.rate_unit() * np.geomspace(warmth, 0.01, passes)
    fit = anneal(wide, fit, rates, run, "sgd" if wide is objective else "wide sgd")
    fit = settled(wide, _tighten(wide, fit, rates[-1], run))
    # Rival fits are compared on the same held-out sources.
    return fit.at(Scaled(fit.coordinates, objective.terms.stress_sums(fit.coordinates).stress))


def _tighten(objective: PairObjective, fit: Fit, last_rate: float, run: Run) -> Fit:
    """Very short edges weigh most, and others' steps keep them stretched until those are as short."""
    terms = _terms(objective)
    rate = last_rate
    while (
        not run.should_stop()
        and terms.near_strain(fit.coordinates, last_rate) > MAX_STRAIN * terms.group.size**2
        and rate * terms.weight_range()[1] > 1e-4
    ):
        rates = rate * np.geomspace(0.1, 1e-4, 8)
        fit = anneal(objective, fit, rates, run, "tighten")
        rate = rates[-1]
    return fit
