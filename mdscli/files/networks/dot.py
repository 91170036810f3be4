"""Graphviz's DOT: read by Graphviz itself, and written with positions for `neato -n2`."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import BinaryIO

import numpy as np

from mdscli.data import Array, Columns, Input, Layout, pair_keys
from mdscli.files.column_names import renamed
from mdscli.files.formats.networks import DOT_GRAPH
from mdscli.files.graph_records import AttributedGraph, as_column, as_positions, from_attributed
from mdscli.files.networks import graphviz
from mdscli.files.networks.graphviz import (
    LAYOUT_RESULTS,
    PROSE,
    AGraph,
    Handle,
    Handles,
    is_true,
    leading_number,
    unescaped,
)
from mdscli.files.networks.placed_graphs import POINTS_PER_INCH, PlacedGraph, plain_values
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

MAX_LABELLED = 300  # vertices: more are drawn as dots
OUR_STYLE = "styled by mdscli"  # the comment on a graph whose default attributes are not the user's
FONT_SIZE = 11  # in points
SIZE_ATTRIBUTES = (
    "shape",
    "width",
    "height",
    "fixedsize",
    "margin",
    "fontname",
    "fontsize",
    "image",
    "peripheries",
)
BATCH_LINES = 50_000  # formatted in one call
KEYWORDS = ("node", "edge", "graph", "digraph", "subgraph", "strict")
_SPECIAL = r"[&\\]|^%"  # Graphviz would not show such a name as it is
_NEXT_GRAPH = rb"(?si)\};?" + DOT_GRAPH
_NUMBER = r"-?(?:(0|[1-9]\d{0,14})|(?:0|[1-9]\d*)?\.\d+(?:e[-+]\d\d)?|[1-9]e[-+]\d\d)"


def _column(texts: list[str]) -> Array:
    """DOT has only text. A column is of numbers where all its values are plainly written ones."""
    numbers: list[float | None] = []
    for text in texts:
        found = re.fullmatch(_NUMBER, text)
        if text and not found:
            return as_column(list(map(unescaped, texts)))
        numbers.append(None if not found else int(text) if found[1] else float(text))
    return as_column(numbers)


def _shown(label: str, name: str) -> str:
    """Return a label as Graphviz shows it, on one line."""
    meanings = {"N": name, "n": " ", "l": " ", "r": " "}
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), graphviz.unshielded(label))
    return re.sub(r"\\(.)", lambda escape: meanings.get(escape[1], escape[1]), text)


def _texts(
    graph: AGraph, handles: Handles, defaults: Mapping[str, str], items: list[Handle]
) -> dict[str, list[str]]:
    """Return the values of each attribute that some of these vertices or edges have."""
    style = dict(defaults) if graph.graph_attr.get("comment") == OUR_STYLE else {}
    texts = {
        key: ["" if value == style.get(key) else value for value in handles.values(items, key)]
        for key in defaults
        if key not in (*LAYOUT_RESULTS, "pin")
    }
    return {key: values for key, values in texts.items() if any(values)}


def _vertex_attributes(graph: AGraph, handles: Handles, names: list[str], file_name: str) -> Columns:
    texts = _texts(graph, handles, graph.node_attr, handles.nodes)
    columns = {unescaped(key): _column(values) for key, values in texts.items()}
    if columns.pop("label", None) is not None:
        labels = [_shown(label or "\\N", name) for label, name in zip(texts["label"], names, strict=True)]
        if labels != names:
            columns["label"] = as_column(labels)
    clusters = graphviz.clusters(graph, file_name)
    innermost = {
        str(node): unescaped(cluster.name or "") for cluster in clusters for node in cluster.nodes_iter()
    }
    if innermost:
        columns.setdefault("cluster", as_column([innermost.get(name, "") for name in handles.names]))
    return columns


def _edge_columns(graph: AGraph, handles: Handles) -> Columns:
    texts = _texts(graph, handles, graph.edge_attr, handles.edges)
    columns = {unescaped(key): _column(values) for key, values in texts.items()}
    for key in columns.keys() & {"len", "weight"}:  # Graphviz takes 1 for an edge that has none
        columns[key] = np.array([leading_number(text, np.nan) if text else 1.0 for text in texts[key]])
    return columns


def _positions(graph: AGraph, handles: Handles) -> tuple[Array | None, Array | None]:
    """Return the positions in units of `len`, and which of them are pinned."""
    if "pos" not in graph.node_attr:
        return None, None
    texts = [text.strip() for text in handles.values(handles.nodes, "pos")]
    positions = as_positions([text.strip("![]()").split(",") for text in texts])
    if positions is None:
        return None, None
    # A user writes inches. Graphviz writes points, and then gives the graph a bounding box.
    scale = leading_number(graph.graph_attr.get("inputscale"), -1)
    if scale <= 0:
        scale = POINTS_PER_INCH if scale == 0 or graph.graph_attr.get("bb") else 1
    pinned = np.array([text.endswith("!") for text in texts])
    pinned |= list(map(is_true, handles.values(handles.nodes, "pin")))
    pinned &= ~np.isnan(positions[:, 0])
    return positions / scale, pinned if pinned.any() else None


def read(source: Source, options: ReadOptions) -> Input:
    text = source.text(growth=40)
    if re.search(_NEXT_GRAPH, text) and re.search(_NEXT_GRAPH, re.sub(PROSE, b" ", text, flags=re.S)):
        raise source.error("it holds several DOT graphs; give each its own file")
    graph = graphviz.parse(text, source.name)
    handles = Handles(graph)
    names = list(map(graphviz.name_of, handles.names))
    positions, pinned = _positions(graph, handles)
    found = AttributedGraph(
        labels=names,
        ends=handles.ends,
        directed=graph.directed,
        vertices=_vertex_attributes(graph, handles, names, source.name),
        edges=_edge_columns(graph, handles),
        positions=positions,
        pinned=pinned,
    )
    return from_attributed(found, options, source.name, "DOT graph", document=("dot", text))


def _quoted(text: object) -> str:
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _settings(columns: Columns, count: int) -> Array:
    """Return each row's attributes as text, each in the form `, name="value"`."""
    settings = np.full(count, "", object)
    for name, column in columns.items():
        values = plain_values(column)
        values = [str(value).lower() if isinstance(value, bool) else value for value in values]
        if name == "label":
            values = [value.replace("&", "&amp;") if isinstance(value, str) else value for value in values]
        is_plain = re.fullmatch("[a-z_]+", name) and name not in KEYWORDS
        start = f", {name if is_plain else _quoted(name)}="
        settings += np.array(["" if value is None else start + _quoted(value) for value in values], object)
    return settings


