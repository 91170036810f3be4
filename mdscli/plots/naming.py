"""Which points of a layout are labelled, and which of them matter most."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Layout
from mdscli.files.ids import TEXT
from mdscli.plots.labels import LabelPlacer, Placed
from mdscli.plots.picture import Items, Size, size_of
from mdscli.plots.scene import Scene, Style
from mdscli.plots.text import abridged, in_two_lines, texts_of
from mdscli.plots.variables import Variable

log = logging.getLogger("mdscli")
MAX_NAMED = 400  # the most points that are labelled unasked, where the labels are words
MAX_NUMBERED = 50  # and where they are numbers, which say less
MAX_BESIDE_GROUPS = 15  # and where the figure is about groups or species, which more ids would hide
MAX_TRIED = 2000  # no page has room for more
ALL_REQUIRED = 50  # so few points all get a label
TOP_REQUIRED = 15  # of more, these most important ones do
MAX_LABEL = 28  # letters on a line
LONGEST_LINE = 36  # where a name has no good place to break


class Naming(NamedTuple):
    """The points that may be labelled."""

    order: Array  # their rows, the most important first
    labelled: int  # how many of them are offered a label
    required: int  # how many of them get one even where it covers other points


def naming_of(scene: Scene, style: Style, max_numbered: int = MAX_NUMBERED) -> Naming:
    """Rank the points by their size, or else by their degree. An unfolding's columns come first."""
    count = len(scene.layout)
    if style.labels is False:
        return Naming(np.empty(0, int), 0, 0)
    importance = _importance(scene)
    order = np.arange(count) if importance is None else np.argsort(-importance, kind="stable")
    required = 0 if importance is None else TOP_REQUIRED
    if (is_column := unfolded_columns(scene.layout)) is not None:
        order = order[np.argsort(~is_column[order], kind="stable")]
        required = min(int(is_column.sum()), ALL_REQUIRED)
    if scene.points.names is not None:
        order = order[np.array(texts_of(scene.points.names), TEXT)[order] != ""]

    if style.label_top is not None:
        top = min(style.label_top, len(order))
        return Naming(order, top, min(top, MAX_NAMED))
    most = max_numbered if scene.names.dtype.kind in "iuf" else MAX_NAMED
    if scene.biplot.has_own_subject and scene.points.names is None:
        most = MAX_BESIDE_GROUPS
    are_few = len(order) <= most
    if style.labels or (are_few and scene.points.images is None):
        return Naming(order, len(order), len(order) if len(order) <= ALL_REQUIRED else required)
    return Naming(order, required, required) if is_column is not None else Naming(order, 0, 0)


def _importance(scene: Scene) -> Array | None:
    size = scene.points.size
    if isinstance(size, Variable) and size.numbers is not None:
        return np.nan_to_num(size.numbers, nan=-np.inf)
    return scene.degrees


def unfolded_columns(layout: Layout) -> Array | None:
    """Return which points of an unfolding are its table's columns. Other layouts give None."""
    kinds = layout.attributes.get("kind")
    if kinds is None or set(kinds.tolist()) != {"row", "column"}:
        return None
    return kinds == "column"


def place_names(
    placer: LabelPlacer, xy: Array, names: Array, diameters: Size, naming: Naming, style: Style
) -> Placed:
    """Label the points that have room. The result's rows are those of `xy`."""
    is_left_to_page = style.is_page and xy.shape[1] == 2
    tried = naming.order[: 0 if is_left_to_page else min(naming.labelled, MAX_TRIED)]
    texts = list(map(_as_label, texts_of(names[tried])))
    may_lead = not style.is_page  # plotly's labels in 3-D have no leader lines
    rows, labels = placer.place(
        xy[tried], texts, size_of(diameters, tried), naming.required, style.label_size, may_lead=may_lead
    )
    return Placed(tried[rows], replace(labels, names_items=True))


def _as_label(name: str) -> str:
    """Give a long name two lines, and only then shorten it."""
    name = abridged(name, 2 * MAX_LABEL)
    lines = in_two_lines(name).split("\n") if len(name) > MAX_LABEL else [name]
    return "\n".join(abridged(line, LONGEST_LINE) for line in lines)


def note_left_out(left_out: int, count: int, style: Style) -> None:
    """Say, under the picture and in the log, that some labels had no room."""
    if left_out and not style.is_page:
        note = f"{left_out:,} of {count:,} labels are left out, for lack of room."
        if not style.fills_room:  # a caller's axes have no place for notes
            style.notes.append(note)
        log.info("%s A larger --size shows more, and --label-top chooses fewer.", note)


def items_of(scene: Scene, xy: Array, diameters: Size, naming: Naming) -> Items:
    """Return the layer from which a page searches, describes and labels the points."""
    return Items(
        xy,
        size=diameters,
        ids=scene.layout.ids,
        columns=scene.columns,
        edges=scene.edges.ends,
        names=scene.points.names,
        order=naming.order,
        labelled=naming.labelled,
        required=naming.required,
    )
