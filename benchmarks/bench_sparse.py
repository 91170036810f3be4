"""The default fit of large inputs: beside all pairs, s_gd2, sfdp and release 0.1.0, and on two threads.

`--full` adds more inputs, larger sizes and ten million vertices. Set MDSCLI_0_1_0 to a checkout of that
release to compare with it.
"""

import os
import sys
import tempfile
from functools import partial

import numpy as np
import scipy.io
from scipy import sparse
from scipy.sparse import csgraph

import mdscli
from benchmarks import families, graphs, peers
from benchmarks.common import COMMAND, measure_process, row, table, target, timed

IS_FULL = "--full" in sys.argv
OLD_RELEASE = os.environ.get("MDSCLI_0_1_0")
SIZE = 20_000
PLAIN = graphs.mesh, graphs.roads, graphs.tree, graphs.branching_tree
SMALL_WORLDS = graphs.small_world, graphs.scale_free
COMMON_SOURCES = 32  # Layouts of a million vertices are compared on their pairs with these.


def _name(kind, lengths):
    return kind.__name__ + ", lengths" * lengths


def _unevenness(graph, points):
    """The coefficient of variation of the drawn edges, each over its own length."""
    edges = sparse.triu(graph).tocoo()
    shares = np.linalg.norm(points[edges.row] - points[edges.col], axis=1) / edges.data
    return shares.std() / shares.mean()


def _beside_all_pairs(name, source, **options):
    """Print a row, and return the percent of stress above all pairs, and the ratio of unevenness."""
    dense_seconds, dense = timed(partial(mdscli.layout, source, pivots=0, **options))
    runs = [timed(partial(mdscli.layout, source, pivots=200, seed=seed, **options)) for seed in range(3)]
    times, fits = zip(*runs, strict=True)
    scores = mdscli.score(source, *fits, exact=True, metrics="raw_stress", **options)
    gap = 100 * (np.median([score["raw_stress"] for score in scores]) / dense.summary["raw_stress"] - 1)
    ratio = np.nan
    if sparse.issparse(source):
        unevenness = np.median([_unevenness(source, fit.coordinates) for fit in fits])
        ratio = unevenness / _unevenness(source, dense.coordinates)
    row(name, source.shape[0], dense_seconds, min(times), f"{gap:.2f}", f"{ratio:.2f}")
    return gap, ratio


def bench_gap():
    """Each figure is the median of three seeds."""
    table("input", "items", "all pairs s", "sparse s", "% more stress", "unevenness / all pairs'")
    figures = {}
    for size in (SIZE, 3 * SIZE) if IS_FULL else (SIZE,):
        for lengths in (False, True) if IS_FULL and size == SIZE else (False,):
            for kind in PLAIN + SMALL_WORLDS:
                figures[kind, size, lengths] = _beside_all_pairs(_name(kind, lengths), kind(size, lengths))
    plain = [gap for (kind, *_), (gap, _) in figures.items() if kind in PLAIN]
    for name in families.POINTS if IS_FULL else ("clustered points",):
        if name != "plane":  # Its stress is only rounding.
            points = families.POINTS[name](SIZE, np.random.default_rng(0))
            plain.append(_beside_all_pairs(name, points, metric="euclidean")[0])
    small_worlds = [gap for (kind, *_), (gap, _) in figures.items() if kind in SMALL_WORLDS]
    target("meshes, roads, trees and points, worst percent", max(plain), most=0.5)
    target("small worlds, worst percent", max(small_worlds), most=1.5)
    target("worst unevenness", max(ratio for _, ratio in figures.values()), most=1.15)


def bench_uneven():
    """Beside the published sparse method, on lengths of many scales and on clusters along chains."""
    table("family", "orders of magnitude", "stress / published")
    ratios = []
    for family in families.EDGES if IS_FULL else ("tree", "path", "cliques on a chain", "broom"):
        for orders in (0, 4, 8) if IS_FULL else (6,):
            graph = families.make_input(family, 13_000, orders, np.random.default_rng(0))
            fits = [mdscli.layout(graph, pivots=200, schedule=schedule) for schedule in (None, "zheng")]
            ours, published = mdscli.score(graph, *fits, exact=True, metrics="raw_stress")
            ratios.append(ours["raw_stress"] / published["raw_stress"])
            row(family, orders, ratios[-1])
    target("worst stress ratio", max(ratios), most=1)


def bench_s_gd2():
    """Both on one thread."""
    cases = {"scale_free": graphs.scale_free(15_000), "roads, lengths": graphs.roads(15_000, True)}
    if IS_FULL:
        cases = {name: graphs.public(name) for name in ("barth5", "luxembourg_osm")}
        for kind in PLAIN + SMALL_WORLDS:
            cases |= {_name(kind, lengths): kind(SIZE, lengths) for lengths in (False, True)}
    table("graph", "vertices", "s_gd2 s", "ours s", "× s_gd2", "stress / s_gd2's")
    speeds, ratios = [], []
    for name, graph in cases.items():
        peer, theirs = timed(partial(peers.s_gd2, graph, pivots=200))
        seconds, ours = timed(partial(mdscli.layout, graph, threads=1), 3)
        speeds.append(peer / seconds)
        ratios.append(np.divide(*peers.stresses(graph, ours, theirs)))
        row(name, graph.shape[0], peer, seconds, round(speeds[-1]), f"{ratios[-1]:.3f}")
    target("least speed-up", min(speeds), least=30)
    target("worst stress ratio", max(ratios), most=1)


