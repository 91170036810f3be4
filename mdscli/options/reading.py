"""The options that settle what a file's content cannot."""

import codecs
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

from mdscli.errors import UsageError
from mdscli.options.base import Data, Options, option

MEANINGS = ("edges", "pairs", "neighbours", "adjacency", "distances", "points", "counts", "layout")
FORMAT_NAMES = (
    "mtx",
    "metis",
    "phylip",
    "mega",
    "sif",
    "graphml",
    "gml",
    "pajek",
    "dot",
    "gexf",
    "json",
    "cyjs",
)
STANDARDIZATIONS = ("total", "max", "sqrt", "root4", "log1p", "presence", "zscore", "wisconsin")
USUAL_METRICS = (
    "euclidean", "cityblock", "cosine", "correlation", "chebyshev", "braycurtis", "jaccard", "hellinger",
    "chord", "chisquare", "aitchison", "ruzicka", "kulczynski", "horn", "gower",
)  # fmt: skip


@dataclass(kw_only=True, eq=False, repr=False)
class ReadOptions(Options):
    holds_weights = False  # no option: true while a table of pair weights is being read
    allows_gaps = False  # no option: true while a layout that may leave axes free is being read
    input_format: str | None = option(
        None,
        "What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its"
        " neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature"
        f" and amount) or layout. Or its format: {', '.join(FORMAT_NAMES)}.",
        "Input",
        metavar="FORMAT",
        shown="by content",
        suggest=[*MEANINGS, *FORMAT_NAMES],
    )
    columns: str | None = option(
        None,
        "An edge's two ends and its value, or the features of points: names, numbers, and ranges such as"
        " 2-36 or first:last.",
        "Input",
        listed=True,
    )
    drop_columns: str | None = option(
        None, "Columns to keep out of the fit, given as for --columns.", "Input", listed=True
    )
    id_column: str | None = option(
        None, "The column that names the items.", "Input", metavar="NAME", shown="by content"
    )
    no_ids: bool = option(False, "No column names the items, so number them.", "Input")
    transpose: bool = option(False, "The items are the table's columns, and its rows are features.", "Input")
    attributes: Data = option(
        None, "A table of further columns for the items, joined by id.", "Input", metavar="FILE"
    )
    header: bool | None = option(
        None, "Whether the first row names the columns.", "Input", shown="by content"
    )
    delimiter: str | None = option(
        None, "What separates cells: a character, tab or space.", "Input", metavar="CHAR", shown="by content"
    )
    decimal: Literal["point", "comma"] | None = option(
        None, "The decimal mark. The other mark may group thousands.", "Input", shown="by content"
    )
    comments: bool | None = option(
        None, "Whether lines that start with # or % are comments.", "Input", shown="unless they fit the table"
    )
    encoding: str | None = option(
        None,
        "The encoding of a text file, such as utf-8 or cp1252.",
        "Input",
        metavar="NAME",
        shown="by content",
        suggest=["utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp1254", "mac-roman", "shift-jis", "gbk"],
    )
    sheet: str | None = option(
        None, "The sheet of a workbook, by name or number.", "Input", metavar="NAME", shown="the only one"
    )
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = option(
        None,
        "What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.",
        "Input",
        shown="by its column's name",
    )
    largest_component: bool = option(False, "Keep only a graph's largest connected component.", "Input")
    metric: str | None = option(
        None,
        "The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,"
        " aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points.",
        "Features",
        metavar="NAME",
        shown="euclidean",
        suggest=USUAL_METRICS,
    )
    standardize: str | None = option(
        None,
        "Change the features first, in this order: total (of each row), max or zscore (of each column),"
        " wisconsin (max, then total), sqrt, root4, log1p, presence.",
        "Features",
        listed=True,
        suggest=STANDARDIZATIONS,
    )
    stepacross: bool = option(
        False, "Replace distances by shortest paths through the pairs that share something.", "Input"
    )
    correction: Literal["lingoes", "cailliez"] | None = option(
        None,
        "Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.",
        "Input",
    )
    symmetrize: bool = option(False, "Average a table with its transpose, and zero its diagonal.", "Input")
    clip_negative: bool = option(False, "Read a negative distance as 0, as is usual for Fst.", "Input")
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = option(
        None,
        "The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation),"
        " largest + smallest − s (reverse) or 1/s (reciprocal).",
        "Input",
    )

    @property
    def measures_rows(self) -> bool:
        """Whether the options say how to find the distances between rows of features."""
        return bool(self.metric or self.standardize)

    @property
    def wants_rows(self) -> bool:
        """Whether the options say that each row is an item, with features or coordinates."""
        if self.input_format:
            return self.input_format in ("points", "counts", "layout")
        return self.measures_rows or self.transpose

    def __post_init__(self) -> None:
        self.columns = _with_quoted_names(self.columns)
        self.drop_columns = _with_quoted_names(self.drop_columns)
        self.id_column = _number_as_text(self.id_column)
        self.sheet = _number_as_text(self.sheet)
        if isinstance(self.input_format, str):
            self.input_format = self.input_format.lower().replace("neighbors", "neighbours")
        if callable(self.metric):
            raise UsageError(
                "--metric takes the name of a distance, such as cosine; for one of your own, pass the"
                " distances themselves, as from scipy's pdist(points, function)"
            )
        super().__post_init__()
        if self.id_column and self.no_ids:
            raise UsageError("--id-column and --no-ids contradict each other; give one of them")
        if self.encoding is not None:
            _require_text_encoding(self.encoding)


def _number_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def _with_quoted_names(columns: Any) -> Any:
    """Quote the names in a Python caller's list that hold a comma, since commas will join them."""
    if not isinstance(columns, list | tuple):
        return columns
    return ['"' + str(name).replace('"', '""') + '"' if "," in str(name) else name for name in columns]


def _require_text_encoding(name: str) -> None:
    try:
        "".encode(codecs.lookup(name).name)  # codecs such as base64 refuse to encode text
    except (LookupError, TypeError, ValueError):
        raise UsageError(f"--encoding must name a text encoding, such as cp1252, not {name!r}") from None
