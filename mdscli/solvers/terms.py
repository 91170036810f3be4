"""The terms of a stress: what SGD, polishing and SMACOF need from the pairs, however they are stored."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from mdscli.data import Array
from mdscli.distances.components import ComponentGroup
from mdscli.native.simd import LANES
from mdscli.stress.dense import kernels as pairs
from mdscli.stress.dense.tiles import Tiles
from mdscli.stress.dense.traversal import from_state, sweep, to_state
from mdscli.stress.sums import ZERO, StressSums

JUDGED_PAIRS = 1e6
DRIFT = 0.6  # the sum of an item's step sizes in one visit


class Terms(ABC):
    """Coordinates have a row for each of the part's items, in multiples of its metric's unit."""

    part: ComponentGroup
    power: int
    exact = True  # whether `errors` covers every pair
    longest: float  # target
    count: int  # of pairs
    visits: int  # the pieces that a pass is made of

    @property
    def is_flat(self) -> bool:
        """Whether every target is zero."""
        return self.longest <= 2 * ZERO

    @abstractmethod
    def weight_range(self) -> tuple[float, float]:
        """The least and greatest positive weights."""

    @abstractmethod
    def rms_target(self) -> float: ...

    def rate_unit(self) -> float:
        """Below this rate the layout's overall shape is frozen, and only near neighbours still move."""
        return (6 * self.part.distances.spacing.nearest) ** self.power / 4

    @abstractmethod
    def errors(self, coordinates: Array) -> StressSums: ...

    def rough_errors(self, coordinates: Array) -> StressSums:
        """Enough to rank layouts: over some of the pairs, always the same."""
        return self.errors(coordinates)

    @abstractmethod
    def load(self, coordinates: Array) -> Array:
        """The coordinates in the form that `move` works on."""

    @abstractmethod
    def unload(self, state: Array) -> Array: ...

    @abstractmethod
    def move(self, state: Array, rate: float, visits: Array, long_move: float | None) -> bool:
        """Update the pairs of some visits. Given `long_move`, tell whether any move was that long."""


class AllPairs(Terms):
    def __init__(self, tiles: Tiles, power: int) -> None:
        self.tiles, self.part, self.power, self.longest = tiles, tiles.part, power, tiles.longest
        self.count = self.part.pair_count
        self.visits = len(tiles.rounds) * LANES

    def weight_range(self) -> tuple[float, float]:
        if (given := self.tiles.weights) is not None:
            return float(given.min(where=given > 0, initial=np.inf)), float(given.max())
        return self.tiles.longest**-self.power, self.tiles.shortest**-self.power

    def rate_unit(self) -> float:
        return super().rate_unit() if self.tiles.weights is None else 0.25 / self.weight_range()[1]

    def rms_target(self) -> float:
        _, uniform, relative = self.measure(np.zeros((len(self.tiles.slots), 1)))
        return math.sqrt(uniform.targets / (relative.targets if self.part.distances.has_gaps else self.count))

    def load(self, coordinates: Array) -> Array:
        return to_state(self.tiles, coordinates)

    def unload(self, state: Array) -> Array:
        return from_state(self.tiles, state)

    def move(self, state: Array, rate: float, visits: Array, long_move: float | None) -> bool:
        dim, settings, span = state.shape[2], (self.power, float(rate)), self._span(rate)
        if long_move is None:
            sweep(self.tiles, pairs.move_pairs, state, dim, settings, 0, visits, span)
            return True
        counting = *settings, long_move
        (long_moves,) = sweep(self.tiles, pairs.move_pairs_and_count, state, dim, counting, 1, visits, span)
        return bool(long_moves)

    def _span(self, rate: float) -> int:
        """Two blocks may stay together for longer, which is quicker, once steps are too short to drift on."""
        if len(self.tiles.rounds) < 8 or self.tiles.weights is not None:
            return 1
        typical_step = rate * (self.longest / 2.5) ** -self.power
        return 2 ** min(3, max(0, int(math.log2(DRIFT / typical_step / self.tiles.groups))))

    def errors(self, coordinates: Array, visits: Array | None = None) -> StressSums:
        state, dim = self.load(coordinates), coordinates.shape[1]
        return StressSums(*sweep(self.tiles, pairs.measure_pairs, state, dim, (self.power,), 3, visits))

    @cached_property
    def _judged(self) -> Array:
        count = max(LANES, int(self.visits * JUDGED_PAIRS / self.count))
        return np.random.default_rng(0).permutation(self.visits)[:count]

    def rough_errors(self, coordinates: Array) -> StressSums:
        return self.errors(coordinates, self._judged)

    def measure(self, coordinates: Array) -> tuple[StressSums, StressSums, StressSums]:
        """In float64: under these terms' own weights, uniform ones and inverse-squared ones."""
        powers = (0, 2) if self.power != 1 and self.tiles.weights is None else (self.power, 0, 2)
        state = to_state(self.tiles, coordinates, dtype=np.float64)
        sums = sweep(self.tiles, pairs.measure_pairs, state, coordinates.shape[1], powers, 3 * len(powers))
        found = [StressSums(*row) for row in sums.reshape(-1, 3)]
        return found[powers.index(self.power)], found[-2], found[-1]

    def gradient(self, coordinates: Array, dtype: type | None = None) -> tuple[float, Array]:
        """The stress, and half its gradient."""
        dim = coordinates.shape[1]
        state = to_state(self.tiles, coordinates, dim, dtype)
        (stress,) = sweep(self.tiles, pairs.pull_pairs, state, dim, self.power, 1)
        return stress, from_state(self.tiles, state, slice(dim, None))

    def stress_by_item(self, coordinates: Array) -> Array:
        """Every pair counts at both its ends."""
        state = to_state(self.tiles, coordinates, 1)
        sweep(self.tiles, pairs.blame_items, state, coordinates.shape[1], self.power)
        return from_state(self.tiles, state)[:, -1]

    @cached_property
    def weight_by_item(self) -> Array:
        state = to_state(self.tiles, np.empty((len(self.tiles.slots), 0)), 1)
        sweep(self.tiles, pairs.weigh_items, state, 1, self.power)
        return from_state(self.tiles, state)[:, 0]
