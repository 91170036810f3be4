"""Read mdscli's own HDF5 files. docs/formats.md gives the schema."""

import json
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from mdscli.data import Array, Columns, DistanceTable, Frames, Graph, Input, Layout, PointTable
from mdscli.errors import MdsError
from mdscli.files.formats import Format
from mdscli.files.ids import TEXT
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

SUFFIXES = (".h5", ".hdf5")
SIGNATURE = b"\x89HDF\r\n\x1a\n"
WRITER, VERSION = "mdscli", 1
INPUTS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "graph": (Graph, ("edges", "lengths")),
    "distances": (DistanceTable, ("distances",)),
    "points": (PointTable, ("points",)),
}
CHUNK_BYTES = 1 << 20
_HEAP = re.compile(rb"GCOL\x01.{3}(.{8})", re.S)  # a global heap's header, with its size
_HEAP_OBJECT = struct.Struct("<H6xQ")  # index and size


def recognises(source: Source) -> bool:
    return source.start.startswith(SIGNATURE) or source.suffix in SUFFIXES


def escaped(name: str) -> str:
    return "%2E" if name == "." else name.replace("%", "%25").replace("/", "%2F") or "%"


def _unescaped(name: str) -> str:
    return {"%2E": ".", "%": ""}.get(name, name.replace("%2F", "/").replace("%25", "%"))


def _with_sound_heaps(file: BinaryIO) -> BinaryIO:
    """The heaps that hold text attributes have no checksum, and HDF5 can loop for ever in a damaged one."""
    start = file.read(CHUNK_BYTES)
    for heap in _HEAP.finditer(start):
        at, end = heap.end(), heap.start() + int.from_bytes(heap[1], "little")
        while at + _HEAP_OBJECT.size <= min(end, len(start)):
            index, size = _HEAP_OBJECT.unpack_from(start, at)
            is_free_space = index == 0  # it comes last, and its size counts its own header
            at += size if is_free_space else _HEAP_OBJECT.size + (size + 7) // 8 * 8
            if at > end or (is_free_space and at != end):
                raise ValueError("a heap of text is broken")
    return file


def _is_dataset(item: Any) -> bool:
    return hasattr(item, "shape")


def _size(group: Any) -> int:
    """The memory that its datasets would take."""
    items: list[Any] = []
    group.visititems(lambda _, item: items.append(item))
    return sum(max(each.dtype.itemsize, 8) * math.prod(each.shape) for each in filter(_is_dataset, items))


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    import h5py

    if not source.start.startswith(SIGNATURE):
        raise source.error("this is not an HDF5 file, or its start is damaged; if it is text, rename it")
    try:
        with source.seekable() as file, h5py.File(_with_sound_heaps(file), "r") as root:
            if root.attrs.get("format") != WRITER:
                raise source.error("this HDF5 file was not written by mdscli; save its data as CSV or .npy")
            if (version := int(root.attrs["format_version"])) > VERSION:
                raise source.error(
                    f"it has format version {version}, and this mdscli reads up to {VERSION}; upgrade mdscli"
                )
            source.reserve(_size(root))
            yield root
    except MdsError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError, AttributeError) as error:
        cause = str(error).strip("'")[:150]
        raise source.error(f"the HDF5 file is damaged or cut short ({cause})") from None


def _get(dataset: Any) -> Array:
    return dataset.asstr()[()].astype(TEXT) if dataset.dtype.kind in "OS" else dataset[()]


def _get_table(group: Any) -> Columns:
    return {_unescaped(name): _get(each) for name, each in group.items() if _is_dataset(each)}


def _get_tables(group: Any) -> dict[str, Columns]:
    return {_unescaped(name): _get_table(each) for name, each in group.items() if not _is_dataset(each)}


def _is_sound(input: Input) -> bool:
    """Kernels trust these shapes and ranges."""
    if isinstance(input, DistanceTable):
        return input.distances.shape == (len(input), len(input))
    if isinstance(input, PointTable):
        return input.points.ndim == 2 and len(input.points) == len(input)
    edges, lengths = input.edges, input.lengths
    if edges.dtype != np.int32 or edges.shape[1:] != (2,) or not ((edges >= 0) & (edges < len(input))).all():
        return False
    return lengths is None or (
        lengths.shape == (len(edges),) and bool(((lengths >= 0) & (lengths < np.inf)).all())
    )


def _get_input(group: Any, name: str) -> Input:
    about = {key: group.attrs[key] for key in ("reading", "metric") if key in group.attrs}
    kind, _ = INPUTS[group.attrs["kind"]]
    input = kind(name=name, **about, **_get_table(group))
    if not _is_sound(input):
        raise ValueError("the arrays in /input do not fit together")
    return input


def read(source: Source, options: ReadOptions) -> Input | Layout:
    with _opened(source) as root:
        if root.attrs["content"] == "tables":
            raise source.error("it holds tables of figures, and neither a layout nor an input")
        if root.attrs["content"] == "input":
            return _get_input(root["input"], source.name)
        ids, coordinates = _get(root["ids"]), _get(root["coordinates"])
        if coordinates.ndim != 2 or ids.shape != coordinates.shape[:1]:
            raise ValueError("/ids and /coordinates do not fit together")
        frames = root.get("frames")
        layout = to_layout(
            Matrix(coordinates, ids, name=source.name),
            attributes=_get_table(root["attributes"]),
            summary=json.loads(root.attrs["summary"]),
            options=json.loads(root.attrs["options"]),
            diagnostics=_get_tables(root["diagnostics"]),
            frames=frames and Frames(_get(frames["coordinates"]), _get_table(frames["figures"])),
            input=_get_input(root["input"], source.name) if "input" in root else None,
        )
        layout.has_ids = bool(root.attrs["has_ids"])
        return layout


def read_tables(source: Source) -> dict[str, Columns]:
    """The tables of a file of tables, or the diagnostics of a layout."""
    with _opened(source) as root:
        return _get_tables(root if root.attrs["content"] == "tables" else root.get("diagnostics", {}))


def content(source: Source) -> str:
    """`layout`, `input` or `tables`."""
    with _opened(source) as root:
        return str(root.attrs["content"])


def input_of_run(source: Source) -> str | None:
    """The name of the input, if this is a layout that holds its own."""
    with _opened(source) as root:
        return root["input"].attrs["name"] if root.attrs["content"] == "layout" and "input" in root else None


FORMAT = Format(("hdf5", "h5"), recognises, read, is_binary=True)
