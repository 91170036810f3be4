"""Circles, spheres or label boxes that do not overlap.

Between the steps of a solver, overlapping pairs are pushed apart, so stress is minimised with the shapes in
place. Shapes that would crowd a layout at its own scale would squeeze it out of all recognition. Then the
layout is enlarged, which is the same as fitting it with smaller shapes.
"""

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.merging import Merging
from mdscli.errors import DataError, quoted
from mdscli.models.constraints.base import Constraint
from mdscli.models.constraints.collisions import Collider, Shapes
from mdscli.models.findings import Findings

CLEARANCE = 1.02  # Shapes are parted as if they were this much larger, so that coming close is enough.
MAX_DENSITY = 0.6  # Their bounding boxes may fill this share of the room that a layout has at its scale.
MAX_EDGE_SHARE = 0.9  # A typical shape may be this share of a typical edge across.
ROUNDS = 2  # between two steps of a solver
FINAL_PUSH = 1.5  # Overshooting loosens a jam much sooner.
MAX_FINAL_SWEEPS = 300  # Any shape that still overlaps then is slid to the nearest clear place.
# A wide jam loosens only from its rim. So once this many shapes have been swept, a layout that nothing holds
# also swells by this factor in each sweep.
PATIENT_SWEEPING, SWELLING = 1e6, 1.004
SAMPLED_ROWS = 4  # A layout's size is judged by the distances from this many items.


class NoOverlap(Constraint):
    """Keep shapes apart. `half_sizes` has a row for each item; a ball has its radius along every axis."""

    name = "--no-overlap"
    fixes_position = False
    can_reshape = False

    def __init__(self, half_sizes: Array, are_balls: bool, description: Findings) -> None:
        self.half_sizes = half_sizes
        self.are_balls = are_balls
        self._description = description

    def merged(self, merging: Merging, source: Items) -> Constraint:
        if merging.merged is not None:
            representatives = merging.representatives[merging.merged]
            twin = np.flatnonzero(representatives != np.arange(len(source)))[0]
            first = quoted(source.ids[representatives[twin]])
            second = quoted(source.ids[twin])
            raise DataError(
                f"{source.name}: {first} and {second} are at distance zero,"
                f" so {self.name} needs --weights uniform"
            )
        return _AllShapes(self.half_sizes / merging.unit, self.are_balls, source)

    def findings(self, coordinates: Array) -> Findings:
        return self._description


class _AllShapes(Constraint):
    """The shapes of all the points of a fit."""

    name = NoOverlap.name
    fixes_position = False
    can_reshape = False
    margins: Array

    def __init__(self, half_sizes: Array, are_balls: bool, source: Items) -> None:
        self.margins = half_sizes
        self._are_balls = are_balls
        self._source = source
        self._pins = np.full(half_sizes.shape, np.nan)

    def yield_to(self, pins: Array) -> None:
        self._pins = pins

    def enforce(self, coordinates: Array, held_axes: tuple[int, ...] = ()) -> Array:
        """Part the shapes of different components too, for those that pins keep from being packed."""
        one_component = np.zeros(len(coordinates), int)
        mobility = np.isnan(self._pins).astype(float)
        shapes = Shapes(self.margins, self._are_balls, one_component, mobility)
        separation = _Separation(shapes, 1.0, self._source, np.arange(len(coordinates)))
        return separation.enforce(coordinates, held_axes)

    def within(self, group: ComponentGroup) -> Constraint:
        half_sizes = self.margins[group.members]
        component = group.spread(np.arange(len(group.sizes)))
        shapes = Shapes(half_sizes, self._are_balls, component, np.ones(half_sizes.shape))
        return _Separation(shapes, _enlargement(group, half_sizes), self._source, group.members)


