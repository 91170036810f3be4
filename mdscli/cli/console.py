"""Everything on stderr, and the signals that ask a run to stop."""

import logging
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mdscli.errors import Stopped
from mdscli.observer import Observer

log = logging.getLogger("mdscli")
BAR_DELAY = 0.25  # seconds: quicker runs show no bar, and do not pay for importing it
LOG_INTERVAL = 30.0


def printable(text: str) -> str:
    """Users' labels and file names must not reach a terminal as control codes."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)


def say(message: str) -> None:
    print(printable(f"mdscli: {message}"), file=sys.stderr, flush=True)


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


class Console(Observer):
    """A progress bar on a terminal; in a batch log, a plain line now and then."""

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet
        self.signal = 0
        self._on_terminal = sys.stderr.isatty()
        self._next_report = time.monotonic() + (BAR_DELAY if self._on_terminal else LOG_INTERVAL)
        self._bar: Any = None

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.quiet or time.monotonic() < self._next_report:
            return
        self._next_report = time.monotonic() + (0.1 if self._on_terminal else LOG_INTERVAL)
        if not self._on_terminal:
            say(f"{stage}: {done} of {total}")
            return
        if self._bar is None:
            self._bar = _start_bar()
        self._bar.update(
            self._bar.task_ids[0], description=printable(stage), completed=done, total=total, refresh=True
        )

    def end_progress(self) -> None:
        """Call before writing results, which may go to the same terminal."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def on_signal(self, number: int, frame: Any) -> None:
        self.signal = number
        self.interrupt()


def _start_bar() -> Any:
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar


@contextmanager
def running(quiet: bool) -> Iterator[Console]:
    """The span of one command. After a signal it exits with 128 + its number, once the body has saved."""
    console, messages = Console(quiet), _Messages()
    log.addHandler(messages)
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    handlers = {
        number: signal.signal(number, console.on_signal) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield console
    except Stopped:
        say("stopped before there was a result to save")
        sys.exit(128 + console.signal if console.signal else 1)
    finally:
        console.end_progress()
        log.removeHandler(messages)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if console.signal:
        sys.exit(128 + console.signal)
