"""`mdscli.MDS`, or a class that says how to get it, so that `from mdscli import *` needs no scikit-learn."""

from typing import TYPE_CHECKING

from mdscli.errors import MdsError, needs_extra

__all__ = ["MDS"]


class _Unavailable:
    """A scikit-learn estimator, which needs scikit-learn 1.6 or later."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise MdsError(needs_extra("mdscli.MDS", "scikit-learn 1.6 or later", "sklearn"))


try:
    from mdscli.api.estimator import MDS
except ImportError:
    if not TYPE_CHECKING:
        MDS = _Unavailable
