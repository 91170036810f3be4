"""`score` beside scipy's shortest paths with zadu, and beside gdMetriX."""

import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import mdscli
from benchmarks import graphs
from benchmarks.common import COMMAND, measure_process, row, table, target, timed

GRAPHS = {
    "3elt": lambda: graphs.public("3elt"),
    "roads with lengths": lambda: graphs.roads(3000, lengths=True),
    "small world": lambda: graphs.small_world(1000),
}


@cache
def drawn(name):
    matrix = GRAPHS[name]()
    return matrix, mdscli.layout(matrix).coordinates


def _beside_zadu(title, least, measures):
    """`measures` gives our name for each of zadu's."""
    zadu = {theirs: import_module(f"zadu.measures.{theirs}") for theirs in measures}
    table(title, "vertices", "peer, s", "ours, s", "ratio", "largest difference")
    ratios = []
    for name in GRAPHS:
        matrix, points = drawn(name)

        def peer(matrix=matrix, points=points):
            both = shortest_path(matrix, "D"), cdist(points, points)
            return [zadu[theirs].measure(points, points, both)[theirs] for theirs in measures]

        def ours(matrix=matrix, points=points):
            ties = "secondary" if "non_metric_stress" in measures else None  # zadu has no other
            return mdscli.score(matrix, points, metrics=list(measures.values()), ties=ties)[0]

        (slow, expected), (quick, found) = timed(peer), timed(ours, 7)
        difference = np.abs(np.subtract(expected, [found[theirs] for theirs in measures.values()])).max()
        row(name, len(points), slow, quick, slow / quick, float(difference))
        ratios.append(slow / quick)
    target(f"{title}, least ratio", min(ratios), least)


def bench_stress():
    measures = {"stress": "uniform_error", "scale_normalized_stress": "scale_normalized_stress"}
    _beside_zadu("stress", 20, measures)


def bench_ranks():
    measures = {"spearman_rho": "shepard_goodness", "non_metric_stress": "kruskal_stress"}
    _beside_zadu("Shepard and Kruskal", 10, measures)


def bench_crossings():
    import gdMetriX
    import networkx as nx

    table("crossings", "edges", "gdMetriX, s", "ours, s", "ratio", "its count", "our count")
    ratios, differences = [], 0
    for name in GRAPHS:
        matrix, points = drawn(name)
        graph, places = nx.from_scipy_sparse_array(matrix), dict(enumerate(map(tuple, points.tolist())))
        slow, expected = timed(lambda g=graph, p=places: gdMetriX.number_of_crossings(g, p))
        quick, (found,) = timed(lambda m=matrix, p=points: mdscli.score(m, p, metrics="crossings"), 3)
        row(name, matrix.nnz // 2, slow, quick, slow / quick, expected, found["crossings"])
        ratios.append(slow / quick)
        differences += expected != found["crossings"]
    target("crossings, least ratio", min(ratios), 50)
    target("counts that differ", differences, most=0)


def bench_large():
    """Whole commands, reading included."""
    source = graphs.PUBLIC / "luxembourg_osm.mtx.gz"
    table("luxembourg_osm", "seconds", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        layout = Path(folder, "layout.csv")
        measure_process([*COMMAND, "layout", source, "--backend", "pivot", "-o", layout, "-q"])
        for options in [], ["--metrics", "crossings"], ["--exact"]:
            seconds, peak = measure_process([*COMMAND, "score", source, layout, "-q", *options])
            row(" ".join(options) or "default (sampled)", seconds, peak)
    target("exact stress, MB", peak, most=1000)
