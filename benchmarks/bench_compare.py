"""What `compare` and many-input `layout` cost beyond the fits themselves, and how they scale."""

import multiprocessing
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import mdscli
from benchmarks.common import COMMAND, row, table, target, timed
from mdscli.files.read import read_columns
from mdscli.files.write import write_input
from mdscli.workers.local import run_locally
from mdscli.workers.tasks import Task


def _seconds(*arguments, repeats=1):
    command = [*COMMAND, *map(str, arguments)]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True), repeats)[0]


def _saved(folder, *inputs):
    paths = [Path(folder, f"{items.name}.csv") for items in inputs]
    for items, path in zip(inputs, paths, strict=True):
        write_input(items, path)
    return paths


def bench_saddle():
    """The published experiment: 2 sizes, 2 targets, 2 backends, 3 allowances and 5 starts."""
    with tempfile.TemporaryDirectory() as folder:
        shapes = [mdscli.generate("saddle", points=points) for points in (64, 144)]
        inputs = _saved(folder, *(items for shape in shapes for items in (shape.graph, shape.ambient)))
        tiny = Path(folder, "tiny.txt")
        tiny.write_text("a b\nb c\nc a\nc d\n")
        experiment = ["compare", *inputs, "--dim", 3, "--schedule", "hybrid", "--weights", "uniform"]
        commands = {
            "tiny layout": ["layout", tiny],
            "experiment": [*experiment, "-o", f"{folder}/fits.csv"],
            "experiment, --jobs 1": [*experiment, "-o", f"{folder}/fits.csv", "--jobs", 1],
            "experiment, to HDF5": [*experiment, "-o", f"{folder}/fits.h5"],
        }
        rounds = [{name: _seconds(*command) for name, command in commands.items()} for _ in range(6)]
    best = {name: min(times[name] for times in rounds) for name in commands}
    table("command", "seconds", "over tiny layout")
    for name, seconds in best.items():
        row(name, seconds, seconds / best["tiny layout"])
    target("saddle experiment over a tiny layout", best["experiment"] / best["tiny layout"], most=2)


def bench_overhead():
    """All the workers' time that is not a fit's own `seconds`: scoring, messages, the journal, the table."""
    graph = mdscli.generate("saddle", points=64).graph
    mdscli.compare(graph, starts=1)
    table("jobs", "output", "fits", "seconds", "overhead a fit, ms")
    overheads = []
    with tempfile.TemporaryDirectory() as folder:
        for jobs, name in (1, "fits.csv"), (2, "fits.csv"), (2, "fits.h5"):
            options = {"allowances": 10, "starts": 500, "jobs": jobs, "output": Path(folder, name)}
            seconds, result = timed(lambda options=options: mdscli.compare(graph, **options))
            fits = result.rows["seconds"]
            overheads.append(1000 * (seconds * jobs - fits.sum()) / len(fits))
            row(jobs, name, len(fits), seconds, overheads[-1])
    target("milliseconds of overhead a fit", max(overheads), most=5)


def bench_workers():
    """A run of about a minute on one worker, and on two."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = _saved(
            folder, *(mdscli.generate(name, points=4096).graph for name in ("saddle", "paraboloid"))
        )
        _seconds("compare", inputs[0], "--allowances", 2, "--starts", 1)
        table("jobs", "fits", "seconds", "in fits")
        times = {}
        for jobs in 1, 2:
            output = Path(folder, "fits.csv")
            times[jobs] = _seconds("compare", *inputs, "--starts", 5, "--jobs", jobs, "-o", output)
            fits = read_columns(output)["seconds"]
            row(jobs, len(fits), times[jobs], fits.sum())
    target("two workers over one", times[1] / times[2], least=1.8)


def bench_many_inputs():
    """One `layout` over a folder, beside a shell loop."""
    with tempfile.TemporaryDirectory() as folder:
        shapes = [(name, side**2) for name in ("saddle", "helix") for side in range(10, 30, 2)]
        inputs = _saved(folder, *(mdscli.generate(name, points=points).graph for name, points in shapes))
        command = ["layout", "-o", f"{folder}/out/{{name}}.csv"]
        times = {
            "one command": _seconds(*command, *inputs, repeats=2),
            "one command, --jobs 1": _seconds(*command, *inputs, "--jobs", 1),
            "a command for each": sum(_seconds(*command, path) for path in inputs),
        }
    table(f"{len(inputs)} graphs", "seconds")
    for name, seconds in times.items():
        row(name, seconds)


def _first_cell(cells=None, observer=None):
    return 0 if cells is None else cells[0]


def _our_pool(count, shared):
    setup = None if shared is None else lambda observer: shared
    return list(run_locally((Task(key, _first_cell, setup) for key in range(count)), 2, lambda: None))


def _loky_pool(count, shared):
    import loky

    with loky.ProcessPoolExecutor(2, initializer=_hold, initargs=(shared,)) as pool:
        return [future.result() for future in [pool.submit(_use_held) for _ in range(count)]]


def _pebble_pool(count, shared):
    import pebble

    context = multiprocessing.get_context("fork")
    with pebble.ProcessPool(2, initializer=_hold, initargs=(shared,), context=context) as pool:
        return [future.result() for future in [pool.schedule(_use_held) for _ in range(count)]]


_held = []


def _hold(shared):
    _held.append(shared)


def _use_held():
    return _first_cell(_held[0])


def bench_pools():
    """Why the process pool is our own. Each large input needs a new pool, to share its distances."""
    cases = {
        "start, 2 tasks and end": (2, None),
        "2,000 tasks": (2000, None),
        "2 tasks that share 200 MB": (2, np.ones(25_000_000)),
    }
    pools = {"mdscli": _our_pool, "pebble": _pebble_pool, "loky": _loky_pool}
    table("seconds, on two workers", *pools)
    for name, arguments in cases.items():
        row(name, *(timed(partial(pool, *arguments), repeats=3)[0] for pool in pools.values()))
