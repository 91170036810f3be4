"""The options that settle what a file's content cannot."""

from dataclasses import dataclass
from typing import Literal

from mdscli.options.base import Options, option

MEANINGS = ("edges", "pairs", "adjacency", "distances", "points", "layout")


@dataclass(kw_only=True)
class ReadOptions(Options):
    holds_weights = False  # no option: true while a table of pair weights is being read
    input_format: str | None = option(
        None,
        "What the input holds: edges, pairs (the only known distances), adjacency, distances, points or"
        " layout. Or its format: mtx, metis, phylip, sif, graphml, gml, pajek, dot.",
        "Input",
        metavar="FORMAT",
        shown="by content",
        suggest=[*MEANINGS, "mtx", "metis", "phylip", "sif", "graphml", "gml", "pajek", "dot"],
    )
    columns: str | None = option(
        None,
        "Columns by name or number: an edge's two ends and its value, or the features of points.",
        "Input",
        metavar="A,B,...",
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
    edge_values: Literal["length", "strength", "ignore"] | None = option(
        None, "What an edge's value means. A strength s is length 1/s.", "Input", shown="by its column's name"
    )
    metric: str | None = option(
        None,
        "The distance between points, as scipy's cdist names it.",
        "Input",
        metavar="NAME",
        shown="euclidean",
        suggest=["euclidean", "cityblock", "cosine", "correlation", "chebyshev", "braycurtis", "jaccard"],
    )
    symmetrize: bool = option(False, "Average a table with its transpose, and zero its diagonal.", "Input")
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = option(
        None,
        "The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation),"
        " largest + smallest − s (reverse) or 1/s (reciprocal).",
        "Input",
    )

    def __post_init__(self) -> None:
        if isinstance(self.columns, list | tuple):
            self.columns = ",".join(map(str, self.columns))
        if self.input_format is not None:
            self.input_format = str(self.input_format).lower()
        super().__post_init__()
