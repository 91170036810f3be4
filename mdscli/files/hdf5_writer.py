"""Write mdscli's own HDF5 files. docs/formats.md gives the schema."""

import io
import json
import os
import shutil
import tempfile
from typing import Any, BinaryIO

import numpy as np

import mdscli
from mdscli.data import Array, Columns, Input, Layout, PointTable, Summary
from mdscli.files.formats.hdf5 import CHUNK_BYTES, INPUTS, VERSION, WRITER, escaped
from mdscli.files.spelling import for_json

Entries = dict[str, Any]  # by path, in order: a dataset's array, or a group's dictionary of attributes
IN_MEMORY_BYTES = 1 << 25


def _write(file: BinaryIO, content: str, attributes: Summary, entries: Entries) -> None:
    """HDF5 crashes when a write fails. So a small file is built in memory, and a large one, which might
    not fit beside its arrays, has its room on the disk claimed first."""
    own = {
        "format": WRITER,
        "format_version": VERSION,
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


def _room_for(entry: Any) -> int:
    """An upper bound: a last chunk is padded, and text of uneven length lies in heaps."""
    if isinstance(entry, dict):
        return 8192
    size = sum(2 * len(each) + 64 for each in entry.flat) if entry.dtype.kind == "O" else entry.nbytes
    return 8192 + size + size // 100 + min(size, CHUNK_BYTES)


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
            elif entry.ndim and entry.size and entry.dtype.kind != "O":
                rows = min(len(entry), max(CHUNK_BYTES // entry[:1].nbytes, 1))
                dataset = root.create_dataset(
                    path, entry.shape, entry.dtype, chunks=(rows, *entry.shape[1:]), fletcher32=True
                )
                for start in range(0, len(entry), 32 * rows):  # signals are seen between the pieces
                    dataset[start : start + 32 * rows] = entry[start : start + 32 * rows]
            else:
                root.create_dataset(path, data=entry)


def _storable(value: Any) -> Any:
    """HDF5's text has no NUL, and no stand-in for the undecodable bytes of a file's name."""
    return (
        value.encode(errors="replace").decode().replace("\0", "\ufffd") if isinstance(value, str) else value
    )


def _encoded(values: Array) -> Array:
    """UTF-8 of one length: unlike strings of any length, it can have a checksum."""
    import h5py

    texts = [("" if each is None else str(each)).encode(errors="replace") for each in values.tolist()]
    longest = max(map(len, texts), default=0)
    padding_is_cheap = longest * len(texts) <= 8 * sum(map(len, texts)) + CHUNK_BYTES
    return np.array(texts, h5py.string_dtype(length=max(longest, 1) if padding_is_cheap else None))


def _dataset(values: Any) -> Array:
    values = np.asarray(values)
    if values.dtype.kind == "O" and not any(isinstance(each, str) for each in values.flat):
        values = np.array([np.nan if each is None else each for each in values.tolist()])
    return _encoded(values) if values.dtype.kind in "OTU" else values


def _table(path: str, columns: Columns, **attributes: str) -> Entries:
    datasets = {f"{path}/{escaped(name)}": _dataset(values) for name, values in columns.items()}
    return {path: {name: _storable(value) for name, value in attributes.items()}, **datasets}


def _input(input: Input) -> Entries:
    kind = next(kind for kind, (form, _) in INPUTS.items() if isinstance(input, form))
    arrays = {name: each for name in ("ids", *INPUTS[kind][1]) if (each := getattr(input, name)) is not None}
    metric = {"metric": input.metric} if isinstance(input, PointTable) else {}
    return _table("input", arrays, kind=kind, name=input.name, reading=input.reading, **metric)


def write_input(input: Input, file: BinaryIO) -> None:
    _write(file, "input", {}, _input(input))


def write_layout(layout: Layout, file: BinaryIO) -> None:
    entries = {} if layout.input is None else _input(layout.input)
    shares_ids = layout.input is not None and layout.input.ids is layout.ids
    entries["ids"] = entries["input/ids"] if shares_ids else _dataset(layout.ids)
    entries["coordinates"] = _dataset(layout.coordinates)
    entries |= _table("attributes", layout.attributes) | _table("diagnostics", {})
    for name, columns in layout.diagnostics.items():
        entries |= _table(f"diagnostics/{escaped(name)}", columns)
    if layout.frames is not None:
        entries |= _table("frames", {"coordinates": layout.frames.coordinates})
        entries |= _table("frames/figures", layout.frames.figures)
    whole = {"options": layout.options, "summary": layout.summary, "has_ids": layout.has_ids}
    _write(file, "layout", {"seed": layout.options.get("seed"), **layout.summary, **whole}, entries)


def write_tables(tables: dict[str, Columns], attributes: Summary, file: BinaryIO) -> None:
    entries: Entries = {}
    for name, columns in tables.items():
        entries |= _table(escaped(name), columns)
    _write(file, "tables", attributes, entries)
