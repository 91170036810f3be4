"""Colours, as `#rrggbb`. matplotlib is imported late, since a page seldom needs it."""

from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError

# Okabe and Ito's colours, which people with the common kinds of colour blindness tell apart.
OKABE_ITO = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#222222"]
BLUE = OKABE_ITO[0]
RED = OKABE_ITO[1]
INK = "#222222"
GREY = "#7f8891"
PALE = "#cfd4d9"
WHITE = "#ffffff"
# Viridis from light to dark, without the yellow end that white paper hides.
VIRIDIS = ["#c8e020", "#6ece58", "#2fb47c", "#1f948c", "#2a768e", "#39558c", "#472f7d", "#440154"]
RAMP_STEPS = 64  # the eye cannot tell neighbours apart
MAX_CLASSES = 30  # with colours of their own, unless the user's palette has more
LUMA = np.array([0.299, 0.587, 0.114])  # how bright red, green and blue look


class Palette(NamedTuple):
    """The colours that a user asks for."""

    colours: list[str]
    is_for_classes: bool | None = None  # None for a list, which serves classes and scales alike
    classes: tuple[str, ...] = ()  # the class of each colour, if the user paired them


def as_colour(text: str) -> str | None:
    """Return the colour that a CSS name or a hexadecimal code means, or None for any other text."""
    from matplotlib.colors import CSS4_COLORS, is_color_like, to_hex

    text = text.strip().lower()
    is_colour = text in CSS4_COLORS or (text.startswith("#") and is_color_like(text))
    return to_hex(text) if is_colour else None


def parse_palette(text: str) -> Palette:
    """Read `--palette`: the name of a colormap, a list of colours, or a list of CLASS=COLOUR."""
    from matplotlib import colormaps

    names = {name.lower(): name for name in colormaps}
    if name := names.get(text.strip().lower()):
        colours = _colormap(name)
        return Palette(colours, is_for_classes=len(colours) <= MAX_CLASSES)

    pairs = [part.rpartition("=") for part in text.split(",")]
    colours = []
    for _, _, word in pairs:
        colour = as_colour(word)
        if colour is None:
            close = [names[name] for name in get_close_matches(word.lower(), names, 1)]
            hint = f"; did you mean {close[0]}?" if close else ", such as tab20 or 'navy,#d55e00'"
            raise UsageError(f"--palette: {word!r} is neither a colormap of matplotlib nor a colour{hint}")
        colours.append(colour)
    classes = tuple(name.strip() for name, equals, _ in pairs if equals)
    if classes and len(classes) < len(pairs):
        raise UsageError("--palette must pair every colour with a class, as in 'wet=navy,dry=gold', or none")
    return Palette(colours, True if classes else None, classes)


def _colormap(name: str) -> list[str]:
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    colormap = colormaps[name]
    return [to_hex(colormap(index)) for index in range(colormap.N)]


def class_colours(count: int, palette: Palette | None = None) -> list[str]:
    """Return distinct colours for `count` classes, or as many as the palette has."""
    if palette is not None:
        is_ramp = palette.is_for_classes is False
        return blend(palette.colours, count) if is_ramp else palette.colours[:count]
    if count <= len(OKABE_ITO):
        return OKABE_ITO[:count]
    # Tableau's ten strong colours, and then their tints. Its light grey would pass for "no value".
    tableau = _colormap("tab20")
    tints = [colour for colour in tableau[1::2] if colour != "#c7c7c7"]
    colours = [*tableau[::2], *tints]
    spares = [INK, *_colormap("tab20b"), *_colormap("Dark2")]
    while len(colours) < min(count, MAX_CLASSES):  # each further one is the least like those before it
        differences = rgb(spares)[:, None].astype(int) - rgb([PALE, WHITE, *colours])
        colours.append(spares[np.square(differences).sum(axis=2).min(axis=1).argmax()])
    return colours[:count]


def blend(colours: list[str], count: int = RAMP_STEPS) -> list[str]:
    """Return `count` evenly spaced colours along the path through the given ones."""
    anchors = np.linspace(0, 1, len(colours))
    steps = np.linspace(0, 1, count)
    channels = [np.interp(steps, anchors, channel) for channel in rgb(colours).T]
    return ["#" + bytes(colour).hex() for colour in np.column_stack(channels).round().astype(np.uint8)]


def rgb(colours: list[str]) -> Array:
    """Return a row of three bytes for each colour."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)


def text_colours(backgrounds: list[str]) -> list[str]:
    """Return ink for each light background, and white for each dark one."""
    return [INK if brightness > 140 else WHITE for brightness in rgb(backgrounds) @ LUMA]
