"""Sparse stress beside s_gd2, sfdp and MaxentStress, and at millions of vertices."""

import tempfile
from functools import partial

import numpy as np

import mdscli
from benchmarks import graphs, peers
from benchmarks.common import COMMAND, geometric_mean, measure_process, row, table, target, timed
from mdscli.files.read import read_input
from mdscli.files.write import write_layout
from mdscli.options.reading import ReadOptions

KINDS = graphs.mesh, graphs.roads, graphs.scale_free


def bench_s_gd2():
    cases = {name: graphs.public(name) for name in ("wiki-Vote", "barth5", "luxembourg_osm")}
    cases |= {
        kind.__name__ + ", lengths" * lengths: kind(20_000, lengths)
        for kind in KINDS
        for lengths in (False, True)
    }
    table("graph", "vertices", "s_gd2 s", "ours s", "× one thread", "× two threads", "stress / s_gd2's")
    figures = []
    for name, graph in cases.items():
        peer, theirs = timed(partial(peers.s_gd2, graph, pivots=200))
        (one, ours), (two, _) = (
            timed(partial(mdscli.layout, graph, pivots=200, threads=count), 3) for count in (1, 2)
        )
        ratio = np.divide(*peers.stresses(graph, ours, theirs))
        row(name, graph.shape[0], peer, one, round(peer / one), round(peer / two), f"{ratio:.3f}")
        if graph.shape[0] >= 15_000:
            figures.append((peer / one, peer / two, ratio))
    one, two, ratios = zip(*figures, strict=True)
    target("mean speed-up, one thread", geometric_mean(one), least=50)
    target("mean speed-up, two threads", geometric_mean(two), least=80)
    target("worst stress ratio", max(ratios), most=1.005)


def bench_multilevel():
    """All on one thread."""
    table(
        "graph", "sfdp s", "MaxentStress s", "ours s", "× the faster", "stress / sfdp's", "/ MaxentStress's"
    )
    figures = []
    for kind in KINDS:
        graph = kind(50_000)
        sfdp, maxent = (
            timed(partial(peers.graphviz, graph, "sfdp", "-Goverlap=true")),
            timed(partial(peers.maxent_stress, graph)),
        )
        seconds, ours = timed(partial(mdscli.layout, graph, threads=1), 3)
        own, *theirs = peers.stresses(graph, ours, sfdp[1], maxent[1])
        figures.append((min(sfdp[0], maxent[0]) / seconds, own / min(theirs)))
        row(
            kind.__name__,
            sfdp[0],
            maxent[0],
            seconds,
            round(figures[-1][0]),
            *(f"{own / each:.2f}" for each in theirs),
        )
    target("least speed-up", min(speed for speed, _ in figures), least=20)
    target("worst stress ratio", max(ratio for _, ratio in figures), most=1)


def bench_gap():
    """Percent above the all-pairs fit, median of three seeds. Nothing is timed."""
    names = (
        "dwt_1005 1138_bus poli dwt_2680 facebook_combined ca-GrQc EVA 3elt USpowerGrid bcspwr10 wiki-Vote"
    )
    table("graph", "default", "zheng")
    gaps = []
    for name in [*names.split(), "commanche_dual", "bcsstk33", "fe_4elt2", "barth5"]:
        graph = graphs.public(name)
        fits = [
            mdscli.layout(graph, pivots=200, seed=seed, schedule=how)
            for how in (None, "zheng")
            for seed in range(3)
        ]
        full, *found = peers.stresses(graph, mdscli.layout(graph), *fits)
        gaps.append(100 * (np.median(np.reshape(found, (2, 3)), axis=1) / full - 1))
        row(name, *(f"{gap:.1f}" for gap in gaps[-1]))
    print(f"\nmedian under zheng: {np.median(gaps, axis=0)[1]:.1f}")
    target("median gap, percent", np.median(gaps, axis=0)[0], most=1.5)


def _command(path, folder):
    return measure_process([*COMMAND, "layout", "-q", path, "-o", f"{folder}/out.csv"])


def bench_million():
    with tempfile.TemporaryDirectory() as folder:
        paths = (
            graphs.PUBLIC / "luxembourg_osm.mtx.gz",
            graphs.lattice_file(10**5, folder),
            graphs.lattice_file(10**6, folder),
        )
        roads, small, large = runs = [min(_command(path, folder) for _ in range(2)) for path in paths]
        reading, graph = timed(partial(read_input, paths[2], ReadOptions()))
        writing, _ = timed(
            partial(write_layout, mdscli.layout(graph, backend="pivot", pivots=8), f"{folder}/out.csv")
        )
    table("graph", "seconds", "MB")
    for name, run in zip(("luxembourg_osm", "mesh, 100,000", "mesh, 1,000,000"), runs, strict=True):
        row(name, *run)
    target("luxembourg_osm, MB", roads[1], most=400)
    target("a million vertices, MB", large[1], most=1500)
    target("its time over that of 100,000", large[0] / small[0], most=13)
    target("its share of reading and writing", (reading + writing) / large[0], most=1 / 3)


def bench_ten_million():
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = _command(graphs.lattice_file(10**7, folder), folder)
    print(f"\n{seconds:.0f} seconds")
    target("ten million vertices, MB", megabytes, most=24 * 2**30 / 1e6)
