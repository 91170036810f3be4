"""From the options to the stages that lay out one part."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import SMALL
from mdscli.errors import Unfinished
from mdscli.options.layout import DEFAULT_PIVOTS, LayoutOptions
from mdscli.options.schedules import SCHEDULES
from mdscli.solvers.automatic import best_of, finish, fit_all_pairs
from mdscli.solvers.automatic_sparse import fit_sparse, settle
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.classical import classical, dense_classical
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.pivot_mds import pivot_mds
from mdscli.solvers.sgd import anneal, rescaled
from mdscli.solvers.sparse import Sparse
from mdscli.solvers.starts import in_dimensions, rough_fit, separated, unflattened
from mdscli.solvers.terms import AllPairs, Terms

REFINING_PASSES = 15
SETTLED = 0.03  # of a typical edge


def fit_part(terms: Terms, given: Array | None, options: LayoutOptions, run: Run) -> Fit:
    best = _fit_once(terms, options.first_start, given, options, run)
    for _ in range(options.starts - 1):
        if run.observer.stop_reason:
            break
        best = best_of(terms, [best, _fit_once(terms, "random", None, options, run)])
    if terms.part.distances.has_gaps:
        from mdscli.solvers.gaps import path_start
        from mdscli.solvers.smacof import majorize

        if isinstance(terms, AllPairs) and (start := path_start(terms, options, run)):
            best = best_of(terms, [best, majorize(terms, start, options, run)])
    return best


def _fit_once(terms: Terms, init: str, given: Array | None, options: LayoutOptions, run: Run) -> Fit:
    dim = options.via_dim or options.dim
    if options.backend in ("classical", "pivot"):
        return replace(_start(terms, options.backend, dim, options, run), termination="closed_form")
    if given is not None:
        fit = _improve(terms, _given_start(terms, given, dim), True, options, run)
    elif options.is_automatic:
        fit = _fit_automatically(terms, dim, run)
    else:
        fit = _improve(terms, _start(terms, init, dim, options, run), False, options, run)
    if options.via_dim:
        fit = fit.after("project", principal_axes(terms.part, fit.coordinates, options.dim))
        if options.refine and not run.observer.stop_reason:
            return _improve(terms, fit, True, options, run)
        fit.stress = terms.errors(fit.coordinates).stress
    return fit


def _fit_automatically(terms: Terms, dim: int, run: Run) -> Fit:
    if isinstance(terms, AllPairs):
        return fit_all_pairs(terms, dim, run)
    assert isinstance(terms, Sparse)
    return fit_sparse(terms, dim, run)


def starts_for(terms: Terms, given: Array | None, options: LayoutOptions, run: Run) -> Iterator[Fit]:
    """For solvers with a recipe of their own: each start in turn, with no axis missing, at its best scale."""
    for number in range(options.starts):
        if number and run.observer.stop_reason:
            return
        if given is None or number:
            start = _start(terms, "random" if number else options.first_start, options.dim, options, run)
        else:
            start = _given_start(terms, given, options.dim)
        filled = unflattened(terms.part, start.coordinates, run.rng)
        yield rescaled(terms, start if filled is None else replace(start, coordinates=filled))


def _given_start(terms: Terms, given: Array, dim: int) -> Fit:
    """It may be in any units. Bring it near the right size here, before float32 sums would fail."""
    centred = terms.part.centred(given)
    resized = centred / (np.abs(centred).max() or 1) * (terms.longest / 2)
    return Fit(in_dimensions(terms.part, resized, dim), stages=("given",))


def _start(terms: Terms, kind: str, dim: int, options: LayoutOptions, run: Run) -> Fit:
    part = terms.part
    if kind == "random":
        return Fit(run.rng.standard_normal((part.distances.size, dim)), stages=(kind,))
    if kind == "classical":
        assert isinstance(terms, AllPairs)
        try:
            return Fit(classical(terms.tiles, dim, run.observer), stages=(kind,))
        except Unfinished:  # the first steps of an eigensolver give only noise
            return rough_fit(part, None, dim)
    if part.is_bundle and part.sizes[0] <= SMALL:
        return Fit(dense_classical(part, dim), stages=(kind,))
    if isinstance(terms, Sparse):
        distances = terms.pivots.rows(terms.pivots.count, part.distances.size)
    else:
        distances = part.distances.rows(run.rng.permutation(part.distances.size)[:DEFAULT_PIVOTS])
        distances[np.isinf(distances)] = distances.mean(where=np.isfinite(distances))
    return rescaled(terms, Fit(pivot_mds(distances, dim), stages=(kind,)))


def _improve(terms: Terms, start: Fit, is_layout: bool, options: LayoutOptions, run: Run) -> Fit:
    """Run the chosen solver. What comes back is never worse than the start at its best scale."""
    start, filled = rescaled(terms, start), unflattened(terms.part, start.coordinates, run.rng)
    begin = start if filled is None else rescaled(terms, replace(start, coordinates=filled))
    if options.backend == "smacof":
        from mdscli.solvers.smacof import majorize

        assert isinstance(terms, AllPairs)
        fit = majorize(terms, begin, options, run)
    elif is_layout and not options.names_schedule:
        fit = _refine(terms, separated(begin, run.rng), options, run)
        if filled is not None and not run.observer.stop_reason:  # low rates cannot sort out an axis of noise
            fit = best_of(terms, [fit, _fit_automatically(terms, filled.shape[1], run)])
    else:
        fit = run_schedule(terms, separated(begin, run.rng), options, run)
    if fit.stress <= start.stress:
        return fit
    termination = run.observer.stop_reason or "rejected_increase"
    return replace(fit, coordinates=start.coordinates, stress=start.stress, termination=termination)


def run_schedule(terms: Terms, start: Fit, options: LayoutOptions, run: Run) -> Fit:
    schedule, settled = SCHEDULES[options.schedule_name](terms, options), None
    if "tol" in schedule.constants:
        settled = (SETTLED if options.tol is None else options.tol) * terms.part.distances.spacing.step
    fit = anneal(
        terms, start, schedule, run, options.schedule_name, keep_best=schedule.keeps_best, settled=settled
    )
    return rescaled(terms, fit) if terms.exact else replace(fit, stress=terms.errors(fit.coordinates).stress)


def _refine(terms: Terms, start: Fit, options: LayoutOptions, run: Run) -> Fit:
    if isinstance(terms, Sparse):
        return settle(terms, start, 0.1, run, options.max_iter)
    assert isinstance(terms, AllPairs)
    rates = terms.rate_unit() * np.geomspace(0.1, 0.002, options.max_iter or REFINING_PASSES)
    refined = rescaled(terms, anneal(terms, start, rates, run, "refine"))
    return finish(terms, best_of(terms, [refined, start]), run)
