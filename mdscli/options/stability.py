"""The options of `stability`."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from mdscli.errors import UsageError
from mdscli.options.backends import BackendName
from mdscli.options.base import RunOptions, option
from mdscli.options.layout import LayoutOptions
from mdscli.options.reading import ReadOptions

Method = Literal["dimensions", "permutation", "bootstrap", "jackknife"]
DEFAULT_REPLICATES = 100  # as in R's smacof
DEFAULT_MAX_DIM = 6
DEFAULT_LEVEL = 0.95
FIT_OPTIONS = ("backend", "dim", "weights", "starts", "transform", "ties", "spline_degree", "spline_knots")
MAIN_TABLES = {"dimensions": "dimensions", "permutation": "test"}  # The other methods' result is the layout.


def _of_layout(name: str) -> Any:
    """Declare an option as `layout` does, but with no value until it is given, since a run may have one."""
    declared = LayoutOptions.__dataclass_fields__[name]
    return field(default=None, metadata={"shown": str(declared.default), **declared.metadata})


@dataclass(kw_only=True)
class StabilityOptions(RunOptions, ReadOptions):
    method: Method | None = option(
        None,
        "Stress by dimension, a permutation test of the stress, or an ellipse for each point, from resampled"
        " features (bootstrap) or from leaving items out (jackknife).",
        "Stability",
    )
    replicates: int | None = option(
        None,
        "How many refits to make. A jackknife of more items than this leaves them out in groups.",
        "Stability",
        least=5,
        most=1_000_000,
        shown=str(DEFAULT_REPLICATES),
    )
    max_dim: int | None = option(
        None,
        "Fit every dimension up to this one.",
        "Stability",
        least=1,
        most=500,
        shown=str(DEFAULT_MAX_DIM),
    )
    shuffle: Literal["features", "distances"] | None = option(
        None,
        "What a permutation shuffles: each feature among the items, or the distances among the pairs.",
        "Stability",
        shown="features, if the input has any",
    )
    level: float | None = option(
        None, "The confidence of the ellipses.", "Stability", above=0, most=0.9999, shown=str(DEFAULT_LEVEL)
    )
    backend: BackendName | None = _of_layout("backend")
    dim: int | None = _of_layout("dim")
    weights: Literal["uniform", "inverse", "inverse-squared"] | None = option(
        None, "How much each pair counts.", "Method", shown="inverse-squared for graphs, else uniform"
    )
    starts: int | None = _of_layout("starts")
    transform: Literal["ratio", "interval", "ordinal", "spline"] | None = _of_layout("transform")
    ties: Literal["primary", "secondary", "tertiary"] | None = _of_layout("ties")
    spline_degree: int | None = _of_layout("spline_degree")
    spline_knots: int | None = _of_layout("spline_knots")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method is None:
            raise UsageError("stability needs a --method: dimensions, permutation, bootstrap or jackknife")
        methods_of = {
            "replicates": ("permutation", "bootstrap", "jackknife"),
            "max_dim": ("dimensions",),
            "shuffle": ("permutation",),
            "level": ("bootstrap", "jackknife"),
        }
        unused = [name for name, methods in methods_of.items() if self.method not in methods]
        self.refuse(*unused, because=f"to --method {self.method}")

    @property
    def tables(self) -> tuple[str, ...]:
        """The names of the result's diagnostics."""
        if self.method == "dimensions":
            return ("dimensions",)
        return ("permutations", "test") if self.method == "permutation" else ("replicates",)

    def fit_keywords(self, of_run: dict[str, Any]) -> dict[str, Any]:
        """Return the keywords of `layout` for each fit. A saved run's options stand until one is given."""
        kept = ["dim", "weights", "seed"] if self.given("backend", "transform") else [*FIT_OPTIONS, "seed"]
        given = self.given(*FIT_OPTIONS, *(declared.name for declared in fields(RunOptions)))
        return {name: of_run.get(name) for name in kept} | {name: getattr(self, name) for name in given}
