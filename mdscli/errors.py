"""The errors that a user can cause. Each message names the cause and, where there is one, the mend."""


class MdsError(Exception):
    """Base of the errors that mdscli raises on purpose."""


class DataError(MdsError, ValueError):
    """The input is unreadable, invalid or too large."""


class UsageError(MdsError, ValueError):
    """An option is invalid, or cannot apply."""


class Stopped(KeyboardInterrupt):
    """A signal or the time limit ended work that had nothing to keep yet."""
