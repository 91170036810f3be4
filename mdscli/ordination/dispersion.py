"""Whether groups differ in their spread (Anderson 2006), as vegan's `betadisper` and `permutest`.

Every item has a group here, and the codes count from 0 without a gap.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.observer import Observer
from mdscli.ordination.envfit import squares_between
from mdscli.ordination.permanova import f_ratio
from mdscli.ordination.permutations import Permutations, p_value
from mdscli.starts.classical import inner_products

ROUNDING = 1e-10  # as a share of the largest length or eigenvalue
SQUARE_ROUNDING = 1e-13  # Equal items come out of an eigensolver this far apart, in squares of the longest.
MAX_MEDIAN_STEPS = 1000


class Dispersion(NamedTuple):
    f: float
    p: float


def distances_to_centroids(to_own_group: Array, codes: Array) -> Array:
    """Return each item's distance to its group's centroid, from its Σd² to the others of the group.

    Distances that are not Euclidean can give a negative square, which counts as zero.
    """
    sizes = np.bincount(codes)[codes]
    group_totals = np.bincount(codes, to_own_group)[codes]
    return np.sqrt((to_own_group / sizes - group_totals / (2 * sizes**2)).clip(0))


def distances_to_medians(table: Array, codes: Array) -> Array:
    """Return each item's distance to its group's spatial median, given the square table of distances.

    The principal coordinates of negative eigenvalues have a median of their own, and count negatively.
    """
    values, vectors = np.linalg.eigh(inner_products(table))
    squares = np.zeros(len(table))
    for sign in 1, -1:
        kept = sign * values > ROUNDING * values[-1]
        points = vectors[:, kept] * np.sqrt(sign * values[kept])
        for code in range(codes.max() + 1):
            members = points[codes == code]
            squares[codes == code] += sign * np.square(members - _spatial_median(members)).sum(axis=1)
    return np.sqrt(np.where(squares > SQUARE_ROUNDING * table.max() ** 2, squares, 0))


def _spatial_median(points: Array) -> Array:
    """Return the point with the least sum of distances to these, by Weiszfeld's iteration."""
    median = points.mean(axis=0)
    tolerance = ROUNDING * np.abs(points - median).max(initial=0)
    for _ in range(MAX_MEDIAN_STEPS if tolerance else 0):
        weights = 1 / np.maximum(np.linalg.norm(points - median, axis=1), tolerance)
        step = weights @ points / weights.sum() - median
        median += step
        if np.abs(step).max() < tolerance:
            break
    return median


def dispersion(spreads: Array, codes: Array, permutations: Permutations, observer: Observer) -> Dispersion:
    """Test whether the groups' mean distances to their centres differ, by permuting the residuals."""
    residuals = spreads - (np.bincount(codes, spreads) / np.bincount(codes))[codes]
    if np.abs(residuals).max() <= ROUNDING * spreads.max():  # as when no group has more than two items
        return Dispersion(np.nan, np.nan)
    within = float(residuals @ residuals)
    between = float(squares_between((spreads - spreads.mean())[:, None], codes[None])[0])
    batches = permutations.of(codes, observer)
    shares = np.concatenate([squares_between(residuals[:, None], batch) for batch in batches]) / within
    shares[0] = between / (between + within)  # F rises with the share of the variance between groups.
    return Dispersion(f_ratio(between, within, codes), p_value(shares))
