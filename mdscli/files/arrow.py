"""Move values between numpy and pyarrow. Import it late.

They cross as raw buffers: pyarrow's own conversions import pandas, which takes half a second.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike
from pyarrow import compute

from mdscli.data import Array


def from_texts(texts: list[str]) -> pa.Array:
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def from_numbers(values: Array) -> pa.Array:
    present = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little"))
    buffers = [present, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numbers(array: pa.Array, dtype: DTypeLike = float) -> Array:
    """Return an array of this type without a copy or, if it has gaps, as floats with NaN."""
    validity, data = array.buffers()
    end = array.offset + len(array)
    values = np.frombuffer(data or b"", dtype, end)[array.offset :]
    if not array.null_count:
        return values
    present = np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little")
    return np.where(present[array.offset :], values, np.nan)


def chars_and_offsets(texts: pa.Array) -> tuple[Array, Array]:
    """Return the buffers of an array that is no slice. Text `i` is `chars[offsets[i] : offsets[i + 1]]`."""
    offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8, offsets[-1]), offsets


def as_texts(column: Array | list[str] | pa.Array) -> pa.Array:
    if isinstance(column, np.ndarray):
        return compute.cast(from_numbers(column), pa.string())
    return from_texts(column) if isinstance(column, list) else column


def csv_rows(columns: list[Array | list[str]], separator: str) -> memoryview:
    """Return lines of CSV from arrays of numbers and lists of finished cells."""
    between, newline, nothing = from_texts([separator, "\n", ""])
    cells = list(map(as_texts, columns))
    cells[-1] = compute.binary_join_element_wise(cells[-1], nothing, newline, null_handling="replace")
    lines = compute.binary_join_element_wise(*cells, between, null_handling="replace")
    return chars_and_offsets(lines)[0].data
