"""A file or pipe, as unpacked bytes or as blocks of UTF-8 text."""

import codecs
import errno
import io
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, BinaryIO

from mdscli.errors import DataError
from mdscli.native import resources

log = logging.getLogger("mdscli")
Path = str | os.PathLike[str]
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
LEGACY = [
    "cp1250",
    "cp1251",
    "cp1252",
    "cp1253",
    "cp1254",
    "mac-roman",
    "cp932",
    "cp949",
    "gb18030",
    "big5hkscs",
]
NOT_TEXT = "this is neither text nor a format that mdscli reads; save it as UTF-8 CSV, or give --encoding"
START_BYTES = 1 << 10  # by which a binary format is known
HEAD_BYTES = 1 << 15  # by which a text format is known
HEAD_ROWS = 16  # the head has at least so many, however long they are
BLOCK_BYTES = 1 << 22
LONGEST_BLOCK = 1 << 24  # unless one line is longer
LONGEST_LINE = 1 << 26
SAMPLE_BYTES = 1 << 20  # of a compressed file, to tell its ratio
USUAL_RATIO = 100
MAX_UNPACKED = 250 * 10**6  # from a file that is compressed past the usual ratio
ZIP_HEADER_BYTES = 30  # before the name of a member
# Longer than the signatures that xopen goes by: text may start with BZh, and Zstandard with a frame to skip.
_SIGNATURES = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\0",
    "zst": rb"\(\xb5/\xfd|[P-_]\*M\x18",
}
_COMPRESSED = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in _SIGNATURES.items())
)


def without_compression(path: Path) -> str:
    """Return a path without the suffix of its compression: `a.csv` of `a.csv.gz`."""
    stem, suffix = os.path.splitext(os.fspath(path))
    return stem if suffix.lower() in COMPRESSIONS else stem + suffix


def format_suffix(path: Any) -> str:
    """Return the suffix that names the format: `.csv` of `a.CSV.gz`."""
    return PurePath(without_compression(path).lower()).suffix


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _has_rows(text: bytes, count: int) -> bool:
    """Tell whether more than so many lines are neither empty nor comments."""
    rows = re.finditer(rb"\n[ \t]*[^\s#%]", with_line_feeds(text))
    return any(islice(rows, count, None))


def _end_of_rows(text: bytes, fewest_rows: int) -> int:
    """Return where to cut after the last whole row, or 0 to wait for more text."""
    end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
    too_few = fewest_rows and not _has_rows(text, fewest_rows)
    in_quotes = b'"' in text and text.count(b'"', 0, end) % 2
    return 0 if (too_few or in_quotes) and len(text) < LONGEST_BLOCK else end


