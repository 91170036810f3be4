"""L-BFGS from an annealed layout, which takes out the noise that SGD leaves. Stress never rises."""

import math

from mdscli.models.pairs import PairObjective
from mdscli.solvers.accelerators import Lbfgs
from mdscli.solvers.fit import Fit, Run, Step

MEMORY = 8  # L-BFGS learns the curvature from this many of its last steps.
ROUNDING = 1e-13  # A step this short, as a share of the layout's size, is lost in rounding.


def polish(objective: PairObjective, start: Fit, run: Run, evaluations: int, tolerance: float) -> Fit:
    """Stop after `evaluations`, or when two steps running each gain under `tolerance` of the stress."""
    run.reserve_frames(start, evaluations)
    terms = objective.dense_terms
    # V is at most twice its diagonal, so the first step cannot overshoot.
    mobility = 0.5 / terms.weight_per_point[:, None]
    if (is_free := objective.model.constraint.is_free) is not None:
        mobility = mobility * is_free
    lbfgs = Lbfgs(lambda gradient: mobility * gradient, MEMORY, rescales=True)
    points = start.coordinates
    total = terms.stress_sums(points).targets if run.watch.trace else math.nan
    stress, gradient = terms.stress_and_gradient(points)
    steps: list[Step] = []
    least_move = ROUNDING * abs(points).max()
    idle_steps = 0
    while len(steps) < evaluations and idle_steps < 2 and stress > 0 and not run.should_stop():
        trial = lbfgs.propose(points, gradient)
        trial_stress, trial_gradient = terms.stress_and_gradient(trial)
        # The stress of a perfect fit is all rounding, and so never settles.
        is_idle = abs(stress - trial_stress) < tolerance * stress or abs(trial - points).max() < least_move
        idle_steps = idle_steps + 1 if is_idle else 0
        if trial_stress < stress:
            lbfgs.accept(trial - points, trial_gradient - gradient)
            points, stress, gradient = trial, trial_stress, trial_gradient
        else:
            lbfgs.reject()
        error = math.sqrt(stress / total)
        steps.append(run.step("polish", len(steps) + 1, error, points.copy, terms.pair_count))
        run.observer.progress("polish", len(steps), evaluations)
    termination = run.termination("stress_tolerance" if len(steps) < evaluations else "iteration_limit")
    return start.after("polish", points, steps, len(steps), stress, termination)
