"""The terms of all pairs. This is the only view of the tiles that other packages have."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.pair_weights import PairWeights
from mdscli.native.simd import LANES
from mdscli.observer import Observer
from mdscli.stress.dense import kernels
from mdscli.stress.dense.inverse import laplacian_inverse
from mdscli.stress.dense.tiles import Tiles, arrange, build_tiles, tile_bytes, tile_places
from mdscli.stress.dense.traversal import from_state, product, sweep, to_state
from mdscli.stress.sums import ZERO, StressSums, SummarySums
from mdscli.stress.terms import NEIGHBOUR_STEP, State, Terms

ROUGH_PAIRS = 1e6  # This many are enough to rank layouts.
MAX_DRIFT = 0.6  # An item's step sizes in one visit may sum to this, before two blocks drift off together.
MAX_SPAN = 8  # Two blocks stay together for at most this many visits running.
MIN_SPANNED_ROUNDS = 8  # In a pass of fewer rounds than this, they part after each visit.
TYPICAL_PAIR = 2.5  # The longest distance is about this many times a typical one.


class Pairs(NamedTuple):
    """Some pairs, as plain arrays."""

    first: Array
    second: Array
    targets: Array
    weights: Array


class DenseTerms(Terms):
    """Every pair of a group. Beside SGD's passes, it has what SMACOF and classical scaling need."""

    is_exact = True

    def __init__(self, tiles: Tiles, power: int) -> None:
        self._tiles = tiles
        self.group = tiles.group
        self.power = power
        self.shortest = tiles.shortest
        self.longest = tiles.longest
        self.pair_count = tiles.group.pair_count
        self.visit_count = len(tiles.rounds) * LANES

    @classmethod
    def from_group(cls, group: ComponentGroup, power: int, threads: int, observer: Observer) -> Self:
        """Find and store the distances of all pairs."""
        return cls(build_tiles(group, threads, observer), power)

    @staticmethod
    def bytes_for(group: ComponentGroup) -> int:
        """Return about how much memory `from_group` takes."""
        return tile_bytes(group)

    def with_power(self, power: int) -> "DenseTerms":
        """Return the same pairs under the weights 1/d^power alone. They share the stored distances."""
        return DenseTerms(replace(self._tiles, weights=None), power)

    def with_weights(self, weights: PairWeights, observer: Observer) -> "DenseTerms":
        """Return the same pairs under a table of weights."""
        own = weights.among(self.group.members, self.coordinate_type)
        return DenseTerms(replace(self._tiles, weights=arrange(self._tiles, own, observer)[0]), 0)

    @property
    def threads(self) -> int:
        """How many threads these pairs can keep busy."""
        return self._tiles.threads

    def on_one_thread(self) -> "DenseTerms":
        """Return the same terms, for work that is itself one of several on threads."""
        return DenseTerms(replace(self._tiles, threads=1), self.power)

    @property
    def coordinate_type(self) -> np.dtype:
        return self._tiles.coordinate_type

    @property
    def has_given_weights(self) -> bool:
        return self._tiles.weights is not None

    @property
    def pass_cost(self) -> int:
        """The updates that one pass makes, empty lanes included."""
        return self._tiles.targets.size

    def weight_range(self) -> tuple[float, float]:
        if (given := self._tiles.weights) is not None:
            return float(given.min(where=given > 0, initial=np.inf)), float(given.max())
        return self.longest**-self.power, self.shortest**-self.power

    def rate_at(self, spacing: float) -> float:
        if self.has_given_weights:
            return NEIGHBOUR_STEP / self.weight_range()[1]
        return super().rate_at(spacing)

    def rms_target(self) -> float:
        sums = self.summary_sums(np.zeros((self.group.size, 1)))
        known_pairs = sums.relative.targets if self.group.distances.has_gaps else self.pair_count
        return math.sqrt(sums.uniform.targets / known_pairs)

    def to_state(self, coordinates: Array, movable: Array | None = None) -> State:
        dim = coordinates.shape[1]
        if movable is None:
            return State(to_state(self._tiles, coordinates), dim, None)
        values = to_state(self._tiles, np.column_stack([coordinates, movable]))
        return State(values, dim, self._tiles.places(dim + 1, 0, dim)[~movable])

    def from_state(self, state: State) -> Array:
        return from_state(self._tiles, state.values, slice(state.dim))

    def sgd_pass(self, state: State, rate: float, visits: Array, long_move: float | None) -> bool:
        values, dim, held = state
        update = kernels.Update(self.power, float(rate), float(long_move or 0))
        if held is not None:
            before = values.copy()
            sweep(self._tiles, kernels.move_movable_ends, values, dim, update, 0, visits)
            return long_move is None or np.abs(values - before).max() >= long_move
        span = self._span(rate)
        if long_move is None:
            sweep(self._tiles, kernels.move_pairs, values, dim, update, 0, visits, span)
            return True
        (long_moves,) = sweep(self._tiles, kernels.move_pairs_and_count, values, dim, update, 1, visits, span)
        return bool(long_moves)

    def _span(self, rate: float) -> int:
        """Two blocks may stay together for longer, which is quicker, once steps are too short to drift on."""
        if len(self._tiles.rounds) < MIN_SPANNED_ROUNDS or self.has_given_weights:
            return 1
        typical_step = rate * (self.longest / TYPICAL_PAIR) ** -self.power
        patterns = MAX_DRIFT / typical_step / self._tiles.groups
        return min(MAX_SPAN, 2 ** max(0, int(math.log2(patterns))))

    def stress_sums(self, coordinates: Array, visits: Array | None = None, floor: float = 0.0) -> StressSums:
        state = to_state(self._tiles, coordinates)
        dim = coordinates.shape[1]
        weighting = kernels.Weighting((self.power,), float(floor))
        return StressSums(*sweep(self._tiles, kernels.stress_sums, state, dim, weighting, 3, visits))

    @cached_property
    def _rough_visits(self) -> Array:
        count = max(LANES, int(self.visit_count * ROUGH_PAIRS / self.pair_count))
        return np.random.default_rng(0).permutation(self.visit_count)[:count]

    def rough_sums(self, coordinates: Array) -> StressSums:
        return self.stress_sums(coordinates, self._rough_visits)

    def shape_error(self, coordinates: Array, floor: float, is_sampled: bool) -> float:
        """Return the normalized error of the overall shape, with no weight above that of `floor`."""
        return self.stress_sums(coordinates, self._rough_visits if is_sampled else None, floor).normalized

    def summary_sums(self, coordinates: Array) -> SummarySums:
        """Sum the stress in float64, under these terms' own weights and the two standard ones."""
        is_standard = self.power != 1 and not self.has_given_weights
        powers = (0, 2) if is_standard else (self.power, 0, 2)
        state = to_state(self._tiles, coordinates, dtype=np.float64)
        weighting = kernels.Weighting(powers)
        dim = coordinates.shape[1]
        found = sweep(self._tiles, kernels.stress_sums, state, dim, weighting, 3 * len(powers))
        sums = [StressSums(*row) for row in found.reshape(-1, 3)]
        own = sums[powers.index(self.power)]
        uniform, relative = sums[-2:]
        if self.is_flat:  # All that was summed of the targets is what stands for zero.
            return SummarySums(StressSums(stress=own.stress), StressSums(stress=uniform.stress), relative)
        return SummarySums(own, uniform, relative)

    def stress_and_gradient(self, coordinates: Array, dtype: np.dtype | None = None) -> tuple[float, Array]:
        """Return the stress, and half its gradient."""
        dim = coordinates.shape[1]
        state = to_state(self._tiles, coordinates, dim, dtype)
        (stress,) = sweep(self._tiles, kernels.stress_and_gradient, state, dim, self.power, 1)
        return stress, from_state(self._tiles, state, slice(dim, None))

    def stress_per_point(self, coordinates: Array) -> Array:
        """Return the stress of each item's pairs, so that every pair counts at both its ends."""
        state = to_state(self._tiles, coordinates, 1)
        sweep(self._tiles, kernels.stress_per_point, state, coordinates.shape[1], self.power)
        return from_state(self._tiles, state)[:, -1]

    @cached_property
    def weight_per_point(self) -> Array:
        """The total weight of each item's pairs."""
        state = to_state(self._tiles, np.empty((self.group.size, 0)), 1)
        sweep(self._tiles, kernels.weight_per_point, state, 1, self.power)
        return from_state(self._tiles, state)[:, 0]

    @cached_property
    def pairs_per_point(self) -> Array:
        """The count of each item's known distances."""
        if self.group.distances.has_gaps:
            return self.with_power(0).weight_per_point
        return self.group.spread(self.group.sizes - 1.0)

    def multiply_by_squares(self, vectors: Array) -> Array:
        """Return the matrix of squared targets times some vectors."""
        return product(replace(self._tiles, weights=None), kernels.multiply_by_targets, vectors, True)

    def multiply_by_laplacian(self, vectors: Array) -> Array:
        """Return V, the Laplacian of the weights, times some vectors."""
        return product(self._tiles, kernels.multiply_by_laplacian, vectors, self.power)

    def invert_laplacian(self, movable: Array | None, observer: Observer) -> Callable[[Array], Array]:
        """Return a function that solves V X = G for the movable items, up to a shift of each component."""
        return laplacian_inverse(self._tiles, self.power, self.weight_per_point, movable, observer)

    def pairs(self, stride: int = 1) -> Iterator[Pairs]:
        """Yield every `stride`-th pair that has a weight, some thousands at a time."""
        tiles = self._tiles
        first, second = tile_places(tiles.groups)
        items = np.zeros((tiles.block_count, tiles.groups * LANES), np.uint32)
        items.flat[tiles.slots] = np.arange(len(tiles.slots))
        for number, (one, other) in enumerate(tiles.blocks):
            targets = tiles.targets[number].ravel()
            counts = targets > (2 * ZERO if self.power else 0)
            if one == other:
                counts &= first < second
            at = np.flatnonzero(counts)[number % stride :: stride]
            targets = targets[at].astype(float, copy=False)
            targets[targets < 2 * ZERO] = 0
            weights = targets**-self.power if tiles.weights is None else tiles.weights[number].ravel()[at]
            yield Pairs(items[one][first[at]], items[other][second[at]], targets, weights)
