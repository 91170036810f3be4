"""Run tasks in a pool of local processes.

The pool is our own because of how distances are shared. A worker sees a large input's distances without a
copy only if it was forked after they were computed, so idle workers are replaced one by one, while others
still fit the input before. A library's pool can only be replaced whole, at a cost for each input that
`python -m benchmarks compare.pools` measures: pebble's takes twenty times as long as this one to start and
end, and loky's copies the distances to every worker. In loky and the standard pools, one death also fails
every task.
"""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from multiprocessing.connection import wait
from typing import Any

from mdscli.errors import Stopped
from mdscli.workers.observers import Check, TaskObserver
from mdscli.workers.process import Prepared, Worker, stop_signals_held
from mdscli.workers.tasks import POLL_SECONDS, Finished, Outcome, Task, attempt, log


def run_locally(tasks: Iterable[Task], jobs: int, check: Check) -> Iterator[Finished]:
    """Run up to `jobs` tasks at a time. One whose worker is lost runs again, beside half as many others."""
    may_have_children = not multiprocessing.current_process().daemon
    pool = Pool(jobs, check, in_process=jobs == 1 or not may_have_children)
    yield from pool.run(tasks)
    while (lost := pool.lost) and pool.jobs > 1:  # memory is also the usual cause of a worker's death
        pool = Pool(pool.jobs // 2, check, in_process=False)
        log.info("%d tasks lacked memory or lost their worker; retrying %d at a time", len(lost), pool.jobs)
        yield from pool.run(lost)
    for task in pool.lost:
        yield task.key, Outcome.from_lost_worker()


class Pool:
    """Up to `jobs` workers, each started when a task first needs it. With `in_process` there are none."""

    def __init__(self, jobs: int, check: Check, in_process: bool) -> None:
        self.jobs = jobs
        self.workers: list[Worker] = []
        self.lost: list[Task] = []  # those whose worker ended without an answer
        self._check = check
        self._in_process = in_process
        self._finished: deque[Finished] = deque()

    def run(self, tasks: Iterable[Task]) -> Iterator[Finished]:
        """Yield each task as it finishes. However the run ends, no worker outlives it."""
        try:
            for setup, sharing in groupby(tasks, lambda task: task.setup):
                self._wait_for_fewer_than(self.jobs)
                yield from self._take_finished()
                yield from self._run_after_setup(setup, sharing)
            yield from self._take_finished()
            while busy := self._busy():
                self._wait_for_fewer_than(len(busy))
                yield from self._take_finished()
        except Stopped:  # workers may have finished while this process was reading or preparing an input
            self._collect(timeout=0)
            yield from self._take_finished()
            raise
        finally:
            self._end(self.workers)

    def _run_after_setup(self, setup: Callable[..., Any] | None, tasks: Iterator[Task]) -> Iterator[Finished]:
        """Run a setup in this process, and start all the tasks that share its result."""
        first = next(tasks)
        tasks = chain([first], tasks)
        if not first.is_compact:
            self._end_idle_workers_without(())  # their memory is needed for the setup
        try:
            prepared = (setup(observer=TaskObserver(self._check)),) if setup else ()
        except Exception as error:
            self._finished += [(task.key, Outcome.from_error(error)) for task in tasks]
            return
        for task in tasks:
            self._wait_for_fewer_than(self.jobs)
            self._start(task, prepared)
            self._check()
            yield from self._take_finished()  # only now, so that no worker waits while the caller writes

    def _start(self, task: Task, prepared: Prepared) -> None:
        if self._in_process or task.is_light:
            outcome = attempt(task.call, *prepared, observer=TaskObserver(self._check))
            self._finished.append((task.key, outcome))
            return
        if not task.is_compact:
            self._end_idle_workers_without(prepared)  # a new fork shares it, where a pipe would copy it
        if all(worker.task for worker in self.workers):
            with stop_signals_held():  # a stop must find it on the list, and must not run our handler in it
                self.workers.append(Worker(prepared, self.jobs))
        idle = next(worker for worker in self.workers if not worker.task)
        idle.start(task, prepared)

    def _take_finished(self) -> Iterator[Finished]:
        while self._finished:
            yield self._finished.popleft()

    def _busy(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.task]

    def _wait_for_fewer_than(self, count: int) -> None:
        while len(self._busy()) >= count:
            self._collect(POLL_SECONDS)
            self._check()

    def _collect(self, timeout: float) -> None:
        """Receive the outcome of every worker that has one."""
        by_pipe = {worker.pipe: worker for worker in self._busy()}
        for pipe in wait(list(by_pipe), timeout):
            worker = by_pipe[pipe]
            task = worker.task
            assert task is not None
            worker.task = None  # first, so that a message that a signal cuts short is not read again
            try:
                self._finished.append((task.key, worker.pipe.recv()))
            except (EOFError, OSError):
                self.lost.append(task)
                self._end([worker])

    def _end_idle_workers_without(self, prepared: Prepared) -> None:
        self._end([worker for worker in self.workers if not worker.task and worker.prepared is not prepared])

    def _end(self, workers: list[Worker]) -> None:
        for worker in workers:
            worker.process.kill()
        self.workers = [worker for worker in self.workers if worker not in workers]
        for worker in workers:
            worker.process.join()
            worker.pipe.close()
