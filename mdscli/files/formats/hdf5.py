"""Read mdscli's own HDF5 files. docs/outputs.md gives the schema."""

import json
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, get_args

import numpy as np

from mdscli.data import (
    Array,
    Columns,
    DistanceTable,
    Document,
    Features,
    Frames,
    Graph,
    Input,
    Items,
    Layout,
    LengthsFrom,
    ListedEdges,
    ModelInput,
    PointTable,
    RectangularTable,
    SourceTables,
)
from mdscli.errors import MdsError
from mdscli.files import metrics
from mdscli.files.formats import Format
from mdscli.files.ids import TEXT
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

Node = Any  # a group or dataset of h5py, which is imported late
SUFFIXES = (".h5", ".hdf5")
SIGNATURE = b"\x89HDF\r\n\x1a\n"
WRITER = "mdscli"
VERSION = 2  # A file states this only if a reader of version 1 would misread it, and not for a new group.
CHUNK_BYTES = 1 << 20
_HEAP = re.compile(rb"GCOL\x01.{3}(.{8})", re.S)  # a global heap's header, with its size
_HEAP_OBJECT = struct.Struct("<H6xQ")  # index and size


def recognises(source: Source) -> bool:
    return source.start.startswith(SIGNATURE) or source.suffix in SUFFIXES


def escaped(name: str) -> str:
    """Return a name that HDF5 takes for one link, whatever a column is called."""
    return "%2E" if name == "." else name.replace("%", "%25").replace("/", "%2F") or "%"


def _unescaped(name: str) -> str:
    return {"%2E": ".", "%": ""}.get(name, name.replace("%2F", "/").replace("%25", "%"))


def _with_sound_heaps(file: BinaryIO) -> BinaryIO:
    """Check the heaps of text attributes: they have no checksum, and a damaged one can hang HDF5."""
    start = file.read(CHUNK_BYTES)
    for heap in _HEAP.finditer(start):
        at = heap.end()
        end = heap.start() + int.from_bytes(heap[1], "little")
        while at + _HEAP_OBJECT.size <= min(end, len(start)):
            index, size = _HEAP_OBJECT.unpack_from(start, at)
            is_free_space = index == 0  # it comes last, and its size counts its own header
            at += size if is_free_space else _HEAP_OBJECT.size + (size + 7) // 8 * 8
            if at > end or (is_free_space and at != end):
                raise ValueError("a heap of text is broken")
    return file


def _is_dataset(item: Node) -> bool:
    return hasattr(item, "shape")


def _size(group: Node) -> int:
    """Return the memory that a group's datasets would take."""
    items: list[Node] = []
    group.visititems(lambda _, item: items.append(item))
    return sum(max(item.dtype.itemsize, 8) * math.prod(item.shape) for item in filter(_is_dataset, items))


@contextmanager
def _opened(source: Source) -> Iterator[Node]:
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


def _get(dataset: Node) -> Array:
    return dataset.asstr()[()].astype(TEXT) if dataset.dtype.kind in "OS" else dataset[()]


def _get_table(group: Node) -> Columns:
    return {_unescaped(name): _get(item) for name, item in group.items() if _is_dataset(item)}


def _get_tables(group: Node) -> dict[str, Columns]:
    return {_unescaped(name): _get_table(item) for name, item in group.items() if not _is_dataset(item)}


def _require(is_sound: object, group: Node) -> None:
    """Kernels and writers trust the shapes and ranges of what is read."""
    if not is_sound:
        raise ValueError(f"the arrays in {group.name} do not fit together")


def _get_attributes(group: Node, rows: int) -> Columns:
    columns = _get_table(group.get("attributes", {}))
    _require(all(column.shape == (rows,) for column in columns.values()), group)
    return columns


def _are_vertices(positions: Array, count: int) -> bool:
    return positions.dtype == np.int32 and bool(((positions >= 0) & (positions < count)).all())


def _get_listed_edges(group: Node, count: int) -> ListedEdges:
    sources, targets = _get(group["sources"]), _get(group["targets"])
    _require(sources.shape == targets.shape == (len(sources),), group)
    _require(_are_vertices(sources, count) and _are_vertices(targets, count), group)
    directed = bool(group.attrs["directed"]) if "directed" in group.attrs else None
    return ListedEdges(sources, targets, directed, _get_attributes(group, len(sources)))


def _get_lengths_from(group: Node) -> LengthsFrom:
    if "lengths_from" not in group.attrs:  # mdscli 0.1.0 recorded it only in these words.
        return "strengths" if group.attrs.get("reading", "").endswith(" as strengths") else "lengths"
    origin = group.attrs["lengths_from"]
    _require(origin in get_args(LengthsFrom), group)
    return origin


