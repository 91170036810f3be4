"""Place components around the largest, so that their bounding boxes do not overlap."""

import numpy as np

from mdscli.data import Array


def pack(coordinates: Array, component: Array, gap: float) -> Array:
    """The shift for each item, along the first two axes."""
    count, dim = int(component.max()) + 1, coordinates.shape[1]
    shifts = np.zeros_like(coordinates)
    low, high = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    for axis in range(2):
        values = coordinates[:, axis] if axis < dim else 0
        np.minimum.at(low[axis], component, values)
        np.maximum.at(high[axis], component, values)
    sizes = np.ceil((high - low) / gap * 1e4 - 0.5) / 1e4 + 1  # in gaps; rounding noise must decide nothing
    order = np.argsort(-sizes.prod(axis=0), kind="stable")
    centres = np.zeros((2, count))
    if dim == 1:
        centres[0, order] = sizes[0, order].cumsum() - sizes[0, order] / 2
    else:
        centres[:, order] = _spiral(sizes[:, order])
    shifts[:, :2] = (centres * gap - (low + high) / 2).T[component, :dim]
    return shifts - (coordinates + shifts).mean(axis=0)


def set_beside(fixed: Array, loose: Array, gap: float) -> Array:
    """The shift that puts the loose points to the right of the fixed ones."""
    shift = fixed.mean(axis=0) - loose.mean(axis=0)
    shift[0] = fixed[:, 0].max() + gap - loose[:, 0].min()
    return shift


def _spiral(sizes: Array) -> Array:
    """The boxes' centres. Each strip of boxes runs along the longer side of all that came before."""
    ends = np.pad(sizes.cumsum(axis=1), [(0, 0), (1, 0)])
    centres, box = np.zeros_like(sizes), np.outer(sizes[:, 0], [-0.5, 0.5])
    first, sides = 1, [1, 0]
    while first < sizes.shape[1]:
        extents = box[:, 1] - box[:, 0]
        along = int(extents[1] > extents[0] / 1.2)  # a little wider than high suits pages and screens
        across, start = 1 - along, ends[along, first]
        last = max(first + 1, ends[along].searchsorted(start + extents[along] + 1e-6) - 1)
        length, side = ends[along, last] - start, sides[along]
        middle, outward = box[along].mean(), 2 * side - 1
        centres[along, first:last] = ends[along, first:last] + sizes[along, first:last] / 2
        centres[along, first:last] += middle - start - length / 2
        centres[across, first:last] = box[across, side] + outward * sizes[across, first:last] / 2
        box[across, side] += outward * sizes[across, first:last].max()
        box[along] = middle + max(length, extents[along]) * np.array([-0.5, 0.5])
        first, sides[along] = last, 1 - side
    return centres
