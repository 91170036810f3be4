"""Write results in the format that the target's suffix names. None and "-" mean stdout."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from xopen import xopen

from mdscli.data import Array, Columns, DistanceTable, Graph, Input, Layout, Summary
from mdscli.errors import UsageError
from mdscli.files import hdf5_writer
from mdscli.files.csv_writer import write_csv
from mdscli.files.formats import all_formats, hdf5
from mdscli.files.source import COMPRESSIONS, format_suffix
from mdscli.files.spelling import for_json
from mdscli.files.targets import check_targets, is_stdout, is_stream, replacing, together

__all__ = [
    "check_targets",
    "is_hdf5",
    "layout_columns",
    "refuse_other_formats",
    "replacing",
    "table_targets",
    "together",
    "write_input",
    "write_json",
    "write_layout",
    "write_tables",
]
OTHER_SUFFIXES = (
    ".json", ".xml", ".xls", ".xlsx", ".ods", ".parquet", ".feather", ".npz", ".pkl", ".mat", ".rds", ".zip",
    ".mtx", ".graphml", ".gml", ".gexf", ".png", ".jpg", ".svg", ".pdf", ".gif", ".html",
)  # fmt: skip


def _suffix(target: Any) -> str:
    return "" if is_stdout(target) else format_suffix(target)


def is_hdf5(target: Any) -> bool:
    return _suffix(target) in hdf5.SUFFIXES


def _separator(target: Any) -> str:
    return "\t" if _suffix(target) == ".tsv" else ","


def _layout_writers() -> dict[str, Any]:
    return {suffix: each.write_layout for each in all_formats() for suffix in each.output_suffixes}


def refuse_other_formats(*targets: Any, of_layouts: bool = False) -> None:
    """CSV under the suffix of another format would fail in the next program, and only after the work."""
    for_layouts = list(_layout_writers())
    known = [".csv", ".tsv", ".h5", *(for_layouts if of_layouts else ())]
    for target in targets:
        if (suffix := _suffix(target)) not in known and suffix in (*OTHER_SUFFIXES, *for_layouts):
            raise UsageError(f"{target}: this output cannot be {suffix}; use one of {', '.join(known)}")


@contextmanager
def _packing(target: Any) -> Iterator[BinaryIO]:
    suffix = "" if is_stdout(target) else Path(target).suffix.lower()
    with replacing(target) as file:
        if suffix in COMPRESSIONS:
            with xopen(file, "wb", threads=0, format=suffix[1:]) as packed:
                yield packed
        else:
            yield file


def _coordinate_columns(ids: Array, coordinates: Array) -> Columns:
    dim = coordinates.shape[1]
    names = list("xyz"[:dim]) if dim in (2, 3) else [f"x{axis + 1}" for axis in range(dim)]
    return {"id": ids, **dict(zip(names, coordinates.T, strict=True))}


def layout_columns(layout: Layout) -> Columns:
    """`id`, the coordinates and the attributes. An attribute yields its name to a coordinate."""
    columns = _coordinate_columns(layout.ids, layout.coordinates)
    for name, values in layout.attributes.items():
        while name in columns:
            name = f"input_{name}"
        columns[name] = values
    return columns


def write_layout(layout: Layout, target: Any) -> None:
    with _packing(target) as file:
        if is_hdf5(target):
            hdf5_writer.write_layout(layout, file)
        elif writer := _layout_writers().get(_suffix(target)):
            writer(layout, file)
        else:
            write_csv(layout_columns(layout), file, _separator(target))


def table_targets(names: list[str], target: Any) -> list[Any]:
    """Where `write_tables` puts CSV tables of these names. A stream takes only the first."""
    if is_stream(target) or is_hdf5(target):
        return [target]
    path = Path(target)
    ending = "".join(path.suffixes[-2 if path.suffix.lower() in COMPRESSIONS else -1 :])
    stem = path.name.removesuffix(ending)
    return [target, *(path.with_name(f"{stem}.{name}{ending or '.csv'}") for name in names[1:])]


def write_tables(tables: dict[str, Columns], target: Any, *, attributes: Summary | None = None) -> None:
    """HDF5 keeps every table, with root `attributes`. CSV takes a file for each."""
    with together():
        if is_hdf5(target):
            with _packing(target) as file:
                hdf5_writer.write_tables(tables, attributes or {}, file)
            return
        for place, columns in zip(table_targets(list(tables), target), tables.values() or [{}], strict=False):
            with _packing(place) as file:
                write_csv(columns, file, _separator(target))


def write_json(value: Any, target: Any) -> None:
    with _packing(target) as file:
        file.write((json.dumps(for_json(value), indent=2, allow_nan=False) + "\n").encode())


def write_input(input: Input, target: Any) -> None:
    """An edge list, a square table or a table of points; in HDF5, the group `/input`."""
    with _packing(target) as file:
        if is_hdf5(target):
            hdf5_writer.write_input(input, file)
        elif isinstance(input, Graph):
            alone = np.flatnonzero(np.bincount(input.edges.ravel(), minlength=len(input)) == 0)
            ends = np.concatenate([input.edges, np.column_stack([alone, alone])])  # a loop keeps its vertex
            columns = {"source": input.ids[ends[:, 0]], "target": input.ids[ends[:, 1]]}
            if input.lengths is not None:
                columns["length"] = np.append(input.lengths, np.ones(len(alone)))
            write_csv(columns, file, _separator(target))
        elif isinstance(input, DistanceTable):
            rows = {"": input.ids, **{str(index): row for index, row in enumerate(input.distances)}}
            write_csv(rows, file, _separator(target), names=["", *input.ids.tolist()])
        else:
            write_csv(_coordinate_columns(input.ids, input.points), file, _separator(target))