def _get_graph(group: Node, ids: Array) -> Graph:
    graph = Graph(ids=ids, edges=_get(group["edges"]), lengths_from=_get_lengths_from(group))
    _require(graph.edges.shape[1:] == (2,) and _are_vertices(graph.edges, len(ids)), group)
    if "lengths" in group:
        graph.lengths = lengths = _get(group["lengths"])
        _require(lengths.shape == (len(graph.edges),) and ((lengths >= 0) & (lengths < np.inf)).all(), group)
    if "listed" in group:
        graph.listed = _get_listed_edges(group["listed"], len(ids))
    if "placement" in group:
        graph.positions = _get(group["placement/positions"])
        _require(graph.positions.shape in [(len(ids), 2), (len(ids), 3)], group)
        if "placement/pinned" in group:
            graph.pinned = _get(group["placement/pinned"])
            _require(graph.pinned.shape == ids.shape and graph.pinned.dtype == bool, group)
    if "document" in group:
        text = _get(group["document/text"]).tobytes()
        columns = tuple(_get(group["document/columns"]).tolist())
        graph.document = Document(group["document"].attrs["format"], text, columns)
    return graph


def _get_features(stored: Node) -> Features:
    if _is_dataset(stored):
        return _get(stored)
    from scipy.sparse import csr_array

    parts = _get(stored["data"]), _get(stored["indices"]), _get(stored["indptr"])
    features = csr_array(parts, tuple(stored.attrs["shape"]), float)
    features.check_format(full_check=True)
    _require(features.has_canonical_format, stored)
    return features


def _get_points(group: Node, ids: Array) -> PointTable:
    table = PointTable(
        ids=ids,
        points=_get_features(group["points"]),
        standardize=metrics.standardizations(group.attrs.get("standardize")),
        metric=metrics.full_name(group.attrs["metric"]),
    )
    _require(table.points.ndim == 2 and table.points.shape[0] == len(ids), group)
    for column, labels in _get_table(group.get("categories", {})).items():
        _require(0 <= int(column) < table.points.shape[1], group)
        table.categories[int(column)] = labels.tolist()
    if "features" in group:
        table.feature_names = _get(group["features/name"]).tolist()
        _require(len(group["features/name"]) == table.points.shape[1], group)
    return table


def _describe(items: Items, group: Node, name: str) -> None:
    items.name = name
    items.reading = group.attrs.get("reading", "")
    items.attributes = _get_attributes(group, len(items))


def _get_input(group: Node, name: str) -> Input:
    ids = _get(group["ids"])
    input: Input
    if group.attrs["kind"] == "graph":
        input = _get_graph(group, ids)
    elif group.attrs["kind"] == "points":
        input = _get_points(group, ids)
    else:
        input = DistanceTable(ids=ids, distances=_get(group["distances"]))
        _require(input.distances.shape == (len(ids), len(ids)), group)
    if "adjustments" in group and not isinstance(input, Graph):
        input.stepacross = bool(group["adjustments"].attrs["stepacross"])
        input.correction = group["adjustments"].attrs.get("correction")
    _describe(input, group, name)
    return input


def _get_model_input(group: Node, name: str) -> ModelInput:
    ids = _get(group["ids"])
    input: ModelInput
    if group.attrs["kind"] == "sources":
        input = SourceTables(
            ids=ids, sources=_get(group["sources"]).tolist(), distances=_get(group["distances"])
        )
        _require(input.distances.shape == (len(input.sources), len(ids), len(ids)), group)
    else:
        input = RectangularTable(ids=ids, dissimilarities=_get(group["dissimilarities"]))
        _require(input.dissimilarities.ndim == 2 and sum(input.dissimilarities.shape) == len(ids), group)
    _describe(input, group, name)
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
            model_input=_get_model_input(root["model_input"], source.name) if "model_input" in root else None,
            weights=_get(root["weights/values"]) if "weights" in root else None,
        )
        layout.has_ids = bool(root.attrs["has_ids"])
        return layout


def read_tables(source: Source) -> dict[str, Columns]:
    """Return the tables of a file of tables, or the diagnostics of a layout."""
    with _opened(source) as root:
        return _get_tables(root if root.attrs["content"] == "tables" else root.get("diagnostics", {}))


def content(source: Source) -> str:
    """Return what the file holds: `layout`, `input` or `tables`."""
    with _opened(source) as root:
        return str(root.attrs["content"])


def input_of_run(source: Source) -> str | None:
    """Return the name of the input, if this is a layout that holds its own."""
    with _opened(source) as root:
        return root["input"].attrs["name"] if root.attrs["content"] == "layout" and "input" in root else None


FORMAT = Format(("hdf5", "h5"), recognises, read, is_binary=True)
