"""The terms of a stress: what SGD needs from the pairs, however they are stored."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.stress.sums import ZERO, StressSums

NEIGHBOURHOOD = 6  # Items this many spacings apart count as near neighbours.
NEIGHBOUR_STEP = 0.25  # This is their step size at the rate unit.


class State(NamedTuple):
    """Coordinates in the form that SGD works on. Only the terms that made a state can read it."""

    values: Array
    dim: int
    held: Array | None  # the places in `values` that must not change


class Terms(ABC):
    """Pairs with their targets d and weights 1/d^power.

    Coordinates have a row for each item of the group, in multiples of the unit of its distances.
    """

    group: ComponentGroup
    power: int
    is_exact: bool  # whether the terms are all the pairs, and not stand-ins for them
    longest: float  # the longest target
    pair_count: int
    visit_count: int  # A pass is made of this many pieces, which can be visited in any order.

    @property
    def is_flat(self) -> bool:
        """Whether every target is zero."""
        return self.longest <= 2 * ZERO

    @abstractmethod
    def weight_range(self) -> tuple[float, float]:
        """Return the least and the greatest positive weight."""

    @abstractmethod
    def rms_target(self) -> float:
        """Return the root mean square of the targets."""

    def rate_at(self, spacing: float) -> float:
        """Return the learning rate below which only items within a few such spacings still move."""
        return NEIGHBOUR_STEP * (NEIGHBOURHOOD * spacing) ** self.power

    def rate_unit(self) -> float:
        """Return the rate below which the overall shape is frozen, and only near neighbours still move."""
        return self.rate_at(self.group.distances.spacing.nearest)

    @abstractmethod
    def stress_sums(self, coordinates: Array) -> StressSums:
        """Sum the stress over all pairs, or estimate those sums if the terms are not exact."""

    def rough_sums(self, coordinates: Array) -> StressSums:
        """Sum the stress over enough pairs to rank layouts. They are the same pairs in every call."""
        return self.stress_sums(coordinates)

    def unchanging(self) -> AbstractContextManager[None]:
        """Keep the present terms for all passes inside, if they are of a kind that is drawn afresh."""
        return nullcontext()

    @abstractmethod
    def to_state(self, coordinates: Array, movable: Array | None = None) -> State:
        """Prepare coordinates for SGD. Given `movable`, only the items for which it is true will move."""

    @abstractmethod
    def from_state(self, state: State) -> Array:
        """Return the coordinates that a state holds."""

    @abstractmethod
    def sgd_pass(self, state: State, rate: float, visits: Array, long_move: float | None) -> bool:
        """Update the pairs of some visits. Return False only if no move was as long as `long_move`."""
