"""How long large commands take to end after SIGTERM, and past --time-limit."""

import subprocess
import tempfile
import time
from contextlib import chdir, suppress

import numpy as np
import scipy.io
from scipy.spatial.distance import cdist

from benchmarks import graphs
from benchmarks.common import COMMAND, ENVIRONMENT, measure_process, row, table, target

MOMENTS = 0.3, 0.45, 0.6, 0.75, 0.9  # of the whole run
COMMANDS = [
    "layout 1000000.mtx",
    "layout roads.mtx",
    "layout roads.mtx --backend smacof --max-iter 10",
    "layout table.npy --transform ordinal --max-iter 3",
    "gridify xy.csv",
    "score 1000000.mtx xy.csv",
    "generate saddle --points 4000000",
]


def _after_signal(command, delay):
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as process:
        with suppress(subprocess.TimeoutExpired):
            process.wait(delay)
        process.terminate()
        sent = time.perf_counter()
    return time.perf_counter() - sent


def bench_latency():
    """The slowest of five stops. What passes the time limit includes start-up."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measure_process([*COMMAND, "layout", graphs.lattice_file(10**6, "."), "-q", "-o", "xy.csv"])
        scipy.io.mmwrite("roads.mtx", graphs.roads(19_000), field="pattern")
        points = np.random.default_rng(0).normal(size=(10_000, 5))
        np.save("table.npy", cdist(points, points))
        table("`mdscli …`", "whole run", "after SIGTERM", "past the limit")
        slowest = []
        for line in COMMANDS:
            command = [*COMMAND, *line.split(), "-q", "-o", "out.csv"]
            whole = min(measure_process(command)[0] for _ in range(2))
            delays = [moment * whole for moment in MOMENTS]
            slowest.append(max(_after_signal(command, delay) for delay in delays))
            late = ""
            if line.startswith(("layout", "gridify")):
                late = f"{max(measure_process([*command, '--time-limit', at])[0] - at for at in delays):.1f}"
            row(f"`{line}`", f"{whole:.1f}", f"{slowest[-1]:.1f}", late)
    target("slowest stop, seconds", max(slowest), most=1.5)