def _write_lines(file: BinaryIO, template: str, columns: Sequence[Array]) -> None:
    for start in range(0, len(columns[0]), BATCH_LINES):
        cells = np.array([column[start : start + BATCH_LINES] for column in columns], object)
        file.write((template * cells.shape[1] % tuple(cells.T.ravel())).encode())


def _edge_attributes(placed: PlacedGraph) -> Columns:
    """Return the edges' attributes, with the lengths that were fitted as `len`."""
    graph, edges = placed.graph, placed.edges
    if graph.lengths is None or "len" in edges.attributes:
        return renamed(edges.attributes, [*LAYOUT_RESULTS, "key"])
    rows = np.searchsorted(pair_keys(*graph.edges.T), pair_keys(edges.sources, edges.targets))
    lengths = np.where(edges.sources == edges.targets, np.nan, graph.lengths.take(rows, mode="clip"))
    return {"len": lengths} | renamed(edges.attributes, [*LAYOUT_RESULTS, "key"])


def _look(placed: PlacedGraph) -> tuple[str, float]:
    """Return a style of vertex that suits the graph's size, and the points in a unit of length."""
    count = len(placed.graph)
    font = f"fontname=Helvetica, fontsize={FONT_SIZE}, style=filled, fillcolor=white"
    if placed.inch:
        return f"shape=plain, {font}", placed.pixels_per_unit()
    if count <= MAX_LABELLED:
        shape = "plain" if placed.radii is None else "circle, fixedsize=true"
        style = f"shape={shape}, {font}"
        room = 35 + 15 * min(sum(map(len, placed.labels)) / count, 12)  # for a label, in points
        side = room * np.sqrt(count)
    else:
        style = f'shape=point, width={max(1.5 / np.sqrt(count), 0.01):.3f}, color="#0072b2"'
        side = 1000
    return style, float(f"{side / (np.ptp(placed.plane, axis=0).max() or 1):.3g}")


def _vertex_settings(placed: PlacedGraph, scale: float) -> Columns:
    """Return the attributes to write. Where vertices were kept apart, none may change their sizes."""
    reserved = [*LAYOUT_RESULTS, "pin"]
    if placed.inch or placed.radii is not None:
        reserved += SIZE_ATTRIBUTES
    columns = {"label": as_column([label if re.search(_SPECIAL, label) else "" for label in placed.labels])}
    if placed.radii is not None:
        columns["width"] = columns["height"] = 2 * placed.radii * scale / POINTS_PER_INCH
    return columns | placed.columns_to_add("dot", reserved)


def _write_new(placed: PlacedGraph, file: BinaryIO) -> None:
    """Write a graph that had no DOT file."""
    labels = placed.labels
    count = len(labels)
    style, scale = _look(placed)
    kind, link = ("digraph", "->") if placed.directed else ("graph", "--")
    pen = np.clip(40 / np.sqrt(count), 0.1, 1)
    file.write(
        f'{kind} {{\n  comment="{OUR_STYLE}"\n  inputscale="{scale:.12g}"\n'
        f"  outputorder=edgesfirst\n  pad=0.2\n  node [{style}]\n"
        f"  edge [color=gray65, penwidth={pen:.2f}, arrowsize={0.6 * pen:.2f}]\n".encode()
    )
    names = np.array(list(map(_quoted, labels)), object)
    settings = _settings(_vertex_settings(placed, scale), count)
    _write_lines(file, '  %s [pos="%.9g,%.9g"%s]\n', [names, *(placed.plane * scale).T, settings])
    ends = [names[placed.edges.sources], names[placed.edges.targets]]
    if attributes := _edge_attributes(placed):
        lists = np.array([text[2:] for text in _settings(attributes, len(placed.edges))], object)
        _write_lines(file, f"  %s {link} %s [%s]\n", [*ends, lists])
    else:
        _write_lines(file, f"  %s {link} %s\n", ends)
    file.write(b"}\n")


def write_layout(layout: Layout, file: BinaryIO) -> None:
    placed = PlacedGraph(layout)
    if text := placed.own_text("dot"):
        file.write(graphviz.with_positions(text, placed))
    else:
        _write_new(placed, file)
