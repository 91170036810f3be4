"""Notes, warnings and errors, as lines on stderr."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

from mdscli.errors import printable

log = logging.getLogger("mdscli")


def silence(stream: TextIO) -> None:
    """Send a stream that has failed to the null device, or the flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_to_stderr(text: str) -> None:
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:  # a full or closed log must not cost the fit
        silence(sys.stderr)


def say(message: str) -> None:
    """Print a message, whatever `--quiet` says."""
    print_to_stderr(printable(f"mdscli: {message}"))


def describe(summary: Mapping[str, Any], *names: str) -> str:
    """List those of the named figures that a summary has, as `name value, ...`."""
    values = {name: summary[name] for name in names if summary.get(name) is not None}
    return ", ".join(
        f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in values.items()
    )


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        say(prefix + record.getMessage())


@contextmanager
def showing_notes(quiet: bool) -> Iterator[None]:
    """Print what mdscli logs, or only its errors. Make other libraries' warnings printable too."""
    messages = _Messages()
    log.addHandler(messages)
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    format_warning = warnings.formatwarning
    warnings.formatwarning = lambda *warning: printable(format_warning(*warning))
    try:
        yield
    finally:
        warnings.formatwarning = format_warning
        log.removeHandler(messages)
