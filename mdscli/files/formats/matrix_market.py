"""Matrix Market, through scipy. Its parser trusts its input, so the text is tidied and checked first."""

import io
import re
from types import SimpleNamespace
from typing import Any

import numpy as np

from mdscli.data import Input
from mdscli.files.formats import Format
from mdscli.files.graphs import from_sparse, reserve_graph
from mdscli.files.ids import quoted
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

_BANNER = re.compile(rb"(?:\s*%+ ?|(?s:.{1,1000}?)%%(?=MatrixMarket +matrix))matrix ?market(.*)", re.I)
_FIELDS = {"pattern": 0, "integer": 1, "real": 1, "double": 1, "unsigned-integer": 1, "complex": 2}
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
_NUMBER = rb"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)"
_FOLLOWERS = {" ": " \n-.eE", "\n": " \n-.eE", "-": ".eE\n", ".": "eE\n", "e": "+-\n", "E": "+-\n", "+": "\n"}
_USUAL_MARKS = {(mark + after).encode() for mark, followers in _FOLLOWERS.items() for after in followers}
_FORTRAN = bytes.maketrans(b"Dd\t", b"ee ")


def recognises(source: Source) -> bool:
    """Without a banner, it takes the suffix and the size line of a square matrix."""
    if _BANNER.match(source.opening):
        return True
    return source.suffix == ".mtx" and bool(
        re.match(rb"(\s|%[^\n]*\n)*+(\d+)[ \t]+\2[ \t]+\d+\s", source.opening)
    )


def _count_words(body: bytes) -> int:
    step, count = 1 << 20, 0
    for start in range(0, len(body), step):
        blank = np.frombuffer(body, np.uint8)[start : start + step + 1] <= 32
        count += int(np.count_nonzero(blank[1:] & ~blank[:-1]))
    return count


def _header(source: Source, text: bytes) -> tuple[list[str], list[int], int]:
    """The banner's words, the sizes, and where the entries start."""
    banner = _BANNER.match(text)
    words = banner[1].decode().lower().split() if banner else []
    line = re.compile(rb"(?m)^[ \t]*([^%#\s].*)").search(text, banner.end() if banner else 0)
    sizes = line[1].split() if line else []
    commented = re.search(
        rb"(?m)^%+ *(\d+)[ \t]+(\d+)[ \t]+(\d+)\s*\Z", text[: line.start() if line else None]
    )
    if line and commented and "array" not in words and not _declares(sizes, text.count(b"\n", line.end())):
        return words, [int(size[:30]) for size in commented.groups()], line.start()
    if not line or len(sizes) != (2 if "array" in words else 3) or not all(size.isdigit() for size in sizes):
        place = text.count(b"\n", 0, line.start()) + 1 if line else None
        raise source.error("expected the Matrix Market size line: rows, columns and entries", place)
    return words, [int(size[:30]) for size in sizes], line.end()


def _declares(cells: list[bytes], lines: int) -> bool:
    return len(cells) == 3 and cells[2].isdigit() and abs(int(cells[2][:30]) - lines) <= 2


def _check_lines(source: Source, body: bytes, before: int, indices: int, values: int) -> None:
    entry = b" +".join([rb"\d+"] * indices + [_NUMBER] * values)
    if fault := re.search(rb"(?mi)^(?! *(?:%s)? *$).+" % entry, body):
        expected = ", ".join(["a row, a column"] * bool(indices) + ["a number"] * values)
        line = before + body.count(b"\n", 0, fault.start()) + 1
        raise source.error(f"expected {expected}, not {quoted(fault[0].decode().strip())}", line)


