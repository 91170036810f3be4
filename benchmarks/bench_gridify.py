"""gridify beside scipy's exact solver and hagrid's CMDS."""

import json
import math
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import mdscli
from benchmarks import graphs
from benchmarks.common import COMMAND, ROOT, measure_process, row, table, target, timed
from mdscli.grid.tiling import PATTERNS
from mdscli.scores.grid import collisions, neighbourhood_preservation

HAGRID = """
const {gridify_cmds} = require("@saehrimnir/hagrid");
const {points, Gamma} = JSON.parse(require("fs").readFileSync(0));
const start = performance.now();
let last;
for (last of gridify_cmds(points, {Gamma}));
console.log(JSON.stringify({seconds: (performance.now() - start) / 1000, centres: last[0], size: last[2]}));
"""
KINDS = "blobs", "ring", "heavy tails", "uniform", "mesh layout", "scale-free layout"


def cloud(kind, count, seed=1):
    rng = np.random.default_rng(seed)
    if kind == "blobs":
        return rng.uniform(0, 100, (6, 2))[rng.integers(6, size=count)] + rng.normal(0, 5, (count, 2))
    if kind == "ring":
        angles = rng.uniform(0, 2 * np.pi, count)
        return np.column_stack([np.cos(angles), np.sin(angles)]) * rng.normal(1, 0.05, (count, 1))
    if kind == "heavy tails":
        return rng.standard_t(2, (count, 2))
    if kind == "uniform":
        return rng.random((count, 2))
    graph = graphs.mesh if kind == "mesh layout" else graphs.scale_free
    return mdscli.layout(graph(count, seed=seed)).coordinates


def _optimum(points, grid):
    """scipy's time, without that of the cost matrix, and its mean squared displacement on the same cells."""
    size = grid.summary["size"]
    pattern = PATTERNS[grid.summary["cells"]]
    first_cell = np.array([[grid.attributes["col"][0], -grid.attributes["row"][0]]])
    corner = grid.coordinates[0] - size * pattern.centres(first_cell)
    cells = pattern.centres(np.argwhere(np.ones((grid.summary["cols"], grid.summary["rows"]))) * [1, -1])
    costs = cdist((points - corner) / size, cells, "sqeuclidean")
    seconds, matches = timed(lambda: linear_sum_assignment(costs))
    return seconds, costs[matches].mean()


def bench_assign():
    """The whole function is timed, with its quality figures."""
    table("2,000 points", "ms", "scipy s", "speed-up", "% over the optimum", "NP10")
    results = {}
    for kind in KINDS:
        points = cloud(kind, 2000)
        seconds, grid = timed(lambda points=points: mdscli.gridify(points), 5)
        peer, optimum = _optimum(points, grid)
        results[kind] = peer / seconds, 100 * (grid.summary["mean_squared_displacement"] / optimum - 1)
        row(kind, 1000 * seconds, peer, *results[kind], grid.summary["grid_neighbourhood_preservation"])
    print()
    for kind, (ratio, excess) in results.items():
        target(f"{kind}, % over the optimum", excess, most=0.5 if kind == "blobs" else 3)
        if kind != "uniform":  # scipy's easiest case, which is only reported
            target(f"{kind}, times scipy's speed", ratio, least=50)


def bench_hex():
    table("2,000 points on hexagons", "ms", "scipy s", "% over the optimum")
    excesses = []
    for kind in KINDS:
        points = cloud(kind, 2000)
        seconds, grid = timed(lambda points=points: mdscli.gridify(points, cells="hex"), 5)
        peer, optimum = _optimum(points, grid)
        excesses.append(100 * (grid.summary["mean_squared_displacement"] / optimum - 1))
        row(kind, 1000 * seconds, peer, excesses[-1])
    table("blobs", "squares s", "hexagons s")
    ratios = []
    for count in 2000, 100_000, 1_000_000:
        points = cloud("blobs", count)
        squares, _ = timed(lambda points=points: mdscli.gridify(points))
        hexagons, _ = timed(lambda points=points: mdscli.gridify(points, cells="hex"))
        row(f"{count:,}", squares, hexagons)
        ratios.append(hexagons / squares)
    print()
    target("most % over the optimum", max(excesses), most=1)
    target("most time of hexagons over squares", max(ratios), most=2)


