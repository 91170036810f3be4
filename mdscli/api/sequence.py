"""`mdscli.layout` with `sequence=True`."""

import logging
import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mdscli.api.plan import plan
from mdscli.api.public import InputLike
from mdscli.data import Array, Columns, Frames, Graph, Input, Layout, Summary
from mdscli.errors import DataError, UsageError
from mdscli.files import write
from mdscli.files.column_names import coordinate_columns
from mdscli.files.ids import TEXT, factorize, factorize_text
from mdscli.files.read import read_input
from mdscli.files.snapshots import split_by_time
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.pipeline.sequence import Snapshot, lay_out_sequence, mean_move

log = logging.getLogger("mdscli")


@dataclass(kw_only=True, repr=False)
class SequenceLayout(Layout):
    """The layouts of a changing network. Its own `coordinates` are the last place of every item.

    `snapshots` has a Layout for each moment. `frames` has their coordinates as one array, with NaN
    where an item is absent, and the table `snapshots` in `diagnostics` has their figures.
    """

    snapshots: list[Layout] = field(default_factory=list)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole sequence: to HDF5, or else as a table with a row for each item of each snapshot."""
        if write.is_hdf5(path):
            write.write_layout(self, path)
            return
        write.refuse_other_formats(path)
        sizes = [len(layout) for layout in self.snapshots]
        table = {
            "snapshot": self.diagnostics["snapshots"]["snapshot"].repeat(sizes),
            "id": np.concatenate([layout.ids.astype(self.ids.dtype) for layout in self.snapshots]),
            **coordinate_columns(np.concatenate([layout.coordinates for layout in self.snapshots])),
        }
        write.write_tables({"positions": table}, path)


def read_snapshots(source: InputLike, options: LayoutOptions) -> list[Input]:
    """Read several inputs, or one edge list with a column of times. Each snapshot gets a name of its own."""
    if isinstance(source, Mapping):
        names, sources = list(map(str, source)), list(source.values())
    elif isinstance(source, list | tuple) and not _is_edge_list(source):
        sources = list(source)
        names = [
            Path(given).name.partition(".")[0] if isinstance(given, str | os.PathLike) else ""
            for given in sources
        ]
        if "" in names or len(set(names)) < len(names):
            names = [str(number) for number in range(1, len(sources) + 1)]
    else:
        graph = read_input(source, replace(options, edge_values="ignore", similarities=None))
        if not isinstance(graph, Graph):
            raise UsageError(
                f"--sequence needs several inputs, or one edge list with a time column;"
                f" {graph.name} is neither"
            )
        return split_by_time(graph, options.time_column, options.cumulative, options)
    options.refuse("time_column", "cumulative", because="to several inputs, which are the snapshots")
    if len(sources) < 2:
        raise UsageError("--sequence needs two or more snapshots")
    return [
        replace(read_input(given, options), name=name) for name, given in zip(names, sources, strict=True)
    ]


def _is_edge_list(rows: list[object] | tuple[object, ...]) -> bool:
    return bool(rows) and isinstance(rows[0], list | tuple) and all(map(np.isscalar, rows[0]))


def lay_out_snapshots(sources: list[Input], options: LayoutOptions, observer: Observer) -> SequenceLayout:
    """Match the snapshots' items by id, fit them, and gather the layouts into one result."""
    if pinning := [source for source in sources if isinstance(source, Graph) and source.has_pins]:
        log.warning("%s pins some vertices; a sequence leaves them free", pinning[0].name)
    if all(source.ids.dtype.kind == "i" for source in sources):
        ids, positions = factorize(np.concatenate([source.ids for source in sources]))
    else:
        labels = [str(label) for source in sources for label in source.ids.tolist()]
        ids, positions = factorize_text(labels, restore=False)
    items = np.split(positions, np.cumsum([len(source) for source in sources])[:-1])
    for number in range(1, len(sources)):
        if not np.isin(items[number], items[number - 1]).any():
            raise DataError(
                f"the snapshots {sources[number - 1].name} and {sources[number].name} share no id;"
                " is each the right file?"
            )
    snapshots = [
        Snapshot(source, plan(options, source), own) for source, own in zip(sources, items, strict=True)
    ]
    layouts = lay_out_sequence(snapshots, options.anchor, observer)

    frames = np.full((len(layouts), len(ids), options.dim), np.nan)
    last_places = np.empty((len(ids), options.dim))
    for frame, layout, own in zip(frames, layouts, items, strict=True):
        frame[own] = last_places[own] = layout.coordinates
    figures = _figures(layouts, frames)
    return SequenceLayout(
        ids=ids,
        name="sequence",
        nodes=_nodes(layouts, items, ids),
        attributes=_last_attributes(layouts, items, len(ids)),
        coordinates=last_places,
        summary=_summary(layouts, figures, len(ids), observer),
        options=options.as_dict(),
        diagnostics={"snapshots": figures} | _edge_table(sources, items),
        frames=Frames(frames, figures),
        snapshots=layouts,
    )


