"""The stress of layouts over all pairs, exact or estimated, in O(n) memory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mdscli.data import Array, Summary
from mdscli.distances.base import Distances, unknown
from mdscli.distances.batches import Batch, map_batches
from mdscli.distances.components import ComponentGroup
from mdscli.distances.search import BATCH
from mdscli.observer import Observer
from mdscli.stress.streaming.kernels import COINCIDENT, FIELDS, KNOWN, sum_block
from mdscli.stress.streaming.sampling import FEWEST, drawn_from, sample_strata
from mdscli.stress.sums import StressSums, figures

BATCH_GAIN = 8  # a source costs about this much less among its neighbours than alone


@dataclass(frozen=True)
class Stress:
    """One layout's sums. They are taken near its best scale, so no figure cancels away in any units."""

    sums: Array  # FIELDS numbers, in multiples of `unit`, for the layout resized by `scale`
    scale: float
    unit: float
    power: int
    samples: list[tuple[int, Array]] = field(default_factory=list)  # a stratum's size and its sources' sums
    sources: int | None = None  # how many were searched, if this is an estimate

    def _resized(self, power: int) -> StressSums:
        targets, bias, stress = self.sums[3 * power : 3 * power + 3].tolist()
        if self.pairs == self.zero_pairs:  # all that was summed is what stands for zero
            targets = bias = 0.0
        return StressSums(targets, bias, stress) * self.unit ** (2 - power)

    def under(self, power: int) -> StressSums:
        """Of the layout as drawn, in the input's units, under weights 1/d^power."""
        found, back = self._resized(power), 1 / self.scale
        bias = back * found.bias + (back - 1) * found.targets
        stress = back * back * found.stress + (back - 1) * (back * found.bias + bias)
        return StressSums(found.targets, bias, max(stress, 0.0))

    @property
    def errors(self) -> tuple[StressSums, StressSums, StressSums]:
        """Under the chosen weights, uniform ones and inverse-squared ones."""
        return self.under(self.power), self.under(0), self.under(2)

    def best(self, power: int) -> tuple[float, StressSums]:
        """The best factor for the layout, and the sums there; NaN if the layout is one point."""
        found = self._resized(power)
        if found.collapsed:
            return math.nan, found * math.nan
        return self.scale * found.best_scale, found.at_best_scale()

    def figures(self) -> Summary:
        scaled = figures(*(self.best(power)[1] for power in (self.power, 0, 2)))
        return figures(*self.errors) | {
            "scale_normalized_stress": scaled["uniform_error"],
            "scaled_relative_error": scaled["relative_error"],
        }

    @property
    def pairs(self) -> int:
        """Those with a known distance."""
        return round(self.sums[KNOWN])

    @property
    def zero_pairs(self) -> int:
        """Those at distance zero, which inverse weights leave out."""
        return round(self.sums[COINCIDENT])

    def margin(self, measure: Callable[["Stress"], float | None]) -> float:
        """Half the width of an approximate 95% interval, by a stratified jackknife over sources."""
        from scipy.special import stdtrit

        variances, freedoms = [], []
        for size, sums in self.samples:
            count = len(sums)
            shifts = (sums.mean(axis=0) - sums) * (size / (count - 1))
            values = np.array([measure(replace(self, sums=self.sums + shift)) for shift in shifts], float)
            variances.append((1 - count / size) * (count - 1) * values.var())
            freedoms.append(count - 1)
        if not (variance := sum(variances)):
            return 0.0
        freedom = 1 / np.sum(np.square(np.divide(variances, variance)) / freedoms)  # Satterthwaite's
        return float(stdtrit(freedom, 0.975) * math.sqrt(variance))


