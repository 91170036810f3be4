"""Threads for kernels, which release the GIL.

numba's own thread pools compile slowly and do not all survive `fork`, so Python's are used.
"""

# mypy: disable-error-code="empty-body"

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache, lru_cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline
from mdscli.native.routines import primitive

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

LINE = 16  # int64 counters this far apart do not share a cache line
MAX_SPINS = 20_000  # a wait this long means that the thread waited for has lost its processor
MAX_POOLS = 4  # one fit uses a few thread counts; the threads of an older pool end
ABANDONED = 2**62  # a count that ends every wait, and is past the last task
Item = TypeVar("Item")
Value = TypeVar("Value")


@lru_cache(maxsize=MAX_POOLS)
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Return a pool for this process. A forked child inherits its parent's pools, but not their threads."""
    return ThreadPoolExecutor(threads, "mdscli")


def helper_pool(threads: int) -> ThreadPoolExecutor:
    return _pool(os.getpid(), threads)


def map_threads(function: Callable[[Item], Value], items: Iterable[Item], threads: int) -> Iterator[Value]:
    """Like `map`, in order. It works only a little ahead of the caller, who may stop early. Do not nest."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Value]] = deque()
    try:
        for item in items:
            pending.append(helper_pool(threads).submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


class Counters(np.ndarray):
    """An array through which the threads of `run_together` share out tasks, and wait for each other."""


def new_counters(count: int) -> Counters:
    return np.zeros(count, np.int64).view(Counters)


def run_together(function: Callable[..., None], threads: int, *arguments: object) -> None:
    """Run one kernel on several threads, this one included. They share out its tasks with `increment`.

    Any one of them must be able to finish alone. If one fails, all `Counters` among the arguments are raised
    so far that the others stop waiting, and its error is raised here once they have ended.
    """
    if threads == 1:
        function(*arguments)
        return

    def run() -> None:
        try:
            function(*arguments)
        except BaseException:
            _abandon(arguments)
            raise

    pool = helper_pool(threads)
    helpers = []
    try:
        for _ in range(threads - 1):
            helpers.append(pool.submit(run))
        run()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error


def _abandon(argument: object) -> None:
    if isinstance(argument, Counters):
        argument.fill(ABANDONED)
    elif isinstance(argument, tuple):
        for member in argument:
            _abandon(member)


@cache
def _blas_libraries(with_scipy: bool) -> "ThreadpoolController":
    """Finding the libraries is slow, so it is done again only once scipy has brought its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _BlasLimit:
    """The limit belongs to the process, so it holds until the last of all overlapping calls has ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limited: set[ThreadpoolController] = set()
        self._restorers = ExitStack()

    def __enter__(self) -> None:
        libraries = _blas_libraries("scipy.linalg" in sys.modules)
        with self._lock:
            if libraries not in self._limited:
                self._restorers.enter_context(libraries.limit(limits=1, user_api="blas"))
                self._limited.add(libraries)
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limited.clear()
                self._restorers.close()


_blas_limit = _BlasLimit()


def single_threaded_blas() -> AbstractContextManager[None]:
    """Hold BLAS to one thread for a while. More would spin beside ours, and change how sums round."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == os.environ.get("MKL_NUM_THREADS") == "1":
        return nullcontext()
    return _blas_limit


@primitive
def increment(counters: Array, index: int) -> int:
    """Add one to a counter atomically, and return what it was."""


@primitive
def read_counter(counters: Array, index: int) -> int:
    """Read a counter, and with it all that other threads wrote before they raised it."""


@primitive
def yield_processor() -> None:
    """Let another thread run on this processor."""


@inline
def wait_for(counters: Array, index: int, value: int) -> None:
    """Spin until another thread has raised a counter to `value`, giving way if that thread seems idle."""
    spins = 0
    while read_counter(counters, index) < value:
        spins += 1
        if spins > MAX_SPINS:
            yield_processor()
