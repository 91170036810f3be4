"""Tables in Markdown and LaTeX. Every cell is text, and none of its characters is taken for markup."""

import re

from mdscli.errors import printable

# An underscore inside a word is plain in CommonMark.
MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
LATEX_SPELLINGS = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # at the start of a row, these two would be read as part of the last row's \\
    "*": "{*}",
}


def markdown_table(headings: list[str], rows: list[list[str]], labels: int) -> str:
    """Write a table whose first `labels` columns are set to the left, and the others to the right."""
    rule = [":--"] * labels + ["--:"] * (len(headings) - labels)
    header, *body = ([_for_markdown(cell) for cell in row] for row in (headings, *rows))
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *body))


def latex_table(headings: list[str], rows: list[list[str]], labels: int) -> str:
    """Write a table whose first `labels` columns are set to the left, and the others to the right."""
    alignment = "l" * labels + "r" * (len(headings) - labels)
    header, *body = (" & ".join(map(_for_latex, row)) + r" \\" for row in (headings, *rows))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _on_one_line(cell: str) -> str:
    return printable(cell).replace("\n", " ")


def _for_markdown(cell: str) -> str:
    return MARKDOWN_SPECIALS.sub(r"\\\g<0>", _on_one_line(cell))


def _for_latex(cell: str) -> str:
    text = _on_one_line(cell).translate(str.maketrans(LATEX_SPELLINGS))
    text = re.sub(r"-(?=-)", "-{}", text)  # two hyphens would become a dash
    return text.replace("–", "--")
