"""Find what separates a file's cells, and what must be trimmed from its lines.

`csv.Sniffer` is not used, since decimal commas and titles mislead it.
"""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from mdscli.errors import DataError, UsageError
from mdscli.files.delimited.rows import parse
from mdscli.files.delimited.spec import Dialect, Edit
from mdscli.files.source import Source
from mdscli.files.spelling import is_number
from mdscli.options.reading import ReadOptions

Cells = list[list[str]]
JUDGED_ROWS = 100
JUDGED_COLUMNS = 40
MAX_KEYS = 20  # of the dictionaries that end the lines
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMAL_MARKS = {"point": ".", "comma": ",", None: ""}
_DICTIONARY = rb"""([ ,;\t])\{((?:['"][^\r\n]*)?)\}[ \t]*(?=[\r\n]|\Z)"""
_ENTRY = (
    rb"""['"]([\w ]{1,40})['"]: ?(?:np\.\w+\()?"""  # the key, and any type that numpy puts around a number
    rb"""(?:([-+.\de]+|inf|nan|True|False)\b|'([^'"\\]*)'|"([^"\\]*)")"""  # a bare value, or a quoted one
)
_TWO_TUPLES = rb"""(?<![^\r\n])(\([^()"\r\n]*\))([ ,;\t])(\([^()"\r\n]*\))"""


def find_dialect(source: Source, options: ReadOptions) -> Dialect:
    """Return the dialect of a file, but for what depends on its header."""
    dialect = Dialect(
        delimiter=" ",
        edits=_networkx_edits(source.head),
        decimal=_DECIMAL_MARKS[options.decimal],
        has_comments=options.comments is not False,
    )
    head = dialect.edited(source.head)
    delimiter = _named_delimiter(options.delimiter) if options.delimiter else _best_delimiter(source, head)
    return replace(dialect, delimiter=delimiter, edits=dialect.edits + _margin_edits(head, delimiter))


def dictionary_keys(head: bytes) -> list[bytes] | None:
    """Return the keys of the dictionaries with which networkx ends its lines, or None if there are none."""
    if b"{" not in head or not re.search(_DICTIONARY, head) or re.search(rb'(?m)^"|\}"', head):
        return None
    return list(dict.fromkeys(entry[0] for entry in re.findall(_ENTRY, head)))[:MAX_KEYS]


def _networkx_edits(head: bytes) -> tuple[Edit, ...]:
    """Turn a line's dictionary into cells, and quote the vertices that are tuples."""
    edits: list[Edit] = []
    if (keys := dictionary_keys(head)) is not None:
        edits.append(partial(re.compile(_DICTIONARY).sub, partial(_dictionary_as_cells, keys)))
    if b"(" in head and re.search(_TWO_TUPLES, head):
        edits.append(partial(re.compile(_TWO_TUPLES).sub, rb'"\1"\2"\3"'))
    return tuple(edits)


def _dictionary_as_cells(keys: list[bytes], found: re.Match[bytes]) -> bytes:
    cells = {key: bare or b'"%s"' % (text + other) for key, bare, text, other in re.findall(_ENTRY, found[2])}
    return b"".join(found[1] + cells.get(key, b'""') for key in keys)


def _margin_edits(head: bytes, delimiter: str) -> tuple[Edit, ...]:
    """Drop a semicolon that ends every line, and the empty columns to the left of a table."""
    mark = delimiter.encode()
    lines = [line for line in head.splitlines()[:JUDGED_ROWS] if line.strip(mark + b" \t")[:1] not in b"#%"]
    patterns = []
    if delimiter != ";" and lines and all(line.rstrip().endswith(b";") for line in lines[1:] or lines):
        patterns.append(rb";[ \t]*(?=[\r\n]|\Z)")
    indents = [len(line) - len(line.lstrip(mark)) for line in lines if mark in line.strip(mark)]
    if delimiter != " " and len(indents) > 1 and 0 < min(indents) == indents[-1]:
        patterns.append(rb"(?<![^\r\n])%s{%d}" % (re.escape(mark), indents[-1]))
    return tuple(partial(re.compile(pattern).sub, b"") for pattern in patterns)


def _named_delimiter(name: str) -> str:
    delimiter = _NAMED_DELIMITERS.get(name.lower(), name)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise UsageError(f"--delimiter must be one character, tab or space, not {name!r}")
    return delimiter


def _best_delimiter(source: Source, head: bytes) -> str:
    """Of the delimiters that cut most rows, return the one that leaves the most numbers."""
    if declared := re.match(rb'"?sep=([,;|\t])', head):  # as Excel understands it
        return declared[1].decode()
    samples = {delimiter: _cut(source, head, delimiter) for delimiter in "\t;,|"}
    fitting = [
        delimiter for delimiter, rows in samples.items() if 2 * len(_soundly_cut(rows)) >= len(rows) > 0
    ]
    if not fitting:
        has_spaces = b" " in head
        return " " if has_spaces else next((delimiter for delimiter in samples if samples[delimiter]), " ")
    best = max(fitting, key=lambda delimiter: _merit(samples[delimiter]))
    later = _cut(source, head, " ")[-len(samples[best]) // 2 :]  # clear of any title
    if later and best == "," and _commas_are_decimal(later):
        return " "
    if later and best == "\t" and _tabs_are_padding(samples[best], later):
        return " "
    return best


def _cut(source: Source, head: bytes, delimiter: str) -> Cells:
    """Return the first rows as this delimiter would cut them. Comments count only if there is little else."""
    if delimiter.encode() not in head:
        return []
    rows: Cells = []
    for is_data in None, lambda line: True:
        with suppress(DataError):  # the rows so far speak for it, and reading reports the fault
            for row in islice(parse(source, head, delimiter, is_data=is_data), JUDGED_ROWS):
                rows.append(row.cells[:JUDGED_COLUMNS])
        if rows:
            break
    return rows


def _soundly_cut(rows: Cells) -> Cells:
    """Return the rows that have several cells. A cell with a lone quote shows a cut in the wrong place."""
    return [row for row in rows if len(row) > 1 and sum(cell.count('"') % 2 for cell in row) < 2]


def _merit(rows: Cells) -> tuple[int, int]:
    cut = _soundly_cut(rows)
    without_quotes = [row for row in cut if not any(cell.count('"') % 2 for cell in row)]
    return sum(is_number(cell) for row in without_quotes for cell in row), len(cut)


def _commas_are_decimal(spaced: Cells) -> bool:
    with_commas = [cell for row in spaced for cell in row if "," in cell]
    return (
        len(spaced[-1]) > 1
        and not any(len(row) == 1 and "," in row[0] for row in spaced)
        and all(is_number(cell) and cell == cell.strip(",") for cell in with_commas)
    )


def _tabs_are_padding(tabbed: Cells, spaced: Cells) -> bool:
    """Tell whether tabs and spaces are mixed, or tabs are repeated to align the columns."""
    if len(set(map(len, spaced))) > 1:
        return False
    width = len(spaced[0])
    body = tabbed[1:]
    widths = set(map(len, body))
    is_uneven = len(widths) > 1 and width == max(widths) and all(map(all, body))
    is_aligned = width <= 3 and any(row[0] and "" in row[:2] for row in body)
    is_numeric = all(is_number(cell) for row in spaced for cell in row)
    return is_uneven or is_aligned or (is_numeric and width > len(tabbed[len(tabbed) // 2]))
