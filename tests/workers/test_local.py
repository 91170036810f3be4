"""Real worker processes on this machine."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import mdscli
from mdscli.experiments import experiment
from mdscli.native import resources
from mdscli.observer import Observer
from mdscli.options.cluster import ClusterOptions
from mdscli.workers import executor, local, process
from mdscli.workers.tasks import Task
from tests.conftest import run_process
from tests.support.comparisons import (
    CUT_SHORT,
    ENDLESS,
    LONG,
    SMALL,
    STOPPED,
    eventually,
    has_ended,
    rows_of,
    saved,
    started,
)

pytestmark = pytest.mark.usefixtures("inputs")
two_cpus = pytest.mark.skipif(resources.usable_cpus() < 2, reason="one CPU gets no workers")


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
    monkeypatch.setattr(local, "Worker", None)
    assert cli("compare", *SMALL).code == 0


@pytest.mark.parametrize(("method", "compact"), [("fork", 0), ("fork", 100), ("spawn", 100)])
def test_workers_give_the_serial_rows(cli, four_cpus, monkeypatch, method, compact):
    monkeypatch.setattr(experiment, "COMPACT_ITEMS", compact)
    monkeypatch.setattr(process, "START_METHOD", method)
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
        found = sorted((key, outcome.value, outcome.is_retriable) for key, outcome in outcomes)
    assert found == [(key, None if key == 3 else key / 2, key == 3) for key in range(6)]


def reserve(share, observer):
    resources.require_memory(share * (resources.usable_memory() - 250e6), "it", "ask for less")
    return share


def test_tasks_that_would_not_fit_in_memory_together_run_fewer_at_a_time(four_cpus, caplog):
    caplog.set_level("INFO", "mdscli")
    tasks = [Task(share, partial(reserve, share)) for share in (0.9, 0.4, 0.2, 2)]
    with executor.Executor(ClusterOptions(), 4, 1, Observer()).run(tasks, "tasks") as outcomes:
        values = [outcome.value for _, outcome in outcomes]
    assert (set(values[:2]), values[2:]) == ({0.2, None}, [0.4, 0.9])
    assert [message.partition("; ")[2] for message in caplog.messages] == [
        "retrying 2 at a time",
        "retrying 1 at a time",
    ]


def test_a_failed_setup_fails_only_its_own_tasks(four_cpus):
    setup = partial(reserve, 2)
    tasks = [Task(0, halve, setup), Task(1, halve, setup), Task(2, partial(halve, 4))]
    with executor.Executor(ClusterOptions(), 3, 1, Observer()).run(tasks, "tasks") as outcomes:
        assert [outcome.value or outcome.error[-12:] for _, outcome in outcomes] == ["ask for less"] * 2 + [2]


def test_a_stop_keeps_what_workers_finished_while_the_next_input_was_read():
    pool = local.Pool(2, lambda: None, in_process=False)
    found = []

    def tasks():
        yield Task("first", partial(halve, 4))
        assert pool.workers[0].pipe.poll(60)
        raise mdscli.Stopped

    with pytest.raises(mdscli.Stopped):
        found += pool.run(tasks())
    assert ([(key, outcome.value) for key, outcome in found], pool.workers) == ([("first", 2)], [])


@two_cpus
def test_killing_a_worker_and_then_the_command_loses_and_doubles_nothing(cli, serial):
    with started(*LONG, "--jobs", "2", "-o", "f.csv") as command:
        saved(2)
        command.children()[0].kill()
        saved(8)
        workers = command.children()
        assert not any(member.net_connections("inet") for member in (command, *workers))
        command.kill()
    eventually(lambda: all(map(has_ended, workers)))
    assert not Path("f.csv").exists()
    kept = [json.loads(line)["row"] for line in Path("f.csv.partial").read_text().splitlines()[:8]]
    assert cli(*LONG, "--resume", "-o", "f.csv").code == 0
    assert rows_of("f.csv") == serial
    assert all(float(rows_of("f.csv", ())[row["fit"] - 1]["seconds"]) == row["seconds"] for row in kept)


@pytest.mark.parametrize(
    ("number", "jobs"), [(signal.SIGINT, "2"), (signal.SIGTERM, "1"), (signal.SIGHUP, "2")]
)
def test_a_signal_keeps_finished_fits_and_leaves_no_worker(point, number, jobs):
    with started(*ENDLESS, "--time-limit", "1000", "--jobs", jobs, "-o", "f.csv") as command:
        saved(1)
        eventually(lambda: jobs == "1" or resources.usable_cpus() == 1 or command.children())
        workers = command.children()
        for member in *workers, command:  # as a terminal signals its whole job
            member.send_signal(number)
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
