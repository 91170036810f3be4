"""The CPUs and memory that this process may use, batch-system limits included."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from mdscli.errors import DataError

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
memory_sharers = 1  # in a worker, how many run side by side


class WorkerOutOfMemory(BaseException):
    """A job fits in memory, but not in its worker's share. It passes every handler on its way out."""


def _cgroup_settings(name: str) -> Iterator[list[int]]:
    """The numbers in a control file, for this process's groups and their ancestors. `max` is passed over."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for folder in Path(group), *Path(group).parents:
                with suppress(OSError, ValueError):
                    words = (CGROUPS / controllers / folder.relative_to("/") / name).read_text().split()
                    yield [int(word) for word in words]


@cache
def _cpu_quota() -> int:
    version_1 = zip(_cgroup_settings("cpu.cfs_quota_us"), _cgroup_settings("cpu.cfs_period_us"), strict=False)
    shares = [*_cgroup_settings("cpu.max"), *(quota + period for quota, period in version_1)]
    quotas = (math.ceil(quota / period) for quota, period in shares if quota > 0)
    return min(quotas, default=os.cpu_count() or 1)


def usable_cpus() -> int:
    limits = [_cpu_quota()]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    return max(1, min(limits))


@cache
def usable_memory() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [
        limit for name in ("memory.max", "memory.limit_in_bytes") for (limit,) in _cgroup_settings(name)
    ]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def require_memory(size: float, job: str, mend: str) -> None:
    """Refuse a job whose arrays would not fit beside the interpreter and its libraries."""
    available = max(usable_memory() - 250e6, usable_memory() / 4)
    if size > available:
        raise DataError(
            f"{job} needs {size / 1e9:,.2f} GB of memory, and {available / 1e9:,.2f} GB is usable; {mend}"
        )
    if size * memory_sharers > available:
        raise WorkerOutOfMemory
