"""Timing, memory and reporting for every benchmark."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

COMMAND = [sys.executable, "-m", "mdscli"]
ROOT = Path(__file__).parents[1]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}


def timed(function, repeats=1):
    """The least wall time of `repeats` calls, and the last call's value."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = function()
        times.append(time.perf_counter() - start)
    return min(times), value


def cpu_timed(function, repeats=5, least_total=0.0):
    """The least CPU time of `repeats` calls on one thread, and the last call's value.

    A brief call is repeated further, until the calls have taken `least_total` seconds together.
    """
    times = []
    with threadpool_limits(1):
        while len(times) < repeats or sum(times) < least_total:
            value = None  # Two results need not be in memory at once.
            start = time.process_time()
            value = function()
            times.append(time.process_time() - start)
    return min(times), value


def measure_process(command, **keywords):
    """Wall seconds and peak resident megabytes of a command."""
    # A child's peak starts at its parent's size, so a small go-between starts the command.
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    keywords["env"] = {**ENVIRONMENT, **keywords.get("env", {})}
    output = subprocess.check_output([sys.executable, "-S", "-c", script, *map(str, command)], **keywords)
    seconds, kilobytes = map(float, output.split())
    return seconds, kilobytes * 1024 / 1e6


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def table(*header):
    """Start a Markdown table."""
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def target(name, value, least=-np.inf, most=np.inf):
    """Print a measured figure beside the bound that it should keep."""
    bound = f"at least {least:g}" if most == np.inf else f"at most {most:g}"
    print(f"- {'met' if least <= value <= most else 'MISSED'}: {name}: {value:.5g} ({bound})", flush=True)
