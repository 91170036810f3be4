"""Encodings, compression, and files that are too large."""

import bz2
import gzip
import itertools
import logging
import lzma
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from xopen import xopen

from mdscli.errors import DataError, UsageError
from mdscli.files import source
from mdscli.files.delimited import text as sheet
from mdscli.files.read import read_any
from mdscli.files.source import Source
from mdscli.native import resources
from tests.conftest import COMMAND

WESTERN = "José Zoë François Björn Müller Søren Forlì Genève Málaga O’Hare £5 5°C A–B São Þór é ½"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_one_short_row_is_enough(encoding):
    for label in WESTERN.split():
        text = f"{label};Bern;12\n"
        assert Source("file", text.encode(encoding)).text() == text.encode()


@pytest.mark.parametrize(
    "encoding, towns",
    [
        ("shift_jis", "東京 大阪 名古屋 札幌 ポートランド"),  # the second byte of ポ is a bar
        ("gbk", "北京 上海 广州 深圳 天津"),
        ("big5", "臺北 高雄 臺中 新竹 基隆"),
        ("cp949", "서울 부산 인천 대구 광주"),
        ("cp1251", "Москва Казань Самара Омск Пермь"),
        ("cp1250", "Łódź Kraków Gdańsk Poznań Wrocław"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα Βόλος Χανιά"),
        ("mac_roman", "Orléans Besançon Nîmes Genève Béziers"),
    ],
)
def test_other_encodings_are_read_and_named(load, caplog, encoding, towns):
    labels = towns.split()
    text = "".join(f"{one};{other};12\r\n" for one, other in itertools.pairwise(labels))
    with caplog.at_level(logging.INFO, "mdscli"):
        assert load(text.encode(encoding)).ids.tolist() == labels
    assert caplog.text.count("read as") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_character_may_lie_anywhere_among_the_blocks(encoding):
    for before in range(60, 132):
        text = "a" * before + "€ b\n" + "Zürich Köln\n" * 20
        with patch.multiple(source, HEAD_BYTES=32, BLOCK_BYTES=64):
            assert Source("file", text.encode(encoding)).text() == text.encode()


@pytest.mark.parametrize("encoding", ["cp1254", "utf-32-le", "utf-16-be", "utf-8"])
def test_the_encoding_can_be_given(load, encoding):
    assert load("İzmir,Muğla".encode(encoding), encoding=encoding).ids.tolist() == ["İzmir", "Muğla"]


def test_a_wrong_encoding_is_an_error(load):
    with pytest.raises(DataError, match="not utf-8 text"):
        load("Zürich,Bern".encode("cp1252"), encoding="utf-8")
    with pytest.raises(UsageError, match="--encoding"):
        load("a,b", encoding="base64")


def test_utf_32_needs_no_byte_order_mark(load):
    assert load("Zürich,Bern\nBern,Basel\n".encode("utf-32-le")).ids.tolist() == ["Zürich", "Bern", "Basel"]


def test_compression_is_known_by_its_whole_signature(load, tmp_path):
    assert load("BZh1,b").ids.tolist() == ["BZh1", "b"]
    with xopen(tmp_path / "a.zst", "wb", threads=0) as file:
        file.write(b"a,b\n")
    frame_to_skip = b"P*M\x18\x04\0\0\0note"
    assert load(frame_to_skip + (tmp_path / "a.zst").read_bytes()).ids.tolist() == ["a", "b"]


def test_a_file_has_one_encoding():
    rows = "Zürich,Bern\n" * 20_000
    with pytest.raises(DataError, match="starts as utf-8"):
        read_any(Source("file", rows.encode() + rows.encode("cp1252")))


@pytest.mark.parametrize("name, pack", [("a.csv", gzip.compress), ("a.xz", bz2.compress), ("a.gz", bytes)])
def test_compression_is_known_by_content(load, name, pack):
    assert load(pack(b"a,b\n"), name).ids.tolist() == ["a", "b"]


def test_a_line_past_the_limit_is_refused():
    with (
        patch.object(source, "LONGEST_LINE", 1 << 20),
        pytest.raises(DataError, match="longer than the limit"),
    ):
        read_any(Source("file", b"1" * (1 << 22)))


def unpacking_to(megabytes, filling, pack=gzip.compress):
    return pack(b"1 2\n" * 9000) + pack(filling * ((1 << 20) // len(filling))) * megabytes


@pytest.mark.parametrize(
    "filling, pack", [(b"1 2\n", gzip.compress), (b"\n", gzip.compress), (b"a b\n", lzma.compress)]
)
def test_a_bomb_is_refused_before_it_is_parsed(filling, pack):
    with (
        patch.object(sheet, "count_lines") as parsed,
        pytest.raises(DataError, match="unpacks to over"),
    ):
        read_any(Source("file", unpacking_to(8000, filling, pack)))
    assert not parsed.called


def test_a_file_whose_rows_would_not_fit_is_refused_at_its_start():
    with (
        patch.object(resources, "usable_memory", lambda: 1e9),
        patch.object(sheet, "count_lines", wraps=sheet.count_lines) as parsed,
        pytest.raises(DataError, match="memory"),
    ):
        read_any(Source("file", unpacking_to(200, b"1 2\n")))
    assert parsed.call_count < 10


def test_a_file_that_only_starts_like_a_bomb_is_read():
    noise = b"".join(b"#%s\n" % np.random.default_rng(at).bytes(500).hex().encode() for at in range(4000))
    data = unpacking_to(24, b"# and again" * 20 + b"\n") + gzip.compress(noise + b"2 3\n", 1)
    with patch.object(resources, "usable_memory", lambda: 4e8):
        assert len(read_any(Source("file", data))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_process_under_a_memory_cap_refuses_a_bomb(save):
    bomb = save(unpacking_to(8000, b"1"))
    capped = ["sh", "-c", 'ulimit -v 1500000; exec "$@"', "sh", *COMMAND, "layout", bomb]
    run = subprocess.run(capped, capture_output=True, text=True, timeout=100)
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)
    assert "unpacks to over 250 MB" in run.stderr
