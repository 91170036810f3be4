"""Small inputs for `compare` and for batches, and ways to watch a running command."""

import csv
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.conftest import COMMAND

SMALL = ["graph.csv", "table.csv", "--starts", "2", "--allowances", "3,5"]
LONG = ["compare", "graph.csv", "--backend", "sgd", "--allowances", "400", "--starts", "24"]
ENDLESS = ["compare", "point.txt", "graph.csv", "--backend=sgd", "--allowances=1000000", "--starts=1"]
CUT_SHORT = "mdscli: stopped; --resume goes on from any fits in f.csv.partial"  # inside a long call
STOPPED = {"mdscli: stopped with 1 of 2 fits done; add --resume to go on from f.csv.partial", CUT_SHORT}


@pytest.fixture
def inputs(cli):
    assert cli("generate", "saddle", "--points", 64, "-o", "graph.csv", "--ambient", "table.csv").code == 0


@pytest.fixture
def point(inputs):
    """An input with nothing to fit, which is done at once."""
    Path("point.txt").write_text("a a\n")


@pytest.fixture
def serial(cli, inputs):
    """The rows of the LONG comparison, made in one process."""
    assert cli(*LONG, "--jobs", 1, "-o", "serial.csv").code == 0
    return rows_of("serial.csv")


def rows_of(path, without=("seconds",)):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    return [{name: cell for name, cell in row.items() if name not in without} for row in rows]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def saved(count):
    """Wait until the journal of f.csv has so many fits."""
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
