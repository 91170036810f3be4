"""Real worker processes, local and Dask's. Every server is started here, on loopback."""

import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import mdscli
from mdscli.experiments import paired
from mdscli.files.read import read_layout
from mdscli.native import resources
from mdscli.observer import Observer
from mdscli.options.cluster import ClusterOptions
from mdscli.workers import executor
from mdscli.workers import local as processes
from mdscli.workers.tasks import Task
from tests.conftest import COMMAND, ROOT, run_process
from tests.experiments.test_compare import SMALL, inputs, rows_of  # noqa: F401

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.usefixtures("inputs")
two_cpus = pytest.mark.skipif(resources.usable_cpus() < 2, reason="one CPU gets no workers")
LONG = ["compare", "graph.csv", "--backend", "sgd", "--allowances", "400", "--starts", "24"]
ENDLESS = ["compare", "point.txt", "graph.csv", "--backend=sgd", "--allowances=1000000", "--starts=1"]
CUT_SHORT = "mdscli: stopped; --resume goes on from any fits in f.csv.partial"  # inside a long call
STOPPED = {"mdscli: stopped with 1 of 2 fits done; add --resume to go on from f.csv.partial", CUT_SHORT}


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def saved(count):
    journal = Path("f.csv.partial")
    eventually(lambda: journal.exists() and journal.read_bytes().count(b"\n") >= count)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def started(*arguments):
    with psutil.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as command:
        try:
            yield command
        finally:
            with suppress(psutil.NoSuchProcess):
                command.kill()


@pytest.fixture
def point():
    """An input with nothing to fit, which is done at once."""
    Path("point.txt").write_text("a a\n")


@pytest.fixture
def serial(cli):
    assert cli(*LONG, "--jobs", 1, "-o", "serial.csv").code == 0
    return rows_of("serial.csv")


@pytest.fixture
def four_cpus(monkeypatch):
    monkeypatch.setattr(executor, "usable_cpus", lambda: 4)


@pytest.mark.parametrize(
    ("jobs", "threads", "count", "expected"),
    [
        (None, None, 9, (4, 1)),
        (None, None, 2, (2, 2)),
        (8, None, 9, (4, 1)),
        (4, 2, 9, (2, 2)),
        (1, 1, 9, (1, 1)),
    ],
)
def test_workers_stay_within_the_cpus(four_cpus, jobs, threads, count, expected):
    made = executor.Executor(ClusterOptions(jobs=jobs), count, threads, Observer())
    assert (made.jobs, made.threads) == expected


def test_a_small_experiment_starts_no_worker(cli, four_cpus, monkeypatch):
    monkeypatch.setattr(processes, "_Worker", None)
    assert cli("compare", *SMALL).code == 0


@pytest.mark.parametrize(("method", "compact"), [("fork", 0), ("fork", 100), ("spawn", 100)])
def test_workers_give_the_serial_rows(cli, four_cpus, monkeypatch, method, compact):
    monkeypatch.setattr(paired, "COMPACT_ITEMS", compact)
    monkeypatch.setattr(processes, "START_METHOD", method)
    for jobs in 1, 2:
        assert cli("compare", *SMALL, "--jobs", jobs, "-o", f"{jobs}.csv").code == 0
    assert rows_of("1.csv") == rows_of("2.csv")


def halve(number, observer):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return number / 2


def test_a_task_that_always_kills_its_worker_fails_alone(four_cpus):
    tasks = (Task(number, partial(halve, number)) for number in range(6))
    with executor.Executor(ClusterOptions(), 6, 1, Observer()).run(tasks, "halves") as outcomes:
        found = sorted((key, outcome.value, bool(outcome.error)) for key, outcome in outcomes)
    assert found == [(key, None if key == 3 else key / 2, key == 3) for key in range(6)]


def reserve(share, observer):
    resources.require_memory(share * (resources.usable_memory() - 250e6), "it", "ask for less")
    return resources.memory_sharers


