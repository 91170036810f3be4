"""The options of `explain`."""

from dataclasses import dataclass
from typing import Literal

from mdscli.errors import UsageError
from mdscli.options.base import Data, SeededOptions, option
from mdscli.options.marks import comma_parts

MAX_PERMUTATIONS = 10**7  # They give a p of 1e-7; a larger count is a slip.


@dataclass(kw_only=True)
class ExplainOptions(SeededOptions):
    columns: str | None = option(None, "The variables to fit.", "Input", listed=True, shown="all")
    factors: str | None = option(
        None, "Columns of numbers that name groups, and measure nothing.", "Input", listed=True
    )
    input: Data = option(
        None,
        "The distances, graph or saved run to test on, or the counts for --features.",
        "Input",
        metavar="FILE",
        shown="the run's own",
    )
    axes: str | None = option(
        None, "The dimensions to fit to.", "Method", listed=True, metavar="1,3", shown="all"
    )
    features: bool = option(False, "Place the input's features instead, as species scores.", "Method")
    permutations: int = option(
        999, "Permutations for each p; 0 gives none.", "Method", least=0, most=MAX_PERMUTATIONS
    )
    strata: str | None = option(
        None, "Permute only within the groups of this column, such as blocks.", "Method", metavar="NAME"
    )
    permanova: bool = option(
        True, "Test each factor on the input's distances, which takes all pairs.", "Method"
    )
    dispersion: Literal["centroid", "median"] = option(
        "centroid",
        "The centre that a group's spread is measured from. vegan's default is the median.",
        "Method",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.features:
            of_variables = "columns", "factors", "permutations", "strata", "permanova", "dispersion"
            self.refuse(*of_variables, because="with --features")
        if not self.permanova:
            self.refuse("dispersion", because="with --no-permanova")
        if not self.permutations:
            self.refuse("strata", because="without permutations")

    def axis_indices(self, dim: int) -> list[int]:
        """Return the dimensions of `--axes`, counted from 0, for a layout that has `dim`."""
        if self.axes is None:
            return list(range(dim))
        numbers = comma_parts(self.axes)
        if not numbers or not set(numbers) <= {str(axis + 1) for axis in range(dim)}:
            raise UsageError(f"--axes takes some of the dimensions from 1 to {dim}, not {self.axes!r}")
        return [int(number) - 1 for number in numbers]
