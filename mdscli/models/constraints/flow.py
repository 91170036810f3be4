"""Directed edges that point one way.

A vertex's *level* is its coordinate along that way. Each edge must lead to a level that is higher by some
gap. The nearest such levels are found by Hildreth's (1957) method, which corrects one edge at a time and
may take a correction back. It only comes close, so two passes in the order of the edges then make sure.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.merging import Merging
from mdscli.errors import DataError, quoted
from mdscli.models.constraints.acyclic import acyclic_edges
from mdscli.models.constraints.base import Constraint
from mdscli.models.findings import Findings
from mdscli.native.jit import kernel

DIRECTIONS = {"right": (0, 1), "left": (0, -1), "up": (1, 1), "down": (1, -1)}  # an axis and a sign
SLOPE = 0.25  # An edge advances by at least this share of its length,
MAX_DEPTH = 0.5  # unless the longest chain of edges would then take over this share of the graph's diameter.
# A projection sweeps this many times over the root of the edges' count. In a larger graph each step of the
# solver moves the levels less, and so leaves less to correct.
SWEEP_SCALE = 450
MIN_SWEEPS, MAX_SWEEPS = 3, 30
MEMORY = 0.95  # Each projection begins with this share of the forces of the one before.
FINAL_EFFORT = 20  # The last one sweeps this many times as often.


class Arcs(NamedTuple):
    """Edges with no cycle. None comes before one that leads to its tail."""

    tails: Array
    heads: Array
    gaps: Array

    def reversed(self) -> "Arcs":
        return Arcs(self.heads[::-1].copy(), self.tails[::-1].copy(), self.gaps[::-1].copy())


@kernel
def _push_forward(arcs: Arcs, levels: Array) -> None:
    """Raise each level just as far as the edges into it demand."""
    for arc in range(len(arcs.tails)):
        head = arcs.heads[arc]
        levels[head] = max(levels[head], levels[arcs.tails[arc]] + arcs.gaps[arc])


@kernel
def _hildreth(arcs: Arcs, mobility: Array, sweeps: int, levels: Array, forces: Array) -> None:
    """Correct the levels, beginning with the given `forces` of the edges. Those are updated too."""
    for arc in range(len(arcs.tails)):
        levels[arcs.heads[arc]] += mobility[arcs.heads[arc]] * forces[arc]
        levels[arcs.tails[arc]] -= mobility[arcs.tails[arc]] * forces[arc]
    for _ in range(sweeps):
        for arc in range(len(arcs.tails)):
            tail = arcs.tails[arc]
            head = arcs.heads[arc]
            shortfall = arcs.gaps[arc] - (levels[head] - levels[tail])
            if shortfall > 0 or forces[arc] > 0:
                change = max(shortfall / max(mobility[tail] + mobility[head], 1.0), -forces[arc])
                forces[arc] += change
                levels[head] += mobility[head] * change
                levels[tail] -= mobility[tail] * change


def _pushed(arcs: Arcs, levels: Array) -> Array:
    """Return the lowest levels, at or above these, at which every edge has its gap."""
    levels = levels.copy()
    _push_forward(arcs, levels)
    return levels


class Flow(Constraint):
    """Make edges point `down`, `up`, `left` or `right`, but for a few that close cycles."""

    name = "--flow"
    fixes_position = False

    def __init__(self, direction: str, tails: Array, heads: Array, lengths: Array) -> None:
        self.direction = direction
        self.axis, self.sign = DIRECTIONS[direction]
        self.edges = Arcs(tails, heads, lengths)  # as yet in any order, and with their lengths for gaps

    def merged(self, merging: Merging, source: Items) -> Constraint:
        tails, heads, lengths = self.edges
        tails, heads = merging.positions[tails], merging.positions[heads]
        proper = np.flatnonzero(tails != heads)
        kept = proper[acyclic_edges(merging.size, tails[proper], heads[proper])]
        arcs = Arcs(tails[kept], heads[kept], lengths[kept] / merging.unit)
        return _AcyclicEdges(self, arcs, source, merging.representatives)

    def findings(self, coordinates: Array) -> Findings:
        levels = self.sign * coordinates[:, self.axis]
        against = np.count_nonzero(levels[self.edges.heads] <= levels[self.edges.tails])
        return Findings({"flow": self.direction, "edges_against_flow": int(against)})


class _AcyclicEdges(Constraint):
    """The edges that will point the right way, among all the points of a fit."""

    name = Flow.name
    fixes_position = False

    def __init__(self, flow: Flow, arcs: Arcs, source: Items, items: Array) -> None:
        self.bound_axes = (flow.axis,)
        self._flow = flow
        self._arcs = arcs  # Their gaps are still their lengths.
        self._source = source
        self._items = items  # the position in `source` of each point

    def within(self, group: ComponentGroup) -> Constraint:
        place = np.full(len(self._items), -1)
        place[group.members] = np.arange(group.size)
        tails, heads, lengths = self._arcs
        inside = place[tails] >= 0
        arcs = Arcs(place[tails[inside]], place[heads[inside]], lengths[inside])
        slope = SLOPE
        if not group.is_bundle and (depth := _pushed(arcs, np.zeros(group.size)).max()):
            # The last vertex is the farthest from the first.
            diameter = group.distances.row(group.size - 1).max()
            slope = min(SLOPE, MAX_DEPTH * diameter / depth)
        arcs = arcs._replace(gaps=slope * arcs.gaps)
        return _Levels(self._flow.axis, self._flow.sign, arcs, self._source, self._items[group.members])


class _Levels(Constraint):
    """The flow within one group. `items` has the position in `source` of each of its points."""

    name = Flow.name
    fixes_position = False

    def __init__(self, axis: int, sign: int, arcs: Arcs, source: Items, items: Array) -> None:
        self.axis = axis
        self.sign = sign
        self.bound_axes = (axis,)
        self._source = source
        self._items = items
        self._mobility = np.ones(len(items))
        self._lowest = np.full(len(items), -np.inf)
        self._highest = np.full(len(items), np.inf)
        self._sweeps = int(np.clip(SWEEP_SCALE / np.sqrt(1 + len(arcs.gaps)), MIN_SWEEPS, MAX_SWEEPS))
        self._forces = np.zeros(len(arcs.gaps))
        self._set_arcs(arcs)

    def _set_arcs(self, arcs: Arcs) -> None:
        self._arcs = arcs
        self._reversed = arcs.reversed()

    def yield_to(self, pins: Array) -> None:
        """Leave room for the pinned levels, with smaller gaps if need be."""
        levels = self.sign * pins[:, self.axis]
        is_free = np.isnan(levels)
        self._mobility = is_free.astype(float)
        floors = np.where(is_free, -np.inf, levels)
        self._refuse_contradiction(floors)
        while (_pushed(self._arcs, floors) > levels).any():
            self._set_arcs(self._arcs._replace(gaps=self._arcs.gaps / 2))
        self._lowest = _pushed(self._arcs, floors)
        self._highest = -_pushed(self._reversed, np.where(is_free, -np.inf, -levels))

    def _refuse_contradiction(self, floors: Array) -> None:
        """Name two pins whose order the edges between them contradict."""
        tails, heads, gaps = self._arcs
        reached = _pushed(Arcs(tails, heads, np.zeros(len(gaps))), floors)
        is_blocked = np.isfinite(floors[heads]) & (reached[tails] >= floors[heads])
        if not is_blocked.any():
            return
        arc = is_blocked.argmax()
        culprit = tails[arc]
        while floors[culprit] < reached[tails[arc]]:
            before = tails[heads == culprit]
            culprit = before[reached[before].argmax()]
        first, last = (quoted(self._source.ids[self._items[point]]) for point in (culprit, heads[arc]))
        raise DataError(
            f"{self._source.name}: edges lead from {first} to {last}, but their pins do not lie that way"
            " along --flow; move one, or leave its cell empty"
        )

    def _levelled(self, coordinates: Array, sweeps: int, forces: Array) -> Array:
        levels = self.sign * coordinates[:, self.axis]
        _hildreth(self._arcs, self._mobility, sweeps, levels, forces)
        return levels

    def _with_levels(self, coordinates: Array, levels: Array) -> Array:
        coordinates = coordinates.copy()
        coordinates[:, self.axis] = self.sign * levels
        return coordinates

    def project(self, coordinates: Array) -> Array:
        """One step of a solver is much like the last, so the forces that corrected that one come close."""
        self._forces *= MEMORY
        return self._with_levels(coordinates, self._levelled(coordinates, self._sweeps, self._forces))

    def enforce(self, coordinates: Array, held_axes: tuple[int, ...] = ()) -> Array:
        levels = self._levelled(coordinates, FINAL_EFFORT * self._sweeps, np.zeros(len(self._forces)))
        levels = np.clip(levels, self._lowest, self._highest)
        # Raising and lowering both give permitted levels, and so does their mean.
        raised = _pushed(self._arcs, levels)
        lowered = -_pushed(self._reversed, -levels)
        return self._with_levels(coordinates, (raised + lowered) / 2)

    def place(self, coordinates: Array) -> Array:
        """Turn the start so that the sum of its edges points the right way."""
        drift = (coordinates[self._arcs.heads] - coordinates[self._arcs.tails]).sum(axis=0)
        goal = self.sign * np.eye(coordinates.shape[1])[self.axis]
        return coordinates @ _reflection_onto(drift, goal)


def _reflection_onto(vector: Array, goal: Array) -> Array:
    """Return the Householder matrix that turns `vector` to the direction of the unit vector `goal`."""
    normal = vector - np.linalg.norm(vector) * goal
    return np.eye(len(goal)) - 2 * np.outer(normal, normal) / (normal @ normal or 1)
