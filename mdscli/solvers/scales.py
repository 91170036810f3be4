"""The scales of a group's distances, from which the default fit takes its learning rates.

At a rate η, the pairs nearer than about √η take full steps under inverse-squared weights, and the farther
ones hardly move. So a layout freezes from its longest scale down to its shortest, and the rates must pass
through them all.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Edges
from mdscli.stress.dense.terms import DenseTerms

UNEVEN = 10  # Lengths are uneven if the mean edge is this many times a typical vertex's shortest.
MIN_THIN_LENGTH, MAX_THIN_WIDTH = 150, 20  # in edges; the width is the count of vertices over the length
SOURCES = 3  # Outliers are looked for in the distances from this many items.
MIN_CARRYING_SHARE = 0.2  # If fewer of the items than this carry Σw d², they are outliers.


class Scales(NamedTuple):
    coarse: float  # the spacing at which the overall shape is made
    is_uneven: bool  # whether the edges have lengths of many scales
    is_thin: bool  # whether it is a graph that is far longer than wide
    has_outliers: bool  # whether a few far items carry most of the stress, so that no sample of pairs will do

    @property
    def is_rugged(self) -> bool:
        """Whether a few items or edges decide the stress, which gives it minima of very different depth."""
        return self.is_uneven or self.has_outliers


def find_scales(terms: DenseTerms) -> Scales:
    distances = terms.group.distances
    nearest = distances.spacing.nearest
    edges = distances.edges()
    coarse = nearest if edges is None else max(nearest, _mean_edge(edges))
    is_uneven = terms.power > 0 and coarse > UNEVEN * nearest
    length = terms.longest / coarse
    is_thin = edges is not None and length > max(MIN_THIN_LENGTH, terms.group.sizes[0] / MAX_THIN_WIDTH)
    if terms.group.is_bundle or terms.power == 2:  # Under 1/d², every pair has the same w d².
        return Scales(coarse, is_uneven, is_thin, has_outliers=False)
    # Seen from an outlier all others are alike, so one source is not enough.
    sources = np.linspace(0, terms.group.size - 1, SOURCES).astype(int).tolist()
    share = min(_carrying_share(distances.row(source), terms.power) for source in sources)
    return Scales(coarse, is_uneven, is_thin, has_outliers=share < MIN_CARRYING_SHARE)


def _mean_edge(edges: Edges) -> float:
    """Return the mean length. A hub's edges together count as one, since they place only one vertex."""
    if edges.lengths is None or not edges.lengths.any():
        return 1.0
    degrees = np.diff(edges.starts)
    shares = 1 / np.maximum(degrees[edges.tails()], degrees[edges.neighbours])
    return float(np.average(edges.lengths, weights=shares))


def _carrying_share(row: Array, power: int) -> float:
    """Return the share of the items that carry the Σw d² of one row of distances."""
    masses = row[np.isfinite(row)] ** (2 - power)
    return float(masses.mean() ** 2 / (np.mean(masses**2) or 1))


def falling(first: float, last: float, passes_per_decade: float) -> Array:
    """Return rates that fall evenly from `first` to `last`, or only `last` if that is no lower."""
    passes = math.ceil(passes_per_decade * math.log10(first / last) - 1e-9)
    return np.geomspace(first, last, passes + 1) if passes > 0 else np.array([last])