def _is_plainly_numeric(body: bytes, has_values: bool) -> bool:
    """A quick proof that scipy will not stop short inside a number, as it would in `1,5` or `1.2.3`."""
    marks = body.translate(None, b"0123456789")
    if not marks.translate(None, b" \n"):
        return True
    pairs = np.zeros(1 << 16, bool)
    for start in 0, 1:
        pairs[np.frombuffer(marks, "<u2", (len(marks) - start) // 2, start)] = True
    usual = all(int(pair).to_bytes(2, "little") in _USUAL_MARKS for pair in np.flatnonzero(pairs))
    return has_values and usual and not re.search(rb"-(?<=[\d.]-)", body)


def _count_values(words: list[str], body: bytes, indices: int) -> int:
    """The values in an entry. A banner may lack its field, or call a file of weights a pattern."""
    declared = next((_FIELDS[word] for word in words if word in _FIELDS), 0)
    first = re.search(rb"\S.*", body)
    return declared or int(not indices or bool(first and len(first[0].split()) == 3))


def _parse(source: Source, body: bytes, before: int, sizes: list[int], values: int, symmetry: str) -> Any:
    """The entries as scipy reads them. `before` counts the lines above `body`."""
    from scipy.io import mmread

    indices, (rows, columns) = 2 * (len(sizes) == 3), sizes[:2]
    triangle = rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    entries = sizes[2] if indices else rows * columns if symmetry == "general" else triangle
    count = _count_words(body)
    if count != entries * (indices + values) or not _is_plainly_numeric(body, values > 0):
        _check_lines(source, body, before, indices, values)
        body = body.replace(b" +", b" ").replace(b"\n+", b"\n")
    if (found := count // (indices + values)) != entries:
        fault = "it is cut short" if found < entries else "it is too long"
        raise source.error(f"{fault}: it declares {entries:,} entries and has {found:,}")
    reserve_graph(source.name, max(rows, columns), entries)
    field = ("pattern", "real", "complex")[values]
    form = f"coordinate {field} general" if indices else f"array {field} {symmetry}"  # one triangle is enough
    header = f"%%MatrixMarket matrix {form}\n{' '.join(map(str, sizes))}\n".encode()
    try:
        return mmread(io.BytesIO(header + body), spmatrix=False)
    except (ValueError, OverflowError) as error:
        _check_lines(source, body, before, indices, values)
        if not (line := re.match(r"Line (\d+): (.*)", str(error))):
            raise source.error(str(error)) from None
        cause = f"{line[2].rstrip('.').lower()} (the size is {rows:,} by {columns:,})"
        raise source.error(cause, int(line[1]) - 2 + before) from None


def read(source: Source, options: ReadOptions) -> Input | Matrix:
    text = with_line_feeds(source.text(growth=6))
    words, sizes, start = _header(source, text)
    if unknown := set(words) - {"matrix", "coordinate", "array", *_FIELDS, *_SYMMETRIES}:
        raise source.error(f"the Matrix Market banner has the unknown word {quoted(min(unknown))}")
    before, body = text.count(b"\n", 0, start), text[start:].translate(_FORTRAN) + b"\n"
    del text
    if b"%" in body or b"#" in body:
        body = re.sub(rb"(?m)^ *[%#].*", b"", body)
    dense, (rows, columns) = len(sizes) == 2, sizes[:2]
    symmetry = next((word for word in words if word in _SYMMETRIES), "general")
    if not rows or not columns or (symmetry != "general" and rows != columns):
        raise source.error(f"a {symmetry} matrix cannot have {rows:,} rows and {columns:,} columns")
    values = _count_values(words, body, 2 * (not dense))
    matrix = _parse(source, body, before, sizes, values, symmetry)
    del body
    as_table = options.input_format in ("points", "layout", "distances") or options.similarities
    if dense and values == 1 and (as_table or rows != columns or not matrix.diagonal().any()):
        return Matrix(matrix, name=source.name)
    if options.input_format == "points" and values < 2:
        source.reserve(8 * rows * columns)
        return Matrix(matrix.toarray(), name=source.name)
    coords = np.nonzero(matrix) if dense else matrix.coords
    data = matrix[coords] if dense else matrix.data if values else None
    is_real = not {"integer", "unsigned-integer", "pattern", "skew-symmetric"}.intersection(words)
    stored = SimpleNamespace(shape=matrix.shape, coords=coords, data=data)
    return from_sparse(stored, options, source.name, "Matrix Market", first_id=1, is_real=is_real)


FORMAT = Format(("mtx", "matrix-market"), recognises, read)