def bench_million():
    table("blobs", "function s", "command s", "command MB")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for count in 2000, 100_000, 1_000_000:
            points, path = cloud("blobs", count), Path(folder, "points.csv")
            np.savetxt(path, points, "%.8g", ",", header="x,y", comments="")
            seconds, _ = timed(lambda points=points: mdscli.gridify(points), 3)
            results.append((seconds, *measure_process([*COMMAND, "gridify", path, "-q"])))
            row(f"{count:,}", *results[-1])
    print()
    target("a million points, MB", results[2][2], most=1000)
    target("a million points over 100,000, time", results[2][0] / results[1][0], most=12)


def _hagrid(points):
    """hagrid's result, or None where Node cannot find it."""
    if not shutil.which("node"):
        return None
    (x, y), side = points.min(0), np.ptp(points, axis=0).max()
    job = json.dumps({"points": points.tolist(), "Gamma": {"x": x, "y": y, "width": side, "height": side}})
    run = subprocess.run(["node", "-e", HAGRID], input=job, capture_output=True, text=True, cwd=ROOT)
    if "MODULE_NOT_FOUND" in run.stderr:
        return None
    run.check_returncode()
    return json.loads(run.stdout)


def bench_cmds():
    table("300 points", "ms", "rounds", "termination", "packing", "collisions", "NP10", "assign's NP10")
    results = {}
    for kind in KINDS:
        points = cloud(kind, 300)
        seconds, grid = timed(lambda points=points: mdscli.gridify(points, backend="cmds"), 3)
        results[kind] = seconds, grid.summary
        names = "iterations", "termination", "packing", "collisions", "grid_neighbourhood_preservation"
        assigned = mdscli.gridify(points).summary["grid_neighbourhood_preservation"]
        row(kind, 1000 * seconds, *(grid.summary[name] for name in names), assigned)
    points = cloud("blobs", 300)
    if peer := _hagrid(points):
        cells = np.floor(np.array(peer["centres"]) / peer["size"]).astype(int)
        packing = len(points) * (peer["size"] / np.ptp(points, axis=0).max()) ** 2
        kept = neighbourhood_preservation(points, cells)
        row("blobs, hagrid", 1000 * peer["seconds"], "", "", packing, collisions(cells), kept, "")
        print()
        target("times hagrid's speed", peer["seconds"] / results["blobs"][0], least=20)
    else:
        print("\nFor the peer, run `npm install --no-save @saehrimnir/hagrid` here, or set NODE_PATH.")
    target("least packing", min(summary["packing"] for _, summary in results.values()), least=0.71)
    target(
        "runs not ended by their test",
        sum(summary["termination"] != "converged" for _, summary in results.values()),
        most=0,
    )


def bench_cmds_large():
    table("blobs", "s", "rounds", "termination", "packing", "NP10", "ns a round / (n log2 n)")
    mdscli.gridify(cloud("blobs", 600), backend="cmds")
    clashes = 0
    for count in 2000, 10_000, 50_000:
        points = cloud("blobs", count)
        seconds, grid = timed(lambda points=points: mdscli.gridify(points, backend="cmds"))
        names = "iterations", "termination", "packing", "grid_neighbourhood_preservation"
        pace = 1e9 * seconds / grid.summary["iterations"] / (count * math.log2(count))
        row(f"{count:,}", seconds, *(grid.summary[name] for name in names), pace)
        clashes += count - len(np.unique(grid.coordinates, axis=0))
    print()
    target("collisions", clashes, most=0)
