"""Which item each row of a layout belongs to."""

import logging
from dataclasses import replace

import numpy as np

from mdscli.data import Array, Graph, Items, Layout
from mdscli.errors import DataError
from mdscli.files.ids import matched_points

log = logging.getLogger("mdscli")
ENOUGH_EDGES = 20  # for chance not to halve their mean squared length
NARROWEST = 1e-100  # squared distances must not underflow


def measurable_points(ids: Array, layout: Layout) -> Array:
    """The layout's coordinates, with a row for each id."""
    points = matched_points(ids, layout)
    if 0 < (width := max(np.ptp(axis) for axis in points.T)) < NARROWEST:
        raise DataError(
            f"{layout.name}: its points span only {width:g}; rescale them to span at least {NARROWEST:g}"
        )
    return points


def with_evident_ids(layout: Layout, items: Items) -> Layout:
    """Rows are in the input's order, unless its edges show that they are in the order of its numbers.

    For an edge list the two differ: networkx keeps vertices as they first appear, and igraph sorts them.
    """
    ids = items.ids
    if layout.has_ids or len(layout) != len(ids) or not isinstance(items, Graph):
        return layout
    if ids.dtype.kind == "T" or (ids[1:] > ids[:-1]).all():
        return layout
    ascending = np.sort(ids)
    with np.errstate(over="ignore"):
        as_listed, by_number = (
            np.square(layout.coordinates[tails] - layout.coordinates[heads]).sum()
            for tails, heads in (items.edges.T, ascending.searchsorted(ids)[items.edges.T])
        )
    if len(items.edges) >= ENOUGH_EDGES and 2 * by_number < as_listed:
        log.info("%s has no ids; as its edges show, its rows are in order of vertex number", layout.name)
        return replace(layout, ids=ascending, has_ids=True)
    if by_number < 2 * as_listed:
        log.warning(
            "%s has no ids, so its rows are taken in the order that vertices first appear in %s;"
            " if they are in another, add an id column",
            *(layout.name, items.name),
        )
    return layout
