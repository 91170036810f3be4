"""The signals that ask a command to stop, and what it then says and saves."""

import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

from mdscli.cli.messages import say, showing_notes
from mdscli.cli.progress import Progress
from mdscli.cli.watchdog import watchdog
from mdscli.errors import Stopped
from mdscli.files.targets import discard_drafts
from mdscli.workers.observers import BatchObserver

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
# Signals this close are one request: `timeout` sends to the process, and again to its group.
ECHO_SECONDS = 1.0
READING_GRACE = 1.5  # seconds past the time limit, for an input that is nearly read
MAX_TIMER_SECONDS = 1e8  # the longest that `setitimer` takes on every system
TOO_LATE = "the time limit passed before there was a result to save; raise --time-limit"

Handler = Callable[[int, FrameType | None], None]
current: ContextVar["Console"] = ContextVar("console")


class Console(Progress, BatchObserver):
    """The observer of a command. It turns signals into requests to stop."""

    def __init__(self, quiet: bool) -> None:
        super().__init__(quiet)
        self.signal = 0  # the one that asked for a stop, if any
        self.loss = "stopped before there was a result to save"  # what to say if the work is cut short now
        self._signalled_at = -math.inf

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() <= self._signalled_at + ECHO_SECONDS:
            return
        if number == signal.SIGHUP and self.signal:
            return  # closing the terminal of a run that is saving does not ask it to give up
        self.signal = number
        self._signalled_at = time.monotonic()
        if self.has_result:
            self.loss = "stopped by a second signal, before the result was saved"
        self.interrupt()

    def on_alarm(self, number: int, frame: FrameType | None) -> None:
        raise Stopped

    def report_loss(self, number: int) -> int:
        """Say what a stop has cost, and return the exit status. SIGALRM stands for the time limit."""
        self.end_progress()
        if number == signal.SIGALRM:
            say(TOO_LATE)
            return 1
        say(self.loss)
        return 128 + number

    def abandon(self, number: int) -> None:
        """End the process at once, unless that would lose a result."""
        if not (self.has_result or self.has_unsaved_results):
            discard_drafts()
            os._exit(self.report_loss(number))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Let the time limit end a read, which asks no observer and may wait for a pipe for ever."""
        seconds_left = max(self.seconds_left, 0)
        if seconds_left < MAX_TIMER_SECONDS:
            signal.setitimer(signal.ITIMER_REAL, seconds_left + READING_GRACE)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Make a signal wait while one result of a batch is saved."""
        self.expect_result()
        try:
            yield
        finally:
            if not self.signal:  # after a signal, the batch is about to end by itself
                self.expect_no_result()

    def expect_no_more(self, loss: str) -> None:
        """Note that the results are saved, so that a signal need not wait for what follows."""
        self.expect_no_result()
        self.loss = loss
        if self.signal:
            raise Stopped


@contextmanager
def running(quiet: bool) -> Iterator[Console]:
    """Span one command. After a signal, exit with 128 plus its number once the body has saved its result."""
    console = Console(quiet)
    handlers: dict[int, Handler] = dict.fromkeys(STOP_SIGNALS, console.on_signal)
    handlers[signal.SIGALRM] = console.on_alarm
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # as under nohup
        del handlers[signal.SIGHUP]
    current.set(console)
    with _handling(handlers):
        try:
            with showing_notes(quiet), watchdog(handlers, console.abandon):
                yield console
        except (Stopped, ImportError, RuntimeError) as error:  # an interrupted import fails in its own way
            if not (isinstance(error, Stopped) or console.signal):
                raise
            sys.exit(console.report_loss(console.signal or signal.SIGALRM))
        finally:
            console.end_progress()
    if console.signal:
        sys.exit(128 + console.signal)


@contextmanager
def _handling(handlers: dict[int, Handler]) -> Iterator[None]:
    earlier_handlers = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    earlier_hook = sys.unraisablehook
    sys.unraisablehook = _report_unraisable
    try:
        yield
    finally:
        sys.unraisablehook = earlier_hook
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)


def _report_unraisable(event: "sys.UnraisableHookArgs") -> None:
    """Keep quiet about a stop that a finalizer swallowed. The watchdog acts on it."""
    if not isinstance(event.exc_value, Stopped):
        sys.__unraisablehook__(event)
