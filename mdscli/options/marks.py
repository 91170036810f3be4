"""The options that `plot` shares with `--plot`, and what a picture needs before any work starts."""

import os
from dataclasses import dataclass, fields
from importlib.util import find_spec
from pathlib import PurePath
from typing import Any, Literal, cast, get_args

from mdscli.errors import MdsError, UsageError, needs_extra
from mdscli.options.base import Data, Options, option

Format = Literal["png", "svg", "pdf", "gif", "html"]
SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "x", "star"]
PICTURE = "Picture"
POINTS = "Picture: points"
EDGES = "Picture: edges"
ORDINATION = "Picture: ordination"


def picture_format(target: str | os.PathLike[str], asked: Format | None = None) -> Format:
    """Return the format of a target, once it is known that the libraries for it are installed."""
    suffix = PurePath(target).suffix.lower().removeprefix(".")
    if suffix == "htm":
        suffix = "html"
    named = cast(Format, suffix) if suffix in get_args(Format) else None
    if asked and named and asked != named:
        raise UsageError(f"--format {asked} does not apply to {target}, whose suffix means {named}")
    format = asked or named
    if format is None:
        raise UsageError(f"{target}: a picture's name must end in .png, .svg, .pdf, .gif or .html")
    require_libraries(format)
    return format


def require_libraries(format: Format) -> None:
    """Refuse a picture that could not be drawn. Every format takes its palettes from matplotlib."""
    for library in ("matplotlib", "plotly") if format == "html" else ("matplotlib",):
        if find_spec(library) is None:
            raise MdsError(needs_extra("drawing", library, "plot"))


def comma_parts(text: str | None) -> list[str]:
    """Return the distinct parts of a comma-separated list, in order."""
    parts = [part.strip() for part in (text or "").split(",")]
    return list(dict.fromkeys(filter(None, parts)))


@dataclass(kw_only=True, eq=False, repr=False)
class MarkOptions(Options):
    """How points and edges are drawn. `layout --plot` and `gridify --plot` take these too.

    From Python, an option that names a column also takes the values: an array, or a dict by id.
    """

    color: Data = option(
        None,
        "Colour the points by a column, by degree or by stress. Or one colour for all.",
        POINTS,
        metavar="COLUMN",
        suggest=["degree", "stress"],
    )
    color_file: Data = option(
        None, "A table with ids, and further columns for the picture.", POINTS, metavar="FILE"
    )
    classes: bool | None = option(
        None, "Whether the numbers of --color are classes, or a scale.", POINTS, shown="by the column"
    )
    palette: str | None = option(
        None,
        "A matplotlib colormap such as tab20 or magma, a list of colours, or CLASS=COLOUR pairs in the"
        " legend's order.",
        POINTS,
        listed=True,
        metavar="COLOURS",
        shown="by the column",
        suggest=["tab10", "tab20", "Set2", "Dark2", "viridis", "magma", "coolwarm"],
    )
    point_size: Data = option(
        None,
        "Size the points by a column, or by degree. Or one diameter, in points.",
        POINTS,
        metavar="COLUMN",
        suggest=["degree"],
        takes_number=True,
    )
    symbol: Data = option(
        None,
        f"Give each class of a column its symbol. Or one for all: {', '.join(SYMBOLS)}.",
        POINTS,
        metavar="COLUMN",
        suggest=SYMBOLS,
    )
    label: Data = option(None, "Label the points by a column.", POINTS, metavar="COLUMN", shown="their ids")
    label_top: int | None = option(
        None, "Label only the N largest points, or those with most edges.", POINTS, least=0, metavar="N"
    )
    labels: bool | None = option(
        None, "Label the points where there is room.", POINTS, shown="if they are few"
    )
    label_size: float | None = option(
        None, "The labels' font size.", POINTS, least=4, most=40, metavar="POINTS", shown="7.5"
    )
    images: Data = option(
        None, "Draw thumbnails of the image files that a column names.", POINTS, metavar="COLUMN"
    )
    edge_width: Data = option(
        None,
        "Widen the edges by one of their columns. Or one width, in points; 0 hides them.",
        EDGES,
        takes_number=True,
        metavar="COLUMN",
    )
    edge_color: Data = option(
        None, "Colour the edges by one of their columns. Or one colour for all.", EDGES, metavar="COLUMN"
    )
    edge_opacity: float | None = option(
        None, "How solid the edges are.", EDGES, above=0, most=1, shown="by their crowding"
    )
    arrows: bool | None = option(
        None, "Draw each edge's direction.", EDGES, shown="if the input is a directed graph"
    )
    axes: str | None = option(
        None, "The two or three dimensions to draw.", ORDINATION, listed=True, metavar="1,3"
    )
    ellipses: Data = option(
        None, "Draw a 95% ellipse for each class of a column.", ORDINATION, metavar="COLUMN"
    )
    ellipse_of: Literal["points", "mean"] | None = option(
        None, "What an ellipse holds: its class's points, or their mean.", ORDINATION, shown="points"
    )
    hulls: Data = option(
        None, "Draw the convex hull of each class of a column.", ORDINATION, metavar="COLUMN"
    )
    vectors: Data = option(
        None,
        "Columns to fit to the axes: an arrow for numbers, and centroids for classes.",
        ORDINATION,
        metavar="A,B,...",
    )
    species: int | None = option(
        None,
        "Draw the N most abundant features, each at the weighted mean of its points.",
        ORDINATION,
        least=1,
        metavar="N",
    )
    title: str | None = option(None, "A heading.", PICTURE, metavar="TEXT")

    def __post_init__(self) -> None:
        if isinstance(self.palette, dict):
            self.palette = ",".join(f"{name}={colour}" for name, colour in self.palette.items())
        super().__post_init__()
        if self.axes is not None:
            self._check_axes()
        if self.labels is False:
            self.refuse("label", "label_top", because="with --no-labels")
        if self.ellipses is None:
            self.refuse("ellipse_of", because="without --ellipses")
        if not self.given(*COLUMN_OPTIONS):
            self.refuse("color_file", because="without an option such as --color, which names its column")
        if not self.given("color", "ellipses", "hulls"):
            self.refuse("classes", because="without --color")

    def _check_axes(self) -> None:
        numbers = [part.strip() for part in str(self.axes).split(",")]
        are_axes = all(number.isdecimal() and int(number) > 0 for number in numbers)
        if not are_axes or len(numbers) not in (2, 3) or len(set(map(int, numbers))) < len(numbers):
            raise UsageError(f"--axes takes two or three different dimensions, as in 1,3; not {self.axes!r}")

    @property
    def axis_indices(self) -> list[int]:
        """The dimensions of `--axes`, counted from 0."""
        return [int(number) - 1 for number in comma_parts(self.axes)]

    def files(self) -> dict[str, Any]:
        """Return the options that name a file. The other texts name columns."""
        columns = {*COLUMN_OPTIONS, "edge_width", "edge_color"}
        return {name: path for name, path in super().files().items() if name not in columns}


# The options that name a column with a row for each point.
COLUMN_OPTIONS = ("color", "point_size", "symbol", "label", "images", "ellipses", "hulls", "vectors")
MARK_OPTIONS = tuple(field.name for field in fields(MarkOptions) if field.name != "title")
