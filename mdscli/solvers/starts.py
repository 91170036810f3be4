"""Where a fit begins."""

import numpy as np

from mdscli.data import Array
from mdscli.distances.components import Part
from mdscli.solvers.axes import principal_axes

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
