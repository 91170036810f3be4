"""What a solver minimises: a model, bound to the data of one group of components."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Layout
from mdscli.dissimilarities.components import Components
from mdscli.models.findings import Findings, Residuals
from mdscli.models.losses import Loss
from mdscli.models.model import Model
from mdscli.models.projections import Projection
from mdscli.observer import Observer
from mdscli.starts.choose import Start
from mdscli.stress.laplacian import Demand
from mdscli.stress.pair_list import PairList
from mdscli.stress.sums import SummarySums


class Scaled(NamedTuple):
    coordinates: Array
    stress: float


class Majorization(NamedTuple):
    """What SMACOF needs for one start."""

    loss: Loss
    projection: Projection
    can_accelerate: bool = True  # false if the loss changes from one evaluation to the next


class Estimate(NamedTuple):
    """The result of a fit, in the form in which it is reported. Lengths are in multiples of the unit."""

    coordinates: Array
    points: Array  # what the loss is a function of: those coordinates, with any own axes or source weights
    findings: Findings
    scale: float = 1.0  # from the coordinates that the solver saw to these


@dataclass(eq=False)
class Objective(ABC):
    """A model of some components. Each kind of input has a subclass, and SMACOF can fit them all."""

    components: Components
    model: Model  # Its constraint concerns only these components.
    unit: float  # of the coordinates, in the input's units
    threads: int
    observer: Observer

    @property
    @abstractmethod
    def pair_count(self) -> int:
        """The count of the pairs in the loss."""

    @property
    def is_flat(self) -> bool:
        """Whether every dissimilarity is zero, so that there is nothing to fit."""
        return False

    @property
    def has_gaps(self) -> bool:
        """Whether the classical start depends on how missing distances are filled."""
        return False

    @property
    def is_worth_searching(self) -> bool:
        """Whether the lowest minimum of the loss is the best answer, so that further starts can only help."""
        return True

    @property
    def is_plain(self) -> bool:
        """Whether the loss is the stress that `scaled` returns, and any layout is permitted."""
        return False

    @abstractmethod
    def start(self, kind: str, rng: np.random.Generator) -> Start:
        """Return the `random`, `classical` or `pivot` start."""

    @abstractmethod
    def given_start(self, coordinates: Array) -> Start:
        """Make a start of a layout that may have any size and any count of axes."""

    @abstractmethod
    def scaled(self, coordinates: Array) -> Scaled:
        """Centre a start and bring it to its best scale, whatever the constraint."""

    def pair_list(self) -> PairList | None:
        """Return the pairs, if the loss is the plain stress of one list under one transform."""
        return None

    def stress_by_component(self, coordinates: Array) -> Array:
        """Return the stress of each component. Only an objective that can be a bundle needs this."""
        raise NotImplementedError

    @abstractmethod
    def majorization(self, demand: Demand) -> Majorization:
        """Return the loss and the projection for SMACOF."""

    @abstractmethod
    def estimate(self, state: Array, majorization: Majorization | None, may_turn: bool) -> Estimate:
        """Read the result from a solver's last state. `majorization` is what SMACOF used, if it ran."""

    @abstractmethod
    def points_of(self, layout: Layout, coordinates: Array) -> Array:
        """Return the `points` of an estimate, from these components' coordinates in a saved layout."""

    @abstractmethod
    def summary_sums(self, points: Array) -> SummarySums | None:
        """Compare the distances with the dissimilarities, in the input's units, if all pairs are at hand."""

    @abstractmethod
    def residuals(self, points: Array, stride: int) -> tuple[Residuals, Findings]:
        """Compare the distances with the disparities, and list every `stride`-th pair, or none for 0."""
