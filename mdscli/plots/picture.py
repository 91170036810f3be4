"""What a picture holds, whoever draws it. Sizes are in points (1/72 inch) unless they say otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns
from mdscli.plots.keys import FONT, Key, KeyLayout, Legend, arrange_keys
from mdscli.plots.palettes import BLUE
from mdscli.plots.text import text_width

POINTS_PER_INCH = 72
TITLE_FONT = FONT + 0.5  # of a panel
LABEL_FONT = 7.5


class Shades(NamedTuple):
    """A colour for each mark of a layer."""

    codes: Array  # positions in `colours`
    colours: list[str]

    def take(self, marks: Array) -> "Shades":
        return Shades(self.codes[marks], self.colours)


Colour = str | Shades
Size = float | Array  # one for all the marks of a layer, or one for each


def colour_of(colour: Colour, marks: Array) -> Colour:
    """Return the colours of some of a layer's marks."""
    return colour if isinstance(colour, str) else colour.take(marks)


def size_of(size: Size, marks: Array) -> Size:
    """Return the sizes of some of a layer's marks."""
    return size[marks] if isinstance(size, np.ndarray) else size


@dataclass(eq=False)
class Layer:
    """Marks of one kind. Later marks lie on top of earlier ones."""

    xy: Array  # (n, 2) or (n, 3), in the data's units
    colour: Colour = BLUE
    size: Size = 1  # a line's width, a point's diameter or a text's font size
    opacity: float = 1


@dataclass(eq=False, kw_only=True)
class Points(Layer):
    """A symbol at each position."""

    symbol: str = "circle"
    rows: Array | None = None  # which of the panel's `Items` they are


@dataclass(eq=False, kw_only=True)
class Segments(Layer):
    """Straight lines between pairs of positions."""

    ends: Array  # (m, 2) rows of `xy`
    arrow_gaps: Size | None = None  # if the lines are arrows: how far short of each position a tip stops


@dataclass(eq=False, kw_only=True)
class Curve(Layer):
    """One line through all the positions."""

    fill_opacity: float = 0


@dataclass(eq=False, kw_only=True)
class Cells(Layer):
    """The same polygon around each position."""

    outline: Array  # its corners, anticlockwise, as offsets in the data's units


@dataclass(eq=False, kw_only=True)
class Bitmap(Layer):
    """An image, whose low and high corners are the two positions."""

    pixels: Array  # (height, width, 4) bytes of RGBA, top row first


@dataclass(eq=False, kw_only=True)
class Labels(Layer):
    """A text beside each position."""

    texts: list[str]
    offsets: Array  # (n, 2) from each position to the near side of its text
    sides: Array  # (n, 2) of -1, 0 and 1: whether the text lies left or right of there, and below or above
    leader_gaps: Array  # how far from its position a text's leader line starts; NaN where it needs none
    has_halo: bool = True
    is_italic: bool = False
    names_items: bool = False  # a page leaves these out, and labels the `Items` anew at each zoom


@dataclass(eq=False, kw_only=True)
class Items(Layer):
    """What a page tells of the points when one searches, zooms or points at them. A still ignores it.

    Its colour is that of the points or, where they are cells, that of the labels inside them.
    """

    ids: Array
    columns: Columns = field(default_factory=dict)
    edges: Array | None = None
    names: Array | None = None  # the labels, where they are not the ids
    order: Array | None = None  # the rows that may be labelled, most important first
    labelled: int = 0  # how many of them are offered a label before any zoom
    required: int = 0  # how many of them get one even where it covers other points
    cell_width: float = 0  # in the data's units, where labels go inside cells


@dataclass
class Axis:
    """The range of a panel in one direction."""

    low: float
    high: float
    title: str = ""  # an axis without one is not drawn
    log: bool = False
    ticks: list[float] | None = None

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def tick_texts(self) -> list[str]:
        return [f"{tick:g}" for tick in self.ticks or ()]

    def shares(self, values: Array) -> Array:
        """Return how far along the axis each value lies, from 0 to 1."""
        scale = np.log if self.log else np.asarray
        return (scale(values) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def at(self, shares: Array) -> Array:
        """Return the values that lie so far along the axis."""
        return self.low * (self.high / self.low) ** shares if self.log else self.low + shares * self.span


@dataclass
class Panel:
    """One pair of axes, with its layers and the keys that explain them."""

    x: Axis
    y: Axis
    width: float
    height: float
    layers: list[Layer] = field(default_factory=list)  # from the back
    keys: list[Key] = field(default_factory=list)  # on its right
    title: str = ""
    equal: bool = False  # whether a unit is as long on every axis
    view: Array | None = None  # for 3-D: columns to the right, up and to the eye; `x` and `y` are as seen
    box: Array | None = None  # for 3-D: the low and high corners
    states: list[list[Layer]] = field(default_factory=list)  # its layers in each frame, if it moves

    def seen(self, xy: Array) -> Array:
        """Return positions as the eye sees them. In 3-D, the third column is their nearness."""
        return xy if self.view is None else xy @ self.view

    def on_paper(self, xy: Array) -> Array:
        """Return positions in points from the bottom left corner."""
        xy = self.seen(xy)
        return np.column_stack([self.x.shares(xy[:, 0]) * self.width, self.y.shares(xy[:, 1]) * self.height])

    def from_paper(self, spots: Array) -> Array:
        """Return the positions, as seen, of spots on the paper."""
        return np.stack(
            [self.x.at(spots[..., 0] / self.width), self.y.at(spots[..., 1] / self.height)], axis=-1
        )

    @property
    def corners(self) -> Array:
        """The low and the high corner, as seen."""
        return np.array([[self.x.low, self.y.low], [self.x.high, self.y.high]])

    @property
    def overhang(self) -> float:
        """How far the title reaches past each side."""
        return max(0, text_width(self.title, TITLE_FONT) - self.width) / 2

    @property
    def key_layout(self) -> KeyLayout:
        return arrange_keys(self.keys, self.height)


@dataclass
class Frame:
    """The layers of each panel at one moment. A layer that does not change is the same object in all."""

    caption: str
    layers: list[list[Layer]]


@dataclass
class Picture:
    """Rows of panels, with a heading above and notes underneath."""

    rows: list[list[Panel]]
    title: str = ""
    notes: list[str] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)  # of an animation's frames

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row]

    @property
    def frames(self) -> list[Frame]:
        """The moments of an animation. A picture that does not move has one."""
        if not self.captions:
            return [Frame("", [panel.layers for panel in self.panels])]
        return [
            Frame(caption, [panel.states[index] if panel.states else panel.layers for panel in self.panels])
            for index, caption in enumerate(self.captions)
        ]

    def texts(self) -> Iterator[str]:
        """Yield every text that may hold a user's words."""
        yield self.title
        yield from self.notes
        for panel in self.panels:
            yield panel.title
            for key in panel.keys:
                yield key.title
                if isinstance(key, Legend):
                    yield from (entry.name for entry in key.entries)
            for layer in panel.layers:
                if isinstance(layer, Labels):
                    yield from layer.texts
