"""Control codes in labels and file names never reach a terminal through a message."""

import shutil
import warnings
from pathlib import Path

import pytest

import mdscli
from mdscli.cli.messages import showing_notes
from mdscli.errors import printable

CODES = "\x1b[31m\x07\x9b\u202e"
NAME = f"a{CODES}.csv"


def has_codes(text):
    return any(code in text for code in "\x1b\x07\x9b\u202e")


@pytest.mark.parametrize(
    "arguments",
    [
        ["layout", NAME, "-o", "xy.csv"],
        ["layout", NAME, f"absent{CODES}", "-o", "out/{name}.h5", "--jobs", 1],
        ["layout", NAME, f"--{CODES}"],
        ["layout", NAME, "--backend", CODES],
        ["layout", NAME, "-o", f"{CODES}/xy.csv"],
        ["compare", NAME, "--starts", 1, "--allowances", 1, "-o", "f.csv", "--summary", "s.md"],
        ["score", NAME, f"xy{NAME}"],
    ],
)
def test_no_command_prints_them(cli, arguments):
    Path(NAME).write_text(f"source,target\n{CODES},b\nb,c\n")
    assert cli("layout", NAME, "-o", "xy.csv").code == 0
    shutil.copy("xy.csv", f"xy{NAME}")
    result = cli(*arguments)
    assert "\\x1b" in result.err
    assert not has_codes(result.err)


def test_nor_does_an_error_in_python(tmp_path):
    (tmp_path / NAME).write_text("")
    with pytest.raises(mdscli.DataError, match=r"\\x1b\[31m"):
        mdscli.read(tmp_path / NAME)


def test_nor_does_another_librarys_warning():
    with showing_notes(quiet=False):
        assert not has_codes(warnings.formatwarning(f"Glyph {CODES} missing", UserWarning, "a.py", 1))


def test_other_scripts_are_left_alone():
    text = "Zürich\u00a0می\u200cروم 東京"
    assert printable(text) == text
