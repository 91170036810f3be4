"""The majorization loop (de Leeuw & Mair 2009), and what a model plugs into it."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

import numpy as np

from mdscli.data import Array
from mdscli.errors import Unfinished
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.polish import quasi_newton_direction

MOST_ITERATIONS = 1000
FEW_PAIRS = 5000  # up to here an iteration costs next to nothing, so ten times as many are allowed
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

    def best_scale(self, points: Array) -> float:
        """Σwδd / Σwd², for a start of roughly the right size."""
        stress, gradient = self.begin(points)
        slope = np.vdot(points, gradient)
        agreement = self.total - stress + slope
        return float(agreement / (agreement + slope)) if agreement > 0 else 1.0


class Projection(ABC):
    """Works on a *state*: the coordinates, with any parameters of the model in further rows or columns."""

    @abstractmethod
    def advance(self, state: Array, gradient: Array) -> Array:
        """A permitted state, at least as near the Guttman transform as this one is, in the metric V."""

    def points(self, state: Array) -> Array:
        """What the loss is a function of."""
        return state

    def shown(self, state: Array) -> Array:
        """The coordinates."""
        return self.points(state)

    def shortcuts(self) -> "Shortcuts":
        return Shortcuts(self)

    def permitted(self, state: Array) -> Array:
        """A permitted state near a mixture of such states."""
        return state


class Subspace(Projection):
    """Points that move within a linear space. `solve` inverts V there, and is V⁺ if nothing is barred."""

    def __init__(self, solve: Callable[[Array], Array], dim: int | None = None) -> None:
        self.solve, self.dim = solve, dim

    def advance(self, state: Array, gradient: Array) -> Array:
        return state - self.solve(gradient)

    def shown(self, state: Array) -> Array:
        return state[:, : self.dim]

    def shortcuts(self) -> "Shortcuts":
        return _QuasiNewton(self)


class Shortcuts:
    """Bolder steps, with Nesterov's momentum. After a restart, the first is the plain step."""

    def __init__(self, projection: Projection) -> None:
        self.projection, self.streak, self.last = projection, 0, np.empty(0)

    def propose(self, state: Array, gradient: Array) -> Array:
        before, plain = self.last, self.projection.advance(state, gradient)
        self.last = plain
        if not self.streak:
            return plain
        return self.projection.permitted(plain + self.streak / (self.streak + 3) * (plain - before))

    def accept(self, move: Array, before: Array, after: Array) -> None:
        self.streak += 1

    def reject(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.streak = 0


class _QuasiNewton(Shortcuts):
    """L-BFGS, beginning from the metric of the Guttman transform."""

    def __init__(self, space: Subspace) -> None:
        self.solve, self.length = space.solve, 1.0
        self.history: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
        self.restart()

    def propose(self, state: Array, gradient: Array) -> Array:
        return state - self.length * quasi_newton_direction(gradient, self.history, self.solve)

    def accept(self, move: Array, before: Array, after: Array) -> None:
        self.streak += 1
        if (curvature := float(np.vdot(move, after - before))) > 0:
            self.history.append((move, after - before, curvature))
            self.length = min(1.0, 4 * self.length) if self.length < 1 else 1.0
        else:  # on a ridge, where the way down only gets steeper
            self.length *= 2

    def reject(self) -> None:
        self.length = min(1.0, self.length / 4)
        if self.length < 0.05:
            self.restart()

    def restart(self) -> None:
        self.history.clear()
        self.streak, self.length = 0, 1.0


def iterate(
    loss: Loss, projection: Projection, start: Fit, options: LayoutOptions, run: Run, plain: bool = False
) -> Fit:
    """A step is kept only if stress does not rise, and only a plain step can show convergence."""
    small = loss.count <= FEW_PAIRS
    limit = options.max_iter or MOST_ITERATIONS * (10 if small else 1)
    least_gain = loss.total * (TOLERANCE if options.tol is None else options.tol)
    plain = plain or options.names_method
    run.reserve_frames(start, limit + 1)
    state, termination, steps = start.coordinates, "iteration_limit", []
    stress, gradient = loss.begin(projection.points(state))

    def note(iteration: int) -> None:
        error, frame = math.sqrt(stress / loss.total), projection.shown(state)
        steps.append(run.step("smacof", iteration, error, frame.copy, loss.count if iteration else 0))

    if not start.steps:
        note(0)
    run.observer.expect_result()
    iteration, reach, shortcuts = 0, 1.0, None
    while iteration < limit and not run.observer.stop_reason:
        bold = shortcuts if shortcuts and shortcuts.streak else None
        try:
            trial = (shortcuts.propose if shortcuts else projection.advance)(state, reach * gradient)
            trial_stress, trial_gradient = loss.evaluate(projection.points(trial))
        except Unfinished:
            break
        iteration, gain = iteration + 1, stress - trial_stress
        if gain >= 0:
            if shortcuts:
                shortcuts.accept(trial - state, gradient, trial_gradient)
            state, stress, gradient, reach = trial, trial_stress, trial_gradient, 1.0
        note(iteration)
        run.observer.progress("smacof", iteration, limit)
        # Where plain steps are cheap they choose the minimum, which is then the published method's.
        if not (plain or shortcuts) and (not small or gain < 1e-6 * loss.total or iteration > 500):
            shortcuts = projection.shortcuts()
        elif bold:
            if not gain >= 0:
                bold.reject()
            elif gain <= least_gain / 10:
                bold.restart()
        elif max(gain, least_gain) < 1e-8 * stress and loss.sharpen():
            stress, gradient = loss.evaluate(projection.points(state))
        elif -gain > max(least_gain, 1e-12 * stress) and reach > 1e-3:
            reach /= 4  # with negative disparities, the whole step can overshoot
        elif not gain >= least_gain or gain <= 0:
            termination = "stress_tolerance"
            break
    termination = run.observer.stop_reason or termination
    return start.after("smacof", state, steps, iteration, stress=stress, termination=termination)
