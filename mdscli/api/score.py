"""`mdscli.score`."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from mdscli.data import Input, Layout, Summary
from mdscli.errors import UsageError
from mdscli.files.read import read_any, read_input, read_layout
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.base import refuse_stdin_twice
from mdscli.options.score import ScoreOptions
from mdscli.scores.case import Study
from mdscli.scores.catalogue import canonical
from mdscli.scores.report import report
from mdscli.stress.sums import POWERS, default_weights


def score(
    source: Any, *layouts: Any, observer: Observer | None = None, per_vertex: bool = False, **keywords: Any
) -> list[Summary]:
    """The quality of layouts: a dict for each, with None for a score that is undefined.

    `source` is anything that `mdscli.layout` takes, and a layout is a path, an array or a result. A run
    holds its own input, so `score(result)` and `score("a.h5", "b.h5")` need no other. The keywords are the
    options of `mdscli score`, such as `metrics="crossings"`. With `per_vertex`, each dict also holds a
    table of stress per point under that name.
    """
    options = ScoreOptions.parse(keywords)
    names = [canonical(name) for name in options.metrics.replace(",", " ").split() or [""]]
    refuse_stdin_twice(source, *layouts, options.reference)
    rows: list[Summary] = []
    with single_threaded_blas():
        for study in _studies(read_any(source, options), layouts, options, observer or Observer()):
            rows += report(study, names, per_vertex)
            study.cases.clear()  # they refer back to it, which would keep its memory until a collection
    return rows


def _same(first: Any, second: Any) -> bool:
    def equal(a: Any, b: Any) -> bool:
        return np.array_equal(a, b, equal_nan=np.asarray(a).dtype.kind == np.asarray(b).dtype.kind == "f")

    names = [
        each.name for each in fields(first) if each.name not in ("name", "reading", "attributes", "nodes")
    ]
    return type(first) is type(second) and all(equal(getattr(first, n), getattr(second, n)) for n in names)


def _layouts(sources: tuple[Any, ...]) -> Iterator[Layout]:
    for number, source in enumerate(sources, 1):
        layout = read_layout(source)
        yield replace(layout, name=f"layout {number}") if isinstance(source, np.ndarray | list) else layout


def _studies(
    first: Input | Layout, others: tuple[Any, ...], options: ScoreOptions, observer: Observer
) -> Iterator[Study]:
    """One for each stretch of layouts with the same input, so that only one input is in memory at a time."""
    reference = None if options.reference is None else read_layout(options.reference)
    if not isinstance(first, Layout):
        if not others:
            raise UsageError(f"{first.name} is an input ({first.reading}); name a layout of it as well")
        study = Study(first, options, observer, reference)
        for layout in _layouts(others):
            study.add(layout, options.weights or default_weights(first))
    elif first.input is not None:
        study, weights = Study(_input_of(first), options, observer, reference), _weights_of(first)
        study.add(first, options.weights or weights)
        for layout in _layouts(others):
            if layout.input is not None:
                weights = _weights_of(layout)
                if not _same(layout.input, study.items):
                    yield study
                    study = Study(_input_of(layout), options, observer, reference)
            study.add(layout, options.weights or weights)
    elif reference is not None:
        study = Study(reference if reference.has_ids else first, options, observer, reference)
        for layout in (first, *_layouts(others)):
            study.add(layout, "uniform")
    else:
        raise UsageError(
            f"{first.name} holds coordinates and no input; name the graph or table first,"
            " or give --input-format points if these are its points"
        )
    yield study


def _input_of(run: Layout) -> Input:
    found = read_input(run)
    return replace(found, name=run.summary.get("input", found.name))


def _weights_of(run: Layout) -> str:
    """A table of weights may leave pairs out, and scores cover them all."""
    weights = run.summary.get("weights")
    return weights if weights in list(POWERS) else default_weights(read_input(run))
