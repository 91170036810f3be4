"""The options of the SMACOF family of models, and which of them go together."""

from dataclasses import dataclass
from typing import Literal

from mdscli.errors import UsageError
from mdscli.options.base import Data, flag, option
from mdscli.options.constraints import DRAWING_CONSTRAINTS, ConstraintOptions

THREE_WAY = ("identity", "indscal", "idioscal")


@dataclass(kw_only=True, eq=False, repr=False)
class ModelOptions(ConstraintOptions):
    transform: Literal["ratio", "interval", "ordinal", "spline"] = option(
        "ratio", "What to keep of the dissimilarities: ratios, differences, order or a smooth order.", "Model"
    )
    ties: Literal["primary", "secondary", "tertiary"] | None = option(
        None,
        "In an ordinal fit, equal values may part, must stay equal, or count by their mean.",
        "Model",
        shown="primary",
    )
    spline_degree: int | None = option(None, "The spline's degree.", "Model", least=1, most=5, shown="2")
    spline_knots: int | None = option(
        None, "The spline's interior knots.", "Model", least=0, most=100, shown="2"
    )
    constraint: Literal["linear", "diagonal", "unique"] | None = option(
        None,
        "Axes are mixtures or multiples of the --external variables, or each item has one more of its own.",
        "Model",
    )
    external: Data = option(None, "A table of variables, a row an item.", "Model", metavar="FILE")
    surface: Literal["sphere", "ellipse", "hyperbola", "parabola"] | None = option(
        None, "Keep every point exactly on this surface.", "Model"
    )
    model: Literal["identity", "indscal", "idioscal", "unfolding"] | None = option(
        None,
        "Fit one space to several tables, or unfold a rectangular table into row and column points.",
        "Model",
    )
    row_conditional: bool = option(False, "In unfolding, give each row its own transform.", "Model")
    penalty: float | None = option(
        None, "How hard unfolding resists disparities that are all alike.", "Model", least=0, shown="1"
    )

    @property
    def smacof_options(self) -> list[str]:
        """The options that were given and that only SMACOF can fit, as they were typed."""
        given = self.given("model", "constraint", "surface", "transform")
        return [f"{flag(name)} {getattr(self, name)}" for name in given]

    def check_model(self, backend: str, dim: int) -> None:
        """Refuse the options of a model that do not go together, or with this backend."""
        for typed in self.smacof_options:
            if backend != "smacof":
                raise UsageError(f"{typed} does not apply to --backend {backend}; use --backend smacof")
        if self.transform != "ordinal":
            self.refuse("ties", because="without --transform ordinal")
        if self.transform != "spline":
            self.refuse("spline_degree", "spline_knots", because="without --transform spline")
        if self.model != "unfolding":
            self.refuse("row_conditional", "penalty", because="without --model unfolding")
        elif self.transform == "ratio":
            self.refuse("row_conditional", "penalty", because="to --transform ratio; try --transform ordinal")
        else:
            self.refuse("fix", because=f"to --model unfolding with --transform {self.transform}")
        if self.model:
            self.refuse("constraint", "surface", because=f"to --model {self.model}")
        if self.model in THREE_WAY:
            self.refuse("fix", because=f"to --model {self.model}")
        if self.constraint:
            self.refuse("surface", "fix", because=f"with --constraint {self.constraint}")
        if self.constraint not in ("linear", "diagonal"):
            self.refuse("external", because="without --constraint linear or diagonal")
        elif self.external is None:
            raise UsageError(f"--constraint {self.constraint} needs --external, a table of variables")
        if self.surface:
            self.refuse("fix", because=f"with --surface {self.surface}")
            flat = self.surface in ("hyperbola", "parabola")
            if dim < 2 or (flat and dim > 2):
                raise UsageError(f"--surface {self.surface} needs --dim 2{'' if flat else ' or more'}")
        for name in self.given("model", "constraint", "surface"):
            self.refuse(*DRAWING_CONSTRAINTS, because=f"with {flag(name)} {getattr(self, name)}")
        self.check_constraints(backend, dim)
