"""Mark functions to be compiled, and call them.

A kernel is compiled when it is first called with new kinds of arguments, and its machine code is kept in a
cache. numba runs only in a child process, and only when the cache lacks that code.
"""

import os
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mdscli.native.kinds import EntryPoint, Kind, kind_of
from mdscli.native.routines import Routine

MAX_UNROLLED = 8  # longer loops gain little by unrolling, and each length would be a kernel of its own

_loading_lock = threading.Lock()
_loading_seconds = 0.0


class Kernel(Routine):
    """A compiled function that Python calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._variants: dict[Kind, EntryPoint] = {}

    def __call__(self, *arguments: object) -> Any:
        for kinds, variant in self._variants.items():
            result = variant(arguments, kinds)
            if result is not NotImplemented:
                return result
        kinds = kind_of(arguments)
        return self._load(kinds)(arguments, kinds)

    def _load(self, kinds: Kind) -> EntryPoint:
        global _loading_seconds
        if kinds in self._variants:  # a dtype that was unpickled is equal to ours, but not the same object
            return self._variants[kinds]
        with _loading_lock:
            if kinds not in self._variants:
                start = time.perf_counter()
                from mdscli.native.cache import load_kernel  # llvmlite is slow to import

                # This is a new dictionary, because other threads may be looping over the old one.
                self._variants = {kinds: load_kernel(self, kinds)} | self._variants
                _loading_seconds += time.perf_counter() - start
        return self._variants[kinds]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and keeps IEEE arithmetic.

    It takes arrays, numbers, None and (named) tuples of those, by position. It returns nothing, a number or a
    tuple of numbers. It cannot allocate, and anything that it raises becomes a RuntimeError.
    """
    return Kernel(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return Routine(function)


def sized(length: int) -> Any:
    """Return a kernel argument whose `len` is `length`.

    The length of a tuple is known when compiling, so loops over it unroll. All long ones share one kernel.
    """
    return (0,) * length if length <= MAX_UNROLLED else np.empty(length, np.uint8)


def loading_seconds() -> float:
    """Return the wall time that this process has spent on compiling and loading kernels."""
    return _loading_seconds


def _renew_lock() -> None:
    """The thread that held the lock does not exist in a forked child."""
    global _loading_lock
    _loading_lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
