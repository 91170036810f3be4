"""The default sparse fit: find the overall shape with the pivots, then settle it on more, fresh ones.

A layout fitted to h sources suits those too well, by about 300/h percent of stress. Ortmann's weights
also misjudge trees and social networks, where a region is nothing like its pivot:
there the fresh sources are a fair random sample.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdscli.distances.pivots import JUDGES
from mdscli.distances.search import BATCH
from mdscli.errors import Unfinished
from mdscli.solvers.automatic import SKETCH_RATES, sketch
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.pivot_mds import pivot_mds
from mdscli.solvers.sgd import anneal, rescaled, rough_stress
from mdscli.solvers.sparse import Sparse

SKETCH_UPDATES = 600  # for each item
PASSES = 10
STRAIN = 1e-6  # relative stress a pair that the shortest edges may add
WIDENING = 3.5  # fresh sources for each pivot,
WIDE_BYTES = 100e6  # as far as they fit in this
SMALL_WORLD = 35  # edges across; in longer graphs, regions are compact and their pivots represent them well


def fit_sparse(terms: Sparse, dim: int, run: Run) -> Fit:
    pivots, metric = terms.pivots, terms.part.distances
    flat = pivot_mds(pivots.rows(min(pivots.count, BATCH), metric.size), dim)
    start = rescaled(terms, Fit(flat, stages=("pivot",)))
    run.observer.expect_result()
    # An exact start, as for a path, could only be bent by annealing.
    if run.observer.stop_reason or start.stress < 1e-12 * terms.errors(flat).targets:
        return replace(start, termination="closed_form")
    start.coordinates = start.coordinates + run.rng.random(flat.shape) * metric.spacing.nearest
    hot, share = 0.5 / terms.weight_range()[0], min(1, SKETCH_UPDATES / pivots.count / SKETCH_RATES)
    cool = min(0.1 * terms.rate_unit(), hot / 30)
    sketches = [anneal(terms, start, np.geomspace(hot / 30, cool, SKETCH_RATES), run, "sketch", share)]
    for lifted in False, True:
        if not run.observer.stop_reason:
            sketches.append(sketch(terms, dim, lifted, share, cool, run))
    best = min(sketches, key=lambda fit: rough_stress(terms, fit.coordinates))
    return settle(terms, best, max(2, hot / 100 / terms.rate_unit()), run)


def _widened(terms: Sparse, run: Run) -> Sparse:
    """Terms with more, fresh sources, wherever those are worth having."""
    pivots, metric = terms.pivots, terms.part.distances
    by_region = pivots.by_region and terms.longest > SMALL_WORLD * metric.spacing.step
    # Regions need fewer sources than a plain sample does, and lengths cost twice what hops do.
    widening = WIDENING * (0.65 if by_region or metric.dtype.kind == "f" else 1)
    count = int(min(widening * pivots.count, WIDE_BYTES / metric.size / metric.dtype.itemsize - BATCH))
    count = math.ceil((max(count, pivots.count) + JUDGES) / BATCH) * BATCH - JUDGES  # spare lanes are free
    if count > 1.5 * pivots.count or by_region != pivots.by_region:
        with suppress(Unfinished):
            return Sparse.of(
                terms.part, count, terms.power, by_region, True, run.rng, terms.threads, run.observer
            )
    return terms


def settle(terms: Sparse, fit: Fit, warmth: float, run: Run, passes: int | None = None) -> Fit:
    """Anneal from `warmth` times the rate unit."""
    if run.observer.stop_reason:
        return rescaled(terms, fit)
    wide, passes = _widened(terms, run), passes or max(PASSES, round(2 * np.log(warmth / 0.01)))
    rates = wide.rate_unit() * np.geomspace(warmth, 0.01, passes)
    fit, rate = anneal(wide, fit, rates, run, "sgd" if wide is terms else "wide sgd"), rates[-1]
    # Very short edges weigh most, and others' steps keep them stretched until those are as short.
    while (
        not run.observer.stop_reason
        and wide.strain(fit.coordinates, rates[-1]) > STRAIN * terms.part.distances.size**2
        and rate * wide.weight_range()[1] > 1e-4
    ):
        cooler = rate * np.geomspace(0.1, 1e-4, 8)
        fit, rate = anneal(wide, fit, cooler, run, "tighten"), cooler[-1]
    fit = rescaled(wide, fit)
    if wide is terms:
        return fit
    return replace(fit, stress=terms.errors(fit.coordinates).stress)  # by the judges of any rival fit
