"""Steps that are bolder than the plain one. The caller keeps a step only if it lowers stress."""

from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.models.projections import Projection
from mdscli.stress.laplacian import LinearMap

BACKTRACK = 4  # A rejected step is tried again this many times shorter,
MIN_LENGTH = 0.05  # until it is this share of the whole.


class Accelerator(ABC):
    """Proposes steps. After a restart, the first is the plain step."""

    streak = 0  # the steps accepted since the last restart

    @abstractmethod
    def propose(self, state: Array, gradient: Array) -> Array:
        """Return the next state to try."""

    def accept(self, move: Array, gradient_change: Array) -> None:
        """Learn from a step that was kept."""
        self.streak += 1

    def reject(self) -> None:
        """Learn from a step that raised the stress."""
        self.restart()

    def restart(self) -> None:
        self.streak = 0


class Momentum(Accelerator):
    """Nesterov's momentum, which works under any projection."""

    def __init__(self, projection: Projection) -> None:
        self._projection = projection
        self._last_plain = np.empty(0)

    def propose(self, state: Array, gradient: Array) -> Array:
        before = self._last_plain
        self._last_plain = plain = self._projection.advance(state, gradient)
        if not self.streak:
            return plain
        return self._projection.permitted(plain + self.streak / (self.streak + 3) * (plain - before))


class _Secant(NamedTuple):
    move: Array
    change: Array  # of the gradient
    curvature: float


class Lbfgs(Accelerator):
    """L-BFGS, from `precondition` as its first guess at the inverse Hessian.

    scipy's takes no preconditioner, costs more to import than a whole polish takes, and cannot be stopped
    between evaluations. A guess that is right only up to a factor needs `rescales`.
    """

    def __init__(self, precondition: LinearMap, memory: int, rescales: bool = False) -> None:
        self._precondition = precondition
        self._rescales = rescales
        self._history: deque[_Secant] = deque(maxlen=memory)
        self._scale = 1.0
        self._length = 1.0

    def propose(self, state: Array, gradient: Array) -> Array:
        """Take the step that Nocedal's two loops give."""
        direction = gradient.copy()
        shares = []
        for move, change, curvature in reversed(self._history):
            shares.append(np.vdot(move, direction) / curvature)
            direction -= shares[-1] * change
        direction = self._scale * self._precondition(direction)
        for move, change, curvature in self._history:
            direction += (shares.pop() - np.vdot(change, direction) / curvature) * move
        return state - self._length * direction

    def accept(self, move: Array, gradient_change: Array) -> None:
        self.streak += 1
        curvature = float(np.vdot(move, gradient_change))
        if not curvature > 0:  # This is a ridge, where the way down only gets steeper.
            self._length *= 2
            return
        self._history.append(_Secant(move, gradient_change, curvature))
        self._length = min(1.0, BACKTRACK * self._length)
        if self._rescales:
            self._scale = curvature / np.vdot(gradient_change, self._precondition(gradient_change))

    def reject(self) -> None:
        self._length = min(1.0, self._length / BACKTRACK)
        if self._length < MIN_LENGTH:
            self.restart()

    def restart(self) -> None:
        self._history.clear()
        self.streak = 0
        self._scale = 1.0
        self._length = 1.0
