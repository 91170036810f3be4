"""Place components around the largest, so that their bounding boxes do not overlap."""

import numpy as np

from mdscli.data import Array

ASPECT = 1.2  # A little wider than high suits pages and screens.
RESOLUTION = 1e4  # Sizes are rounded to this many steps a gap, so that rounding noise decides nothing.


def pack(coordinates: Array, component: Array, gap: float, margins: Array | None = None) -> Array:
    """Return the shift for each item. Components move along the first two axes, and end up centred.

    `margins` is the room that each item needs around it along each axis.
    """
    count = int(component.max()) + 1
    dim = coordinates.shape[1]
    low = np.full((2, count), np.inf)
    high = np.full((2, count), -np.inf)
    for axis in range(2):
        values = coordinates[:, axis] if axis < dim else 0
        margin = margins[:, axis] if margins is not None and axis < dim else 0
        np.minimum.at(low[axis], component, values - margin)
        np.maximum.at(high[axis], component, values + margin)
    sizes = np.ceil((high - low) / gap * RESOLUTION - 0.5) / RESOLUTION + 1  # in gaps
    order = np.argsort(-sizes.prod(axis=0), kind="stable")
    centres = np.zeros((2, count))
    if dim == 1:
        centres[0, order] = sizes[0, order].cumsum() - sizes[0, order] / 2
    else:
        centres[:, order] = _spiral(sizes[:, order])
    shifts = np.zeros_like(coordinates)
    shifts[:, :2] = (centres * gap - (low + high) / 2).T[component, :dim]
    return shifts - (coordinates + shifts).mean(axis=0)


def set_beside(fixed: Array, loose: Array, gap: float) -> Array:
    """Return the shift that puts the loose points to the right of the fixed ones."""
    shift = fixed.mean(axis=0) - loose.mean(axis=0)
    shift[0] = fixed[:, 0].max() + gap - loose[:, 0].min()
    return shift


def _spiral(sizes: Array) -> Array:
    """Return the boxes' centres. Each strip of boxes runs along the longer side of all that came before."""
    ends = np.pad(sizes.cumsum(axis=1), [(0, 0), (1, 0)])
    centres = np.zeros_like(sizes)
    box = np.outer(sizes[:, 0], [-0.5, 0.5])  # around all that is placed, as [axis, low or high side]
    next_side = [1, 0]  # for a strip along each axis
    first = 1
    while first < sizes.shape[1]:
        extents = box[:, 1] - box[:, 0]
        along = 1 if extents[1] > extents[0] / ASPECT else 0
        across = 1 - along
        start = ends[along, first]
        last = max(first + 1, ends[along].searchsorted(start + extents[along] + 1e-6) - 1)
        strip = slice(first, last)
        length = ends[along, last] - start
        middle = box[along].mean()
        side = next_side[along]
        outward = 1 if side else -1
        centres[along, strip] = ends[along, strip] + sizes[along, strip] / 2
        centres[along, strip] += middle - start - length / 2
        centres[across, strip] = box[across, side] + outward * sizes[across, strip] / 2
        box[across, side] += outward * sizes[across, strip].max()
        box[along] = middle + max(length, extents[along]) * np.array([-0.5, 0.5])
        next_side[along] = 1 - side
        first = last
    return centres
