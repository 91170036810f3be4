"""The options of `plot`, and what a picture needs before any work starts."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import PurePath
from typing import Any, Literal, get_args

from mdscli.errors import MdsError, UsageError, needs_extra
from mdscli.options.base import Data, ThreadOptions, option
from mdscli.options.reading import ReadOptions

Format = Literal["png", "svg", "pdf", "gif", "html"]
VIEWS = ["layout", "overlay", "frames", "grid", "displacement", "trace", "shepard", "scree"]


def picture_format(target: Any, asked: str | None = None) -> str:
    """The format of a target, once it is known that the library for it is there."""
    suffix = PurePath(os.fspath(target)).suffix.lower()[1:]
    named = "html" if suffix == "htm" else suffix if suffix in get_args(Format) else None
    if asked and named and asked != named:
        raise UsageError(f"--format {asked} does not apply to {target}, whose suffix means {named}")
    if not (format := asked or named):
        raise UsageError(f"{target}: a picture's name must end in .png, .svg, .pdf, .gif or .html")
    require_library(format)
    return format


def require_library(format: str) -> None:
    if find_spec(library := "plotly" if format == "html" else "matplotlib") is None:
        raise MdsError(needs_extra("drawing", library, "plot"))


@dataclass(kw_only=True)
class PlotOptions(ThreadOptions, ReadOptions):
    show: str | None = option(
        None,
        f"The panels: {', '.join(VIEWS)}.",
        "Picture",
        metavar="A,B,...",
        shown="by the result",
        suggest=VIEWS,
    )
    graph: Data = option(
        None,
        "The graph or table that was laid out. It may also be named among the results.",
        "Picture",
        metavar="INPUT",
    )
    reference: Data = option(
        None,
        "A layout to draw the others over, in grey; for a grid, its origins.",
        "Picture",
        metavar="LAYOUT",
    )
    color: str | None = option(
        None, "Colour the points by stress, or by a column.", "Picture", metavar="NAME", suggest=["stress"]
    )
    color_file: Data = option(
        None,
        "A table with ids and the column for --color.",
        "Picture",
        metavar="FILE",
        shown="the layout's own",
    )
    weights: Literal["uniform", "inverse", "inverse-squared"] | None = option(
        None, "How much each pair counts in the stress.", "Picture", shown="as for score"
    )
    labels: bool | None = option(
        None, "Label the points where there is room.", "Picture", shown="if they are few"
    )
    error: Literal["normalized", "uniform", "relative"] | None = option(
        None, "The error that a comparison shows.", "Picture", shown="normalized; uniform if weights differ"
    )
    title: str | None = option(None, "A heading.", "Picture", metavar="TEXT")
    size: float | None = option(
        None, "The longer side of a panel.", "Output", least=1, most=30, metavar="INCHES", shown="2.6 to 5.5"
    )
    dpi: int | None = option(
        None, "Pixels to an inch.", "Output", least=30, most=1200, shown="200; 100 for GIF"
    )
    format: Format | None = option(None, "The picture's format, for stdout.", "Output", shown="by the suffix")

    def __post_init__(self) -> None:
        if isinstance(self.show, list | tuple):
            self.show = ",".join(self.show)
        super().__post_init__()
        for view in self.views if self.show is None else self.views or [""]:
            if view not in VIEWS:
                raise UsageError(f"--show takes some of {', '.join(VIEWS)}, not {view!r}")
        if self.color is None:
            self.refuse("color_file", because="without --color, which names its column")
        if (self.color or "").lower() != "stress" and "shepard" not in self.views:
            self.refuse("weights", because="without --color stress or --show shepard")

    @property
    def views(self) -> list[str]:
        return list(dict.fromkeys((self.show or "").lower().replace(",", " ").split()))
