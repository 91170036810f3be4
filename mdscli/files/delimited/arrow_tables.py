"""Parquet files, and the data frames of libraries that speak Arrow, such as Polars. Import it late."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, parquet, types

from mdscli.data import Array
from mdscli.errors import MdsError
from mdscli.files.arrow import to_numbers
from mdscli.files.delimited.typed import TypedTable
from mdscli.files.source import Source

COPIES = 4  # a value is held twice by Arrow, once by numpy, and once in the table of numbers
BATCH_ROWS = 1 << 13


def _is_list(kind: pa.DataType) -> bool:
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def _is_numeric(kind: pa.DataType) -> bool:
    return (
        types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_boolean(kind)
    )


def _as_column(array: pa.Array) -> Array:
    kind = array.type
    if types.is_integer(kind) and not array.null_count:
        return to_numbers(array, kind.to_pandas_dtype())
    if types.is_boolean(kind) and not array.null_count:
        return to_numbers(array.cast(pa.int8()), np.int8).astype(bool)
    if _is_numeric(kind):
        return to_numbers(array.cast(pa.float64(), safe=False))
    if types.is_nested(kind) or types.is_null(kind):
        return np.fromiter(array.to_pylist(), object, len(array))
    encoded = compute.dictionary_encode(array)  # so that a label is one object, however often it occurs
    labels = np.array([*encoded.dictionary.to_pylist(), None], object)
    codes = to_numbers(encoded.indices.cast(pa.float64()))
    return labels[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def _as_vectors(array: pa.Array) -> Array | None:
    """Return a column of equally long lists of numbers, such as embeddings, as a table."""
    if not _is_list(array.type) or not _is_numeric(array.type.value_type) or array.null_count:
        return None
    if len(compute.unique(compute.list_value_length(array))) != 1:
        return None
    return _as_column(array.flatten()).reshape(len(array), -1)


def _from_arrow(table: pa.Table, name: str) -> TypedTable:
    saved = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [title for title in saved if isinstance(title, str)]  # a plain range is saved as a dictionary
    titles = table.column_names
    typed = TypedTable(name, [], [])
    for position in sorted(range(len(titles)), key=lambda position: titles[position] not in index):
        title = titles[position]
        array = table.column(position).combine_chunks()
        if (vectors := _as_vectors(array)) is not None:
            typed.names += [f"{title}{number}" for number in range(1, vectors.shape[1] + 1)]
            typed.columns += list(vectors.T)
        else:
            typed.names.append("" if [title] == index or title.startswith("__index_level_") else title)
            typed.columns.append(_as_column(array))
    return typed


def from_stream(frame: Any) -> TypedTable:
    """Return the columns of any object that exports an Arrow stream."""
    return _from_arrow(pa.RecordBatchReader.from_stream(frame).read_all(), "data frame")


def _read_batches(source: Source, reader: parquet.ParquetFile) -> pa.Table:
    """Read a file whose lists and repeated texts may take far more memory than its counts suggest."""
    # The metadata of single columns would say more, but pyarrow aborts the process if that is damaged.
    source.reserve(COPIES * 8 * reader.metadata.num_rows * reader.metadata.num_columns)
    batches = []
    size = 0
    for batch in reader.iter_batches(BATCH_ROWS, use_threads=False):
        size += batch.nbytes
        source.reserve(COPIES * size)
        batch.validate(full=True)
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema_arrow)


def read_parquet(source: Source) -> TypedTable:
    with source.seekable() as file:
        try:
            table = _read_batches(source, parquet.ParquetFile(file))
            return replace(_from_arrow(table, source.name), first_id=1)
        except MdsError:
            raise
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise source.error(f"it is not valid Parquet: {str(error).strip()}") from None
