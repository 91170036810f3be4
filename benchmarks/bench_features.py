"""Every feature, through its function and its command, on a tiny and a large input. Both start from files.

The cases `growth`, `first_run` and `baseline` run only when they are named, or with `--full`. The last
needs MDSCLI_BASELINE, the folder of another version's source.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path

from benchmarks.common import COMMAND, ROOT, measure_process, row, table
from benchmarks.feature_inputs import SIZES, write_inputs

FOLDER = tempfile.TemporaryDirectory()
QUICK_FIT = {"backend": "pivot", "pivots": 4}  # so that reading or writing takes most of the time
BRAY = {"metric": "braycurtis"}

# A command, its files, and its options. `o` is the output, which the function's time includes too.
FEATURES = [
    ("layout", "graph.txt", {}),
    ("layout", "lengths.csv", {}),
    *(("layout", "graph.txt", {"dim": dim}) for dim in (1, 3, 10)),
    ("layout", "graph.txt", {"weights": "uniform"}),
    *(("layout", "graph.txt", {"schedule": schedule}) for schedule in ("zheng", "hybrid", "convergent")),
    *(("layout", "graph.txt", {"backend": backend}) for backend in ("smacof", "classical", "pivot")),
    ("layout", "graph.txt", {"via_dim": 4}),
    ("layout", "graph.txt", {"fix": "pins.csv"}),
    ("layout", "graph.txt", {"communities": True}),
    ("layout", "graph.txt", {"no_overlap": 0.3}),
    ("layout", "graph.txt", {"no_overlap": "labels"}),
    ("layout", "graph.txt", {"focus": "0"}),
    ("layout", "citations.csv", {"flow": "down"}),
    ("layout", "years.csv", {"sequence": True, "cumulative": True, "o": "out.h5"}),
    ("layout", "big.txt", {}),
    ("layout", "forest.txt", {}),
    ("layout", "points.csv", {"input_format": "points"}),
    ("layout", "table.npy", {}),
    ("layout", "table.npy", {"backend": "smacof"}),
    ("layout", "gaps.npy", {"backend": "smacof"}),
    *(("layout", "table.npy", {"transform": transform}) for transform in ("interval", "ordinal", "spline")),
    ("layout", "table.npy", {"constraint": "linear", "external": "external.csv"}),
    ("layout", "table.npy", {"surface": "sphere"}),
    ("layout", "table.npy other.npy", {"model": "indscal"}),
    ("layout", "ranks.csv", {"model": "unfolding"}),
    ("layout", "ranks.csv", {"model": "unfolding", "transform": "ordinal"}),
    ("layout", "counts.csv", {**BRAY, "standardize": "sqrt,wisconsin", "backend": "nmds"}),
    ("layout", "counts.csv", {**BRAY, "backend": "pcoa"}),
    ("layout", "counts.csv", {**BRAY, "backend": "pcoa", "correction": "cailliez"}),
    ("layout", "new.csv", {"onto": "counts.h5"}),
    ("MDS", "table.npy", {"metric": "precomputed"}),
    *(("distances", "counts.csv", {"metric": name, "o": "out.npy"}) for name in ("hellinger", "horn")),
    ("distances", "sites.csv", {"metric": "gower"}),
    ("explain", "counts.h5 sites.csv", {}),
    ("explain", "counts.h5 sites.csv", {"dispersion": "median"}),
    ("stability", "counts.h5", {"method": "dimensions", "max_dim": 4}),
    *(
        ("stability", "counts.h5", {"method": method, "replicates": 10})
        for method in ("permutation", "bootstrap", "jackknife")
    ),
    *(("layout", f"big.{suffix}", QUICK_FIT) for suffix in ("txt", "txt.gz", "mtx", "parquet")),
    ("layout", "table.csv", QUICK_FIT),
    *(
        ("layout", f"medium.{suffix}", QUICK_FIT)
        for suffix in ("xlsx", "graphml", "gexf", "gml", "json", "cyjs", "dot")
    ),
    ("layout", "big.txt", {**QUICK_FIT, "attributes": "attributes.csv"}),
    *(
        ("layout", "big.txt", {**QUICK_FIT, "o": f"out.{suffix}"})
        for suffix in ("h5", "dot", "graphml", "gexf", "json")
    ),
    ("gridify", "big.csv", {}),
    ("gridify", "big.csv", {"cells": "hex"}),
    ("gridify", "graph.csv", {"backend": "cmds"}),
    ("score", "graph.txt graph.csv", {}),
    ("score", "big.txt big.csv", {}),
    *(
        ("score", "graph.txt graph.csv", {"metrics": name})
        for name in ("kruskal_stress", "trustworthiness", "crossings")
    ),
    ("align", "big.csv", {"to": "big.csv"}),
    ("compare", "table.npy", {"starts": 2}),
    *(("plot", "big.h5", {"o": f"out.{suffix}"}) for suffix in ("png", "svg", "html")),
    ("plot", "photos.h5", {"images": "photo", "o": "out.png"}),
]


def is_asked_for(case):
    return "--full" in sys.argv or f"features.{case}" in sys.argv


@cache
def folder_of(size):
    folder = Path(FOLDER.name, size)
    folder.mkdir()
    with chdir(folder):
        write_inputs(SIZES[size])
    return folder


def words(command, files, options):
    flags = []
    for name, value in options.items():
        flags.append("-o" if name == "o" else f"--{name.replace('_', '-')}")
        if value is not True:
            flags.append(str(value))
    return [command, *files.split(), *flags]


def label(feature):
    return f"`{' '.join(words(*feature))}`"


def figure(seconds):
    if seconds is None:
        return ""
    return f"{seconds:.2g}" if seconds < 10 else round(seconds)


class Caller:
    """A process that has imported one version of mdscli, and times its functions."""

    def __init__(self, root=ROOT):
        self.process = subprocess.Popen(
            [sys.executable, ROOT / "benchmarks" / "feature_calls.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "PYTHONPATH": str(root)},
        )

    def seconds(self, feature, size, clock):
        """Return the wall time, or the CPU time on one thread; None if this version lacks the feature."""
        print(json.dumps([str(folder_of(size)), clock, *feature]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def command_seconds(feature, size, **keywords):
    if feature[0] == "MDS":
        return None
    return measure_process([*COMMAND, *words(*feature), "-q"], cwd=folder_of(size), **keywords)[0]


def bench_warm():
    """Wall seconds, with compiled kernels."""
    caller = Caller()
    table("`mdscli …`", "tiny: function", "command", "large: function", "command")
    for feature in FEATURES:
        times = []
        for size in "tiny", "large":
            times += [caller.seconds(feature, size, "wall"), command_seconds(feature, size)]
        row(label(feature), *map(figure, times))


def bench_growth():
    """The function's CPU seconds at ten times the work, which should take about ten times as long."""
    if not is_asked_for("growth"):
        return
    caller = Caller()
    table("`mdscli …`", "large", "tenfold", "growth")
    for feature in FEATURES:
        large, tenfold = (caller.seconds(feature, size, "cpu") for size in ("large", "tenfold"))
        row(label(feature), figure(large), figure(tenfold), figure(tenfold / large))


def bench_baseline():
    """The function's CPU seconds beside another version's."""
    if not (is_asked_for("baseline") and "MDSCLI_BASELINE" in os.environ):
        return
    callers = Caller(), Caller(os.environ["MDSCLI_BASELINE"])
    table("`mdscli …`", "tiny", "baseline", "large", "baseline")
    for feature in FEATURES:
        times = [caller.seconds(feature, size, "cpu") for size in ("tiny", "large") for caller in callers]
        if None not in times:
            row(label(feature), *map(figure, times))


def bench_first_run():
    """Wall seconds of commands on a large input, with an empty kernel cache."""
    if not is_asked_for("first_run"):
        return
    table("`mdscli …`", "first run, seconds")
    for feature in [
        ("layout", "graph.txt", {}),
        ("layout", "lengths.csv", {}),
        ("layout", "forest.txt", {}),
        ("layout", "big.txt", {}),
        ("layout", "counts.csv", {**BRAY, "backend": "nmds"}),
        ("gridify", "big.csv", {}),
        ("score", "graph.txt graph.csv", {}),
    ]:
        with tempfile.TemporaryDirectory() as empty:
            row(label(feature), figure(command_seconds(feature, "large", env={"MDSCLI_CACHE": empty})))
