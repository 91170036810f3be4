"""The SGD loop, for any terms and any rates."""

import math
from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.options.schedules import Schedule
from mdscli.solvers.fit import Fit, Run, Step
from mdscli.solvers.terms import Terms

PAIRS_PER_CALL = 400_000_000  # about a fifth of a second, so that a stop request is soon seen


def anneal(
    terms: Terms,
    start: Fit,
    rates: Array | Schedule,
    run: Run,
    stage: str,
    share: float = 1,
    keep_best: bool = False,
    settled: float | None = None,
) -> Fit:
    """At each rate in turn, update `share` of the pairs.

    `keep_best` returns the pass with the least stress at its best scale, not the last. With `settled`,
    the loop ends after a pass in which no move was that long. A stop never leaves the fit worse than `start`.
    """
    if run.observer.stop_reason and start.steps:
        return start
    visits = max(1, round(share * terms.visits))
    pairs = terms.count * visits // terms.visits
    calls = min(visits, math.ceil(pairs / min(PAIRS_PER_CALL, run.record_every or PAIRS_PER_CALL)))
    run.reserve_frames(start, len(rates) * calls + 1)
    state, queue = terms.load(start.coordinates), np.empty(0, int)
    best, least, termination, passes = None, math.inf, "iteration_limit", 0

    def note(iteration: float, rate: float, pairs: int) -> None:
        errors = terms.errors(terms.unload(state)).at_best_scale() if run.trace else None
        error = errors.normalized if errors else math.nan
        steps.append(run.step(stage, iteration, error, lambda: terms.unload(state), pairs, rate))

    steps: list[Step] = []
    if not start.steps:
        note(0, math.nan, 0)
    for passes, rate in enumerate(rates, 1):
        while len(queue) < visits:
            queue = np.concatenate([queue, run.rng.permutation(terms.visits)])
        moving = False
        for call in range(calls):
            piece = queue[call * visits // calls : (call + 1) * visits // calls]
            moving |= terms.move(state, rate, piece, settled)
            if run.observer.stop_reason:
                break
            if run.record_every and call + 1 < calls:
                note(passes - 1 + (call + 1) / calls, rate, pairs // calls)
        queue = queue[visits:]
        note(passes, rate, pairs // calls if run.record_every else pairs)
        if keep_best and (error := rough_stress(terms, terms.unload(state))) < least:
            best, least = state.copy(), error
        run.observer.expect_result()
        run.observer.progress(stage, passes, len(rates))
        if run.observer.stop_reason or not moving:
            termination = run.observer.stop_reason or "movement_tolerance"
            break
    coordinates = terms.part.centred(terms.unload(state if best is None else best))
    if run.observer.stop_reason:  # perhaps while the rates are high
        coordinates = min(coordinates, start.coordinates, key=lambda each: rough_stress(terms, each))
    return start.after(stage, coordinates, steps, passes, termination=termination)


def rescaled(terms: Terms, fit: Fit) -> Fit:
    """The fit centred and at its best scale, with its stress."""
    coordinates = terms.part.centred(fit.coordinates)
    errors = terms.errors(coordinates)
    return replace(fit, coordinates=coordinates * errors.best_scale, stress=errors.at_best_scale().stress)


def rough_stress(terms: Terms, coordinates: Array) -> float:
    """At the best scale, and good only for ranking."""
    return terms.rough_errors(coordinates).at_best_scale().stress
