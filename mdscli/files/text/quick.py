"""The quick path for the blocks of a large table, through pyarrow. Import it late.

A reader here gives None for a block that only `csv` would read rightly.
"""

import codecs
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from mdscli.data import Array
from mdscli.files.arrow import as_texts, chars_and_offsets, from_numbers, from_texts, to_numbers
from mdscli.files.ids import TEXT, Coded, as_ids, factorize
from mdscli.files.spelling import restored
from mdscli.files.text.sheet import Sheet

Piece = Any  # a block's part of a column of labels: numpy's integers, or else pyarrow's strings
POOL = pa.system_memory_pool()  # the default pool keeps what is freed
GAPS = ["", "NA", "NaN", "nan"]
_UNUSUAL = codecs.BOM_UTF8, b"// ", b"```", b"---", b"==="  # see `rows.parse`


def _squeezed(block: bytes) -> bytes:
    """One space between cells, and none around a row."""
    blank = np.frombuffer(block, np.uint8) <= ord(" ")
    if not (b"\t" in block or blank[0] or block.endswith(b" ") or (blank[1:] & blank[:-1]).any()):
        return block
    chars = np.frombuffer(b"\n" + block.replace(b"\t", b" ") + b"\n", np.uint8)
    is_end, is_space = (chars == ord("\n")) | (chars == ord("\r")), chars == ord(" ")
    is_spare = is_space[:-1] & (is_space | is_end)[1:]
    return chars[:-1][~is_spare].tobytes().replace(b"\n ", b"\n").replace(b"\r ", b"\r")[1:]


def _regular(block: bytes, delimiter: str) -> bytes | None:
    """The block without its comments and padding."""
    has_quotes = b'"' in block
    if any(mark[:1] in block and mark in block for mark in _UNUSUAL):  # one byte is quicker to seek
        return None
    if (b"#" in block or b"%" in block) and re.search(rb"[\r\n][ \t]*[#%]", b"\n" + block):
        if has_quotes:
            return None
        block = re.sub(rb"(?<![^\r\n])[ \t]*[#%][^\r\n]*", b"", block)
    if not block or (has_quotes and block.count(b'"') % 2):
        return None
    squeezed = _squeezed(block) if delimiter == " " else block
    return None if has_quotes and squeezed != block else squeezed


def _parse(sheet: Sheet, block: bytes, width: int, types: dict[str, Any], **dialect: Any) -> pa.Table | None:
    if not sheet.mark and sheet.delimiter == ";" and b"." in block and pa.float64() in types.values():
        return None  # the points may group thousands
    names = list(map(str, range(width)))
    try:
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
            csv.ParseOptions(delimiter=sheet.delimiter, **dialect),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                include_columns=list(types),
                null_values=GAPS,
                decimal_point=sheet.mark or ".",
            ),
            memory_pool=POOL,
        ).combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None


def _piece(texts: pa.Array) -> Piece:
    """The labels as integers, if each is spelt as its integer would be."""
    chars, offsets = chars_and_offsets(texts)
    sizes = np.diff(offsets)
    if len(texts) and (
        sizes.min() < 1 or sizes.max() > 18 or chars.min() < ord("0") or chars.max() > ord("9")
    ):
        return texts
    if ((chars[offsets[:-1]] == ord("0")) & (sizes > 1)).any():
        return texts
    dtype = np.int32 if sizes.max(initial=0) < 10 else np.int64
    return to_numbers(compute.cast(texts, pa.from_numpy_dtype(dtype), memory_pool=POOL), dtype)


def as_piece(labels: list[str]) -> Piece:
    return _piece(from_texts(labels))


