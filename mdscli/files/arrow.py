"""The quick path for large tables, through pyarrow. Import it late.

Values cross as raw buffers: pyarrow's own conversions import pandas, which takes half a second.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from mdscli.data import Array
from mdscli.files.ids import TEXT, as_ids, factorize
from mdscli.files.spelling import restored

POOL = pa.system_memory_pool()  # the default pool keeps what is freed
pa.enable_signal_handlers(False)  # its own can lose a signal, and a block is parsed in a moment
GAPS = ["", "NA", "NaN", "nan"]


def from_texts(texts: list[str]) -> Any:
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def from_numbers(values: Array) -> Any:
    present = pa.py_buffer(np.packbits(values == values, bitorder="little"))
    buffers = [present, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numbers(array: Any, dtype: Any) -> Array:
    values = np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[array.offset :]
    if array.null_count:
        present = np.unpackbits(
            np.frombuffer(array.buffers()[0], np.uint8), count=len(array), bitorder="little"
        )
        return np.where(present, values, np.nan)
    return values


def csv_rows(columns: list[Array | list[str]]) -> memoryview:
    """Lines of CSV from arrays of numbers and lists of finished cells."""
    comma, newline, nothing = from_texts([",", "\n", ""])
    cells = [
        from_texts(column) if isinstance(column, list) else compute.cast(from_numbers(column), pa.string())
        for column in columns
    ]
    cells[-1] = compute.binary_join_element_wise(cells[-1], nothing, newline, null_handling="replace")
    lines = compute.binary_join_element_wise(*cells, comma, null_handling="replace")
    return memoryview(lines.buffers()[2])[: np.frombuffer(lines.buffers()[1], np.int32)[len(lines)]]


def _squeezed(block: bytes) -> bytes:
    """One space between cells, and none around a row."""
    chars = np.frombuffer(block, np.uint8)
    blank = chars <= 32
    if b"\t" not in block and not (
        blank[0] or (blank[-1] and chars[-1] == 32) or (blank[1:] & blank[:-1]).any()
    ):
        return block
    chars = np.frombuffer(b"\n" + block.replace(b"\t", b" ") + b"\n", np.uint8)
    ends, space = (chars == 10) | (chars == 13), chars == 32
    chars = chars[:-1][~(space[:-1] & (space | ends)[1:])]
    return chars.tobytes().replace(b"\n ", b"\n").replace(b"\r ", b"\r")[1:]


def _regular(sheet: Any, block: bytes) -> bytes | None:
    """The block as pyarrow may see it, or None where only `csv` would read it rightly."""
    if (b"#" in block or b"%" in block) and re.search(rb"[\r\n][ \t]*[#%]", b"\n" + block):
        if b'"' in block:
            return None
        block = re.sub(rb"(?<![^\r\n])[ \t]*[#%][^\r\n]*", b"", block)
    if b'"' in block and block.count(b'"') % 2:
        return None
    if sheet.delimiter != " ":
        return block
    squeezed = _squeezed(block)
    return None if b'"' in block and squeezed != block else squeezed


def _parse(sheet: Any, block: bytes, width: int, types: dict[str, Any], **dialect: Any) -> Any:
    if not sheet.mark and sheet.delimiter == ";" and b"." in block and pa.float64() in types.values():
        return None  # the points may group thousands
    try:
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(width)))
            ),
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


def _chars_and_offsets(texts: Any) -> tuple[Array, Array]:
    offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    chars = np.frombuffer(texts.buffers()[2] or b"", np.uint8, offsets[-1])
    offsets.flags.writeable = False  # so that one compiled kernel serves all
    return chars, offsets


def _integers(texts: Any) -> Array | None:
    """The labels as numbers, if each is spelt as its number would be."""
    chars, offsets = _chars_and_offsets(texts)
    sizes = np.diff(offsets)
    if len(texts) and not (1 <= sizes.min() <= sizes.max() <= 18 and 48 <= chars.min() <= chars.max() <= 57):
        return None
    if ((chars[offsets[:-1]] == 48) & (sizes > 1)).any():  # a leading zero
        return None
    dtype = np.int32 if sizes.max(initial=0) < 10 else np.int64
    return to_numbers(compute.cast(texts, pa.from_numpy_dtype(dtype), memory_pool=POOL), dtype)


class ColumnReader:
    """Reads blocks of a table. A piece of a label column is an array of integers, or of pyarrow's strings."""

    def __init__(self, table: Any, texts: list[int], numbers: list[int]) -> None:
        self.table, self.texts, self.numbers = table, list(map(str, texts)), list(map(str, numbers))
        self.types = {**dict.fromkeys(self.texts, pa.string()), **dict.fromkeys(self.numbers, pa.float64())}

    def adopt(self, columns: list[list[str]]) -> list[Any]:
        return [self._compact(from_texts(column)) for column in columns]

    def _compact(self, texts: Any) -> Any:
        integers = _integers(texts)
        return texts if integers is None else integers

    def read(self, block: bytes) -> tuple[list[Any], Array] | None:
        sheet, regular = self.table.sheet, _regular(self.table.sheet, block)
        parsed = regular and _parse(sheet, regular, self.table.width, self.types, newlines_in_values=True)
        if not parsed:
            return None
        pieces = [self._compact(parsed[name].chunk(0)) for name in self.texts]
        for at, piece in enumerate(pieces):
            if isinstance(piece, np.ndarray):
                continue
            bare = compute.utf8_trim_whitespace(piece, memory_pool=POOL)
            if not (is_bare := bare.equals(piece)) and b'"' in block:
                return None
            if at == 0 and (
                not np.diff(_chars_and_offsets(bare)[1]).all() or self._repeats_header(bare)
            ):  # `csv` skips such rows
                return None
            pieces[at] = piece if is_bare else self._compact(bare)
        values = np.empty((len(parsed), len(self.numbers)))
        for at, name in enumerate(self.numbers):
            values[:, at] = to_numbers(parsed[name].chunk(0), float)
        if not pieces and np.isnan(values).all(axis=1).any():
            return None
        return pieces, values

    def _repeats_header(self, labels: Any) -> bool:
        name = self.table.names[int(self.texts[0])] if self.table.has_header else ""
        return bool(name) and compute.equal(labels, from_texts([name])[0]).true_count > 0

    def factorize(self, columns: list[list[Any]]) -> tuple[Array, Array]:
        pieces = [piece for column in columns for piece in column]
        pieces = [self.adopt([piece])[0] if isinstance(piece, list) else piece for piece in pieces]
        for column in columns:
            column.clear()
        if all(isinstance(piece, np.ndarray) for piece in pieces):
            numbers, codes = factorize(_side_by_side(pieces, len(columns)))
            return numbers.astype(np.int64), codes
        from mdscli.files.interning import Labels

        labels, coded = Labels(), []
        pieces.reverse()
        while pieces:
            piece = pieces.pop()
            texts = compute.cast(from_numbers(piece), pa.string()) if isinstance(piece, np.ndarray) else piece
            coded.append(labels.codes(*_chars_and_offsets(texts)))
        order, codes = factorize(_side_by_side(coded, len(columns)))
        buffers = [None, pa.py_buffer(labels.ends), pa.py_buffer(labels.pool)]
        return _to_ids(pa.Array.from_buffers(pa.large_string(), labels.count, buffers), order), codes


