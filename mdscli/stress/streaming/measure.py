"""The stress of layouts over all pairs, exact or estimated, in O(n) memory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mdscli.data import Array, Summary
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.batches import Batch, map_batches
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.observer import Observer
from mdscli.stress.streaming.exact import batch_sums, source_sums
from mdscli.stress.streaming.graph_estimate import estimate_graph
from mdscli.stress.streaming.intervals import interval_margin
from mdscli.stress.streaming.kernels import COINCIDENT, FIELDS, KNOWN
from mdscli.stress.streaming.sampling import SampledSums, drawn_from
from mdscli.stress.streaming.table_estimate import estimate_table
from mdscli.stress.sums import StressSums, SummarySums, figures

MIN_SOURCES = 16  # of a component that is sampled
BATCH_GAIN = 8  # a source costs about this much less in a batch of its neighbours than alone
SCALE_TARGETS = 4096  # items whose distances show a layout's rough scale


@dataclass(frozen=True)
class Stress:
    """One layout's sums. They are taken near its best scale, so no figure cancels away in any units."""

    sums: Array  # FIELDS numbers, in multiples of `unit`, for the layout resized by `scale`
    scale: float
    unit: float
    power: int  # the chosen weights are 1/d^power
    samples: list[Array] = field(default_factory=list)  # the draws of each sampled component
    sources: int | None = None  # how many were searched, if this is an estimate
    min_margin: float = 0.0  # as a share of a figure

    def _resized(self, power: int) -> StressSums:
        """Return the sums of the layout at `scale`, in the input's units."""
        targets, bias, stress = self.sums[3 * power : 3 * power + 3].tolist()
        if self.pairs <= self.zero_pairs:  # all that was summed is what stands for zero
            targets = bias = 0.0
        return StressSums(targets, bias, stress) * self.unit ** (2 - power)

    def under(self, power: int) -> StressSums:
        """Return the sums of the layout as drawn, in the input's units, under weights 1/d^power."""
        resized = self._resized(power)
        back = 1 / self.scale
        bias = back * resized.bias + (back - 1) * resized.targets
        stress = back * back * resized.stress + (back - 1) * (back * resized.bias + bias)
        return StressSums(resized.targets, bias, max(stress, 0.0))

    @property
    def _summary_sums(self) -> SummarySums:
        """The sums under the chosen weights, uniform ones and inverse-squared ones."""
        return SummarySums(self.under(self.power), self.under(0), self.under(2))

    def best(self, power: int) -> tuple[float, StressSums]:
        """Return the best factor for the layout, and the sums there. All are NaN if it is one point."""
        resized = self._resized(power)
        if resized.collapsed:
            return math.nan, resized * math.nan
        return self.scale * resized.best_scale, resized.at_best_scale()

    def figures(self) -> Summary:
        """Return the stress figures of a summary."""
        scaled = figures(*(self.best(power)[1] for power in (self.power, 0, 2)))
        return figures(*self._summary_sums) | {
            "scale_normalized_stress": scaled["uniform_error"],
            "scaled_relative_error": scaled["relative_error"],
        }

    @property
    def pairs(self) -> int:
        """The number of pairs with a known distance."""
        return round(self.sums[KNOWN])

    @property
    def zero_pairs(self) -> int:
        """The number of pairs at distance zero, which inverse weights leave out."""
        return round(self.sums[COINCIDENT])

    def margin(self, measure: Callable[["Stress"], float | None]) -> float:
        """Return half the width of an approximate 95% interval round a figure of these sums."""
        margin = interval_margin(self.sums, self.samples, lambda sums: measure(replace(self, sums=sums)))
        return max(margin, self.min_margin * abs(measure(self) or 0.0))


