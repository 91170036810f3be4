"""The errors that a user can cause. Each message names the cause and, where there is one, the mend."""


class MdsError(Exception):
    """Base of the errors that mdscli raises on purpose."""


class DataError(MdsError, ValueError):
    """The input is unreadable, invalid or too large."""


class UsageError(MdsError, ValueError):
    """An option is invalid, or cannot apply."""


class Stopped(KeyboardInterrupt):
    """A signal or the time limit ended work that had nothing to keep yet."""


class Unfinished(Stopped):
    """A step gave way to a stop request. Its caller may still have something else to save."""


def needs_extra(job: str, library: str, extra: str) -> str:
    """The command names a folder, since mdscli is not on PyPI."""
    return f'{job} needs {library}; in a clone of mdscli, run: pip install ".[{extra}]"'


def describe_error(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "out of memory"
    return str(error) if isinstance(error, MdsError | OSError) else f"{type(error).__name__}: {error}"
