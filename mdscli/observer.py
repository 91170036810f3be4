"""Progress and stopping. Python owns every long loop, and tells an observer between kernel calls."""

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
        self.has_finished_tasks = False  # of a batch, whose results outlive a `Stopped`

    def progress(self, stage: str, done: int, total: int) -> None:
        """Called about once a second or more often while `stage` runs."""

    @property
    def stop_reason(self) -> str | None:
        """The termination to report if the run should end now: `interrupted` or `time_limit`."""
        return self._reason or ("time_limit" if time.monotonic() > self._deadline else None)

    def interrupt(self) -> None:
        """For signal handlers: let the run hand over its best result, or raise `Stopped` if it has none."""
        repeated, self._reason = self._reason, "interrupted"
        if repeated or not self._has_result:
            self._has_result = False
            raise Stopped

    def expect_result(self) -> None:
        """A promise to poll `stop_reason` from here on, and to return the best result so far."""
        self._has_result = True

    def check(self, stage: str, done: int, total: int) -> None:
        """`progress` for work that is of no use unfinished: raises `Unfinished` when asked to stop."""
        self.progress(stage, done, total)
        self.raise_if_stopped()

    def raise_if_stopped(self) -> None:
        if self.stop_reason:
            raise Unfinished

    def unless_brief(self, is_brief: bool) -> "Observer":
        """For work that a stopped run still does where that takes only a moment."""
        return Observer() if is_brief else self

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Readers poll nothing, and a pipe may never end. A subclass may raise `Stopped` in them."""
        yield

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        outer = self._deadline
        if seconds is not None:
            self._deadline = min(outer, time.monotonic() + seconds)
        try:
            yield
        finally:
            self._deadline = outer
