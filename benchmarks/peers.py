"""The graph layout programs that mdscli is measured against, and one judge for all of them."""

import subprocess

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

import mdscli


def s_gd2(graph, seed=0, dim=2, pivots=0):
    import s_gd2

    edges = sparse.triu(graph).tocoo()
    ends = edges.row.astype("i4"), edges.col.astype("i4")
    lengths = edges.data if (edges.data != 1).any() else None
    if pivots:
        return s_gd2.layout_sparse(*ends, pivots, V=lengths, random_seed=seed)
    if dim == 2:
        return s_gd2.layout(*ends, V=lengths, random_seed=seed)
    targets = csgraph.shortest_path(graph)[np.triu_indices(graph.shape[0], 1)]  # its only way to 3-D
    return s_gd2.mds_direct(graph.shape[0], targets, targets**-2, num_dimensions=dim, random_seed=seed)


def graphviz(graph, *command, timeout=None):
    """The time includes a process and its text, which are a small part at the sizes measured."""
    edges = "".join(f"{a}--{b}\n" for a, b in zip(*sparse.triu(graph).tocoo().coords, strict=True))
    text = f"graph{{node[shape=point]\n{edges}}}"
    plain = subprocess.run(
        [*command, "-Tplain"], input=text, capture_output=True, text=True, check=True, timeout=timeout
    ).stdout
    nodes = np.array([line.split()[1:4] for line in plain.splitlines() if line.startswith("node")], float)
    return nodes[nodes[:, 0].argsort(), 1:]


def stresses(graph, *layouts):
    """Exact inverse-squared stress over all pairs, each layout at its best scale."""
    pairs = graph.shape[0] * (graph.shape[0] - 1) / 2
    scores = mdscli.score(graph, *layouts, exact=True, metrics="scaled_relative_error")
    return [pairs * score["scaled_relative_error"] ** 2 for score in scores]
