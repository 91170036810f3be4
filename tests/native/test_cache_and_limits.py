"""The kernel cache, and the limits that a batch system sets."""

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdscli
from mdscli.distances.base import Distances
from tests.conftest import ROOT, run_process

MODULES = {
    "constant": "OFFSET = 1\n",
    "callee": """from mdscli.native.jit import inline
from mdscli.constant import OFFSET
@inline
def shifted(value):
    return value + OFFSET
""",
    "caller": """from mdscli.native.jit import kernel
from mdscli.callee import shifted
@kernel
def doubled(value):
    return 2 * shifted(value)
""",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A copy of the package with a tiny kernel, and an empty cache."""
    shutil.copytree(ROOT / "mdscli", tmp_path / "mdscli", ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in MODULES.items():
        (tmp_path / f"mdscli/{name}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MDSCLI_CACHE", "cache")


def start(after_import="", module="caller"):
    script = (
        "import logging, sys; logging.basicConfig(stream=sys.stdout, level='INFO', format='%(message)s')\n"
        f"from mdscli.{module} import doubled\n{after_import}\nprint(doubled(10))"
    )
    return subprocess.Popen([sys.executable, "-Bc", script], stdout=subprocess.PIPE, text=True)


def outcome(job):
    """The kernel's value, and whether it was compiled."""
    *notes, value = job.communicate(timeout=300)[0].splitlines()
    assert job.returncode == 0
    return int(value), bool(notes)


def kernels():
    return [path for path in Path("cache").iterdir() if not path.suffix]


def test_twenty_jobs_on_a_cold_cache_compile_once(install):
    count = (
        "import atexit; atexit.register(lambda: doubled.stats.cache_misses and open('log', 'a').write('x'))"
    )
    assert [outcome(job)[0] for job in [start(count) for _ in range(20)]] == [22] * 20
    assert Path("log").read_text() == "x"
    assert len(kernels()) == 1
    assert outcome(start()) == (22, False)


def test_an_upgrade_runs_no_stale_kernel(install):
    upgrade_while_running = "open('mdscli/constant.py', 'w').write('OFFSET = 2')"
    assert outcome(start(upgrade_while_running)) == (22, True)
    assert outcome(start()) == (24, True)
    Path("mdscli/callee.py").write_text(MODULES["callee"].replace("+", "-"))
    assert outcome(start()) == (16, True)
    Path("mdscli/caller.py").rename("mdscli/moved.py")
    assert outcome(start(module="moved")) == (16, True)


def test_a_damaged_kernel_is_compiled_again(install):
    outcome(start())
    (kernel,) = kernels()
    code = kernel.read_bytes()
    for damaged in code[:100], code[:400] + bytes(200) + code[600:]:
        kernel.write_bytes(damaged)
        assert outcome(start()) == (22, True)
    assert outcome(start()) == (22, False)


@pytest.mark.parametrize("has_home", [True, False])
def test_with_nowhere_to_write(install, monkeypatch, has_home):
    for name in "MDSCLI_CACHE", "XDG_CACHE_HOME", "HOME":
        monkeypatch.delenv(name, raising=False)
    if has_home:
        monkeypatch.setenv("HOME", str(Path("mdscli/constant.py").absolute()))
    before = sorted(Path().rglob("*"))
    note, value = start("import pwd; pwd.getpwuid = {}.__getitem__").communicate()[0].splitlines()
    assert "set MDSCLI_CACHE" in note
    assert (value, sorted(Path().rglob("*"))) == ("22", before)


def under_cgroups(folder, membership, files, statement):
    """Run Python on 64 CPUs, in make-believe control groups."""
    for name, text in {"membership": membership, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    script = f"""if True:
        import os, pathlib
        from mdscli.cli.app import main
        from mdscli.native import resources
        os.environ.pop("SLURM_CPUS_PER_TASK", None)
        os.cpu_count, os.sched_getaffinity = lambda: 64, lambda _: range(64)
        resources.CGROUPS = pathlib.Path.cwd()
        resources.MEMBERSHIP = resources.CGROUPS / "membership"
        {statement}"""
    return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)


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
    "container": ("0::/outside/unseen", {"cpu.max": "300000 100000", "memory.max": "300000000"}),
}


@pytest.mark.parametrize("kind", CGROUPS)
def test_cgroup_limits(tmp_path, kind):
    done = under_cgroups(
        tmp_path, *CGROUPS[kind], "print(resources.usable_cpus(), resources.usable_memory())"
    )
    assert done.stdout == "3 300000000\n"


def test_a_fit_past_the_cgroup_memory_is_refused(tmp_path):
    (tmp_path / "path.txt").write_text("".join(f"{at} {at + 1}\n" for at in range(20_000)))
    done = under_cgroups(tmp_path, *CGROUPS["version 2"], "main(['layout', 'path.txt', '--pivots', '0'])")
    assert (done.returncode, done.stdout) == (1, "")
    assert "GB of memory" in done.stderr
    assert "--pivots" in done.stderr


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
        before = sum(isinstance(each, Distances) for each in gc.get_objects())
        mdscli.score(table, mdscli.layout(table, max_iter=2, **options))
        assert sum(isinstance(each, Distances) for each in gc.get_objects()) == before
    finally:
        gc.enable()
