"""Compile kernels with numba, and keep them in a per-user cache.

numba's own cache goes stale when a callee in another file changes, fails where nothing is writable,
and can mix up signatures when processes race on its index. Here each compiled kernel is one file,
named by a hash of all that it depends on. It starts with a hash of the rest: damaged machine code would
crash, or compute something else.
"""

import hashlib
import itertools
import logging
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

import mdscli

ROOT = Path(__file__).parents[2]
LONGEST_WAIT = 10  # seconds, for another process that is compiling the same kernel
log = logging.getLogger("mdscli")
_compilations = itertools.count()  # unlike a cache, it tells only one thread that it is the first


def kernel(function: Callable[..., Any]) -> Any:
    """A compiled function that Python calls. It releases the GIL and keeps IEEE arithmetic."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    compiled._cache = _KernelCache(function)
    compiled.compile = partial(compiled._cache.in_turn, compiled.compile, compiled.targetctx)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """A compiled function that only kernels call. It allocates nothing, so it counts no references."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, error_model="numpy", _nrt=False, **wrappers)(function)


def pasted(function: Callable[..., Any]) -> Any:
    """Like `inline`, but not first compiled by itself. For a long body that makes up a whole kernel."""
    return numba.njit(inline="always")(function)


def sized(length: int) -> Any:
    """Something of this `len` for a kernel. A short tuple's is known when compiling, so its loops unroll.

    All longer ones share one kernel.
    """
    return (0,) * length if length <= 8 else np.empty(length, np.uint8)


def cache_folder() -> Path:
    with suppress(RuntimeError):  # as in a container whose user has no home
        folder = Path(os.environ.get("MDSCLI_CACHE") or platformdirs.user_cache_path("mdscli")).expanduser()
        return folder.absolute()
    return Path(os.devnull)


@cache
def _source(module: str) -> str:
    path = ROOT / f"{module.replace('.', '/')}.py"
    return path.read_text("utf-8") if path.is_file() else ""


@cache
def _sources_behind(module: str) -> str:
    """A hash of the source of a module and of all ours that it imports, directly or not."""
    modules = [module]
    for name in modules:
        for parent, names in re.findall(r"^from (mdscli\S*) import (\([^)]*|.*)", _source(name), re.M):
            imported = [parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", names))]
            modules += [each for each in imported if each not in modules and _source(each)]
    return hashlib.sha256("\0".join(modules + list(map(_source, modules))).encode()).hexdigest()


def _announce_compilation() -> None:
    if next(_compilations):
        return
    with suppress(OSError):
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    if cache_folder().is_dir() and os.access(cache_folder(), os.W_OK):
        log.info("compiling for this processor; later runs start at once")
    else:
        log.info("compiling for this processor; set MDSCLI_CACHE to a writable folder to do so only once")


class _KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = function.__name__
        self.sources = _sources_behind(function.__module__)  # now: an upgrade may replace them during a run

    def _path(self, signature: Any, context: Any) -> Path:
        versions = mdscli.__version__, numba.__version__, llvmlite.__version__, sys.version
        key = repr((signature, context.codegen().magic_tuple(), versions, self.sources))
        return cache_folder() / f"{self.name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"

    def in_turn(self, load_or_compile: Callable[[Any], Any], context: Any, signature: Any) -> Any:
        """Of many jobs that start on a cold cache, one compiles and the others load what it saves."""
        path = self._path(signature, context)
        with ExitStack() as held:
            if not os.path.exists(path):
                from filelock import FileLock

                _announce_compilation()
                with suppress(OSError, NotImplementedError):  # the lock only saves work
                    held.enter_context(FileLock(path.with_suffix(".lock"), LONGEST_WAIT))
            return load_or_compile(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        saved = b""
        with suppress(OSError):
            saved = self._path(signature, context).read_bytes()
        if saved[:32] != hashlib.sha256(saved[32:]).digest():
            _announce_compilation()
            return None
        # Finished machine code needs only the runtime. Loading the whole compiler costs 0.3 s.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(saved[32:]))

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.target_context)
        draft, code = path.with_suffix(f".{uuid.uuid4().hex}"), dumps(result._reduce())
        with suppress(OSError):  # with nowhere to write, every run compiles
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
        with suppress(OSError):
            draft.unlink()
