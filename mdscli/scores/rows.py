"""Which item each row of a layout belongs to."""

import logging
from dataclasses import replace

import numpy as np

from mdscli.data import Array, Graph, Items, Layout
from mdscli.errors import DataError
from mdscli.files.ids import matched_points
from mdscli.files.shared_ids import shared_rows
from mdscli.scores.cells import bounds

log = logging.getLogger("mdscli")
ENOUGH_EDGES = 20  # for chance not to halve their mean squared length
MIN_WIDTH = 1e-100  # squared distances must not underflow
MIN_SHARED = 3  # fewer points fit any others, once they are turned and resized


def measurable_points(ids: Array, layout: Layout) -> Array:
    """Return the layout's coordinates, with a row for each id."""
    points = matched_points(ids, layout)
    width = bounds(points)[1].max()
    if 0 < width < MIN_WIDTH:
        raise DataError(
            f"{layout.name}: its points span only {width:g}; rescale them to span at least {MIN_WIDTH:g}"
        )
    return points


def shared_points(ids: Array, reference: Layout) -> tuple[Array, Array]:
    """Return the positions of the ids that the reference holds too, and its coordinates for them."""
    rows = shared_rows(ids, reference, at_least=MIN_SHARED)
    shared = Layout(ids=ids[rows.own], name=reference.name, coordinates=reference.coordinates[rows.other])
    return rows.own, measurable_points(shared.ids, shared)


def _squared_edge_lengths(points: Array, edges: Array) -> float:
    with np.errstate(over="ignore"):
        return float(np.square(points[edges[:, 0]] - points[edges[:, 1]]).sum())


def with_evident_ids(layout: Layout, items: Items) -> Layout:
    """Give ids to a layout without them, if the edges show that its rows are in order of vertex number.

    Otherwise rows are in the input's order. For an edge list the two differ: networkx keeps vertices as they
    first appear, and igraph sorts them.
    """
    ids = items.ids
    if layout.has_ids or len(layout) != len(ids) or not isinstance(items, Graph):
        return layout
    if ids.dtype.kind == "T" or (ids[1:] > ids[:-1]).all():
        return layout
    ascending = np.sort(ids)
    as_listed = _squared_edge_lengths(layout.coordinates, items.edges)
    by_number = _squared_edge_lengths(layout.coordinates, ascending.searchsorted(ids)[items.edges])
    if len(items.edges) >= ENOUGH_EDGES and 2 * by_number < as_listed:
        log.info("%s has no ids; as its edges show, its rows are in order of vertex number", layout.name)
        return replace(layout, ids=ascending, has_ids=True)
    if by_number < 2 * as_listed:
        log.warning(
            "%s has no ids, so its rows are taken in the order that vertices first appear in %s;"
            " if they are in another, add an id column",
            layout.name,
            items.name,
        )
    return layout