def test_tasks_that_would_not_fit_in_memory_together_run_fewer_at_a_time(four_cpus):
    tasks = [Task(share, partial(reserve, share)) for share in (0.9, 0.4, 0.2, 2)]
    with executor.Executor(ClusterOptions(), 4, 1, Observer()).run(tasks, "tasks") as outcomes:
        assert {share: each.value for share, each in outcomes} == {0.2: 4, 0.4: 2, 0.9: 1, 2: None}


def test_a_failed_setup_fails_only_its_own_tasks(four_cpus):
    setup = partial(reserve, 2)
    tasks = [Task(0, halve, setup), Task(1, halve, setup), Task(2, partial(halve, 4))]
    with executor.Executor(ClusterOptions(), 3, 1, Observer()).run(tasks, "tasks") as outcomes:
        assert [each.value or each.error[-12:] for _, each in outcomes] == ["ask for less"] * 2 + [2]


def test_a_stop_keeps_what_workers_finished_while_the_next_input_was_read():
    pool, found = processes._Pool(lambda: None), []

    def tasks():
        yield Task("first", partial(halve, 4))
        assert pool.workers[0].pipe.poll(60)
        raise mdscli.Stopped

    with pytest.raises(mdscli.Stopped):
        found += pool.run(tasks(), 2, in_process=False)
    assert ([(key, outcome.value) for key, outcome in found], pool.workers) == ([("first", 2)], [])


@two_cpus
def test_killing_a_worker_and_then_the_command_loses_and_doubles_nothing(cli, serial):
    with started(*LONG, "--jobs", "2", "-o", "f.csv") as command:
        saved(2)
        command.children()[0].kill()
        saved(8)
        workers = command.children()
        assert not [each for process in (command, *workers) for each in process.net_connections("inet")]
        command.kill()
    eventually(lambda: all(map(has_ended, workers)))
    assert not Path("f.csv").exists()
    kept = [json.loads(line)["row"] for line in Path("f.csv.partial").read_text().splitlines()[:8]]
    assert cli(*LONG, "--resume", "-o", "f.csv").code == 0
    assert rows_of("f.csv") == serial
    assert all(float(rows_of("f.csv", ())[row["fit"] - 1]["seconds"]) == row["seconds"] for row in kept)


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, "2"), (signal.SIGTERM, "1")])
def test_a_signal_keeps_finished_fits_and_leaves_no_worker(point, number, jobs):
    with started(*ENDLESS, "--time-limit", "1000", "--jobs", jobs, "-o", "f.csv") as command:
        saved(1)
        eventually(lambda: jobs == "1" or resources.usable_cpus() == 1 or command.children())
        workers = command.children()
        command.send_signal(number)
        assert STOPPED & set(command.communicate(timeout=60)[1].splitlines())
    assert command.returncode == 128 + number
    assert all(map(has_ended, workers))
    assert len(Path("f.csv.partial").read_text().splitlines()) == 1