class Source:
    """An input that can be read any number of times: a file is opened again, and a pipe is kept in memory."""

    def __init__(self, path: Path, content: bytes | None = None, encoding: str | None = None) -> None:
        self.path = os.fspath(path)
        self.name = "stdin" if self.path == "-" else self.path
        self.suffix = format_suffix(self.path)
        self._given_encoding = encoding
        self._found_encoding: str | None = None
        self._share_read = 1.0  # of the unpacked bytes, by the latest reader
        self._content = self._piped() if content is None else content
        with self._raw() as raw:
            signature = _COMPRESSED.match(raw.read(START_BYTES))
        self._compression = signature.lastgroup if signature else None
        with self.open() as file:
            self.start = self._read(file, START_BYTES)
        if not self.start:
            raise self.error("it is empty")

    def decoded_as(self, encoding: str) -> "Source":
        """Return the same bytes, to be read in a given encoding."""
        return self if encoding == self._given_encoding else Source(self.path, self._content, encoding)

    @property
    def is_parquet(self) -> bool:
        return self.start.startswith(b"PAR1\x15")

    @property
    def is_workbook(self) -> bool:
        """Whether it is a ZIP archive whose first member is a part of an Excel workbook."""
        parts = (b"[Content_Types", b"xl/", b"_rels/", b"docProps/")
        return self.start.startswith(b"PK\x03\x04") and self.start.startswith(parts, ZIP_HEADER_BYTES)

    def error(self, cause: str, line: int | None = None) -> DataError:
        return DataError(f"{self.name}, line {line}: {cause}" if line else f"{self.name}: {cause}")

    def reserve(self, size: float) -> None:
        """Refuse to go on if so many bytes would not fit in memory."""
        resources.require_memory(
            size, f"{self.name}: reading it", "use a smaller input, or a machine with more memory"
        )

    def reserve_so_far(self, size: float) -> None:
        """Check the memory of a reader that grows. The rest of the file is taken to be half as costly."""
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
        return open(self.path, "rb") if self._content is None else io.BytesIO(self._content)

    @contextmanager
    def _raw_and_unpacked(self) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        with self._raw() as raw:
            if self._compression is None:
                yield raw, raw
                return
            from xopen import xopen  # late, since most files are not compressed

            with xopen(raw, "rb", threads=0, format=self._compression) as file:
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
        """The count of unpacked bytes. For a large compressed file it is estimated from the start."""
        packed = os.path.getsize(self.path) if self._content is None else len(self._content)
        if self._compression is None:
            return packed
        size = 0
        with self._raw_and_unpacked() as (raw, file):
            while piece := self._read(file, 1 << 18):
                size += len(piece)
                if raw.tell() > SAMPLE_BYTES + size / USUAL_RATIO:
                    return size * packed / raw.tell()
                if size > MAX_UNPACKED:
                    raise self.error(
                        f"it unpacks to over {MAX_UNPACKED // 10**6} MB, past the limit for a file"
                        f" compressed more than {USUAL_RATIO}-fold; if it fits in memory, unpack it first"
                    )
                self.reserve(size)
        return size

    def _pieces(self) -> Iterator[bytes]:
        """Yield the unpacked bytes. The first pieces are short, since a reader may want only the head."""
        done = 0
        with self.open() as file:
            while piece := self._read(file, min(max(done, HEAD_BYTES), BLOCK_BYTES)):
                done += len(piece)
                self._share_read = min(done / self.size, 1) if done > SAMPLE_BYTES else 1
                yield piece

    def seekable(self) -> BinaryIO:
        """Return the unpacked bytes, for readers that jump about."""
        return io.BytesIO(self._joined(self._pieces())) if self._compression else self._raw()

    def _detect_encoding(self, sample: bytes) -> str:
        import chardet

        found = chardet.detect(
            sample, max_bytes=len(sample), compat_names=False, include_encodings=UNICODE + LEGACY
        )
        if not (encoding := found["encoding"]):
            raise self.error(NOT_TEXT)
        if encoding in LEGACY:
            log.info("%s: read as %s; if a label looks wrong, give --encoding", self.name, encoding)
        return encoding

    def _utf8_pieces(self) -> Iterator[bytes]:
        """Yield the text as UTF-8. The first bytes that are not ASCII settle its one encoding."""
        pieces = self._pieces()
        for first in pieces:
            if self._given_encoding or not first.isascii() or b"\0" in first:
                break
            yield first
        else:
            return
        first += next(pieces, b"")  # in case its only such character is cut in two
        encoding = self._given_encoding or self._found_encoding or self._detect_encoding(first)
        self._found_encoding = encoding
        try:
            for text in codecs.iterdecode(chain([first], pieces), encoding):
                if "\0" in text:
                    raise self.error(f"it holds a NUL byte, so {NOT_TEXT}")
                yield text.encode()
        except UnicodeError:
            if self._given_encoding:
                raise self.error(f"it is not {encoding} text; give another --encoding, or none") from None
            raise self.error(
                f"it starts as {encoding} text, and goes on as something else; save it as UTF-8"
            ) from None

    def blocks(self) -> Iterator[bytes]:
        """Yield the text, cut between rows. The first block is short, but shows a table's shape."""
        text = b""
        fewest_rows = HEAD_ROWS
        for index, piece in enumerate(self._utf8_pieces()):
            if end := _end_of_rows(text, fewest_rows):
                yield text[:end]
                text = text[end:]
                fewest_rows = 0
            elif len(text) > LONGEST_LINE:
                raise self.error(f"a line is longer than the limit of {LONGEST_LINE >> 20} MB")
            text += piece if index else piece.removeprefix(codecs.BOM_UTF8)
        if text:
            yield text

    @cached_property
    def head(self) -> bytes:
        """The first block of text."""
        return next(self.blocks(), b"")

    @cached_property
    def fits_in_head(self) -> bool:
        """Whether the head is all the text."""
        return len(list(islice(self.blocks(), 2))) < 2

    @cached_property
    def opening(self) -> bytes:
        """The head, or nothing if the file is not text."""
        try:
            return self.head
        except DataError:
            return b""

    def text(self, growth: float = 4) -> bytes:
        """Return all the text, for a reader that needs `growth` bytes of memory for each byte of it."""
        return self._joined(self.blocks(), growth)
