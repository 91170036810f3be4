"""Keep compiled kernels in a folder.

Each variant of a kernel is one file, named by a hash of all that its code depends on. The file starts with a
hash of the rest, since damaged machine code would crash, or compute something else.
"""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import llvmlite
import numpy as np
import platformdirs

from mdscli.native.kinds import EntryPoint, Kind, PortableKind, portable_kind
from mdscli.native.routines import Routine
from mdscli.native.simd import CACHE_LINE, LANES
from mdscli.native.target import link, processor

MAX_WAIT = 20  # seconds for another process that is compiling the same kernel; it may have been suspended
CHECKSUM_BYTES = hashlib.sha256().digest_size

log = logging.getLogger("mdscli")
_loaded: dict[str, bytes] = {}  # the code of each kernel in use, by its file's name


def cache_folder() -> Path:
    with suppress(RuntimeError):  # as in a container whose user has no home
        folder = Path(os.environ.get("MDSCLI_CACHE") or platformdirs.user_cache_path("mdscli")).expanduser()
        return folder.absolute()
    return Path(os.devnull)


def is_writable() -> bool:
    """Make the cache's folder if it is absent, and say whether kernels can be saved in it."""
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)


def load_kernel(kernel: Routine, kinds: Kind) -> EntryPoint:
    """Return a kernel's machine code for these kinds of arguments. One thread calls this at a time."""
    arguments = portable_kind(kinds)
    key = repr((kernel.digest, arguments, processor(), _toolchain_at_start()))
    digest = hashlib.sha256(key.encode()).hexdigest()[:32]
    path = cache_folder() / f"{kernel.function.__name__}-{digest}"
    if path.name not in _loaded:
        _loaded[path.name] = _read(path) or _compile_once(kernel, arguments, path)
    return link(_loaded[path.name])


def save_loaded() -> None:
    """Save the kernels that this process has loaded, if the folder has been changed or emptied since."""
    for name, code in list(_loaded.items()):
        path = cache_folder() / name
        if not _read(path):
            _write(path, code)


def _toolchain() -> str:
    """Return a hash of the programs that turn a kernel into machine code."""
    here = Path(__file__).parent
    files = [here / "target.py", *sorted(here.glob("compiler/*.py"))]
    numba = find_spec("numba")
    if numba and numba.origin:  # importing numba, or reading its metadata, would take longer than a small fit
        files += Path(numba.origin).parent.glob("_version.py")
    settings = repr((sys.version, np.__version__, llvmlite.__version__, LANES, CACHE_LINE)).encode()
    return hashlib.sha256(b"\0".join([settings, *(file.read_bytes() for file in files)])).hexdigest()


_toolchain_at_start = cache(_toolchain)


def _compile_once(kernel: Routine, arguments: PortableKind, path: Path) -> bytes:
    """Of many jobs that start on a cold cache, one compiles, and the others read what it saves."""
    from mdscli.native.compiler_process import Request, compile_kernel

    _explain_the_wait()
    with _turn_at(path):
        if saved := _read(path):
            return saved
        log.info("compiling %s", kernel.function.__name__.lstrip("_"))
        code = compile_kernel(Request(kernel.digest, kernel.sources(), arguments))
        _write(path, code)
        return code


@cache
def _explain_the_wait() -> None:
    if is_writable():
        log.info("compiling for this processor; later runs start at once")
    else:
        log.info("compiling for this processor; set MDSCLI_CACHE to a writable folder to do so only once")


@contextmanager
def _turn_at(path: Path) -> Iterator[None]:
    """Hold a kernel's lock if it can be had. It only saves work, so all is well without it."""
    from filelock import FileLock

    with ExitStack() as held:
        if is_writable():
            with suppress(OSError, NotImplementedError):
                held.enter_context(FileLock(path.with_suffix(".lock"), MAX_WAIT))
        yield


def _read(path: Path) -> bytes | None:
    """Return the code in a file, or None if the file is absent or damaged."""
    try:
        saved = path.read_bytes()
    except OSError:
        return None
    code = saved[CHECKSUM_BYTES:]
    return code if saved[:CHECKSUM_BYTES] == hashlib.sha256(code).digest() else None


def _write(path: Path, code: bytes) -> None:
    if _toolchain() != _toolchain_at_start():  # an upgrade during this run has replaced the compiler
        return
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        with suppress(OSError):  # with nowhere to write, every run compiles
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
