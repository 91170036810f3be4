"""Items that stay where they are. `pins` has a row for each item, NaN for those that move."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array, Items
from mdscli.errors import DataError
from mdscli.files.ids import quoted
from mdscli.procrustes import best_motion
from mdscli.solvers.fit import Fit
from mdscli.solvers.split import Split


def is_free(pins: Array) -> Array:
    return np.isnan(pins[:, 0])


def placed(start: Fit, pins: Array) -> Fit:
    """The start moved onto the pins. What they leave open, such as a reflection, stays as it is."""
    points, free = start.coordinates, is_free(pins)
    goals = np.where(free[:, None], points + (pins - points)[~free].mean(axis=0), pins)
    apart = bool(np.ptp(pins[~free], axis=0).any() and np.ptp(points[~free], axis=0).any())
    motion = best_motion(points, goals, apart, np.where(free, 1e-9 / len(free), 1))
    return replace(start, coordinates=np.where(free[:, None], motion(points), pins))


def merged_pins(pins: Array, source: Items, items: Split) -> Array:
    """From the input's items and units to the split's."""
    merged, pinned = np.full((items.size, pins.shape[1]), np.nan), np.flatnonzero(~is_free(pins))
    positions = items.positions[pinned]
    merged[positions] = pins[pinned]
    if (torn := (merged[positions] != pins[pinned]).any(axis=1)).any():
        raise DataError(
            f"{source.name}: {quoted(source.ids[pinned[torn][0]])} is pinned apart from an item"
            " at distance zero; pin them together, or use --weights uniform"
        )
    return merged / items.unit
