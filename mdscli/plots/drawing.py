"""The panel of a layout's points and edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.plots import mosaic, ordination, pens
from mdscli.plots.labels import LabelPlacer
from mdscli.plots.naming import items_of, naming_of, note_left_out, place_names
from mdscli.plots.picture import POINTS_PER_INCH, Layer, Panel
from mdscli.plots.scene import Scene, Style
from mdscli.plots.space import beside_keys, corners_of, empty_panel, projection
from mdscli.plots.text import file_name

MARGIN = 8
MARGIN_FOR_LABELS = 30
BIPLOT_MARGIN_SHARE = 0.07  # of the width; a figure for one column of a journal has no more to spare
MANY_LABELS = 60
SIDE_FOR_MANY_LABELS = 7 * POINTS_PER_INCH
WILD_STATE_ROOM = 0.1  # of the result's size; a wild early state must not dwarf the result


def layout_panel(scene: Scene, style: Style, states: Sequence[Array] = ()) -> Panel:
    """Draw the points over their edges. `states` are earlier coordinates, for the panel to move through."""
    axes = style.axes or ordination.default_axes(scene)
    dim = len(axes) or scene.layout.coordinates.shape[1]
    if scene.needs_plane and dim != 2:
        raise UsageError(
            "ellipses, hulls, vectors, species and images are drawn on two axes, such as --axes 1,2"
        )
    project = projection(scene.layout.coordinates, axes, style.notes)
    xy = project(scene.layout.coordinates)
    states = list(map(project, states))

    colours = pens.point_colours(scene.points)
    extras = ordination.extras_of(scene, xy, colours, axes)
    naming = naming_of(scene, style)
    if style.may_grow and naming.labelled > MANY_LABELS:
        style = replace(style, width=SIDE_FOR_MANY_LABELS, height=SIDE_FOR_MANY_LABELS)
    box = _box(corners_of(xy, *extras.clouds), states)
    has_large_marks = naming.labelled or scene.needs_plane or scene.points.size is not None
    margin: float = MARGIN_FOR_LABELS if has_large_marks else MARGIN
    if scene.biplot and not naming.labelled:
        margin = min(margin, BIPLOT_MARGIN_SHARE * style.width)
    titles = ordination.axis_titles(scene, axes)

    # The marks are sized for the whole room. Their keys may then take some of it.
    room = empty_panel(box, style, margin, titles)
    pen = pens.point_pen(scene.points, colours, room, len(xy), has_edges=len(scene.edges) > 0)
    edges, edge_keys = pens.edge_layer(scene.edges, room, xy, pen.diameters, naming.labelled > 0)
    keys = [*pen.keys, *extras.keys, *edge_keys]
    panel = empty_panel(box, beside_keys(style, keys), margin, titles)
    panel.keys = keys
    backdrop = panel.layers

    thumbnails = []
    if scene.points.images is not None:
        bitmap, pen.diameters = mosaic.scattered(scene, panel, xy, pen.colour, style)
        pen.rows_by_symbol = {}
        thumbnails.append(bitmap)

    placer = LabelPlacer(panel)
    remark = ordination.stress_remark(scene.layout)
    if remark and style.is_page and panel.view is not None:  # a box that turns has no fixed corner
        style.notes.append(f"{file_name(scene.layout.name)}: {remark}")
        remark = None
    if naming.labelled or scene.biplot or remark:
        placer.avoid(xy, pen.diameters)
    if naming.labelled and edges is not None:
        placer.prefer_off(edges)
    foreground = extras.foreground(panel, placer, remark, style.label_size)
    labelled, labels = place_names(placer, xy, scene.names, pen.diameters, naming, style)
    note_left_out(naming.labelled - len(labelled), naming.labelled, style)
    items = replace(items_of(scene, xy, pen.diameters, naming), colour=pen.colour)

    def moving_layers(xy: Array) -> list[Layer]:
        return [
            *([] if edges is None else [replace(edges, xy=xy)]),
            *thumbnails,
            *pen.layers(xy),
            replace(labels, xy=xy[labelled]),
            replace(items, xy=xy),
        ]

    panel.layers = [*backdrop, *extras.outlines, *moving_layers(xy), *foreground]
    panel.states = [[*backdrop, *moving_layers(state)] for state in states]
    return panel


def _box(result: Array, states: Sequence[Array]) -> Array:
    """Return the result's box, a little widened where earlier states lie beyond it."""
    spare = WILD_STATE_ROOM * np.ptp(result, axis=0).max()
    return np.clip(corners_of(result, *states), result[0] - spare, result[1] + spare)
