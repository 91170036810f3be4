"""The signals that ask a command to stop, and what it then says and saves."""

import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from mdscli.cli.messages import say, showing_notes
from mdscli.cli.progress import Progress
from mdscli.cli.watchdog import watchdog
from mdscli.errors import Stopped
from mdscli.files.targets import discard_drafts

ECHO = 1.0  # signals this close are one request: `timeout` sends to the process, and again to its group
READING_GRACE = 1.5  # past the time limit, for an input that is nearly read
TOO_LATE = "the time limit passed before there was a result to save; raise --time-limit"
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
current: ContextVar["Console"] = ContextVar("console")


class Console(Progress):
    def __init__(self, quiet: bool) -> None:
        super().__init__(quiet)
        self.signal = 0
        self.loss = "stopped before there was a result to save"
        self._signalled_at = -math.inf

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

    @contextmanager
    def saving(self) -> Iterator[None]:
        """One result of a batch, for which a signal waits."""
        self.expect_result()
        try:
            yield
        finally:
            self._has_result = bool(self.signal)  # then the batch is about to end by itself

    def expect_no_more(self, loss: str) -> None:
        """The results are saved, and a signal need not wait for what follows."""
        self._has_result, self.loss = False, loss
        if self.signal:
            raise Stopped


def _report_unraisable(event: Any) -> None:
    if not isinstance(event.exc_value, Stopped):
        sys.__unraisablehook__(event)


@contextmanager
def running(quiet: bool) -> Iterator[Console]:
    """The span of one command. After a signal it exits with 128 + its number, once the body has saved."""
    console = Console(quiet)
    own = {**dict.fromkeys(STOP_SIGNALS, console.on_signal), signal.SIGALRM: console.on_alarm}
    handlers = {number: signal.signal(number, handler) for number, handler in own.items()}
    hook, sys.unraisablehook = sys.unraisablehook, _report_unraisable
    current.set(console)
    try:
        with showing_notes(quiet), watchdog(own, console.abandon):
            yield console
    except (Stopped, ImportError, RuntimeError) as error:  # an interrupted import fails in its own way
        if not (isinstance(error, Stopped) or console.signal):
            raise
        sys.exit(console.report_loss(console.signal or signal.SIGALRM))
    finally:
        console.end_progress()
        sys.unraisablehook = hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if console.signal:
        sys.exit(128 + console.signal)
