"""Stop where a reading would be a guess, and offer the options that settle it."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from mdscli.errors import DataError


class Choice(NamedTuple):
    options: Sequence[str]  # as words of a command line
    meaning: str


class UnclearInput(DataError):
    """An input fits several readings, or none."""

    cause: str = ""
    choices: Sequence[Choice] = ()

    def with_commands(self, command: Sequence[str]) -> str:
        """Return the message, with each choice added to the command that the user typed."""
        end = command.index("--") if "--" in command else len(command)  # no option may follow `--`
        lines = [f"{self.cause}\nRun one of these:"]
        for options, meaning in self.choices:
            lines += [f"  # {meaning}", f"  {shlex.join([*command[:end], *options, *command[end:]])}"]
        return "\n".join(lines)


def question(cause: str, choices: Sequence[Choice]) -> UnclearInput:
    """Return the error that gives a cause, and then lists the choices."""
    lines = [f"  {shlex.join(options)}  # {meaning}" for options, meaning in choices]
    error = UnclearInput("\n".join([cause, "Give one of these:", *lines]))
    error.cause = cause
    error.choices = choices
    return error
