"""Large files take a quicker path, which must agree with the plain one. Here the blocks are made tiny."""

import subprocess
import sys
from dataclasses import is_dataclass
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdscli.errors import MdsError
from mdscli.files import source
from mdscli.files.delimited import arrow_text as quick
from mdscli.files.delimited import text as sheet
from mdscli.files.read import read_any
from tests.support.table_files import PATTERN, REAL, SAVED


def outcome(data, blocks=1 << 22, small=1 << 30):
    with (
        patch.multiple(source, HEAD_BYTES=300, BLOCK_BYTES=blocks),
        patch.object(sheet, "SMALL_BYTES", small),
    ):
        try:
            found = read_any(source.Source("file", data))
        except MdsError as error:
            return str(error)
    return as_lists(found)


def as_lists(value):
    if is_dataclass(value) or isinstance(value, dict):
        return {
            name: as_lists(part) for name, part in (vars(value) if is_dataclass(value) else value).items()
        }
    return value.tolist() if hasattr(value, "tolist") else value


def assert_paths_agree(data):
    plain = outcome(data, 150)
    np.testing.assert_equal(outcome(data, 150, small=0), plain)
    return plain


LABELS = st.sampled_from(
    [
        "1",
        "2",
        "30",
        "007",
        "-4",
        "+5",
        "0x1F",
        "9" * 19,
        "a",
        "é",
        "NA",
        '"b c"',
        '" d"',
        '"e""f"',
        '"g\nh"',
        "'=i",
        "#j",
    ]
)
VALUES = st.sampled_from(
    ["1", "2.5", "1e3", ".5", "0", "3 ", "1D2", "", "-1", "x"][:6] * 9 + ["1D2", "", "-1", "x"]
)
ODDITIES = st.sampled_from(
    [
        "",
        "  ",
        "# note",
        "---{0}---{0}1",
        "\ufeffFROM{0}to{0}km",
        "FROM{0}to{0}km",
        "// a{0}b{0}1",
        "% a,b,1",
        "{0}{0}",
        "from{0}to{0}km",
        "1{0}2",
        "1{0}2{0}3{0}4",
        "{0}2{0}3",
    ]
)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(LABELS, LABELS, VALUES) | st.tuples(*[st.integers(0, 99).map(str)] * 3),
        min_size=20,
        max_size=50,
    ),
    st.lists(ODDITIES, max_size=1),
    st.sampled_from([",", ", ", "\t", ";", " ", "  "]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_edge_lists_read_alike_on_both_paths(rows, oddities, delimiter, end):
    lines = [delimiter.join(row) for row in [("from", "to", "km"), *[("1", "2", "0.5")] * 60, *rows]]
    lines[-5:-5] = [oddity.format(delimiter) for oddity in oddities]
    assert_paths_agree(end.join(lines).encode())


@pytest.mark.parametrize("delimiter, mark", [(",", "."), (";", ","), ("   ", "."), ("\t", ".")])
@pytest.mark.parametrize("shape", ["square", "lower", "labelled", "gaps"])
def test_tables_read_alike_on_both_paths(delimiter, mark, shape):
    table = np.abs(np.subtract.outer(*[np.arange(40) ** 2 / 8] * 2))
    if shape == "gaps":
        table[30, 39] = table[39, 30] = np.nan
    rows = [[str(value).replace(".", mark) for value in row] for row in table.tolist()]
    if shape == "lower":
        rows = [row[: at + 1] for at, row in enumerate(rows)]
    if shape == "labelled":
        rows = [[f"v{at}" for at in range(40)], *([f'"v{at}"', *row] for at, row in enumerate(rows))]
    with patch.object(quick, "_parse", wraps=quick._parse) as quick_path:
        found = assert_paths_agree("\n".join(map(delimiter.join, rows)).encode())
    np.testing.assert_equal(found["distances"], table.tolist())
    assert quick_path.called or (shape == "labelled" and "  " in delimiter)  # spaces in quotes must stay


def test_many_labels_keep_their_order_and_late_faults_their_line():
    ends = np.random.default_rng(0).integers(3000, size=(9000, 2))
    lines = [f"v{a},v{b},1.5" for a, b in ends]
    found = outcome("\n".join(lines).encode(), 5000, small=0)
    assert found["ids"] == list(dict.fromkeys(f"v{each}" for each in ends.flat))
    pairs = {frozenset(found["ids"][end] for end in edge) for edge in found["edges"]}
    assert pairs == {frozenset([f"v{a}", f"v{b}"]) for a, b in ends if a != b}
    for fault in "a,b,-1", "a,b,x", "a,,1":
        assert "line 8001:" in outcome("\n".join([*lines[:8000], fault, *lines]).encode(), 5000, small=0)


SEEDS = [
    *SAVED.values(),
    *(
        text.replace(" / ", "\n").encode()
        for text in [
            REAL + "3 3 2 / 1 2 1.5 / 2 3 4",
            PATTERN + "3 3 1 / 1 2",
            "3 2 1 / 2 5 / 1 5 3 7 / 2 7",
            "3 / a / b 1 / c 2 3",
            ",a,b,c / a,0,1,2 / b,1,0,3 / c,2,3,0",
            "id,x,y / a,1,2 / b,3,4",
            "graph 1 1 1 / node a 1 2 / stop",
        ]
    ),
]


@settings(max_examples=300)
@given(
    st.sampled_from(SEEDS),
    st.lists(
        st.tuples(
            st.integers(0, 90),
            st.integers(0, 4),
            st.binary(max_size=2) | st.sampled_from([*(bytes([each]) for each in b'\n,; "0-.'), b"9" * 30]),
        )
    ),
)
def test_damage_gives_a_result_or_a_clear_error(data, edits):
    for at, length, patch_bytes in edits:
        data = data[:at] + patch_bytes + data[at + length :]
    found = outcome(data)
    assert found.startswith("file") if isinstance(found, str) else len(found["ids"]) > 0


def test_small_files_need_no_heavy_imports_and_large_ones_no_pandas(save):
    script = """if True:
        import sys
        from mdscli.files.read import read_layout
        from mdscli.files.write import write_layout
        write_layout(read_layout(sys.argv[1]), sys.argv[1] + ".out")
        print(*sorted({"h5py", "numba", "pandas", "pyarrow", "scipy.sparse"} & set(sys.modules)))"""
    for count, imported in (3, ""), (90_000, "pyarrow"):
        path = save("id,x,y / " + " / ".join(f"v{at},{at}.5,2.5" for at in range(count)))
        assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == imported
        assert path.read_bytes() == path.with_suffix(".txt.out").read_bytes()
