"""Permutation tests of how well a variable fits the axes, as in vegan's `envfit`."""

import numpy as np

from mdscli.data import Array
from mdscli.observer import Observer
from mdscli.ordination.biplot import deviations
from mdscli.ordination.permutation_kernels import add_by_group
from mdscli.ordination.permutations import Permutations, p_value

FLAT = 1e-12  # An axis this much shorter than the longest is only rounding.


def vector_ps(points: Array, columns: Array, permutations: Permutations, observer: Observer) -> list[float]:
    """Return the p-value of the r² of each column of numbers. None may be constant or have a gap."""
    directions, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    basis = directions.T[lengths > FLAT * lengths[0]]
    variables = deviations(columns)
    orders = permutations.of(np.arange(len(points)), observer)
    explained = [np.square(basis.take(batch, axis=1) @ variables).sum(axis=0) for batch in orders]
    return list(map(p_value, np.concatenate(explained).T))


def factor_p(points: Array, codes: Array, permutations: Permutations, observer: Observer) -> float:
    """Return the p-value of the differences between the groups' means. Every code from 0 up must occur."""
    centred = (points - points.mean(axis=0)) / (np.ptp(points) or 1)
    batches = permutations.of(codes, observer)
    return p_value(np.concatenate([squares_between(centred, batch) for batch in batches]))


def squares_between(centred: Array, groupings: Array) -> Array:
    """Return the sum of squares between groups, for each row of codes. The rows permute one another."""
    sizes = np.bincount(groupings[0])
    between = np.zeros(len(groupings))
    for axis in centred.T:
        totals = np.zeros((len(groupings), len(sizes)))
        add_by_group(np.ascontiguousarray(groupings), np.ascontiguousarray(axis), totals)
        between += np.square(totals) @ (1 / sizes)
    return between
