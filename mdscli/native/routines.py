"""Functions that are to be compiled, and everything that they reach.

The compiler imports no module of a kernel. It is sent a `Source` for the kernel and for each routine that it
reaches, and the cache's key is a hash of the same. So a change to anything that a kernel uses compiles it
again, and a change to anything else does not.
"""

import hashlib
import marshal
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cached_property
from types import CodeType, ModuleType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from mdscli.native.kinds import TupleClass, tuple_class

Function = TypeVar("Function", bound=Callable[..., Any])
LIBRARIES = {"builtins", "math", "numpy", "operator", "_operator"}  # numba knows their functions itself
CONSTANT_TYPES = int, float, str, type(None), np.generic, np.dtype


class Primitive(NamedTuple):
    """An operation that exists only in compiled code. native/compiler/ defines it under the same name."""

    name: str


def primitive(declaration: Function) -> Function:
    """Declare a `Primitive` by a function that has only a signature and a docstring."""
    return cast(Function, Primitive(declaration.__name__))


class Library(NamedTuple):
    """A module that numba knows, such as `math`, or one function of it."""

    module: str
    function: str | None = None


class Namespace(NamedTuple):
    """The members that a routine may use of any other module."""

    members: dict[str, object]


class Call(NamedTuple):
    """Stands for the routine at this place among a routine's callees."""

    callee: int


class ConstantTuple(NamedTuple):
    cls: TupleClass | None
    members: list[object]


class ConstantArray(NamedTuple):
    dtype: np.dtype
    values: list[object]


class Source(NamedTuple):
    """One routine, in a form that can be pickled."""

    code: bytes
    globals: dict[str, object]
    closure: list[object]
    defaults: list[object]
    callees: list[str]  # their digests


class _Unusable(Exception):
    """Compiled code could not use this value."""


class Routine:
    """A function that exists only in compiled code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__module__ = function.__module__
        self.__doc__ = function.__doc__
        self.function = function

    def __reduce__(self) -> str:
        """Pickle by name, as a function does."""
        return self.function.__qualname__

    @cached_property
    def digest(self) -> str:
        """A hash of this routine and of all that it reaches."""
        reached = self._reached()
        places = {routine: place for place, routine in enumerate(reached)}
        parts = [
            (routine._surroundings.own_digest, [places[callee] for callee in routine._surroundings.callees])
            for routine in reached
        ]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def sources(self) -> dict[str, Source]:
        """Return this routine and all that it reaches, by their digests."""
        return {routine.digest: routine._source() for routine in self._reached()}

    @cached_property
    def _surroundings(self) -> "_Surroundings":
        return _Surroundings(self)

    def _reached(self) -> list["Routine"]:
        reached = [self]
        for routine in reached:
            reached += [callee for callee in routine._surroundings.callees if callee not in reached]
        return reached

    def _source(self) -> Source:
        found = self._surroundings
        code = marshal.dumps(self.function.__code__)
        callees = [callee.digest for callee in found.callees]
        return Source(code, found.globals, found.closure, found.defaults, callees)


class _Surroundings:
    """What one routine takes from outside its own body. Constants count as they are at the first call."""

    def __init__(self, routine: Routine) -> None:
        function = routine.function
        self._names = sorted(set(_names_in(function.__code__)))
        self.callees: list[Routine] = []
        self.globals = self._members(function.__globals__)
        self.closure = [self._portable(cell.cell_contents) for cell in function.__closure__ or ()]
        self.defaults = [self._portable(value) for value in function.__defaults__ or ()]
        code = _instructions(_without_docstring(function))
        parts = code, self.globals, self.closure, self.defaults
        self.own_digest = hashlib.sha256(repr(parts).encode()).hexdigest()

    def _members(self, namespace: dict[str, object]) -> dict[str, object]:
        members = {}
        for name in self._names:
            if name in namespace:
                try:
                    members[name] = self._portable(namespace[name])
                except _Unusable:
                    continue  # the name is probably that of an attribute; if not, numba will miss it
        return members

    def _portable(self, value: Any) -> object:
        """Restate a value in a form that can be pickled, and whose `repr` says all about it."""
        if isinstance(value, Routine):
            if value not in self.callees:
                self.callees.append(value)
            return Call(self.callees.index(value))
        if isinstance(value, Enum):
            return self._portable(value.value)
        if isinstance(value, (Primitive, *CONSTANT_TYPES)):
            return value
        if isinstance(value, tuple):
            return ConstantTuple(tuple_class(type(value)), [self._portable(member) for member in value])
        if isinstance(value, np.ndarray):
            return ConstantArray(value.dtype, value.tolist())
        if isinstance(value, ModuleType):
            return Library(value.__name__) if _is_library(value.__name__) else self._namespace(value)
        if isinstance(value, type) and issubclass(value, Enum):
            return Namespace({name: self._portable(member) for name, member in value.__members__.items()})
        if isinstance(value, type) and issubclass(value, tuple) and value is not tuple:
            return tuple_class(value)
        if callable(value) and getattr(value, "__module__", None) in LIBRARIES:
            return Library(value.__module__, value.__name__)
        raise _Unusable(f"compiled code cannot use {value!r}")

    def _namespace(self, module: ModuleType) -> Namespace:
        """Leave out a module's own imports of modules, which could lead in a circle."""
        members = {name: value for name, value in vars(module).items() if not isinstance(value, ModuleType)}
        return Namespace(self._members(members))


def _is_library(module_name: str) -> bool:
    return module_name.partition(".")[0] in LIBRARIES


def _names_in(code: CodeType) -> Iterator[str]:
    """Yield the names of the globals and attributes that some code uses, its inner functions included."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _without_docstring(function: Callable[..., Any]) -> CodeType:
    code = function.__code__
    if function.__doc__ is None or code.co_consts[:1] != (function.__doc__,):
        return code
    return code.replace(co_consts=("", *code.co_consts[1:]))


def _instructions(code: CodeType) -> tuple[object, ...]:
    """Return what some code does, without its file and its line numbers."""
    constants = [_instructions(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    variables = code.co_argcount, code.co_varnames, code.co_freevars, code.co_cellvars
    return code.co_code, code.co_exceptiontable, code.co_flags, code.co_names, variables, constants
