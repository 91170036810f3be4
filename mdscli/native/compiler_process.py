"""Run the compiler in a child process, which starts with the first request and ends with this process.

numba's settings and its registries belong to a whole process. In one of its own, the user's settings cannot
change our machine code, and our settings and types cannot change the user's numba.
"""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from mdscli.errors import MdsError
from mdscli.native.kinds import PortableKind
from mdscli.native.routines import Source
from mdscli.native.target import processor


class Request(NamedTuple):
    kernel: str  # its digest
    sources: dict[str, Source]
    arguments: PortableKind


class Reply(NamedTuple):
    code: bytes = b""  # a marshalled list of object files
    error: str = ""


class CompilationError(Exception):
    """A kernel is not code that numba can compile. That is a bug in the kernel."""


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    return inherited | {
        "PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path),
        "NUMBA_CPU_NAME": processor().name,
        "NUMBA_CPU_FEATURES": processor().features,
        "NUMBA_DISABLE_INTEL_SVML": "1",  # a library that only numba would load
        "OPENBLAS_NUM_THREADS": "1",
    }


@cache
def _compiler(owner: int) -> subprocess.Popen[bytes]:
    """Start the compiler of the process `owner`. A forked child must not talk to its parent's."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "mdscli.native.compiler"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # a pipeline must not wait for the compiler to close it
        cwd=os.path.dirname(__file__),  # numba would read a settings file in the user's folder
        env=_environment(),
        start_new_session=True,  # after Ctrl-C, saving the best result may still need a kernel
    )
    atexit.register(_stop, process, owner)
    return process


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError), process:  # leaving closes the pipes, and waits
            process.kill()


def compile_kernel(request: Request) -> bytes:
    """Return a kernel's code, for `link`. One thread calls this at a time."""
    process = _compiler(os.getpid())
    assert process.stdin and process.stdout
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        reply = pickle.load(process.stdout)
    except BaseException as error:  # after an interruption too, or the next request would get this reply
        _stop(process, os.getpid())
        _compiler.cache_clear()
        if isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
            raise MdsError(
                f"the compiler ended with status {process.returncode}; it needs about 300 MB of memory,"
                f" and `{sys.executable} -c 'import numba'` must work"
            ) from None
        raise
    if reply.error:
        raise CompilationError(reply.error)
    return reply.code
