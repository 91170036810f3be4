"""A start for tables with many gaps, where others end folded: take shortest paths for what is missing."""

from dataclasses import replace

import numpy as np

from mdscli.data import simple_graph
from mdscli.distances.base import SMALL
from mdscli.distances.graph import GraphDistances
from mdscli.distances.search import BATCH
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.classical import dense_classical
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.pivot_mds import pivot_mds
from mdscli.solvers.sgd import rescaled
from mdscli.solvers.smacof.pair_list import pairs_by_item, weighted_pairs
from mdscli.solvers.terms import AllPairs

MOST_KNOWN = 0.75  # of all pairs
MOST_EDGES = 2e6


def path_start(terms: AllPairs, options: LayoutOptions, run: Run) -> Fit | None:
    """None where few pairs are missing, or the options name a method in full."""
    free = options.is_automatic or (options.backend == "smacof" and not options.names_method)
    if not (free and terms.part.distances.has_gaps) or run.observer.stop_reason:
        return None
    if pairs_by_item(terms).sum() / 2 > min(MOST_KNOWN * terms.count, MOST_EDGES):
        return None
    first, second, lengths, _ = map(np.concatenate, zip(*weighted_pairs(terms), strict=True))
    size = terms.part.distances.size
    paths = GraphDistances.of(simple_graph(np.arange(size), first, second, lengths))
    if terms.part.sizes[0] <= SMALL:
        points = dense_classical(replace(terms.part, distances=paths), options.dim)
    else:
        points = pivot_mds(paths.rows(run.rng.permutation(size)[: 2 * BATCH]), options.dim)
    return rescaled(terms, Fit(points, stages=("paths",)))
