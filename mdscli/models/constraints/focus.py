"""Rings around one item."""

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.merging import Merging
from mdscli.models.constraints.base import Constraint, Unconstrained
from mdscli.models.findings import Findings


class Focus(Constraint):
    """Keep one item at the origin, and every other exactly as far from it as the input says.

    `radii` holds those distances, and is infinite for the items that have none, which are free.
    """

    name = "--focus"

    def __init__(self, item: int, radii: Array) -> None:
        self.item = item
        self.radii = radii
        self.has_ring = np.isfinite(radii)

    def merged(self, merging: Merging, source: Items) -> Constraint:
        return Focus(int(merging.positions[self.item]), self.radii[merging.representatives] / merging.unit)

    def within(self, group: ComponentGroup) -> Constraint:
        if not len(places := np.flatnonzero(group.members == self.item)):
            return Unconstrained()
        return Focus(int(places[0]), self.radii[group.members])

    def anchors(self, members: Array) -> Array:
        return self.has_ring[members]

    def project(self, coordinates: Array) -> Array:
        """Stress does not change under a shift, so the rings follow the focus wherever a step has left it."""
        offsets = coordinates - coordinates[self.item]
        lengths = np.linalg.norm(offsets, axis=1)
        offsets[lengths == 0, 0] = 1  # Any direction will do.
        lengths[lengths == 0] = 1
        return offsets * np.where(self.has_ring, self.radii / lengths, 1)[:, None]

    def findings(self, coordinates: Array) -> Findings:
        return Findings(attributes={"ring": np.where(self.has_ring, self.radii, np.nan)})
