"""Find room for labels, so that each covers no other and plainly belongs to its own point.

Every label weighs a ring of places that touch its point, and further rings that need a leader line.
An optional label takes a place only if it is clear. A required one takes the least bad.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.plots.palettes import INK
from mdscli.plots.picture import LABEL_FONT, Labels, Panel, Segments, Size, size_of
from mdscli.plots.text import text_width

GAP = 1.5  # from a point's rim to its label
CLEARANCE = GAP + 3  # another point that is nearer could be taken for the label's own
MISLEADING_GAP = GAP + 1  # and one that is nearer than this would be, since widths are only estimated
PADDING = np.array([2.0, 0.3])  # between two labels, sideways and vertically
TOUCHING_ANGLES = [0, 180, 90, 270, 45, 225, 135, 315]  # in order of preference
LEADER_LENGTHS = [8, 15, 24, 36, 52]
LEADER_DIRECTIONS = 16
OPTIONAL_LEADER_LENGTH = 8  # longer ones, in numbers, would pass for edges
LEADER_SAMPLES = np.linspace(0, 1, 12)[1:-1, None, None]  # where a leader is tested for crossing a label
MANY_POINTS = 5000  # of more, only one in each square of `THINNING` points of paper is an obstacle
THINNING = 3
MAX_AVOIDED_EDGES = 600  # among more, there is no place free of them
EDGE_SAMPLES = np.linspace(0, 1, 16)[1:-1, None, None]
HEAD_WEIGHT = 3  # a hidden arrowhead is worse than a hidden piece of line
HEAD_SAMPLES = np.array([1, 2, 3, 4, 5])[:, None, None]  # how far behind an arrow's tip

# What a place costs. Each is in units of one other point that is too near.
COST_OF_COVERING = 5  # a hidden point is worse than the longest leader line
COST_OF_CROSSING = 4  # for a leader line through another point
COST_OF_STRIKING = 50  # and through a label, which it would then seem to end at
MAX_COST_OF_EDGES = 0.45  # less than the shortest leader, so it only decides between places that are alike
COST_OF_TURNING = 1.5  # a quarter turn from the direction that a label would rather lie in
COST_OF_LEADER = 0.06  # for each point of its length
COST_OF_MISLEADING = 100  # for lying as near to another point as to its own, with no leader to tell which
COST_OF_CLASH = 1e6  # with another label, or with the panel's edge


class _Places(NamedTuple):
    """The places that every label weighs, the most wanted first."""

    directions: Array  # (k, 2) unit vectors from the point
    leaders: Array  # the length of each one's leader line, or 0
    gaps: Array  # from the point's rim to the label
    sides: Array  # as in `Labels`


def _places(max_leader: float) -> _Places:
    lengths = [length for length in LEADER_LENGTHS if length <= max_leader]
    ring = np.linspace(0, 360, LEADER_DIRECTIONS, endpoint=False)
    angles = np.radians(np.concatenate([TOUCHING_ANGLES, np.tile(ring, len(lengths))]))
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    leaders = np.concatenate([np.zeros(len(TOUCHING_ANGLES)), np.repeat(lengths, LEADER_DIRECTIONS)])
    sides = np.sign(directions.round(6)).astype(int)
    is_diagonal = sides.all(axis=1)  # the corner of a text is empty, which is gap enough
    return _Places(directions, leaders, leaders + np.where(is_diagonal, 0.1, GAP), sides)


TOUCHING_PLACES = _places(0)
OPTIONAL_PLACES = _places(OPTIONAL_LEADER_LENGTH)
REQUIRED_PLACES = _places(max(LEADER_LENGTHS))


class Placed(NamedTuple):
    rows: Array  # the positions that found room, among those offered
    labels: Labels


class LabelPlacer:
    """Keeps track of what is on one panel's paper. A box is its centre and its half-sides."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._spots = np.empty((0, 2))  # of the obstacles, from left to right
        self._radii = np.empty(0)
        self._edge_samples = np.empty((0, 2))
        self._boxes = np.empty((0, 4))  # that no label may overlap

    def avoid(self, xy: Array, diameters: Size) -> None:
        """Keep labels away from these points."""
        spots = self._panel.on_paper(xy)
        radii = np.broadcast_to(diameters, len(spots)) / 2
        if len(spots) > MANY_POINTS:
            squares = (spots // THINNING) @ [self._panel.height // THINNING + 1, 1]
            kept = np.unique(squares.astype(np.int64), return_index=True)[1]
            spots = spots[kept]
            radii = radii[kept]
        spots = np.concatenate([self._spots, spots])
        order = spots[:, 0].argsort()
        self._spots = spots[order]
        self._radii = np.concatenate([self._radii, radii])[order]

    def prefer_off(self, edges: Segments) -> None:
        """Put labels beside a sparse graph's edges where they can be, and above all beside its arrowheads."""
        if len(edges.ends) > MAX_AVOIDED_EDGES:
            return
        tails, targets = self._panel.on_paper(edges.xy)[edges.ends.T]
        samples = [tails + EDGE_SAMPLES * (targets - tails)]
        if edges.arrow_gaps is not None:
            backwards = (tails - targets) / np.maximum(np.hypot(*(tails - targets).T), 1e-9)[:, None]
            gaps = np.reshape(size_of(edges.arrow_gaps, edges.ends[:, 1]), (-1, 1))
            samples += HEAD_WEIGHT * [targets + (gaps + HEAD_SAMPLES) * backwards]
        self._edge_samples = np.concatenate([self._edge_samples, np.concatenate(samples).reshape(-1, 2)])

    def place_in_corner(self, text: str, font_size: float) -> Labels:
        """Put a remark in the corner that has the fewest points."""
        sides = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])  # inwards, from the top right corner on
        corners = (sides < 0) * [self._panel.width, self._panel.height]
        half = np.array([text_width(text, font_size), font_size]) / 2
        offsets = sides * CLEARANCE
        centres = corners + offsets + sides * half
        covered = _distances(centres, half, self._spots) < self._radii + CLEARANCE
        best = [covered.sum(axis=1).argmin()]
        self._reserve(centres[best], half)
        xy = self._panel.from_paper(corners[best])
        if self._panel.view is not None:
            xy = xy @ self._panel.view[:, :2].T  # a place in space that is seen there
        no_leader = np.array([np.nan])
        return Labels(
            xy, INK, font_size, texts=[text], offsets=offsets[best], sides=sides[best], leader_gaps=no_leader
        )

    def place(
        self,
        xy: Array,
        texts: Sequence[str],
        diameters: Size,
        required: int = 0,
        font_size: float = LABEL_FONT,
        towards: Array | None = None,
        may_lead: bool = True,
    ) -> Placed:
        """Label these points in order. The first `required` always get a label, and no label covers them.

        `towards` gives each label a unit vector in which it would rather lie. `may_lead` allows leader lines.
        """
        spots = self._panel.on_paper(xy)
        radii = np.broadcast_to(diameters, len(spots)) / 2
        rows, offsets, sides, leader_gaps = [], [], [], []
        for row, text in enumerate(texts):
            places = REQUIRED_PLACES if row < required else OPTIONAL_PLACES
            if not may_lead:
                places = TOUCHING_PLACES
            half = np.array([text_width(text, font_size), font_size * (1 + text.count("\n"))]) / 2
            reaches = places.directions * (radii[row] + places.gaps)[:, None]
            centres = spots[row] + reaches + places.sides * half
            faults = self._faults(spots[row], reaches, centres, half, places.leaders)
            hides_required = _distances(centres, half, spots[:required]) < radii[:required]
            faults += COST_OF_CLASH / 2 * hides_required.any(axis=1)
            if row >= required and faults.all():
                continue
            hidden = self._edges_under(centres, half)
            cost_of_edges = MAX_COST_OF_EDGES * hidden / (hidden + HEAD_WEIGHT * len(HEAD_SAMPLES))
            costs = faults + COST_OF_LEADER * places.leaders + cost_of_edges
            if towards is not None:
                costs -= COST_OF_TURNING * places.directions @ towards[row]
            best = costs.argmin()
            self._reserve(centres[[best]], half)
            if places.leaders[best]:
                self._reserve(spots[row] + LEADER_SAMPLES[:, 0] * reaches[best], np.zeros(2))
            rows.append(row)
            offsets.append(reaches[best])
            sides.append(places.sides[best])
            leader_gaps.append(radii[row] if places.leaders[best] else np.nan)
        labels = Labels(
            xy[rows],
            INK,
            font_size,
            texts=[texts[row] for row in rows],
            offsets=np.reshape(offsets, (-1, 2)),
            sides=np.reshape(sides, (-1, 2)).astype(int),
            leader_gaps=np.array(leader_gaps),
        )
        return Placed(np.array(rows, int), labels)

    def _edges_under(self, centres: Array, half: Array) -> Array:
        """Return how many samples of edges each box would hide."""
        samples = self._edge_samples
        is_near = ((samples > centres.min(axis=0) - half) & (samples < centres.max(axis=0) + half)).all(
            axis=1
        )
        return np.count_nonzero(_distances(centres, half, samples[is_near]) < 1, axis=1)

    def _reserve(self, centres: Array, half: Array) -> None:
        boxes = np.column_stack([centres, np.broadcast_to(half, centres.shape)])
        self._boxes = np.concatenate([self._boxes, boxes])

    def _faults(self, spot: Array, reaches: Array, centres: Array, half: Array, leaders: Array) -> Array:
        """Return the cost of what is wrong with each place for one label. A clear place costs nothing."""
        has_leader = leaders > 0
        reach = np.abs(centres - spot).max(axis=0) + half + CLEARANCE
        boxes = self._boxes[(np.abs(self._boxes[:, :2] - spot) < reach + self._boxes[:, 2:]).all(axis=1)]
        paper = [self._panel.width, self._panel.height]
        is_outside = ((centres < half) | (centres + half > paper)).any(axis=1)
        clashes = is_outside | _overlaps(centres, half + PADDING, boxes)
        strikes = has_leader & _overlaps(spot + LEADER_SAMPLES * reaches, np.zeros(2), boxes).any(axis=0)

        others, radii = self._others_near(spot, reach)
        lengths = np.hypot(*reaches.T)[:, None]
        along = reaches / lengths @ (others - spot).T
        aside = (reaches[:, ::-1] * [-1, 1]) / lengths @ (others - spot).T
        crosses = has_leader & ((along > 0) & (along < lengths) & (np.abs(aside) < radii + 0.5)).any(axis=1)
        gaps = _distances(centres, half, others) - radii
        covered = np.count_nonzero(gaps < 0, axis=1)
        is_plainly_led = has_leader & (leaders <= OPTIONAL_LEADER_LENGTH)  # the eye may miss a longer line
        too_near = np.count_nonzero(gaps < np.where(is_plainly_led, GAP, CLEARANCE)[:, None], axis=1)
        misleads = ~has_leader & (gaps < MISLEADING_GAP).any(axis=1)
        return (
            COST_OF_CLASH * clashes
            + COST_OF_MISLEADING * misleads
            + COST_OF_STRIKING * strikes
            + COST_OF_CROSSING * crosses
            + COST_OF_COVERING * covered
            + too_near
        )

    def _others_near(self, spot: Array, reach: Array) -> tuple[Array, Array]:
        """Return the spots and radii of the obstacles around a label's own point."""
        reach = reach + self._radii.max(initial=0)
        band = slice(*self._spots[:, 0].searchsorted([spot[0] - reach[0], spot[0] + reach[0]]))
        offsets = np.abs(self._spots[band] - spot)
        is_near = (offsets[:, 1] < reach[1]) & (offsets.max(axis=1) > 1e-6)
        return self._spots[band][is_near], self._radii[band][is_near]


def _distances(centres: Array, half: Array, spots: Array) -> Array:
    """Return the distance from each box to each spot, which is 0 inside the box."""
    across = np.abs(centres[:, :1] - spots[:, 0]) - half[0]
    up = np.abs(centres[:, 1:] - spots[:, 1]) - half[1]
    return np.hypot(across.clip(0), up.clip(0))


def _overlaps(centres: Array, half: Array, boxes: Array) -> Array:
    """Return whether each box of one size overlaps any of `boxes`."""
    apart = np.abs(centres[..., None, :] - boxes[:, :2])
    return (apart < half + boxes[:, 2:]).all(axis=-1).any(axis=-1)
