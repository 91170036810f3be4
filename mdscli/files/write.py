"""Write results in the format that the target's suffix names. None and "-" mean stdout."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mdscli.data import Columns, DistanceTable, Graph, Input, Layout, Summary
from mdscli.errors import UsageError
from mdscli.files import hdf5_writer
from mdscli.files.column_names import coordinate_columns, renamed
from mdscli.files.csv_writer import write_csv
from mdscli.files.formats import all_formats, hdf5, npy
from mdscli.files.source import COMPRESSIONS, format_suffix
from mdscli.files.spelling import for_json
from mdscli.files.targets import Target, check_targets, is_stdout, is_stream, replacing, together

__all__ = [
    "check_targets",
    "is_hdf5",
    "layout_columns",
    "refuse_other_formats",
    "refuse_other_than_distances",
    "refuse_other_than_json",
    "replacing",
    "table_targets",
    "together",
    "write_distances",
    "write_input",
    "write_json",
    "write_layout",
    "write_tables",
    "write_text",
]
TAB_SUFFIXES = (".tsv", ".tab")
TABLE_SUFFIXES = (".csv", ".h5", *TAB_SUFFIXES, ".hdf5")
OTHER_SUFFIXES = (
    # graphs
    ".gml", ".net", ".paj", ".pajek", ".xgmml", ".sif", ".gdf", ".gephi", ".cys", ".cx", ".cx2", ".tgf",
    ".lgl", ".ncol", ".tlp", ".g6", ".s6", ".gt", ".dl", ".gxl", ".graph", ".metis", ".mtx", ".xdot",
    ".plain", ".adjlist", ".graphmlz", ".obj", ".ply", ".off", ".vtk", ".nwk",
    # tables and arrays
    ".xls", ".xlsx", ".xlsm", ".ods", ".parquet", ".pq", ".feather", ".arrow", ".orc", ".avro", ".npz",
    ".pkl", ".pickle", ".mat", ".rds", ".rda", ".rdata", ".sav", ".dta", ".sqlite", ".db", ".h5ad", ".loom",
    ".nc", ".zarr", ".biom", ".qza", ".phy", ".phylip", ".nex", ".arff", ".geojson", ".shp", ".gpkg",
    ".kml",
    # documents
    ".xml", ".jsonl", ".ndjson", ".yaml", ".yml", ".toml", ".tex", ".md", ".html", ".htm", ".docx",
    ".doc", ".rtf", ".rst", ".markdown", ".pptx",
    # pictures and archives
    ".png", ".jpg", ".jpeg", ".svg", ".pdf", ".eps", ".ps", ".gif", ".tif", ".tiff", ".webp", ".bmp",
    ".mp4", ".zip", ".tar", ".tgz", ".7z", ".rar", ".lz4",
)  # fmt: skip


def _suffix(target: Target) -> str:
    return "" if is_stdout(target) else format_suffix(target)


def is_hdf5(target: Target) -> bool:
    """Tell whether the target's suffix asks for HDF5."""
    return _suffix(target) in hdf5.SUFFIXES


def _separator(target: Target) -> str:
    return "\t" if _suffix(target) in TAB_SUFFIXES else ","


def _layout_writers() -> dict[str, Callable[[Layout, BinaryIO], None]]:
    return {
        suffix: format.write_layout
        for format in all_formats()
        for suffix in format.output_suffixes
        if format.write_layout
    }


def _require_suffix(target: Target, allowed: Collection[str]) -> None:
    suffix = _suffix(target)
    if suffix not in allowed and suffix in (*TABLE_SUFFIXES, *_layout_writers(), *OTHER_SUFFIXES):
        raise UsageError(f"{target}: this output cannot be {suffix}; use {', '.join(allowed)}")


def refuse_other_formats(*targets: Target, of_layouts: bool = False) -> None:
    """Refuse a suffix that promises a format which is not written there: the next program would fail."""
    for target in targets:
        _require_suffix(target, [*TABLE_SUFFIXES, *_layout_writers()] if of_layouts else TABLE_SUFFIXES)


def refuse_other_than_distances(target: Target) -> None:
    """Refuse a suffix that promises a format in which no table of distances is written."""
    _require_suffix(target, [*TABLE_SUFFIXES, ".npy"])


