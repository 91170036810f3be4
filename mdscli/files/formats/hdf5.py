"""mdscli's own HDF5 files. docs/formats.md gives the schema."""

import io
import json
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

import mdscli
from mdscli.data import Array, Columns, DistanceTable, Frames, Graph, Input, Layout, PointTable, Summary
from mdscli.errors import MdsError
from mdscli.files.ids import TEXT
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.source import Source
from mdscli.files.spelling import for_json
from mdscli.options.reading import ReadOptions

NAMES = ("hdf5", "h5")
SUFFIXES = (".h5", ".hdf5")
SIGNATURE = b"\x89HDF\r\n\x1a\n"
FORMAT, VERSION = "mdscli", 1
INPUTS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "graph": (Graph, ("edges", "lengths")),
    "distances": (DistanceTable, ("distances",)),
    "points": (PointTable, ("points",)),
}
CHUNK_BYTES = 1 << 20


def recognises(source: Source) -> bool:
    return source.start.startswith(SIGNATURE) or source.suffix in SUFFIXES


@contextmanager
def _created(file: BinaryIO, content: str, attributes: Summary) -> Iterator[Any]:
    import h5py

    # HDF5 crashes when a write fails, and its locks fail on some network file systems: so, build in memory.
    store = io.BytesIO()
    with h5py.File(store, "w", libver=("v110", "v110"), track_order=True) as root:
        own = {
            "format": FORMAT,
            "format_version": VERSION,
            "program_version": mdscli.__version__,
            "content": content,
        }
        for name, value in for_json({**own, **attributes, **own}).items():
            if value is not None:
                nested = isinstance(value, dict | list) or (isinstance(value, int) and abs(value) >= 2**63)
                root.attrs[name] = json.dumps(value) if nested else _storable(value)
        yield root
    file.write(store.getbuffer())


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


def _put(group: Any, name: str, values: Any) -> None:
    values = np.asarray(values)
    if values.dtype.kind == "O" and not any(isinstance(each, str) for each in values.flat):
        values = np.array([np.nan if each is None else each for each in values.tolist()])
    if values.dtype.kind in "OTU":
        values = _encoded(values)
    if values.ndim and values.size and values.dtype.kind != "O":
        rows = min(len(values), max(CHUNK_BYTES // values[:1].nbytes, 1))
        group.create_dataset(name, data=values, chunks=(rows, *values.shape[1:]), fletcher32=True)
    else:
        group.create_dataset(name, data=values)


def _escaped(name: str) -> str:
    return "%2E" if name == "." else name.replace("%", "%25").replace("/", "%2F") or "%"


def _unescaped(name: str) -> str:
    return {"%2E": ".", "%": ""}.get(name, name.replace("%2F", "/").replace("%25", "%"))


def _put_table(parent: Any, name: str, columns: Columns) -> Any:
    group = parent.create_group(_escaped(name), track_order=True)
    for column, values in columns.items():
        _put(group, _escaped(column), values)
    return group


def _put_input(root: Any, input: Input) -> None:
    kind = next(kind for kind, (form, _) in INPUTS.items() if isinstance(input, form))
    group = _put_table(root, "input", {})
    group.attrs.update(kind=kind, name=_storable(input.name), reading=_storable(input.reading))
    if isinstance(input, PointTable):
        group.attrs["metric"] = input.metric
    for name in "ids", *INPUTS[kind][1]:
        if getattr(input, name) is not None:
            _put(group, name, getattr(input, name))


def write_input(input: Input, file: BinaryIO) -> None:
    with _created(file, "input", {}) as root:
        _put_input(root, input)


def write_layout(layout: Layout, file: BinaryIO) -> None:
    seed = {"seed": layout.options.get("seed")}
    whole = {"options": layout.options, "summary": layout.summary, "has_ids": layout.has_ids}
    with _created(file, "layout", {**seed, **layout.summary, **whole}) as root:
        if layout.input is not None:
            _put_input(root, layout.input)
        if layout.input is not None and layout.input.ids is layout.ids:
            root["ids"] = root["input/ids"]
        else:
            _put(root, "ids", layout.ids)
        _put(root, "coordinates", layout.coordinates)
        _put_table(root, "attributes", layout.attributes)
        diagnostics = _put_table(root, "diagnostics", {})
        for name, columns in layout.diagnostics.items():
            _put_table(diagnostics, name, columns)
        if layout.frames is not None:
            _put_table(
                _put_table(root, "frames", {"coordinates": layout.frames.coordinates}),
                "figures",
                layout.frames.figures,
            )


def write_tables(
    tables: dict[str, Columns], attributes: Summary, arrays: dict[str, Array], file: BinaryIO
) -> None:
    with _created(file, "tables", attributes) as root:
        for name, columns in tables.items():
            _put_table(root, name, columns)
        for name, values in arrays.items():
            _put(root, name, values)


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
            if root.attrs.get("format") != FORMAT:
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
