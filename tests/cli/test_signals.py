"""Stopping real processes, and what they print in a log or on a terminal."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from mdscli.observer import Observer
from mdscli.stress.laplacian import conjugate_gradients
from tests.conftest import COMMAND, ROOT, run_process

MESH = ROOT / "examples/mesh.txt"
SIGNALS = [signal.SIGINT, signal.SIGTERM]
ENDLESS = {
    "sgd": ["--max-iter", 1_000_000],
    "sparse": ["--max-iter", 1_000_000, "--pivots", 20],
    "smacof": ["--backend", "smacof", "--starts", 1_000_000, "--init", "random"],
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def prepared(preparation, *arguments):
    """The command line of mdscli, after some Python that sets the scene. Progress is reported at once."""
    script = (
        "import os, signal, sys, time; from mdscli.cli import app, console, progress\n"
        f"progress.LOG_INTERVAL = progress.BAR_DELAY = 0\n{preparation}\napp.main()"
    )
    return [sys.executable, "-c", script, *map(str, arguments)]


def run(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def stopped_in(stage, number, *arguments):
    """The status and the log of a command that is sent a signal once it reports a stage."""
    with subprocess.Popen(prepared("", *arguments), stderr=subprocess.PIPE, text=True) as command:
        log = next(line for line in command.stderr if re.match(f"mdscli: {stage}: ", line))
        command.send_signal(number)
        log += command.stderr.read()
    return command.returncode, log


def summary():
    return json.loads(Path("run.json").read_text())


@pytest.mark.parametrize(
    "method, number", [("sgd", signal.SIGINT), ("sparse", signal.SIGHUP), ("smacof", signal.SIGTERM)]
)
def test_a_signal_saves_the_fit_and_init_refines_it(cli, method, number):
    arguments = "layout", MESH, *ENDLESS[method], "-o", "run.h5", "--summary", "run.json"
    status, log = stopped_in("(zheng|smacof)", number, *arguments)
    assert (status, summary()["termination"]) == (128 + number, "interrupted")
    assert re.match(r"mdscli: \w+: \d+ of \d+\n", log)
    assert "\x1b" not in log
    assert cli("layout", MESH, "--init", "run.h5", "-o", "more.csv").code == 0
    before, after = json.loads(cli("score", MESH, "run.h5", "more.csv", "--format", "json").out)
    assert after["raw_stress"] <= before["raw_stress"]
    if not summary()["estimated"]:
        assert before["raw_stress"] == pytest.approx(summary()["raw_stress"])


@pytest.mark.parametrize("method", ENDLESS)
def test_the_time_limit_saves_the_fit(method):
    done = run_process("layout", MESH, *ENDLESS[method], "--time-limit", 0.5, "--summary", "run.json")
    assert (done.returncode, summary()["termination"]) == (0, "time_limit")
    assert len(done.stdout.splitlines()) == summary()["vertices"] + 1


@pytest.mark.parametrize("pause, saved", [(0, True), (1.1, False)])
def test_a_signal_counts_twice_only_after_a_pause(pause, saved):
    """`timeout` sends its signal to the process and then to the process's group."""
    twice = (
        "def progress(self, stage, *_):\n"
        f"    if stage == 'zheng': signal.raise_signal(15); time.sleep({pause}); signal.raise_signal(15)\n"
        "console.Console.progress = progress"
    )
    done = run(prepared(twice, "layout", MESH, *ENDLESS["sgd"], "-o", "xy.csv"))
    assert (done.returncode, os.listdir()) == (143, ["xy.csv"] * saved)


