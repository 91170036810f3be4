"""How SMACOF takes a step without leaving the coordinates that a model permits.

A projection works on a *state*: the coordinates, with any parameters of the model in further rows or columns.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.models.findings import Findings
from mdscli.models.losses import Loss
from mdscli.stress.laplacian import LinearMap

LayoutMap = Callable[[Array], Array]


class Entry(NamedTuple):
    """A start, with what a projection may need to make permitted states of it."""

    coordinates: Array
    loss: Loss
    rng: np.random.Generator
    fit_under: Callable[["Projection"], Array]  # It runs SMACOF from this start under another projection.


class Projection(ABC):
    entry_stages: tuple[str, ...] = ()  # the names of any stages that `enter` runs

    def enter(self, entry: Entry) -> Iterator[Array]:
        """Yield one or more permitted states near a start. SMACOF runs from each, and keeps the best."""
        yield entry.coordinates

    @abstractmethod
    def advance(self, state: Array, gradient: Array) -> Array:
        """Return a permitted state that is at least as near the Guttman transform, in the metric V."""

    def permitted(self, state: Array) -> Array:
        """Return a permitted state near a mixture of such states."""
        return state

    def points(self, state: Array) -> Array:
        """Return what the loss is a function of."""
        return state

    def coordinates(self, state: Array) -> Array:
        """Return the layout that a state stands for."""
        return self.points(state)

    def findings(self, state: Array, unit: float) -> Findings:
        """Return the fitted parameters, in the input's units."""
        return Findings()


class Subspace(Projection):
    """Points that move within a linear space. `solve` inverts V there, and is V⁺ if nothing is barred."""

    def __init__(self, solve: LinearMap) -> None:
        self.solve = solve

    def advance(self, state: Array, gradient: Array) -> Array:
        return state - self.solve(gradient)


class ProjectedGradient(Projection):
    """A gradient step that is short enough to lower stress, followed by the nearest permitted layout.

    `project` may only come close to one, whereas `enforce` is slower, and certain.
    """

    def __init__(self, project: LayoutMap, enforce: LayoutMap, stiffness: float) -> None:
        self._project = project
        self._enforce = enforce
        self._stiffness = stiffness

    def enter(self, entry: Entry) -> Iterator[Array]:
        """A start that broke the constraint could have less stress than any step from it, and never move."""
        yield self._enforce(entry.coordinates)

    def advance(self, state: Array, gradient: Array) -> Array:
        return self._project(state - gradient / self._stiffness)

    def permitted(self, state: Array) -> Array:
        return self._project(state)
