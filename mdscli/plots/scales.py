"""From a variable to colours, sizes or symbols, each with the key that explains it."""

import logging
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError, quoted
from mdscli.options.marks import SYMBOLS
from mdscli.plots import palettes
from mdscli.plots.keys import ColourBar, Entry, Key, Legend
from mdscli.plots.palettes import GREY, PALE, Palette
from mdscli.plots.picture import Shades
from mdscli.plots.text import abridged, legible, number_text
from mdscli.plots.variables import Classes, Variable

log = logging.getLogger("mdscli")
MANY_VALUES = 400  # among more, the farthest few do not get to stretch a ramp
RAMP_QUANTILES = [0.005, 0.995]
MAX_NAME = 40  # letters of a class in a legend
OTHER_SYMBOL = "circle-open"  # of points that have no class, or whose class has no symbol
CODED_SYMBOLS = [OTHER_SYMBOL, *SYMBOLS]


class ColourScale(NamedTuple):
    """Code 0 is the pale colour of rows that have no value, or whose class has no colour."""

    shades: Shades
    keys: list[Key]
    classes: list[str] | None = None  # the class of each code from 1; None for a ramp


class SizeScale(NamedTuple):
    sizes: Array
    legend: Legend


class SymbolScale(NamedTuple):
    codes: Array  # positions in `CODED_SYMBOLS`
    legend: Legend


def series_style(index: int, count: int) -> tuple[str, str]:
    """Return a colour and a symbol for one of `count` series, which then differ in grey print too."""
    colours = palettes.class_colours(count)
    return colours[index % len(colours)], SYMBOLS[index % len(SYMBOLS)]


def colour_scale(
    variable: Variable, palette: Palette | None = None, as_classes: bool | None = None
) -> ColourScale:
    """Colour by classes or along a ramp: as the user says, or the palette implies, or the values look."""
    if as_classes is False:
        _require_numbers(variable, "--no-classes")
    if as_classes is None and palette is not None and variable.numbers is not None:
        as_classes = palette.is_for_classes
    if as_classes is None:
        as_classes = variable.is_categorical
    return _class_scale(variable, palette) if as_classes else _ramp_scale(variable, palette)


def _ramp_scale(variable: Variable, palette: Palette | None) -> ColourScale:
    numbers = _require_numbers(variable, "a colour scale")
    is_known = ~np.isnan(numbers)
    known = numbers[is_known]
    colours = palettes.blend(palettes.VIRIDIS if palette is None else palette.colours)
    codes = np.zeros(len(numbers), np.int32)
    keys: list[Key] = []
    if len(known):
        low, high = _ramp_range(known)
        shares = np.clip((known - low) / (high - low), 0, 1)
        codes[is_known] = 1 + np.round(shares * (len(colours) - 1))
        has_lower = bool(known.min() < low)
        has_higher = bool(known.max() > high)
        is_whole = not (known % 1).any()
        keys.append(ColourBar(legible(variable.title), colours, low, high, has_lower, has_higher, is_whole))
    if not is_known.all():
        keys.append(Legend("", [Entry("no value", PALE)]))
    return ColourScale(Shades(codes, [PALE, *colours]), keys)


def _ramp_range(numbers: Array) -> tuple[float, float]:
    if len(numbers) > MANY_VALUES:
        low, high = np.quantile(numbers, RAMP_QUANTILES).tolist()
        if low < high:
            return low, high
    low = float(numbers.min())
    high = float(numbers.max())
    return (low, high) if low < high else (low, low + (abs(low) or 1))


def _class_scale(variable: Variable, palette: Palette | None) -> ColourScale:
    classes = variable.classes
    if palette is None and (own := _own_colours(classes)):
        return ColourScale(Shades(classes.codes + 1, [PALE, *own]), [], classes.names)
    if palette is not None and palette.classes:
        shown = [_position_of(name, variable) for name in palette.classes]
        colours = palette.colours
    else:
        colours = palettes.class_colours(len(classes.names), palette)
        shown = _largest(variable, len(colours), "colours")
    names = [classes.names[at] for at in shown]
    codes = _recoded(classes, shown)
    entries = [Entry(abridged(name, MAX_NAME), colour) for name, colour in zip(names, colours, strict=True)]
    if not codes.all():
        entries.append(Entry(_name_of_rest(classes, shown), PALE))
    return ColourScale(Shades(codes, [PALE, *colours]), [Legend(legible(variable.title), entries)], names)


def _own_colours(classes: Classes) -> list[str] | None:
    """Return the colours that the classes name, if they all do, as a graph file's `color` does."""
    colours = []
    for name in classes.names:
        colour = palettes.as_colour(name)
        if colour is None:
            return None
        colours.append(colour)
    # Words such as "white" and "black" may be real classes, and white points would vanish.
    return None if palettes.WHITE in colours else colours