def _rough_scales(groups: list[ComponentGroup], layouts: Sequence[Array], unit: float) -> list[float]:
    """Return a typical ratio of true to drawn distance for each layout. Outliers do not move it."""
    if not groups:
        return [1.0] * len(layouts)
    step = 1 + len(groups[0].members) // SCALE_TARGETS
    members = groups[0].members[::step]
    sources = 0, len(members) // 2, len(members) - 1
    true = np.array([groups[0].distances.row(source * step)[::step] for source in sources])
    scales = []
    for points in layouts:
        drawn = np.array([drawn_from(points[members], source) for source in sources])
        usable = (drawn > 0) & (true > 0) & np.isfinite(true)
        ratios = np.sort(true[usable] / drawn[usable])
        scales.append(float(ratios[len(ratios) // 2]) * unit if len(ratios) else 1.0)
    return scales


def _estimate(
    group: ComponentGroup,
    layouts: Sequence[Array],
    count: int,
    seed: tuple[int, int],
    threads: int,
    observer: Observer,
) -> SampledSums:
    """Estimate the sums of one component from about `count` sources."""
    distances = group.distances
    rng = np.random.default_rng(seed)
    layouts = [points.take(group.members, axis=0) for points in layouts]
    if distances.edges() is not None:
        estimate = estimate_graph(distances, layouts, count, rng, threads, observer)
    else:
        estimate = estimate_table(distances, layouts, count, rng, threads, observer)
    if not distances.has_gaps:  # then the number of pairs needs no estimate
        estimate.known[:, KNOWN] = group.pair_count
        estimate.draws[..., KNOWN] = 0
    return estimate


def measure_stress(
    distances: Distances,
    groups: list[ComponentGroup],
    layouts: Sequence[Array],
    power: int,
    threads: int,
    observer: Observer,
    sources: int | None = None,
    seed: int = 0,
) -> list[Stress]:
    """Return the stress of each layout, which has a row for each item, in the input's order and units.

    `groups` is `split(distances)`. Given a number of `sources`, the components that would take longer to sum
    exactly are sampled, and share about that many.
    """
    scales = _rough_scales(groups, layouts, distances.unit)
    resized = [
        np.multiply(points, scale / distances.unit, dtype=float, order="C")
        for points, scale in zip(layouts, scales, strict=True)
    ]
    unbundled = sum(len(group.members) for group in groups if not group.is_bundle)
    exact_groups = []
    estimates: list[SampledSums] = []
    for group in groups:
        size = len(group.members)
        count = max(MIN_SOURCES, sources * size // unbundled) if sources and not group.is_bundle else size
        if size <= BATCH_GAIN * count:
            exact_groups.append(group)
        else:
            estimates.append(_estimate(group, resized, count, (seed, len(estimates)), threads, observer))

    def sums_of(batch: Batch) -> Array:
        return batch_sums(batch, batch.distances(), resized)

    samples = [estimate.draws for estimate in estimates]
    totals = np.zeros((len(layouts), FIELDS))
    totals += sum(map_batches(sums_of, exact_groups, threads, observer, "stress"))
    totals += sum(estimate.known for estimate in estimates)
    totals += sum(draws.mean(axis=1) for draws in samples)
    searched = sum(estimate.sources for estimate in estimates) or None
    min_margin = max((estimate.min_margin for estimate in estimates), default=0.0)
    return [
        Stress(
            totals[index],
            scale,
            distances.unit,
            power,
            [draws[index] for draws in samples],
            searched,
            min_margin,
        )
        for index, scale in enumerate(scales)
    ]


def stress_per_point(
    distances: Distances,
    groups: list[ComponentGroup],
    layouts: Sequence[Array],
    power: int,
    threads: int,
    observer: Observer,
) -> Array:
    """Return (layouts, items): half the stress of each item's pairs, as drawn and in the input's units."""
    resized = [np.divide(points, distances.unit, dtype=float, order="C") for points in layouts]
    stress_field = 3 * power + 2

    def sums_of(batch: Batch) -> tuple[Array, list[Array]]:
        block = batch.distances()
        found = [source_sums(batch, block, batch.order, points)[stress_field] for points in resized]
        return batch.members[batch.sources], found

    stress = np.zeros((len(layouts), distances.size))
    for items, found in map_batches(sums_of, groups, threads, observer, "stress per point"):
        stress[:, items] = found
    return stress * (distances.unit ** (2 - power) / 2)
