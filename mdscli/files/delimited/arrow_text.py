"""The quick path for the blocks of a large text file, through pyarrow. Import it late.

A reader here returns None for a block that only the `csv` module would read rightly.
"""

import codecs
import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from mdscli.data import Array
from mdscli.files.arrow import as_texts, chars_and_offsets, from_numbers, from_texts, to_numbers
from mdscli.files.ids import MAX_EXACT_INTEGER, TEXT, Coded, as_ids, factorize
from mdscli.files.spelling import restored_labels

if TYPE_CHECKING:
    from mdscli.files.delimited.text import TextTable

Piece = Any  # a block's part of a column: a list of text, numpy's integers, or pyarrow's strings
POOL = pa.system_memory_pool()  # the default pool keeps what is freed
GAPS = ["", "NA", "NaN", "nan"]
INT32_DIGITS = 9
INT64_DIGITS = 18
LABEL_BATCH = 1 << 16  # so many labels are Python objects at once
_UNUSUAL = (codecs.BOM_UTF8, b"// ", b"```", b"#q2:", b"---", b"===")  # see `rows.parse`
_MARKED_LINE = re.compile(rb"(?<![^\r\n])[ \t]*[#%][^\r\n]*")


def _squeezed(block: bytes) -> bytes:
    """Leave one space between cells, and none around a row."""
    blank = np.frombuffer(block, np.uint8) <= ord(" ")
    if not (b"\t" in block or blank[0] or block.endswith(b" ") or (blank[1:] & blank[:-1]).any()):
        return block
    chars = np.frombuffer(b"\n" + block.replace(b"\t", b" ") + b"\n", np.uint8)
    is_end = (chars == ord("\n")) | (chars == ord("\r"))
    is_space = chars == ord(" ")
    is_spare = is_space[:-1] & (is_space | is_end)[1:]
    return chars[:-1][~is_spare].tobytes().replace(b"\n ", b"\n").replace(b"\r ", b"\r")[1:]


def _regular(table: "TextTable", block: bytes) -> bytes | None:
    """Return the block without its comments and padding."""
    has_quotes = b'"' in block
    if any(mark[:1] in block and mark in block for mark in _UNUSUAL):  # one byte is quicker to seek
        return None
    if (b"#" in block or b"%" in block) and re.search(rb"[\r\n][ \t]*[#%]", b"\n" + block):
        if has_quotes:
            return None
        block = _MARKED_LINE.sub(lambda line: line[0] if table.is_data(line[0].decode()) else b"", block)
    if not block or (has_quotes and block.count(b'"') % 2):
        return None
    squeezed = _squeezed(block) if table.dialect.delimiter == " " else block
    return None if has_quotes and squeezed != block else squeezed


def _parse(
    table: "TextTable", block: bytes, width: int, types: dict[str, pa.DataType], **dialect: bool
) -> pa.Table | None:
    delimiter = table.dialect.delimiter
    mark = table.numbers.mark
    if not mark and delimiter == ";" and b"." in block and pa.float64() in types.values():
        return None  # the points may group thousands
    names = list(map(str, range(width)))
    try:
        # `read_csv` would replace the program's signal handlers while it runs, and can lose a signal.
        reader = csv.open_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
            csv.ParseOptions(delimiter=delimiter, **dialect),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                include_columns=list(types),
                null_values=GAPS,
                decimal_point=mark or ".",
            ),
            memory_pool=POOL,
        )
        return reader.read_all().combine_chunks(POOL)
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None


def _has_leading_zeros(chars: Array, offsets: Array) -> bool:
    starts = offsets[:-1][np.diff(offsets) > 1]
    after_zero = chars[starts[chars[starts] == ord("0")] + 1]
    return bool(((after_zero >= ord("0")) & (after_zero <= ord("9"))).any())


def _integers_or_texts(texts: pa.Array) -> Piece:
    """Return the labels as integers, if each is spelt as its integer would be."""
    if not len(texts):
        return np.empty(0, np.int32)
    chars, offsets = chars_and_offsets(texts)
    sizes = np.diff(offsets)
    if sizes.min() < 1 or sizes.max() > INT64_DIGITS:
        return texts
    if chars.max() > ord("9") or chars.min() < ord("0") or _has_leading_zeros(chars, offsets):
        return texts
    dtype = np.int32 if sizes.max() <= INT32_DIGITS else np.int64
    return to_numbers(compute.cast(texts, pa.from_numpy_dtype(dtype), memory_pool=POOL), dtype)


def compacted(piece: Piece) -> Piece:
    """Pack the cells that the `csv` module read as those that pyarrow read are packed."""
    return _integers_or_texts(from_texts(piece)) if isinstance(piece, list) else piece


def _may_be_padded(texts: pa.Array) -> bool:
    """Tell whether any label starts or ends with a byte that could be part of a space."""
    chars, offsets = chars_and_offsets(texts)
    if not len(chars) or (chars.min() > ord(" ") and chars.max() < 128):
        return False
    outer = np.take(chars, np.concatenate([offsets[:-1], offsets[1:] - 1]), mode="clip")
    return bool(outer.min() <= ord(" ") or outer.max() >= 128)


def _has_rows_to_skip(labels: pa.Array, heading: str) -> bool:
    """Tell whether a row with one of these labels may be empty, or repeat the header."""
    sizes = np.diff(chars_and_offsets(labels)[1])
    if not sizes.all():
        return True
    if not heading:
        return False
    spellings = from_texts([mark + heading.lower() for mark in ("", "#", "%")])
    as_long = np.flatnonzero(np.abs(sizes - len(heading.encode())) <= 1)
    lowered = compute.utf8_lower(labels.take(from_numbers(as_long)), memory_pool=POOL)
    return compute.is_in(lowered, spellings).true_count > 0


