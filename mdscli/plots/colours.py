"""From a column of values to groups of rows that are drawn alike."""

import logging
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Layout
from mdscli.errors import DataError, UsageError
from mdscli.files.ids import TEXT, positions, quoted, require_distinct
from mdscli.files.names import id_column
from mdscli.files.read import read_columns
from mdscli.files.spelling import is_missing
from mdscli.plots.picture import BLUE, PALE, Ramp, legible, styled

log = logging.getLogger("mdscli")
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


def by_column(column: Array, title: str, rows: Array | None = None) -> list[Group]:
    """`rows` has each point's row of the column, or -1. Text and a few whole numbers are classes."""
    rows = np.arange(len(column)) if rows is None else rows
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


def named_column(columns: Columns, name: str, file: str, mend: str) -> Array:
    """The one that is spelt so, or else the first that differs only in letter case."""
    alike = [each for each in columns if each.strip().lower() == name.strip().lower()]
    if not alike:
        known = f" (it has {', '.join(map(quoted, list(columns)[:12]))})" if columns else ""
        raise UsageError(f"{file} has no column {quoted(name)}{known}; {mend}")
    return columns[name if name in alike else alike[0]]


def from_table(source: Any, name: str, layout: Layout) -> list[Group]:
    """By a column of a file, which may lack points and have others."""
    table, file = read_columns(source), getattr(source, "name", "the colour table")
    values = named_column(table, name, file, "correct --color")
    if len(table) == 1:
        if len(values) != len(layout):
            raise DataError(f"{file}: it has {len(values):,} rows and no ids, for {len(layout):,} points")
        return by_column(values, name)
    others = [each for each in table if table[each] is not values]
    ids = table[others[id_column(others) or 0]]
    if ids.dtype.kind == "f" and not (ids % 1).any():
        ids = ids.astype(np.int64)
    ids = ids if ids.dtype.kind == "i" else ids.astype(TEXT)
    require_distinct(ids, file)
    rows = positions(layout.ids, ids)
    if (rows < 0).all():
        raise DataError(
            f"{file}: it has none of the ids of {layout.name}, such as {quoted(layout.ids[0])};"
            " put them in a column named id"
        )
    if lacking := int((rows < 0).sum()):
        log.warning("%s: %d of %d points are not in it, and are drawn grey", file, lacking, len(rows))
    return by_column(values, name, rows)
