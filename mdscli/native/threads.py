"""Threads for kernels, which release the GIL.

numba's own thread pools compile slowly and do not all survive `fork`, so Python's are used.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeVar

from numba import types
from numba.extending import intrinsic

from mdscli.native.jit import inline

LINE = 16  # int64 counters this far apart do not share a cache line
Item = TypeVar("Item")
Value = TypeVar("Value")
_give_way = types.ExternalFunction("sched_yield", types.intc())


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads, "mdscli")


def map_threads(function: Callable[[Item], Value], items: Iterable[Item], threads: int) -> Iterator[Value]:
    """Like `map`, in order. It works only a little ahead of the caller, who may stop early. Do not nest."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Value]] = deque()
    try:
        for item in items:
            pending.append(_pool(os.getpid(), threads).submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def run_together(function: Callable[..., None], threads: int, *arguments: Any) -> None:
    """Run one kernel on several threads, this one included. They share out its tasks with `increment`."""
    helpers = [_pool(os.getpid(), threads).submit(function, *arguments) for _ in range(threads - 1)]
    function(*arguments)
    for helper in helpers:
        if not helper.cancel():
            helper.result()


@cache
def _blas(with_scipy: bool) -> Any:
    """Finding the libraries is slow. scipy brings one of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def single_threaded_blas() -> AbstractContextManager[Any]:
    """BLAS threads would spin beside ours, and make sums depend on their count."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == os.environ.get("MKL_NUM_THREADS") == "1":
        return nullcontext()
    return _blas("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")


def _counter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]]
    )


@intrinsic
def increment(typing: Any, counters: Any, index: Any) -> Any:
    """Add one to an int64 counter atomically, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = context.get_constant(types.int64, 1)
        return builder.atomic_rmw("add", _counter(context, builder, signature, arguments), one, "acq_rel")

    return types.int64(counters, types.intp), emit


@intrinsic
def _peek(typing: Any, counters: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.intp), emit


@inline
def wait_for(counters: Any, index: int, value: int) -> None:
    """Spin until another thread has raised a counter to `value`, giving way if that thread seems idle."""
    spins = 0
    while _peek(counters, index) < value:
        spins += 1
        if spins > 20_000:
            _give_way()
