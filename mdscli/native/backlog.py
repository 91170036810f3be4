"""Work that is done ahead of need, on threads that would otherwise be idle."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from mdscli.native.threads import helper_pool

Job = Callable[[], None]


class _Entry(NamedTuple):
    number: int
    job: Job
    future: Future[None]


class Backlog:
    """Numbered jobs that helpers do in order. The caller joins in when it needs some to be finished."""

    def __init__(self, helpers: int) -> None:
        self.helpers = helpers
        self._entries: list[_Entry] = []

    def add(self, number: int, job: Job) -> None:
        future: Future[None] = helper_pool(self.helpers).submit(job) if self.helpers else Future()
        self._entries.append(_Entry(number, job, future))

    def finish(self, number: int) -> None:
        """Return once the jobs of this number are done. While helpers are on them, do later ones."""
        while entry := next((entry for entry in self._entries if entry.number == number), None):
            if not entry.future.done():
                entry = next((other for other in self._entries if other.future.cancel()), entry)
            self._entries.remove(entry)
            if entry.future.cancelled():
                entry.job()
            else:
                entry.future.result()

    def clear(self) -> None:
        """Drop the jobs that have not begun, and wait for the others."""
        begun = [entry.future for entry in self._entries if not entry.future.cancel()]
        self._entries = []
        for future in begun:
            future.result()
