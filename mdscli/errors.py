"""The errors that a user can cause. Each message names the cause and, where there is one, the remedy."""

import re

# Control codes but the line feed, bytes of a file name that are not UTF-8, and marks that reverse text.
UNPRINTABLE = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]"
MAX_QUOTED = 40  # characters of a user's text in a message


class MdsError(Exception):
    """Base of the errors that mdscli raises on purpose."""

    _with_flags: str | None = None

    @property
    def for_command_line(self) -> str:
        """The message as it was first raised, which spells options as flags."""
        return self._with_flags or str(self)

    def reword(self, message: str) -> None:
        """Show a Python caller another message. The command line still shows the first."""
        self._with_flags = self.for_command_line
        self.args = (printable(message),)


class DataError(MdsError, ValueError):
    """The input is unreadable, invalid or too large."""


class TooLarge(DataError):
    """The job needs more memory than this process may use. It may succeed on a larger machine."""


class UsageError(MdsError, ValueError):
    """An option is invalid, or cannot apply."""


class Stopped(KeyboardInterrupt):
    """A signal or the time limit ended work that had nothing to keep yet."""


class Unfinished(Stopped):
    """A step gave way to a stop request. Its caller may still have something else to save."""


def printable(text: str) -> str:
    """Spell out the control codes in a user's label or file name, which a terminal would obey."""
    return re.sub(UNPRINTABLE, lambda code: ascii(code[0])[1:-1], text)


def quoted(label: object) -> str:
    """Return a user's text, short enough for a message."""
    text = str(label)
    return repr(text if len(text) <= MAX_QUOTED else text[: MAX_QUOTED - 3] + "...")


def is_lack_of_memory(error: BaseException) -> bool:
    return isinstance(error, TooLarge | MemoryError)


def needs_extra(job: str, library: str, extra: str) -> str:
    """Say how to install an optional library. The command names a folder, since mdscli is not on PyPI."""
    return f'{job} needs {library}; in a clone of mdscli, run: pip install ".[{extra}]"'


def describe_error(error: BaseException) -> str:
    """Word any error for the command line."""
    if isinstance(error, MdsError):
        return error.for_command_line
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, MemoryError):
        return "out of memory; raise the limit of the job or the shell (ulimit -v), or use a smaller input"
    return f"{type(error).__name__}: {error}"