def refuse_other_than_json(*targets: Target) -> None:
    """Refuse, for an output that is always JSON, a suffix that promises another format."""
    for target in targets:
        _require_suffix(target, [".json"])


@contextmanager
def _packing(target: Target) -> Iterator[BinaryIO]:
    suffix = "" if target is None else Path(target).suffix.lower()
    with replacing(target) as file:
        if suffix in COMPRESSIONS:
            from xopen import xopen  # late, since it imports every compressor

            with xopen(file, "wb", threads=0, format=suffix[1:]) as packed:
                yield packed
        else:
            yield file


def layout_columns(layout: Layout) -> Columns:
    """Return `id`, the coordinates and the attributes. An attribute yields its name to a coordinate."""
    columns = {"id": layout.ids, **coordinate_columns(layout.coordinates)}
    reserved = [*columns, "z"] if "x" in columns else list(columns)  # a `z` would read back as a third axis
    return columns | renamed(layout.attributes, reserved)


def write_layout(layout: Layout, target: Target) -> None:
    """Write a layout. Without a known suffix it is CSV."""
    refuse_other_formats(target, of_layouts=True)
    with _packing(target) as file:
        if is_hdf5(target):
            hdf5_writer.write_layout(layout, file)
        elif writer := _layout_writers().get(_suffix(target)):
            writer(layout, file)
        else:
            write_csv(layout_columns(layout), file, _separator(target))


def table_targets(names: list[str], target: Target) -> list[Path | None]:
    """Return where `write_tables` puts CSV tables of these names. A stream takes only the first."""
    if target is None:
        return [None]
    path = Path(target)
    if is_stream(target) or is_hdf5(target):
        return [path]
    ending = "".join(path.suffixes[-2 if path.suffix.lower() in COMPRESSIONS else -1 :])
    stem = path.name.removesuffix(ending)
    return [path, *(path.with_name(f"{stem}.{name}{ending or '.csv'}") for name in names[1:])]


def write_tables(tables: dict[str, Columns], target: Target, *, attributes: Summary | None = None) -> None:
    """Write tables. HDF5 keeps them all, with root `attributes`; CSV takes a file for each."""
    with together():
        if is_hdf5(target):
            with _packing(target) as file:
                hdf5_writer.write_tables(tables, attributes or {}, file)
            return
        for place, columns in zip(table_targets(list(tables), target), tables.values() or [{}], strict=False):
            with _packing(place) as file:
                write_csv(columns, file, _separator(target))


def write_text(text: str, target: Target) -> None:
    """Write text as UTF-8, compressed if the suffix says so."""
    with _packing(target) as file:
        file.write(text.encode())


def write_json(value: object, target: Target) -> None:
    """Write indented JSON, with null in place of NaN."""
    write_text(json.dumps(for_json(value), indent=2, allow_nan=False) + "\n", target)


def _edge_columns(graph: Graph) -> Columns:
    """Return an edge list. A vertex with no edges gets a loop, so that it is not lost."""
    alone = np.flatnonzero(np.bincount(graph.edges.ravel(), minlength=len(graph)) == 0)
    ends = np.concatenate([graph.edges, np.column_stack([alone, alone])])
    columns = {"source": graph.ids[ends[:, 0]], "target": graph.ids[ends[:, 1]]}
    if graph.lengths is not None:
        columns["length"] = np.append(graph.lengths, np.ones(len(alone)))
    return columns


def write_distances(table: DistanceTable, target: Target) -> None:
    """Write a square table with its labels, or as a bare array if the suffix is .npy."""
    if _suffix(target) != ".npy":
        write_input(table, target)
        return
    with _packing(target) as file:
        npy.write_array(table.distances, file)


def write_input(input: Input, target: Target) -> None:
    """Write an edge list, a square table or a table of points; in HDF5, the group `/input`."""
    with _packing(target) as file:
        if is_hdf5(target):
            hdf5_writer.write_input(input, file)
        elif isinstance(input, Graph):
            write_csv(_edge_columns(input), file, _separator(target))
        elif isinstance(input, DistanceTable):
            rows = {"": input.ids, **{str(index): row for index, row in enumerate(input.distances)}}
            write_csv(rows, file, _separator(target), names=["", *input.ids.tolist()])
        else:
            write_csv({"id": input.ids, **coordinate_columns(input.dense_points())}, file, _separator(target))
