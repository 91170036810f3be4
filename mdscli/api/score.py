"""`mdscli.score`: measure the quality of layouts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import Any

import numpy as np

from mdscli.api.public import InputLike, takes_options
from mdscli.data import Graph, Input, Items, Layout, Summary, take_rows
from mdscli.errors import UsageError
from mdscli.files.graphs import stored_layout
from mdscli.files.ids import match_rows
from mdscli.files.read import read_any, read_layout
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.base import refuse_stdin_twice
from mdscli.options.score import ScoreOptions
from mdscli.scores.catalogue import MEASURES, SETS, parse_names
from mdscli.scores.input_cache import InputCache
from mdscli.scores.reference import AgainstReference
from mdscli.scores.report import report
from mdscli.scores.rows import measurable_points, shared_points, with_evident_ids
from mdscli.scores.scored_layout import OwnModel, ScoredLayout
from mdscli.stress.sums import POWERS, default_weights

# The fields of an input that change none of its distances.
DESCRIPTIVE_FIELDS = (
    "name",
    "reading",
    "attributes",
    "nodes",
    "lengths_from",
    "listed",
    "positions",
    "pinned",
    "document",
)


@dataclass
class Group:
    """Layouts of one input, each with its default weights. Without an input, there is one layout."""

    input: Input | None
    layouts: list[tuple[Layout, str]] = field(default_factory=list)


@takes_options(ScoreOptions)
def score(
    source: InputLike,
    *layouts: InputLike,
    observer: Observer | None = None,
    per_vertex: bool = False,
    **keywords: Any,
) -> list[Summary]:
    """Measure how well layouts keep the distances of their input.

    Parameters
    ----------
    source : path, graph, array or Layout
        Anything that `mdscli.layout` takes. A result of `layout` holds its own input, so `score(result)`
        and `score("a.h5", "b.h5")` need no other. With `reference`, any layout will do.
    *layouts : path, array or Layout
        The layouts to score. Their rows are matched to the input's by id, or else by position.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    per_vertex : bool, default False
        Add a table of each point's share of the stress to each result, under the key "per_vertex".
    {options}

    Returns
    -------
    list of dict
        The scores of each layout, with None for one that is undefined. An estimated score comes with a 95%
        interval, as NAME_low and NAME_high.
    """
    options = ScoreOptions.parse(keywords)
    observer = observer or Observer()
    names = parse_names(options.metrics)
    refuse_stdin_twice(source, *layouts, options.reference)
    first = read_any(source, options)
    reference = None if options.reference is None else read_layout(options.reference)
    if isinstance(first, Layout):
        groups = _groups_of_runs(first, layouts, reference)
    else:
        groups = iter([_group_of_input(first, layouts)])
    uses_model = per_vertex or any(name in SETS or MEASURES[name].follows_model for name in names)
    rows: list[Summary] = []
    with single_threaded_blas():
        for group in groups:
            prepared = _prepare(group, reference, options, observer)
            if uses_model:
                for scored, (run, _) in zip(prepared, group.layouts, strict=True):
                    scored.model = _own_model(run, group.input, options, observer)
            rows += report(prepared, names, per_vertex)
    return rows


def _read_layouts(sources: Iterable[InputLike]) -> Iterator[Layout]:
    for number, source in enumerate(sources, 1):
        layout = read_layout(source)
        yield replace(layout, name=f"layout {number}") if isinstance(source, np.ndarray | list) else layout


def _group_of_input(items: Input, sources: tuple[InputLike, ...]) -> Group:
    if sources:
        layouts = list(_read_layouts(sources))
    elif isinstance(items, Graph) and items.positions is not None:
        layouts = [stored_layout(items)]
    else:
        raise UsageError(f"{items.name} is an input ({items.reading}); name a layout of it as well")
    return Group(items, [(layout, default_weights(items)) for layout in layouts])


def _groups_of_runs(
    first: Layout, sources: tuple[InputLike, ...], reference: Layout | None
) -> Iterator[Group]:
    """Yield each stretch of layouts with the same input, so that only one input is in memory at a time.

    A layout that holds no input of its own goes with the run before it.
    """
    if first.input is None and first.model_input is None and reference is None:
        raise UsageError(
            f"{first.name} holds coordinates and no input; name the graph or table first,"
            " or give --input-format points if these are its points"
        )
    group = None
    weights = "uniform"
    for layout in chain([first], _read_layouts(sources)):
        if layout.input is not None:
            named = layout.summary.get("weights")
            weights = named if named in list(POWERS) else default_weights(layout.input)
        if group is None or not _belongs(layout, group):
            if group is not None:
                yield group
            group = Group(_input_of(layout))
        group.layouts.append((layout, weights))
    assert group is not None
    yield group


def _belongs(layout: Layout, group: Group) -> bool:
    if group.input is None or layout.model_input is not None:
        return False
    return layout.input is None or _have_same_distances(layout.input, group.input)


def _input_of(run: Layout) -> Input | None:
    if run.input is None or run.model_input is not None:
        return None
    return replace(run.input, name=run.summary.get("input", run.input.name))


def _have_same_distances(first: Input, second: Input) -> bool:
    def agree(name: str) -> bool:
        if getattr(first, name) is getattr(second, name):
            return True
        ours = np.asarray(getattr(first, name))
        theirs = np.asarray(getattr(second, name))
        return np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == theirs.dtype.kind == "f")

    names = [declared.name for declared in fields(first) if declared.name not in DESCRIPTIVE_FIELDS]
    return type(first) is type(second) and all(map(agree, names))


def _prepare(
    group: Group, reference: Layout | None, options: ScoreOptions, observer: Observer
) -> list[ScoredLayout]:
    """Put the rows of each layout, and of the reference, in the order of the input."""
    items: Items = group.layouts[0][0] if group.input is None else group.input
    if isinstance(items, Layout) and not items.has_ids and reference is not None:
        items = reference
    layouts = [with_evident_ids(layout, items) for layout, _ in group.layouts]
    all_points = [measurable_points(items.ids, layout) for layout in layouts]
    cache = None if group.input is None else InputCache(group.input, all_points, options, observer)
    shared = None if reference is None else shared_points(items.ids, with_evident_ids(reference, items))

    prepared = []
    for index, (layout, points) in enumerate(zip(layouts, all_points, strict=True)):
        scored = ScoredLayout(
            name=layout.name,
            ids=items.ids,
            points=points,
            weights=options.weights or group.layouts[index][1],
            options=options,
            observer=observer,
            cache=cache,
            index=index,
        )
        if shared is not None:
            attributes = take_rows(layout.attributes, match_rows(items.ids, layout))
            scored.against = AgainstReference(points, attributes, *shared, options.seed, options.thread_count)
        prepared.append(scored)
    return prepared


def _own_model(
    run: Layout, items: Input | None, options: ScoreOptions, observer: Observer
) -> OwnModel | None:
    """Measure a run of `items` as it was fitted, unless that was a plain fit or --weights overrules it."""
    if run.model_input is None:
        is_of_items = run.input is not None and items is not None and _have_same_distances(run.input, items)
    else:
        is_of_items = items is None
    if options.weights or not is_of_items:
        return None
    from mdscli.api.model_stress import model_stress  # it imports all of the solvers

    found = model_stress(run, options.thread_count, observer)
    if found is None:
        return None
    words = [run.summary[name] for name in ("model", "transform", "constraint") if name in run.summary]
    if "ties" in run.summary:
        words.append(f"{run.summary['ties']} ties")
    if run.weights is not None:
        words.append("its table of weights")
    elif run.summary.get("weights", "uniform") != "uniform":
        words.append(f"{run.summary['weights']} weights")
    return OwnModel("; ".join(words), found.figures, found.per_point)
