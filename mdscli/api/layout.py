"""`mdscli.layout`."""

from typing import Any

from mdscli.data import Layout
from mdscli.files.read import read_input, read_start
from mdscli.native.threads import single_threaded_blas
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
        if options.backend in ("smacof", "classical") or options.has_weight_table or options.fix is not None:
            from mdscli.api.models import fit_model

            return fit_model(source, options, observer)
        with observer.reading():
            items = read_input(source, options)
            start = read_start(options.init, items) if options.has_given_start else None
        return Problem(items).solve(options, observer, start)
