"""From a column of values to groups of rows that are drawn alike."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.files.ids import TEXT
from mdscli.files.spelling import is_missing
from mdscli.plots.picture import BLUE, PALE, Ramp, legible, styled

MOST_CLASSES = 14


class Group(NamedTuple):
    rows: Any = slice(None)
    colour: str | Ramp = BLUE
    symbol: str = "circle"
    name: str = ""


def ramp_of(values: Array, title: str) -> Ramp:
    """Among many values, a few far ones do not take the whole range of colours."""
    low, high = np.quantile(values, [0.005, 0.995]) if len(values) > 400 else (0, 0)
    if low == high:
        low, high = values.min(), values.max()
    return Ramp(values, legible(title), float(low), float(high if high > low else low + (abs(low) or 1)))


def by_number(values: Array, title: str) -> list[Group]:
    known = np.isfinite(values)
    groups = [] if known.all() else [Group(~known, PALE, name="no value")]
    return groups + ([Group(known, ramp_of(values[known], title))] if known.any() else [])


def by_column(column: Array, title: str, rows: Array) -> list[Group]:
    """`rows` has each point's row of the column, or -1. Text and a few whole numbers are classes."""
    column = column.astype(TEXT) if column.dtype.kind not in "iuf" else column
    values, codes = np.unique(column, return_inverse=True)
    names = np.array(["" if is_missing(each.strip()) else each for each in map(str, values.tolist())], object)
    with suppress(ValueError):
        numbers = np.array([float(each or "nan") for each in names])
        finite = numbers[np.isfinite(numbers)]
        if len(finite) > 10 or (finite % 1).any() or 2 * len(finite) > len(rows):
            return by_number(np.append(numbers[codes], np.nan)[rows], title)
        names = np.array(
            [each and f"{legible(title, 14)} {each.removesuffix('.0')}" for each in names], object
        )
    codes = np.where(names[codes] == "", -1, codes)
    codes = np.append(codes, -1)[rows]
    present, counts = np.unique(codes[codes >= 0], return_counts=True)
    shown = np.sort(present[np.argsort(-counts, kind="stable")[:MOST_CLASSES]])
    groups = [
        Group(codes == code, *styled(index), legible(names[code], 24)) for index, code in enumerate(shown)
    ]
    rest = ~np.isin(codes, shown)
    others = Group(rest, PALE, name="other" if len(present) > len(shown) else "no value")
    return [others, *groups] if rest.any() else groups
