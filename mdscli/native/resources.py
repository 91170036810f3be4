"""The CPUs and memory that this process may use, under the limits of a container, a batch job or a shell."""

import math
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from mdscli.errors import TooLarge

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
PROCESS_PAGES = Path("/proc/self/statm")
# Past memory.high the kernel does not kill a job, but slows it to a crawl.
CGROUP_MEMORY_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")
INTERPRETER_BYTES = 250e6  # about what Python, the libraries and a parsed input hold beside a job's arrays
# Address space that is mapped, though hardly used, after a job has been admitted.
LATE_LIBRARY_ADDRESSES = 100e6  # late imports, and the buffers of BLAS
THREAD_ADDRESSES = 10e6  # a thread's stack; malloc does without an arena for it where none fits


class MemoryLimit(NamedTuple):
    size: int  # in bytes
    source: str  # what sets it, for messages


class _Share(NamedTuple):
    workers: int = 1  # how many processes like this one run side by side
    limit: MemoryLimit | None = None  # one that the system does not know of


_share: ContextVar[_Share] = ContextVar("memory_share", default=_Share())  # noqa: B039 - it is immutable


class WorkerOutOfMemory(BaseException):
    """A job fits in memory, but not in its worker's share. It passes every handler on its way out."""


@contextmanager
def memory_share(workers: int = 1, limit: MemoryLimit | None = None) -> Iterator[None]:
    """Run as one of `workers` processes that share the memory, or under a further `limit`."""
    token = _share.set(_Share(workers, limit))
    try:
        yield
    finally:
        _share.reset(token)


def _cgroup_folders() -> Iterator[Path]:
    """Yield the folders of this process's control groups and of their ancestors, whose limits also hold."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            # Red Hat 7 lists `cpuacct,cpu`, and mounts them as `cpu,cpuacct`.
            names = controllers.split(",")
            mounts = map(",".join, permutations(names)) if len(names) == 2 else [controllers]
            for mount in mounts:
                for folder in Path(group), *Path(group).parents:
                    yield CGROUPS / mount / folder.relative_to("/")


def _cgroup_numbers(*names: str) -> Iterator[list[int]]:
    """Yield the numbers in the named control files, for each group that sets them. `max` sets none."""
    for folder in _cgroup_folders():
        with suppress(OSError, ValueError):
            yield [int(word) for name in names for word in (folder / name).read_text().split()]


def _slurm_number(name: str) -> int:
    """Return one of the numbers that Slurm tells a job, or 0 if it is not set."""
    text = os.environ.get(f"SLURM_{name}", "")
    return int(text) if text.isdecimal() else 0


@cache
def _cpu_quota() -> int:
    shares = [*_cgroup_numbers("cpu.max"), *_cgroup_numbers("cpu.cfs_quota_us", "cpu.cfs_period_us")]
    quotas = [math.ceil(quota / period) for quota, period in shares if quota > 0]
    return min(quotas, default=os.cpu_count() or 1)


def usable_cpus() -> int:
    """Return the fewest CPUs that the affinity, the control groups and Slurm allow."""
    limits = [_cpu_quota(), _slurm_number("CPUS_PER_TASK")]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    return min(limit for limit in limits if limit > 0)


def _ulimit(name: str) -> int:
    """Return a limit that the shell set, such as `RLIMIT_AS`, or 0 if there is none."""
    try:
        import resource
    except ImportError:  # only POSIX has it
        return 0
    limit = resource.getrlimit(getattr(resource, name))[0]
    return 0 if limit == resource.RLIM_INFINITY else limit


@cache
def _system_memory_limit() -> MemoryLimit:
    installed = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE if hasattr(os, "sysconf") else sys.maxsize
    slurm_mebibytes = _slurm_number("MEM_PER_NODE") or (
        _slurm_number("MEM_PER_CPU") * _slurm_number("CPUS_ON_NODE")
    )
    limits = [
        MemoryLimit(installed, ""),
        MemoryLimit(slurm_mebibytes * 2**20, "the Slurm job's limit"),
        MemoryLimit(_ulimit("RLIMIT_AS"), "ulimit -v"),
        MemoryLimit(_ulimit("RLIMIT_DATA"), "ulimit -d"),
    ]
    for name in CGROUP_MEMORY_FILES:
        limits += [MemoryLimit(size, "the cgroup's limit") for (size,) in _cgroup_numbers(name)]
    return min((limit for limit in limits if limit.size > 0), key=lambda limit: limit.size)


def _memory_limit() -> MemoryLimit:
    return min(filter(None, [_system_memory_limit(), _share.get().limit]))


def usable_memory() -> int:
    """Return the most bytes that this process may hold."""
    return _memory_limit().size


def _free_addresses() -> float:
    """Return the bytes that `ulimit -v` leaves for new arrays. It counts all that is mapped, used or not."""
    limit = _ulimit("RLIMIT_AS")
    if not limit or not PROCESS_PAGES.exists():
        return math.inf
    mapped = int(PROCESS_PAGES.read_text().split()[0]) * mmap.PAGESIZE
    unmapped = max(limit - mapped, 0)
    return max(unmapped - LATE_LIBRARY_ADDRESSES - THREAD_ADDRESSES * usable_cpus(), unmapped / 4)


def require_memory(size: float, job: str, hint: str) -> None:
    """Refuse a job whose arrays of `size` bytes would not fit. `hint` says how to make it smaller."""
    available = max(usable_memory() - INTERPRETER_BYTES, usable_memory() / 4)
    room, source = min((available, _memory_limit().source), (_free_addresses(), "ulimit -v"))
    if size > room:
        usable = f"{room / 1e9:,.2f} GB is usable" + (f" under {source}" if source else "")
        raise TooLarge(f"{job} needs {size / 1e9:,.2f} GB of memory, and {usable}; {hint}")
    if size * _share.get().workers > available:
        raise WorkerOutOfMemory
