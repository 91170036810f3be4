"""The cache of compiled kernels, through new processes, as users meet it."""

import subprocess
import sys
from pathlib import Path

import pytest

KERNELS = """
from mdscli.native.jit import inline, kernel
OFFSET = 1
@inline
def shifted(value):
    return value + OFFSET
@kernel
def doubled(value):
    return 2 * shifted(value)
"""
JOB = """
import logging, sys
logging.basicConfig(stream=sys.stdout, level="INFO", format="%(message)s")
from kernels import doubled
{}
print(doubled(10))
assert "numba" not in sys.modules
"""


@pytest.fixture(autouse=True)
def cold_cache(tmp_path, monkeypatch):
    (tmp_path / "kernels.py").write_text(KERNELS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MDSCLI_CACHE", "cache")


def start(after_import=""):
    return subprocess.Popen(
        [sys.executable, "-Bc", JOB.format(after_import)], stdout=subprocess.PIPE, text=True
    )


def outcome(job):
    """Return the kernel's value, and whether this job compiled it."""
    *notes, value = job.communicate()[0].splitlines()
    assert job.returncode == 0
    return int(value), "compiling doubled" in notes


def saved_kernels():
    return [path for path in Path("cache").iterdir() if not path.suffix]


def test_jobs_that_start_together_compile_once():
    jobs = [start() for _ in range(8)]
    assert sorted(outcome(job) for job in jobs) == [(22, False)] * 7 + [(22, True)]
    assert len(saved_kernels()) == 1


def test_an_upgrade_runs_no_stale_kernel():
    upgraded = KERNELS.replace("OFFSET = 1", "OFFSET = 2")
    assert outcome(start(f"open('kernels.py', 'w').write({upgraded!r})")) == (22, True)
    assert outcome(start()) == (24, True)


def test_a_damaged_kernel_is_compiled_again():
    outcome(start())
    (kernel,) = saved_kernels()
    code = kernel.read_bytes()
    for damaged in code[:100], code[:400] + b"x" * 200 + code[600:]:
        kernel.write_bytes(damaged)
        assert outcome(start()) == (22, True)
    assert outcome(start()) == (22, False)


def test_numbas_settings_do_not_change_the_code(monkeypatch):
    outcome(start())
    (kernel,) = saved_kernels()
    usual = kernel.read_bytes()
    kernel.unlink()
    for name, value in {"NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "1", "NUMBA_BOUNDSCHECK": "1"}.items():
        monkeypatch.setenv(name, value)
    Path(".numba_config.yaml").write_text("debuginfo: 1\n")
    assert outcome(start()) == (22, True)
    assert kernel.read_bytes() == usual


def test_unlike_processors_share_a_folder(monkeypatch):
    outcome(start())
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    assert outcome(start()) == (22, True)
    assert len(saved_kernels()) == 2


@pytest.mark.parametrize("has_home", [True, False])
def test_with_nowhere_to_write(monkeypatch, has_home):
    for name in "MDSCLI_CACHE", "XDG_CACHE_HOME", "HOME":
        monkeypatch.delenv(name, raising=False)
    if has_home:
        monkeypatch.setenv("HOME", str(Path("kernels.py").absolute()))
    before = sorted(Path().rglob("*"))
    note, *_, value = start("import pwd; pwd.getpwuid = {}.__getitem__").communicate()[0].splitlines()
    assert "set MDSCLI_CACHE" in note
    assert (value, sorted(Path().rglob("*"))) == ("22", before)
