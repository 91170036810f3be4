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
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from multiprocessing.connection import wait
from typing import Any

from mdscli.errors import Stopped, describe_error
from mdscli.native import resources
from mdscli.observer import Observer
from mdscli.workers.tasks import POLL, WORKER_LOST, Follower, Outcome, Task, attempt, log

# A forked worker starts in milliseconds, with the kernels loaded and the distances shared.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
Prepared = tuple[Any, ...]  # the result of a setup, or nothing: a task's first arguments


def _end_with_parent() -> None:
    wait([multiprocessing.parent_process().sentinel])  # type: ignore[union-attr]
    os._exit(1)


def _serve(pipe: Any, prepared: Prepared, jobs: int, log_level: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole job, and the parent decides
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # a collection would copy every inherited page
    log.setLevel(log_level)
    resources.memory_sharers = jobs
    with suppress(EOFError, OSError, resources.WorkerOutOfMemory):
        while True:
            call, fresh = pipe.recv()
            prepared = prepared if fresh is None else fresh
            pipe.send(attempt(call, *prepared, observer=Observer()))


@contextmanager
def _signals_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Worker:
    def __init__(self, prepared: Prepared, jobs: int) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.prepared = prepared
        self.task: Task | None = None
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(
            target=_serve, args=(far_end, prepared, jobs, log.getEffectiveLevel()), daemon=True
        )
        self.process.start()
        far_end.close()

    def start(self, task: Task, prepared: Prepared) -> None:
        with suppress(OSError):  # it has died, which waiting will show
            self.pipe.send((task.call, None if self.prepared is prepared else prepared))
        self.task, self.prepared = task, prepared


class _Pool:
    def __init__(self, check: Callable[[], None]) -> None:
        self.check = check
        self.workers: list[_Worker] = []
        self.finished: deque[tuple[Any, Outcome]] = deque()
        self.lost: list[Task] = []

    def run(self, tasks: Iterable[Task], jobs: int, in_process: bool) -> Iterator[tuple[Any, Outcome]]:
        try:
            for setup, sharing in groupby(tasks, lambda task: task.setup):
                self._wait_for_fewer_than(jobs)
                yield from self._hand_over()
                yield from self._run_sharing(setup, sharing, jobs, in_process)
            yield from self._hand_over()
            while busy := len(self._busy()):
                self._wait_for_fewer_than(busy)
                yield from self._hand_over()
        except Stopped:  # workers may have finished while this process was reading or preparing an input
            self._collect(timeout=0)
            yield from self._hand_over()
            raise
        finally:
            self._end(self.workers)

    def _run_sharing(
        self, setup: Any, tasks: Iterator[Task], jobs: int, in_process: bool
    ) -> Iterator[tuple[Any, Outcome]]:
        first = next(tasks)
        self._retire((), first)  # their memory is needed for the setup
        try:
            prepared = (setup(observer=Follower(self.check)),) if setup else ()
        except Exception as error:
            self.finished += [(task.key, Outcome(error=describe_error(error))) for task in (first, *tasks)]
            return
        for task in chain([first], tasks):
            self._wait_for_fewer_than(jobs)
            if in_process or task.is_light:
                self.finished.append((task.key, attempt(task.call, *prepared, observer=Follower(self.check))))
            else:
                self._retire(prepared, task)
                self._idle_worker(prepared, jobs).start(task, prepared)
            self.check()
            yield from self._hand_over()  # only now, so that no worker waits while the caller writes

    def _hand_over(self) -> Iterator[tuple[Any, Outcome]]:
        while self.finished:
            yield self.finished.popleft()

    def _busy(self) -> dict[Any, _Worker]:
        return {worker.pipe: worker for worker in self.workers if worker.task}

    def _idle_worker(self, prepared: Prepared, jobs: int) -> _Worker:
        if all(worker.task for worker in self.workers):
            with _signals_held():  # a signal must find it on the list, and must not run our handler in it
                self.workers.append(_Worker(prepared, jobs))
        return next(worker for worker in self.workers if not worker.task)

    def _retire(self, prepared: Prepared, task: Task) -> None:
        """A large setup's result is shared by forking anew, so end the idle workers that hold another."""
        if not task.is_compact:
            self._end([each for each in self.workers if not each.task and each.prepared is not prepared])

    def _end(self, workers: list[_Worker]) -> None:
        for worker in workers:
            worker.process.kill()
        self.workers = [each for each in self.workers if each not in workers]
        for worker in workers:
            worker.process.join()
            worker.pipe.close()

    def _collect(self, timeout: float) -> None:
        busy = self._busy()
        for pipe in wait(list(busy), timeout):
            worker = busy[pipe]
            task: Any = worker.task
            worker.task = None  # first, so that a message that a signal cuts short is not read again
            try:
                self.finished.append((task.key, worker.pipe.recv()))
            except (EOFError, OSError):
                self.lost.append(task)
                self._end([worker])

    def _wait_for_fewer_than(self, count: int) -> None:
        while len(self._busy()) >= count:
            self._collect(POLL)
            self.check()


def run_locally(tasks: Iterable[Task], jobs: int, check: Callable[[], None]) -> Iterator[tuple[Any, Outcome]]:
    pool = _Pool(check)
    yield from pool.run(tasks, jobs, in_process=jobs == 1 or multiprocessing.current_process().daemon)
    while pool.lost and jobs > 1:  # memory is also the usual cause of a worker's death
        again, pool.lost, jobs = pool.lost, [], jobs // 2
        log.info("%d tasks lacked memory or lost their worker; retrying %d at a time", len(again), jobs)
        yield from pool.run(again, jobs, in_process=False)
    yield from ((task.key, Outcome(error=WORKER_LOST)) for task in pool.lost)
