"""Stack the snapshots of `layout --sequence` into one layout, so that their pictures share every scale."""

from collections.abc import Sized
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.api.plot_scenes import ColumnFile, SceneBuilder, read_column_files
from mdscli.data import Array, Graph, Layout, take_rows
from mdscli.files.attributes import joined_columns
from mdscli.observer import Observer
from mdscli.options.marks import COLUMN_OPTIONS
from mdscli.options.plot import PlotOptions
from mdscli.plots.scene import Scene
from mdscli.plots.sequence import Snapshot


def is_sequence(layout: Layout) -> bool:
    """Return whether the layout's frames are snapshots of a network, and not the states of a solver."""
    return layout.frames is not None and "snapshots" in layout.summary


def sequence_scene(
    layout: Layout, chosen: Array, options: PlotOptions, observer: Observer
) -> tuple[Scene, list[Snapshot]]:
    """Return a scene with a point for each vertex of each chosen snapshot, and where each snapshot lies."""
    assert layout.frames is not None
    coordinates = layout.frames.coordinates[chosen]
    is_present = ~np.isnan(coordinates).any(axis=2)
    snapshot_of_point, vertices = np.nonzero(is_present)
    stacked = Layout(
        ids=layout.ids[vertices],
        coordinates=coordinates[is_present].astype(float),
        name=layout.name,
        attributes=take_rows(_attributes(layout, read_column_files(options)), vertices),
        nodes=None if layout.nodes is None else [layout.nodes[vertex] for vertex in vertices],
    )

    snapshot_of_edge = np.empty(0, int)
    if table := layout.diagnostics.get("edges"):
        is_chosen = np.isin(table["snapshot"], chosen)
        snapshot_of_edge = np.searchsorted(chosen, table["snapshot"][is_chosen])
        point_of_vertex = is_present.cumsum().reshape(is_present.shape) - 1
        ends = [point_of_vertex[snapshot_of_edge, table[end][is_chosen]] for end in ("source", "target")]
        stacked.input = Graph(ids=stacked.ids, edges=np.column_stack(ends).astype(np.int32), name=layout.name)

    scene = SceneBuilder(stacked, _for_points(options, layout, vertices), [], [], observer).build(None, False)
    names = layout.frames.figures["snapshot"][chosen].tolist()
    return scene, [
        Snapshot(str(name), np.flatnonzero(snapshot_of_point == at), np.flatnonzero(snapshot_of_edge == at))
        for at, name in enumerate(names)
    ]


def _attributes(layout: Layout, files: list[ColumnFile]) -> dict[str, Array]:
    attributes = dict(layout.attributes)
    for file in files:
        attributes |= joined_columns(file.columns, layout, file.name)
    return attributes


def _for_points(options: PlotOptions, layout: Layout, vertices: Array) -> PlotOptions:
    """Repeat a caller's arrays, which have a value for each vertex, for the points of that vertex."""
    repeated: dict[str, Any] = {}
    for name in COLUMN_OPTIONS:
        values = getattr(options, name)
        is_array = isinstance(values, Sized) and not isinstance(values, str) and not hasattr(values, "keys")
        if is_array and len(values) == len(layout):
            repeated[name] = np.array(list(values), object)[vertices]
    return replace(options, **repeated)
