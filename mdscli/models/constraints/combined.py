"""Several constraints at once."""

from functools import reduce
from operator import or_

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.merging import Merging
from mdscli.models.constraints.base import Constraint, Unconstrained
from mdscli.models.constraints.fixed import FixedPoints
from mdscli.models.findings import Findings

AGREEING_ROUNDS = 20  # The constraints take this many turns before each is enforced.


def combined(parts: list[Constraint]) -> Constraint:
    """Return the constraint that asks for all of `parts`. Each yields to those before it."""
    parts = [part for part in parts if part.binds]
    if len(parts) > 1:
        return _Combined(parts)
    return parts[0] if parts else Unconstrained()


class _Combined(Constraint):
    def __init__(self, parts: list[Constraint]) -> None:
        self._parts = parts
        self.name = " with ".join(part.name for part in parts)
        self.fixes_axes = any(part.fixes_axes for part in parts)
        self.fixes_position = any(part.fixes_position for part in parts)
        self.can_reshape = any(part.can_reshape for part in parts)
        self.margins = next((part.margins for part in parts if part.margins is not None), None)
        if isinstance(fixed := parts[0], FixedPoints):
            self.is_free = fixed.is_free
            self.origin = fixed.origin
            for part in parts[1:]:
                part.yield_to(fixed.pins)
        self.enlargement = max(part.enlargement for part in parts)

    def merged(self, merging: Merging, source: Items) -> Constraint:
        return combined([part.merged(merging, source) for part in self._parts])

    def within(self, group: ComponentGroup) -> Constraint:
        return combined([part.within(group) for part in self._parts])

    def anchors(self, members: Array) -> Array:
        return np.max([part.anchors(members) for part in self._parts], axis=0)

    def project(self, coordinates: Array) -> Array:
        for part in reversed(self._parts):
            coordinates = part.project(coordinates)
        return coordinates

    def enforce(self, coordinates: Array, held_axes: tuple[int, ...] = ()) -> Array:
        for _ in range(AGREEING_ROUNDS):
            coordinates = self.project(coordinates)
        for part in self._parts:
            coordinates = part.enforce(coordinates, held_axes)
            held_axes += part.bound_axes
        return coordinates

    def place(self, coordinates: Array) -> Array:
        for part in reversed(self._parts):
            coordinates = part.place(coordinates)
        return coordinates

    def restore(self, coordinates: Array) -> Array:
        for part in reversed(self._parts):
            coordinates = part.restore(coordinates)
        return coordinates

    def findings(self, coordinates: Array) -> Findings:
        return reduce(or_, (part.findings(coordinates) for part in self._parts))
