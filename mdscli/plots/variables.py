"""A column of values to draw, seen as numbers or as classes."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.files.spelling import is_missing
from mdscli.plots.palettes import MAX_CLASSES
from mdscli.plots.text import legible, texts_of

FEW_NUMBERS = 10  # distinct whole numbers, which are classes whatever they are
CLASS_TITLE = re.compile(r"communit|cluster|class|group|module|partition|block|component|categor", re.I)
AMOUNT_TITLE = re.compile(r"weight|length|strength|distance|degree|count(?!r|y)|score|depth", re.I)


class Classes(NamedTuple):
    names: list[str]
    codes: Array  # each row's position among the names, or -1 if it has no value


@dataclass(frozen=True, eq=False)
class Variable:
    """A value for each point, or for each edge. A gap is NaN among numbers, and empty among texts."""

    title: str
    values: Array
    is_amount: bool = False  # known to measure something, as degree does, however few its values
    class_order: tuple[str, ...] = ()  # as a caller's categorical series gives it

    @property
    def subject(self) -> str:
        """Its name in a message. A caller's array has no title."""
        return legible(self.title) or "the variable"

    @cached_property
    def numbers(self) -> Array | None:
        """The values as floats with NaN for gaps, or None if some are words."""
        if self.values.dtype.kind in "iuf":
            numbers = self.values.astype(float)
        else:
            try:
                texts = texts_of(self.values)
                numbers = np.array([np.nan if is_missing(text.strip()) else float(text) for text in texts])
            except ValueError:
                return None
        numbers[np.isinf(numbers)] = np.nan
        return numbers

    @property
    def is_categorical(self) -> bool:
        """Whether the values look like classes: words, or whole numbers that name groups."""
        if self.numbers is None or self.class_order:
            return True
        known = self.numbers[~np.isnan(self.numbers)]
        distinct = np.unique(known)
        if self.is_amount or (distinct % 1).any():
            return False
        if CLASS_TITLE.search(self.title):
            return True
        if AMOUNT_TITLE.search(self.title) or 2 * len(distinct) > len(self.values):
            return False
        if len(distinct) <= FEW_NUMBERS:
            return True
        # Programs number their clusters without gaps from 0 or 1, and some call the noise -1.
        is_numbering = distinct[0] in (-1, 0, 1) and (np.diff(distinct) == 1).all()
        return bool(is_numbering) and len(distinct) <= MAX_CLASSES

    @cached_property
    def classes(self) -> Classes:
        """The distinct values in natural order, so that c2 comes before c10."""
        from natsort import index_natsorted, ns

        values, firsts, codes = np.unique(self.values, return_index=True, return_inverse=True)
        names = texts_of(values)
        if self.numbers is None:
            order = [at for at in index_natsorted(names, alg=ns.IGNORECASE) if names[at].strip()]
        else:
            numbers = self.numbers[firsts]
            order = [at for at in numbers.argsort().tolist() if not np.isnan(numbers[at])]
        if self.class_order:
            given = {name: rank for rank, name in enumerate(self.class_order)}
            order.sort(key=lambda at: given.get(names[at], len(given)))
        ranks = np.full(len(names), -1)
        ranks[order] = np.arange(len(order))
        return Classes([names[at] for at in order], ranks[codes])