@dataclass
class ColumnReader:
    sheet: Sheet
    width: int
    texts: list[int]
    numbers: list[int]
    heading: str  # of the first of `texts`

    def read(self, block: bytes) -> tuple[list[Piece], Array] | None:
        types = {str(at): pa.string() for at in self.texts} | {str(at): pa.float64() for at in self.numbers}
        regular = _regular(block, self.sheet.delimiter)
        parsed = _parse(self.sheet, regular, self.width, types, newlines_in_values=True) if regular else None
        if not parsed:
            return None
        pieces = [_piece(parsed[str(at)].chunk(0)) for at in self.texts]
        for at, piece in enumerate(pieces):
            if isinstance(piece, np.ndarray):
                continue
            bare = compute.utf8_trim_whitespace(piece, memory_pool=POOL)
            is_padded = not bare.equals(piece)
            if (is_padded and b'"' in block) or (at == 0 and self._has_rows_to_skip(bare)):
                return None
            pieces[at] = _piece(bare) if is_padded else piece
        values = np.empty((len(parsed), len(self.numbers)))
        for place, at in enumerate(self.numbers):
            values[:, place] = to_numbers(parsed[str(at)].chunk(0))
        has_empty_rows = not pieces and np.isnan(values).all(axis=1).any()
        return None if has_empty_rows else (pieces, values)

    def _has_rows_to_skip(self, labels: pa.Array) -> bool:
        """Whether a row may be empty, or repeat the header."""
        if not np.diff(chars_and_offsets(labels)[1]).all():
            return True
        heading = from_texts([self.heading.lower()])[0]
        lowered = compute.ascii_lower if self.heading.isascii() else compute.utf8_lower
        return bool(self.heading) and compute.equal(lowered(labels, memory_pool=POOL), heading).true_count > 0


def factorize_pieces(columns: list[list[Piece]]) -> Coded:
    """It empties `columns`, so that each piece is freed once it is numbered."""
    pieces = [piece for column in columns for piece in column]
    for column in columns:
        column.clear()
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        numbers, codes = factorize(_side_by_side(pieces, len(columns)))
        return Coded(numbers.astype(np.int64), codes)
    from mdscli.files.text.interning import Labels

    labels = Labels()
    for at, piece in enumerate(pieces):
        pieces[at] = labels.codes(*chars_and_offsets(as_texts(piece)))
    order, codes = factorize(_side_by_side(pieces, len(columns)))
    buffers = [None, pa.py_buffer(labels.ends), pa.py_buffer(labels.pool)]
    return Coded(_to_ids(pa.Array.from_buffers(pa.large_string(), labels.count, buffers), order), codes)


def _side_by_side(pieces: list[Array], columns: int) -> Array:
    each = len(pieces) // columns
    dtype = np.result_type(*{piece.dtype for piece in pieces})
    table = np.empty((sum(map(len, pieces[:each])), columns), dtype)
    for at in range(columns):
        np.concatenate(pieces[at * each : (at + 1) * each], out=table[:, at])
    return table


def _to_ids(texts: pa.Array, order: Array) -> Array:
    if not compute.match_substring_regex(texts, r"^'*-?\d+$").false_count:
        return as_ids(map(restored, texts.take(from_numbers(order)).to_pylist()))
    ids, step = np.empty(len(texts), TEXT), 1 << 16
    any_defused = compute.starts_with(texts, "'").true_count
    for start in range(0, len(texts), step):
        labels = texts.take(from_numbers(order[start : start + step])).to_pylist()
        ids[start : start + step] = list(map(restored, labels)) if any_defused else labels
    return ids


def read_number_rows(sheet: Sheet, block: bytes, labelled: bool) -> list[tuple[str, Array]] | None:
    """Rows of any lengths, parsed as one long column."""
    delimiter = sheet.delimiter.encode()
    lines = [line.rstrip(delimiter + b" ") for line in (_regular(block, sheet.delimiter) or b"").splitlines()]
    if not (lines := [line for line in lines if line]):
        return None
    labels = [""] * len(lines)
    first_cell = re.compile(rb'(?:"([^"]*)"|([^"%s]*))%s' % (re.escape(delimiter), re.escape(delimiter)))
    for at, line in enumerate(lines if labelled else []):
        if not (label := first_cell.match(line)):
            return None
        labels[at] = label[2].decode().strip() if label[1] is None else label[1].decode()
        lines[at] = line[label.end() :]
    column = b"\n".join([*lines, b""]).replace(delimiter, b"\n")
    parsed = _parse(sheet, column, 1, {"0": pa.float64()}, ignore_empty_lines=False, quote_char=False)
    if not parsed:
        return None
    ends = np.cumsum([np.count_nonzero(np.frombuffer(line, np.uint8) == delimiter[0]) + 1 for line in lines])
    return list(zip(labels, np.split(to_numbers(parsed["0"].chunk(0)), ends[:-1]), strict=True))
