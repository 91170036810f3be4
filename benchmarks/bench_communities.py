"""`layout --communities` beside sfdp, and with `--full` beside igraph's DrL and UMAP and on larger graphs.

Times are CPU seconds on one thread. Each peer runs once: delete .benchmark_cache/ to measure it again.
"""

import hashlib
import multiprocessing
import os
import random
import subprocess
import sys

import numpy as np
from scipy import sparse, spatial

import mdscli
from benchmarks import graphs, peers
from benchmarks.common import ROOT, row, table, target

IS_FULL = "--full" in sys.argv
CACHE = ROOT / ".benchmark_cache"
PEER_SECONDS = 500
PLANTED = [(5000, 10, False), (5000, 10, True), (22_000, 10, False), (22_000, 20, True)]
LARGE_PLANTED = [(60_000, 20, True), (200_000, 20, False)]
MAX_FOR_IGRAPH = 22_000  # vertices; each of its layouts already takes most of a minute there
TIMED_FROM = 20_000
SOCIAL = "facebook_combined", "ca-GrQc", "wiki-Vote"
MESHES = "dwt_307", "dwt_1005", "jagmesh7", "dwt_2680", "3elt"


def cpu_timed(function, *arguments, **keywords):
    """The CPU seconds of a call and of the processes that it ran, and its value."""
    before = sum(os.times()[:4])
    value = function(*arguments, **keywords)
    return sum(os.times()[:4]) - before, value


def _igraph_layout(graph, method):
    import igraph

    random.seed(0)
    network = igraph.Graph(graph.shape[0], np.column_stack(sparse.triu(graph).tocoo().coords))
    return np.array(getattr(network, f"layout_{method}")().coords)


def _run_peer(graph, peer):
    if peer == "sfdp":
        return cpu_timed(peers.graphviz, graph, "sfdp", timeout=PEER_SECONDS)
    with multiprocessing.Pool(1) as pool:  # Only a process of its own can be stopped.
        return pool.apply_async(cpu_timed, (_igraph_layout, graph, peer)).get(PEER_SECONDS)


def peer_layout(graph, peer):
    """A peer's seconds and coordinates, or None if it did not finish."""
    digest = hashlib.sha256(graph.indptr.tobytes() + graph.indices.tobytes()).hexdigest()[:16]
    path = CACHE / f"{peer}-{digest}.npz"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        try:
            seconds, coordinates = _run_peer(graph, peer)
            np.savez(path, seconds=seconds, coordinates=coordinates)
        except (subprocess.TimeoutExpired, multiprocessing.TimeoutError):
            np.savez(path)
    with np.load(path) as saved:
        return (float(saved["seconds"]), saved["coordinates"]) if saved.files else None


def ours(graph, communities=True):
    seconds, result = cpu_timed(mdscli.layout, graph, communities=communities, threads=1)
    return seconds, result.coordinates


def purity(coordinates, block):
    """The share of each vertex's ten drawn neighbours that lie in its block."""
    nearest = spatial.KDTree(coordinates).query(coordinates, 11)[1][:, 1:]
    return float((block[nearest] == block[:, None]).mean())


def measure(graph, coordinates, name):
    return mdscli.score(graph, coordinates, metrics=name, threads=1)[0][name]


def bench_planted():
    ours(graphs.planted_blocks(TIMED_FROM + 1000, 10)[0])  # loads the kernels
    purities, leads, speedups = [], [], []
    table("vertices", "blocks", "method", "purity", "seconds")
    for size, blocks, is_uneven in PLANTED + LARGE_PLANTED * IS_FULL:
        graph, block = graphs.planted_blocks(size, blocks, is_uneven)
        case = size, f"{blocks} {'uneven' if is_uneven else 'equal'}"
        seconds, coordinates = ours(graph)
        purities.append(purity(coordinates, block))
        row(*case, "mdscli --communities", purities[-1], seconds)
        for peer in ["sfdp", "drl", "umap"] if IS_FULL and size <= MAX_FOR_IGRAPH else ["sfdp"]:
            if (found := peer_layout(graph, peer)) is None:
                row(*case, peer, "", f"over {PEER_SECONDS}")
                continue
            peer_seconds, peer_coordinates = found
            peer_purity = purity(peer_coordinates, block)
            row(*case, peer, peer_purity, peer_seconds)
            leads.append(purities[-1] - peer_purity)
            if peer == "sfdp" and size >= TIMED_FROM:
                speedups.append(peer_seconds / seconds)
    target("least purity", min(purities), least=0.95)
    target("least lead in purity over a peer", min(leads), least=0)
    target("least speed-up over sfdp, from 20,000 vertices", min(speedups), least=10)


def bench_social():
    leads = []
    table("neighbourhood_preservation", "plain", "--communities", "sfdp")
    for name in SOCIAL:
        graph = graphs.public(name)
        layouts = ours(graph, communities=False), ours(graph), peer_layout(graph, "sfdp")
        plain, derived, sfdp = (measure(graph, found, "neighbourhood_preservation") for _, found in layouts)
        row(name, plain, derived, sfdp)
        leads.append(derived - sfdp)
    target("least lead over sfdp", min(leads), least=0)


def bench_meshes():
    ratios = []
    table("error against hop counts", "plain", "--communities")
    for name in MESHES:
        graph = graphs.public(name)
        layouts = ours(graph, communities=False), ours(graph)
        plain, derived = (measure(graph, found, "scaled_relative_error") for _, found in layouts)
        row(name, plain, derived)
        ratios.append(derived / plain)
    target("greatest ratio", max(ratios), most=1.01)
