"""Users' words and numbers, made fit to draw."""

import re
import unicodedata

import numpy as np

from mdscli.data import Array

JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian, Hindi and emoji
FIRST_WIDE_LETTER = "\u2e80"  # Chinese, Japanese and Korean start here
WIDE_SIGNS = "#&+<=>^~±×"
NARROW_LETTERS = "fijlrtIJ .,:;'()-"
# After a separator, within a dotted.name, or within camelCase.
_BREAK = re.compile(r"(?<=[ _/-])(?=\S)|(?<=[a-z]\.)(?=[A-Za-z]{2})|(?<=[a-z])(?=[A-Z][a-z])")


def legible(text: object, max_length: int = 40) -> str:
    """Return a user's text on one line, shortened, and without the control codes that XML forbids."""
    shown = str(text)
    if not shown.isprintable():
        shown = "".join(letter if letter.isprintable() or letter in JOINERS else " " for letter in shown)
    return shown if len(shown) <= max_length else shown[: max_length - 1] + "…"


def abridged(text: object, max_length: int) -> str:
    """Return a name that is shortened in the middle, since long names often differ only at the end."""
    whole = str(text)
    if len(whole) > max_length:
        tail = max_length // 3
        whole = f"{whole[: max_length - tail - 1]}…{whole[-tail:]}"
    return legible(whole, max_length)


def file_name(path: str) -> str:
    """Return a path that is shortened at the front, since paths differ at the end."""
    shortened = legible(path[::-1], 36)[::-1]
    return re.sub(r"^…[^/]*/", "…/", shortened)  # no folder keeps half its name


def number_text(number: float) -> str:
    """Return a number as a legend shows it."""
    return f"{number:,.0f}" if 10_000 <= abs(number) < 1e9 else f"{number:.4g}"


def texts_of(values: Array) -> list[str]:
    """Return each value as text. A gap is empty, and a whole number has no decimal point."""
    if values.dtype.kind != "f":
        return list(map(str, values.tolist()))
    return ["" if np.isnan(value) else f"{value:.15g}" for value in values.tolist()]


def text_width(text: str, font_size: float) -> float:
    """Estimate the width of a text's longest line in DejaVu Sans, the widest font in use."""
    return font_size * max(sum(map(_ems, line)) for line in text.split("\n"))


def _ems(letter: str) -> float:
    if letter in "mwMW%…@—" or letter >= FIRST_WIDE_LETTER:
        return 0.97
    if unicodedata.combining(letter):
        return 0
    if letter in NARROW_LETTERS:
        return 0.36
    if letter in WIDE_SIGNS:
        return 0.84
    return 0.71 if letter.isupper() else 0.62


def in_two_lines(text: str) -> str:
    """Break a text between words, where that leaves it narrowest. A single word stays whole."""
    breaks = [found.start() for found in _BREAK.finditer(text)]
    choices = [text, *(f"{text[:at].rstrip()}\n{text[at:]}" for at in breaks)]
    return min(choices, key=lambda choice: text_width(choice, 1))