def _rough_scales(parts: list[ComponentGroup], layouts: Sequence[Array], unit: float) -> list[float]:
    """For each layout, a typical ratio of true to drawn distance. Outliers do not move it."""
    if not parts:
        return [1.0] * len(layouts)
    step = 1 + len(parts[0].members) // 4096
    members = parts[0].members[::step]
    sources = 0, len(members) // 2, len(members) - 1
    true, scales = np.array([parts[0].distances.row(source * step)[::step] for source in sources]), []
    for points in layouts:
        drawn = np.array([drawn_from(points[members], source) for source in sources])
        usable = (drawn > 0) & (true > 0) & np.isfinite(true)
        scales.append(float(np.median(true[usable] / drawn[usable])) * unit if usable.any() else 1.0)
    return scales


def _source_sums(batch: Batch, distances: Array, targets: Array, points: Array) -> Array:
    sums, limit = np.empty((FIELDS, BATCH)), float(unknown(distances.dtype))
    sum_block(distances, limit, batch.members, batch.sources, targets, points, sums)
    return sums[:, : len(batch.sources)]


def _exact_sums(parts: list[ComponentGroup], layouts: list[Array], threads: int, observer: Observer) -> Array:
    def sums_of(batch: Batch) -> Array:
        distances, sums = batch.distances(), np.zeros((len(layouts), FIELDS))
        sums[:, KNOWN:] = -len(batch.sources) / 2  # each source meets itself
        for index, points in enumerate(layouts):
            for targets, share in (batch.sources, 0.5), (batch.later, 1):
                if len(targets):
                    sums[index] += share * _source_sums(batch, distances, targets, points).sum(axis=1)
        return sums

    return sum(map_batches(sums_of, parts, threads, observer, "stress"), np.zeros((len(layouts), FIELDS)))


def measure_stress(
    metric: Distances,
    parts: list[ComponentGroup],
    layouts: Sequence[Array],
    power: int,
    threads: int,
    observer: Observer,
    sources: int | None = None,
    seed: int = 0,
) -> list[Stress]:
    """Each layout has a row an item, in the input's order and units. `parts` is `split(metric)`.

    Given a number of `sources`, components that it would take longer to sum exactly share about that many.
    """
    scales = _rough_scales(parts, layouts, metric.unit)
    resized = [
        np.multiply(points, scale / metric.unit, dtype=float, order="C")
        for points, scale in zip(layouts, scales, strict=True)
    ]
    exact, strata, rng = [], [], np.random.default_rng(seed)
    large = sum(len(part.members) for part in parts if not part.is_bundle)
    for part in parts:
        size = len(part.members)
        count = max(FEWEST, sources * size // large) if sources and not part.is_bundle else size
        if size <= BATCH_GAIN * count:
            exact.append(part)
        else:
            own = [points[part.members] for points in resized]
            strata += sample_strata(part.distances, own, count, rng, threads, observer)
    totals = _exact_sums(exact, resized, threads, observer)
    totals += sum(stratum.size * stratum.sums.mean(axis=1) for stratum in strata)
    searched = sum(stratum.sums.shape[1] for stratum in strata) or None
    sampled = [stratum for stratum in strata if stratum.sums.shape[1] < stratum.size]
    return [
        Stress(totals[index], scale, metric.unit, power, [(s.size, s.sums[index]) for s in sampled], searched)
        for index, scale in enumerate(scales)
    ]


def stress_by_item(
    metric: Distances,
    parts: list[ComponentGroup],
    layouts: Sequence[Array],
    power: int,
    threads: int,
    observer: Observer,
) -> Array:
    """(layouts, items): half the stress of each item's pairs, as drawn and in the input's units."""
    resized = [np.divide(points, metric.unit, dtype=float, order="C") for points in layouts]

    def sums_of(batch: Batch) -> tuple[Array, list[Array]]:
        distances = batch.distances()
        found = [_source_sums(batch, distances, batch.order, points)[3 * power + 2] for points in resized]
        return batch.members[batch.sources], found

    stress = np.zeros((len(layouts), metric.size))
    for items, found in map_batches(sums_of, parts, threads, observer, "stress per point"):
        stress[:, items] = found
    return stress * (metric.unit ** (2 - power) / 2)
