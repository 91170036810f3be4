"""The options of `plot`."""

from dataclasses import dataclass
from typing import Literal

from mdscli.errors import UsageError
from mdscli.options.base import Data, ThreadOptions, option
from mdscli.options.marks import COLUMN_OPTIONS, PICTURE, Format, MarkOptions, comma_parts
from mdscli.options.reading import ReadOptions

VIEWS = [
    "layout",
    "overlay",
    "frames",
    "tiles",
    "grid",
    "displacement",
    "trace",
    "shepard",
    "scree",
    "sources",
    "dimensions",
    "permutations",
    "diagnostics",
]


@dataclass(kw_only=True, eq=False, repr=False)
class PlotOptions(ThreadOptions, ReadOptions, MarkOptions):
    show: str | None = option(
        None,
        f"The panels: {', '.join(VIEWS)}.",
        PICTURE,
        listed=True,
        shown="by the result",
        suggest=VIEWS,
    )
    graph: Data = option(
        None,
        "The graph or table that was laid out. It may also be named among the results.",
        PICTURE,
        metavar="INPUT",
    )
    reference: Data = option(
        None, "A layout to draw the others over, in grey; for a grid, its origins.", PICTURE, metavar="LAYOUT"
    )
    weights: Literal["uniform", "inverse", "inverse-squared"] | None = option(
        None, "How much each pair counts in the stress.", PICTURE, shown="as for score"
    )
    error: Literal["normalized", "uniform", "relative"] | None = option(
        None, "The error that a comparison shows.", PICTURE, shown="normalized; uniform if weights differ"
    )
    size: float | None = option(
        None,
        "The longer side of a panel.",
        "Output",
        least=1,
        most=30,
        metavar="INCHES",
        shown="by its content",
    )
    dpi: int | None = option(
        None, "Pixels to an inch.", "Output", least=30, most=1200, shown="200; 100 for GIF"
    )
    format: Format | None = option(None, "The picture's format, for stdout.", "Output", shown="by the suffix")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.show is not None:
            for view in self.views or [""]:
                if view not in VIEWS:
                    raise UsageError(f"--show takes some of {', '.join(VIEWS)}, not {view!r}")
        named = [getattr(self, name) for name in COLUMN_OPTIONS]
        shows_stress = any(isinstance(name, str) and name.lower() == "stress" for name in named)
        if not shows_stress and "shepard" not in self.views:
            self.refuse("weights", because="without --color stress or --show shepard")

    @property
    def views(self) -> list[str]:
        """The panels that `--show` names."""
        return comma_parts((self.show or "").lower().replace(" ", ","))

    @property
    def resolution(self) -> int:
        """Pixels to an inch."""
        return self.dpi or (100 if self.format == "gif" else 200)
