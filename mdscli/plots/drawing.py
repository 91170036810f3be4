"""The panel of a layout's points and edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.plots import mosaic, ordination, pens
from mdscli.plots.keys import FONT
from mdscli.plots.labels import LabelPlacer
from mdscli.plots.naming import items_of, naming_of, place_names
from mdscli.plots.picture import POINTS_PER_INCH, Layer, Panel
from mdscli.plots.scene import Scene, Style
from mdscli.plots.space import corners_of, empty_panel, projection

MARGIN = 8
MARGIN_FOR_LABELS = 30
MANY_LABELS = 60
SIDE_FOR_MANY_LABELS = 7 * POINTS_PER_INCH
WILD_STATE_ROOM = 0.1  # of the result's size; a wild early state must not dwarf the result


def layout_panel(scene: Scene, style: Style, states: Sequence[Array] = ()) -> Panel:
    """Draw the points over their edges. `states` are earlier coordinates, for the panel to move through."""
    layout = scene.layout
    axes = style.axes or ordination.default_axes(scene)
    project = projection(layout.coordinates, axes, style.notes)
    xy = project(layout.coordinates)
    states = list(map(project, states))
    needs_plane = scene.biplot or scene.points.images is not None
    if needs_plane and len(axes or layout.coordinates[0]) != 2:
        raise UsageError(
            "ellipses, hulls, vectors, species and images are drawn on two axes, such as --axes 1,2"
        )

    colours = pens.point_colours(scene.points)
    extras = ordination.extras_of(scene, xy, colours)
    naming = naming_of(scene, style)
    if style.may_grow and naming.labelled > MANY_LABELS:
        style = replace(style, width=SIDE_FOR_MANY_LABELS, height=SIDE_FOR_MANY_LABELS)
    is_roomy = naming.labelled or needs_plane or scene.points.size is not None
    box = _box(corners_of(xy, *extras.clouds), states)
    titles = ordination.axis_titles(scene, axes)
    panel = empty_panel(box, style, MARGIN_FOR_LABELS if is_roomy else MARGIN, titles)
    backdrop = panel.layers

    pen = pens.point_pen(scene.points, colours, panel, len(xy), has_edges=len(scene.edges) > 0)
    panel.keys = [*pen.keys, *extras.keys]
    edges = []
    if len(scene.edges) and scene.edges.width != 0:
        lines, keys = pens.edge_layer(scene.edges, panel, xy, pen.diameters, naming.labelled > 0)
        edges.append(lines)
        panel.keys += keys

    foreground: list[Layer] = []
    if scene.points.images is not None:
        bitmap, pen.diameters = mosaic.scattered(scene, panel, xy, pen.colour, style)
        pen.rows_by_symbol = {}
        foreground.append(bitmap)
    placer = LabelPlacer(panel)
    remark = ordination.stress_remark(layout) if panel.view is None else None
    if naming.labelled or scene.biplot or remark:
        placer.avoid(xy, pen.diameters)
    if naming.labelled and edges:
        placer.prefer_off(edges[0])
    foreground += extras.marks(panel, placer)
    if remark:
        foreground.append(placer.place_in_corner(remark, FONT))
    foreground += extras.labels(placer, style.label_size)
    labelled, labels = place_names(placer, xy, scene.names, pen.diameters, naming, style)
    items = replace(items_of(scene, xy, pen.diameters, naming), colour=pen.colour)

    def moving_layers(xy: Array) -> list[Layer]:
        return [
            *(replace(lines, xy=xy) for lines in edges),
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
