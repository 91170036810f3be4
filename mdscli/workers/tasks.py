"""A piece of work and its outcome, the same wherever it runs."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from mdscli.errors import describe_error
from mdscli.observer import Observer

log = logging.getLogger("mdscli")
POLL = 0.2  # seconds between looks at the observer, while workers are busy
WORKER_LOST = "it ended every worker that ran it, perhaps for lack of memory"
_notes: ContextVar[list[tuple[int, str]] | None] = ContextVar("notes", default=None)


@dataclass
class Outcome:
    value: Any = None
    error: str | None = None
    notes: list[tuple[int, str]] = field(default_factory=list)  # what it logged, with the levels


@dataclass
class Task:
    """Runs as `call(observer=...)`, or with a setup as `call(setup(), observer=...)`. Both must pickle."""

    key: Any
    call: Callable[..., Any]
    setup: Callable[..., Any] | None = None  # tasks in a row that have the same one share its result
    is_light: bool = False  # not worth starting a process for
    is_compact: bool = False  # its setup's result is quicker to copy than a process is to start


def _hold_back(record: logging.LogRecord) -> bool:
    if (notes := _notes.get()) is not None:
        notes.append((record.levelno, record.getMessage()))
    return notes is None


log.addFilter(_hold_back)


def attempt(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Outcome:
    """One failure must not end the other tasks, and a worker's messages must reach the user."""
    outcome = Outcome()
    token = _notes.set(outcome.notes)
    try:
        outcome.value = call(*arguments, **keywords)
    except Exception as error:
        outcome.error = describe_error(error)
    finally:
        _notes.reset(token)
    return outcome


class Follower(Observer):
    """A task's own observer. A task that is told to stop is given up, so nobody waits for its result."""

    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__()
        self._check = check

    def progress(self, stage: str, done: int, total: int) -> None:
        self._check()
