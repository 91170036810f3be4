"""The summary as Markdown and LaTeX."""

import gzip
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mdscli.experiments.markup import latex_table, markdown_table
from tests.support.comparisons import rows_of


def cells_as_rendered(markdown):
    """Return each cell's text, as another parser reads it. No cell may hold any markup."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert all(piece.type == "text" for cell in cells for piece in cell)
    return ["".join(piece.content for piece in cell) for cell in cells]


@given(st.text(r"ab1 \`*_[]()<>|&;~$#!-", min_size=1).map(str.strip))
@example("<script>a|b</script> **x** _y_ [l](u) &amp; a\\|b")
def test_markdown_cells_stay_text(label):
    assert cells_as_rendered(markdown_table(["name", "n"], [[label, "1"]], 1)) == ["name", "n", label, "1"]


@pytest.mark.parametrize(
    ("label", "latex"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("50%_a&b#$", r"50\%\_a\&b\#\$"),
        ("[1em]--x\ny", "{[}1em]-{}-x y"),
        ("1–2", "1--2"),
    ],
)
def test_latex_cells_stay_text(label, latex):
    assert latex_table(["name"], [[label]], 1).splitlines()[4] == latex + r" \\"


def test_the_summary_goes_to_the_format_of_its_suffix(cli, inputs):
    shutil.copy("graph.csv", "a|b_*.csv")
    command = (
        "compare",
        "a|b_*.csv",
        "--backend=smacof",
        "--allowances=3",
        "--starts=1",
        "--metrics=crossings",
    )
    assert cli(*command, "-o", "f.csv", "--summary", "s.md").code == 0
    (fit,) = rows_of("f.csv")
    cells = cells_as_rendered(Path("s.md").read_text())
    row = dict(zip(cells[:8], cells[8:], strict=True))
    assert (row["input"], row["fits"]) == ("a|b_*.csv", "1/1")
    assert float(row["normalized_error"].split()[0]) == pytest.approx(float(fit["normalized_error"]), 1e-3)
    assert row["crossings"].split()[0] == f"{int(fit['crossings']):,}"
    assert cli(*command, "--summary", "s.tex.gz").code == 0
    assert gzip.decompress(Path("s.tex.gz").read_bytes()).startswith(rb"\begin{tabular}{llrrrrrr}")
