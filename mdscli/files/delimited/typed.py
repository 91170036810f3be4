"""Tables whose columns have types already: data frames, Arrow tables and lists of rows."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from numbers import Integral, Real
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files.delimited.table import Contents
from mdscli.files.ids import MAX_EXACT_INTEGER, TEXT, Coded, as_ids, factorize, require_distinct


def holds_numbers(column: Array) -> bool:
    return column.dtype.kind in "biuf"


def as_text(value: object) -> str:
    """Spell a cell, with empty text for a gap."""
    is_gap = value is None or (isinstance(value, float) and value != value)
    return "" if is_gap else str(value)


def column_of(values: Sequence[object]) -> Array:
    """Return Python's values as an array of numbers if they all are, or else as the objects themselves."""
    types = set(map(type, values))
    known = types - {type(None)}
    if known and all(issubclass(kind, Real | np.bool_) for kind in known):
        are_whole = all(issubclass(kind, Integral | np.bool_) for kind in types)
        numbers = np.array(values, None if are_whole else float)
        if holds_numbers(numbers):  # integers past 64 bits are not
            return numbers
    return np.fromiter(values, object, len(values))


def _as_integers(column: Array) -> Array | None:
    if column.dtype.kind == "i":
        return column
    if column.dtype.kind == "u":
        return column.astype(np.int64) if column.max() <= np.iinfo(np.int64).max else None
    if column.dtype.kind == "f" and (np.abs(column) <= MAX_EXACT_INTEGER).all() and not (column % 1).any():
        return column.astype(np.int64)
    return None


@dataclass(eq=False)
class TypedTable:
    name: str
    names: list[str]  # of the columns, or none at all. An index comes first, with an empty name
    columns: list[Array]  # of numbers with NaN for a gap, or of objects with None for a gap
    first_id: int = 0

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def read(self, labels: list[list[int]], numbers: list[int], attributes: list[int]) -> Contents:
        groups = [self._coded(group) for group in labels]
        return Contents(
            [coded for coded, _ in groups],
            self._numbers(numbers),
            [self._attribute(position) for position in attributes],
            groups[0][1] if groups else None,
        )

    def label_rows(self) -> Iterator[list[str]]:
        columns = [column.tolist() for column in self.columns]
        return (list(map(as_text, row)) for row in zip(*columns, strict=True))

    def line(self, row: int) -> int:
        return row + 1

    def _numbers(self, positions: list[int]) -> Array:
        for position in positions:
            if not holds_numbers(self.columns[position]):
                title = quoted(self.names[position]) if self.names else position + 1
                raise DataError(f"{self.name}: the type of column {title} is not numeric; convert it")
        columns = np.array([self.columns[position] for position in positions], float)
        return np.ascontiguousarray(columns.reshape(len(positions), len(self)).T)

    def _attribute(self, position: int) -> Array:
        column = self.columns[position]
        if column.dtype.kind in "iuf":
            return column.copy()  # the result must not change when the caller's table does
        return np.array(list(map(as_text, column.tolist())), TEXT)

    def _coded(self, group: list[int]) -> tuple[Coded, list[Hashable] | None]:
        """Number the labels of some columns together. Also return the objects that they stand for."""
        columns = [self.columns[position] for position in group]
        integers = [whole for column in columns if (whole := _as_integers(column)) is not None]
        if len(integers) == len(columns):
            labels, codes = factorize(np.column_stack(integers))
            return Coded(labels.astype(np.int64), codes), None
        cells = np.column_stack([column.astype(object) for column in columns]).ravel().tolist()
        try:
            nodes = list(dict.fromkeys(cells))
        except TypeError as error:
            raise DataError(f"{self.name}: an id must be hashable ({error})") from None
        code_of = {node: code for code, node in enumerate(nodes)}
        codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells))
        labels = as_ids(map(as_text, nodes))
        require_distinct(labels[labels.astype(TEXT) != ""], self.name)  # such as 1 and "1"
        return Coded(labels, codes.reshape(-1, len(group))), nodes


def _from_series(series: Any) -> Array:
    """Convert a column or an index of pandas, whose own types have gaps that numpy's lack."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return series.to_numpy()
    if dtype.kind in "biuf":
        return series.to_numpy(float, na_value=np.nan) if series.hasnans else np.asarray(series.tolist())
    objects = series.to_numpy(object, copy=True)
    objects[np.asarray(series.isna())] = None
    return column_of(objects.tolist()) if dtype.name == "object" else objects


def counts_rows(index: Any) -> bool:
    """Tell whether a pandas index is the one that a frame has by default."""
    return index.dtype.kind == "i" and index.name is None and np.array_equal(index, np.arange(len(index)))


def from_frame(frame: Any) -> TypedTable:
    """Return the columns of a pandas data frame, after its index if that says anything."""
    names = list(map(str, frame.columns))
    columns = [_from_series(series) for _, series in frame.items()]
    index = frame.index
    if index.nlevels > 1:  # as `stack` leaves the two items of each pair
        names[:0] = [str(name or "") for name in index.names]
        columns[:0] = [_from_series(index.get_level_values(level)) for level in range(index.nlevels)]
    elif not counts_rows(index):
        names.insert(0, "")
        columns.insert(0, _from_series(index))
    return TypedTable("data frame", names, columns)


def from_columns(columns: Mapping[Any, Any], name: str) -> TypedTable:
    """Return the table that has a sequence of values under each name."""
    try:
        arrays = [column_of(list(cells)) for cells in columns.values()]
    except TypeError:
        raise UsageError("a dictionary of columns needs a sequence of values under each name") from None
    if len(set(map(len, arrays))) > 1:
        raise DataError("the columns of a dictionary must be equally long")
    return TypedTable(name, list(map(str, columns)), arrays)


def from_records(records: Sequence[Mapping[Any, Any]]) -> TypedTable:
    """Return the columns of a list of dictionaries."""
    keys = dict.fromkeys(key for record in records for key in record)
    return from_columns({key: [record.get(key) for record in records] for key in keys}, "list")


def from_rows(rows: Sequence[Sequence[Any]]) -> TypedTable:
    """Return the columns of a list of rows. A row may end in a dictionary, as networkx's edges do."""
    if not all(row and isinstance(row[-1], Mapping) for row in rows):
        return TypedTable("list", [], [column_of(values) for values in zip_longest(*rows)])
    plain = [column_of(values) for values in zip_longest(*(row[:-1] for row in rows))]
    named = from_records([row[-1] for row in rows])
    names = ["source", "target", *["key"] * len(plain)][: len(plain)]
    return TypedTable("list", names + named.names, plain + named.columns)