def _figures(layouts: list[Layout], frames: Array) -> Columns:
    def column(name: str) -> Array:
        return np.array(
            [np.nan if layout.summary[name] is None else layout.summary[name] for layout in layouts]
        )

    return {
        "snapshot": np.array([layout.name for layout in layouts], TEXT),
        **{name: column(name) for name in ("vertices", "edges", "raw_stress", "normalized_error")},
        "movement": np.array([np.nan, *map(mean_move, frames, frames[1:])]),
    }


def _summary(layouts: list[Layout], figures: Columns, size: int, observer: Observer) -> Summary:
    first = layouts[0].summary
    stress = float(figures["raw_stress"].sum())
    return {
        "reading": f"{len(layouts):,} snapshots ({first['reading']})",
        "snapshots": len(layouts),
        "vertices": size,
        **{name: first[name] for name in ("backend", "weights", "dim", "seed")},
        "termination": observer.stop_reason or "iteration_limit",
        "seconds": sum(layout.summary["seconds"] for layout in layouts),
        "raw_stress": None if np.isnan(stress) else stress,
        "estimated": any(layout.summary["estimated"] for layout in layouts),
        "movement": float(figures["movement"][1:].mean()),
    }


def _edge_table(sources: list[Input], items: list[Array]) -> dict[str, Columns]:
    """Return the table `edges`, whose ends are positions among all the ids, if every snapshot is a graph."""
    graphs = [source for source in sources if isinstance(source, Graph)]
    if len(graphs) < len(sources):
        return {}
    ends = np.concatenate([own[graph.edges] for graph, own in zip(graphs, items, strict=True)])
    lengths = [np.ones(len(graph.edges)) if graph.lengths is None else graph.lengths for graph in graphs]
    snapshot = np.arange(len(graphs)).repeat([len(graph.edges) for graph in graphs])
    table = {
        "snapshot": snapshot,
        "source": ends[:, 0],
        "target": ends[:, 1],
        "length": np.concatenate(lengths),
    }
    return {"edges": table}


def _nodes(layouts: list[Layout], items: list[Array], ids: Array) -> list[Hashable] | None:
    if not any(layout.nodes for layout in layouts):
        return None
    nodes: list[Hashable] = ids.tolist()
    for layout, own in zip(layouts, items, strict=True):
        for position, node in zip(own.tolist(), layout.nodes or (), strict=False):
            nodes[position] = node
    return nodes


def _last_attributes(layouts: list[Layout], items: list[Array], size: int) -> Columns:
    """Return each item's latest value in the columns that every snapshot has."""
    columns = {}
    for name in layouts[0].attributes:
        if all(name in layout.attributes for layout in layouts):
            pieces = [layout.attributes[name] for layout in layouts]
            if any(piece.dtype.kind == "T" for piece in pieces):
                pieces = [piece.astype(TEXT) for piece in pieces]
            columns[name] = np.empty(size, np.result_type(*pieces))
            for own, piece in zip(items, pieces, strict=True):
                columns[name][own] = piece
    return columns
