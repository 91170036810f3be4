"""What a command says about itself. `--help`, the man pages and the completions all start from a `Page`."""

import inspect
import os
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import click

from mdscli.cli.declare import ARGUMENTS, Parameter

# These follow a command's own groups.
LATER_GROUPS = ["Features", "Constraints", "Output", "Tuning", "Model", "Input", "Running", "Workers"]
SPECIAL_GROUPS = {"Tuning", "Model", "Input", "Workers"}  # most runs need none of these
MAX_LISTED = 30  # with more parameters than this, `--help` only names those of the special groups
TERM_WIDTH = 22
PLACEHOLDERS = {int: "N", float: "X"}

HELP = Parameter(help="Show this message and exit.", group="Running", flags=("-h", "--help"), kind=bool)
HELP_ALL = Parameter(
    help="Explain every option, and exit.", group="Running", flags=("--help-all",), kind=bool
)
VERSION = Parameter(help="Show the version and exit.", group="Running", flags=("--version",), kind=bool)


class Page(NamedTuple):
    """All that there is to say about one command, or about mdscli itself."""

    command: str  # as it is typed
    docstring: str
    examples: str
    parameters: Sequence[Parameter]
    subcommands: Sequence["Page"] = ()

    @property
    def name(self) -> str:
        return self.command.split()[-1]

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.docstring).partition("\n\n")[0]

    @property
    def notes(self) -> str:
        """Any text after the summary. It keeps its lines."""
        return inspect.cleandoc(self.docstring).partition("\n\n")[2]

    @property
    def arguments(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.is_argument]

    @property
    def options(self) -> list[Parameter]:
        return [
            parameter for group in self.groups.values() for parameter in group if not parameter.is_argument
        ]

    @property
    def synopsis(self) -> str:
        """What follows the command's name."""
        if self.subcommands:
            return "COMMAND [ARGUMENTS] [OPTIONS]"
        return " ".join([*map(term, self.arguments), "[OPTIONS]"])

    @property
    def groups(self) -> dict[str, list[Parameter]]:
        """The arguments, then the options by purpose."""
        if self.subcommands:
            return {"Options": list(self.parameters)}
        titles = dict.fromkeys(parameter.group for parameter in self.parameters)
        own = [title for title in titles if title not in LATER_GROUPS]
        order = dict.fromkeys([ARGUMENTS, *own, *LATER_GROUPS])
        return {
            title: [parameter for parameter in self.parameters if parameter.group == title]
            for title in order
            if title in titles
        }


def is_long(parameters: Sequence[Parameter]) -> bool:
    return len(parameters) > MAX_LISTED


def placeholder(parameter: Parameter) -> str:
    """Return what stands for a parameter's value: a name or its choices, and nothing for a switch."""
    if parameter.is_switch:
        return ""
    return parameter.metavar or "|".join(parameter.choices) or PLACEHOLDERS.get(parameter.kind, "TEXT")


def term(parameter: Parameter) -> str:
    if parameter.is_argument:
        return placeholder(parameter) if parameter.required else f"[{placeholder(parameter)}]"
    return f"{', '.join(parameter.spellings)} {placeholder(parameter)}".strip()


def description(parameter: Parameter) -> str:
    default = _default(parameter)
    return f"{parameter.help} Default: {default}." if default else parameter.help


def _default(parameter: Parameter) -> str:
    if parameter.shown:
        return parameter.shown
    if parameter.is_switch:
        return parameter.flags[0] if parameter.default else ""
    if isinstance(parameter.default, float):
        return f"{parameter.default:g}"
    return "" if parameter.default is None else str(parameter.default)


def write_help(page: Page, formatter: click.HelpFormatter, in_full: bool) -> None:
    """Write a page for a terminal. Unless it is `in_full`, a long one only names its special options."""

    def heading(title: str) -> str:
        return title if os.environ.get("NO_COLOR") else click.style(title, bold=True)

    def write_list(title: str, rows: list[tuple[str, str]]) -> None:
        with formatter.section(heading(title)):
            formatter.write_dl([(name.ljust(TERM_WIDTH), text) for name, text in rows], col_max=TERM_WIDTH)

    def write_lines(title: str, text: str) -> None:
        with formatter.section(heading(title)):
            formatter.write(textwrap.indent(text, "  ") + "\n")

    formatter.write_usage(page.command, page.synopsis, f"{heading('Usage')}: ")
    formatter.write_paragraph()
    formatter.write_text(page.summary)
    if page.subcommands:
        write_list("Commands", [(command.name, command.summary) for command in page.subcommands])
    special = _special_groups(page) if HELP_ALL in page.parameters and not in_full else set()
    folded: dict[str, list[Parameter]] = {}
    for title, parameters in page.groups.items():
        if (family := title.partition(":")[0]) in special:
            folded.setdefault(family, []).extend(parameters)
        else:
            write_list(title, [(term(parameter), description(parameter)) for parameter in parameters])
    if folded:
        with formatter.section(heading("More options, which --help-all explains")):
            for family, parameters in folded.items():
                formatter.write(_flag_list(family, parameters, formatter.width))
    if page.notes:
        write_lines("Notes", page.notes)
    write_lines("Examples", page.examples)


def _special_groups(page: Page) -> set[str]:
    """A picture's options are special too, for a command that draws only if it is given --plot."""
    draws_aside = any("--plot" in parameter.flags for parameter in page.parameters)
    return SPECIAL_GROUPS | {"Picture"} if draws_aside else SPECIAL_GROUPS


def _flag_list(title: str, parameters: list[Parameter], width: int) -> str:
    label = f"  {title}:".ljust(len("  Workers:  "))
    flags = " ".join(flag for parameter in parameters for flag in parameter.spellings)
    indent = " " * len(label)
    lines = textwrap.fill(
        flags, width, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False
    )
    return lines + "\n"
