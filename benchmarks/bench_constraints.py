"""Layouts under constraints, beside neato's and beside our own free fit. Stress is at the best scale."""

import subprocess
import sys
from functools import partial

import numpy as np
from scipy import sparse, spatial

import mdscli
from benchmarks import graphs, peers
from benchmarks.common import row, table, target, timed

SIZES = (100, 1000, 3000) if "--full" in sys.argv else (100, 1000)
FAMILIES = (graphs.tree, graphs.mesh, graphs.scale_free)
RADIUS = 0.25  # of a vertex, in edge lengths
PEER_SECONDS = 120


def oriented(graph):
    """Direct each edge away from a root, or toward the higher number within a layer. That leaves no cycle."""
    depth = sparse.csgraph.shortest_path(graph, indices=0)
    first, second = sparse.triu(graph).tocoo().coords
    is_forward = depth[first] <= depth[second]
    return np.column_stack([np.where(is_forward, first, second), np.where(is_forward, second, first)])


def neato(edges, *flags):
    lines = "".join(f"{tail}->{head}\n" for tail, head in edges)
    text = f'digraph{{node[shape=circle,fixedsize=true,width={2 * RADIUS},label=""]\n{lines}}}'
    command = ["neato", "-Tplain", "-Gsplines=none", *flags]
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=True, timeout=PEER_SECONDS
    )
    nodes = np.array(
        [line.split()[1:4] for line in done.stdout.splitlines() if line.startswith("node")], float
    )
    return nodes[nodes[:, 0].argsort(), 1:]


def ours(edges, **options):
    result = mdscli.layout(edges, input_format="edges", threads=1, **options)
    return result.coordinates[result.ids.argsort()]


def against_flow(edges, points):
    return int(np.count_nonzero(points[edges[:, 1], 1] >= points[edges[:, 0], 1]))


def area(points):
    return float(np.prod(np.ptp(points, axis=0) + 2 * RADIUS))


def _cases():
    for size in SIZES:
        for family in FAMILIES:
            graph = family(size)
            edges = oriented(graph)
            yield family.__name__, graph, edges, timed(partial(ours, edges), 2)[0]


def bench_flow():
    table(
        "graph", "vertices", "peer", "stress / peer's", "edges against: ours, peer's", "× peer", "× free fit"
    )
    modes = {
        "hier": ["-Gmode=hier"],
        "ipsep": ["-Gmode=ipsep", "-Gdiredgeconstraints=true", "-Glevelsgap=0.25"],
    }
    ratios, speeds, costs = [], [], []
    for name, graph, edges, free in _cases():
        seconds, points = timed(partial(ours, edges, flow="down"), 2)
        costs.append(seconds / free)
        for mode, flags in modes.items():
            try:
                peer, theirs = timed(partial(neato, edges, *flags))
            except subprocess.TimeoutExpired:
                row(name, graph.shape[0], mode, f"no result in {PEER_SECONDS} s", "", "", costs[-1])
                continue
            ratios.append(float(np.divide(*peers.stresses(graph, points, theirs))))
            speeds += [peer / seconds] if graph.shape[0] > 900 else []
            against = f"{against_flow(edges, points)}, {against_flow(edges, theirs)}"
            row(name, graph.shape[0], mode, ratios[-1], against, round(peer / seconds), costs[-1])
    target("worst stress ratio", max(ratios), most=1)
    target("least speed-up from 1,000 vertices", min(speeds), least=20)
    target("greatest time over the free fit's", max(costs), most=3)


def bench_overlap():
    table("graph", "vertices", "stress / prism's", "area / prism's", "overlaps", "× prism", "× free fit")
    ratios, areas, speeds, costs = [], [], [], []
    for name, graph, edges, free in _cases():
        seconds, points = timed(partial(ours, edges, no_overlap=RADIUS), 2)
        peer, theirs = timed(partial(neato, edges, "-Goverlap=prism"))
        ratios.append(float(np.divide(*peers.stresses(graph, points, theirs))))
        areas.append(area(points) / area(theirs))
        costs.append(seconds / free)
        speeds += [peer / seconds] if graph.shape[0] > 900 else []
        overlaps = len(spatial.KDTree(points).query_pairs(2 * RADIUS * (1 - 1e-12)))
        row(name, graph.shape[0], ratios[-1], areas[-1], overlaps, round(peer / seconds), costs[-1])
    target("worst stress ratio", max(ratios), most=1)
    target("worst area ratio", max(areas), most=1)
    target("least speed-up from 1,000 vertices", min(speeds), least=20)
    target("greatest time over the free fit's", max(costs), most=3)


def bench_large():
    table("graph", "constraint", "seconds", "× free fit")
    costs = []
    for family in FAMILIES:
        edges = oriented(family(100_000))
        free, _ = timed(partial(ours, edges), 2)
        for options in {"flow": "down"}, {"no_overlap": RADIUS}, {"focus": 0}:
            seconds, _ = timed(partial(ours, edges, **options), 2)
            costs.append(seconds / free)
            row(family.__name__, *options, seconds, costs[-1])
    target("greatest time over the free fit's", max(costs), most=3)
