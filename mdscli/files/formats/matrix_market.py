"""Matrix Market, through scipy. Its parser trusts its input, so the text is tidied and checked first."""

import io
import re
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array, Input
from mdscli.errors import quoted
from mdscli.files.distances import ROUNDING
from mdscli.files.formats import Format
from mdscli.files.graphs import from_sparse, reserve_graph
from mdscli.files.matrices import Matrix
from mdscli.files.points import from_cells
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

_BANNER = re.compile(rb"(?:\s*%+ ?|(?s:.{1,1000}?)%%(?=MatrixMarket +matrix))matrix ?market(.*)", re.I)
_FIELDS = {"pattern": 0, "integer": 1, "real": 1, "double": 1, "unsigned-integer": 1, "complex": 2}
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
_NUMBER = rb"[+-]?(?:(?:\d++\.?\d*+|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)"
_FOLLOWERS = {" ": " \n-.eE", "\n": " \n-.eE", "-": ".eE\n", ".": "eE\n", "e": "+-\n", "E": "+-\n", "+": "\n"}
_USUAL_MARKS = {(mark + after).encode() for mark, followers in _FOLLOWERS.items() for after in followers}
_FORTRAN = bytes.maketrans(b"Dd\t", b"ee ")


class _Header(NamedTuple):
    words: list[str]  # of the banner
    sizes: list[int]  # rows, columns and, unless it is dense, entries
    end: int  # where the entries start

    @property
    def indices(self) -> int:
        """The numbers of an entry that give its place."""
        return 2 if len(self.sizes) == 3 else 0

    @property
    def symmetry(self) -> str:
        return next((word for word in self.words if word in _SYMMETRIES), "general")

    @property
    def entries(self) -> int:
        rows, columns = self.sizes[:2]
        if self.indices:
            return self.sizes[2]
        if self.symmetry == "general":
            return rows * columns
        return rows * (rows - 1 if self.symmetry == "skew-symmetric" else rows + 1) // 2


def recognises(source: Source) -> bool:
    """A file without a banner needs the suffix, and the size line of a square matrix."""
    if _BANNER.match(source.opening):
        return True
    return source.suffix == ".mtx" and bool(
        re.match(rb"(\s|%[^\n]*\n)*+(\d+)[ \t]+\2[ \t]+\d+\s", source.opening)
    )


def _count_words(body: bytes) -> int:
    step = 1 << 20
    count = 0
    for start in range(0, len(body), step):
        blank = np.frombuffer(body, np.uint8)[start : start + step + 1] <= ord(" ")
        count += int(np.count_nonzero(blank[1:] & ~blank[:-1]))
    return count


def _header(source: Source, text: bytes) -> _Header:
    """Read the banner and the size line, which Network Repository comments out."""
    banner = _BANNER.match(text)
    words = banner[1].decode().lower().split() if banner else []
    line = re.compile(rb"(?m)^[ \t]*([^%#\s].*)").search(text, banner.end() if banner else 0)
    sizes = line[1].split() if line else []
    commented = re.search(
        rb"(?m)^%+ *(\d+)[ \t]+(\d+)[ \t]+(\d+)\s*\Z", text[: line.start() if line else None]
    )
    if line and commented and "array" not in words and not _declares(sizes, text.count(b"\n", line.end())):
        return _Header(words, [int(size[:30]) for size in commented.groups()], line.start())
    if not line or len(sizes) != (2 if "array" in words else 3) or not all(size.isdigit() for size in sizes):
        place = text.count(b"\n", 0, line.start()) + 1 if line else None
        raise source.error("expected the Matrix Market size line: rows, columns and entries", place)
    return _Header(words, [int(size[:30]) for size in sizes], line.end())


def _declares(cells: list[bytes], lines: int) -> bool:
    return len(cells) == 3 and cells[2].isdigit() and abs(int(cells[2][:30]) - lines) <= 2


def _check_lines(source: Source, body: bytes, before: int, indices: int, values: int) -> None:
    entry = b" +".join([rb"\d+"] * indices + [_NUMBER] * values)
    if fault := re.search(rb"(?mi)^(?! *(?:%s)? *$).+" % entry, body):
        expected = ", ".join(["a row", "a column"][:indices] + ["a number"] * values)
        line = before + body.count(b"\n", 0, fault.start()) + 1
        raise source.error(f"expected {expected}, not {quoted(fault[0].decode().strip())}", line)


