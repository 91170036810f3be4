"""Lines on stderr."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

log = logging.getLogger("mdscli")


def printable(text: str) -> str:
    """Users' labels and file names must not reach a terminal as control codes."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)


def silence(stream: TextIO) -> None:
    """For a stream that has failed, or the flush at exit fails again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(message: str) -> None:
    try:
        print(printable(f"mdscli: {message}"), file=sys.stderr, flush=True)
    except OSError:  # a full or closed log must not cost the fit
        silence(sys.stderr)


def describe(summary: dict[str, Any], *names: str) -> str:
    """The named figures that a summary has, as `name value, ...`."""
    values = {name: summary[name] for name in names if summary.get(name) is not None}
    return ", ".join(
        f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in values.items()
    )


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno == logging.WARNING else "") + record.getMessage())


@contextmanager
def showing_notes(quiet: bool) -> Iterator[None]:
    log.addHandler(messages := _Messages())
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(messages)
