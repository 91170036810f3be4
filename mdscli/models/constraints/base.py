"""What a constraint is. One class serves SGD and SMACOF."""

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import Components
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
    needs_one_component = False
    has_own_axes = False  # whether each item has one more axis, all to itself
    movable: Array | None = None  # If some items never move, this is true for the others.
    is_linear = False  # whether holding those items is all that it asks, so that L-BFGS can polish
    origin: Array | float = 0.0  # The fit's coordinates are measured from here.

    def merged(self, merging: Merging, source: Items) -> "Constraint":
        """Return this constraint on the points of a fit, with its lengths in multiples of `merging.unit`."""
        return self

    def within(self, group: Components) -> "Constraint":
        """Return the part of a merged constraint that concerns one component."""
        return self

    def concerns(self, members: Array) -> Array:
        """Tell for each point whether it is bound. A component with such a point is fitted by itself."""
        return np.full(len(members), self.binds)

    def project(self, coordinates: Array) -> Array:
        """Return the nearest permitted layout. SGD calls this after every pass, and SMACOF every step."""
        return coordinates

    def place(self, coordinates: Array) -> Array:
        """Return a permitted layout to start from, given a centred one that knows of no constraint."""
        return self.project(coordinates)

    def projection(self, laplacian: Laplacian, dim: int) -> Projection:
        """Return SMACOF's step. Override this if there is a longer one than a projected gradient step."""
        if self.is_linear:
            return Subspace(laplacian.solve)
        return ProjectedGradient(self.project, laplacian.stiffness)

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
    is_linear = True
