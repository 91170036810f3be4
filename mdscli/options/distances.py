"""The options of `distances`."""

from dataclasses import dataclass

from mdscli.options.base import ThreadOptions
from mdscli.options.reading import ReadOptions


@dataclass(kw_only=True)
class DistanceOptions(ThreadOptions, ReadOptions):
    """The options of reading say all that there is to say about the distances."""
