"""The options that share work out: among local processes, over a Dask cluster, or into shards."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar

from mdscli.errors import UsageError
from mdscli.options.base import Data, Options, describe_value, option

Item = TypeVar("Item")


class Shard(NamedTuple):
    """Part `number` of `total`, counting from 1."""

    number: int
    total: int

    @classmethod
    def parse(cls, text: str | None) -> Self:
        """Read `I/N`. None is the one shard of a whole run."""
        if text is None:
            return cls(1, 1)
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UsageError(f"--shard must be I/N with I from 1 to N, such as 2/8, not {text!r}")
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


@dataclass(kw_only=True, eq=False, repr=False)
class ClusterOptions(Options):
    jobs: int | None = option(
        None, "Use at most this many local processes.", "Workers", least=1, shown="usable CPUs"
    )
    dask: str | None = option(
        None, "Run on the Dask scheduler at this address.", "Workers", metavar="ADDRESS"
    )
    dask_file: Data = option(
        None, "Run on the Dask scheduler that wrote this file.", "Workers", metavar="SCHEDULER_FILE"
    )
    shard: str | None = option(
        None, "Do only part I of N, counting from 1, as a job array does.", "Workers", metavar="I/N"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.dask_file, str | os.PathLike | None):
            raise UsageError(f"--dask-file must be a path, not {describe_value(self.dask_file)}")
        if "" in (self.dask, self.dask_file):  # an unset variable; Dask would start a cluster of its own
            raise UsageError("--dask and --dask-file must name a scheduler, and not be empty")
        if self.dask is not None:
            self.refuse("dask_file", because="with --dask; name the scheduler once")
        if self.is_remote:
            self.refuse("jobs", because="to Dask, whose workers are already started")
        if self.shard is not None:
            self.shard = str(Shard.parse(self.shard))

    @classmethod
    def take(cls, keywords: dict[str, Any]) -> Self:
        """Move these options out of a command's keywords."""
        return cls.parse({declared.name: keywords.pop(declared.name, None) for declared in fields(cls)})

    @property
    def is_remote(self) -> bool:
        return self.dask is not None or self.dask_file is not None

    def share_of(self, items: Sequence[Item]) -> Sequence[Item]:
        """Return this shard's items. They are dealt to the shards in turn."""
        shard = Shard.parse(self.shard)
        return items[shard.number - 1 :: shard.total]
