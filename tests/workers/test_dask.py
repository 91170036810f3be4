"""A real Dask cluster. Every server is started here, on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import mdscli
from mdscli.files.read import read_layout
from tests.conftest import ROOT
from tests.support.comparisons import ENDLESS, LONG, SMALL, STOPPED, eventually, rows_of, saved, started

pytestmark = pytest.mark.usefixtures("inputs")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, in a folder where the inputs' relative paths lead nowhere."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    file = str(folder / "scheduler.json")
    common = [
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        "--scheduler-file",
        file,
    ]
    worker = [
        "worker",
        *common,
        "--nthreads",
        "1",
        "--no-nanny",
        "--memory-limit",
        "2GB",
        "--local-directory",
        str(folder),
    ]
    servers = [
        psutil.Popen(
            [sys.executable, "-m", "dask", *arguments],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(ROOT)},
            stderr=subprocess.DEVNULL,
        )
        for arguments in (["scheduler", *common, "--port", "0"], worker, worker)
    ]
    try:
        eventually(lambda: os.path.exists(file) and os.path.getsize(file))
        with distributed.Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            client.file, client.servers = file, servers
            yield client
    finally:
        for server in servers:
            with suppress(psutil.NoSuchProcess):
                server.kill()
            server.wait()


def test_dask_gives_the_serial_rows_and_layouts(cli, cluster):
    assert cli("compare", *SMALL, "--jobs", 1, "-o", "serial.csv").code == 0
    assert cli("compare", *SMALL, "--dask", cluster.scheduler.address, "-o", "dask.csv").code == 0
    assert rows_of("dask.csv") == rows_of("serial.csv")
    cli("layout", "graph.csv", "-o", "start.csv")
    remote = ["--dask-file", cluster.file, "--init", "start.csv", "-o", "{name}.h5"]
    result = cli("layout", *SMALL[:2], "absent.csv", *remote)
    assert (result.code, "1 of 3 inputs failed" in result.err) == (1, True)
    here = mdscli.layout("table.csv", init="start.csv")
    assert np.array_equal(read_layout("table.h5").coordinates, here.coordinates)
    assert read_layout("graph.h5").options["init"] == "start.csv"
    scoring = ["score", *SMALL[:2], "{name}.h5", "--reference", "start.csv"]
    assert cli(*scoring, *remote[:2]).out == cli(*scoring).out != ""


def test_dask_gives_the_serial_ellipses(cli, cluster):
    study = "stability", "table.csv", "--method", "jackknife", "--replicates", 6
    assert cli(*study, "--dask-file", cluster.file).out == cli(*study, "--jobs", 1).out != ""


def test_a_job_past_a_workers_memory_limit_is_refused(cli, cluster):
    Path("path.txt").write_text("".join(f"{at} {at + 1} {1 + at % 3}\n" for at in range(40_000)))
    result = cli("layout", "path.txt", "--pivots", 0, "--dask-file", cluster.file, "-o", "{name}.h5")
    assert result.code == 1
    assert "1.65 GB is usable under the Dask worker's limit" in result.err


def test_a_signal_frees_the_dask_workers(point, cluster):
    def running():
        return sum(cluster.run(lambda dask_worker: len(dask_worker.active_threads)).values())

    with started(*ENDLESS, "--time-limit", "1000", "--dask-file", cluster.file, "-o", "f.csv") as command:
        saved(1)
        eventually(running)
        command.terminate()
        assert STOPPED & set(command.communicate(timeout=60)[1].splitlines())
    eventually(lambda: not running(), 30)


def test_killing_a_dask_worker_loses_and_doubles_nothing(cluster, serial):
    with started(*LONG, "--dask-file", cluster.file, "-o", "f.csv") as command:
        saved(3)
        cluster.servers[1].kill()
        assert not Path("f.csv").exists()
        command.communicate(timeout=120)
    assert (command.returncode, rows_of("f.csv")) == (0, serial)


def test_losing_the_scheduler_records_no_failures(point, cluster):
    with started(*ENDLESS, "--time-limit", "1000", "--dask-file", cluster.file, "-o", "f.csv") as command:
        saved(1)
        cluster.close()
        cluster.servers[0].kill()
        message = command.communicate(timeout=120)[1]
    assert (command.returncode, "was lost" in message, "Traceback" in message) == (1, True, False)
    assert "backend_error" not in Path("f.csv.partial").read_text()


def test_a_scheduler_that_is_not_there(cli):
    dask = pytest.importorskip("dask")
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        result = cli("compare", "graph.csv", "--dask", f"127.0.0.1:{silent.getsockname()[1]}", "-o", "f.csv")
    assert (result.code, "cannot reach" in result.err) == (1, True)
    assert "does not exist" in cli("compare", "graph.csv", "--dask-file", "absent.json").err
    assert sorted(os.listdir()) == ["graph.csv", "table.csv"]
