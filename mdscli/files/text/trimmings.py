"""Edits that turn the lines of some tools' exports into plain rows."""

import re
from collections.abc import Callable
from functools import partial

Edit = Callable[[bytes], bytes]
_DICTIONARY = re.compile(rb"""([ ,;\t])\{((?:['"][^\r\n]*)?)\}[ \t]*(?=[\r\n]|\Z)""")
_ENTRY = re.compile(rb"""['"]([\w ]{1,40})['"]: ?(?:np\.\w+\()?([-+.\de]+|inf|nan)\b""")


def dictionary_keys(head: bytes) -> list[bytes] | None:
    """networkx ends each line with a dictionary. These are its keys with numbers, if there is one."""
    if b"{" not in head or not _DICTIONARY.search(head) or re.search(rb'(?m)^"|\}"', head):
        return None
    return list(dict.fromkeys(key for key, _ in _ENTRY.findall(head)))[:20]


def dictionaries_as_cells(keys: list[bytes]) -> Edit:
    def as_cells(found: re.Match[bytes]) -> bytes:
        values = dict(_ENTRY.findall(found[2]))
        return b"".join(found[1] + values.get(key, b"NA") for key in keys)

    return partial(_DICTIONARY.sub, as_cells) if keys else partial(_DICTIONARY.sub, b"")


def margins(head: bytes, delimiter: str) -> list[Edit]:
    """Drop the semicolon that ends every line, and the empty columns to the left of a table."""
    mark = delimiter.encode()
    lines = [line for line in head.splitlines()[:200] if line.strip(mark + b" \t")[:1] not in b"#%"]
    patterns = []
    if delimiter != ";" and all(line.rstrip().endswith(b";") for line in lines[len(lines) > 1 :]):
        patterns.append(rb";[ \t]*(?=[\r\n]|\Z)")
    indents = [len(line) - len(line.lstrip(mark)) for line in lines if mark in line.strip(mark)]
    if delimiter != " " and len(indents) > 1 and (least := min(indents)) and indents[-1] == least:
        patterns.append(rb"(?<![^\r\n])%s{%d}" % (re.escape(mark), least))
    return [partial(re.compile(pattern).sub, b"") for pattern in patterns]
