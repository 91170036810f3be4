"""Where a fit begins."""

import numpy as np

from mdscli.data import Array
from mdscli.distances.components import Part
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.classical import dense_classical
from mdscli.solvers.fit import Fit
from mdscli.solvers.pivot_mds import pivot_mds

QUICKLY_SOLVED = 10_000  # items in small components
FLAT = 1e-6  # an axis this much shorter than the longest is missing


def in_dimensions(part: Part, coordinates: Array, dim: int) -> Array:
    if coordinates.shape[1] > dim:
        return principal_axes(part, coordinates, dim)
    return np.pad(coordinates, [(0, 0), (0, dim - coordinates.shape[1])])


def unflattened(part: Part, coordinates: Array, rng: np.random.Generator) -> Array | None:
    """No update leaves the start's span. If that lacks an axis, the start with random values along it."""
    turned = principal_axes(part, coordinates, coordinates.shape[1])
    spreads = np.sqrt(part.sum_by_component(turned**2) / part.sizes[:, None])
    longest = spreads[:, :1]
    missing = (spreads <= FLAT * longest) & (np.arange(spreads.shape[1]) < part.sizes[:, None] - 1)
    if not missing.any():
        return None
    noise = rng.standard_normal(turned.shape) * part.spread(missing * np.where(longest > 0, longest / 2, 1))
    return np.where(part.spread(missing.max(axis=1, keepdims=True)), turned + noise, coordinates)


def separated(coordinates: Array, rng: np.random.Generator) -> Array:
    """Coincident points have no direction to move apart in. Give them one, too short to see."""
    keys = coordinates @ np.sqrt(np.arange(2, coordinates.shape[1] + 2))
    _, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if counts.max() == 1:
        return coordinates
    noise = 1e-5 * np.abs(coordinates).max() * rng.standard_normal(coordinates.shape)
    return coordinates + noise * (counts[group, None] > 1)


def rough_fit(part: Part, start: Array | None, dim: int) -> Fit:
    """Something to save for a part whose distances were not ready when the run had to stop."""
    if start is None and len(part.sizes) > 1:
        if part.metric.size <= QUICKLY_SOLVED:
            return Fit(dense_classical(part, dim), stages=("classical",))
        return Fit(np.random.default_rng(0).random((part.metric.size, dim)), stages=("random",))
    pivots = np.unique(np.linspace(0, part.metric.size - 1, 8 if start is None else 3).astype(int))
    distances = np.array([part.metric.row(pivot) for pivot in pivots])
    known = np.isfinite(distances)
    distances[~known] = distances[known].mean()
    points = pivot_mds(distances, dim) if start is None else in_dimensions(part, start, dim)
    drawn = known * np.array([np.linalg.norm(points - points[pivot], axis=1) for pivot in pivots])
    scale = np.vdot(drawn, distances) / (np.vdot(drawn, drawn) or 1)
    return Fit(points * scale, stages=("pivot" if start is None else "given",))
