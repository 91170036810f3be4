"""Reading and writing, beside pandas. Each job has its own process, and its CPU time leaves out imports."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT, row, table, target
from mdscli.data import DistanceTable, Layout
from mdscli.files.csv_writer import write_csv
from mdscli.files.write import write_input, write_layout

OURS = """import mdscli.files.delimited.arrow_text
from mdscli.files.read import read_input, read_layout
from mdscli.files.write import write_layout"""
PANDAS = "import numpy as np, pandas as pd"
FACTORIZE = "frame = pd.read_csv(path); pd.factorize(pd.concat([frame.source, frame.target]))"
SCRIPT = """
import sys, time; path = sys.argv[1]; {}
start = time.process_time(); {}
print(time.process_time() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def _measure(setup, job, path):
    output = subprocess.check_output([sys.executable, "-c", SCRIPT.format(setup, job), path], cwd=ROOT)
    seconds, kilobytes = map(float, output.split())
    return seconds, round(kilobytes * 1024 / 1e6)


def _compare(name, path, ours, theirs):
    seconds, memory = _measure(*ours, path)
    peer_seconds, peer_memory = _measure(*theirs, path)
    row(name, seconds, peer_seconds, seconds / peer_seconds, memory, peer_memory)
    return seconds / peer_seconds


def _start():
    table("job", "mdscli s", "peer s", "ratio", "mdscli MB", "peer MB")


def bench_edges(count=10_000_000):
    """Random edges among a tenth as many vertices, beside `pandas.read_csv` and `factorize`."""
    _start()
    rng = np.random.default_rng(0)
    numbers = np.arange(count // 10)
    words = np.array([f"user{number:x}" for number in numbers])
    sources, targets = rng.integers(len(numbers), size=(2, count))
    cases = {
        "integer labels": {"source": sources, "target": targets},
        "integer labels and weights": {
            "source": sources,
            "target": targets,
            "weight": rng.random(count).round(4),
        },
        "text labels": {"source": words[sources], "target": words[targets]},
    }
    ratios = {}
    for name, columns in cases.items():
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            write_csv(columns, file)
            file.flush()
            ours = OURS, "read_input(path)"
            ratios[name] = _compare(f"{count:,} edges, {name}", file.name, ours, (PANDAS, FACTORIZE))
    for name, ratio in ratios.items():
        target(f"time beside pandas, {name}", ratio, most=1.3)


def bench_table(count=10_000):
    from scipy.spatial.distance import cdist

    _start()
    points = np.random.default_rng(0).random((count, 3))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        write_input(DistanceTable(ids=np.arange(count), distances=cdist(points, points).round(6)), path)
        peer = PANDAS, "pd.read_csv(path, index_col=0).to_numpy()"
        _compare(f"a table of {count:,} items", path, (OURS, "read_input(path)"), peer)


def bench_layout(count=2_000_000):
    _start()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "layout.csv")
        write_layout(
            Layout(ids=np.arange(count), coordinates=np.random.default_rng(0).random((count, 2))), path
        )
        _compare(
            f"reading {count:,} points", path, (OURS, "read_layout(path)"), (PANDAS, "pd.read_csv(path)")
        )
        ours = f"{OURS}; layout = read_layout(path)", "write_layout(layout, path)"
        peer = f"{PANDAS}; frame = pd.read_csv(path)", "frame.to_csv(path, index=False)"
        _compare(f"writing {count:,} points", path, ours, peer)
