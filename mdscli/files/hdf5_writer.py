"""Write mdscli's own HDF5 files. docs/outputs.md gives the schema."""

import io
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

import mdscli
from mdscli.data import (
    Array,
    Columns,
    DistanceTable,
    Graph,
    Input,
    Layout,
    ModelInput,
    PointTable,
    SourceTables,
    Summary,
)
from mdscli.files.formats.hdf5 import CHUNK_BYTES, VERSION, WRITER, Node, escaped
from mdscli.files.ids import TEXT
from mdscli.files.metrics import SCIPY_METRICS
from mdscli.files.spelling import for_json

Entries = dict[str, Array | Summary]  # by path, in order: a dataset's values, or a group's attributes
IN_MEMORY_BYTES = 1 << 25
HEADER_BYTES = 8192  # more than HDF5 needs to describe one group or dataset
CHUNKS_PER_WRITE = 32  # signals are seen between the writes


def _write(file: BinaryIO, content: str, attributes: Summary, entries: Entries, version: int = 1) -> None:
    """Write the entries, and see that HDF5 meets no full disk, since it crashes when a write fails.

    A small file is built in memory. A large one might not fit there, so its room is claimed first.
    """
    own = {
        "format": WRITER,
        "format_version": version,
        "program_version": mdscli.__version__,
        "content": content,
    }
    attributes = for_json({**own, **attributes, **own})
    size = CHUNK_BYTES + sum(map(_room_for, entries.values()))
    room = size if size > IN_MEMORY_BYTES else 0
    if room and isinstance(file, io.BufferedRandom):
        _build(file, room, attributes, entries)
        return
    with tempfile.TemporaryFile() if room else io.BytesIO() as store:
        _build(store, room, attributes, entries)
        store.seek(0)
        shutil.copyfileobj(store, file)


def _room_for(entry: Array | Summary) -> int:
    """Return a bound on an entry's bytes: a last chunk is padded, and uneven text lies in heaps."""
    if isinstance(entry, dict):
        return HEADER_BYTES
    size = sum(2 * len(text) + 64 for text in entry.flat) if entry.dtype.kind == "O" else entry.nbytes
    return HEADER_BYTES + size + size // 100 + min(size, CHUNK_BYTES)


def _claim(store: BinaryIO, room: int) -> None:
    if room and hasattr(os, "posix_fallocate"):
        os.posix_fallocate(store.fileno(), 0, room)


def _build(store: BinaryIO, room: int, attributes: Summary, entries: Entries) -> None:
    import h5py

    _claim(store, min(room, CHUNK_BYTES))  # HDF5 starts only in an empty file, and writes at once
    store.truncate(0)
    # Through a file object, because HDF5's own locks fail on some network file systems.
    with h5py.File(store, "w", libver=("v110", "v110"), track_order=True) as root:
        _claim(store, room)
        for name, value in attributes.items():
            if value is not None:
                nested = isinstance(value, dict | list) or (isinstance(value, int) and abs(value) >= 2**63)
                root.attrs[name] = json.dumps(value) if nested else _storable(value)
        for path, entry in entries.items():
            if isinstance(entry, dict):
                root.create_group(path, track_order=True).attrs.update(entry)
            elif path == "ids" and entry is entries.get("input/ids"):
                root[path] = root["input/ids"]
            else:
                _store(root, path, entry)