def test_a_signal_does_not_wait_for_a_long_c_call(point):
    code = f"""
import hashlib
from mdscli.cli.app import main
from mdscli.experiments import fits
prepare = fits.prepare
def endless(items, *rest, **keywords):
    if len(items) > 1:
        print(flush=True)
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
    return prepare(items, *rest, **keywords)
fits.prepare = endless
main({[*ENDLESS, "--jobs=1", "-o", "f.csv"]})"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as command:
        try:
            command.stdout.readline()
            time.sleep(0.1)
            command.terminate()
            assert CUT_SHORT in command.communicate(timeout=60)[1].splitlines()
        finally:
            command.kill()
    assert (command.returncode, len(Path("f.csv.partial").read_text().splitlines())) == (143, 1)


def test_two_runs_cannot_share_a_target():
    with open("f.csv.partial", "w") as journal:
        fcntl.lockf(journal, fcntl.LOCK_EX)
        assert "another run is writing" in run_process("compare", *SMALL, "-o", "f.csv").stderr


def same_layout(path, source, **options):
    return np.array_equal(read_layout(path).coordinates, mdscli.layout(source, **options).coordinates)


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_layouts_with_a_bad_input_among_them(cli, four_cpus, jobs):
    Path("bad.txt").write_text("a,b,length\nx,y,-1\n")
    cli("generate", "helix", "-o", "my.helix.csv.gz")
    targets = ["-o", "out/{name}.h5", "--summary", "{name}/s.json", "--diagnostics", "out/{name}.csv"]
    sources = ["bad.txt", "graph.csv", "absent.csv", "my.helix.csv.gz"]
    result = cli("layout", *sources, *targets, "--jobs", jobs, "--max-iter", 9)
    assert result.code == 1
    assert all(
        words in result.err for words in ("error: bad.txt", "absent.csv: No such", "2 of 4 inputs failed")
    )
    assert sorted(os.listdir("out")) == ["graph.csv", "graph.h5", "my.helix.csv", "my.helix.h5"]
    assert same_layout("out/my.helix.h5", "my.helix.csv.gz", max_iter=9)
    assert json.loads(Path("graph/s.json").read_text())["vertices"] == 64


def test_shards_of_layouts_cover_each_input_once(cli):
    for index, made in enumerate([["graph.csv"], ["table.csv"], []], 1):
        assert cli("layout", *SMALL[:2], "--shard", f"{index}/3", "-o", f"{index}/{{name}}.csv").code == 0
        assert [path.name for path in Path().glob(f"{index}/*")] == made


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("table.csv", "put {name} in --output"),
        ("table.csv -o {name}.h5 --summary s.json", "put {name} in --summary"),
        ("old/graph.mtx -o {name}.h5 --shard 1/2", "would share the {name} 'graph'"),
        ("table.csv -o {name}.csv", "also an input"),
    ],
)
def test_many_layouts_are_refused_before_any_work(cli, arguments, words):
    result = cli("layout", "graph.csv", *arguments.split())
    assert (result.code, words in result.err) == (2, True)
    assert sorted(os.listdir()) == ["graph.csv", "table.csv"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_scores_equal_single_ones_and_keep_their_order(cli, four_cpus, jobs):
    for suffix in "h5", "csv":
        cli("layout", *SMALL[:2], "-o", f"out/{{name}}.{suffix}")
    Path("broken.h5").write_text("not HDF5")
    alone = [
        json.loads(cli("score", f"out/{name}.h5", "--format", "json").out)[0] for name in ("graph", "table")
    ]
    result = cli("score", "out/graph.h5", "broken.h5", "out/table.h5", "--jobs", jobs, "--format", "json")
    assert (result.code, "error: broken.h5" in result.err, json.loads(result.out)) == (1, True, alone)
    assert (
        cli("score", *SMALL[:2], "out/{name}.csv", "out/{name}.h5", "--jobs", jobs, "-o", "s.csv").code == 0
    )
    expected = [row["raw_stress"] for row in alone for _ in range(2)]
    assert [float(row["raw_stress"]) for row in rows_of("s.csv")] == expected


def test_scores_go_to_a_file_for_each_input_of_the_shard(cli):
    cli("layout", *SMALL[:2], "-o", "{name}.h5")
    command = ["score", "graph.h5", "table.h5", "--shard", "2/2", "-o", "s/{name}.json", "--per-vertex"]
    assert cli(*command, "points.csv").code == 2
    assert cli(*command, "s/{name}.csv").code == 0
    assert sorted(os.listdir("s")) == ["table.csv", "table.json"]
    assert cli(*command[:3], "--fail-above", "raw_stress=0").err.count("failed:") == 2


@two_cpus
def test_a_signal_keeps_finished_layouts(point):
    with started("layout", "graph.csv", "point.txt", "--max-iter", "1000000", "-o", "{name}.h5") as command:
        assert "point.txt" in next(line for line in command.stderr if "vertices" in line)
        workers = command.children()
        command.terminate()
        assert "stopped with" in command.communicate(timeout=60)[1]
    assert (command.returncode, all(map(has_ended, workers))) == (143, True)
    assert sorted(os.listdir()) == ["graph.csv", "point.h5", "point.txt", "table.csv"]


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
    worker = ["worker", *common, "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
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
    assert same_layout("table.h5", "table.csv", init="start.csv")
    assert read_layout("graph.h5").options["init"] == "start.csv"
    scoring = ["score", *SMALL[:2], "{name}.h5", "--reference", "start.csv"]
    assert cli(*scoring, *remote[:2]).out == cli(*scoring).out != ""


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