def bench_threads():
    table("graph", "vertices", "one thread s", "two threads s", "speed-up")
    speeds = []
    for size in (SIZE, 10 * SIZE) if IS_FULL else (2 * SIZE,):
        for kind, lengths in (graphs.mesh, False), (graphs.roads, True), (graphs.scale_free, False):
            graph = kind(size, lengths)
            one, two = (timed(partial(mdscli.layout, graph, threads=count), 3)[0] for count in (1, 2))
            speeds.append(one / two)
            row(_name(kind, lengths), size, one, two, speeds[-1])
    target("least speed-up", min(speeds), least=1.6)


def bench_hub():
    """The fit of all pairs, on one thread."""
    layout = partial(mdscli.layout, pivots=0, threads=1, edge_values="length")
    table("graph", "vertices", "seconds", "with a hub", "ratio")
    ratios = []
    for size in (4000, 8000, 16_000) if IS_FULL else (4000, 8000):
        lengths = np.append(1.5, np.ones(size - 2))
        path = sparse.diags_array([lengths, lengths], offsets=[1, -1]).tocsr()
        for name, graph in {"path": path, "mesh": graphs.mesh(size, lengths=True)}.items():
            plain, with_hub = (timed(partial(layout, each), 2)[0] for each in (graph, graphs.with_hub(graph)))
            ratios.append(with_hub / plain)
            row(name, size, plain, with_hub, ratios[-1])
    target("worst ratio", max(ratios), most=2)


def _command(path, output, *flags, release=None):
    """Return the seconds and megabytes of a layout by this checkout, or by another `release`."""
    place = {"cwd": release, "env": {"PYTHONPATH": release}} if release else {}
    return measure_process([*COMMAND, "layout", "-q", path, "-o", output, *flags], **place)


def _stresses_on_common_sources(graph, *layouts):
    sources = np.random.default_rng(0).choice(graph.shape[0], COMMON_SOURCES, replace=False)
    stresses = np.zeros(len(layouts))
    for source in sources:
        targets = csgraph.dijkstra(graph, indices=source)
        is_pair = targets > 0
        for number, points in enumerate(layouts):
            drawn = np.linalg.norm(points - points[source], axis=1)
            stresses[number] += np.sum((drawn[is_pair] / targets[is_pair] - 1) ** 2)
    return stresses


def _coordinates(path):
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    return rows[rows[:, 0].argsort(), 1:]


def bench_million():
    """Whole commands. The published method is timed too, since it must be no slower than in 0.1.0."""
    cases = [(graphs.tree, False)]
    if IS_FULL:
        cases += [(graphs.mesh, False), (graphs.scale_free, False), (graphs.roads, True)]
    table("graph", "seconds", "MB", "time / 0.1.0's", "stress / 0.1.0's", "published: time / 0.1.0's")
    sizes, comparisons = [], []
    for kind, lengths in cases:
        graph = kind(10**6, lengths)
        with tempfile.TemporaryDirectory() as folder:
            path, output = f"{folder}/graph.mtx", f"{folder}/out.csv"
            scipy.io.mmwrite(path, sparse.tril(graph), field=None if lengths else "pattern")
            seconds, megabytes = _command(path, output)
            sizes.append(megabytes)
            if OLD_RELEASE:
                comparisons.append(_beside_old_release(graph, path, output, seconds))
        row(_name(kind, lengths), seconds, megabytes, *(comparisons[-1] if comparisons else [""] * 3))
    target("most MB", max(sizes), most=1500)
    if comparisons:
        slowness, stress, published = np.max(comparisons, axis=0)
        target("worst time over 0.1.0's", slowness, most=3)
        target("worst stress over 0.1.0's", stress, most=1)
        target("the published method's worst time over 0.1.0's", published, most=1)


def _beside_old_release(graph, path, output, seconds):
    """Return our time, our stress and the published method's time, each over that of the old release."""
    ours = _coordinates(output)
    old_seconds, _ = _command(path, output, release=OLD_RELEASE)
    stress = np.divide(*_stresses_on_common_sources(graph, ours, _coordinates(output)))
    published = (
        _command(path, output, "--schedule", "zheng", release=each)[0] for each in (None, OLD_RELEASE)
    )
    return seconds / old_seconds, stress, np.divide(*published)


if IS_FULL:

    def bench_sfdp():
        """Both on one thread."""
        table("graph", "sfdp s", "ours s", "× sfdp", "stress / sfdp's")
        for kind in graphs.mesh, graphs.roads, graphs.scale_free:
            graph = kind(50_000)
            peer, theirs = timed(partial(peers.graphviz, graph, "sfdp", "-Goverlap=true"))
            seconds, ours = timed(partial(mdscli.layout, graph, threads=1), 3)
            ratio = np.divide(*peers.stresses(graph, ours, theirs))
            row(kind.__name__, peer, seconds, round(peer / seconds), f"{ratio:.2f}")

    def bench_ten_million():
        with tempfile.TemporaryDirectory() as folder:
            seconds, megabytes = _command(graphs.lattice_file(10**7, folder), f"{folder}/out.csv")
        print(f"\n{seconds:.0f} seconds")
        target("ten million vertices, MB", megabytes, most=12_000)
