"""Lay out the snapshots of a changing network, each held near its neighbour in time.

Every snapshot is first fitted by itself, which shows how low its stress can be, and how far its vertices
would jump. One snapshot keeps that fit. From there the others are fitted in turn, forward and backward in
time, each allowed only a share of its jump.

The one that keeps its fit is the largest, since it leaves room for every vertex. But where the network
really changes shape, the held layouts lag ever further behind it. Then a second sweep sets out from the
middle, which halves the greatest lag.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Input, Layout
from mdscli.dissimilarities.components import distances_of
from mdscli.models.constraints.anchored import Anchored
from mdscli.observer import Observer
from mdscli.pipeline.plan import Plan, Starts
from mdscli.pipeline.run import lay_out
from mdscli.pipeline.shared_distances import SharedDistances
from mdscli.procrustes import best_motion

# Unless the user names an anchor, the jumps are cut by at least this share over the whole sequence.
MEAN_ANCHOR = 0.53
# A snapshot is held more tightly than that where it adds no more than this share to its stress.
TIGHT_ANCHORS = (0.9, 0.75)
MAX_ADDED_STRESS = 0.015


class Snapshot(NamedTuple):
    source: Input
    plan: Plan
    items: Array  # the position of each of its items among those of all snapshots


def lay_out_sequence(snapshots: Sequence[Snapshot], anchor: float | None, observer: Observer) -> list[Layout]:
    """Return a layout for each snapshot. `anchor` is the share by which its vertices' jump is cut."""
    free = [lay_out(snapshot.source, snapshot.plan, observer) for snapshot in snapshots]
    sequence = _Sequence(snapshots, free, anchor, observer)
    # Among equals the latest is taken, since it is the one that has all the edges of a growing network.
    largest = max(range(len(snapshots)), key=lambda number: (len(snapshots[number].source), number))
    layouts = sequence.sweep_from(largest)

    accumulated = np.cumsum([_stress(layout) for layout in free])
    middle = int(np.searchsorted(accumulated, accumulated[-1] / 2))
    if middle == largest or observer.should_stop() or _is_close(layouts, free):
        return layouts
    return min(layouts, sequence.sweep_from(middle), key=lambda swept: _stress(*swept))


def mean_move(before: Array, after: Array) -> float:
    """Return the mean distance between the rows that both have, or NaN if they share none."""
    moves = np.linalg.norm(after - before, axis=1)
    moves = moves[~np.isnan(moves)]
    return float(moves.mean()) if len(moves) else np.nan


@dataclass
class _Sequence:
    snapshots: Sequence[Snapshot]
    free: list[Layout]  # each snapshot's fit by itself
    anchor: float | None
    observer: Observer

    def sweep_from(self, first: int) -> list[Layout]:
        """Keep the free fit of one snapshot, and hold each other near its neighbour on that side."""
        layouts = {first: self.free[first]}
        count = len(self.snapshots)
        saved = 0.0  # the movement that earlier steps were allowed and did not need
        for number in *range(first + 1, count), *range(first - 1, -1, -1):
            neighbour = number - 1 if number > first else number + 1
            homes = self._carried(layouts[neighbour], neighbour, number)
            jump = self._jump(neighbour, number)
            if self.anchor is None:
                limits = [(1 - anchor) * jump for anchor in TIGHT_ANCHORS]
                limits.append((1 - MEAN_ANCHOR) * jump + saved)
            else:
                limits = [(1 - self.anchor) * jump]
            layouts[number] = self._held(number, homes, limits)
            saved = max(0.0, limits[-1] - mean_move(homes, layouts[number].coordinates))
            self.observer.progress("snapshots", len(layouts), count)
        return [layouts[number] for number in range(count)]

    def _jump(self, neighbour: int, number: int) -> float:
        """Return how far the vertices move between two free fits, once those are aligned."""
        homes = self._carried(self.free[neighbour], neighbour, number)
        return mean_move(homes, _aligned(self.free[number].coordinates, homes))

    def _held(self, number: int, homes: Array, limits: list[float]) -> Layout:
        """Fit one snapshot near `homes`, under the first limit on movement that costs little stress."""
        snapshot = self.snapshots[number]
        free = self.free[number]
        aligned = replace(free, coordinates=_aligned(free.coordinates, homes))
        if self.anchor == 0 or self.observer.should_stop():
            return aligned
        shared = SharedDistances(distances_of(snapshot.source))

        def fit(limit: float, start: Array) -> Layout:
            model = replace(snapshot.plan.model, constraint=Anchored(homes, limit))
            plan = replace(snapshot.plan, model=model, starts=Starts(given=start))
            return lay_out(snapshot.source, plan, self.observer, shared)

        for limit in limits:
            layout = fit(limit, homes)
            if self.observer.should_stop() or _is_close([layout], [free]):
                return layout
        # The neighbour's shape may no longer suit, and then the snapshot's own is the better start.
        return min(layout, fit(limits[-1], aligned.coordinates), key=_stress)

    def _carried(self, layout: Layout, origin: int, destination: int) -> Array:
        """Return one snapshot's coordinates for the items of another, with NaN for those that it lacks."""
        theirs = self.snapshots[origin].items
        own = self.snapshots[destination].items
        coordinates = np.full((1 + max(theirs.max(), own.max()), layout.coordinates.shape[1]), np.nan)
        coordinates[theirs] = layout.coordinates
        return coordinates[own]


def _aligned(points: Array, reference: Array) -> Array:
    """Turn and shift points onto the rows of `reference` that are not NaN."""
    is_shared = ~np.isnan(reference[:, 0])
    return best_motion(points[is_shared], reference[is_shared])(points)


def _stress(*layouts: Layout) -> float:
    """Return the total stress. A stopped fit may not have measured its own, which then counts as none."""
    return sum(layout.summary["raw_stress"] or 0.0 for layout in layouts)


def _is_close(held: list[Layout], free: list[Layout]) -> bool:
    return _stress(*held) <= (1 + MAX_ADDED_STRESS) * _stress(*free)
