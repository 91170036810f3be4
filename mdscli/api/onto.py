"""`mdscli.layout` with `onto`: place new items on a saved run."""

import time

import numpy as np

from mdscli.api.public import InputLike
from mdscli.data import Columns, Input, Items, Layout, PointTable, Summary
from mdscli.dissimilarities.counts import warn_of_odd_counts
from mdscli.dissimilarities.new_rows import GivenDistances, NewDistances, NewRows
from mdscli.errors import DataError
from mdscli.files.new_items import read_new_distances, read_new_points
from mdscli.files.read import read_layout
from mdscli.observer import Observer
from mdscli.options.base import refuse_stdin_twice
from mdscli.options.layout import LayoutOptions, further_rule
from mdscli.ordination.placers import placer_for
from mdscli.ordination.placing import Placed, Placer

FROM_RUN = ("backend", "weights", "dim", "transform")  # entries of the summary, which also name a plot's axes


def place_onto(source: InputLike, options: LayoutOptions, observer: Observer) -> Layout:
    """Return a layout of the new items alone, in the coordinates of the run."""
    refuse_stdin_twice(source, *options.files().values())
    threads = options.thread_count
    with observer.reading():
        run = read_layout(options.onto)
        items, new = _read_new(source, _input_of(run), run, options, observer)
    began = time.perf_counter()
    placer = placer_for(run, threads, observer)
    placed = placer.place_all(new, items, threads, observer)
    seconds = time.perf_counter() - began
    return Layout(
        ids=items.ids,
        name=items.name,
        nodes=items.nodes,
        coordinates=placed.coordinates,
        attributes=items.attributes,
        summary=_summary(items, run, placer, placed) | {"seconds": seconds},
        options={name: value for name, value in options.as_dict().items() if _is_given(name, options)},
        diagnostics=_tables(items, run, placed),
    )


def _input_of(run: Layout) -> Input:
    """Return what a run was fitted to, or refuse a run that cannot take new items."""
    if rule := further_rule(run):
        raise DataError(f"{run.name}: it was fitted with {rule}, which --onto cannot obey")
    if run.input is None or "starts" not in run.options:
        raise DataError(
            f"{run.name}: --onto needs a fit together with its input, as `mdscli layout INPUT -o run.h5`"
            " saves it, and not coordinates that were moved or saved alone"
        )
    return run.input


def _read_new(
    source: InputLike, fitted: Input, run: Layout, options: LayoutOptions, observer: Observer
) -> tuple[Items, NewDistances]:
    threads = options.thread_count
    if isinstance(fitted, PointTable) and options.input_format != "distances":
        points = read_new_points(source, fitted, options)
        warn_of_odd_counts(points)
        return points, NewRows(fitted, points, threads, observer)
    items, table = read_new_distances(source, run, options)
    return items, GivenDistances(fitted, table, threads, observer)


def _is_given(name: str, options: LayoutOptions) -> bool:
    """The backend has a value by default, and `trace` only says that the table of points is wanted."""
    return name not in ("backend", "trace") and bool(options.given(name))


def _summary(items: Items, run: Layout, placer: Placer, placed: Placed) -> Summary:
    total = placed.total.sum()
    return {
        "input": items.name,
        "reading": items.reading,
        "vertices": len(items),
        "onto": run.name,
        "placing": placer.name,
        **{name: run.summary[name] for name in FROM_RUN if name in run.summary},
        "stress_1": float(np.sqrt(placed.stress.sum() / total)) if total else None,
        "run_stress_1": run.summary.get("stress_1"),
    }


def _tables(items: Items, run: Layout, placed: Placed) -> dict[str, Columns]:
    stress_1 = np.sqrt(placed.stress / np.where(placed.total > 0, placed.total, np.nan))
    axes = {f"axis_{number}": axis for number, axis in enumerate(run.coordinates.T, 1)}
    tables = {"points": {"id": items.ids, "stress_1": stress_1}, "run": {"id": run.ids, **axes}}
    if "eigenvalues" in run.diagnostics:
        tables["eigenvalues"] = run.diagnostics["eigenvalues"]
    return tables
