"""Run the Slurm examples of docs/clusters.md. Start this as `tools/slurm/cluster.sh pytest tools/slurm`."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import mdscli

MANUAL = Path(__file__).parents[2] / "docs/clusters.md"
PATIENCE = 200  # seconds; Slurm looks for jobs past their limit only twice a minute


@pytest.fixture(autouse=True)
def graphs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    if "SLURM_CONF" not in os.environ or os.uname().nodename != "localhost":
        pytest.fail("these tests submit jobs; run them through tools/slurm/cluster.sh")
    monkeypatch.chdir(tmp_path)
    os.mkdir("graphs")
    write_mesh("graphs/a.mtx", 100)
    write_mesh("graphs/b.mtx", 144)


def write_mesh(path: str, points: int) -> None:
    graph = mdscli.generate("saddle", points=points).graph
    assert graph is not None
    matrix = scipy.sparse.coo_array((np.ones(len(graph.edges)), tuple(graph.edges.T)), (points, points))
    scipy.io.mmwrite(path, matrix + matrix.T, field="pattern")


def example(name: str) -> str:
    """Write the file that the manual shows by `cat NAME`, and return the commands that follow it."""
    found = re.search(
        rf"\$ cat {name}\n(.*?)(?=^\$ |^```)(.*?)```", MANUAL.read_text(), re.DOTALL | re.MULTILINE
    )
    assert found
    Path(name).write_text(found[1])
    return re.sub(r"^\$ ", "", found[2], flags=re.MULTILINE)


def shell(commands: str) -> str:
    return subprocess.check_output(["bash", "-ec", commands], text=True).strip()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def wait_for_all_jobs() -> None:
    wait_until(lambda: not shell("sleep 1; squeue --noheader"))


def run_into_time_limit(job: str) -> None:
    """Let a job time out. It is frozen meanwhile, and Slurm wakes it just before its SIGTERM."""
    for line in shell(f"scontrol listpids {job}").splitlines()[1:]:
        if (pid := int(line.split()[0])) > 0 and "slurmstepd" not in Path(f"/proc/{pid}/comm").read_text():
            os.kill(pid, signal.SIGSTOP)
    shell(f"scontrol update job {job} EndTime=now+2")
    wait_for_all_jobs()
    assert "JobState=TIMEOUT" in shell(f"scontrol show job {job}")


def stresses(path: str) -> list[float]:
    return mdscli.compare(path, merge=True).rows["raw_stress"].tolist()


def stresses_without_slurm() -> list[float]:
    return mdscli.compare(sorted(Path("graphs").glob("*.mtx"))).rows["raw_stress"].tolist()


def test_the_job_array() -> None:
    shell(example("array.sh"))
    wait_for_all_jobs()
    assert len(os.listdir("parts")) == 20
    assert stresses("fits.h5") == stresses_without_slurm()


def test_a_comparison_goes_on_after_its_time_limit() -> None:
    example("array.sh")
    write_mesh("graphs/b.mtx", 2025)
    script = Path("array.sh")
    script.write_text(script.read_text().replace("1-20", "1-1").replace("/20", "/1"))
    submit = "mkdir -p parts; sbatch --parsable array.sh"
    job = shell(submit)
    journal = Path("parts/1.h5.partial")
    wait_until(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 30)
    run_into_time_limit(job)
    assert not Path("parts/1.h5").exists()
    again = shell(submit)
    wait_for_all_jobs()
    assert re.search(r"[345]\d of 60 fits are already in", Path(f"slurm-{again}_1.out").read_text())
    assert stresses("parts/1.h5") == stresses_without_slurm()


def test_a_fit_is_saved_at_its_time_limit() -> None:
    write_mesh("large.mtx", 40_000)
    mdscli.layout("large.mtx", max_iter=1)  # compiles the kernels
    job = shell(example("fit.sh")).split()[-1]
    time.sleep(10)
    run_into_time_limit(job)
    run = mdscli.read("large.h5")
    assert isinstance(run, mdscli.Layout)
    assert run.summary["termination"] == "interrupted"


def test_dask_jobqueue() -> None:
    example("experiment.py")
    script = Path("experiment.py")
    script.write_text(script.read_text().replace(": 16", ": 2").replace("jobs=4", "jobs=1"))
    subprocess.run([sys.executable, script], check=True, timeout=PATIENCE)
    wait_for_all_jobs()
    assert stresses("fits.h5") == stresses_without_slurm()
