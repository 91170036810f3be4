"""Points exactly on a sphere or another quadric, x'Λx + 2β'x + γ = 0, in its standard position."""

from collections.abc import Iterator

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.procrustes import aligned
from mdscli.solvers.smacof.laplacian import Laplacian
from mdscli.solvers.smacof.loop import Projection

THINNEST = 1e-9  # an axis is no shorter than this share of the longest


@inline
def _try(goal: Array, squares: Array, slopes: Array, multiplier: float, out: Array) -> float:
    level = 0.0
    for axis in range(len(goal)):
        out[axis] = (goal[axis] - multiplier * slopes[axis]) / (1 + multiplier * squares[axis])
        level += (squares[axis] * out[axis] + 2 * slopes[axis]) * out[axis]
    return level


@kernel
def _nearest(
    goals: Array, squares: Array, slopes: Array, level: float, least: float, most: float, out: Array
) -> None:
    """Bisect for each point's Lagrange multiplier, between the poles `least` and `most`."""
    for item in range(len(goals)):
        goal, point, low, high = goals[item], out[item], least, most
        if high == np.inf:
            high = -least
            while _try(goal, squares, slopes, high, point) > level:
                high *= 4
        for _ in range(200):
            middle = (low + high) / 2
            if high - low < 1e-15 * (abs(middle) - least):
                break
            if _try(goal, squares, slopes, middle, point) > level:
                low = middle
            else:
                high = middle


class Surface(Projection):
    """The state's last row holds the scales of the axes."""

    def __init__(self, kind: str, laplacian: Laplacian) -> None:
        self.kind = kind
        # No less than V's largest eigenvalue, which makes the nearest permitted point a majorizing step.
        self.stiffness = len(laplacian.diagonal) if laplacian.uniform else 2 * laplacian.diagonal.max()

    def points(self, state: Array) -> Array:
        return state[:-1]

    def advance(self, state: Array, gradient: Array) -> Array:
        goals = state[:-1] - gradient / self.stiffness
        if self.kind != "sphere":
            goals = aligned(goals, state[:-1])
        standard = self._standard(goals, state[-1])
        agreement, squares = (standard * goals).sum(axis=0), (standard**2).sum(axis=0)
        if self.kind == "sphere":
            agreement, squares = np.full_like(agreement, agreement.sum()), squares.sum()
        return _state(standard, agreement / np.maximum(squares, 1e-300))

    def permitted(self, state: Array) -> Array:
        return _state(self._standard(state[:-1], _usable(state[-1])), state[-1])

    def _standard(self, goals: Array, scales: Array) -> Array:
        """The nearest points on the surface, divided by its scales."""
        # On an axis of symmetry two points may be equally near.
        found = goals = np.copysign(np.maximum(np.abs(goals), THINNEST * scales), goals)
        if self.kind != "sphere":
            squares, slopes, level, most = scales**-2, np.zeros_like(scales), 1.0, np.inf
            if self.kind == "hyperbola":
                squares[1], most = -squares[1], scales[1] ** 2
            elif self.kind == "parabola":
                squares[1], slopes[1], level = 0, -0.5 / scales[1], 0.0
            goals, found = np.ascontiguousarray(goals), np.empty(goals.shape)
            _nearest(goals, squares, slopes, level, -1 / squares.max(), most, found)
        found = found / scales
        if self.kind == "hyperbola":
            found[:, 0] = np.copysign(np.hypot(1, found[:, 1]), found[:, 0])
        elif self.kind == "parabola":
            found[:, 1] = found[:, 0] ** 2
        else:
            found /= np.linalg.norm(found, axis=1, keepdims=True)
        return found

    def starts(self, rough: Array, free: Array) -> Iterator[Array]:
        """States near a rough start and near the unconstrained fit, which are both on principal axes."""
        dim = free.shape[1]
        if self.kind == "sphere":
            poses = [(rough, np.full(dim, np.linalg.norm(rough, axis=1).mean()))]
        elif self.kind == "ellipse":
            poses = [(free, free.std(axis=0) * np.sqrt(dim))]
        else:
            turns = (np.linalg.matrix_power([[0, 1], [-1, 0]], k) for k in range(4))
            poses = [(free @ turn, (free @ turn).std(axis=0)) for turn in turns]
            poses = poses[: 2 if self.kind == "hyperbola" else 4]
        # Those poses put the centre amid the points, which suits no arc or cap.
        with np.errstate(all="ignore"):
            poses.append(self._algebraic_fit(free))
        for points, scales in poses:
            if np.isfinite(points).all() and 0 < scales.max() < 1e4 * np.abs(free).max():
                yield self.permitted(np.vstack([points, scales]))

    def _algebraic_fit(self, points: Array) -> tuple[Array, Array]:
        """The points in the frame of the surface whose equation they meet best, and its scales."""
        size = np.abs(points).max()
        points, dim, ones = points / size, points.shape[1], np.ones(len(points))
        if self.kind == "sphere":
            centre = np.linalg.lstsq(np.c_[2 * points, ones], (points**2).sum(axis=1))[0][:-1]
            return (points - centre) * size, np.full(
                dim, np.linalg.norm(points - centre, axis=1).mean() * size
            )
        if dim > 10:
            return points, np.zeros(dim)
        rows, columns = np.triu_indices(dim)
        terms, form = np.c_[points[:, rows] * points[:, columns], points, ones], np.zeros((dim, dim))
        equation = np.linalg.eigh(terms.T @ terms)[1][:, 0]
        form[rows, columns] = equation[: len(rows)] / 2
        values, axes = np.linalg.eigh(form + form.T)
        if self.kind == "parabola":
            x, y = (points @ axes[:, np.argsort(-np.abs(values))]).T
            bend, slope, height = np.linalg.lstsq(np.c_[x * x, x, ones], y)[0]
            vertex = -slope / (2 * bend), height - slope**2 / (4 * bend)
            return (np.c_[x, y] - vertex) * (size, size * np.sign(bend)), np.array([1, abs(bend)]) * size
        centre = -(equation[len(rows) : -1] @ axes) / (2 * values)
        squares = values / (values @ centre**2 - equation[-1])
        order = np.argsort(-squares if self.kind == "hyperbola" else squares)
        return (points @ axes - centre)[:, order] * size, np.abs(squares[order]) ** -0.5 * size


def _usable(scales: Array) -> Array:
    return np.maximum(scales, THINNEST * np.abs(scales).max())


def _state(standard: Array, scales: Array) -> Array:
    return np.vstack([standard * _usable(scales), _usable(scales)])
