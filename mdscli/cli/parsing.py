"""Turn declared parameters into click's commands, which read the command line."""

from collections.abc import Callable
from typing import Any

import click

import mdscli
from mdscli.cli.declare import Parameter, parameters_of
from mdscli.cli.help import HELP, HELP_ALL, VERSION, Page, is_long, write_help

SETTINGS = {"help_option_names": [], "max_content_width": 110}  # the help flags are declared like any other


class _Value(click.ParamType):
    """Converts the text of one value. The classes of options check its limits."""

    name = "value"

    def __init__(self, declared: Parameter) -> None:
        self.declared = declared

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        kind = self.declared.kind
        if choices := self.declared.choices:
            choice = value.lower().replace("_", "-")
            if choice not in choices:
                self.fail(f"{value!r} is not one of {', '.join(choices)}.", param, ctx)
            return choice
        try:
            return kind(value)
        except ValueError:
            self.fail(f"{value!r} is not {'a whole number' if kind is int else 'a number'}.", param, ctx)

    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None = None) -> str | None:
        return f"Choose from {', '.join(self.declared.choices)}." if self.declared.choices else None


def _for_click(declared: Parameter) -> click.Parameter:
    if declared.is_argument:
        count = -1 if declared.repeats else 1
        return click.Argument(
            [declared.keyword],
            declared.required,
            type=_Value(declared),
            nargs=count,
            metavar=declared.metavar,
        )
    first, *aliases = declared.flags
    names = [declared.keyword, f"{first}/{declared.negation}" if declared.negation else first, *aliases]
    if declared.is_switch:
        return click.Option(names, is_flag=True)
    return click.Option(names, type=_Value(declared), multiple=declared.repeats)


def _printing(declared: Parameter, text: Callable[[click.Context], str]) -> click.Option:
    """Return a switch that prints something and ends the run, whatever else was typed."""

    def show(context: click.Context, _: click.Parameter, wanted: bool) -> None:
        if wanted:
            click.echo(text(context))
            context.exit()

    return click.Option(declared.flags, is_flag=True, is_eager=True, expose_value=False, callback=show)


def _help_text(context: click.Context, page: Page, in_full: bool) -> str:
    formatter = context.make_formatter()
    write_help(page, formatter, in_full)
    return formatter.getvalue().rstrip("\n")


class Command(click.Command):
    """A function of mdscli/cli/commands/, with its page of help."""

    def __init__(self, function: Callable[..., None], examples: str) -> None:
        self.function = function
        self.parameters = parameters_of(function)
        params = [_for_click(declared) for declared in self.parameters]
        params.append(_printing(HELP, lambda context: _help_text(context, self.page, in_full=False)))
        helps = [HELP]
        if is_long(self.parameters):
            params.append(_printing(HELP_ALL, lambda context: _help_text(context, self.page, in_full=True)))
            helps.append(HELP_ALL)
        self.page = Page(
            f"mdscli {function.__name__}", function.__doc__ or "", examples, self.parameters + helps
        )
        super().__init__(function.__name__, SETTINGS, params=params, epilog=examples)

    def invoke(self, ctx: click.Context) -> None:
        def value(declared: Parameter) -> object:
            given = ctx.params[declared.keyword]
            if ctx.get_parameter_source(declared.keyword) is not click.core.ParameterSource.COMMANDLINE:
                return declared.default
            return (list(given) or declared.default) if declared.repeats else given

        self.function(**{declared.keyword: value(declared) for declared in self.parameters})


class Root(click.Group):
    """`mdscli` itself, which hands the command line on to one of its commands."""

    def __init__(self, purpose: str, examples: str, commands: list[Command]) -> None:
        self.page = Page("mdscli", purpose, examples, [VERSION, HELP], [command.page for command in commands])
        params: list[click.Parameter] = [
            _printing(VERSION, lambda _: f"mdscli {mdscli.__version__}"),
            _printing(HELP, lambda context: _help_text(context, self.page, in_full=True)),
        ]
        super().__init__("mdscli", commands, context_settings=SETTINGS, params=params, epilog=examples)
