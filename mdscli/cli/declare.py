"""How a command declares its parameters: by annotating its own, and by naming groups of options."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from mdscli.options.base import Data, Options, flag, value_type

Function = TypeVar("Function", bound=Callable[..., None])
ARGUMENTS = "Arguments"  # the group of the parameters that have no flag


class Parameter(NamedTuple):
    """An argument or an option of a command. Parsing, help, man pages and completions all start from it."""

    help: str
    group: str  # its heading in the help
    keyword: str = ""
    flags: tuple[str, ...] = ()  # none for an argument
    negation: str = ""  # the flag that turns a switch off
    kind: Any = str  # the type of one value: str, int, float, bool, Path or a Literal
    repeats: bool = False
    required: bool = False
    default: object = None
    shown: str = ""  # describes a default of None
    metavar: str = ""
    suggestions: Sequence[str] = ()  # the values that a shell completes beside paths

    @property
    def is_argument(self) -> bool:
        return self.group == ARGUMENTS

    @property
    def is_switch(self) -> bool:
        return self.kind is bool

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    @property
    def spellings(self) -> list[str]:
        """Every flag, the short ones first and the negation last."""
        flags = sorted(self.flags, key=lambda name: name.startswith("--"))
        return [*flags, self.negation] if self.negation else flags


def argument(*, metavar: str, help: str) -> Parameter:
    """Declare a positional argument, for use in `Annotated`."""
    return Parameter(help=help, group=ARGUMENTS, metavar=metavar)


def output_option(*flags: str, help: str, metavar: str = "", shown: str = "") -> Parameter:
    """Declare an option that only the command has, for use in `Annotated`. Its name gives the usual flag."""
    return Parameter(help=help, group="Output", flags=flags, metavar=metavar, shown=shown)


def file_option(*flags: str, help: str) -> Parameter:
    return output_option(*flags, help=help, metavar="FILE")


Output = Annotated[
    Path | None,
    file_option(
        "-o",
        "--output",
        help="Where to write: .csv, .tsv, .h5, .npy, .dot, .graphml, .gexf, .json or .cyjs. Default: stdout.",
    ),
]
TableOutput = Annotated[
    Path | None, file_option("-o", "--output", help="Where to write: .csv, .tsv or .h5. Default: stdout.")
]
Diagnostics = Annotated[Path | None, file_option("--diagnostics", help="Write diagnostics as CSV or HDF5.")]
SummaryFile = Annotated[Path | None, file_option("--summary", help="Write the run's figures as JSON.")]
Quiet = Annotated[bool, Parameter(help="Print only errors.", group="Running", flags=("--quiet", "-q"))]


def _from_annotation(own: inspect.Parameter) -> Parameter:
    annotation, declared = get_args(own.annotation)
    kind = value_type(annotation)
    repeats = get_origin(kind) is list
    required = own.default is own.empty
    return declared._replace(
        keyword=own.name,
        flags=() if declared.is_argument else declared.flags or (flag(own.name),),
        kind=get_args(kind)[0] if repeats else kind,
        repeats=repeats,
        required=required,
        default=None if required else own.default,
    )


def _from_field(field: Field[Any]) -> Parameter:
    details = field.metadata
    can_be_turned_off = field.type == bool | None or field.default is True
    return Parameter(
        help=details["help"],
        group=details["group"],
        keyword=field.name,
        flags=(flag(field.name), *details.get("aliases", ())),
        negation=flag(f"no_{field.name}") if can_be_turned_off else "",
        kind=str if field.type is Data else value_type(field.type),
        default=field.default,
        shown=details.get("shown", ""),
        metavar=details.get("metavar", ""),
        suggestions=details.get("suggest", ()),
    )


_fields_of: dict[Callable[..., None], list[Field[Any]]] = {}  # by command


def with_options(*groups: type[Options], omit: Sequence[str] = ()) -> Callable[[Function], Function]:
    """Give a command's `**options` one command-line option for each field of `groups`, but for `omit`."""

    def declare(command: Function) -> Function:
        by_name = {field.name: field for group in groups for field in fields(group)}
        _fields_of[command] = [field for name, field in by_name.items() if name not in omit]
        return command

    return declare


def parameters_of(command: Callable[..., None]) -> list[Parameter]:
    """Return a command's own parameters, then those of its groups, and `--quiet` last."""
    signature = inspect.signature(command).parameters.values()
    own = [_from_annotation(given) for given in signature if given.kind is not given.VAR_KEYWORD]
    shared = [_from_field(field) for field in _fields_of.get(command, [])]
    return sorted(own + shared, key=lambda parameter: parameter.keyword == "quiet")
