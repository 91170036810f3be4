"""Items that stay where they are."""

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import Components
from mdscli.dissimilarities.merging import Merging
from mdscli.errors import DataError
from mdscli.files.ids import quoted
from mdscli.models.constraints.base import Constraint, Unconstrained
from mdscli.models.findings import Findings
from mdscli.procrustes import best_motion

FREE_WEIGHT = 1e-9  # In placing a start, the free items together count this much beside one pin.


class FixedPoints(Constraint):
    """Keep some points at given positions. `pins` has a row for each item, with NaN for those that move."""

    name = "--fix"
    is_linear = True
    movable: Array

    def __init__(self, pins: Array, origin: Array | float = 0.0) -> None:
        self.pins = pins
        self.origin = origin
        self.movable = np.isnan(pins[:, 0])

    def merged(self, merging: Merging, source: Items) -> Constraint:
        pinned = np.flatnonzero(~self.movable)
        points = merging.positions[pinned]
        pins = np.full((merging.size, self.pins.shape[1]), np.nan)
        pins[points] = self.pins[pinned]
        if (is_torn := (pins[points] != self.pins[pinned]).any(axis=1)).any():
            raise DataError(
                f"{source.name}: {quoted(source.ids[pinned[is_torn][0]])} is pinned apart from an item"
                " at distance zero; pin them together, or use --weights uniform"
            )
        return FixedPoints(pins / merging.unit)

    def within(self, group: Components) -> Constraint:
        if self.movable[group.members].all():
            return Unconstrained()
        pins = self.pins[group.members]
        # Far from the origin, as map coordinates are, float32 would have no digits left for the fit.
        origin = np.nanmean(pins, axis=0)
        return FixedPoints(pins - origin, origin)

    def concerns(self, members: Array) -> Array:
        return ~self.movable[members]

    def project(self, coordinates: Array) -> Array:
        return np.where(self.movable[:, None], coordinates, self.pins)

    def restore(self, coordinates: Array) -> Array:
        return self.project(coordinates)

    def place(self, coordinates: Array) -> Array:
        """Move the start onto the pins. What they leave open, such as a reflection, stays as it is."""
        pinned = ~self.movable
        goals = self.project(coordinates + (self.pins - coordinates)[pinned].mean(axis=0))
        sets_scale = bool(
            np.ptp(self.pins[pinned], axis=0).any() and np.ptp(coordinates[pinned], axis=0).any()
        )
        weights = np.where(pinned, 1, FREE_WEIGHT / len(pinned))
        return self.project(best_motion(coordinates, goals, sets_scale, weights)(coordinates))

    def findings(self, coordinates: Array) -> Findings:
        return Findings({"pinned": int(np.count_nonzero(~self.movable))})
