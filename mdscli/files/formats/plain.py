"""The positions in Graphviz's `-Tplain` and `-Tplain-ext` output."""

import re

import numpy as np

from mdscli.data import Layout
from mdscli.files.formats import Format
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions

_NUMBER = r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)"
_OPENING = rf"graph( +{_NUMBER}){{3}}\s+(node|stop)\b"
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NODE = rf"(?ms)^node +({_QUOTED}|<.*?>|\S+) +(\S+) +(\S+)(?:{_QUOTED}|[^\n])*"


def recognises(source: Source) -> bool:
    return source.opening.startswith(b"graph ") and bool(re.match(_OPENING.encode(), source.opening))


def _unquoted(name: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", name[1:-1]) if name[0] in '"<' else name


def read(source: Source, options: ReadOptions) -> Layout:
    text = re.sub(r"\\\r?\n", "", source.text().decode())
    if text.split()[-1:] != ["stop"]:
        raise source.error("it is cut short: Graphviz ends its output with the line `stop`")
    nodes = re.findall(_NODE, text)
    try:
        points = np.array([(float(x), float(y)) for _, x, y in nodes])
    except ValueError as error:
        raise source.error(f"a node has no position ({error})") from None
    if not nodes:
        raise source.error("it has no nodes")
    return to_layout(Matrix(points, as_ids(_unquoted(name) for name, _, _ in nodes), name=source.name))


FORMAT = Format(("plain",), recognises, read)
