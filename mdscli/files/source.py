"""A file or pipe, as bytes or as blocks of UTF-8 text."""

import bz2
import codecs
import errno
import gzip
import io
import lzma
import math
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import Any, BinaryIO

from mdscli.errors import DataError
from mdscli.machine import resources

COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
SIGNATURES = {".gz": rb"\x1f\x8b", ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)", ".xz": rb"\xfd7zXZ\0"}
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]  # in order of preference
NOT_TEXT = "this is neither text nor a format that mdscli reads; save it as UTF-8 CSV"
HEAD_BYTES = 1 << 15
BLOCK_BYTES = 1 << 22
LONGEST_BLOCK = 1 << 24  # unless one line is longer
LONGEST_LINE = 1 << 26


def format_suffix(path: Any) -> str:
    """The suffix that names the format: `.csv` of `a.CSV.gz`."""
    path = PurePath(os.fspath(path).lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSIONS else path.suffix


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


class Source:
    """It can be read any number of times: a file is opened again, and a pipe is kept in memory."""

    has_header: bool | None = None  # these two are known of text that we made from an object
    delimiter: str | None = None

    def __init__(self, path: Any, content: bytes | None = None) -> None:
        self.path = os.fspath(path)
        self.name = "stdin" if self.path == "-" else self.path
        self.suffix = format_suffix(self.path)
        self._piped = content
        self._unpacked, self._share_unpacked, self._whole = 0, 1.0, 0
        if self.path == "-":
            if sys.stdin is None:
                raise OSError(errno.EBADF, "it is closed", "stdin")
            self._piped = self._drain(sys.stdin.buffer)
        elif content is None and not stat.S_ISREG(os.stat(self.path).st_mode):
            with open(self.path, "rb") as pipe:
                self._piped = self._drain(pipe)
        with self._raw() as file:
            first = file.read(10)
        self.compression = next((key for key, mark in SIGNATURES.items() if re.match(mark, first)), None)
        with self.open() as file:
            self.start = file.read(1024)
        if not self.start:
            raise self.error("it is empty")

    def error(self, cause: str, line: int | None = None) -> DataError:
        return DataError(f"{self.name}, line {line}: {cause}" if line else f"{self.name}: {cause}")

    def _raw(self) -> BinaryIO:
        return open(self.path, "rb") if self._piped is None else io.BytesIO(self._piped)

    @contextmanager
    def _unpacking(self, raw: BinaryIO) -> Iterator[BinaryIO]:
        if not self.compression:
            yield raw
            return
        try:
            yield COMPRESSIONS[self.compression].open(raw)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise self.error(f"the compressed data is damaged or cut short ({error})") from None

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._raw() as raw, self._unpacking(raw) as file:
            yield file

    def seekable(self) -> BinaryIO:
        """The unpacked bytes, for readers that jump about."""
        if not self.compression:
            return self._raw()
        with self.open() as file:
            return io.BytesIO(self._drain(file))

    def reserve(self, size: float) -> None:
        resources.require_memory(
            size, f"{self.name}: reading it", "use a smaller input, or a machine with more memory"
        )

    def reserve_so_far(self, size: float) -> None:
        """For a reader that grows as it goes. Unpacking is quicker than parsing, so a compressed file that
        seems set to outgrow the memory is measured first. Half allows for a rest that is cheaper."""
        self.reserve(size)
        if self._unpacked < LONGEST_BLOCK or size < self._share_unpacked * resources.usable_memory():
            return
        growth = max(size / self._unpacked / 2, 1)
        self.reserve(growth * self._whole)
        if not self._whole:
            with self.open() as file:
                while block := file.read(1 << 18):
                    self._whole += len(block)
                    self.reserve(growth * self._whole)

    def _joined(self, blocks: Iterator[bytes], growth: float) -> bytes:
        kept = io.BytesIO()
        for block in blocks:
            kept.write(block)
            self.reserve_so_far(growth * kept.tell())
        return kept.getvalue()

    def _drain(self, file: BinaryIO) -> bytes:
        return self._joined(iter(lambda: file.read(BLOCK_BYTES), b""), 2)

    def _utf8(self, data: bytes) -> bytes:
        if not data.isascii():
            from charset_normalizer import from_bytes

            readings = from_bytes(
                data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
            )
            best = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
            data = b"\0" if best is None else str(best).encode()
        if b"\0" in data:
            raise self.error(NOT_TEXT)
        return data

    def blocks(self) -> Iterator[bytes]:
        """The text, cut between rows. The first block is short, and long enough to show a table's shape."""
        with self._raw() as raw, self._unpacking(raw) as file:
            if b"\0" in self.start:  # wide characters cannot be cut at a byte
                if not self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
                    raise self.error(NOT_TEXT)
                yield from self._cut(io.BytesIO(self._utf8(self._drain(file))))
            else:
                packed = os.path.getsize(self.path) if self._piped is None else len(self._piped)
                for block in self._cut(file):
                    if self.compression:
                        self._unpacked, self._share_unpacked = file.tell(), raw.tell() / packed
                        self.reserve_so_far(self._unpacked)
                    yield self._utf8(block)

    def _cut(self, file: BinaryIO) -> Iterator[bytes]:
        rest, size, least_lines = b"", HEAD_BYTES, 16
        while more := file.read(size):
            block = rest + more
            end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            few = (
                least_lines
                and sum(line.strip()[:1] not in b"#%" for line in block.splitlines()) <= least_lines
            )
            quoted = b'"' in block and block.count(b'"', 0, end) % 2
            if len(block) - end > LONGEST_LINE:
                raise self.error(f"a line is longer than the limit of {LONGEST_LINE >> 20} MB")
            if not end or len(more) < size or ((few or quoted) and len(block) < LONGEST_BLOCK):
                rest, size = block, max(size, len(block))
            else:
                yield block[:end]
                rest, size, least_lines = block[end:], BLOCK_BYTES, 0
        if rest:
            yield rest

    @cached_property
    def head(self) -> bytes:
        return next(self.blocks(), b"")

    @cached_property
    def fits_in_head(self) -> bool:
        return len(list(islice(self.blocks(), 2))) < 2

    @cached_property
    def opening(self) -> bytes:
        """The head, or nothing if the file is not text."""
        try:
            return self.head
        except DataError:
            return b""

    def text(self, growth: float = 4) -> bytes:
        """All the text, for a reader that needs `growth` bytes of memory for each byte of it."""
        return self._joined(self.blocks(), growth)
