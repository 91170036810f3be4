"""Turn coordinates to their principal axes, and add or drop axes, component by component."""

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.components import Components

FLAT = 1e-6  # An axis this much shorter than the longest is missing.
UNSEEN = 1e-5  # A move of this share of the layout's size cannot be seen.


def principal_axes(components: Components, coordinates: Array, dim: int) -> Array:
    """Centre each component and project it on its leading axes, with the long tail of each on the right."""
    centred = components.centred(coordinates)
    if not components.is_bundle:
        turned = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -dim - 1 : -1]
    else:
        scatter = [components.sum_by_component(centred * column[:, None]) for column in centred.T]
        axes = np.linalg.eigh(np.stack(scatter, axis=1))[1][:, :, : -dim - 1 : -1]
        turned = sum(column[:, None] * components.spread(axes[:, at]) for at, column in enumerate(centred.T))
    skewness = components.sum_by_component(turned * turned * turned)
    return turned * components.spread(np.where(skewness < 0, -1, 1))


def in_dimensions(components: Components, coordinates: Array, dim: int) -> Array:
    """Project coordinates down to `dim` axes, or add axes of zeros up to it."""
    if coordinates.shape[1] > dim:
        return principal_axes(components, coordinates, dim)
    return np.pad(coordinates, [(0, 0), (0, dim - coordinates.shape[1])])


def unflattened(components: Components, coordinates: Array, rng: np.random.Generator) -> Array | None:
    """Return a start with random values along any axis that it lacks, or None if it lacks none.

    No update of SGD or SMACOF leaves the span of the start.
    """
    turned = principal_axes(components, coordinates, coordinates.shape[1])
    spreads = np.sqrt(components.sum_by_component(turned**2) / components.sizes[:, None])
    longest = spreads[:, :1]
    has_room = np.arange(spreads.shape[1]) < components.sizes[:, None] - 1
    is_missing = (spreads <= FLAT * longest) & has_room
    if not is_missing.any():
        return None
    noise_sizes = np.where(is_missing, np.where(longest > 0, longest / 2, 1), 0)
    noise = rng.standard_normal(turned.shape) * components.spread(noise_sizes)
    return np.where(components.spread(is_missing.max(axis=1, keepdims=True)), turned + noise, coordinates)


def separated(coordinates: Array, rng: np.random.Generator) -> Array:
    """Give coincident points a direction to move apart in, by a move that is too short to see."""
    keys = coordinates @ np.sqrt(np.arange(2, coordinates.shape[1] + 2))
    _, place, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if counts.max() == 1:
        return coordinates
    noise = UNSEEN * np.abs(coordinates).max() * rng.standard_normal(coordinates.shape)
    return np.where(counts[place, None] > 1, coordinates + noise, coordinates)
