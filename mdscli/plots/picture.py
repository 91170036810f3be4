"""What a picture holds, whoever draws it. Sizes are in points (1/72 inch) unless they say otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from mdscli.data import Array

# Okabe and Ito's colours, which people with the common kinds of colour blindness tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#222222"]
BLUE, RED = PALETTE[:2]
INK, GREY, PALE = "#222222", "#7f8891", "#cfd4d9"
RAMP = ["#c8e020", "#6ece58", "#2fb47c", "#1f948c", "#2a768e", "#39558c", "#472f7d", "#440154"]  # viridis
SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down"]
FONT, LABEL_FONT = 8.5, 7.5
BAR_WIDTH = 56  # of a colour bar with its scale
JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian, Hindi and emoji


@dataclass
class Ramp:
    """A colour for each row, by its value."""

    values: Array
    title: str
    low: float
    high: float

    def shares(self) -> Array:
        return np.clip((self.values - self.low) / (self.high - self.low), 0, 1)


@dataclass(eq=False)
class Layer:
    xy: Array  # (n, 2) or (n, 3), in the data's units
    colour: str | Ramp = BLUE
    size: float = 1  # a line's width, or a point's diameter
    opacity: float = 1
    name: str = ""  # in the legend

    @property
    def count(self) -> int:
        """Of its marks."""
        return len(self.xy)

    def only(self, marks: Array) -> Self:
        colour = self.colour
        if isinstance(colour, Ramp):
            colour = replace(colour, values=colour.values[marks])
        return replace(self, xy=self.xy[marks], colour=colour)


@dataclass(eq=False, kw_only=True)
class Points(Layer):
    symbol: str = "circle"
    ids: Array | None = None  # shown on pointing

    def only(self, marks: Array) -> Self:
        return replace(super().only(marks), ids=None if self.ids is None else self.ids[marks])


@dataclass(eq=False, kw_only=True)
class Segments(Layer):
    ends: Array  # (m, 2) rows of `xy`

    @property
    def count(self) -> int:
        return len(self.ends)

    def only(self, marks: Array) -> Self:
        used, ends = np.unique(self.ends[marks], return_inverse=True)
        return replace(self, xy=self.xy[used], ends=ends.reshape(-1, 2))


@dataclass(eq=False, kw_only=True)
class Curve(Layer):
    filled: bool = False


@dataclass(eq=False, kw_only=True)
class Squares(Layer):
    side: float  # in the data's units


@dataclass(eq=False, kw_only=True)
class Labels(Layer):
    """Texts beside points of diameter `size`."""

    texts: list[str]
    sides: Array  # (n, 2) of -1, 0 and 1: left to right, below to above


@dataclass
class Axis:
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
        """How far along the axis each value lies."""
        scale = np.log if self.log else np.asarray
        return (scale(values) - scale(self.low)) / (scale(self.high) - scale(self.low))


@dataclass
class Panel:
    x: Axis
    y: Axis
    width: float
    height: float
    layers: list[Layer] = field(default_factory=list)  # from the back
    title: str = ""
    equal: bool = False  # whether a unit is as long on every axis
    view: Array | None = None  # for 3-D: columns to the right, up and to the eye; `x` and `y` are as seen
    box: Array | None = None  # for 3-D: the low and high corners
    states: list[list[Layer]] = field(default_factory=list)  # its layers in each frame, if it moves

    def seen(self, xy: Array) -> Array:
        return xy if self.view is None else xy @ self.view

    def on_paper(self, xy: Array) -> Array:
        """In points from the bottom left corner."""
        xy = self.seen(xy)
        return np.column_stack([self.x.shares(xy[:, 0]) * self.width, self.y.shares(xy[:, 1]) * self.height])

    @property
    def ramp(self) -> Ramp | None:
        return next((each.colour for each in self.layers if isinstance(each.colour, Ramp)), None)

    @property
    def overhang(self) -> float:
        """How far the title reaches past each side."""
        return max(0, text_width(self.title, FONT + 0.5) - self.width) / 2

    @property
    def key_width(self) -> float:
        """Of the legend and the colour bar, on the right."""
        names = [24 + text_width(each.name, FONT) for each in self.layers if each.name]
        return max(names, default=0) + (BAR_WIDTH if self.ramp else 0)


@dataclass
class Frame:
    """The layers of each panel at one moment. A layer that does not change is the same object in all."""

    caption: str
    layers: list[list[Layer]]


@dataclass
class Picture:
    rows: list[list[Panel]]
    title: str = ""
    notes: list[str] = field(default_factory=list)  # printed underneath
    captions: list[str] = field(default_factory=list)  # of an animation's frames

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row]

    @property
    def frames(self) -> list[Frame]:
        """A picture that does not move has one."""
        if not self.captions:
            return [Frame("", [panel.layers for panel in self.panels])]
        return [
            Frame(caption, [panel.states[index] if panel.states else panel.layers for panel in self.panels])
            for index, caption in enumerate(self.captions)
        ]

    def texts(self) -> Iterator[str]:
        """Those that may hold a user's words."""
        yield from (self.title, *self.notes)
        for panel in self.panels:
            yield from (panel.title, panel.ramp.title if panel.ramp else "")
            for layer in panel.layers:
                yield from layer.texts if isinstance(layer, Labels) else [layer.name]


def legible(text: object, most: int = 40) -> str:
    """A user's text on one line, and without the control codes that XML forbids."""
    shown = "".join(each if each.isprintable() or each in JOINERS else " " for each in str(text))
    return shown if len(shown) <= most else shown[: most - 1] + "…"


def file_name(path: str) -> str:
    """Shortened at the front, since paths differ at the end."""
    return legible(path[::-1], 36)[::-1]


def text_width(text: str, size: float) -> float:
    """About that of DejaVu Sans, the widest font in use."""

    def ems(letter: str) -> float:
        if letter in "mwMW" or letter >= "\u2e80":
            return 0.97
        return 0.36 if letter in "fijlrtIJ .,:;'()-" else 0.71 if letter.isupper() else 0.62

    return size * sum(map(ems, text))


def styled(index: int) -> tuple[str, str]:
    """A colour and a symbol, so that series differ in grey print too."""
    return PALETTE[index % len(PALETTE)], SYMBOLS[index % len(SYMBOLS)]
