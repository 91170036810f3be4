"""Run tasks on a Dask cluster that the user has started. Importing this module needs the cluster extra."""

import logging
import os
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker, Worker, get_worker
from distributed.client import ClosedClientError

import mdscli
from mdscli.errors import MdsError, describe_error
from mdscli.native.resources import MemoryLimit, memory_share
from mdscli.options.cluster import ClusterOptions
from mdscli.workers.observers import Check, TaskObserver
from mdscli.workers.tasks import POLL_SECONDS, Finished, Outcome, Task, attempt, log

TASKS_PER_THREAD = 4  # kept waiting, so that no worker idles and an adaptive cluster grows
RECOUNT_SECONDS = 5.0  # between counts of the cluster's threads
TERMINATE_FRACTION = 0.95  # of its --memory-limit, at which Dask ends a worker by default


def run_remotely(tasks: Iterable[Task], options: ClusterOptions, check: Check) -> Iterator[Finished]:
    """Yield each task as it finishes. Tasks are made and sent only as the cluster has room for them."""
    waiting = iter(tasks)
    with _connected(options) as client:
        cluster = _Cluster(client)
        while True:
            while cluster.has_room() and (task := next(waiting, None)):
                cluster.start(task)
            if not cluster.running:
                return
            check()
            try:
                future = cluster.finished.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            yield cluster.running.pop(future), _outcome(future)


class _Cluster:
    """The tasks that have been sent to a scheduler."""

    def __init__(self, client: Client) -> None:
        self.running: dict[Future, Any] = {}  # each task's key, by its future
        self.finished: SimpleQueue[Future] = SimpleQueue()
        self._client = client
        self._setup: Callable[..., Any] | None = None  # that of the latest task
        self._prepared: list[Future] = []  # its result, if there is a setup
        self._threads: int | None = None
        self._next_count = 0.0

    def has_room(self) -> bool:
        if time.monotonic() > self._next_count:
            threads = sum(self._client.nthreads().values())
            if threads == 0 and self._threads != 0:
                log.info("waiting for the Dask scheduler to get a worker")
            self._threads = threads
            self._next_count = time.monotonic() + RECOUNT_SECONDS
        return len(self.running) < TASKS_PER_THREAD * ((self._threads or 0) + 1)

    def start(self, task: Task) -> None:
        if task.setup is not self._setup:
            self._setup = task.setup
            self._prepared = [self._submit(task.setup)] if task.setup else []
        future = self._submit(task.call, *self._prepared)
        self.running[future] = task.key
        future.add_done_callback(self.finished.put)

    def _submit(self, call: Callable[..., Any], *prepared: Future) -> Future:
        # Inputs travel in the graph: scattered data could not be made again after its worker died.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_OnWorker(call), *prepared, key=f"mdscli-{uuid.uuid4().hex}")


class _OnWorker:
    """A task's call, as a worker runs it. Dask would search a bare `partial` for collections and keys."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self.call = call
        self.version = mdscli.__version__

    def __call__(self, *prepared: Outcome) -> Outcome:
        if self.version != mdscli.__version__:
            raise MdsError(f"a worker has mdscli {mdscli.__version__}, and this is {self.version}")
        if prepared and prepared[0].error:
            return prepared[0]
        worker = get_worker()
        task = worker.state.tasks[worker.get_current_task()]

        def check() -> None:  # Dask cannot end a running task itself
            if task.state == "cancelled":
                raise MdsError("cancelled")

        log.setLevel(logging.INFO)
        with memory_share(limit=_memory_limit(worker)):
            return attempt(self.call, *(setup.value for setup in prepared), observer=TaskObserver(check))


def _memory_limit(worker: Worker) -> MemoryLimit | None:
    limit = worker.memory_manager.memory_limit
    return MemoryLimit(int(TERMINATE_FRACTION * limit), "the Dask worker's limit") if limit else None


@contextmanager
def _connected(options: ClusterOptions) -> Iterator[Client]:
    place = os.fspath(options.dask or options.dask_file)
    if options.dask_file and not os.path.exists(place):
        raise MdsError(f"{place} does not exist; start `dask scheduler --scheduler-file {place}` first")
    try:
        where: dict[str, Any] = {"address": place} if options.dask else {"scheduler_file": place}
        client = Client(**where, set_as_default=False, direct_to_workers=False, name="mdscli")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise MdsError(f"cannot reach a Dask scheduler through {place}: {error}") from None
    dask_log = logging.getLogger("distributed.client")
    was_disabled = dask_log.disabled
    dask_log.disabled = True  # it logs tracebacks of what is reported below
    try:
        yield client
    except (OSError, CancelledError, ClosedClientError):
        raise MdsError(f"the Dask scheduler of {place} was lost, and the run is unfinished") from None
    finally:
        client.close()
        dask_log.disabled = was_disabled


def _outcome(future: Future) -> Outcome:
    """Return a task's outcome. A failure of the cluster is raised, since the task is then still to do."""
    try:
        return future.result()
    except KilledWorker:
        return Outcome.from_lost_worker()
    except (OSError, CancelledError):
        raise
    except Exception as error:
        raise MdsError(
            f"the Dask cluster could not run a task ({describe_error(error)});"
            " install the same mdscli for the scheduler and every worker"
        ) from None
