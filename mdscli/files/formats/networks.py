"""Recognise graph files. Their readers and writers are in files/networks/, and are imported when needed."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import BinaryIO

from mdscli.data import Input, Layout
from mdscli.files.formats import Format
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

DOT_STRING = rb'"(?:[^"\\]|\\.)*+"'
DOT_COMMENT = rb"/\*.*?\*/|(?://|#)[^\n]*\n"
DOT_GRAPH = rb"(?:\s|%b)*+(?:strict\s+)?(?:di)?graph\b\s*(?:%b|[^\s{,;\[]+)?\s*\{" % (DOT_COMMENT, DOT_STRING)
XML_PROLOG = rb"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
XML_DOCTYPE = rb"""<!DOCTYPE(?:[^\[>"']|"[^"]*"|'[^']*')*+"""


def _opens(source: Source, sign: bytes, pattern: bytes) -> bool:
    """Tell whether the file starts with the pattern. Only one that holds `sign` is worth compiling it for."""
    return sign in source.opening and bool(re.match(pattern, with_line_feeds(source.opening), re.S))


def _is_dot(source: Source) -> bool:
    return _opens(source, b"{", rb"(?i)" + DOT_GRAPH + rb"(?!['}]\S*:)")  # not an edge with a dictionary


def _has_root(source: Source, tag: bytes) -> bool:
    doctype = rb"(?:" + XML_DOCTYPE + rb"(?:\[.*?\]\s*)?>" + XML_PROLOG + rb")?+"
    return _opens(source, tag, XML_PROLOG + doctype + rb"<(?:\w+:)?" + tag + rb"\b")


def _has_key(source: Source, names: bytes) -> bool:
    """Tell whether the file is a JSON object that soon has a list or an object under one of these names."""
    return _opens(source, b"{", rb'\s*\{\s*(?=").*?"(?:' + names + rb')"\s*:\s*[\[{]')


def _is_cytoscape(source: Source) -> bool:
    bare_list = rb'\s*\[\s*\{\s*"(data"\s*:\s*\{|group"\s*:\s*"(nodes|edges)")'
    return _has_key(source, b"elements") or _opens(source, b"{", bare_list)


def _is_gml(source: Source) -> bool:
    return _opens(source, b"[", rb'(\s*(#[^\n]*\n|(Creator|Version|comment)\s+("[^"]*"|\S+)))*+\s*graph\s*\[')


def _is_pajek(source: Source) -> bool:
    return _opens(source, b"*", rb"(?i)(\s*([%#]|\*network|\*description)[^\n]*+)*+\s*\*vertices\s")


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Python would search a growing document for cycles again and again, which doubles the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _format(
    module: str, names: tuple[str, ...], has_content: Callable[[Source], bool], suffixes: tuple[str, ...] = ()
) -> Format:
    """Describe a format. One with `suffixes` is also written."""
    path = f"mdscli.files.networks.{module}"

    def recognises(source: Source) -> bool:
        goes_by_suffix = source.suffix in suffixes and source.suffix != ".json"  # JSON holds much else
        return goes_by_suffix or has_content(source)

    @_without_collecting()
    def read(source: Source, options: ReadOptions) -> Input:
        return import_module(path).read(source, options)

    @_without_collecting()
    def write_layout(layout: Layout, file: BinaryIO) -> None:
        import_module(path).write_layout(layout, file)

    return Format(
        names, recognises, read, has_columns=True, output_suffixes=suffixes, write_layout=write_layout
    )


FORMATS = [
    _format("dot", ("dot", "gv"), _is_dot, (".dot", ".gv")),
    _format("graphml", ("graphml",), lambda source: _has_root(source, b"graphml"), (".graphml",)),
    _format("gexf", ("gexf",), lambda source: _has_root(source, b"gexf"), (".gexf",)),
    _format(
        "cytoscape", ("cyjs", "cytoscape"), _is_cytoscape, (".cyjs",)
    ),  # before node-link, which it resembles
    _format(
        "node_link", ("json", "node-link"), lambda source: _has_key(source, b"nodes|links|edges"), (".json",)
    ),
    _format("gml", ("gml",), _is_gml),
    _format("pajek", ("pajek",), _is_pajek),
]
