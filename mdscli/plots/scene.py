"""All that a view needs to draw one layout. It is gathered beforehand, so views read no files."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Features, Layout
from mdscli.grid.tiling import Tiling
from mdscli.plots.palettes import Palette
from mdscli.plots.picture import LABEL_FONT
from mdscli.plots.variables import Variable

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class PointMarks:
    """How the points look: by a variable, all alike, or (None) as suits the picture."""

    colour: Variable | str | None = None
    palette: Palette | None = None
    as_classes: bool | None = None
    size: Variable | float | None = None
    symbol: Variable | str | None = None
    names: Array | None = None  # the labels, where they are not the ids
    images: "list[Image | None] | None" = None


@dataclass(frozen=True)
class Edges:
    """The edges, and how they look."""

    ends: Array = field(default_factory=lambda: np.empty((0, 2), np.int32))  # rows of the layout
    has_arrows: bool = False
    colour: Variable | str | None = None
    width: Variable | float | None = None
    opacity: float | None = None

    def __len__(self) -> int:
        return len(self.ends)


class Species(NamedTuple):
    """The features of a table of points, as abundances."""

    abundances: Features  # a row for each point of the layout, and a column for each species
    shown: Array  # the columns to draw
    names: list[str]  # of those


@dataclass(frozen=True)
class Biplot:
    """What an ordination shows beside its points."""

    ellipses: Variable | None = None
    ellipses_of_mean: bool = False
    hulls: Variable | None = None
    vectors: tuple[Variable, ...] = ()
    species: Species | None = None

    def __bool__(self) -> bool:
        return bool(self.ellipses or self.hulls or self.vectors or self.species)

    @property
    def has_own_subject(self) -> bool:
        """Whether it shows groups or species, so that the single points matter less."""
        return bool(self.ellipses or self.hulls or self.species)


class Pairs(NamedTuple):
    """The pairs of a Shepard diagram."""

    given: Array  # the input's distances
    drawn: Array
    fitted: Array  # what each drawn distance would be in a perfect layout
    is_sample: bool


@dataclass(frozen=True)
class Scene:
    """One layout, with everything that is drawn of it."""

    layout: Layout
    points: PointMarks = field(default_factory=PointMarks)
    edges: Edges = field(default_factory=Edges)
    biplot: Biplot = field(default_factory=Biplot)
    columns: Columns = field(default_factory=dict)  # what a page shows of each point
    degrees: Array | None = None  # if the input is a graph
    tiling: Tiling | None = None  # if the layout is a grid
    pairs: Pairs | None = None
    played: Array | None = None  # the recorded states that an animation moves through

    @property
    def needs_plane(self) -> bool:
        """Whether it holds something that can be drawn only on two axes."""
        return bool(self.biplot) or self.points.images is not None

    @property
    def names(self) -> Array:
        """The text of each point's label."""
        return self.layout.ids if self.points.names is None else self.points.names


@dataclass(frozen=True)
class Style:
    """What the panels of a picture share. Sizes are in points."""

    width: float  # the room for a layout's panel
    height: float
    chart_width: float
    dpi: float
    is_page: bool = False  # a page places its own labels, anew at each zoom
    fills_room: bool = False  # a panel takes all its room, as it must on a caller's axes
    may_grow: bool = False  # a panel may take more room, where its labels or images need that
    axes: tuple[int, ...] = ()  # the dimensions to draw, from 0
    labels: bool | None = None
    label_top: int | None = None
    label_size: float = LABEL_FONT
    notes: list[str] = field(default_factory=list)  # views add to these, and they are printed underneath
