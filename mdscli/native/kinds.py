"""The kind of a kernel's argument is all that its machine code assumes about it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Kind = type | tuple[Any, ...]
EntryPoint = Callable[[tuple[object, ...], Kind], Any]  # see compiler/entry.py


def kind_of(value: Any) -> Kind:
    """Return a value that is equal for arguments that can share machine code. compiler/entry.py reads it."""
    cls = type(value)
    if isinstance(value, np.ndarray):
        flags = value.flags
        return cls, value.dtype, value.ndim, flags.c_contiguous, flags.writeable
    if isinstance(value, tuple):
        return cls, *map(kind_of, value)
    return cls


class ArrayKind(NamedTuple):
    dtype: np.dtype
    ndim: int
    is_contiguous: bool
    is_writeable: bool


class TupleClass(NamedTuple):
    """The class of a named tuple, which another process can make again without importing it."""

    name: str
    fields: tuple[str, ...]


class TupleKind(NamedTuple):
    cls: TupleClass | None  # None for a plain tuple
    members: tuple["PortableKind", ...]


PortableKind = ArrayKind | TupleKind | np.dtype | None


def tuple_class(cls: type) -> TupleClass | None:
    fields = getattr(cls, "_fields", None)
    return None if fields is None else TupleClass(cls.__name__, fields)


def portable_kind(kind: Any) -> PortableKind:
    """Restate what `kind_of` gave, in a form that can be pickled and that prints alike in every process."""
    if isinstance(kind, tuple):
        cls, *details = kind
        if issubclass(cls, np.ndarray):
            return ArrayKind(*details)
        return TupleKind(tuple_class(cls), tuple(map(portable_kind, details)))
    if kind is type(None):
        return None
    for number_type in bool, int, float:
        if issubclass(kind, number_type):  # an IntEnum counts as an int
            return np.dtype(number_type)
    if issubclass(kind, np.bool_ | np.integer | np.floating):
        return np.dtype(kind)
    raise TypeError(f"a kernel takes arrays, numbers, None and tuples of those, not {kind.__name__}")
