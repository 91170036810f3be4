"""All-pairs SGD beside s_gd2 and neato. Times run from a graph in memory to coordinates and their figures."""

import sys
import tempfile
from functools import partial

import numpy as np

import mdscli
from benchmarks import graphs, peers
from benchmarks.common import COMMAND, ROOT, geometric_mean, measure_process, row, table, target, timed

THOUSAND = ["qh882", "dwt_1005", "1138_bus", "jagmesh7"]
LARGER = ["dwt_2680", "facebook_combined", "ca-GrQc", "EVA", "3elt", "USpowerGrid"]
OTHERS = ["lesmis", "jazz", "dwt_307", "btree9", "CSphd", "poli", "bcspwr10"]


def generated(lengths):
    return {kind.__name__: kind(3000, lengths) for kind in (graphs.mesh, graphs.tree, graphs.small_world)}


def bench_published():
    """The published algorithm: zheng, 30 passes, one thread. Stress is the median of five seeds."""
    table("graph", "vertices", "s_gd2 s", "neato s", "ours s", "× s_gd2", "× neato", "stress / s_gd2's")
    speeds, stresses = [], []
    for name in THOUSAND:
        graph = graphs.public(name)
        theirs = [timed(partial(peers.s_gd2, graph, seed)) for seed in range(5)]
        ours = [
            timed(partial(mdscli.layout, graph, schedule="zheng", seed=seed, threads=1), 3)
            for seed in range(5)
        ]
        neato, _ = timed(partial(peers.graphviz, graph, "neato", "-Gmode=sgd"))
        peer, own = (float(np.median([seconds for seconds, _ in runs])) for runs in (theirs, ours))
        medians = [
            np.median(peers.stresses(graph, *(layout for _, layout in runs))) for runs in (ours, theirs)
        ]
        speeds.append(peer / own)
        stresses.append(float(medians[0] / medians[1]))
        row(
            name,
            graph.shape[0],
            peer,
            neato,
            own,
            round(peer / own),
            round(neato / own),
            f"{stresses[-1]:.4f}",
        )
    target("least speed-up", min(speeds), least=25)
    target("worst stress ratio", max(stresses), most=1.002)


def _defaults(cases, share, dim=2):
    table("graph", "vertices", "s_gd2 s", "ours s", "× one thread", "× two threads", "stress / s_gd2's")
    speeds = []
    for name, graph in cases.items():
        peer, theirs = timed(partial(peers.s_gd2, graph, dim=dim))
        (one, ours), (two, _) = (
            timed(partial(mdscli.layout, graph, dim=dim, threads=count), 3) for count in (1, 2)
        )
        speeds.append((peer / one, peer / two))
        ratio = np.divide(*peers.stresses(graph, ours, theirs))
        row(name, graph.shape[0], peer, one, round(peer / one), round(peer / two), f"{ratio:.4f}")
    for threads, ratios, least in zip((1, 2), zip(*speeds, strict=True), (60, 100), strict=True):
        target(f"mean speed-up, {threads} thread(s)", geometric_mean(ratios), least=least * share)


def bench_default():
    _defaults({name: graphs.public(name) for name in LARGER} | generated(lengths=False), 1)


def bench_lengths():
    _defaults(generated(lengths=True), 0.5)


def bench_three_dimensions():
    _defaults(generated(lengths=False), 0.5, dim=3)


def bench_quality():
    """Default options, median of five seeds. Nothing is timed."""
    cases = {name: graphs.public(name) for name in THOUSAND + OTHERS + LARGER} | generated(lengths=False)
    cases |= {f"{name}, lengths": graph for name, graph in generated(lengths=True).items()}
    table("graph", "s_gd2", "ours", "ratio")
    ratios, ours = [], {}
    for name, graph in cases.items():
        theirs = np.median(peers.stresses(graph, *(peers.s_gd2(graph, seed) for seed in range(5))))
        ours[name] = np.median([mdscli.layout(graph, seed=seed).summary["raw_stress"] for seed in range(5)])
        ratios.append(ours[name] / theirs)
        row(name, f"{theirs:,.1f}", f"{ours[name]:,.1f}", f"{ratios[-1]:.4f}")
    target("worst ratio", max(ratios), most=1.001)
    target("mean ratio", geometric_mean(ratios), most=1)
    target("stress of dwt_307", ours["dwt_307"], most=3620)


BASELINE = """
import numba, scipy.io, typer
@numba.njit(cache=True)
def double(value):
    return 2 * value
double(1.0)
"""


def bench_command():
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/baseline.py", "w") as script:
            script.write(BASELINE)
        tiny = [*COMMAND, "layout", "-q", ROOT / "examples/mesh.txt"]
        first, _ = measure_process(tiny, env={"MDSCLI_CACHE": folder})
        own, baseline, shown = (
            min(measure_process(command)[0] for _ in range(7))
            for command in (tiny, [sys.executable, script.name], [*COMMAND, "--help"])
        )
        barth5 = [*COMMAND, "layout", "-q", graphs.PUBLIC / "barth5.mtx.gz"]
        seconds, megabytes = min(measure_process(barth5) for _ in range(2))
    print(
        f"\ntiny graph {own:.2f} s, baseline {baseline:.2f} s, --help {shown:.2f} s, barth5 {seconds:.2f} s"
    )
    target("tiny graph, seconds over the baseline", own - baseline, most=0.25)
    target("very first run, seconds", first, most=15)
    target("barth5 with all pairs, MB", megabytes, most=600)