def _position_of(name: str, variable: Variable) -> int:
    names = variable.classes.names
    if name not in names:
        known = ", ".join(map(quoted, names[:12]))
        raise UsageError(f"--palette: {variable.subject} has no class {quoted(name)} (it has {known})")
    return names.index(name)


def _largest(variable: Variable, count: int, marks: str) -> list[int]:
    """Return the `count` classes with most rows, in their own order."""
    names, codes = variable.classes
    if count < len(names):
        message = "%s has %d classes, and there are %d %s; the smallest classes are drawn alike, as 'other'"
        log.warning(message, variable.subject, len(names), count, marks)
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    return sorted(np.argsort(-sizes, kind="stable")[:count].tolist())


def _recoded(classes: Classes, shown: list[int]) -> Array:
    """Number the shown classes from 1, and give 0 to all other rows."""
    new_codes = np.zeros(len(classes.names) + 1, np.int32)  # the last is for code -1
    new_codes[shown] = np.arange(1, len(shown) + 1)
    return new_codes[classes.codes]


def _name_of_rest(classes: Classes, shown: list[int]) -> str:
    return "other" if len(shown) < len(classes.names) else "no value"


def symbol_scale(variable: Variable) -> SymbolScale:
    """Give each class a symbol."""
    classes = variable.classes
    shown = _largest(variable, len(SYMBOLS), "symbols")
    codes = _recoded(classes, shown)
    entries = [
        Entry(abridged(classes.names[at], MAX_NAME), GREY, symbol)
        for at, symbol in zip(shown, SYMBOLS, strict=False)
    ]
    if not codes.all():
        entries.append(Entry(_name_of_rest(classes, shown), GREY, OTHER_SYMBOL))
    return SymbolScale(codes, Legend(legible(variable.title), entries))


def with_symbols(colours: ColourScale) -> ColourScale:
    """Return a scale of a few classes, with a legend that also shows the symbol of each code."""
    symbols = [*SYMBOLS[: len(colours.classes or ())], OTHER_SYMBOL]
    legends: list[Key] = [
        Legend(
            key.title,
            [entry._replace(symbol=symbol) for entry, symbol in zip(key.entries, symbols, strict=False)],
        )
        for key in colours.keys
        if isinstance(key, Legend)
    ]
    return colours._replace(keys=legends)


def diameter_scale(variable: Variable, smallest: float, largest: float) -> SizeScale:
    """Make each point's area grow evenly with its value."""
    numbers = _require_numbers(variable, "--point-size")
    areas, legend = _linear_scale(variable, numbers, smallest**2, largest**2)
    legend.entries = [entry._replace(size=entry.size**0.5) for entry in legend.entries]
    return SizeScale(np.sqrt(areas), legend)


def width_scale(variable: Variable, thinnest: float, widest: float) -> SizeScale:
    """Make each line's width grow evenly with its value."""
    numbers = _require_numbers(variable, "--edge-width")
    widths, legend = _linear_scale(variable, numbers, thinnest, widest)
    return SizeScale(widths, as_lines(legend))


def as_lines(legend: Legend, width: float | None = None) -> Legend:
    """Return a legend whose samples are lines, as those of edges are."""
    entries = [entry._replace(symbol=None, size=width or entry.size) for entry in legend.entries]
    return Legend(legend.title, entries)


def _linear_scale(variable: Variable, numbers: Array, smallest: float, largest: float) -> SizeScale:
    is_gap = np.isnan(numbers)
    if is_gap.all():
        raise UsageError(f"{variable.subject} holds no numbers to take sizes from")
    if is_gap.any():
        log.warning(
            "%s has no value in %d of its rows, which are drawn smallest", variable.subject, is_gap.sum()
        )
    low = np.nanmin(numbers)
    slope = (largest - smallest) / ((np.nanmax(numbers) - low) or 1)
    entries = [
        Entry(number_text(sample), GREY, size=smallest + slope * (sample - low))
        for sample in _round_samples(numbers[~is_gap])
    ]
    return SizeScale(
        smallest + slope * np.nan_to_num(numbers - low), Legend(legible(variable.title), entries)
    )


def _round_samples(numbers: Array) -> list[float]:
    """Return a few values for a legend: round ones within the range, and the least if it is whole."""
    from matplotlib.ticker import MaxNLocator

    distinct = np.unique(numbers)
    if len(distinct) <= 4:
        return distinct.tolist()
    low, high = distinct[[0, -1]]
    are_whole = not (distinct % 1).any()
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10], integer=are_whole).tick_values(low, high))
    samples = ticks[(ticks >= low) & (ticks <= high)].tolist()
    return [low, *samples] if are_whole and low not in samples else samples


def _require_numbers(variable: Variable, use: str) -> Array:
    if variable.numbers is None:
        examples = ", ".join(map(quoted, variable.classes.names[:3]))
        raise UsageError(f"{use} needs numbers, and {variable.subject} holds text ({examples})")
    return variable.numbers
