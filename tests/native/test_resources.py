"""The limits that a container, a batch system or a shell sets."""

import gc
import os
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from mdscli.dissimilarities.base import Distances
from mdscli.native import resources
from tests.conftest import run_process

CGROUPS = {
    "version 2": (
        "0::/job/step",
        {
            "job/cpu.max": "250000 100000",
            "job/memory.max": "300000000",
            "job/step/cpu.max": "max 100000",
            "job/step/memory.max": "max",
        },
    ),
    "version 1": (
        "5:memory:/job\n4:cpu,cpuacct:/job",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": "-1",
            "cpu,cpuacct/cpu.cfs_period_us": "100000",
            "cpu,cpuacct/job/cpu.cfs_quota_us": "300000",
            "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "9223372036854771712",
            "memory/job/memory.limit_in_bytes": "300000000",
        },
    ),
    "Red Hat 7": (
        "5:memory:/job\n4:cpuacct,cpu:/job",
        {
            "cpu,cpuacct/job/cpu.cfs_quota_us": "300000",
            "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
            "memory/job/memory.limit_in_bytes": "300000000",
        },
    ),
    "throttled": ("0::/", {"cpu.max": "300000 100000", "memory.max": "max", "memory.high": "300000000"}),
    "container": ("0::/outside/unseen", {"cpu.max": "300000 100000", "memory.max": "300000000"}),
}


def forget_limits():
    resources._cpu_quota.cache_clear()
    resources._system_memory_limit.cache_clear()


@pytest.fixture
def join_cgroups(tmp_path, monkeypatch):
    """Put this process on 64 CPUs, outside Slurm, and in make-believe control groups."""

    def join(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        forget_limits()

    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")
    yield join
    forget_limits()


@pytest.mark.parametrize("kind", CGROUPS)
def test_cgroup_limits(join_cgroups, kind):
    join_cgroups(*CGROUPS[kind])
    assert (resources.usable_cpus(), resources.usable_memory()) == (3, 300_000_000)


@pytest.mark.parametrize(
    "variables",
    [{"MEM_PER_NODE": "1000"}, {"MEM_PER_CPU": "250", "CPUS_ON_NODE": "4"}],
    ids=["--mem", "--mem-per-cpu"],
)
def test_slurm_limits_without_a_cgroup(join_cgroups, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    join_cgroups("0::/", {})
    assert resources.usable_memory() == 1000 * 2**20


def write_weighted_path(vertices):
    Path("path.txt").write_text("".join(f"{at} {at + 1} {1 + at % 3}\n" for at in range(vertices - 1)))


def test_a_fit_past_the_cgroup_memory_is_refused(cli, join_cgroups):
    join_cgroups(*CGROUPS["version 2"])
    write_weighted_path(20_000)
    result = cli("layout", "path.txt", "--pivots", 0)
    assert (result.code, result.out) == (1, "")
    assert "usable under the cgroup's limit" in result.err
    assert "--pivots" in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_ulimit_v_counts_the_addresses_of_libraries(tmp_path, monkeypatch):
    """The distances take 0.8 GB, which would fit beside the memory that Python really uses."""
    monkeypatch.chdir(tmp_path)
    write_weighted_path(20_000)
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (1_100_000_000, 1_100_000_000))
    done = run_process("layout", "path.txt", "--pivots", 0, preexec_fn=limit)
    assert (done.returncode, "is usable under ulimit -v" in done.stderr) == (1, True)


def test_the_functions_load_without_posix_modules():
    script = """
import os, sys
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "termios"]))
import mdscli
for name in "layout", "score", "gridify", "align", "generate", "read", "compare":
    getattr(mdscli, name)
del os.sysconf
from mdscli.native.resources import require_memory
require_memory(1e6, "a job", "")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
@pytest.mark.parametrize("limit", ["affinity", "slurm"])
def test_one_cpu_is_respected(tmp_path, monkeypatch, limit):
    one = {min(os.sched_getaffinity(0))}
    pin = (lambda: os.sched_setaffinity(0, one)) if limit == "affinity" else None
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "64" if pin else "1")
    (tmp_path / "edge.txt").write_text("a b\n")
    done = run_process("compare", tmp_path / "edge.txt", "--starts", 1, "--jobs", 2, preexec_fn=pin)
    assert "within the usable CPUs (1)" in done.stderr


@pytest.mark.parametrize("options", [{}, {"backend": "smacof"}, {"transform": "ordinal"}])
def test_a_job_frees_its_distances_without_a_collection(options):
    """Or a batch of large inputs would hold many at once."""
    table = pdist(np.random.default_rng(0).random((300, 3)))
    mdscli.score(table, mdscli.layout(table, max_iter=2, **options))  # compiling leaves garbage of its own
    gc.collect()
    gc.disable()
    try:
        before = sum(Distances in type(held).__mro__ for held in gc.get_objects())
        mdscli.score(table, mdscli.layout(table, max_iter=2, **options))
        assert sum(Distances in type(held).__mro__ for held in gc.get_objects()) == before
    finally:
        gc.enable()
