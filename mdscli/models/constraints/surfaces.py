"""Points exactly on a sphere or another quadric, in its standard position. Only SMACOF fits them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.models.constraints.base import Constraint
from mdscli.models.findings import Findings
from mdscli.models.projections import Entry, Projection, Subspace
from mdscli.native.jit import inline, kernel
from mdscli.procrustes import aligned
from mdscli.starts.axes import principal_axes
from mdscli.stress.laplacian import Laplacian

THINNEST = 1e-9  # An axis is no shorter than this share of the longest.
LARGEST = 1e4  # A surface this many times the size of the layout is as good as flat, and no start.
MAX_ALGEBRAIC_DIM = 10  # The general equation has a term for each pair of axes.
MAX_BISECTIONS = 200


class Surface(Constraint):
    """Keep every point on a `sphere`, `ellipse`, `hyperbola` or `parabola`, whose size is fitted too."""

    needs_one_component = True

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.name = f"--surface {kind}"

    def projection(self, laplacian: Laplacian, dim: int) -> Projection:
        return _OnSurface(self.kind, laplacian)


class Quadric(NamedTuple):
    """The points x with Σ squares·x² + 2 Σ slopes·x = level."""

    squares: Array
    slopes: Array
    level: float


class Pose(NamedTuple):
    """Points in the frame of a surface, and the scales of its axes."""

    points: Array
    scales: Array


@inline
def _is_outside(goal: Array, quadric: Quadric, multiplier: float, out: Array) -> bool:
    """Write the point that a Lagrange multiplier gives, and tell whether it lies beyond the surface."""
    squares, slopes, level = quadric
    total = 0.0
    for axis in range(len(goal)):
        out[axis] = (goal[axis] - multiplier * slopes[axis]) / (1 + multiplier * squares[axis])
        total += (squares[axis] * out[axis] + 2 * slopes[axis]) * out[axis]
    return total > level


@kernel
def _nearest(goals: Array, quadric: Quadric, least: float, most: float, out: Array) -> None:
    """Bisect for each point's Lagrange multiplier, between the poles `least` and `most`."""
    for item in range(len(goals)):
        low, high = least, most
        if high == np.inf:
            high = -least
            while _is_outside(goals[item], quadric, high, out[item]):
                high *= 4
        for _ in range(MAX_BISECTIONS):
            middle = (low + high) / 2
            if high - low < 1e-15 * (abs(middle) - least):
                break
            if _is_outside(goals[item], quadric, middle, out[item]):
                low = middle
            else:
                high = middle


