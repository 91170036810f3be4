"""Place new items on a finished layout, each by itself, from their dissimilarities to the layout's items."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.new_rows import NewDistances
from mdscli.errors import DataError, quoted
from mdscli.native.jit import sized
from mdscli.native.simd import LANES, aligned_zeros
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.ordination.cells import Cells
from mdscli.ordination.disparities import DisparityCurve
from mdscli.ordination.placing_kernels import Pulls, Searches, Workspace, descend

BLOCK_PAIRS = 1 << 20  # dissimilarities in hand at a time, for each thread
MAX_FLOAT64_ITEMS = 1000  # Among more, float32 is three times as quick, and its errors average out.
CELLS = 256  # Among many more items, starts are first tried against the centres of so many cells of them.
MAX_ROUGH_LAG = 5e-4  # A minimum that lags there by more than this share of Σw·disparity² will not win.
MAX_STARTED_AXES = 4  # Each gives two starts. In more dimensions, a point seldom has two minima.
# These three are shares of the layout's radius:
SAME_MINIMUM = 0.03
ROUGH_TOLERANCE = 2e-3
SAME_ITEM = 1e-5
FLAT_AXIS = 1e-6  # An axis that is this much shorter than the first holds only rounding.
TOLERANCES = {np.float32: 1e-4, np.float64: 1e-8}
ROUNDINGS = {np.float32: 1e-6, np.float64: 1e-14}


class Placed(NamedTuple):
    """New items, with the sums over each one's pairs."""

    coordinates: Array
    stress: Array  # Σw(distance − disparity)²
    total: Array  # Σw·disparity²


