"""Stay near an earlier layout."""

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup, Components
from mdscli.dissimilarities.merging import Merging
from mdscli.models.constraints.base import Constraint, Unconstrained


class Anchored(Constraint):
    """Keep the items within `mean_move` of their `homes`, on average. A newcomer's home is NaN.

    The limit is on the sum of the distances moved. The nearest layout within such a limit takes the same
    length off every move, so only the items that stress pulls on hardest move at all.
    """

    name = "--sequence"
    needs_own_fit = False
    can_reshape = False

    def __init__(self, homes: Array, mean_move: float) -> None:
        self.homes = homes
        self.mean_move = mean_move
        self.has_home = ~np.isnan(homes[:, 0])

    def merged(self, merging: Merging, source: Items) -> Constraint:
        return Anchored(merging.from_input(self.homes), self.mean_move / merging.unit)

    def anchors(self, members: Array) -> Array:
        return self.has_home[members]

    def project(self, coordinates: Array) -> Array:
        """Send every item home. Isolated items are placed so; a component gets its limit from `within`."""
        return np.where(self.has_home[:, None], self.homes, coordinates)

    def within(self, group: ComponentGroup) -> Constraint:
        if not self.has_home[group.members].any():
            return Unconstrained()
        return MoveLimit(self.homes[group.members], self.mean_move, group)


class MoveLimit(Constraint):
    """The limit of `Anchored` on one group of components."""

    name = Anchored.name
    can_reshape = False

    def __init__(self, homes: Array, mean_move: float, components: Components) -> None:
        self._has_home = ~np.isnan(homes[:, 0])
        self.origin = homes[self._has_home].mean(axis=0)
        self._homes = homes[self._has_home] - self.origin
        self._limit = mean_move * len(self._homes)
        self._components = components

    def place(self, coordinates: Array) -> Array:
        """Shift each component back to where it was."""
        offsets = np.zeros_like(coordinates)
        offsets[self._has_home] = self._homes - coordinates[self._has_home]
        components = self._components
        counts = np.maximum(components.sum_by_component(self._has_home), 1)
        shifts = components.sum_by_component(offsets) / counts[:, None]
        return self.project(coordinates + components.spread(shifts))

    def project(self, coordinates: Array) -> Array:
        moves = coordinates[self._has_home] - self._homes
        lengths = np.linalg.norm(moves, axis=1)
        # Were only the k longest moves left, each would lose a kth of their excess. The true cut is the most.
        longest_first = -np.sort(-lengths)
        cut = ((longest_first.cumsum() - self._limit) / np.arange(1, len(lengths) + 1)).max()
        if cut <= 0:
            return coordinates
        projected = coordinates.copy()
        projected[self._has_home] = self._homes + moves * (1 - cut / np.maximum(lengths, cut))[:, None]
        return projected