@pytest.mark.parametrize(
    "arguments",
    [
        ["layout", "pipe"],
        ["gridify", "pipe"],
        ["score", MESH, "pipe"],
        ["compare", "pipe"],
        ["align", "pipe", "--to", MESH],
        ["plot", "pipe", "--format", "png"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_signal_while_reading_leaves_the_old_output(arguments):
    os.mkfifo("pipe")
    number = SIGNALS[len(arguments[0]) % 2]
    old = Path("old.png" if "png" in arguments else "old.csv")
    old.write_text("old")
    loss = "stopped before there was a result to save"
    if arguments[0] == "compare":
        loss = "stopped; --resume goes on from any fits in old.csv.partial"
    with (
        subprocess.Popen([*COMMAND, *arguments, "-o", old], stderr=subprocess.PIPE, text=True) as command,
        open("pipe", "w"),
    ):
        command.send_signal(number)
        assert command.stderr.read() == f"mdscli: {loss}\n"
    assert (command.returncode, old.read_text()) == (128 + number, "old")
    assert sorted(os.listdir()) == [old.name, "pipe"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_generate_writes_leaves_no_file(number):
    os.mkfifo("pipe")
    arguments = "generate", "helix", "--points", "50000", "--reference", "truth.csv", "-o", "pipe"
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.DEVNULL) as command, open("pipe") as pipe:
        pipe.read(1)
        command.send_signal(number)
        pipe.read()
    assert (command.returncode, os.listdir()) == (128 + number, ["pipe"])


def test_a_run_under_nohup_outlives_a_hangup():
    hang_up = (
        "signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
        "console.Console.progress = lambda *_: signal.raise_signal(signal.SIGHUP)"
    )
    done = run(prepared(hang_up, "layout", MESH, "--max-iter", 5, "--summary", "run.json"))
    assert (done.returncode, summary()["termination"]) == (0, "iteration_limit")


def test_closing_the_terminal_saves_the_fit():
    """The progress bar's terminal is gone by the time that the signal comes."""
    screen, terminal = pty.openpty()
    own_terminal = "import fcntl, termios; os.setsid(); fcntl.ioctl(2, termios.TIOCSCTTY, 0)"
    arguments = "layout", MESH, *ENDLESS["sgd"], "-o", "xy.csv", "--summary", "run.json"
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(prepared(own_terminal, *arguments), stderr=terminal, env=environment) as command:
        os.close(terminal)
        shown = b""
        while b"zheng" not in shown:
            shown += os.read(screen, 4096)
        os.close(screen)
    assert (command.returncode, summary()["termination"]) == (129, "interrupted")
    assert sorted(os.listdir()) == ["run.json", "xy.csv"]


@pytest.mark.parametrize("command", ["layout", "gridify"])
def test_the_time_limit_ends_an_input_that_never_comes(command):
    os.mkfifo("pipe")
    done = run(prepared("console.READING_GRACE = 0.01", command, "pipe", "--time-limit", 0.1))
    assert (done.returncode, done.stdout) == (1, "")
    assert "raise --time-limit" in done.stderr


@pytest.mark.parametrize("option", ["--fix", "--weights", "--init"])
def test_the_time_limit_ends_any_file_that_never_comes(option):
    os.mkfifo("pipe")
    done = run(prepared("console.READING_GRACE = 0.01", "layout", MESH, option, "pipe", "--time-limit", 0.5))
    assert (done.returncode, done.stdout) == (1, "")


def test_a_signal_waits_for_a_finished_input_to_be_saved():
    while_saving = (
        "from mdscli.files import write; plain = write.write_layout\n"
        "write.write_layout = lambda *given: (signal.raise_signal(15), time.sleep(0.7), plain(*given))"
    )
    inputs = MESH, MESH.with_name("cities.csv")
    done = run(prepared(while_saving, "layout", *inputs, "--jobs", 1, "-o", "{name}.h5"))
    assert (done.returncode, os.listdir()) == (143, ["mesh.h5"])


def test_a_signal_saves_a_valid_grid():
    Path("xy.csv").write_text("x,y\n" + "".join(f"{at**0.5},{at % 7}.5\n" for at in range(400)))
    at_once = "console.Console.progress = lambda *_: signal.raise_signal(2)"
    done = run(prepared(at_once, "gridify", "xy.csv", "--backend", "cmds", "--summary", "run.json"))
    assert (done.returncode, summary()["termination"]) == (130, "interrupted")
    assert len({tuple(line.split(",")[3:5]) for line in done.stdout.splitlines()[1:]}) == 400


def test_a_stopped_run_does_not_wait_for_its_picture():
    pytest.importorskip("matplotlib")
    arguments = "layout", MESH, *ENDLESS["sgd"], "-o", "xy.csv", "--plot", "xy.png"
    status, log = stopped_in("zheng", signal.SIGTERM, *arguments)
    assert (status, os.listdir()) == (143, ["xy.csv"])
    assert "xy.png is not drawn" in log


def test_a_signal_while_compiling(monkeypatch):
    monkeypatch.setenv("MDSCLI_CACHE", "cold")
    with subprocess.Popen([*COMMAND, "layout", MESH, "-o", "xy.csv"], stderr=subprocess.PIPE) as command:
        assert b"compiling" in command.stderr.readline()
        command.terminate()
        assert b"Traceback" not in command.stderr.read()
    assert (command.returncode, os.listdir()) == (143, ["cold"])


@pytest.mark.parametrize("limit", [[], ["--time-limit", 0.1]], ids=["signal", "time limit"])
def test_a_long_call_of_a_library_is_not_waited_for(limit):
    endless = (
        "import hashlib, threading; from mdscli.api import layout\n"
        "from mdscli.files.targets import replacing\n"
        "def read_input(*_):\n"
        "    with replacing('xy.csv'):\n"
        f"        if {not limit}: threading.Timer(0.1, os.kill, (os.getpid(), 15)).start()\n"
        "        hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)\n"
        "layout.read_input, console.READING_GRACE = read_input, 0.01"
    )
    done = run(prepared(endless, "layout", MESH, *limit))
    assert (done.returncode, os.listdir()) == (1 if limit else 143, [])
    assert done.stderr.count("before there was a result to save") == 1


def test_a_signal_in_a_finalizer_is_not_lost():
    in_finalizer = (
        "class Doomed:\n"
        "    def __del__(self): signal.raise_signal(15)\n"
        "import mdscli; mdscli.generate = lambda *_, **__: (bool(Doomed()), time.sleep(200))"
    )
    done = run(prepared(in_finalizer, "generate", "helix"))
    assert (done.returncode, done.stderr) == (143, "mdscli: stopped before there was a result to save\n")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_broken_log_costs_nothing(redirection):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    done = run(["sh", "-c", f'exec "$@" {redirection}', "sh", *prepared("", "layout", MESH)])
    assert (done.returncode, done.stdout) == (0, run_process("layout", MESH).stdout)


def test_head_closes_the_pipe_quietly():
    command = *COMMAND, "generate", "helix", "--points", "50000"
    done = run(["bash", "-o", "pipefail", "-c", '"$@" | head -1', "sh", *command])
    assert (done.returncode, done.stdout, done.stderr) == (141, "source,target,length\n", "")


def on_terminal(*arguments, **environment):
    screen, terminal = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    with subprocess.Popen(
        prepared("", "layout", MESH, "-o", "xy.csv", *arguments),
        stderr=terminal,
        env={**inherited, "TERM": "xterm-256color", **environment},
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    return shown.decode()


def test_the_progress_bar():
    colour = r"\x1b\[(\d+;)*3\d[;m]"
    cursor_shown = "\x1b[?25h"
    shown = on_terminal()
    plain = on_terminal(NO_COLOR="1")
    assert re.search(colour, shown)
    assert "raw_stress" in shown.partition(cursor_shown)[2]
    assert cursor_shown in plain
    assert not re.search(colour, plain)
    assert on_terminal("--quiet") == ""


def test_a_stop_ends_conjugate_gradients():
    """One solution can take fifty passes over all pairs."""
    observer = Observer()
    diagonal = np.arange(1.0, 40)
    products = []

    def multiply(vector):
        products.append(vector)
        observer.expect_result()
        observer.interrupt()
        return diagonal * vector

    conjugate_gradients(multiply, lambda residual: residual / 40, np.ones(39), 1e-9, observer)
    assert len(products) == 1
