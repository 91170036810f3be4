"""The options that share work out: among local processes, over a Dask cluster, or into shards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

from mdscli.errors import UsageError
from mdscli.options.base import Data, Options, option

Item = TypeVar("Item")


def shard_numbers(shard: Any) -> tuple[int, int]:
    """None is the one shard of a whole run."""
    if shard is None:
        return 1, 1
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(shard))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard must be I/N with I from 1 to N, such as 2/8, not {shard!r}")
    return int(found[1]), int(found[2])


@dataclass(kw_only=True)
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
        if "" in (self.dask, self.dask_file):  # an unset variable; Dask would start a cluster of its own
            raise UsageError("--dask and --dask-file must name a scheduler, and not be empty")
        if self.dask is not None:
            self.refuse("dask_file", because="with --dask; name the scheduler once")
        if self.is_remote:
            self.refuse("jobs", because="to Dask, whose workers are already started")
        if self.shard is not None:
            self.shard = "{}/{}".format(*shard_numbers(self.shard))

    @classmethod
    def take(cls, keywords: dict[str, Any]) -> Self:
        """Move these options out of a command's keywords."""
        return cls.parse({each.name: keywords.pop(each.name, None) for each in fields(cls)})

    @property
    def is_remote(self) -> bool:
        return self.dask is not None or self.dask_file is not None

    def share_of(self, items: Sequence[Item]) -> Sequence[Item]:
        """Items are dealt to the shards in turn."""
        index, count = shard_numbers(self.shard)
        return items[index - 1 :: count]
