"""Where output goes. A file is written beside its target and then renamed, so the old one stays whole."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, BinaryIO

from mdscli.errors import UsageError

_drafts: ContextVar[list[tuple[str, str]] | None] = ContextVar("drafts", default=None)
_unfinished: set[str] = set()  # every draft of this process


def is_stdout(target: Any) -> bool:
    return target is None or os.fspath(target) == "-"


def _descriptor(target: Any) -> int | None:
    """Opening /dev/stdout anew would truncate the file that a shell has opened for appending."""
    path = "/dev/stdout" if is_stdout(target) else os.path.abspath(target)
    if number := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", path):
        return int(number[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(path)


def is_stream(target: Any) -> bool:
    """Whether the target is written in place: a descriptor, a device or a pipe."""
    return _descriptor(target) is not None or (os.path.exists(target) and not os.path.isfile(target))


def _identity(place: Any) -> Any:
    try:
        status = os.stat(place)
    except OSError:
        return place if isinstance(place, int) else os.path.realpath(place)
    return status.st_dev, status.st_ino


@contextmanager
def _blaming(target: Any) -> Iterator[None]:
    """Errors name the target, and not its draft."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or str(error.filename).endswith(".part")):
            error.filename = "stdout" if is_stdout(target) else os.fspath(target)
        raise


def _draft_beside(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.part")


def _check_writable(target: Any) -> None:
    path = os.path.realpath(target)
    if os.path.isdir(path) or os.fspath(target).endswith(os.sep):
        raise OSError(errno.EISDIR, "it is a folder; name a file in it")
    with suppress(FileNotFoundError):
        os.stat(target)  # a loop of links, or too long a name
        if not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
    if not is_stream(target):
        if not os.path.isdir(os.path.dirname(path)):
            raise OSError(errno.ENOENT, "its folder does not exist")
        os.close(os.open(draft := _draft_beside(path), os.O_CREAT | os.O_EXCL))
        os.unlink(draft)


def check_targets(targets: Iterable[Any], inputs: Iterable[Any] = ()) -> None:
    """Refuse, before any work, what could not be written or would destroy something. None is stdout."""
    paths = [0 if each == "-" else each for each in (os.fspath(p) for p in inputs if _is_path(p))]
    read, taken = {_identity(path) for path in paths if os.path.isfile(path)}, set()
    for target in targets:
        name, descriptor = "stdout" if is_stdout(target) else os.fspath(target), _descriptor(target)
        identity = _identity(target if descriptor is None else descriptor)
        if identity in read:
            raise UsageError(f"{name} is also an input; write to another file")
        if identity in taken and name != os.devnull:
            raise UsageError(f"two outputs would go to {name}; give each its own file")
        taken.add(identity)
        with _blaming(target):
            if descriptor is None:
                _check_writable(target)
            else:
                os.fstat(descriptor)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _discard(draft: str) -> None:
    with suppress(OSError):
        os.unlink(draft)
    _unfinished.discard(draft)


def discard_drafts() -> None:
    """For a process that ends without unwinding."""
    for draft in list(_unfinished):
        _discard(draft)


@contextmanager
def together() -> Iterator[list[tuple[str, str]]]:
    """Files written within take their targets' names only once all of them are written."""
    if (outer := _drafts.get()) is not None:
        yield outer
        return
    drafts: list[tuple[str, str]] = []
    token = _drafts.set(drafts)
    try:
        yield drafts
        for draft, path in drafts:
            with _blaming(path):
                os.replace(draft, path)
    finally:
        _drafts.reset(token)
        for draft, _ in drafts:
            _discard(draft)


@contextmanager
def replacing(target: Any) -> Iterator[BinaryIO]:
    """A binary file that becomes `target` if the block ends well. Streams are written directly."""
    with _blaming(target):
        if is_stream(target):
            descriptor = _descriptor(target)
            if sys.stdout is not None:
                sys.stdout.flush()
            with open(
                target if descriptor is None else descriptor, "wb", closefd=descriptor is None
            ) as stream:
                yield stream
            return
        path = os.path.realpath(target)
        _unfinished.add(draft := _draft_beside(path))
        try:
            with open(draft, "x+b") as file:
                with suppress(OSError):  # the target is new, or this file system keeps no such thing
                    old = os.stat(path)
                    os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
                    os.fchown(file.fileno(), -1, old.st_gid)
                yield file
                file.flush()
                os.fsync(file.fileno())  # network file systems report a full disk only now
            with together() as drafts:
                drafts.append((draft, path))
        except BaseException:
            _discard(draft)
            raise