def _enlargement(group: ComponentGroup, half_sizes: Array) -> float:
    """Return how many times larger than its distances a layout must be, to have room for its shapes."""
    size = int(group.sizes[0])
    dim = half_sizes.shape[1]
    distances = group.distances
    rows = np.array([distances.row(source) for source in np.linspace(0, size - 1, SAMPLED_ROWS).astype(int)])
    # Points that fill a disc or a ball lie about its radius apart.
    radius = np.sqrt(np.mean(rows**2, where=np.isfinite(rows)))
    if not radius:
        return 1.0
    room = (np.pi if dim == 2 else 4 / 3 * np.pi) * radius**dim
    density = (2 * half_sizes[:size]).prod(axis=1).sum() / room
    edge_share = 2 * half_sizes.mean() / distances.spacing.step
    return max(1.0, float(density / MAX_DENSITY) ** (1 / dim), edge_share / MAX_EDGE_SHARE)


class _Separation(Constraint):
    """The shapes of one group. `items` has the position in `source` of each."""

    name = NoOverlap.name
    fixes_position = False
    can_reshape = False

    def __init__(self, shapes: Shapes, enlargement: float, source: Items, items: Array) -> None:
        self._full_size = shapes
        self._source = source
        self._items = items
        self._set_shapes(shapes, enlargement)

    def _set_shapes(self, shapes: Shapes, enlargement: float) -> None:
        self.enlargement = enlargement
        half_sizes = shapes.half_sizes / enlargement
        self._exact = Collider(shapes._replace(half_sizes=half_sizes * (1 + 1e-9)))
        self._padded = Collider(shapes._replace(half_sizes=half_sizes * CLEARANCE))

    def yield_to(self, pins: Array) -> None:
        """Move no pinned coordinate. Pins set the scale, so the layout cannot be enlarged."""
        self._set_shapes(self._full_size._replace(mobility=np.isnan(pins).astype(float)), 1.0)

    def project(self, coordinates: Array) -> Array:
        points = np.array(coordinates, order="C")
        self._padded.part(points, push=1, rounds=ROUNDS)
        return points

    def is_met(self, coordinates: Array) -> bool:
        return not self._exact.overlaps(np.array(coordinates, order="C")).any()

    def enforce(self, coordinates: Array, held_axes: tuple[int, ...] = ()) -> Array:
        if self.is_met(coordinates):
            return coordinates
        points = np.array(coordinates, order="C")
        shapes = self._padded.shapes
        mobility = shapes.mobility.copy()
        mobility[:, held_axes] = 0
        collider = Collider(shapes._replace(mobility=mobility))
        may_swell = mobility.all()
        for sweep in range(MAX_FINAL_SWEEPS):
            if may_swell and sweep * len(points) > PATIENT_SWEEPING:
                points *= SWELLING
            is_close = collider.part(points, FINAL_PUSH, ROUNDS).max() < CLEARANCE - 1
            if is_close and self.is_met(points):
                return points
        for item in np.flatnonzero(self._exact.overlaps(points)).tolist():
            if mobility[item].any():
                self._slide_clear(points, item, int(mobility[item].argmax()))
        self._refuse_stuck(points)
        return points

    def _slide_clear(self, points: Array, item: int, axis: int) -> None:
        """Move one shape along an axis to the nearest place where its bounding box meets no other."""
        half_sizes, _, components, _ = self._padded.shapes
        reaches = half_sizes + half_sizes[item]
        is_in_line = np.delete(np.abs(points - points[item]) < reaches, axis, axis=1).all(axis=1)
        is_in_line &= components == components[item]
        is_in_line[item] = False
        lows = np.sort((points - reaches)[is_in_line, axis])
        highs = np.sort((points + reaches)[is_in_line, axis])
        # With both ends sorted, a clear stretch lies wherever as many barred ones have ended as have begun.
        starts, stops = np.append(-np.inf, highs), np.append(lows, np.inf)
        places = np.clip(points[item, axis], starts, stops)[starts <= stops]
        points[item, axis] = places[np.abs(places - points[item, axis]).argmin()]

    def _refuse_stuck(self, points: Array) -> None:
        stuck = np.flatnonzero(self._exact.overlaps(points))
        if not len(stuck):
            return
        neighbour = stuck[1 + np.linalg.norm(points[stuck[1:]] - points[stuck[0]], axis=1).argmin()]
        first, second = (quoted(self._source.ids[self._items[point]]) for point in (stuck[0], neighbour))
        raise DataError(
            f"{self._source.name}: {first} and {second} are pinned where they overlap;"
            f" move one, leave its cells empty, or give {self.name} a smaller size"
        )
