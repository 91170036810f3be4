"""Choose the panels that suit a result, and put them together."""

from typing import Any

import numpy as np

from mdscli.data import Layout
from mdscli.errors import DataError, UsageError
from mdscli.observer import Observer
from mdscli.options.plot import PlotOptions
from mdscli.plots import charts, layouts
from mdscli.plots.picture import Panel, Picture, file_name, legible
from mdscli.plots.subject import MOST_FRAMES, STRIP, Subject

MOST_INPUTS = 24
ACROSS = 3


def _wrapped(panels: list[Any]) -> list[list[Any]]:
    across = 2 if len(panels) == 4 else ACROSS
    return [panels[start : start + across] for start in range(0, len(panels), across)]


def of_layouts(
    results: list[Layout],
    reference: Layout | None,
    colour_table: Any,
    options: PlotOptions,
    observer: Observer,
) -> Picture:
    look = layouts.Look(0, 0, options.labels, [])
    subjects = [Subject(each, options, look, observer, reference, colour_table) for each in results]
    first, alone = subjects[0], len(subjects) == 1
    first.animated = alone and first.result.frames is not None and options.format in MOST_FRAMES
    views = _views(first, alone, options)
    first.animated &= bool({"layout", "grid", "displacement"} & set(views))
    own = [view for view in views if view != "overlay"]
    count = len(own) * len(subjects) + ("overlay" in views) + (STRIP - 1) * ("frames" in views)
    look.side = 72 * (options.size or {1: 5.5, 2: 4.4, 3: 3.4, 4: 3.4}.get(count, 2.6))
    look.chart = look.side * (0.85 if options.size else 0.65 if count <= 2 else 0.8)
    rows = _rows(subjects, own) if own else []
    if "overlay" in views:
        base, *others = results if reference is None else [reference, *results]
        if not others:
            raise UsageError("an overlay needs two layouts; name another, or give --reference")
        panel = layouts.overlay(base, others, look)
        rows = [[panel, *rows[0]], *rows[1:]] if alone and rows else [[panel], *rows]
    captions = first.captions(first.played) if first.animated else []
    notes = [legible(note, 200) for note in dict.fromkeys(look.notes)]
    return Picture(rows, legible(options.title or "", 200), notes, captions)


def _views(first: Subject, alone: bool, options: PlotOptions) -> list[str]:
    if options.views:
        views = options.views
    elif alone and (first.reference is None or first.lattice):
        views = first.default_views()
    else:
        views = ["layout" if options.color else "overlay"]
    if not {"overlay", "grid", "displacement"} & set(views) and not ("frames" in views and first.lattice):
        options.refuse("reference", because="unless --show has overlay, grid or displacement")
    if not {"layout", "grid", "frames"} & set(views):
        options.refuse("color", because="unless --show has layout, grid or frames")
    return views


def _rows(subjects: list[Subject], views: list[str]) -> list[list[Panel]]:
    """Several views of several layouts have a row for each layout. Other panels are wrapped."""
    rows = [[panel for view in views for panel in getattr(each, view)()] for each in subjects]
    for row, each in zip(rows, subjects, strict=True):
        if not row:
            raise DataError(f"{each.result.name}: no pair has a known distance, so there is nothing to draw")
        if len(subjects) > 1:
            row[0].title = file_name(each.result.name)
    if len(subjects) > 1 and len(views) > 1:
        return rows
    return _wrapped([panel for row in rows for panel in row])


def of_comparison(fits: list[dict[str, Any]], options: PlotOptions) -> Picture:
    from mdscli.experiments.standings import FAILURES, standings

    weighted = {(fit["input"], fit["weights"]) for fit in fits if fit["weights"]}
    mixed = len(weighted) > len({name for name, _ in weighted})
    error = f"{options.error or ('uniform' if mixed else 'normalized')}_error"
    table = [
        row for row in standings(fits) if np.isfinite([row[f"{error}_median"], row["seconds_median"]]).all()
    ]
    if not table:
        raise DataError(f"no fit of the comparison has a {error}, so there is nothing to draw")
    inputs, methods = (list(dict.fromkeys(row[name] for row in table)) for name in ("input", "method"))
    notes = ["Medians, with bars between the quartiles. Numbers are allowances."]
    if failed := sum(fit["termination"] in FAILURES for fit in fits):
        notes.append(f"{failed:,} of {len(fits):,} fits failed or ran out of time, and are left out.")
    if len(inputs) > MOST_INPUTS:
        notes.append(f"The first {MOST_INPUTS} of {len(inputs):,} inputs.")
    panels, shown = [], inputs[:MOST_INPUTS]
    side = 72 * (options.size or (3.6 if len(shown) == 1 else 2.8))
    for index, name in enumerate(shown, 1):
        own, keyed = [row for row in table if row["input"] == name], index == len(_wrapped(shown)[0])
        panels.append(charts.comparison(own, error, methods, keyed, side))
        panels[-1].title = file_name(name)
    return Picture(_wrapped(panels), legible(options.title or "", 200), notes)