def read_columns(
    table: "TextTable", block: bytes, texts: list[int], numbers: list[int]
) -> tuple[list[Piece], Array] | None:
    """Return a piece of each column in `texts`, and the columns in `numbers` side by side."""
    types = {str(position): pa.string() for position in texts}
    types |= {str(position): pa.float64() for position in numbers}
    regular = _regular(table, block)
    width = table.spec.width
    parsed = _parse(table, regular, width, types, newlines_in_values=b'"' in block) if regular else None
    if not parsed:
        return None
    pieces: list[Piece] = []
    for position in texts:
        piece = _integers_or_texts(parsed[str(position)].chunk(0))
        if isinstance(piece, pa.Array):
            bare = compute.utf8_trim_whitespace(piece, memory_pool=POOL) if _may_be_padded(piece) else piece
            is_padded = bare is not piece and not bare.equals(piece)
            if is_padded and b'"' in block:
                return None  # space counts inside quotes, and pyarrow does not say where they were
            if not pieces and _has_rows_to_skip(bare, table.spec.name(position)):
                return None
            piece = _integers_or_texts(bare) if is_padded else piece
        pieces.append(piece)
    values = np.empty((len(parsed), len(numbers)))
    for place, position in enumerate(numbers):
        values[:, place] = to_numbers(parsed[str(position)].chunk(0))
    has_empty_rows = not pieces and np.isnan(values).all(axis=1).any()
    return None if has_empty_rows else (pieces, values)


def read_number_rows(table: "TextTable", block: bytes, leading: int) -> list[tuple[list[str], Array]] | None:
    """Return the `leading` cells and the numbers of rows of any lengths, parsed as one long column."""
    delimiter = table.dialect.delimiter.encode()
    lines = [line.rstrip(delimiter + b" ") for line in (_regular(table, block) or b"").splitlines()]
    lines = [line for line in lines if line]
    if not lines:
        return None
    cell = re.compile(rb'(?:"([^"]*)"|([^"%s]*))%s' % (re.escape(delimiter), re.escape(delimiter)))
    texts: list[list[str]] = [[] for _ in lines]
    for index, line in enumerate(lines):
        start = 0
        for _ in range(leading):
            if not (found := cell.match(line, start)):
                return None
            texts[index].append(found[2].decode().strip() if found[1] is None else found[1].decode())
            start = found.end()
        lines[index] = line[start:]
    column = b"\n".join([*lines, b""]).replace(delimiter, b"\n")
    parsed = _parse(table, column, 1, {"0": pa.float64()}, ignore_empty_lines=False, quote_char=False)
    if not parsed:
        return None
    ends = np.cumsum([np.count_nonzero(np.frombuffer(line, np.uint8) == delimiter[0]) + 1 for line in lines])
    return list(zip(texts, np.split(to_numbers(parsed["0"].chunk(0)), ends[:-1]), strict=True))


def _as_fractions(texts: pa.Array) -> Array | None:
    if _has_leading_zeros(*chars_and_offsets(texts)):
        return None
    try:
        return to_numbers(compute.cast(texts, pa.float64(), memory_pool=POOL))
    except pa.ArrowInvalid:
        is_gap = compute.is_in(texts, from_texts(["", "NA"]))
        if not is_gap.true_count:
            return None
        return _as_fractions(compute.if_else(is_gap, from_texts(["nan"])[0], texts))


def join_numbers(pieces: list[Piece], reads_points: bool) -> Array | None:
    """Return a column as numbers if that is quick to tell. With `reads_points`, they may be fractions."""
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate(pieces, dtype=np.int64)
    if not reads_points:
        return None
    parts = []
    for piece in pieces:
        part = piece if isinstance(piece, np.ndarray) else _as_fractions(piece)
        if part is None:
            return None
        parts.append(part)
    values = np.concatenate(parts, dtype=float)
    has_points = any(
        ord(".") in chars_and_offsets(piece)[0] for piece in pieces if isinstance(piece, pa.Array)
    )
    return values if has_points and not (np.abs(values) > MAX_EXACT_INTEGER).any() else None


def factorize_pieces(columns: list[list[Piece]]) -> Coded:
    """Number the labels of some columns together. It empties `columns`, to free the pieces early."""
    pieces = [piece for column in columns for piece in column]
    for column in columns:
        column.clear()
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        numbers, codes = factorize(_side_by_side(pieces, len(columns)))
        return Coded(numbers.astype(np.int64), codes)
    texts = pa.chunked_array([as_texts(piece) for piece in pieces if len(piece)])
    pieces.clear()
    encoded = compute.dictionary_encode(texts, memory_pool=POOL)
    del texts
    labels = encoded.chunks[-1].dictionary
    indices = [to_numbers(chunk.indices, np.int32) for chunk in encoded.chunks]
    order, codes = factorize(_side_by_side(indices, len(columns)))
    return Coded(_to_ids(labels.take(from_numbers(order))), codes)


def _side_by_side(pieces: list[Array], columns: int) -> Array:
    """Join pieces that come column after column into a table."""
    return np.ascontiguousarray(np.concatenate(pieces).reshape(columns, -1).T)


def _to_ids(texts: pa.Array) -> Array:
    are_integers = re.fullmatch(r"-?\d+", texts[0].as_py()) and (
        not compute.match_substring_regex(texts, r"^-?\d+$").false_count
    )
    if are_integers or compute.starts_with(texts, "'").true_count:
        return as_ids(restored_labels(texts.to_pylist()))
    ids = np.empty(len(texts), TEXT)
    for start in range(0, len(texts), LABEL_BATCH):
        ids[start : start + LABEL_BATCH] = texts[start : start + LABEL_BATCH].to_pylist()
    return ids
