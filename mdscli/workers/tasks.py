"""A piece of work and its outcome, which are the same wherever it runs."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from mdscli.errors import describe_error, is_lack_of_memory

log = logging.getLogger("mdscli")
POLL_SECONDS = 0.2  # between looks at the observer, while workers are busy


class Note(NamedTuple):
    """A message that a task logged."""

    level: int
    message: str


@dataclass
class Outcome:
    """A task's value or its error, with what it logged."""

    value: Any = None
    error: str | None = None
    notes: list[Note] = field(default_factory=list)
    is_retriable: bool = False  # the machine failed the task, which may succeed on another

    @classmethod
    def from_error(cls, error: Exception) -> Self:
        return cls(error=describe_error(error), is_retriable=is_lack_of_memory(error))

    @classmethod
    def from_lost_worker(cls) -> Self:
        return cls(error="every worker that ran it was ended, perhaps for lack of memory", is_retriable=True)


@dataclass
class Task:
    """Runs as `call(observer=...)`, or with a setup as `call(setup(), observer=...)`. Both must pickle."""

    key: Any  # stays with the caller, and comes back beside the outcome
    call: Callable[..., Any]
    setup: Callable[..., Any] | None = None  # tasks in a row that have the same one share its result
    is_light: bool = False  # not worth starting a process for
    is_compact: bool = False  # its setup's result is quicker to copy than a process is to start


Finished = tuple[Any, Outcome]  # with the task's key first


@contextmanager
def _collecting_notes() -> Iterator[list[Note]]:
    """Hold back what this thread logs. A Dask worker's other threads may be running other tasks."""
    notes: list[Note] = []
    thread = threading.get_ident()

    def hold_back(record: logging.LogRecord) -> bool:
        if threading.get_ident() != thread:
            return True
        notes.append(Note(record.levelno, record.getMessage()))
        return False

    log.addFilter(hold_back)
    try:
        yield notes
    finally:
        log.removeFilter(hold_back)


def attempt(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Outcome:
    """Make a call whose failure must not end other tasks, and whose messages must reach the user."""
    with _collecting_notes() as notes:
        try:
            outcome = Outcome(call(*arguments, **keywords))
        except Exception as error:
            outcome = Outcome.from_error(error)
    outcome.notes = notes
    return outcome
