"""The one way to run many tasks, whether here, in local processes or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from mdscli.errors import MdsError, Stopped, UsageError, needs_extra
from mdscli.files.source import Source
from mdscli.native.resources import usable_cpus
from mdscli.observer import Observer
from mdscli.options.cluster import ClusterOptions
from mdscli.workers.local import run_locally
from mdscli.workers.tasks import Outcome, Task, attempt, log


class Executor:
    """Shares the usable CPUs out among `count` tasks, each of `threads` threads if that is given."""

    def __init__(self, options: ClusterOptions, count: int, threads: int | None, observer: Observer) -> None:
        if options.is_remote and not find_spec("distributed"):
            raise UsageError(needs_extra("running on a cluster", "Dask", "cluster"))
        self.options, self.count, self.observer = options, count, observer
        cpus = usable_cpus()
        room = max(1, cpus // (threads or 1))
        if (options.jobs or 0) > room:
            log.info("--jobs lowered to %d, to stay within the usable CPUs (%d)", room, cpus)
        self.jobs = max(1, min(options.jobs or room, room, count))
        self.threads = threads or (1 if options.is_remote else cpus // self.jobs)

    @contextmanager
    def run(
        self, tasks: Iterable[Task], stage: str, saves_each: bool = False
    ) -> Iterator[Iterator[tuple[Any, Outcome]]]:
        """Each task's key and outcome, as it finishes. However the block ends, no work goes on after it.

        With `saves_each` the caller keeps nothing in memory alone, so a signal need not wait for it.
        """
        done = 0

        def check() -> None:
            self.observer.progress(stage, done, self.count)
            if self.observer.stop_reason:
                raise Stopped  # a fit would answer `Unfinished` with a stand-in, as if it were done

        def counted() -> Iterator[tuple[Any, Outcome]]:
            nonlocal done
            for each in outcomes:
                done += 1
                self.observer.has_finished_tasks = not saves_each
                yield each

        outcomes: Any
        if self.options.is_remote:
            from mdscli.workers.remote import run_remotely

            outcomes = run_remotely(tasks, self.options, check)
        else:
            outcomes = run_locally(tasks, self.jobs, check)
        with closing(outcomes):
            yield counted()

    def portable(self, source: Any) -> Any:
        """A source that a worker can read. Workers have no stdin, and Dask's may not see our files."""
        if not isinstance(source, str | os.PathLike):
            return source
        if self.options.is_remote and source != "-":
            with open(source, "rb") as file:
                return Source(source, file.read())
        return source if source != "-" and os.path.isfile(source) else Source(source)

    def task_on(self, key: Any, call: Callable[..., Any], *sources: Any, **keywords: Any) -> Task:
        """`call(*sources, **keywords)`, wherever it runs. A file that does not open fails only this task."""
        opened = attempt(lambda: [self.portable(each) for each in sources])
        if opened.error:
            return Task(key, partial(_fail, opened.error), is_light=True)
        return Task(key, partial(call, *opened.value, **keywords))


def _fail(message: str, observer: Observer) -> None:
    raise MdsError(message)
