"""Estimate sums over all pairs of a component from a stratified sample of sources.

One far-flung item can carry most of the stress, and a plain sample meets only half of its pairs. So items
are put in strata by how much they stand out, and each pair belongs to the stratum of its worse end.
"""

from dataclasses import dataclass

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import Distances
from mdscli.distances.graph import GraphDistances
from mdscli.native.simd import LANES
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.streaming.kernels import FIELDS, sum_row

OUTLYING = 8  # times the usual stress of an item
FEWEST = 16  # sources of a stratum


@dataclass
class Stratum:
    size: int
    sums: Array  # (layouts, sampled sources, FIELDS)


def drawn_from(points: Array, source: int) -> Array:
    steps = points - points[source]
    return np.sqrt(np.einsum("ij,ij->i", steps, steps))


def _prominence(metric: Distances, points: Array, pilots: dict[int, Array]) -> Array:
    """A guess at each item's stress as a multiple of the usual one, under whichever weighting is worse."""
    uniform, relative = [], []
    for source, d in pilots.items():
        error = np.where(np.isfinite(d), drawn_from(points, source) - d, 0)
        uniform.append(np.square(error))
        relative.append(np.square(error / np.where(d > 0, d, np.inf)))
    guesses = [np.clip(a, np.minimum(b, c), np.maximum(b, c)) for a, b, c in (uniform, relative)]  # medians
    if isinstance(metric, GraphDistances):  # under inverse weights, a stretched edge can outweigh all else
        tails, d = metric.tails(), np.ones(1) if metric.lengths is None else metric.lengths
        drawn = np.sqrt(sum(np.square(axis[tails] - axis[metric.neighbours]) for axis in points.T))
        guesses[1] += np.bincount(tails, np.square((drawn - d) / np.where(d > 0, d, np.inf))) / metric.size
    usual = [each.mean(where=each <= np.quantile(each, 0.9)) + 1e-24 for each in guesses]
    return np.maximum(guesses[0] / usual[0], guesses[1] / usual[1])


def sample_strata(
    metric: Distances,
    layouts: list[Array],
    count: int,
    rng: np.random.Generator,
    threads: int,
    observer: Observer,
) -> list[Stratum]:
    """The worst outliers, all of them; a sample of the other outliers; and `count` ordinary sources."""
    chosen = rng.choice(metric.size, 3, replace=False).tolist()
    pilots = {}
    for source, row in zip(chosen, map_threads(metric.row, chosen, threads), strict=True):
        pilots[source] = row
        observer.raise_if_stopped()
    prominence = np.max([_prominence(metric, points, pilots) for points in layouts], axis=0)
    extra, padding = max(FEWEST, count // 4), -metric.size % LANES
    outliers = np.flatnonzero(prominence > OUTLYING)
    outliers = outliers[np.argsort(-prominence[outliers], kind="stable")][: metric.size // 2]
    levels = np.pad(np.full(metric.size, 2, np.uint8), (0, padding), constant_values=3)
    levels[outliers], levels[outliers[:extra]] = 1, 0
    axes = [np.ascontiguousarray(np.pad(points, ((0, padding), (0, 0))).T) for points in layouts]

    def sums_of(source: int) -> Array:
        row, own = np.pad(metric.row(source), (0, padding)), int(levels[source])
        sums = np.zeros((len(layouts), 3, FIELDS))
        for layout, level in np.ndindex(len(layouts), 3):
            if level >= own:
                sum_row(row, levels, level, axes[layout], source, sums[layout, level])
        sums[:, own, -2:] -= 1  # the source itself
        sums[:, own] /= 2  # these pairs are met from both ends
        return sums.sum(axis=1)

    groups = [np.flatnonzero(levels == level) for level in range(3)]
    samples = [
        rng.choice(group, min(len(group), wanted), replace=False).tolist()
        for group, wanted in zip(groups, (extra, extra, count), strict=True)
    ]
    strata, done = [], 0
    for group, sample in zip(groups, samples, strict=True):
        found = []
        for sums in map_threads(sums_of, sample, threads):
            found.append(sums)
            observer.check("sampling stress", done := done + 1, sum(map(len, samples)))
        if found:
            strata.append(Stratum(len(group), np.stack(found, axis=1)))
    return strata
