"""All-pairs SGD beside s_gd2 and neato. Times run from a graph in memory to coordinates and their figures."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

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


def bench_threads():
    table("graph", "vertices", "one thread s", "two threads s", "gain")
    cases = {name: graphs.public(name) for name in ("facebook_combined", "3elt", "USpowerGrid", "fe_4elt2")}
    cases |= {"roads, lengths": graphs.roads(5000, lengths=True), "tree": graphs.tree(9000)}
    gains = []
    for name, graph in cases.items():
        one, two = (timed(partial(mdscli.layout, graph, pivots=0, threads=count), 5)[0] for count in (1, 2))
        gains.append(one / two)
        row(name, graph.shape[0], one, two, gains[-1])
    target("least gain of two threads", min(gains), least=1.6)


def bench_command():
    """Whole commands, from a file to a file."""
    edges = sparse.triu(graphs.public("3elt")).tocoo().coords
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "3elt.dot")
        source.write_text("graph {\n" + "".join(f"{a}--{b}\n" for a, b in zip(*edges, strict=True)) + "}")
        output = source.with_stem("out")
        ours = min(measure_process([*COMMAND, "layout", "-q", source, "-o", output])[0] for _ in range(3))
        theirs, _ = measure_process(["neato", "-Gmode=sgd", "-Gsplines=none", source, "-o", output])
    print(
        f"\n3elt from DOT to DOT: ours {ours:.2f} s, neato {theirs:.1f} s, {theirs / ours:.0f} times as long"
    )


TIMING = """
import sys, timeit, mdscli, scipy.sparse
graph = scipy.sparse.load_npz(sys.argv[1])
print(min(timeit.repeat(lambda: mdscli.layout(graph, threads=int(sys.argv[2])), number=1, repeat=3)))
"""


def bench_released():
    """Beside release 0.1.0. Set MDSCLI_0_1_0 to a checkout of it."""
    if not (released := os.environ.get("MDSCLI_0_1_0")):
        print("\nskipped, since MDSCLI_0_1_0 is not set")
        return
    cases = {name: (graphs.public(name), 1, 1.1) for name in LARGER}
    forest = sparse.block_diag([graphs.tree(257, seed=seed) for seed in range(400)])
    cases["400 trees of 257 vertices"] = forest, 2, 0.1
    table("graph", "threads", "0.1.0 s", "ours s")
    shares = {}
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        for name, (graph, threads, most) in cases.items():
            sparse.save_npz(file.name, sparse.csr_array(graph))
            command = [sys.executable, "-c", TIMING, file.name, str(threads)]
            before, now = (float(subprocess.check_output(command, cwd=home)) for home in (released, ROOT))
            row(name, threads, before, now)
            shares[name] = now / before, most
    for name, (share, most) in shares.items():
        target(f"{name}, time over 0.1.0's", share, most=most)
