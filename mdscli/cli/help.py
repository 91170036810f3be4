"""What a command says about itself. `--help`, the man pages and the completions all start from `sections`."""

import inspect
import os
from dataclasses import dataclass
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from mdscli.cli.values import plainly_converted

LATER_GROUPS = ["Output", "Tuning", "Model", "Input", "Running", "Workers"]  # after a command's own
NUMBERS = {int: "N", float: "X"}


@dataclass
class Entry:
    """An option or an argument."""

    names: list[str]  # none for an argument
    value: str  # its placeholder or its choices; empty for a switch
    text: str
    default: str
    words: list[str]  # the values to complete

    @property
    def term(self) -> str:
        return f"{', '.join(self.names)} {self.value}".strip()

    @property
    def description(self) -> str:
        return f"{self.text} Default: {self.default}." if self.default else self.text


def _entry(parameter: Any, context: Any) -> Entry:
    kind, text = parameter.type_descriptor, parameter.help or ""
    choices = list(kind.choices or ())
    value = parameter.metavar or "|".join(choices) or NUMBERS.get(kind.item_type, "TEXT")
    if isinstance(parameter, TyperArgument):
        return Entry([], value if parameter.required else f"[{value}]", text, "", choices)
    names = sorted(parameter.opts, key=lambda name: name.startswith("--")) + parameter.secondary_opts
    if isinstance(parameter.show_default, str):
        default = parameter.show_default
    elif parameter.is_flag:
        default = names[0] if parameter.default else ""
    elif isinstance(parameter.default, float):
        default = f"{parameter.default:g}"
    else:
        default = "" if parameter.default is None else str(parameter.default)
    if parameter.is_flag:
        return Entry(names, "", text, default, [])
    words = [each.value for each in parameter.shell_complete(context, "") if each.type == "plain"]
    return Entry(names, value, text, default, words)


def sections(context: Any) -> dict[str, list[Entry]]:
    """A command's arguments, then its options by purpose."""
    found: dict[str, list[Entry]] = {"Arguments": []}
    for parameter in context.command.get_params(context):
        entry = _entry(parameter, context)
        group = parameter.rich_help_panel or ("Running" if context.parent else "Options")
        found.setdefault(group if entry.names else "Arguments", []).append(entry)
    order = sorted(found, key=lambda title: LATER_GROUPS.index(title) if title in LATER_GROUPS else -1)
    return {title: found[title] for title in order if found[title]}


def subcommands(context: Any) -> dict[str, Any]:
    return getattr(context.command, "commands", {})


def synopsis(context: Any) -> str:
    """What follows the command's name."""
    if subcommands(context):
        return "COMMAND [ARGUMENTS] [OPTIONS]"
    return " ".join([*(entry.value for entry in sections(context).get("Arguments", [])), "[OPTIONS]"])


def purpose(command: Any) -> tuple[str, str]:
    """A command's one-line summary, and any further text, which keeps its lines."""
    summary, _, details = inspect.cleandoc(command.help).partition("\n\n")
    return summary, details


def _write_help(context: Any, formatter: Any) -> None:
    def heading(title: str) -> str:
        return title if os.environ.get("NO_COLOR") else typer.style(title, bold=True)

    def write_lines(title: str, text: str) -> None:
        with formatter.section(heading(title)):
            formatter.write("".join(f"  {line}\n" for line in text.splitlines()))

    summary, details = purpose(context.command)
    formatter.write_usage(context.command_path, synopsis(context), f"{heading('Usage')}: ")
    formatter.write_paragraph()
    formatter.write_text(summary)
    lists = {"Commands": [(name, purpose(each)[0]) for name, each in subcommands(context).items()]}
    for title, entries in sections(context).items():
        lists[title] = [(entry.term, entry.description) for entry in entries]
    for title, rows in lists.items():
        if rows:
            with formatter.section(heading(title)):
                formatter.write_dl([(term.ljust(22), text) for term, text in rows], col_max=22)
    if details:
        write_lines("Notes", details)
    write_lines("Examples", context.command.epilog)


class _Plain:
    def format_help(self, ctx: Any, formatter: Any) -> None:
        """typer's own page gives choices and Python types a column, which leaves little room for the text."""
        _write_help(ctx, formatter)

    def get_params(self, ctx: Any) -> list[Any]:
        return plainly_converted(super().get_params(ctx))  # type: ignore[misc]


class Command(_Plain, TyperCommand): ...


class Group(_Plain, TyperGroup): ...
