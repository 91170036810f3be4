"""The one way to run many tasks, whether here, in local processes or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from mdscli.errors import MdsError, Stopped, UsageError, needs_extra
from mdscli.files.source import Source
from mdscli.native.resources import usable_cpus
from mdscli.observer import Observer
from mdscli.options.base import Data
from mdscli.options.cluster import ClusterOptions
from mdscli.workers.local import run_locally
from mdscli.workers.observers import BatchObserver, Check
from mdscli.workers.tasks import Finished, Task, attempt, log


class Executor:
    """Shares the usable CPUs out among `count` tasks, each of `threads` threads if that is given."""

    def __init__(self, options: ClusterOptions, count: int, threads: int | None, observer: Observer) -> None:
        if options.is_remote and not find_spec("distributed"):
            raise UsageError(needs_extra("running on a cluster", "Dask", "cluster"))
        self.options = options
        self.count = count
        self.observer = observer
        cpus = usable_cpus()
        max_jobs = max(1, cpus // (threads or 1))
        wanted_jobs = options.jobs or max_jobs
        if wanted_jobs > max_jobs:
            log.info("--jobs lowered to %d, to stay within the usable CPUs (%d)", max_jobs, cpus)
        self.jobs = max(1, min(wanted_jobs, max_jobs, count))
        self.threads = threads or (1 if options.is_remote else cpus // self.jobs)

    @contextmanager
    def run(
        self, tasks: Iterable[Task], stage: str, saves_each: bool = False
    ) -> Iterator[Iterator[Finished]]:
        """Give each task's key and outcome, as it finishes. However the block ends, no work goes on after it.

        With `saves_each` the caller writes each outcome to a file at once, so a signal need not wait for it.
        """
        done = 0

        def check() -> None:
            self.observer.progress(stage, done, self.count)
            if self.observer.should_stop():
                raise Stopped  # a fit would answer `Unfinished` with a fallback layout, as if it were done

        def counted(outcomes: Iterator[Finished]) -> Iterator[Finished]:
            nonlocal done
            for finished in outcomes:
                done += 1
                if isinstance(self.observer, BatchObserver):
                    self.observer.has_unsaved_results = not saves_each
                yield finished

        with closing(self._outcomes(tasks, check)) as outcomes:
            yield counted(outcomes)

    def _outcomes(self, tasks: Iterable[Task], check: Check) -> Generator[Finished, None, None]:
        if self.options.is_remote:
            from mdscli.workers.remote import run_remotely

            yield from run_remotely(tasks, self.options, check)
        else:
            yield from run_locally(tasks, self.jobs, check)

    def portable(self, source: Data) -> Data:
        """Return a source that a worker can read. Workers have no stdin, and Dask's may not see our files."""
        if not isinstance(source, str | os.PathLike):
            return source
        if source == "-":
            return Source(source)
        if self.options.is_remote:
            with open(source, "rb") as file:
                return Source(source, file.read())
        return source if os.path.isfile(source) else Source(source)

    def task_on(self, key: str, call: Callable[..., Any], *sources: Data, **keywords: Any) -> Task:
        """Make a task of `call(*sources, **keywords)`. A file that does not open fails only this task."""
        opened = attempt(lambda: [self.portable(source) for source in sources])
        if opened.error:
            return Task(key, partial(_fail, opened.error), is_light=True)
        return Task(key, partial(call, *opened.value, **keywords))


def _fail(message: str, observer: Observer) -> None:
    raise MdsError(message)
