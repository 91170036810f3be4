"""Options are dataclass fields. Their types and limits are checked alike for Python and the command line."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Literal, Self, get_args, get_origin

from mdscli.errors import UsageError
from mdscli.native.resources import usable_cpus

Data = Any  # a path on the command line; from Python also an array or a result
MAX_THREADS = 256  # more than any one node has cores; a larger count is a slip


def option(default: Any, help: str, group: str, **details: Any) -> Any:
    """Declare an option, as a dataclass field. `group` is its heading in `--help`.

    The details are:

    - `least`, `above` and `most`, which bound a number;
    - `listed`, true for text with commas between its items, which Python may give as a sequence;
    - `takes_number`, true for an option of type `Data` that may also be a single number;
    - `metavar`, which names the value in `--help`;
    - `shown`, which describes a default of None;
    - `suggest`, the values that a shell completes beside paths;
    - `aliases`, further flags.
    """
    if details.get("listed"):
        details.setdefault("metavar", "A,B,...")
    return field(default=default, metadata={"help": help, "group": group, **details})


def flag(name: str) -> str:
    """Spell a keyword as the command line does."""
    return "--" + name.replace("_", "-")


def refuse_stdin_twice(*sources: Data) -> None:
    from_stdin = [source for source in sources if isinstance(source, str) and source == "-"]
    if len(from_stdin) > 1:
        raise UsageError("stdin can be read only once; give - for one file at most")


def value_type(annotation: Any) -> Any:
    """Return the type of an option's values, which is `int` for `int | None`."""
    if get_origin(annotation) in (None, Literal, list):
        return annotation
    return get_args(annotation)[0]


def describe_value(value: object) -> str:
    """Name a wrong value in a message, without printing a whole array."""
    if value is None or isinstance(value, str | numbers.Number):
        return repr(value)
    return f"a value of type {type(value).__name__}"


def checked_choice(subject: str, value: object, choices: tuple[str, ...]) -> str:
    """Return the choice that `value` names, in any letter case and with `_` for `-`."""
    choice = value.lower().replace("_", "-") if isinstance(value, str) else None
    if choice is None or choice not in choices:
        raise UsageError(f"{subject} must be one of {', '.join(choices)}, not {describe_value(value)}")
    return choice


def checked_switch(subject: str, value: object) -> bool:
    is_numpy_bool = getattr(value, "dtype", None) == "bool" and getattr(value, "ndim", None) == 0
    if not (isinstance(value, bool) or is_numpy_bool):
        raise UsageError(f"{subject} must be True or False, not {describe_value(value)}")
    return bool(value)


def _checked_number(subject: str, value: Any, kind: type, limits: Mapping[str, Any]) -> float:
    is_number = isinstance(value, numbers.Integral if kind is int else numbers.Real)
    if not is_number or isinstance(value, bool) or not -math.inf < value < math.inf:
        wanted = "whole" if kind is int else "finite"
        raise UsageError(f"{subject} must be a {wanted} number, not {describe_value(value)}")
    number = kind(value)
    if number < limits.get("least", -math.inf):
        raise UsageError(f"{subject} must be at least {limits['least']}, not {number}")
    if number <= limits.get("above", -math.inf):
        raise UsageError(f"{subject} must be above {limits['above']}, not {number}")
    if number > limits.get("most", math.inf):
        raise UsageError(f"{subject} must be at most {limits['most']}, not {number}")
    return number


def _joined(subject: str, value: object) -> str:
    """Spell a sequence as the command line does, with commas between its items."""
    is_sequence = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    items = list(value) if is_sequence else [value]  # type: ignore[call-overload]
    for item in items:
        if isinstance(item, bool) or not isinstance(item, str | numbers.Real):
            raise UsageError(f"{subject} must list names or numbers, not {describe_value(item)}")
    return ",".join(map(str, items))


def _checked(declared: Field[Any], value: object) -> object:
    """Return an option's value in its declared type, or refuse it."""
    subject = flag(declared.name)
    kind = value_type(declared.type)
    if declared.metadata.get("listed"):
        return _joined(subject, value)
    if get_origin(kind) is Literal:
        return checked_choice(subject, value, get_args(kind))
    if kind is bool:
        return checked_switch(subject, value)
    if kind in (int, float):
        return _checked_number(subject, value, kind, declared.metadata)
    if kind is str and not isinstance(value, str):
        raise UsageError(f"{subject} must be text, not {describe_value(value)}")
    return value


def _for_json(value: object) -> object:
    if isinstance(value, list | tuple) and all(isinstance(item, str | int | float) for item in value):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    value = getattr(value, "path", value)  # a file that was opened for a worker
    return value if isinstance(value, str | int | float) else f"<{type(value).__name__}>"


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    """The base of every group of options. Making one checks its values."""

    @classmethod
    def parse(cls, keywords: Mapping[str, Any]) -> Self:
        """Make the options from a function's keywords. None stands for the default."""
        known = [declared.name for declared in fields(cls)]
        if unknown := keywords.keys() - known:
            from difflib import get_close_matches

            name = min(unknown)
            hint = "".join(f"; did you mean {close!r}?" for close in get_close_matches(name, known, n=1))
            raise UsageError(f"there is no option {name!r}{hint}")
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        for declared in fields(self):
            if (value := getattr(self, declared.name)) is not None:
                setattr(self, declared.name, _checked(declared, value))

    def given(self, *names: str) -> list[str]:
        """Return those of the named options that differ from their defaults."""
        return [name for name in names if not self._has_default(name)]

    def _has_default(self, name: str) -> bool:
        value = getattr(self, name)
        default = self.__dataclass_fields__[name].default
        return type(value) is type(default) and value == default  # the types first: it may be an array

    def refuse(self, *names: str, because: str) -> None:
        """Raise if any of the named options was given. An option that cannot apply is never ignored."""
        for name in self.given(*names):
            raise UsageError(f"{flag(name)} does not apply {because}")

    def files(self) -> dict[str, str | os.PathLike[str]]:
        """Return the options that name a file, and not one of the words that they suggest."""
        paths = {}
        for declared in fields(self):
            value = getattr(self, declared.name)
            may_be_path = declared.type is Data and isinstance(value, str | os.PathLike)
            if may_be_path and value not in declared.metadata.get("suggest", ()):
                paths[declared.name] = value
        return paths

    def as_dict(self) -> dict[str, Any]:
        """Return the options that have a value, in a form that JSON can hold."""
        values = {declared.name: getattr(self, declared.name) for declared in fields(self)}
        return {name: _for_json(value) for name, value in values.items() if value is not None}


@dataclass(kw_only=True, eq=False, repr=False)
class ThreadOptions(Options):
    threads: int | None = option(
        None, "Threads to use. The result is the same at any count.", "Running", least=1, shown="usable CPUs"
    )

    @property
    def thread_count(self) -> int:
        return min(self.threads or usable_cpus(), MAX_THREADS)


@dataclass(kw_only=True, eq=False, repr=False)
class SeededOptions(ThreadOptions):
    seed: int = option(0, "Seed of every random choice.", "Running", least=0)


@dataclass(kw_only=True, eq=False, repr=False)
class RunOptions(SeededOptions):
    time_limit: float | None = option(
        None, "Stop after this long, and keep the best result so far.", "Running", above=0, metavar="SECONDS"
    )
