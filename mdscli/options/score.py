"""The options of `score`."""

from dataclasses import dataclass
from typing import Literal

from mdscli.errors import UsageError
from mdscli.options.base import Data, SeededOptions, option
from mdscli.options.reading import ReadOptions

EXACT_LIMIT = 50_000  # items in one component, or as many pairs in several
DEFAULT_SOURCES = 200
DEFAULT_NEIGHBOURS = 10
# Grids of more points are measured on a seeded sample, so the figure is an estimate.
EXACT_GRID_NEIGHBOURHOODS = 10_000
EXACT_GRID_PAIRS = 3_000


def default_neighbours(size: int) -> int:
    """Return the usual size of a neighbourhood, which must hold under half of the items."""
    return min(DEFAULT_NEIGHBOURS, (size - 1) // 2)


@dataclass(kw_only=True)
class ScoreOptions(SeededOptions, ReadOptions):
    metrics: str = option(
        "default",
        "The measures to report: names from the notes below, all, or default.",
        "Measures",
        listed=True,
        shown="the main ones that apply",
    )
    weights: Literal["uniform", "inverse", "inverse-squared"] | None = option(
        None,
        "How much each pair counts. Naming it also sets aside a run's own transform.",
        "Measures",
        shown="a run's own; inverse-squared for graphs, else uniform",
    )
    reference: Data = option(
        None, "A layout to compare with, such as the one that was gridified.", "Measures", metavar="LAYOUT"
    )
    neighbours: int | None = option(
        None,
        "The size of a neighbourhood, for trustworthiness, continuity and grids.",
        "Measures",
        aliases=["--neighbors"],
        least=1,
        metavar="K",
        shown=str(DEFAULT_NEIGHBOURS),
    )
    ties: Literal["primary", "secondary"] | None = option(
        None,
        "For kruskal_stress: equal distances may be fitted apart (primary), or share one value.",
        "Measures",
        shown="primary",
    )
    exact: bool = option(False, "Sum the stress over all pairs, however many.", "Sampling")
    sources: int | None = option(
        None,
        "Estimate the stress from about this many sampled items.",
        "Sampling",
        least=16,
        shown=f"{DEFAULT_SOURCES} above {EXACT_LIMIT:,} items",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.exact:
            self.refuse("sources", because="with --exact")

    def neighbours_among(self, size: int, name: str) -> int:
        """Return the size of a neighbourhood among the `size` items of the file `name`."""
        if self.neighbours and 2 * self.neighbours >= size:
            raise UsageError(f"--neighbours must be below half of the {size:,} items of {name}")
        return self.neighbours or default_neighbours(size)
