"""What is to be fitted, apart from the data."""

from dataclasses import dataclass, field

from mdscli.data import Array
from mdscli.models.constraints.base import Constraint, Unconstrained
from mdscli.models.transforms.base import Transform


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """Points in `dim` dimensions, whose distances match disparities in the weighted least-squares sense."""

    dim: int = 2
    power: int = 0  # A pair's weight is 1/d^power,
    weights: Array | None = None  # unless this table gives it. Then `power` is 0.
    transform: Transform = field(default_factory=Transform)
    constraint: Constraint = field(default_factory=Unconstrained)
    source_weights: str = "identity"  # for several tables: `identity`, `indscal` or `idioscal`
    is_row_conditional: bool = False  # for unfolding: whether each row has a transform of its own
    penalty: float = 1.0  # for unfolding: how hard it resists disparities that are all alike

    @property
    def lists_pairs(self) -> bool:
        """Whether the loss needs the pairs as a list, because it does not compare e with d alone."""
        return self.transform.is_free or self.constraint.has_own_axes
