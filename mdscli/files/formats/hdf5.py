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


def recognises(source: Source) -> bool:
    return source.start.startswith(SIGNATURE) or source.suffix in SUFFIXES


def escaped(name: str) -> str:
    return "%2E" if name == "." else name.replace("%", "%25").replace("/", "%2F") or "%"


def _unescaped(name: str) -> str:
    return {"%2E": ".", "%": ""}.get(name, name.replace("%2F", "/").replace("%25", "%"))


def _checked(file: BinaryIO) -> BinaryIO:
    """The heaps that hold text attributes have no checksum, and HDF5 can loop for ever in a damaged one."""
    start = file.read(CHUNK_BYTES)
    for heap in re.finditer(rb"GCOL\x01.{3}(.{8})", start, re.S):
        at, end = heap.end(), heap.start() + int.from_bytes(heap[1], "little")
        while at + 16 <= min(end, len(start)):
            index, size = struct.unpack_from("<H6xQ", start, at)
            at += 16 + -(-size // 8) * 8 if index else size
            if at > end or (not index and at != end):
                raise ValueError("a heap of text is broken")
    return file


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    import h5py

    if not source.start.startswith(SIGNATURE):
        raise source.error("this is not an HDF5 file, or its start is damaged; if it is text, rename it")
    try:
        with source.seekable() as file, h5py.File(_checked(file), "r") as root:
            if root.attrs.get("format") != WRITER:
                raise source.error("this HDF5 file was not written by mdscli; save its data as CSV or .npy")
            if (version := int(root.attrs["format_version"])) > VERSION:
                raise source.error(
                    f"it has format version {version}, and this mdscli reads up to {VERSION}; upgrade mdscli"
                )
            sizes: list[int] = []
            root.visititems(
                lambda _, each: sizes.append(
                    max(each.dtype.itemsize, 8) * math.prod(each.shape) if hasattr(each, "shape") else 0
                )
            )
            source.reserve(sum(sizes))
            yield root
    except MdsError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError, AttributeError) as error:
        raise source.error(
            f"the HDF5 file is damaged or cut short ({str(error).strip(chr(39))[:150]})"
        ) from None


def _get(dataset: Any) -> Array:
    return dataset.asstr()[()].astype(TEXT) if dataset.dtype.kind in "OS" else dataset[()]


def _get_table(group: Any) -> Columns:
    return {_unescaped(name): _get(each) for name, each in group.items() if hasattr(each, "shape")}


def _get_input(group: Any, name: str) -> Input:
    about = {key: group.attrs[key] for key in ("reading", "metric") if key in group.attrs}
    input = INPUTS[group.attrs["kind"]][0](name=name, **about, **_get_table(group))
    sound: Any
    # Kernels trust these shapes and ranges.
    if isinstance(input, Graph):
        edges, lengths = input.edges, input.lengths
        sound = (
            edges.dtype == np.int32
            and edges.shape[1:] == (2,)
            and ((edges >= 0) & (edges < len(input))).all()
        )
        sound = sound and (
            lengths is None
            or (lengths.shape == (len(edges),) and ((lengths >= 0) & (lengths < np.inf)).all())
        )
    elif isinstance(input, DistanceTable):
        sound = input.distances.shape == (len(input), len(input))
    else:
        sound = input.points.ndim == 2 and len(input.points) == len(input)
    if not sound:
        raise ValueError("the arrays in /input do not fit together")
    return input


def read(source: Source, options: ReadOptions) -> Input | Layout:
    with _opened(source) as root:
        input = (
            _get_input(root["input"], source.name)
            if root.attrs["content"] != "tables" and "input" in root
            else None
        )
        if root.attrs["content"] != "layout":
            if input is None:
                raise source.error("it holds tables of figures, and neither a layout nor an input")
            return input
        ids, coordinates = _get(root["ids"]), _get(root["coordinates"])
        if coordinates.ndim != 2 or ids.shape != coordinates.shape[:1]:
            raise ValueError("/ids and /coordinates do not fit together")
        frames = root.get("frames")
        layout = to_layout(
            Matrix(coordinates, ids, name=source.name),
            attributes=_get_table(root["attributes"]),
            summary=json.loads(root.attrs["summary"]),
            options=json.loads(root.attrs["options"]),
            diagnostics={_unescaped(name): _get_table(group) for name, group in root["diagnostics"].items()},
            frames=frames and Frames(_get(frames["coordinates"]), _get_table(frames["figures"])),
            input=input,
        )
        layout.has_ids = bool(root.attrs["has_ids"])
        return layout


def read_tables(source: Source) -> dict[str, Columns]:
    """The tables of a file of tables, or the diagnostics of a layout."""
    with _opened(source) as root:
        parent = root if root.attrs["content"] == "tables" else root.get("diagnostics", {})
        return {
            _unescaped(name): _get_table(each) for name, each in parent.items() if not hasattr(each, "shape")
        }


def content(source: Source) -> str:
    """`layout`, `input` or `tables`."""
    with _opened(source) as root:
        return str(root.attrs["content"])


def input_of_run(source: Source) -> str | None:
    """The name of the input, if this is a layout that holds its own."""
    with _opened(source) as root:
        return root["input"].attrs["name"] if root.attrs["content"] == "layout" and "input" in root else None


FORMAT = Format(("hdf5", "h5"), recognises, read, is_binary=True)
