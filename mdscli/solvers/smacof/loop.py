"""The majorization loop (de Leeuw & Mair 2009), and what a model plugs into it."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

import numpy as np

from mdscli.data import Array
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.polish import quasi_newton_direction

MOST_ITERATIONS = 1000
TOLERANCE = 1e-8
MEMORY = 12


class Loss(ABC):
    """Stress as a function of the points alone: the disparities are those that suit the points best."""

    total: float  # Σw·disparity², which never changes
    count: int  # of pairs

    @abstractmethod
    def evaluate(self, points: Array) -> tuple[float, Array]:
        """The stress, and (V - B)X, which is half its gradient."""

    def begin(self, points: Array) -> tuple[float, Array]:
        """The same at the start, where the disparities are still the dissimilarities."""
        return self.evaluate(points)

    def sharpen(self) -> bool:
        """Go over to a higher precision, if there is one."""
        return False


class Projection(ABC):
    @abstractmethod
    def advance(self, points: Array, gradient: Array) -> Array:
        """Permitted points, at least as near the Guttman transform as `points` are, in the metric V."""

    def shown(self, points: Array) -> Array:
        """The coordinates, without whatever else the model keeps beside them."""
        return points


class Subspace(Projection):
    """Points that move within a linear space. `solve` inverts V there, and is V⁺ if nothing is barred."""

    def __init__(self, solve: Callable[[Array], Array]) -> None:
        self.solve = solve

    def advance(self, points: Array, gradient: Array) -> Array:
        return points - self.solve(gradient)


class _Shortcuts:
    """L-BFGS steps that begin from the Guttman transform's metric, and so need far fewer iterations."""

    def __init__(self, space: Subspace) -> None:
        self.space = space
        self.history: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
        self.length = 1.0

    def propose(self, gradient: Array) -> Array:
        return -self.length * quasi_newton_direction(gradient, self.history, self.space.solve)

    def accept(self, move: Array, change: Array) -> None:
        self.length = min(1.0, 4 * self.length)
        if (curvature := float(np.vdot(move, change))) > 0:
            self.history.append((move, change, curvature))
        else:
            self.history.clear()

    def reject(self) -> None:
        self.length /= 4
        if self.length < 0.05:
            self.restart()

    def restart(self) -> None:
        self.history.clear()
        self.length = 1.0


def iterate(loss: Loss, projection: Projection, start: Fit, options: LayoutOptions, run: Run) -> Fit:
    """A step is kept only if stress does not rise, and only a plain step can show convergence."""
    limit = options.max_iter or MOST_ITERATIONS
    least_gain = loss.total * (TOLERANCE if options.tol is None else options.tol)
    free = isinstance(projection, Subspace) and not options.given("max_iter", "init")
    shortcuts = _Shortcuts(projection) if free and isinstance(projection, Subspace) else None
    run.reserve_frames(start, limit + 1)
    points, termination, steps = start.coordinates, "iteration_limit", []
    stress, gradient = loss.begin(points)

    def note(iteration: int) -> None:
        error, frame = math.sqrt(stress / loss.total), projection.shown(points)
        steps.append(run.step("smacof", iteration, error, frame.copy, loss.count if iteration else 0))

    if not start.steps:
        note(0)
    iteration = 0
    while iteration < limit and not run.observer.stop_reason:
        iteration += 1
        bold = shortcuts is not None and bool(shortcuts.history)
        trial = points + shortcuts.propose(gradient) if shortcuts else projection.advance(points, gradient)
        trial_stress, trial_gradient = loss.evaluate(trial)
        gain = stress - trial_stress
        if gain >= 0:
            if shortcuts:
                shortcuts.accept(trial - points, trial_gradient - gradient)
            points, stress, gradient = trial, trial_stress, trial_gradient
        elif shortcuts:
            shortcuts.reject()
        note(iteration)
        run.observer.progress("smacof", iteration, limit)
        if bold:
            if shortcuts and 0 <= gain <= least_gain:
                shortcuts.restart()
        elif max(gain, least_gain) < 1e-8 * stress and loss.sharpen():
            stress, gradient = loss.evaluate(points)
        elif not gain >= least_gain or stress == 0:
            termination = "stress_tolerance"
            break
    termination = run.observer.stop_reason or termination
    return start.after("smacof", points, steps, iteration, stress=stress, termination=termination)
