"""Run tasks in local processes, joined to this one by pipes.

The standard pools cannot serve here: they cannot end a busy worker, one death fails all their tasks,
and their workers cannot share what was computed after they started.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from mdscli.errors import describe_error
from mdscli.experiments.tasks import POLL, WORKER_LOST, Follower, Outcome, Task, attempt, log
from mdscli.machine import resources
from mdscli.observer import Observer

# A forked worker starts in milliseconds, with the kernels loaded and the distances shared.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def _end_with_parent() -> None:
    wait([multiprocessing.parent_process().sentinel])  # type: ignore[union-attr]
    os._exit(1)


def _serve(pipe: Any, prepared: tuple[Any, ...], jobs: int, log_level: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole job, and the parent decides
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # a collection would copy every inherited page
    log.setLevel(log_level)
    resources.memory_sharers = jobs
    with suppress(EOFError, OSError, resources.Crowded):
        while True:
            call, fresh = pipe.recv()
            prepared = prepared if fresh is None else fresh
            pipe.send(attempt(call, *prepared, observer=Observer()))


class _Worker:
    def __init__(self, prepared: tuple[Any, ...], jobs: int) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.prepared = prepared
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(
            target=_serve, args=(far_end, prepared, jobs, log.getEffectiveLevel()), daemon=True
        )
        self.process.start()
        far_end.close()

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class _Pool:
    def __init__(self, check: Callable[[], None]) -> None:
        self.check = check
        self.workers: dict[_Worker, Task | None] = {}
        self.finished: list[tuple[Any, Outcome]] = []
        self.lost: list[Task] = []

    def run(self, tasks: Iterable[Task], jobs: int, in_process: bool) -> Iterator[tuple[Any, Outcome]]:
        setup: Any = None
        prepared: tuple[Any, ...] = ()
        failure = None
        for task in tasks:
            self._wait_until(jobs - 1)
            if task.setup is not setup:
                yield from self._hand_over()
                setup, prepared, failure = task.setup, (), None
                self._retire(prepared, task)
                try:
                    prepared = (setup(observer=Follower(self.check)),) if setup else ()
                except Exception as error:
                    failure = describe_error(error)
            if failure:
                self.finished.append((task.key, Outcome(error=failure)))
            elif in_process or task.is_light:
                self.finished.append((task.key, attempt(task.call, *prepared, observer=Follower(self.check))))
            else:
                self._send(task, prepared, jobs)
            self.check()
            yield from self._hand_over()  # only now, so that no worker waits while the caller writes
        while busy := len(self._busy()):
            self._wait_until(busy - 1)
            yield from self._hand_over()
        self.end()

    def end(self) -> None:
        for worker in self.workers:
            worker.process.kill()
        while self.workers:
            self.workers.popitem()[0].end()

    def _busy(self) -> dict[Any, _Worker]:
        return {worker.pipe: worker for worker, task in self.workers.items() if task}

    def _hand_over(self) -> Iterator[tuple[Any, Outcome]]:
        while self.finished:
            yield self.finished.pop(0)

    def _retire(self, prepared: tuple[Any, ...], task: Task) -> None:
        """A large setup's result is shared by forking anew, so end the idle workers that hold another."""
        for worker, running in list(self.workers.items()):
            if running is None and worker.prepared is not prepared and not task.is_compact:
                worker.end()
                del self.workers[worker]

    def _send(self, task: Task, prepared: tuple[Any, ...], jobs: int) -> None:
        self._retire(prepared, task)
        worker = next((worker for worker, running in self.workers.items() if running is None), None)
        # A signal must find a new worker on the list, and must not run the parent's handler in it.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            worker = worker or _Worker(prepared, jobs)
            self.workers[worker] = task
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        with suppress(OSError):  # it has died, which waiting will show
            worker.pipe.send((task.call, None if worker.prepared is prepared else prepared))
        worker.prepared = prepared

    def _wait_until(self, most_busy: int) -> None:
        while len(busy := self._busy()) > most_busy:
            for pipe in wait(list(busy), POLL):
                task: Any = self.workers[worker := busy[pipe]]
                try:
                    self.finished.append((task.key, worker.pipe.recv()))
                    self.workers[worker] = None
                except (EOFError, OSError):
                    self.lost.append(task)
                    worker.end()
                    del self.workers[worker]
            self.check()


def run_locally(tasks: Iterable[Task], jobs: int, check: Callable[[], None]) -> Iterator[tuple[Any, Outcome]]:
    pool = _Pool(check)
    try:
        yield from pool.run(tasks, jobs, jobs == 1 or multiprocessing.current_process().daemon)
        while pool.lost and jobs > 1:  # memory is also the usual cause of a worker's death
            again, pool.lost, jobs = pool.lost, [], jobs // 2
            log.info("%d tasks lacked memory or lost their worker; retrying %d at a time", len(again), jobs)
            yield from pool.run(again, jobs, False)
        yield from ((task.key, Outcome(error=WORKER_LOST)) for task in pool.lost)
    finally:
        pool.end()