def _is_plainly_numeric(body: bytes, has_values: bool) -> bool:
    """Prove quickly that scipy will not stop short inside a number, as it would in `1,5` or `1.2.3`."""
    marks = body.translate(None, b"0123456789")
    if not marks.translate(None, b" \n"):
        return True
    pairs = np.zeros(1 << 16, bool)
    for start in 0, 1:
        pairs[np.frombuffer(marks, "<u2", (len(marks) - start) // 2, start)] = True
    usual = all(int(pair).to_bytes(2, "little") in _USUAL_MARKS for pair in np.flatnonzero(pairs))
    return has_values and usual and not re.search(rb"-(?<=[\d.]-)", body)


def _count_values(header: _Header, body: bytes) -> int:
    """Count the values in an entry. A banner may lack its field, or call a file of weights a pattern."""
    declared = next((_FIELDS[word] for word in header.words if word in _FIELDS), 0)
    first = re.search(rb"\S.*", body)
    has_value = not header.indices or (first is not None and len(first[0].split()) == 3)
    return declared or (1 if has_value else 0)


def _parse(source: Source, body: bytes, before: int, header: _Header, values: int) -> Any:
    """Return the entries as scipy reads them. `before` counts the lines above `body`."""
    from scipy.io import mmread

    indices = header.indices
    entries = header.entries
    rows, columns = header.sizes[:2]
    count = _count_words(body)
    if count != entries * (indices + values) or not _is_plainly_numeric(body, values > 0):
        _check_lines(source, body, before, indices, values)
        body = body.replace(b" +", b" ").replace(b"\n+", b"\n")
    if (found := count // (indices + values)) != entries:
        fault = "it is cut short" if found < entries else "it is too long"
        raise source.error(f"{fault}: it declares {entries:,} entries and has {found:,}")
    reserve_graph(source.name, max(rows, columns), entries)
    field = ("pattern", "real", "complex")[values]
    # One triangle is enough for a graph.
    form = f"coordinate {field} general" if indices else f"array {field} {header.symmetry}"
    tidy_header = f"%%MatrixMarket matrix {form}\n{' '.join(map(str, header.sizes))}\n".encode()
    try:
        return mmread(io.BytesIO(tidy_header + body), spmatrix=False)
    except (ValueError, OverflowError) as error:
        _check_lines(source, body, before, indices, values)
        if not (line := re.match(r"Line (\d+): (.*)", str(error))):
            raise source.error(str(error)) from None
        cause = f"{line[2].rstrip('.').lower()} (the size is {rows:,} by {columns:,})"
        raise source.error(cause, int(line[1]) - 2 + before) from None


def read(source: Source, options: ReadOptions) -> Input | Matrix:
    text = with_line_feeds(source.text(growth=6))
    header = _header(source, text)
    if unknown := set(header.words) - {"matrix", "coordinate", "array", *_FIELDS, *_SYMMETRIES}:
        raise source.error(f"the Matrix Market banner has the unknown word {quoted(min(unknown))}")
    lines_before = text.count(b"\n", 0, header.end)
    body = text[header.end :].translate(_FORTRAN) + b"\n"
    del text
    if b"%" in body or b"#" in body:
        body = re.sub(rb"(?m)^ *[%#].*", b"", body)
    rows, columns = header.sizes[:2]
    if not rows or not columns or (header.symmetry != "general" and rows != columns):
        raise source.error(f"a {header.symmetry} matrix cannot have {rows:,} rows and {columns:,} columns")
    values = _count_values(header, body)
    matrix = _parse(source, body, lines_before, header, values)
    del body
    is_dense = not header.indices
    if is_dense and values == 1 and _is_table(matrix, options):
        return Matrix(matrix, name=source.name)
    if options.wants_rows and options.input_format != "layout" and values < 2:
        if header.symmetry == "general":
            return Matrix(from_cells(matrix.shape, matrix.coords, matrix.data, source.name), name=source.name)
        source.reserve(16 * rows * columns)
        return Matrix(_with_mirror(matrix.toarray(), header.symmetry), name=source.name)
    if is_dense:
        stored = SimpleNamespace(shape=matrix.shape, coords=np.nonzero(matrix), data=matrix[matrix != 0])
    else:
        stored = SimpleNamespace(
            shape=matrix.shape, coords=matrix.coords, data=matrix.data if values else None
        )
    is_real = not {"integer", "unsigned-integer", "pattern", "skew-symmetric"}.intersection(header.words)
    return from_sparse(stored, options, source.name, "Matrix Market", first_id=1, is_real=is_real)


def _is_table(array: Array, options: ReadOptions) -> bool:
    """Tell whether a dense array is no graph. A distance table may have rounding errors on its diagonal."""
    if options.wants_rows or options.input_format == "distances" or options.similarities:
        return True
    rows, columns = array.shape
    largest = np.max(array, initial=0, where=np.isfinite(array))
    return rows != columns or not (np.abs(array.diagonal()) > ROUNDING * largest).any()


def _with_mirror(stored: Array, symmetry: str) -> Array:
    """Fill in the triangle that a symmetric file leaves out."""
    if symmetry == "general":
        return stored
    mirror = -stored.T if symmetry == "skew-symmetric" else stored.T
    return np.where(stored == 0, mirror, stored) + 0.0  # adding zero turns -0.0 into 0.0


FORMAT = Format(("mtx", "matrix-market"), recognises, read)
