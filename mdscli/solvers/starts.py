"""Where a fit begins."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import Distances
from mdscli.distances.components import ComponentGroup
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.classical import dense_classical
from mdscli.solvers.fit import Fit
from mdscli.solvers.pivot_mds import pivot_mds
from mdscli.stress.streaming.sampling import drawn_from

QUICKLY_SOLVED = 10_000  # items in small components
QUICKLY_SEARCHED = 2e6  # items, over all searches
FLAT = 1e-6  # an axis this much shorter than the longest is missing


def in_dimensions(part: ComponentGroup, coordinates: Array, dim: int) -> Array:
    if coordinates.shape[1] > dim:
        return principal_axes(part, coordinates, dim)
    return np.pad(coordinates, [(0, 0), (0, dim - coordinates.shape[1])])


def unflattened(part: ComponentGroup, coordinates: Array, rng: np.random.Generator) -> Array | None:
    """No update leaves the start's span. If that lacks an axis, the start with random values along it."""
    turned = principal_axes(part, coordinates, coordinates.shape[1])
    spreads = np.sqrt(part.sum_by_component(turned**2) / part.sizes[:, None])
    longest = spreads[:, :1]
    missing = (spreads <= FLAT * longest) & (np.arange(spreads.shape[1]) < part.sizes[:, None] - 1)
    if not missing.any():
        return None
    noise = rng.standard_normal(turned.shape) * part.spread(missing * np.where(longest > 0, longest / 2, 1))
    return np.where(part.spread(missing.max(axis=1, keepdims=True)), turned + noise, coordinates)


def separated(start: Fit, rng: np.random.Generator) -> Fit:
    """Coincident points have no direction to move apart in. Give them one, too short to see."""
    points = start.coordinates
    keys = points @ np.sqrt(np.arange(2, points.shape[1] + 2))
    _, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if counts.max() == 1:
        return start
    noise = 1e-5 * np.abs(points).max() * rng.standard_normal(points.shape)
    return replace(start, coordinates=points + noise * (counts[group, None] > 1))


def _far_apart(metric: Distances, count: int) -> tuple[list[int], Array]:
    """Items, each the farthest from those before, and their rows of distances."""
    chosen, rows, nearest = [], [], np.arange(float(metric.size))
    for _ in range(count):
        chosen.append(int(np.where(np.isfinite(nearest), nearest, 0).argmax()))
        rows.append(metric.row(chosen[-1]))
        nearest = np.minimum(nearest, rows[-1]) if len(rows) > 1 else rows[0]
    return chosen, np.array(rows)


def rough_fit(part: ComponentGroup, start: Array | None, dim: int) -> Fit:
    """The start at the right scale, or else the best layout that takes next to no time."""
    size = part.distances.size
    if start is None and part.is_bundle:
        if size <= QUICKLY_SOLVED:
            return Fit(dense_classical(part, dim), stages=("classical",))
        return Fit(np.random.default_rng(0).random((size, dim)), stages=("random",))
    pivots, distances = _far_apart(part.distances, int(np.clip(QUICKLY_SEARCHED / size, 3, 8)))
    known = np.isfinite(distances)
    distances[~known] = distances.mean(where=known)
    points = pivot_mds(distances, dim) if start is None else in_dimensions(part, start, dim)
    drawn = known * np.array([drawn_from(points, pivot) for pivot in pivots])
    scale = np.vdot(drawn, distances) / (np.vdot(drawn, drawn) or 1)
    if start is not None and 2 / 3 < scale < 3 / 2:  # so few pairs could only spoil a scale that is near
        scale = 1
    return Fit(points * scale, stages=("pivot" if start is None else "given",))