def _store(root: Node, path: str, values: Array) -> None:
    """Write a dataset, with a checksum unless HDF5 allows none for it."""
    if not values.ndim or not values.size or values.dtype.kind == "O":
        root.create_dataset(path, data=values)
        return
    rows = min(len(values), max(CHUNK_BYTES // values[:1].nbytes, 1))
    chunks = (rows, *values.shape[1:])
    dataset = root.create_dataset(path, values.shape, values.dtype, chunks=chunks, fletcher32=True)
    step = CHUNKS_PER_WRITE * rows
    for start in range(0, len(values), step):
        dataset[start : start + step] = values[start : start + step]


def _storable(value: object) -> object:
    """Replace what HDF5's text cannot hold: NUL, and the undecodable bytes of a file's name."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode().replace("\0", "\ufffd")
    return value


def _encoded(values: Array) -> Array:
    """Return text as UTF-8, padded to one length where that is cheap, so that it can have a checksum."""
    import h5py

    texts = [("" if value is None else str(value)).encode(errors="replace") for value in values.tolist()]
    longest = max(map(len, texts), default=0)
    if longest * len(texts) <= 8 * sum(map(len, texts)) + CHUNK_BYTES:
        return np.array(texts, h5py.string_dtype(length=max(longest, 1)))
    return np.array([text.replace(b"\0", "\ufffd".encode()) for text in texts], h5py.string_dtype())


def _dataset(values: Array) -> Array:
    values = np.asarray(values)
    if values.dtype.kind == "O" and not any(isinstance(value, str) for value in values.flat):
        values = np.array([np.nan if value is None else value for value in values.tolist()])
    return _encoded(values) if values.dtype.kind in "OTUMm" else values


def _table(path: str, columns: Mapping[str, Array | None], **attributes: object) -> Entries:
    """Return a group and its datasets. Whatever is None is left out."""
    entries: Entries = {
        path: {name: _storable(value) for name, value in attributes.items() if value is not None}
    }
    for name, values in columns.items():
        if values is not None:
            entries[f"{path}/{escaped(name)}"] = _dataset(values)
    return entries


def _graph_groups(graph: Graph) -> Entries:
    entries: Entries = {}
    if (listed := graph.listed) is not None:
        ends = {
            "sources": np.asarray(listed.sources, np.int32),
            "targets": np.asarray(listed.targets, np.int32),
        }
        entries |= _table("input/listed", ends, directed=listed.directed)
        entries |= _table("input/listed/attributes", listed.attributes)
    if graph.positions is not None:
        entries |= _table("input/placement", {"positions": graph.positions, "pinned": graph.pinned})
    if (document := graph.document) is not None:
        parts = {"text": np.frombuffer(document.text, np.uint8), "columns": np.array(document.columns, TEXT)}
        entries |= _table("input/document", parts, format=document.format)
    return entries


def _items(path: str, items: Input | ModelInput, arrays: Mapping[str, Array | None], **about: str) -> Entries:
    entries = _table(path, {"ids": items.ids, **arrays}, name=items.name, reading=items.reading, **about)
    return entries | _table(f"{path}/attributes", items.attributes) if items.attributes else entries


def _input(input: Input) -> Entries:
    """mdscli 0.1.0 refuses a dataset in /input that it does not know, so all else goes in groups below it."""
    if isinstance(input, Graph):
        arrays = {"edges": input.edges, "lengths": input.lengths}
        entries = _items("input", input, arrays, kind="graph", lengths_from=input.lengths_from)
        return entries | _graph_groups(input)
    if isinstance(input, DistanceTable):
        entries = _items("input", input, {"distances": input.distances}, kind="distances")
    else:
        entries = _points(input)
    if input.stepacross or input.correction:
        entries |= _table("input/adjustments", {}, stepacross=input.stepacross, correction=input.correction)
    return entries


def _points(table: PointTable) -> Entries:
    points = table.points
    about = {"kind": "points", "metric": table.metric}
    if table.standardize:
        about["standardize"] = ",".join(table.standardize)
    if isinstance(points, np.ndarray):
        entries = _items("input", table, {"points": points}, **about)
    else:
        entries = _items("input", table, {}, **about)
        parts = {"data": points.data, "indices": points.indices, "indptr": points.indptr}
        entries |= _table("input/points", parts, shape=points.shape)
    if table.feature_names is not None:
        entries |= _table("input/features", {"name": np.array(table.feature_names, TEXT)})
    if table.categories:
        labels = {str(column): np.array(own, TEXT) for column, own in table.categories.items()}
        entries |= _table("input/categories", labels)
    return entries


def _version_for(input: Input | None) -> int:
    """Return the oldest version of the format whose readers would find the right distances."""
    if input is None or isinstance(input, Graph):
        return 1
    if input.stepacross or input.correction:
        return VERSION
    if isinstance(input, DistanceTable):
        return 1
    is_plain = not (input.standardize or input.is_sparse or np.isnan(input.points).any())
    return 1 if is_plain and input.metric in SCIPY_METRICS else VERSION


def _model_input(input: ModelInput) -> Entries:
    if isinstance(input, SourceTables):
        arrays = {"sources": np.array(input.sources, TEXT), "distances": input.distances}
        return _items("model_input", input, arrays, kind="sources")
    return _items("model_input", input, {"dissimilarities": input.dissimilarities}, kind="rectangle")


def write_input(input: Input, file: BinaryIO) -> None:
    """Write a file that holds only an input."""
    _write(file, "input", {}, _input(input), _version_for(input))


def write_layout(layout: Layout, file: BinaryIO) -> None:
    """Write a whole run."""
    entries = {} if layout.input is None else _input(layout.input)
    shares_ids = layout.input is not None and layout.input.ids is layout.ids
    entries["ids"] = entries["input/ids"] if shares_ids else _dataset(layout.ids)
    entries["coordinates"] = _dataset(layout.coordinates)
    entries |= _table("attributes", layout.attributes) | _table("diagnostics", {})
    for name, columns in layout.diagnostics.items():
        entries |= _table(f"diagnostics/{escaped(name)}", columns)
    if layout.model_input is not None:
        entries |= _model_input(layout.model_input)
    if layout.weights is not None:
        entries |= _table("weights", {"values": layout.weights})
    if layout.frames is not None:
        entries |= _table("frames", {"coordinates": layout.frames.coordinates})
        entries |= _table("frames/figures", layout.frames.figures)
    whole = {"options": layout.options, "summary": layout.summary, "has_ids": layout.has_ids}
    attributes = {"seed": layout.options.get("seed"), **layout.summary, **whole}
    _write(file, "layout", attributes, entries, _version_for(layout.input))


def write_tables(tables: dict[str, Columns], attributes: Summary, file: BinaryIO) -> None:
    """Write a group for each table."""
    entries: Entries = {}
    for name, columns in tables.items():
        entries |= _table(escaped(name), columns)
    _write(file, "tables", attributes, entries)
