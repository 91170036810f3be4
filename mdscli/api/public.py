"""What makes a function public: a full signature and docstring, checked types, and errors in Python's words.

Options stay declared once, in `mdscli.options`. `help()` reads the signature that is built here. Editors and
type checkers read `mdscli/__init__.pyi`, which `python -m tools` writes from it.
"""

import inspect
import numbers
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set, Sized
from dataclasses import Field, fields
from functools import wraps
from types import UnionType
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, Union, get_args, get_origin, runtime_checkable

from mdscli.errors import MdsError, UsageError
from mdscli.files.source import Source
from mdscli.options.base import Data, Options, checked_switch, describe_value, value_type
from mdscli.options.keywords import with_keywords
from mdscli.options.reading import ReadOptions

# A line of a docstring. Docstrings are built at every start, where `textwrap` would take milliseconds.
LINE = re.compile(r"(\S.{0,95})(?: |$)")
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@runtime_checkable
class HasShape(Protocol):
    """A matrix of another library, such as scikit-bio's `DistanceMatrix`."""

    @property
    def shape(self) -> Any: ...


@runtime_checkable
class HasVertexCount(Protocol):
    """A graph of igraph."""

    def vcount(self) -> int: ...


FilePath = str | os.PathLike[str]
# `Sized` covers arrays, data frames, lists, dicts, networkx's graphs, and mdscli's own inputs and layouts.
InputLike = FilePath | Sized | HasShape | HasVertexCount | Source


def takes_options(
    *groups: type[Options], omit: Iterable[str] = ()
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Publish a function whose `**keywords` are the fields of `groups`, less those named in `omit`.

    A line `{options}` in its docstring becomes an entry for each of them.
    """

    def publish(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        signature = inspect.signature(function)
        own = [given for given in signature.parameters.values() if given.kind is not given.VAR_KEYWORD]
        # Any function may read a file, and so raise an error that names an option of `mdscli.read`.
        known = _fields_of(ReadOptions, *groups)
        left_out = {*omit, *signature.parameters}
        added = [declared for name, declared in _fields_of(*groups).items() if name not in left_out]

        @wraps(function)
        def public(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            try:
                _check_types(own, signature.bind(*arguments, **keywords))
                _check_data_options(added, keywords)
                return function(*arguments, **keywords)
            except MdsError as error:
                own_text = _strings_in([*arguments, *keywords.values()])
                error.reword(with_keywords(error.for_command_line, known, own_text))
                raise

        parameters = [*map(_with_short_type, own), *map(_as_parameter, added)]
        public.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        entries = "\n".join(_docstring_entry(declared, known) for declared in added)
        public.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{options}", entries)
        return public

    return publish


def _fields_of(*groups: type[Options]) -> dict[str, Field[Any]]:
    return {declared.name: declared for group in groups for declared in fields(group)}


def _type_name(declared: Field[Any]) -> str:
    kind = value_type(declared.type)
    if declared.metadata.get("listed"):
        return "str | float | Iterable[str | float]"
    if kind is Data:
        return "InputLike | float" if declared.metadata.get("takes_number") else "InputLike"
    return inspect.formatannotation(kind)


def _as_parameter(declared: Field[Any]) -> inspect.Parameter:
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=declared.default,
        annotation=f"{_type_name(declared)} | None",
    )


def _with_short_type(parameter: inspect.Parameter) -> inspect.Parameter:
    """Show the name `InputLike` in a signature, and not the long union that it stands for."""
    short_names = {InputLike: "InputLike", InputLike | None: "InputLike | None"}
    return parameter.replace(annotation=short_names.get(parameter.annotation, parameter.annotation))


def _docstring_entry(declared: Field[Any], known: dict[str, Field[Any]]) -> str:
    kind = value_type(declared.type)
    if get_origin(kind) is Literal:
        type_words = "{" + ", ".join(map(repr, get_args(kind))) + "}"
    elif declared.metadata.get("listed"):
        type_words = "str or sequence"
    else:
        type_words = "path or data" if kind is Data else _type_name(declared)
    meaning = declared.metadata["help"]
    if declared.default is None and "shown" in declared.metadata:
        meaning += f" Default: {declared.metadata['shown']}."
    default = "optional" if declared.default is None else f"default {declared.default!r}"
    if "--" in meaning:
        meaning = with_keywords(meaning, known)
    heading = LINE.findall(f"{declared.name} : {type_words}, {default}")
    return "\n".join([*heading, *(f"    {line}" for line in LINE.findall(meaning))])


def _check_types(own: list[inspect.Parameter], call: inspect.BoundArguments) -> None:
    """Check the function's own parameters against their annotations."""
    for parameter in own:
        if parameter.name not in call.arguments:
            continue
        given = call.arguments[parameter.name]
        for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
            _check_type(parameter.name, value, parameter.annotation)


def _check_data_options(options: list[Field[Any]], keywords: Mapping[str, object]) -> None:
    """Check the options that take a file or its content. All other options check themselves."""
    for declared in options:
        value = keywords.get(declared.name)
        if value is None or declared.type is not Data:
            continue
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (is_number and declared.metadata.get("takes_number")):
            _check_type(declared.name, value, InputLike | None)


def _check_type(name: str, value: object, annotation: Any) -> None:
    if annotation is bool:
        checked_switch(name, False if value is None else value)
        return
    alternatives = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    classes = tuple(get_origin(kind) or kind for kind in alternatives)
    if Any in classes or not all(isinstance(kind, type) for kind in classes):
        return  # a forward reference or a literal, which the function checks itself
    if isinstance(value, classes) and not isinstance(value, bytes | Set):
        return
    if Sized in classes:
        wanted = "a path, an array, a data frame, a graph or a result"
    elif os.PathLike in classes:
        wanted = "a path"
    else:
        wanted = f"of type {classes[0].__name__}"
    raise UsageError(f"{name} must be {wanted}, not {describe_value(value)}")


def _strings_in(values: Iterable[object]) -> Iterator[str]:
    """Yield the paths and other text among a call's arguments."""
    for value in values:
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, str | os.PathLike):
                yield os.fsdecode(item)
