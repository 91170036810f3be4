"""Where output goes. A file is written beside its target and then renamed, so the old one stays whole."""

import errno
import os
import re
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import BinaryIO, NamedTuple

from mdscli.errors import UsageError

Target = str | os.PathLike[str] | None  # None and "-" are stdout
STDIN = 0  # its descriptor
DRAFT_SUFFIX = ".part"
MAX_NAME_IN_DRAFT = 40  # characters of the target's name, so that the draft's is not too long


class Draft(NamedTuple):
    """A file that is written whole, and waits to take its target's name."""

    path: str
    target: str


_drafts: ContextVar[list[Draft] | None] = ContextVar("drafts", default=None)
_unfinished: set[str] = set()  # every draft of this process


def _path(target: Target) -> str:
    return "-" if target is None else os.fspath(target)


def _name(target: Target) -> str:
    return "stdout" if is_stdout(target) else _path(target)


def is_stdout(target: Target) -> bool:
    return _path(target) == "-"


def _descriptor(target: Target) -> int | None:
    """Return the open descriptor that a target names, if any.

    Opening /dev/stdout anew would truncate the file that a shell has opened for appending.
    """
    path = "/dev/stdout" if is_stdout(target) else os.path.abspath(_path(target))
    if number := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", path):
        return int(number[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(path)


def is_stream(target: Target) -> bool:
    """Tell whether the target is written in place: a descriptor, a device or a pipe."""
    path = _path(target)
    return _descriptor(target) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _identity(place: str | int) -> Hashable:
    """Return what is equal for all names of one file, whether or not it exists yet."""
    try:
        status = os.stat(place)
    except OSError:
        return place if isinstance(place, int) else os.path.realpath(place)
    return status.st_dev, status.st_ino


@contextmanager
def naming_in_errors(target: Target) -> Iterator[None]:
    """Make an OSError, such as a full disk, name the target rather than its draft or no file at all."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or str(error.filename).endswith(DRAFT_SUFFIX)):
            error.filename = _name(target)
        raise


def _draft_beside(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name[:MAX_NAME_IN_DRAFT]}.{os.urandom(6).hex()}{DRAFT_SUFFIX}")


def _check_writable(target: str) -> None:
    path = os.path.realpath(target)
    if os.path.isdir(path) or target.endswith(os.sep):
        raise OSError(errno.EISDIR, "it is a folder; name a file in it")
    with suppress(FileNotFoundError):
        os.stat(target)  # a loop of links, or too long a name
        if not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
    if not is_stream(target):
        if not os.path.isdir(os.path.dirname(path)):
            raise OSError(errno.ENOENT, "its folder does not exist")
        draft = _draft_beside(path)
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL))
        os.unlink(draft)


def check_targets(targets: Iterable[Target], inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work, what could not be written or would destroy something. None is stdout."""
    paths = [os.fspath(source) for source in inputs if isinstance(source, str | os.PathLike)]
    places = [STDIN if path == "-" else path for path in paths]
    read = {_identity(place) for place in places if os.path.isfile(place)}
    taken = set()
    for target in targets:
        name = _name(target)
        descriptor = _descriptor(target)
        identity = _identity(name if descriptor is None else descriptor)
        if identity in read:
            raise UsageError(f"{name} is also an input; write to another file")
        if identity in taken and name != os.devnull:
            raise UsageError(f"two outputs would go to {name}; give each its own file")
        taken.add(identity)
        with naming_in_errors(target):
            if descriptor is None:
                _check_writable(name)
            else:
                os.fstat(descriptor)


def _discard(draft: str) -> None:
    with suppress(OSError):
        os.unlink(draft)
    _unfinished.discard(draft)


def discard_drafts() -> None:
    """Remove every draft, in a process that is about to end without unwinding."""
    for draft in list(_unfinished):
        _discard(draft)


@contextmanager
def together() -> Iterator[list[Draft]]:
    """Let the files written in this block take their targets' names only once all of them are written."""
    if (outer := _drafts.get()) is not None:
        yield outer
        return
    drafts: list[Draft] = []
    token = _drafts.set(drafts)
    try:
        yield drafts
        for draft in drafts:
            with naming_in_errors(draft.target):
                os.replace(draft.path, draft.target)
    finally:
        _drafts.reset(token)
        for draft in drafts:
            _discard(draft.path)


@contextmanager
def replacing(target: Target) -> Iterator[BinaryIO]:
    """Open a binary file that becomes `target` if the block ends well. A stream is written directly."""
    opening = _open_stream(target) if is_stream(target) else _open_draft(os.path.realpath(_path(target)))
    with naming_in_errors(target), opening as file:
        yield file


@contextmanager
def _open_stream(target: Target) -> Iterator[BinaryIO]:
    if sys.stdout is not None:
        sys.stdout.flush()
    descriptor = _descriptor(target)
    with open(_path(target), "wb") if descriptor is None else open(descriptor, "wb", closefd=False) as stream:
        yield stream


@contextmanager
def _open_draft(path: str) -> Iterator[BinaryIO]:
    draft = _draft_beside(path)
    _unfinished.add(draft)
    try:
        with open(draft, "x+b") as file:
            _copy_permissions(path, file)
            yield file
            file.flush()
            os.fsync(file.fileno())  # network file systems report a full disk only now
        with together() as drafts:
            drafts.append(Draft(draft, path))
    except BaseException:
        _discard(draft)
        raise


def _copy_permissions(path: str, file: BinaryIO) -> None:
    with suppress(OSError):  # the target is new, or this file system keeps no permissions
        old = os.stat(path)
        os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
        os.fchown(file.fileno(), -1, old.st_gid)
