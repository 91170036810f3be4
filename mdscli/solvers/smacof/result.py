"""What the layouts of all models have in common."""

import logging

import numpy as np

from mdscli.data import Array, Items, Layout
from mdscli.distances.components import ComponentGroup
from mdscli.errors import DataError
from mdscli.files.ids import quoted
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.fit import Fit
from mdscli.solvers.history import frames_of, iteration_table
from mdscli.solvers.smacof.report import Report, has_collapsed
from mdscli.solvers.summary import fit_summary, input_summary

log = logging.getLogger("mdscli")


def require_connected(parts: list[ComponentGroup], ids: Array, name: str, model: str) -> None:
    """For models in which groups cannot be fitted apart and then set side by side."""
    joined = np.zeros(len(ids), bool)
    joined[parts[0].members[: parts[0].sizes[0]] if parts else 0] = True
    if not joined.all():
        raise DataError(
            f"{name}: no chain of known distances joins {quoted(ids[joined.argmin()])} to"
            f" {quoted(ids[joined.argmax()])}, and {model} needs one; fit each group alone"
        )


def layout_of(
    items: Items,
    points: Array,
    fit: Fit,
    part: ComponentGroup,
    unit: float,
    seconds: float,
    options: LayoutOptions,
    observer: Observer,
) -> Layout:
    """For a model that makes one fit of all its items."""
    weights = options.as_dict().get("weights", "uniform")
    summary = input_summary(items, 1) | fit_summary(fit, weights, 0, seconds, options, observer)
    layout = Layout(ids=items.ids, name=items.name, coordinates=points * unit, summary=summary)
    layout.summary["estimated"], layout.options = False, options.as_dict()
    layout.diagnostics["iterations"] = iteration_table(fit.steps)
    if options.record:
        layout.frames = frames_of(fit.steps, part, points, np.zeros_like(points))
        layout.frames.coordinates *= np.float32(unit)
    return layout


def report_collapse(layout: Layout, collapsed: bool, cause: str, mend: str) -> None:
    layout.summary["collapsed"] = collapsed
    if collapsed:
        warning = f"the fit has collapsed: {cause}, so its low stress means little; {mend}"
        layout.summary["warning"] = warning
        log.warning("%s: %s", layout.name, warning)


def describe_model(layout: Layout, options: LayoutOptions, reports: list[Report]) -> None:
    names = options.given("model", "transform", "constraint", "surface")
    layout.summary |= {name: getattr(options, name) for name in names}
    if options.has_weight_table:
        layout.summary["weights"] = options.as_dict()["weights"]
    if options.transform == "ordinal":
        layout.summary["ties"] = options.ties or "primary"
        if reports:
            mend = "use --transform spline or ratio, or fit each group alone"
            report_collapse(
                layout, any(map(has_collapsed, reports)), "groups of items are drawn as points", mend
            )