class _OnSurface(Projection):
    """The state's last row holds the scales of the axes."""

    entry_stages = ("unconstrained",)

    def __init__(self, kind: str, laplacian: Laplacian) -> None:
        self._kind = kind
        self._laplacian = laplacian
        self._stiffness = laplacian.stiffness

    def points(self, state: Array) -> Array:
        return state[:-1]

    def findings(self, state: Array, unit: float) -> Findings:
        scales = (state[-1] * unit).tolist()
        return Findings({"radius": scales[0]} if self._kind == "sphere" else {"axis_scales": scales})

    def advance(self, state: Array, gradient: Array) -> Array:
        goals = state[:-1] - gradient / self._stiffness
        if self._kind != "sphere":
            goals = aligned(goals, state[:-1])
        standard = self._standard(goals, state[-1])
        agreement = (standard * goals).sum(axis=0)
        squares = (standard**2).sum(axis=0)
        if self._kind == "sphere":
            agreement = np.full_like(agreement, agreement.sum())
            squares = squares.sum()
        return _state(standard, agreement / np.maximum(squares, 1e-300))

    def permitted(self, state: Array) -> Array:
        return _state(self._standard(state[:-1], _usable(state[-1])), state[-1])

    def _standard(self, goals: Array, scales: Array) -> Array:
        """Return the nearest points on the surface, divided by its scales."""
        # On an axis of symmetry two points may be equally near.
        goals = np.copysign(np.maximum(np.abs(goals), THINNEST * scales), goals)
        found = (goals if self._kind == "sphere" else self._nearest(goals, scales)) / scales
        if self._kind == "hyperbola":
            found[:, 0] = np.copysign(np.hypot(1, found[:, 1]), found[:, 0])
        elif self._kind == "parabola":
            found[:, 1] = found[:, 0] ** 2
        else:
            found /= np.linalg.norm(found, axis=1, keepdims=True)
        return found

    def _nearest(self, goals: Array, scales: Array) -> Array:
        squares = scales**-2
        slopes = np.zeros_like(scales)
        level = 1.0
        upper_pole = np.inf
        if self._kind == "hyperbola":
            squares[1] = -squares[1]
            upper_pole = scales[1] ** 2
        elif self._kind == "parabola":
            squares[1] = level = 0.0
            slopes[1] = -0.5 / scales[1]
        found = np.empty(goals.shape)
        quadric = Quadric(squares, slopes, level)
        _nearest(np.ascontiguousarray(goals), quadric, -1 / squares.max(), upper_pole, found)
        return found

    def enter(self, entry: Entry) -> Iterator[Array]:
        """Yield states near the start, and near the unconstrained fit."""
        group = self._laplacian.group
        dim = entry.coordinates.shape[1]
        free = principal_axes(group, entry.fit_under(Subspace(self._laplacian.solve)), dim)
        if self._kind == "sphere":
            rough = principal_axes(group, entry.coordinates, dim)
            poses = [Pose(rough, np.full(dim, np.linalg.norm(rough, axis=1).mean()))]
        elif self._kind == "ellipse":
            poses = [Pose(free, free.std(axis=0) * np.sqrt(dim))]
        else:
            quarter_turns = range(2 if self._kind == "hyperbola" else 4)
            turned = [free @ np.linalg.matrix_power([[0, 1], [-1, 0]], count) for count in quarter_turns]
            poses = [Pose(points, points.std(axis=0)) for points in turned]
        # Those poses put the centre amid the points, which suits no arc or cap.
        size = np.abs(free).max()
        with np.errstate(all="ignore"):
            points, scales = self._algebraic_fit(free / size)
        poses.append(Pose(points * size, scales * size))
        for points, scales in poses:
            if np.isfinite(points).all() and 0 < scales.max() < LARGEST * size:
                yield self.permitted(np.vstack([points, scales]))

    def _algebraic_fit(self, points: Array) -> Pose:
        """Return the points in the frame of the surface whose equation they meet best."""
        dim = points.shape[1]
        ones = np.ones(len(points))
        if self._kind == "sphere":
            centre = np.linalg.lstsq(np.c_[2 * points, ones], (points**2).sum(axis=1))[0][:-1]
            return Pose(points - centre, np.full(dim, np.linalg.norm(points - centre, axis=1).mean()))
        if dim > MAX_ALGEBRAIC_DIM:
            return Pose(points, np.zeros(dim))
        rows, columns = np.triu_indices(dim)
        terms = np.c_[points[:, rows] * points[:, columns], points, ones]
        equation = np.linalg.eigh(terms.T @ terms)[1][:, 0]
        form = np.zeros((dim, dim))
        form[rows, columns] = equation[: len(rows)] / 2
        values, axes = np.linalg.eigh(form + form.T)
        if self._kind == "parabola":
            x, y = (points @ axes[:, np.argsort(-np.abs(values))]).T
            bend, slope, height = np.linalg.lstsq(np.c_[x * x, x, ones], y)[0]
            vertex = -slope / (2 * bend), height - slope**2 / (4 * bend)
            return Pose((np.c_[x, y] - vertex) * (1, np.sign(bend)), np.array([1, abs(bend)]))
        centre = -(equation[len(rows) : -1] @ axes) / (2 * values)
        squares = values / (values @ centre**2 - equation[-1])
        order = np.argsort(-squares if self._kind == "hyperbola" else squares)
        return Pose((points @ axes - centre)[:, order], np.abs(squares[order]) ** -0.5)


def _usable(scales: Array) -> Array:
    return np.maximum(scales, THINNEST * np.abs(scales).max())


def _state(standard: Array, scales: Array) -> Array:
    return np.vstack([standard * _usable(scales), _usable(scales)])
