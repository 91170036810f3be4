"""`--sequence` beside separate fits of the same snapshots, each aligned to the one before."""

import itertools

import numpy as np
from scipy import linalg, sparse

import mdscli
from benchmarks import graphs
from benchmarks.common import row, table, target, timed

SHARES = np.linspace(0.5, 1, 6)  # of the network, in each snapshot


def edges_of(graph):
    return np.column_stack(sparse.triu(graph).tocoo().coords)


def growing(graph, rng):
    """Vertices arrive in the order of a random spreading from one of them, so every snapshot is connected."""
    delays = sparse.csr_array(graph, dtype=float, copy=True)
    delays.data = rng.exponential(size=delays.nnz)
    arrival = sparse.csgraph.dijkstra(delays, indices=rng.integers(graph.shape[0])).argsort().argsort()
    edges = edges_of(graph)
    return [edges[arrival[edges].max(axis=1) < share * graph.shape[0]] for share in SHARES]


def thickening(graph, rng):
    """Edges arrive in a random order, so the early snapshots may be in pieces."""
    edges = rng.permutation(edges_of(graph))
    return [edges[: round(share * len(edges))] for share in SHARES]


def mean_move(layouts, aligns):
    moves = []
    for before, after in itertools.pairwise(layouts):
        _, old, new = np.intersect1d(before.ids, after.ids, return_indices=True)
        old, new = before.coordinates[old], after.coordinates[new]
        if aligns:
            old, new = old - old.mean(axis=0), new - new.mean(axis=0)
            new = new @ linalg.orthogonal_procrustes(new, old)[0]
        moves.append(np.linalg.norm(new - old, axis=1).mean())
    return np.mean(moves)


def stresses(layouts):
    return np.array([layout.summary["raw_stress"] for layout in layouts])


def bench_sequence(sizes=(200, 1000)):
    table(
        "graph", "vertices", "growth", "movement / separate", "stress / separate", "worst snapshot", "× time"
    )
    rng = np.random.default_rng(1)
    options = {"input_format": "edges", "threads": 1}
    movements, excesses = [], []
    families = graphs.tree, graphs.mesh, graphs.scale_free, graphs.small_world
    for size, family, growth in itertools.product(sizes, families, [growing, thickening]):
        snapshots = growth(family(size), rng)
        seconds, apart = timed(lambda parts=snapshots: [mdscli.layout(part, **options) for part in parts])
        held_seconds, held = timed(lambda parts=snapshots: mdscli.layout(parts, sequence=True, **options))
        movements.append(mean_move(held.snapshots, aligns=False) / mean_move(apart, aligns=True))
        excesses.append(stresses(held.snapshots).sum() / stresses(apart).sum())
        worst = (stresses(held.snapshots) / stresses(apart)).max()
        row(
            family.__name__, size, growth.__name__, movements[-1], excesses[-1], worst, held_seconds / seconds
        )
    target("greatest movement over separate fits'", max(movements), most=0.5)
    target("greatest stress over separate fits', as vertices arrive", max(excesses[::2]), most=1.03)
