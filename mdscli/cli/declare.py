"""Turn option dataclasses into typer parameters, so that each option is declared once."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from mdscli.options.base import Data, Options, flag


def file_option(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help, metavar="FILE", rich_help_panel="Output")


Output = Annotated[
    Path | None,
    file_option("-o", "--output", help="Where to write: .csv, .tsv, .h5, .npy or .dot. Default: stdout."),
]
TableOutput = Annotated[
    Path | None, file_option("-o", "--output", help="Where to write: .csv, .tsv or .h5. Default: stdout.")
]
Diagnostics = Annotated[Path | None, file_option("--diagnostics", help="Write diagnostics as CSV or HDF5.")]
SummaryFile = Annotated[Path | None, file_option("--summary", help="Write the run's figures as JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors.", rich_help_panel="Running")]


def _parameter(field: Field[Any]) -> inspect.Parameter:
    about = field.metadata
    name = flag(field.name)
    suggested = about.get("suggest")
    declared = typer.Option(
        f"{name}/--no-{name[2:]}" if field.type == bool | None or field.default is True else name,
        *about.get("aliases", ()),
        help=about["help"],
        rich_help_panel=about["group"],
        metavar=about.get("metavar"),
        show_default=about.get("shown", True),
        autocompletion=(lambda: suggested) if suggested else None,
        case_sensitive=False,
    )
    kind = str | None if field.type is Data else field.type
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind, declared],
    )


def with_options(*groups: type[Options]) -> Callable[[Any], Any]:
    """Give a command's `**options` one command-line option for each field of `groups`."""

    def declare(command: Any) -> Any:
        own = [
            each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD
        ]
        added = {field.name: _parameter(field) for group in groups for field in fields(group)}
        parameters = sorted([*own, *added.values()], key=lambda each: each.name == "quiet")
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return declare
