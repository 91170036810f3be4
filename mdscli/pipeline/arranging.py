"""Set the fitted components side by side, as far as the constraint lets them move."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.pipeline.packing import pack, set_beside
from mdscli.pipeline.problem import Problem


class Arrangement(NamedTuple):
    shifts: Array  # a row for each point
    has_reshaped: bool = False  # whether points of one component had to move against each other


def arrange(problem: Problem, coordinates: Array) -> Arrangement:
    """Pack the components. Those that are anchored stay, and the others go to their right."""
    shifts = np.zeros_like(coordinates)
    if problem.component_count == 1 and problem.groups:
        return Arrangement(shifts)
    component = problem.component_numbers()
    constraint = problem.constraint
    margins = np.zeros_like(coordinates) if constraint.margins is None else constraint.margins
    if not constraint.fixes_position:
        return Arrangement(pack(coordinates, component, problem.gap, margins))

    stays = np.isin(component, component[constraint.anchors(np.arange(len(coordinates)))])
    is_isolated = np.bincount(component)[component] == 1
    placed = np.where((stays & is_isolated)[:, None], constraint.project(coordinates), coordinates)
    if constraint.is_free is not None and len(free_axes := np.flatnonzero(constraint.is_free.all(axis=0))):
        # Pins along other axes leave these components free to be stacked along this one.
        own = np.ix_(np.flatnonzero(stays), free_axes[:1])
        numbers = np.unique(component[stays], return_inverse=True)[1]
        placed[own] += pack(placed[own], numbers, problem.gap, margins[own])
    if not stays.all():
        numbers = np.unique(component[~stays], return_inverse=True)[1]
        placed[~stays] += pack(placed[~stays], numbers, problem.gap, margins[~stays])
        placed[~stays] += set_beside(placed[stays], placed[~stays], problem.gap + 2 * margins[:, 0].max())
    if constraint.margins is None:
        return Arrangement(placed - coordinates)
    parted = constraint.enforce(placed)  # Anchored components may lie across each other.
    return Arrangement(parted - coordinates, has_reshaped=not np.allclose(parted, placed, 1e-12, 0))
