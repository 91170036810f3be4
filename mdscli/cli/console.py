"""Everything on stderr, and the signals that ask a run to stop."""

import logging
import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

from mdscli.cli.watchdog import watchdog
from mdscli.errors import Stopped
from mdscli.files.targets import discard_drafts
from mdscli.observer import Observer

log = logging.getLogger("mdscli")
BAR_DELAY = 0.25  # seconds: quicker runs show no bar, and do not pay for importing it
LOG_INTERVAL = 30.0
ECHO = 1.0  # signals this close are one request: `timeout` sends to the process, and again to its group
READING_GRACE = 1.5  # past the time limit, for an input that is nearly read
TOO_LATE = "the time limit passed before there was a result to save; raise --time-limit"
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
current: ContextVar["Console"] = ContextVar("console")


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


class Console(Observer):
    """A progress bar on a terminal; in a batch log, a plain line now and then."""

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet
        self.signal = 0
        self.loss = "stopped before there was a result to save"
        self._signalled_at = -math.inf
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
        if time.monotonic() > self._signalled_at + ECHO:
            self.signal, self._signalled_at = number, time.monotonic()
            if self._has_result:
                self.loss = "stopped by a second signal, before the result was saved"
            self.interrupt()

    def on_alarm(self, number: int, frame: Any) -> None:
        raise Stopped

    def report_loss(self, number: int) -> int:
        """Say what a stop has cost, and return the exit status. SIGALRM stands for the time limit."""
        self.end_progress()
        say(TOO_LATE if number == signal.SIGALRM else self.loss)
        return 1 if number == signal.SIGALRM else 128 + number

    def abandon(self, number: int) -> None:
        """End the process, unless that would lose something."""
        if not (self._has_result or self.has_finished_tasks):
            discard_drafts()
            os._exit(self.report_loss(number))

    @contextmanager
    def reading(self) -> Iterator[None]:
        if (left := max(self._deadline - time.monotonic(), 0)) < 1e8:
            signal.setitimer(signal.ITIMER_REAL, left + READING_GRACE)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def expect_no_more(self, loss: str) -> None:
        """The results are saved, and a signal need not wait for what follows."""
        self._has_result, self.loss = False, loss
        if self.signal:
            raise Stopped


def _report_unraisable(event: Any) -> None:
    if not isinstance(event.exc_value, Stopped):
        sys.__unraisablehook__(event)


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
    own = {**dict.fromkeys(STOP_SIGNALS, console.on_signal), signal.SIGALRM: console.on_alarm}
    handlers = {number: signal.signal(number, handler) for number, handler in own.items()}
    hook, sys.unraisablehook = sys.unraisablehook, _report_unraisable
    current.set(console)
    try:
        with watchdog(own, console.abandon):
            yield console
    except (Stopped, ImportError, RuntimeError) as error:  # an interrupted import fails in its own way
        if not (isinstance(error, Stopped) or console.signal):
            raise
        sys.exit(console.report_loss(console.signal or signal.SIGALRM))
    finally:
        console.end_progress()
        log.removeHandler(messages)
        sys.unraisablehook = hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if console.signal:
        sys.exit(128 + console.signal)
