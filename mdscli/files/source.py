"""A file or pipe, as unpacked bytes or as blocks of UTF-8 text."""

import codecs
import errno
import io
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, BinaryIO

from xopen import xopen

from mdscli.errors import DataError
from mdscli.files.encoding import LEGACY, encoding_of
from mdscli.native import resources

log = logging.getLogger("mdscli")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
NOT_TEXT = "this is neither text nor a format that mdscli reads; save it as UTF-8 CSV"
HEAD_BYTES = 1 << 15
HEAD_ROWS = 16
BLOCK_BYTES = 1 << 22
LONGEST_BLOCK = 1 << 24  # unless one line is longer
LONGEST_LINE = 1 << 26
SAMPLE_BYTES = 1 << 20  # of a compressed file, to tell its ratio
USUAL_RATIO = 100
MOST_UNPACKED = 250 * 10**6  # from a file that is compressed past the usual ratio


def format_suffix(path: Any) -> str:
    """The suffix that names the format: `.csv` of `a.CSV.gz`."""
    path = PurePath(os.fspath(path).lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSIONS else path.suffix


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _end_of_rows(text: bytes, least_rows: int) -> int:
    """Where to cut after the last whole row, or 0 to wait for more text."""
    end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
    too_few = least_rows and sum(line.strip()[:1] not in b"#%" for line in text.splitlines()) <= least_rows
    in_quotes = b'"' in text and text.count(b'"', 0, end) % 2
    return 0 if (too_few or in_quotes) and len(text) < LONGEST_BLOCK else end


class Source:
    """It can be read any number of times: a file is opened again, and a pipe is kept in memory."""

    has_header: bool | None = None  # these two are known of text that we made from an object
    delimiter: str | None = None

    def __init__(self, path: Any, content: bytes | None = None) -> None:
        self.path = os.fspath(path)
        self.name = "stdin" if self.path == "-" else self.path
        self.suffix = format_suffix(self.path)
        self._encoding: str | None = None
        self._share_read = 1.0  # of the unpacked bytes, by the latest reader
        self._content = self._piped() if content is None else content
        with self._raw_and_unpacked() as (raw, file):
            self._is_packed = file is not raw
            self.start = self._read(file, 1024)
        if not self.start:
            raise self.error("it is empty")

    def error(self, cause: str, line: int | None = None) -> DataError:
        return DataError(f"{self.name}, line {line}: {cause}" if line else f"{self.name}: {cause}")

    def reserve(self, size: float) -> None:
        resources.require_memory(
            size, f"{self.name}: reading it", "use a smaller input, or a machine with more memory"
        )

    def reserve_so_far(self, size: float) -> None:
        """For a reader that grows as it goes. The rest of the file is taken to be half as costly."""
        self.reserve(size + size * (1 / self._share_read - 1) / 2)

    def _piped(self) -> bytes | None:
        if self.path == "-":
            if sys.stdin is None:
                raise OSError(errno.EBADF, "it is closed", "stdin")
            return self._joined(iter(lambda: sys.stdin.buffer.read(BLOCK_BYTES), b""))
        if os.path.isfile(self.path):
            return None
        with open(self.path, "rb") as pipe:
            return self._joined(iter(lambda: pipe.read(BLOCK_BYTES), b""))

    def _joined(self, pieces: Iterable[bytes], growth: float = 2) -> bytes:
        kept = io.BytesIO()
        for piece in pieces:
            kept.write(piece)
            self.reserve_so_far(growth * kept.tell())
        return kept.getvalue()

    def _raw(self) -> BinaryIO:
        """Nameless, so that xopen goes by the content."""
        return (
            open(os.open(self.path, os.O_RDONLY), "rb")
            if self._content is None
            else io.BytesIO(self._content)
        )

    @contextmanager
    def _raw_and_unpacked(self) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        with self._raw() as raw, xopen(raw, "rb", threads=0) as file:
            yield raw, file

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._raw_and_unpacked() as (_, file):
            yield file

    def _read(self, file: BinaryIO, size: int) -> bytes:
        try:
            return file.read(size)
        except Exception as error:  # each decompressor has its own
            raise self.error(f"the data is damaged or cut short ({error})") from None

    @cached_property
    def size(self) -> float:
        """The unpacked bytes. Of a large file with a usual compression, an estimate from its start."""
        packed = os.path.getsize(self.path) if self._content is None else len(self._content)
        size = 0
        with self._raw_and_unpacked() as (raw, file):
            while piece := self._read(file, 1 << 18):
                size += len(piece)
                if raw.tell() > SAMPLE_BYTES + size / USUAL_RATIO:
                    return size * packed / raw.tell()
                if size > MOST_UNPACKED:
                    raise self.error(
                        f"it unpacks to over {MOST_UNPACKED // 10**6} MB, past the limit for a file"
                        f" compressed more than {USUAL_RATIO}-fold; if it fits in memory, unpack it first"
                    )
                self.reserve(size)
        return size

    def _pieces(self) -> Iterator[bytes]:
        """The unpacked bytes. The first pieces are short, since a reader may want only the head."""
        done = 0
        with self.open() as file:
            while piece := self._read(file, min(max(done, HEAD_BYTES), BLOCK_BYTES)):
                done += len(piece)
                self._share_read = min(done / self.size, 1) if done > SAMPLE_BYTES else 1
                yield piece

    def seekable(self) -> BinaryIO:
        """The unpacked bytes, for readers that jump about."""
        return io.BytesIO(self._joined(self._pieces())) if self._is_packed else self._raw()

    def _settle_encoding(self, sample: bytes) -> str:
        if not (encoding := encoding_of(sample)):
            raise self.error(NOT_TEXT)
        if encoding in LEGACY:
            log.info("%s: read as %s; if a label looks wrong, save it as UTF-8", self.name, encoding)
        return encoding

    def _utf8_pieces(self) -> Iterator[bytes]:
        """The first bytes that are not ASCII settle one encoding for the whole file."""
        pieces = self._pieces()
        for first in pieces:
            if not first.isascii() or b"\0" in first:
                break
            yield first
        else:
            return
        first += next(pieces, b"")  # in case its only such character is cut in two
        encoding = self._encoding = self._encoding or self._settle_encoding(first)
        try:
            for text in codecs.iterdecode(chain([first], pieces), encoding):
                if "\0" in text:
                    raise self.error(f"it holds a NUL byte, so {NOT_TEXT}")
                yield text.encode()
        except UnicodeError:
            raise self.error(
                f"it starts as {encoding} text, and goes on as something else; save it as UTF-8"
            ) from None

    def blocks(self) -> Iterator[bytes]:
        """The text, cut between rows. The first block is short, and long enough to show a table's shape."""
        text, least_rows = b"", HEAD_ROWS
        for piece in self._utf8_pieces():
            if end := _end_of_rows(text, least_rows):
                yield text[:end]
                text, least_rows = text[end:], 0
            elif len(text) > LONGEST_LINE:
                raise self.error(f"a line is longer than the limit of {LONGEST_LINE >> 20} MB")
            text += piece
        if text:
            yield text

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
