"""numpy's `.npy`: square or condensed distances, points, edges or a layout."""

import math
import os
import tokenize
from typing import BinaryIO

import numpy as np

from mdscli.data import Array, Layout
from mdscli.files.formats import Format
from mdscli.files.matrices import Matrix, from_array
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions


def recognises(source: Source) -> bool:
    return source.start.startswith(b"\x93NUMPY")


def read(source: Source, options: ReadOptions) -> Matrix:
    with source.seekable() as file:
        try:
            old = np.lib.format.read_magic(file) == (1, 0)
            read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            shape, _, dtype = read_header(file)
            missing = file.tell() + math.prod(shape) * dtype.itemsize - file.seek(0, os.SEEK_END)
        except (ValueError, SyntaxError, TypeError, tokenize.TokenError) as error:
            raise source.error(f"the .npy header is damaged ({error})") from None
        if dtype.kind not in "biuf" or min(shape, default=0) < 0:
            raise source.error(f"expected an array of real numbers, not of {dtype} and shape {shape}")
        if missing > 0:
            raise source.error(
                f"it is cut short: {missing:,} bytes of its array of shape {shape} are missing"
            )
        source.reserve(math.prod(shape) * (dtype.itemsize + 8 * (dtype != np.float64)))
        file.seek(0)
        return from_array(np.load(file, allow_pickle=False), source.name, owned=True)


def write_array(values: Array, file: BinaryIO) -> None:
    """Write the header and the bytes, since `np.save` asks a file for its position, which a pipe has not."""
    values = np.ascontiguousarray(values)
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(values))
    file.write(values.data.cast("B"))


def write_layout(layout: Layout, file: BinaryIO) -> None:
    write_array(layout.coordinates, file)


FORMAT = Format(
    ("npy",), recognises, read, is_binary=True, output_suffixes=(".npy",), write_layout=write_layout
)
