"""What node-link JSON and Cytoscape JSON share: parsing within limits, finding ends, and writing."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from mdscli.errors import quoted
from mdscli.files.source import Source

MAX_DEPTH = 100  # of brackets in brackets; the parser recurses
TREE_GROWTH = 20  # bytes of memory for a byte of text
Object = dict[str, Any]
_STRING = rb'(?s)"(?:[^"\\]++|\\.)*+"?'
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_LONE_SURROGATE = "[\ud800-\udfff]"


def _depth(text: bytes) -> int:
    brackets = np.frombuffer(re.sub(_STRING, b"", text).translate(None, _NOT_BRACKETS), np.uint8)
    return int(np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0))


def parse(source: Source) -> tuple[bytes, Any]:
    """Return the file's text and its value."""
    text = source.text(growth=TREE_GROWTH)
    if _depth(text) > MAX_DEPTH:
        raise source.error(f"its JSON is nested deeper than the limit of {MAX_DEPTH}")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise source.error(f"not valid JSON: {error.msg} (column {error.colno})", error.lineno) from None
    except ValueError as error:  # an integer of thousands of digits
        raise source.error(f"not valid JSON: {str(error).partition(':')[0]}") from None
    if re.search(rb"\\u[dD]", text) and re.search(_LONE_SURROGATE, json.dumps(value, ensure_ascii=False)):
        raise source.error("not valid JSON: a text holds half of a \\u pair")
    return text, value


def objects(value: object, what: str) -> list[Object]:
    """Return a list of objects, or raise a ValueError that names it."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ValueError(f"its {what} are not a list of objects")
    return value


def label(value: object) -> str:
    """Return an id as text. networkx writes a tuple as a list."""
    return str(tuple(value) if isinstance(value, list) else value)


def positions_of_ends(ends: Sequence[object], labels: Sequence[str]) -> list[int]:
    """Return the position in `labels` of each end of an edge."""
    position = {name: at for at, name in enumerate(labels)}
    try:
        return [position[label(end)] for end in ends]
    except KeyError as error:
        if None in ends:
            raise ValueError("an edge lacks its source or its target") from None
        raise ValueError(f"an edge ends at {quoted(error.args[0])}, which is not among its nodes") from None


def without(record: Object, *names: str) -> Object:
    """Return a copy of a record that lacks these names."""
    return {name: value for name, value in record.items() if name not in names}


def _finite(value: Any) -> Any:
    """Put null in place of the numbers that JSON has no way to write."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)


def _encoded(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:  # Few values need mending, and a search of them all takes longer than the writing.
        return _ENCODER.encode(_finite(value))


def _pieces(value: Any) -> Iterator[str]:
    """Yield JSON with a line for each vertex and edge."""
    if isinstance(value, dict):
        yield "{"
        for at, (name, item) in enumerate(value.items()):
            yield f"{',' if at else ''}\n{_encoded(name)}: "
            yield from _pieces(item)
        yield "}"
    elif isinstance(value, list) and value:
        yield "[\n" + ",\n".join(map(_encoded, value)) + "\n]"
    else:
        yield _encoded(value)


def write(document: Object, file: BinaryIO) -> None:
    """Write a graph's JSON as UTF-8."""
    for piece in _pieces(document):
        file.write(piece.encode())
    file.write(b"\n")