def _side_by_side(pieces: list[Array], columns: int) -> Array:
    each = len(pieces) // columns
    table = np.empty(
        (sum(map(len, pieces[:each])), columns), np.result_type(*{piece.dtype for piece in pieces})
    )
    for at in range(columns):
        np.concatenate(pieces[at * each : (at + 1) * each], out=table[:, at])
    return table


def _to_ids(texts: Any, order: Array) -> Array:
    if not compute.match_substring_regex(texts, r"^'*-?\d+$").false_count:
        return as_ids(map(restored, texts.take(from_numbers(order)).to_pylist()))
    ids, step = np.empty(len(texts), TEXT), 1 << 16
    defused = compute.starts_with(texts, "'").true_count
    for start in range(0, len(texts), step):
        labels = texts.take(from_numbers(order[start : start + step])).to_pylist()
        ids[start : start + step] = list(map(restored, labels)) if defused else labels
    return ids


def read_number_rows(sheet: Any, block: bytes, labelled: bool) -> list[tuple[str, Array]] | None:
    """Rows of any lengths, parsed as one long column."""
    delimiter = sheet.delimiter.encode()
    lines = [line.rstrip(delimiter + b" ") for line in (_regular(sheet, block) or b"").splitlines()]
    lines, labels = [line for line in lines if line], []
    first_cell = re.compile(rb'(?:"([^"]*)"|([^"%s]*))%s' % (re.escape(delimiter), re.escape(delimiter)))
    for at, line in enumerate(lines if labelled else []):
        if not (label := first_cell.match(line)):
            return None
        labels.append(label[2].decode().strip() if label[1] is None else label[1].decode())
        lines[at] = line[label.end() :]
    column = b"\n".join([*lines, b""]).replace(delimiter, b"\n")
    parsed = lines and _parse(
        sheet, column, 1, {"0": pa.float64()}, ignore_empty_lines=False, quote_char=False
    )
    if not parsed:
        return None
    ends = np.cumsum([np.count_nonzero(np.frombuffer(line, np.uint8) == delimiter[0]) + 1 for line in lines])
    values = np.split(to_numbers(parsed["0"].chunk(0), float), ends[:-1])
    return list(zip(labels or [""] * len(lines), values, strict=True))
