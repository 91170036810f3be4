"""Turn what an option of `plot` holds into a variable: a column's name, or a Python caller's own values."""

import logging
import math
import numbers
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdscli.data import Array, Columns
from mdscli.errors import UsageError, quoted
from mdscli.files.ids import TEXT
from mdscli.options.base import describe_value, flag
from mdscli.plots.variables import Variable

log = logging.getLogger("mdscli")
SHOWN_COLUMNS = 15
MAX_CONSTANT_SIZE = 200  # points


@dataclass
class Rows:
    """The points or the edges of a layout, with the columns that an option may name."""

    noun: str  # "point" or "edge"
    count: int
    owner: str  # what holds the columns, for messages
    columns: Columns
    lookup: Callable[[Mapping[Hashable, Any]], list[Any]]  # a mapping's value for each row, or None
    derived: dict[str, Callable[[], Variable]] = field(default_factory=dict)  # worked out when named
    hint: str = ""
    _found: dict[Hashable, Variable] = field(default_factory=dict)

    def variable(self, option: str, value: Any) -> Variable | None:
        """Return the variable that an option holds. The same column always gives the same object."""
        if value is None:
            return None
        key = self._name_like(value) if isinstance(value, str) else id(value)
        if key is None:
            names = [*self.columns, *self.derived]
            known = ", ".join(map(quoted, names[:SHOWN_COLUMNS])) + (
                ", ..." if len(names) > SHOWN_COLUMNS else ""
            )
            fault = f"{self.owner} has no column {quoted(value)} (it has {known or 'none'})"
            raise UsageError(f"{flag(option)}: {fault}{self.hint}")
        if key not in self._found:
            self._found[key] = self._named(key) if isinstance(key, str) else self._given(option, value)
        return self._found[key]

    def variable_or(self, constant_of: Callable[[Any], Any], option: str, value: Any) -> Any:
        """Return the variable that an option holds, or else the one value for all that it spells."""
        is_word = isinstance(value, str) and self._name_like(value) is None
        constant = constant_of(value) if is_word or isinstance(value, numbers.Real) else None
        return self.variable(option, value) if constant is None else constant

    def has(self, name: str) -> bool:
        return self._name_like(name) is not None

    def values_of(self, option: str, value: Any) -> Sequence[Any] | Array:
        """Return an item for each row, from a mapping or a sequence."""
        if isinstance(value, Mapping) or hasattr(value, "to_dict"):
            found = self.lookup(dict(value.items()))
            lacking = sum(item is None for item in found)
            # A series that was never given an index is a plain sequence, unless it counts just our ids.
            is_plain_series = _is_of_pandas(getattr(value, "index", None), "RangeIndex")
            if not (is_plain_series and lacking):
                if lacking == self.count:
                    raise UsageError(f"{flag(option)}: none of its keys names one of the {self.noun}s")
                if lacking:
                    log.warning("%s: %d of %d %ss have no value", option, lacking, self.count, self.noun)
                return found
        if not hasattr(value, "__len__") or isinstance(value, set | frozenset | bytes):
            raise UsageError(
                f"{flag(option)} takes a column's name, an array or a dict, not {describe_value(value)}"
            )
        if len(value) != self.count:
            raise UsageError(f"{flag(option)} has {len(value):,} values, for {self.count:,} {self.noun}s")
        return value if isinstance(value, np.ndarray) else list(value)

    def _name_like(self, name: str) -> str | None:
        """Return the column that is spelt so, or else the first that differs only in letter case."""
        names = [*self.columns, *self.derived]
        if name in names:
            return name
        return next((own for own in names if own.strip().lower() == name.strip().lower()), None)

    def _named(self, name: str) -> Variable:
        return Variable(name, self.columns[name]) if name in self.columns else self.derived[name]()

    def _given(self, option: str, value: Any) -> Variable:
        title = getattr(value, "name", None)
        column = _as_column(self.values_of(option, value), option)
        dtype: Any = getattr(value, "dtype", None)
        order = tuple(map(str, dtype.categories)) if _is_of_pandas(dtype, "CategoricalDtype") else ()
        return Variable("" if title is None else str(title), column, class_order=order)


def _as_column(values: Sequence[Any] | Array, option: str) -> Array:
    """Return numbers with NaN for gaps, or else text with empty gaps."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iuf":
        return values
    items = [None if _is_gap(item) else item for item in values]
    known = [item for item in items if item is not None]
    if any(isinstance(item, np.ndarray | list | tuple | set | frozenset | dict) for item in known):
        raise UsageError(f"{flag(option)} takes one number or text for each row, not a collection")
    if all(isinstance(item, numbers.Real) and not isinstance(item, bool) for item in known):
        return np.array([math.nan if item is None else item for item in items], float)
    return np.array(["" if item is None else str(item) for item in items], TEXT)


def _is_gap(item: object) -> bool:
    pandas = sys.modules.get("pandas")
    is_nan = isinstance(item, numbers.Real) and math.isnan(item)
    return item is None or is_nan or (pandas is not None and (item is pandas.NA or item is pandas.NaT))


def _is_of_pandas(value: object, class_name: str) -> bool:
    """pandas is optional, and a caller who passes its objects has already imported it."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, class_name))


def as_size(value: object) -> float | None:
    """Return the size in points that a number or its text gives, or None for other text."""
    size = None
    with suppress(ValueError):
        size = float(value)  # type: ignore[arg-type]
    if size is not None and not 0 <= size <= MAX_CONSTANT_SIZE:
        raise UsageError(f"a size or a width must be from 0 to {MAX_CONSTANT_SIZE} points, not {value}")
    return size
