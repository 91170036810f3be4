"""Progress and stopping. Python owns every long loop, and talks to an observer between kernel calls.

Work meets a stop request in one of three ways. A loop that always has a result asks `should_stop`, and
returns what it has. Work that is of no use unfinished calls `check` or `raise_if_stopped`, and its caller
catches `Unfinished` to save something rougher. Work that must be finished runs under `uninterruptible`.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mdscli.errors import Stopped, Unfinished


class Observer:
    """Watches a run, and may ask it to stop. Override `progress` to follow along."""

    def __init__(self) -> None:
        self._reason: str | None = None
        self._deadline = math.inf
        self._has_result = False
        self._is_shielded = False

    def progress(self, stage: str, done: int, total: int) -> None:
        """Receive news of `stage`, about once a second or more often while it runs."""

    def interrupt(self) -> None:
        """Let the run hand over its best result, or raise `Stopped` if it has none or was asked before."""
        is_repeated = self._reason is not None
        self._reason = "interrupted"
        if is_repeated or not self._has_result:
            self._has_result = False
            raise Stopped

    @property
    def stop_reason(self) -> str | None:
        """The termination to report if the run has been asked to end: `interrupted` or `time_limit`."""
        return self._reason or ("time_limit" if self.seconds_left < 0 else None)

    @property
    def seconds_left(self) -> float:
        """The time until the limit, which is infinite if there is none."""
        return self._deadline - time.monotonic()

    def should_stop(self) -> bool:
        """Tell whether the work in hand should end now."""
        return not self._is_shielded and self.stop_reason is not None

    def raise_if_stopped(self) -> None:
        """Raise `Unfinished` if the work in hand should end now."""
        if self.should_stop():
            raise Unfinished

    def check(self, stage: str, done: int, total: int) -> None:
        """Report progress, and then raise `Unfinished` if the work in hand should end now."""
        self.progress(stage, done, total)
        self.raise_if_stopped()

    @contextmanager
    def uninterruptible(self, when: bool = True) -> Iterator[None]:
        """Finish the work inside even after a stop request, because it is brief or cannot be left out."""
        outer = self._is_shielded
        self._is_shielded = outer or when
        try:
            yield
        finally:
            self._is_shielded = outer

    @property
    def has_result(self) -> bool:
        """Whether the run has something to hand over, so that an interruption should wait for it."""
        return self._has_result

    def expect_result(self) -> None:
        """Promise to poll `should_stop` from here on, and to return the best result so far."""
        self._has_result = True

    def expect_no_result(self) -> None:
        """Take that promise back, once the result is saved."""
        self._has_result = False

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Mark the readers, which poll nothing though a pipe may never end. A subclass may stop them."""
        yield

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        """Ask the work inside to stop after so long."""
        outer = self._deadline
        if seconds is not None:
            self._deadline = min(outer, time.monotonic() + seconds)
        try:
            yield
        finally:
            self._deadline = outer
