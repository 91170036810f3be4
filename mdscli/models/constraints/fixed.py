"""Coordinates that stay where they are."""

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.merging import Merging
from mdscli.errors import DataError, quoted
from mdscli.models.constraints.base import Constraint, Unconstrained
from mdscli.models.findings import Findings
from mdscli.procrustes import best_motion

FREE_WEIGHT = 1e-9  # In placing a start, the free items together count this much beside one pin.
PLACING_ROUNDS = 10  # Where only some axes are fixed, the start is turned onto them by alternation.


class FixedPoints(Constraint):
    """Keep some coordinates at given values. `pins` has a row for each item, with NaN where it is free."""

    name = "--fix"
    only_holds = True
    is_free: Array

    def __init__(self, pins: Array, origin: Array | float = 0.0) -> None:
        self.pins = pins
        self.origin = origin
        self.is_free = np.isnan(pins)
        self.is_pinned = ~self.is_free.min(axis=1)  # along any axis

    def merged(self, merging: Merging, source: Items) -> "FixedPoints":
        items, axes = np.nonzero(~self.is_free)
        points = merging.positions[items]
        pins = np.full((merging.size, self.pins.shape[1]), np.nan)
        pins[points, axes] = self.pins[items, axes]
        if (is_torn := pins[points, axes] != self.pins[items, axes]).any():
            raise DataError(
                f"{source.name}: {quoted(source.ids[items[is_torn][0]])} is pinned apart from an item"
                " at distance zero; pin them together, or use --weights uniform"
            )
        return FixedPoints(pins / merging.unit)

    def within(self, group: ComponentGroup) -> Constraint:
        if not self.is_pinned[group.members].any():
            return Unconstrained()
        pins = self.pins[group.members]
        # Far from the origin, as map coordinates are, float32 would have no digits left for the fit.
        origin = np.nansum(pins, axis=0) / np.maximum(np.count_nonzero(~np.isnan(pins), axis=0), 1)
        return FixedPoints(pins - origin, origin)

    def anchors(self, members: Array) -> Array:
        return self.is_pinned[members]

    def project(self, coordinates: Array) -> Array:
        return np.where(self.is_free, coordinates, self.pins)

    def restore(self, coordinates: Array) -> Array:
        return self.project(coordinates)

    def place(self, coordinates: Array) -> Array:
        """Move the start onto the pins. What they leave open, such as a reflection, stays as it is."""
        pinned = self.is_pinned
        weights = np.where(pinned, 1, FREE_WEIGHT / len(pinned))
        if not self.holds_whole_points:
            for _ in range(PLACING_ROUNDS):
                motion = best_motion(coordinates, self.project(coordinates), weights=weights)
                coordinates = motion(coordinates)
            return self.project(coordinates)
        goals = self.project(coordinates + (self.pins - coordinates)[pinned].mean(axis=0))
        sets_scale = np.ptp(self.pins[pinned], axis=0).any() and np.ptp(coordinates[pinned], axis=0).any()
        motion = best_motion(coordinates, goals, bool(sets_scale), weights)
        return self.project(motion(coordinates))

    def findings(self, coordinates: Array) -> Findings:
        return Findings({"pinned": int(np.count_nonzero(self.is_pinned))})
