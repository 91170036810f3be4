"""The items that a fit moves, in parts that share no distance."""

from dataclasses import dataclass, field

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import Distances
from mdscli.distances.components import ComponentGroup
from mdscli.distances.tables import TableDistances
from mdscli.errors import UsageError
from mdscli.options.layout import ALL_PAIRS_LIMIT, DEFAULT_PIVOTS, LayoutOptions
from mdscli.stress.dense.tiles import Tiles


@dataclass
class Split:
    """Under inverse weights, items at distance zero count as one. Lengths are in multiples of `unit`."""

    metric: Distances
    parts: list[ComponentGroup]
    merged: Array | None = None  # each input item's position among these
    tiles: dict[int, Tiles] = field(default_factory=dict)  # by the part's number

    @property
    def size(self) -> int:
        return self.metric.size

    @property
    def unit(self) -> float:
        return self.metric.unit

    @property
    def positions(self) -> Array:
        return np.arange(self.size) if self.merged is None else self.merged

    def representatives(self) -> Array:
        """The first input item at each position."""
        return np.unique(self.positions, return_index=True)[1]

    def from_input(self, coordinates: Array) -> Array:
        own = np.empty((self.size, coordinates.shape[1]))
        own[self.positions] = coordinates / self.unit
        return own

    def to_input(self, coordinates: Array) -> Array:
        """Of one layout, or a stack of them."""
        return (coordinates if self.merged is None else coordinates[..., self.merged, :]) * self.unit

    def component_numbers(self) -> Array:
        """For each item. Isolated items come last."""
        numbers, count = np.full(self.size, -1), 0
        for part in self.parts:
            numbers[part.members] = count + part.spread(np.arange(len(part.sizes)))
            count += len(part.sizes)
        alone = np.flatnonzero(numbers < 0)
        numbers[alone] = count + np.arange(len(alone))
        return numbers


def pivot_count(part: ComponentGroup, options: LayoutOptions) -> int:
    """Zero for all pairs, which cost less than pivots in a bundle of small components."""
    if part.distances.has_gaps and options.pivots:
        raise UsageError("--pivots does not apply to a table with missing distances")
    if part.is_bundle or part.distances.has_gaps:
        return 0
    count = options.pivots
    if count is None:
        large = part.distances.size > ALL_PAIRS_LIMIT and not isinstance(part.distances, TableDistances)
        sparse = large and options.backend == "sgd" and options.named_start != "classical"
        count = DEFAULT_PIVOTS if sparse or options.backend == "pivot" else 0
    return min(part.distances.size, count)