class Placer(ABC):
    """A layout that takes new items. A row of dissimilarities has NaN where one is unknown."""

    name: str  # for the summary

    def __init__(self, coordinates: Array, least_known: int) -> None:
        self.coordinates = coordinates
        self.centre = coordinates.mean(axis=0)
        self._least_known = min(least_known, len(coordinates))

    @abstractmethod
    def place(self, dissimilarities: Array, has_gaps: bool) -> Placed:
        """Place an item for each row."""

    def place_all(self, new: NewDistances, items: Items, threads: int, observer: Observer) -> Placed:
        """Place all the items, whose dissimilarities are asked for a few rows at a time."""

        def place_span(span: slice) -> Placed:
            dissimilarities = new.distances(span)
            if has_gaps := bool(np.isnan(dissimilarities.min())):
                self._require_enough(dissimilarities, items.ids[span], items.name)
            with np.errstate(all="ignore"):
                placed = self.place(dissimilarities, has_gaps)
            if (is_lost := ~np.isfinite(placed.stress)).any():
                item = quoted(items.ids[span][is_lost.argmax()])
                raise DataError(
                    f"{items.name}: {item} is too far from the run's items to place; check its units"
                )
            return placed

        step = max(LANES, BLOCK_PAIRS // len(self.coordinates))
        spans = [slice(start, start + step) for start in range(0, len(items), step)]
        blocks = []
        for block in map_threads(place_span, spans, threads):
            blocks.append(block)
            observer.check("placing", len(blocks), len(spans))
        return Placed(*map(np.concatenate, zip(*blocks, strict=True)))

    def _require_enough(self, dissimilarities: Array, ids: Array, name: str) -> None:
        known = np.count_nonzero(~np.isnan(dissimilarities), axis=1)
        if known.min() < self._least_known:
            raise DataError(
                f"{name}: {quoted(ids[known.argmin()])} has a distance to {known.min():,} of the run's items,"
                f" and placing it by {self.name} needs {self._least_known:,}; add more, or leave it out"
            )


class GowerPlacer(Placer):
    """Gower's (1968) formula for principal coordinates: x = c − ½X⁺d², where no d may be unknown.

    It gives each of the layout's own items its own place, so a regression on some of those finds c. That
    also finds the stretch by which PivotMDS differs from principal coordinates.
    """

    name = "Gower's formula"

    def __init__(self, coordinates: Array, some_items: Array, their_dissimilarities: Array) -> None:
        super().__init__(coordinates, least_known=len(coordinates))
        projection = -0.5 * np.linalg.pinv(coordinates - self.centre, rtol=FLAT_AXIS).T
        projected = np.square(their_dissimilarities) @ projection
        known = coordinates[some_items]
        middle = projected.mean(axis=0)
        # Only what the formula leaves is regressed, so it still holds along an axis where these are flat.
        stretch = np.linalg.lstsq(projected - middle, known - projected, rcond=FLAT_AXIS)[0]
        self._projection = projection + projection @ stretch
        self._constant = known.mean(axis=0) - middle - middle @ stretch

    def place(self, dissimilarities: Array, has_gaps: bool) -> Placed:
        squares = np.square(dissimilarities)
        points = self._constant + squares @ self._projection
        errors = _distances(points - self.centre, self.coordinates - self.centre) - dissimilarities
        return Placed(points, np.einsum("ij,ij->i", errors, errors), squares.sum(axis=1))


class StressPlacer(Placer):
    """Puts each item where its own stress is least. A copy of a fitted item takes that one's place.

    Weights are 1/dissimilarity^power. A zero marks a copy, unless the layout's `table` of dissimilarities is
    given, whose row must then agree as well.
    """

    name = "least stress"

    def __init__(
        self, coordinates: Array, power: int, curve: DisparityCurve | None, table: Array | None = None
    ) -> None:
        # With fewer distances, a mirror image of the point would fit as well.
        super().__init__(coordinates, least_known=coordinates.shape[1] + 1)
        self._power = power
        self._curve = curve
        self._table = table
        size, dim = coordinates.shape
        centred = coordinates - self.centre
        self._radius = float(np.sqrt(np.square(centred).sum() / size)) or 1.0
        self._points = centred / self._radius
        self._type = np.float64 if size <= MAX_FLOAT64_ITEMS else np.float32
        self._cells = Cells(self._points, CELLS) if size > 2 * CELLS else None
        principal = np.linalg.eigh(self._points.T @ self._points).eigenvectors.T[::-1][:MAX_STARTED_AXES]
        if dim > 1:  # Where the data fit badly, minima may lie all around the layout's rim.
            principal = np.vstack([principal, np.array([[1, 1], [1, -1]]) @ principal[:2] / np.sqrt(2)])
        # The slant keeps a start off any axis of symmetry, which a descent could never leave.
        self._directions = np.vstack([principal, -principal]) + 0.05 * np.sin(np.arange(1, dim + 1))

    def place(self, dissimilarities: Array, has_gaps: bool) -> Placed:
        nearest = (np.nanargmin if has_gaps else np.argmin)(dissimilarities, axis=1)
        targets = dissimilarities if self._curve is None else self._curve(dissimilarities)
        weights = self._weights(dissimilarities, has_gaps)
        if has_gaps:
            targets = np.nan_to_num(targets)
        pulls = self._pulls(self._points, targets, weights)
        squares = np.einsum("ij,ij,ij->i", pulls.targets, pulls.targets, pulls.weights).astype(float)

        is_line = self._points.shape[1] == 1
        if is_line:
            starts = _best_on_line(self._points[:, 0], targets / self._radius, weights)[:, None, None]
        else:
            starts = self._starts(nearest, np.sqrt(squares / pulls.weight_sums))
        is_tried = np.ones(starts.shape[:2], bool)
        # Cells say little of an item whose weight lies on a few pairs.
        if self._cells is not None and not (is_line or has_gaps or self._power):
            cells = self._cells
            rough = self._pulls(cells.centres, self._radius * cells.means(pulls.targets), cells.sizes[None])
            starts, stresses = self._search(rough, starts, is_tried, ROUGH_TOLERANCE)
            lags = stresses - stresses.min(axis=1, keepdims=True)
            is_tried = _are_distinct(starts, ~(lags > MAX_ROUGH_LAG * squares[:, None]))
        found, stresses = self._search(pulls, starts, is_tried, TOLERANCES[self._type])
        best = np.arange(len(found)), stresses.argmin(axis=1)
        points = self.centre + self._radius * found[best]
        stress = stresses[best]

        if len(copies := self._copies(dissimilarities, nearest)):
            points[copies] = self.coordinates[nearest[copies]]
            stress[copies] = _stress_at(pulls, copies, self._points[nearest[copies]])
        scale = self._radius ** (2 - self._power)
        return Placed(points, scale * stress, scale * squares)

    def _weights(self, dissimilarities: Array, has_gaps: bool) -> Array:
        """Return a row of weights for each item, or one row for all."""
        if self._power:
            lengths = np.maximum(dissimilarities / self._radius, SAME_ITEM)
            return np.nan_to_num(lengths**-self._power)
        return ~np.isnan(dissimilarities) if has_gaps else np.ones((1, dissimilarities.shape[1]))

    def _pulls(self, points: Array, targets: Array, weights: Array) -> Pulls:
        def padded(values: Array, factor: float = 1.0) -> Array:
            width = -(-len(points) // LANES) * LANES
            result = aligned_zeros((len(values), width), self._type)
            np.multiply(values, factor, out=result[:, : len(points)])
            return result

        weight_sums = np.broadcast_to(weights.sum(axis=1, dtype=float), len(targets)).copy()
        return Pulls(
            padded(points.T),
            padded(targets, 1 / self._radius),
            padded(weights),
            weight_sums,
            sized(points.shape[1]),
        )

    def _starts(self, nearest: Array, typical_targets: Array) -> Array:
        """Start at the most similar item, and on each side of the layout as far out as the targets say."""
        reach = np.sqrt(np.maximum(typical_targets**2 - 1, 0.25))  # The layout's own radius is 1.
        beside_nearest = self._points[nearest] + SAME_MINIMUM * self._directions[0]
        return np.concatenate([beside_nearest[:, None], reach[:, None, None] * self._directions], axis=1)

    def _search(self, pulls: Pulls, starts: Array, is_tried: Array, tolerance: float) -> tuple[Array, Array]:
        """Descend from the (items, starts, dim) that are to be tried. The others get an infinite stress."""
        rows = np.nonzero(is_tried)[0].copy()
        dim = starts.shape[2]
        searches = Searches(rows, starts[is_tried], np.empty(len(rows)))
        room = Workspace(aligned_zeros((dim, LANES), self._type), *np.empty((3, dim)))
        descend(pulls, searches, room, tolerance, ROUNDINGS[self._type])
        found = starts.copy()
        found[is_tried] = searches.points
        stresses = np.full(is_tried.shape, np.inf)
        stresses[is_tried] = searches.stresses
        return found, stresses

    def _copies(self, dissimilarities: Array, nearest: Array) -> Array:
        """Return the rows that repeat their nearest item."""
        least = dissimilarities[np.arange(len(nearest)), nearest]
        margin = SAME_ITEM * self._radius
        rows = np.flatnonzero(least <= margin)
        if self._table is None or self._power:  # A zero then has an infinite weight.
            return rows
        differs = np.abs(dissimilarities[rows] - self._table[nearest[rows]]) > margin
        return rows[~differs.any(axis=1)]


def _best_on_line(points: Array, targets: Array, weights: Array) -> Array:
    """Return each item's best place on a line, where the stress may have a minimum in every gap.

    Within a gap the stress is a parabola, which running sums give. No parabola lies below the stress, so the
    lowest vertex of them all is the least stress.
    """
    order = points.argsort()
    pulls = (weights * targets)[:, order]

    def left_less_right(terms: Array) -> Array:
        left = np.pad(terms, [(0, 0), (1, 0)]).cumsum(axis=1)
        return 2 * left - left[:, -1:]

    weight_sums = weights.sum(axis=1, keepdims=True)
    vertices = ((weights @ points)[:, None] + left_less_right(pulls)) / weight_sums
    heights = 2 * left_less_right(pulls * points[order]) - weight_sums * vertices**2
    return vertices[np.arange(len(vertices)), heights.argmin(axis=1)]


def _are_distinct(minima: Array, is_rival: Array) -> Array:
    """Tell which of each item's (items, starts, dim) minima are rivals that no earlier rival has reached."""
    gaps = np.linalg.norm(minima[:, :, None] - minima[:, None], axis=3)
    return is_rival & ~np.tril((gaps < SAME_MINIMUM) & is_rival[:, None], -1).any(axis=2)


def _distances(points: Array, others: Array) -> Array:
    """This is scipy's `cdist` for centred points. Importing that would take longer than most placing."""
    squares = points @ (-2 * others.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.sqrt(squares.clip(0, out=squares), out=squares)


def _stress_at(pulls: Pulls, rows: Array, points: Array) -> Array:
    errors = _distances(points, pulls.axes.T.astype(float)) - pulls.targets[rows]
    weights = pulls.weights if len(pulls.weights) == 1 else pulls.weights[rows]
    return (weights * errors**2).sum(axis=1)
