"""Legends and colour bars, and their places beside a panel. Sizes are in points."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from mdscli.plots.text import number_text, text_width

FONT = 8.5
BOLD = 1.14  # how much wider a title is than plain text
ROW_HEIGHT = 12
SAMPLE_WIDTH = 12  # of the mark before an entry's name
MAX_ROWS = 20  # a longer legend takes more columns
BAR_LENGTH = 90
BAR_THICKNESS = 7
GAP = 10  # around each key
MIN_COLUMN_HEIGHT = 260  # keys may hang below a lower panel, which wastes less than a second column


class Entry(NamedTuple):
    """A row of a legend."""

    name: str
    colour: str
    symbol: str | None = "circle"  # None for a line
    size: float = 6  # the symbol's diameter, or the line's width


@dataclass
class Legend:
    title: str
    entries: list[Entry]

    @property
    def columns(self) -> int:
        return math.ceil(len(self.entries) / MAX_ROWS)

    @property
    def sample_width(self) -> float:
        return max(SAMPLE_WIDTH, *(entry.size for entry in self.entries))

    @property
    def row_height(self) -> float:
        return max(ROW_HEIGHT, *(entry.size + 1 for entry in self.entries))

    @property
    def width(self) -> float:
        names = max(text_width(entry.name, FONT) for entry in self.entries)
        return max(BOLD * text_width(self.title, FONT), self.columns * (self.sample_width + names + GAP))

    @property
    def height(self) -> float:
        rows = math.ceil(len(self.entries) / self.columns)
        return self.row_height * (rows + 1 if self.title else rows)


@dataclass
class ColourBar:
    title: str
    colours: list[str]  # evenly spaced, from `low` to `high`
    low: float
    high: float
    has_lower: bool = False  # whether some values lie beyond that end, and share its colour
    has_higher: bool = False
    is_whole: bool = False  # whether all the values are whole numbers, as its ticks then are

    @property
    def width(self) -> float:
        ticks = max(text_width(number_text(end), FONT) for end in (self.low, self.high))
        return max(BOLD * text_width(self.title, FONT), BAR_THICKNESS + GAP + ticks)

    @property
    def height(self) -> float:
        return ROW_HEIGHT + GAP / 2 + BAR_LENGTH


Key = Legend | ColourBar


class KeyLayout(NamedTuple):
    corners: list[tuple[float, float]]  # each key's top left, rightwards and down from the panel's top right
    width: float
    height: float


def arrange_keys(keys: list[Key], panel_height: float) -> KeyLayout:
    """Stack the keys from the top, and start another column where one is full."""
    corners = []
    left = float(GAP)
    top = width = height = 0.0
    for key in keys:
        if top and top + key.height > max(panel_height, MIN_COLUMN_HEIGHT):
            left = width + GAP
            top = 0
        corners.append((left, top))
        width = max(width, left + key.width)
        height = max(height, top + key.height)
        top += key.height + GAP
    return KeyLayout(corners, width, height)
