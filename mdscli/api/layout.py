"""`mdscli.layout`."""

import logging
import os
from typing import Any

import numpy as np

from mdscli.api.plan import Tables, plan
from mdscli.api.public import InputLike, takes_options
from mdscli.data import (
    Array,
    Graph,
    Input,
    Items,
    Layout,
    ModelInput,
    PointTable,
    RectangularTable,
    SourceTables,
)
from mdscli.dissimilarities.counts import warn_of_odd_counts
from mdscli.errors import DataError, UsageError
from mdscli.files import models
from mdscli.files.read import read_input, read_layout
from mdscli.files.shared_ids import shared_rows
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.pipeline.run import lay_out

log = logging.getLogger("mdscli")


@takes_options(LayoutOptions)
def layout(source: InputLike, *, observer: Observer | None = None, **keywords: Any) -> Layout:
    """Find coordinates whose distances match those of a graph, a distance table or a set of points.

    Parameters
    ----------
    source : path, graph, sparse matrix, data frame or array
        An array holds distances, square or condensed, with NaN for a missing one, unless `metric` or
        `input_format` says otherwise. A three-way `model` takes a list or a dict of tables, and
        `sequence` a list or a dict of snapshots.
    observer : Observer, optional
        It is told of the progress, and may stop the fit, which then returns its best layout so far.
    {options}

    Returns
    -------
    Layout
        Its `coordinates` have shape (n, dim), in the order and the units of the input. It also has `ids`,
        `positions`, the figures of the fit in `summary`, and tables in `diagnostics`. The result of a
        `sequence` also has a Layout for each moment, in `snapshots`.
    """
    options = LayoutOptions.parse(keywords)
    observer = observer or Observer()
    with observer.time_limit(options.time_limit), single_threaded_blas():
        if options.sequence:
            from mdscli.api.sequence import lay_out_snapshots, read_snapshots

            with observer.reading():
                snapshots = read_snapshots(source, options)
            if options.communities:
                snapshots = [_with_communities(snapshot, options, observer) for snapshot in snapshots]
            return lay_out_snapshots(snapshots, options, observer)
        if options.onto is not None:
            from mdscli.api.onto import place_onto  # Few runs need it, and every import delays the start.

            return place_onto(source, options, observer)
        with observer.reading():
            items, weights = _read_source(source, options)
            tables = Tables(
                start=_read_start(items, options),
                pins=_read_pins(items, options),
                weights=weights,
                variables=_read_variables(items, options),
            )
        if options.communities:
            items = _with_communities(items, options, observer)
        if isinstance(items, PointTable):
            warn_of_odd_counts(items)
        return lay_out(items, plan(options, items, tables), observer)


def _read_source(source: InputLike, options: LayoutOptions) -> tuple[Input | ModelInput, Array | None]:
    """Read the input in the form that the model takes, with any table of weights."""
    if options.model == "unfolding":
        labels, table, weights = models.read_rectangle(source, options)
        return RectangularTable(**vars(labels), dissimilarities=table), weights
    items = _read_sources(source, options) if options.model else read_input(source, options)
    if not options.has_weight_table:
        return items, None
    weight_table = models.read_pair_weights(options.weights, items)
    if len(items) > 1 and not (weight_table.distances > 0).any():
        raise DataError(f"{weight_table.name}: every weight is zero, so there is nothing to fit")
    return items, weight_table.distances


def _with_communities(items: Items, options: LayoutOptions, observer: Observer) -> Graph:
    from mdscli.dissimilarities.communities import with_community_lengths

    if not isinstance(items, Graph):
        raise UsageError(f"--communities does not apply to {items.name} ({items.reading}), which is no graph")
    return with_community_lengths(items, options.thread_count, observer)


def _read_sources(source: InputLike, options: LayoutOptions) -> SourceTables:
    tables = models.read_all_sources(source, options)
    first = next(iter(tables.values()))
    return SourceTables(
        ids=first.ids,
        attributes=first.attributes,
        nodes=first.nodes,
        name=os.fspath(source) if isinstance(source, str | os.PathLike) else "sources",
        reading=f"{len(tables):,} tables of distances",
        sources=list(tables),
        distances=np.array([table.distances for table in tables.values()]),
    )


def _in_order_of(items: Items, given: Layout) -> Array:
    """Return a layout's coordinates for each item, with NaN for those that it lacks."""
    own, theirs = shared_rows(items.ids, given)
    coordinates = np.full((len(items), given.coordinates.shape[1]), np.nan)
    coordinates[own] = given.coordinates[theirs]
    return coordinates


def _read_start(items: Items, options: LayoutOptions) -> Array | None:
    return _in_order_of(items, read_layout(options.init)) if options.has_given_start else None


def _read_variables(items: Items, options: LayoutOptions) -> tuple[list[str], Array] | None:
    return None if options.external is None else models.read_variables(options.external, items, options)


def _read_pins(items: Items, options: LayoutOptions) -> Array | None:
    """Return the positions of `--fix`, or else those at which a graph file pins its vertices."""
    if options.fix is not None:
        return _pins_of_layout(read_layout(options.fix, allows_gaps=True), items, options.dim)
    if isinstance(items, Graph) and items.has_pins:
        return _pins_of_graph(items, options)
    return None


def _pins_of_layout(given: Layout, items: Items, dim: int) -> Array:
    """Return a row for each item, with NaN where it is free. A single column pins only the first axis."""
    found = given.coordinates.shape[1]
    if found not in (1, dim):
        raise DataError(f"{given.name}: --fix has {found} coordinates a point, not {dim}; give --dim {found}")
    pins = np.pad(_in_order_of(items, given), [(0, 0), (0, dim - found)], constant_values=np.nan)
    if np.isnan(pins).all():
        raise DataError(f"{given.name}: every coordinate is empty, so --fix holds nothing")
    return pins


def _pins_of_graph(graph: Graph, options: LayoutOptions) -> Array:
    """Return a row for each vertex, with NaN for the free ones. A pin is zero along any further axis."""
    assert graph.positions is not None and graph.pinned is not None
    found = graph.positions.shape[1]
    options.check_pins_of(graph.name, found)
    log.info("%s: keeping %s pinned vertices where the file puts them", graph.name, graph.pinned.sum())
    positions = np.pad(graph.positions, [(0, 0), (0, options.dim - found)])
    return np.where(graph.pinned[:, None], positions, np.nan)
