"""Principal axes, component by component."""

import numpy as np

from mdscli.data import Array
from mdscli.distances.components import ComponentGroup


def principal_axes(part: ComponentGroup, coordinates: Array, dim: int) -> Array:
    """Each component centred and projected on its leading axes, with the long tail of each on the right."""
    centred = part.centred(coordinates)
    if not part.is_bundle:
        turned = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -dim - 1 : -1]
    else:
        scatter = np.stack([part.sum_by_component(centred * column[:, None]) for column in centred.T], axis=1)
        axes = np.linalg.eigh(scatter)[1][:, :, : -dim - 1 : -1]
        turned = sum(column[:, None] * part.spread(axes[:, index]) for index, column in enumerate(centred.T))
    return turned * part.spread(np.where(part.sum_by_component(turned * turned * turned) < 0, -1, 1))
