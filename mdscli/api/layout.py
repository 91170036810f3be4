"""`mdscli.layout`."""

from typing import Any

from mdscli.data import Layout
from mdscli.files.ids import match_rows
from mdscli.files.read import read_input, read_layout
from mdscli.machine.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.problem import Problem


def layout(source: Any, *, observer: Observer | None = None, **keywords: Any) -> Layout:
    """Coordinates whose distances match those of a graph or a table.

    `source` is a path, a sparse adjacency matrix, or a square or condensed array of distances. The
    keywords are the options of `mdscli layout`, such as `dim=3` or `backend="smacof"`. The result has
    `ids`, `coordinates`, `summary` and `diagnostics`.
    """
    options, observer = LayoutOptions.parse(keywords), observer or Observer()
    with observer.time_limit(options.time_limit), single_threaded_blas():
        items, start = read_input(source, options), None
        if options.has_given_start:
            given = read_layout(options.init)
            start = given.coordinates[match_rows(items.ids, given)]
        return Problem(items).solve(options, observer, start)
