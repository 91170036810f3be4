"""The link between the items of an input and the points that a fit moves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdscli.data import Array


@dataclass(frozen=True, eq=False)
class Merging:
    """Under inverse weights, items at distance zero are fitted as one point.

    A fit also works in multiples of `unit`, where the input has units of its own.
    """

    size: int  # the count of points
    unit: float
    merged: Array | None = None  # each item's point; None where each has its own

    @cached_property
    def positions(self) -> Array:
        """The point of each item."""
        return np.arange(self.size) if self.merged is None else self.merged

    @cached_property
    def representatives(self) -> Array:
        """The first item at each point."""
        return self.positions if self.merged is None else np.unique(self.merged, return_index=True)[1]

    def from_input(self, coordinates: Array) -> Array:
        """Convert coordinates from the input's items and units to the fit's."""
        points = np.full((self.size, coordinates.shape[1]), np.nan)
        is_known = ~np.isnan(coordinates[:, 0])
        points[self.positions[is_known]] = coordinates[is_known] / self.unit
        return points

    def to_input(self, coordinates: Array) -> Array:
        """Convert one layout, or a stack of them, from the fit's points and units to the input's."""
        return (coordinates if self.merged is None else coordinates[..., self.merged, :]) * self.unit
