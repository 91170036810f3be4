"""L-BFGS from an annealed layout, which takes out the noise that SGD leaves. Stress never rises.

scipy's costs more to import than a whole polish takes, and cannot be stopped between evaluations.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from mdscli.data import Array
from mdscli.solvers.fit import Fit, Run, Step
from mdscli.solvers.terms import AllPairs

MEMORY = 8


def polish(terms: AllPairs, start: Fit, run: Run, evaluations: int, tolerance: float) -> Fit:
    """Stop after `evaluations`, or when two steps running each gain under `tolerance` of the stress."""
    run.reserve_frames(start, evaluations)
    mobility = 1 / terms.weight_by_item[:, None]
    points = start.coordinates
    total = terms.errors(points).targets if run.trace else math.nan
    stress, gradient = terms.gradient(points)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
    steps: list[Step] = []
    scale, length, idle = 0.5, 1.0, 0
    while len(steps) < evaluations and idle < 2 and stress > 0 and not run.observer.stop_reason:
        move = -length * quasi_newton_direction(gradient, history, (scale * mobility).__mul__)
        new_stress, new_gradient = terms.gradient(points + move)
        idle = idle + 1 if abs(stress - new_stress) < tolerance * stress else 0
        if new_stress < stress:
            change = new_gradient - gradient
            if (curvature := np.vdot(move, change)) > 0:
                history.append((move, change, curvature))
                scale = curvature / np.vdot(change, mobility * change)
            points, stress, gradient, length = points + move, new_stress, new_gradient, 1.0
        else:
            length /= 4
        steps.append(run.step("polish", len(steps) + 1, math.sqrt(stress / total), points.copy, terms.count))
        run.observer.progress("polish", len(steps), evaluations)
    termination = run.observer.stop_reason or (
        "stress_tolerance" if len(steps) < evaluations else "iteration_limit"
    )
    return start.after("polish", points, steps, len(steps), stress=stress, termination=termination)


def quasi_newton_direction(
    gradient: Array, history: deque[tuple[Array, Array, float]], precondition: Callable[[Array], Array]
) -> Array:
    """Nocedal's two loops."""
    direction, shares = gradient.copy(), []
    for move, change, curvature in reversed(history):
        shares.append(np.vdot(move, direction) / curvature)
        direction -= shares[-1] * change
    direction = precondition(direction)
    for move, change, curvature in history:
        direction += (shares.pop() - np.vdot(change, direction) / curvature) * move
    return direction
