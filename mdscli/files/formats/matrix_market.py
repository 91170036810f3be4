"""Matrix Market, through scipy. Its parser trusts its input, so the text is tidied and checked first."""

import io
import re
from types import SimpleNamespace

import numpy as np

from mdscli.data import Input
from mdscli.files.graphs import from_sparse, reserve_graph
from mdscli.files.ids import quoted
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source, with_line_feeds
from mdscli.options.reading import ReadOptions

NAMES = ("mtx", "matrix-market")
_BANNER = re.compile(rb"\s*%+ ?matrix ?market(.*)", re.I)
_FIELDS = {"pattern": 0, "integer": 1, "real": 1, "double": 1, "unsigned-integer": 1, "complex": 2}
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
_NUMBER = rb"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)"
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
    line = re.search(rb"(?m)^[ \t]*([^%#\s].*)", text)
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
        raise source.error(f"expected {expected}, not {quoted(fault[0].decode())}", line)


def _is_plainly_numeric(body: bytes) -> bool:
    """A quick proof that scipy will not stop short inside a number, as it would in `1,5` or `1.2.3`."""
    marks = body.translate(None, b"0123456789")
    odd = marks.translate(None, b" \n.eE+-")
    if odd or not marks.translate(None, b" \n"):
        return not odd
    forms = set(marks.lower().split()) if len(marks) < 1 << 16 else None
    if forms is None:
        forms = {
            word
            for start in range(0, len(marks), 1 << 20)
            for word in marks[start : start + (1 << 20) + 8].lower().split()[1:-1]
        }
    return all(re.fullmatch(rb"-?\.?(e[+-]?)?", form) for form in forms) and not re.search(
        rb"-(?<=[\d.]-)", body
    )


def read(source: Source, options: ReadOptions) -> Input | Matrix:
    from scipy.io import mmread

    text = with_line_feeds(source.text(growth=6))
    words, sizes, start = _header(source, text)
    if unknown := set(words) - {"matrix", "coordinate", "array", *_FIELDS, *_SYMMETRIES}:
        raise source.error(f"the Matrix Market banner has the unknown word {quoted(min(unknown))}", 1)
    before, body = text.count(b"\n", 0, start), text[start:].translate(_FORTRAN) + b"\n"
    del text
    if b"%" in body or b"#" in body:
        body = re.sub(rb"(?m)^ *[%#].*", b"", body)
    dense, (rows, columns) = len(sizes) == 2, sizes[:2]
    symmetry = next((word for word in words if word in _SYMMETRIES), "general")
    if not rows or not columns or (symmetry != "general" and rows != columns):
        raise source.error(f"a {symmetry} matrix cannot have {rows:,} rows and {columns:,} columns")
    triangle = rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    entries = sizes[2] if not dense else rows * columns if symmetry == "general" else triangle
    indices, first = 0 if dense else 2, re.search(rb"\S.*", body)
    values = max(len(first[0].split()) - indices, 0) if first else 0
    field = next((word for word in words if word in _FIELDS), "real")
    if (
        values > 2
        or ((values == 2) != (field == "complex") and first)
        or (values == 0 and first and set(words) & {"real", "integer"})
    ):
        values = _FIELDS[field]
    count = _count_words(body)
    if count != entries * (indices + values) or not _is_plainly_numeric(body):
        _check_lines(source, body, before, indices, values)
        body = body.replace(b" +", b" ").replace(b"\n+", b"\n")
    if (found := count // max(indices + values, 1)) != entries:
        fault = "it is cut short" if found < entries else "it is too long"
        raise source.error(f"{fault}: it declares {entries:,} entries and has {found:,}")
    reserve_graph(source.name, max(rows, columns), entries)
    kind = ("pattern", "real", "complex")[values or dense]
    form = f"array {kind} {symmetry}" if dense else f"coordinate {kind} general"  # one triangle is enough
    header = f"%%MatrixMarket matrix {form}\n{' '.join(map(str, sizes))}\n".encode()
    try:
        matrix = mmread(io.BytesIO(header + body), spmatrix=False)
    except (ValueError, OverflowError) as error:
        _check_lines(source, body, before, indices, values)
        line = re.match(r"Line (\d+): (.*)", str(error))
        cause = f"{line[2].rstrip('.').lower()} (the size is {rows:,} by {columns:,})" if line else str(error)
        raise source.error(cause, int(line[1]) - 2 + before if line else None) from None
    if (
        dense
        and kind == "real"
        and (
            rows != columns
            or options.input_format in ("points", "layout", "distances")
            or options.similarities
            or not matrix.diagonal().any()
        )
    ):
        return Matrix(matrix, name=source.name)
    coords = np.nonzero(matrix) if dense else matrix.coords
    data = matrix[coords] if dense else matrix.data if values else None
    stored = SimpleNamespace(shape=matrix.shape, coords=coords, data=data)
    could_be_lengths = field in ("real", "double") and symmetry != "skew-symmetric"
    return from_sparse(stored, options, source.name, "Matrix Market", 1, could_be_lengths)
