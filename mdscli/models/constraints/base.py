"""What a constraint is. One class serves SGD and SMACOF."""

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.merging import Merging
from mdscli.models.findings import Findings
from mdscli.models.projections import ProjectedGradient, Projection, Subspace
from mdscli.stress.laplacian import Laplacian


class Constraint:
    """A condition on the coordinates. A subclass needs only `project`; the rest has safe defaults.

    A constraint is made in the input's order and units. If it holds lengths, or a value for each item, it
    converts them in `merged` and selects them in `within`. The solvers see only the result.
    """

    name = "this constraint"  # as the user asked for it, for messages
    binds = True  # false only for Unconstrained
    fixes_axes = True  # whether turning the finished layout to its principal axes would break it
    fixes_position = True  # whether shifting a component, to set it beside the others, would break it
    can_reshape = True  # whether its best layout may have another overall shape than the free one
    bound_axes: tuple[int, ...] = ()  # A move along any other axis could not break it.
    needs_own_fit = True  # whether an anchored component must be taken out of its bundle
    needs_one_component = False
    has_own_axes = False  # whether each item has one more axis, all to itself
    is_free: Array | None = None  # If it holds some coordinates still, this is true for all the others.
    only_holds = False  # whether holding those is all that it asks, so that L-BFGS can polish
    origin: Array | float = 0.0  # The fit's coordinates are measured from here.
    enlargement = 1.0  # The finished layout is this many times the size of the fit.
    margins: Array | None = None  # the room that each point needs around it along each axis, when packed

    @property
    def moves_far(self) -> bool:
        """Whether it pushes the items into another overall shape, so that little of the free fit is kept."""
        return self.can_reshape and not self.only_holds

    @property
    def movable(self) -> Array | None:
        """If it holds some points still along all axes, this is true for the others."""
        if self.is_free is None or (movable := self.is_free.max(axis=1)).all():
            return None
        return movable

    @property
    def holds_whole_points(self) -> bool:
        """Whether a solver that moves only the `movable` points needs no projection."""
        if self.is_free is None:
            return self.only_holds
        return self.only_holds and bool((self.is_free == self.is_free[:, :1]).all())

    def merged(self, merging: Merging, source: Items) -> "Constraint":
        """Return this constraint on the points of a fit, with its lengths in multiples of `merging.unit`."""
        return self

    def within(self, group: ComponentGroup) -> "Constraint":
        """Return the part of a merged constraint that concerns one group of components."""
        return self

    def anchors(self, members: Array) -> Array:
        """Tell for each point whether it ties its component to a place."""
        return np.full(len(members), self.fixes_position)

    def project(self, coordinates: Array) -> Array:
        """Return the nearest permitted layout, or one close to that. Solvers call it between steps."""
        return coordinates

    def yield_to(self, pins: Array) -> None:
        """Take note of coordinates that must stay as they are. `pins` has NaN for all others."""

    def enforce(self, coordinates: Array, held_axes: tuple[int, ...] = ()) -> Array:
        """Return a layout that is certainly permitted. Override this if `project` only comes close.

        Along `held_axes`, other constraints have been enforced already.
        """
        return self.project(coordinates)

    def place(self, coordinates: Array) -> Array:
        """Return a layout to start from, given a centred one that knows of no constraint."""
        return self.project(coordinates)

    def projection(self, laplacian: Laplacian, dim: int) -> Projection:
        """Return SMACOF's step. Override this if there is a longer one than a projected gradient step."""
        if self.holds_whole_points:
            return Subspace(laplacian.solve)
        if self.only_holds and self.is_free is not None:
            mobility = self.is_free / (2 * laplacian.diagonal)  # V is at most twice its diagonal.
            return Subspace(lambda gradient: mobility * gradient)
        return ProjectedGradient(self.project, self.enforce, laplacian.stiffness)

    def restore(self, coordinates: Array) -> Array:
        """Undo any rounding in the finished layout, which is in the input's order and units."""
        return coordinates

    def findings(self, coordinates: Array) -> Findings:
        """Return what there is to report of the finished layout."""
        return Findings()


class Unconstrained(Constraint):
    """No condition, so that a fit is free to centre, scale, turn and pack its components."""

    binds = False
    fixes_axes = False
    fixes_position = False
    only_holds = True
