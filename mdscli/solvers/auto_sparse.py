"""The default fit of a large component, on terms at every scale.

1. Make trial layouts from the first draw of terms: one from PivotMDS, and two from random starts.
   Where they fit badly and disagree, as on a tree with long branches, melt the best a few times.
2. Anneal the best on fresh draws. A layout that is fitted to h sources suits those too well, by about
   300/h percent of stress, so the rates end low enough to average over many draws.
3. Go on cooling for as long as heavy terms still jostle their items.

Annealing could only bend a path. So where landmark MDS fits better than any trial, it is just cooled.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.errors import Unfinished
from mdscli.models.objective import Scaled
from mdscli.models.pairs import PairObjective
from mdscli.solvers.annealing import anneal
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.scales import falling
from mdscli.solvers.trials import TRIAL_PASSES, melting_rate, trial_layout
from mdscli.starts.axes import separated
from mdscli.starts.pivot_mds import landmark_mds, pivot_mds
from mdscli.stress.multiscale.terms import MultiscaleTerms

TRIAL_UPDATES = 600  # for each item
DISAGREEMENT = 0.03  # Trials whose errors differ by this share have found shapes of very different depth.
REMELTING_PASSES = 10
LOOSENING = 1 / 30  # This share of the melting rate loosens a layout, and keeps its overall shape.
FREEZING = 1 / 100  # Below this share, the overall shape no longer changes.
REMELTINGS = LOOSENING, 1, 1, 1, 1  # The first gives the present shape its chance on equal terms.
REHEATING = 1 / 10  # At this one, even the remotest item finds its place in a pass.
LAST_TRIAL_RATE = 0.1  # rate units

# A schedule lists total steps, as `rate_for` takes them, at even intervals.
SMOOTH_STEPS = 25, 8, 2.5, 0.6, 0.15  # A mesh or a map has one clear minimum, so most passes average.
RUGGED_STEPS = 45, 30, 18, 9, 3, 0.4  # A tree or a small world has many, so most passes search.
REFINING_STEPS = 5, 1.5, 0.5, 0.15
COOLING_STEPS = 1, 0.15
SMOOTH_PASSES, RUGGED_PASSES, REFINING_PASSES, COOLING_PASSES = 14, 22, 14, 4
RUGGED_ERROR = 0.11  # A layout whose normalized error is higher than this has many minima nearby.
LOOSE_EFFORT = 4  # Items that no heavy edges hold in place need this many times the updates.
PASSES_PER_DECADE = 3  # Above and below a schedule, the rate falls at this pace.
MAX_JOSTLING = 0.002  # Cooling ends when the noise of the steps adds less than this share to the stress.

PATH_TOLERANCE = 0.005  # Errors in the targets stay within this share of the layout's own error.
NEAR_PERFECT = 0.02  # Below this normalized error, a perfect fit may exist.
PERFECT = 1e-4  # A layout is one if its error is below this,
MAX_STRAIN = 0.02  # and no term is off by more than this share of its target.
UNSEEN = 1e-3  # Noise of this many spacings lets a cluster leave the line that its start lies on.


def _terms(objective: PairObjective) -> MultiscaleTerms:
    assert isinstance(objective.terms, MultiscaleTerms)
    return objective.terms


def fit(objective: PairObjective, run: Run) -> Fit:
    terms = _terms(objective)
    with terms.pivot_rows() as rows:
        coordinates = pivot_mds(rows, objective.model.dim)
    start = _ranked(terms, Fit(coordinates, stages=("pivot",)))
    run.observer.expect_result()
    best = start if run.should_stop() else _best_trial(objective, start, run)
    if run.should_stop():
        return _measured(terms, min(start, best, key=lambda fit: fit.stress))
    if min(start.stress, best.stress) < NEAR_PERFECT:
        coordinates = landmark_mds(terms.group.distances, objective.model.dim)
        if terms.rough_sums(coordinates).normalized < best.stress:
            return _complete_landmarks(objective, Fit(coordinates, stages=("landmarks",)), run)
    best = _settle_wide_scales(objective, best, run)
    error = terms.rough_sums(best.coordinates).normalized
    terms.sharpen(PATH_TOLERANCE * min(error, start.stress))
    return _cool(objective, best, _main_rates(terms, error), run)


def refine(objective: PairObjective, start: Fit, run: Run, passes: int | None) -> Fit:
    """Anneal a given layout at rates that are too low to change its overall shape."""
    terms = _terms(objective)
    terms.sharpen(PATH_TOLERANCE * terms.rough_sums(start.coordinates).normalized)
    rates = _rates(terms, REFINING_STEPS, passes or REFINING_PASSES)
    if passes is None:
        return _cool(objective, start, rates, run)
    return _measured(terms, anneal(objective, start, rates, run, "sgd"))


def _effort(terms: MultiscaleTerms) -> int:
    return LOOSE_EFFORT if terms.is_loose else 1


def _measured(terms: MultiscaleTerms, fit: Fit) -> Fit:
    """The fit has seen far more sources than the measure has, so it keeps its own scale."""
    return fit.at(Scaled(fit.coordinates, terms.stress_sums(fit.coordinates).stress))


def _ranked(terms: MultiscaleTerms, fit: Fit) -> Fit:
    """Return the fit at its best scale. Its `stress` is the normalized error of its overall shape."""
    sums = terms.rough_sums(fit.coordinates)
    return fit.at(Scaled(fit.coordinates * sums.best_scale, sums.at_best_scale().normalized))


def _best_trial(objective: PairObjective, start: Fit, run: Run) -> Fit:
    terms = _terms(objective)
    warm = LOOSENING * melting_rate(objective)
    cool = min(LAST_TRIAL_RATE * terms.rate_unit(), warm)
    share = min(1, _effort(terms) * TRIAL_UPDATES / TRIAL_PASSES / terms.pivots)
    jitter = run.rng.random(start.coordinates.shape) * terms.group.distances.spacing.nearest
    with terms.unchanging():
        rates = np.geomspace(warm, cool, TRIAL_PASSES)
        trials = [anneal(objective, start.moved(start.coordinates + jitter), rates, run, "sketch", share)]
        for has_extra_dim in False, True:
            if not run.should_stop():
                trials.append(trial_layout(objective, has_extra_dim, share, cool, run))
    ranked = sorted((_ranked(terms, trial) for trial in trials), key=lambda trial: trial.stress)
    best, worst = ranked[0], ranked[-1]
    has_many_minima = best.stress > RUGGED_ERROR or terms.is_loose
    if has_many_minima and worst.stress > (1 + DISAGREEMENT) * best.stress:
        return _best_remelted(objective, best, run)
    return best


def _best_remelted(objective: PairObjective, start: Fit, run: Run) -> Fit:
    """Melt a layout and freeze it slowly, several times. Each time has terms that the ranking has not."""
    terms = _terms(objective)
    trials = []
    with terms.unchanging(), suppress(Unfinished):
        for heat in REMELTINGS:
            terms.renew()
            rates = melting_rate(objective) * np.geomspace(heat, FREEZING, REMELTING_PASSES)
            trials.append(_ranked(terms, anneal(objective, start, rates, run, "remelt")))
    return min(trials, key=lambda trial: trial.stress, default=start)


def _settle_wide_scales(objective: PairObjective, fit: Fit, run: Run) -> Fit:
    """Where the distances span many scales, a schedule suits only the middle ones. The wider go first."""
    melting = melting_rate(objective)
    scheduled = _terms(objective).rate_for(RUGGED_STEPS[0])
    if FREEZING * melting <= scheduled:
        return fit
    return anneal(objective, fit, falling(REHEATING * melting, scheduled, PASSES_PER_DECADE), run, "reheat")


def _rates(terms: MultiscaleTerms, total_steps: tuple[float, ...], passes: int) -> Array:
    knots = np.linspace(0, 1, len(total_steps))
    return terms.rate_for(1) * np.exp(np.interp(np.linspace(0, 1, passes), knots, np.log(total_steps)))


def _main_rates(terms: MultiscaleTerms, error: float) -> Array:
    effort = _effort(terms)
    if error > RUGGED_ERROR:
        return _rates(terms, RUGGED_STEPS, effort * RUGGED_PASSES)
    return _rates(terms, SMOOTH_STEPS, effort * SMOOTH_PASSES)


def _complete_landmarks(objective: PairObjective, landmarks: Fit, run: Run) -> Fit:
    """Landmarks cannot tell the items of a cluster apart, so open up any that lie on one point or line."""
    terms = _terms(objective)
    distances = terms.group.distances
    parted = separated(landmarks.coordinates, run.rng)
    # Rows of a table may be equal, but the vertices of a graph are all apart.
    is_apart = parted is landmarks.coordinates or distances.edges() is None
    misfit = terms.misfit(landmarks.coordinates)
    if misfit.sums.normalized < PERFECT and misfit.worst_strain < MAX_STRAIN and (is_apart or terms.power):
        return _measured(terms, replace(landmarks, termination="closed_form"))
    terms.sharpen(PATH_TOLERANCE * misfit.sums.normalized)
    noise = UNSEEN * distances.spacing.nearest * run.rng.standard_normal(parted.shape)
    start = landmarks.moved(parted + noise)
    return _cool(objective, start, _rates(terms, COOLING_STEPS, COOLING_PASSES), run)


def _cool(objective: PairObjective, start: Fit, rates: Array, run: Run) -> Fit:
    """Anneal at `rates`, and then further if short edges or dense clusters are still being jostled."""
    terms = _terms(objective)
    fit = anneal(objective, start, rates, run, "sgd")
    last = rates[-1]
    while not run.should_stop() and _is_jostled(terms, fit, last):
        last /= 10
    if last < rates[-1]:
        fit = anneal(objective, fit, falling(rates[-1], last, PASSES_PER_DECADE)[1:], run, "tighten")
    return _measured(terms, fit)


def _is_jostled(terms: MultiscaleTerms, fit: Fit, rate: float) -> bool:
    misfit = terms.misfit(fit.coordinates, rate)
    return misfit.jostling > MAX_JOSTLING * misfit.sums.stress
