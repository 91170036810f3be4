"""Options are dataclass fields. Their types and limits are checked alike for Python and the command line."""

import math
import numbers
import os
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, Literal, Self, get_args, get_origin

from mdscli.errors import UsageError
from mdscli.native.resources import usable_cpus

Data = Any  # a path on the command line; from Python also an array or a result


def option(default: Any, help: str, group: str, **details: Any) -> Any:
    """A field. Details: `least`, `above` and `most` bound a number; `metavar` names the value; `shown`
    describes a default of None; `suggest` lists values to complete beside paths; `aliases` are
    further flags."""
    return field(default=default, metadata={"help": help, "group": group, **details})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def refuse_stdin_twice(*sources: Data) -> None:
    if sum(isinstance(each, str) and each == "-" for each in sources) > 1:
        raise UsageError("stdin can be read only once; give - for one file at most")


@cache
def _alternatives(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) in (None, Literal, list):
        return (annotation,)
    return get_args(annotation)


def _checked(name: str, value: Any, annotation: Any, limits: Any) -> Any:
    kind = _alternatives(annotation)[0]
    if get_origin(kind) is Literal:
        value = value.lower().replace("_", "-") if isinstance(value, str) else value
        if value not in get_args(kind):
            raise UsageError(f"{flag(name)} must be one of {', '.join(get_args(kind))}, not {value!r}")
    elif kind in (int, float):
        if not isinstance(value, numbers.Integral if kind is int else numbers.Real) or not math.isfinite(
            value
        ):
            raise UsageError(
                f"{flag(name)} must be a {'whole' if kind is int else 'finite'} number, not {value!r}"
            )
        value = kind(value)
        for limit, words, broken in (
            ("least", "at least", value < limits.get("least", -math.inf)),
            ("above", "above", value <= limits.get("above", -math.inf)),
            ("most", "at most", value > limits.get("most", math.inf)),
        ):
            if broken:
                raise UsageError(f"{flag(name)} must be {words} {limits[limit]}, not {value}")
    return value


@dataclass(kw_only=True)
class Options:
    @classmethod
    def parse(cls, keywords: dict[str, Any]) -> Self:
        """From a function's keywords. None stands for the default."""
        if unknown := keywords.keys() - {each.name for each in fields(cls)}:
            raise UsageError(f"there is no option {min(unknown)!r}")
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not None:
                setattr(self, each.name, _checked(each.name, value, each.type, each.metadata))

    def given(self, *names: str) -> list[str]:
        """Those of `names` that differ from their defaults."""
        defaults = {each.name: each.default for each in fields(self) if each.default is not MISSING}
        values = {name: getattr(self, name) for name in names}
        return [
            name
            for name, value in values.items()
            if type(value) is not type(defaults[name]) or value != defaults[name]
        ]

    def refuse(self, *names: str, because: str) -> None:
        """An option that cannot apply is an error, never ignored."""
        for name in self.given(*names):
            raise UsageError(f"{flag(name)} does not apply {because}")

    def files(self) -> dict[str, Any]:
        """The options that name a file, and not one of the words that they suggest."""
        values = {each: getattr(self, each.name) for each in fields(self) if each.type is Data}
        return {
            each.name: value
            for each, value in values.items()
            if isinstance(value, str | os.PathLike) and value not in each.metadata.get("suggest", ())
        }

    def as_dict(self) -> dict[str, Any]:
        """The options that have a value, fit for JSON."""

        def plain(value: Any) -> Any:
            if isinstance(value, list | tuple) and all(isinstance(item, str | int | float) for item in value):
                return list(value)
            if isinstance(value, os.PathLike):
                return os.fspath(value)
            value = getattr(value, "path", value)  # a file that was opened for a worker
            return value if isinstance(value, str | int | float) else f"<{type(value).__name__}>"

        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: plain(value) for name, value in values.items() if value is not None}


@dataclass(kw_only=True)
class ThreadOptions(Options):
    threads: int | None = option(
        None, "Threads to use. The result is the same at any count.", "Running", least=1, shown="usable CPUs"
    )

    @property
    def thread_count(self) -> int:
        return min(self.threads or usable_cpus(), 256)


@dataclass(kw_only=True)
class SeededOptions(ThreadOptions):
    seed: int = option(0, "Seed of every random choice.", "Running", least=0)


@dataclass(kw_only=True)
class RunOptions(SeededOptions):
    time_limit: float | None = option(
        None, "Stop after this long, and keep the best result so far.", "Running", above=0, metavar="SECONDS"
    )
