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

import distributed

import mdscli
from mdscli.errors import MdsError, describe_error
from mdscli.options.cluster import ClusterOptions
from mdscli.workers.tasks import POLL, WORKER_LOST, Follower, Outcome, Task, attempt, log

TASKS_PER_THREAD = 4  # kept waiting, so that no worker idles and an adaptive cluster grows
CENSUS_INTERVAL = 5.0  # seconds


class _OnWorker:
    """A task's call, as a worker runs it. Dask would search a bare `partial` for collections and keys."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self.call, self.version = call, mdscli.__version__

    def __call__(self, *prepared: Outcome) -> Outcome:
        if self.version != mdscli.__version__:
            raise MdsError(f"a worker has mdscli {mdscli.__version__}, and this is {self.version}")
        worker = distributed.get_worker()
        task = worker.state.tasks[worker.get_current_task()]

        def check() -> None:  # Dask cannot end a running task itself
            if task.state == "cancelled":
                raise MdsError("cancelled")

        log.setLevel(logging.INFO)
        if prepared and prepared[0].error:
            return prepared[0]
        return attempt(self.call, *(each.value for each in prepared), observer=Follower(check))


@contextmanager
def _connected(options: ClusterOptions) -> Iterator[Any]:
    place = os.fspath(options.dask or options.dask_file)
    if options.dask_file and not os.path.exists(place):
        raise MdsError(f"{place} does not exist; start `dask scheduler --scheduler-file {place}` first")
    try:
        where = {"address": place} if options.dask else {"scheduler_file": place}
        client = distributed.Client(**where, set_as_default=False, direct_to_workers=False, name="mdscli")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise MdsError(f"cannot reach a Dask scheduler through {place}: {error}") from None
    dask_log = logging.getLogger("distributed.client")
    was_disabled, dask_log.disabled = dask_log.disabled, True  # it logs tracebacks of what we report below
    try:
        yield client
    except (OSError, CancelledError, distributed.client.ClosedClientError):
        raise MdsError(f"the Dask scheduler of {place} was lost, and the run is unfinished") from None
    finally:
        client.close()
        dask_log.disabled = was_disabled


def _submit(client: Any, call: Callable[..., Any], *prepared: Any) -> Any:
    # Inputs travel in the graph: scattered data could not be made again after its worker died.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_OnWorker(call), *prepared, key=f"mdscli-{uuid.uuid4().hex}")


def _outcome(future: Any) -> Outcome:
    """Only a task's own failure is an outcome. After the cluster's, the task is still to do."""
    try:
        return future.result()
    except distributed.KilledWorker:
        return Outcome(error=WORKER_LOST)
    except (OSError, CancelledError):
        raise
    except Exception as error:
        raise MdsError(
            f"the Dask cluster could not run a task ({describe_error(error)});"
            " install the same mdscli for the scheduler and every worker"
        ) from None


def run_remotely(
    tasks: Iterable[Task], options: ClusterOptions, check: Callable[[], None]
) -> Iterator[tuple[Any, Outcome]]:
    waiting, keys, finished = iter(tasks), dict[Any, Any](), SimpleQueue[Any]()
    setup: Any = None
    prepared, threads, next_census = [], -1, 0.0
    with _connected(options) as client:
        while True:
            if time.monotonic() > next_census:
                before, threads = threads, sum(client.nthreads().values())
                next_census = time.monotonic() + CENSUS_INTERVAL
                if not threads and before != 0:
                    log.info("waiting for the Dask scheduler to get a worker")
            while len(keys) < TASKS_PER_THREAD * (threads + 1) and (task := next(waiting, None)):
                if task.setup is not setup:
                    setup, prepared = task.setup, [_submit(client, task.setup)] if task.setup else []
                future = _submit(client, task.call, *prepared)
                keys[future] = task.key
                future.add_done_callback(finished.put)
            if not keys:
                return
            check()
            try:
                future = finished.get(timeout=POLL)
            except Empty:
                continue
            yield keys.pop(future), _outcome(future)
