"""Whole commands on small inputs, where starting up is most of the time, and the first run of all."""

import os
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

import mdscli
from benchmarks import graphs
from benchmarks.common import COMMAND, ROOT, measure_process, row, table, target
from mdscli.native.jit import kernel, sized

BASELINE = [sys.executable, "-c", "import numpy, typer, llvmlite.binding"]
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # as in a command; starting more would slow only the baseline
MESH = ROOT / "examples/mesh.txt"
REPEATS = 9
TINY_POINTS = 36


def write_edges(graph, path):
    np.savetxt(path, graph.edges, fmt="%d")
    return path


def least_seconds(commands):
    """Time the commands in turn, so that a busy moment costs them all alike. The first round compiles."""
    rounds = [
        {name: measure_process(command, env=ONE_BLAS_THREAD)[0] for name, command in commands.items()}
        for _ in range(REPEATS)
    ]
    return {name: min(seconds[name] for seconds in rounds) for name in commands}


def bench_commands():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tiny = write_edges(mdscli.generate("saddle", points=TINY_POINTS).graph, folder / "tiny.txt")
        layout = folder / "tiny.csv"
        measure_process([*COMMAND, "layout", "-q", tiny, "-o", layout])
        commands = {
            "baseline": BASELINE,
            "layout": [*COMMAND, "layout", "-q", tiny],
            "score": [*COMMAND, "score", "-q", tiny, layout],
            "gridify": [*COMMAND, "gridify", "-q", layout],
            "--help": [*COMMAND, "--help"],
        }
        bounds = {"layout": 1.6, "score": 1.6, "gridify": 1.6}
        if (source := graphs.PUBLIC / "3elt.mtx.gz").exists():
            edges = write_edges(mdscli.read(source), folder / "3elt.txt")
            commands["layout of 3elt"] = [*COMMAND, "layout", "-q", edges]
            bounds["layout of 3elt"] = 2.5
        seconds = least_seconds(commands)
    table("command", "seconds")
    for command, taken in seconds.items():
        row(command, taken)
    print()
    for command, bound in bounds.items():
        target(f"{command}, over the baseline", seconds[command] / seconds["baseline"], most=bound)


def cold_seconds(*arguments, checkout=ROOT):
    with tempfile.TemporaryDirectory() as cache:
        variables = {"MDSCLI_CACHE": cache, "PYTHONPATH": str(checkout)}
        return measure_process([*COMMAND, *arguments, "-q"], env=variables, cwd=checkout)[0]


def bench_first_run():
    """Set MDSCLI_0_1_0 to a checkout of release 0.1.0 to compare with it."""
    seconds = cold_seconds("layout", MESH)
    print(f"\nfirst layout of {MESH.name}: {seconds:.1f} s")
    if released := os.environ.get("MDSCLI_0_1_0"):
        before = cold_seconds("layout", MESH, checkout=released)
        print(f"the same with 0.1.0: {before:.1f} s\n")
        target("first run, over 0.1.0's", seconds / before, most=0.7)


def bench_compile():
    print(f"\nmdscli compile on an empty cache: {cold_seconds('compile'):.0f} s")


@kernel
def do_nothing(plan, state, axes, settings):
    pass


def bench_call():
    """The arguments are as many, and as deeply nested, as those of a pass of SGD."""
    array = np.zeros((3, 3))
    plan = array, None, (array, array, array, array, 1, 2), array, array, sized(4)
    arguments = plan, array, sized(2), (2, 0.5)
    calls = 10_000
    seconds = min(timeit.repeat(lambda: do_nothing(*arguments), number=calls, repeat=5))
    print()
    target("microseconds for one call of a kernel", seconds / calls * 1e6, most=3)
