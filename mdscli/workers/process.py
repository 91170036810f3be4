"""One local worker process, which runs the tasks that it is sent through a pipe."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from mdscli.native.resources import WorkerOutOfMemory, memory_share
from mdscli.observer import Observer
from mdscli.workers.tasks import Task, attempt, log

# A forked worker starts in milliseconds, with the kernels loaded and the distances shared.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
TERMINAL_SIGNALS = signal.SIGINT, signal.SIGHUP  # a terminal sends them to the whole job
STOP_SIGNALS = *TERMINAL_SIGNALS, signal.SIGTERM

Prepared = tuple[Any, ...]  # a task's first arguments: the result of its setup, or nothing


class Worker:
    """The parent's side of a worker process, which is one of `jobs` that share the memory."""

    def __init__(self, prepared: Prepared, jobs: int) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.prepared = prepared
        self.task: Task | None = None  # the one that it is running
        self.pipe, far_end = context.Pipe()
        arguments = far_end, prepared, jobs, log.getEffectiveLevel()
        self.process = context.Process(target=_serve, args=arguments, daemon=True)
        self.process.start()
        far_end.close()

    def start(self, task: Task, prepared: Prepared) -> None:
        """Send a task, with the result of its setup unless the worker already holds that."""
        with suppress(OSError):  # it has died, which waiting for it will show
            self.pipe.send((task.call, None if self.prepared is prepared else prepared))
        self.task = task
        self.prepared = prepared


@contextmanager
def stop_signals_held() -> Iterator[None]:
    """Put off a stop until the block has ended. A worker that starts in it begins with them held too."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, prepared: Prepared, jobs: int, log_level: int) -> None:
    _leave_stopping_to_parent()
    gc.freeze()  # a collection would copy every inherited page
    log.setLevel(log_level)
    # A worker whose share of the memory is too small just ends, and its task runs again beside fewer others.
    with memory_share(workers=jobs), suppress(EOFError, OSError, WorkerOutOfMemory):
        while True:
            call, newly_prepared = pipe.recv()
            if newly_prepared is not None:
                prepared = newly_prepared
            pipe.send(attempt(call, *prepared, observer=Observer()))


def _leave_stopping_to_parent() -> None:
    signal.set_wakeup_fd(-1)  # a fork inherits the pipe of the parent's watchdog
    for number in TERMINAL_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)
