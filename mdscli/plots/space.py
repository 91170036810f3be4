"""Empty panels at equal aspect, and the way from any number of dimensions into them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.plots.keys import Key, arrange_keys
from mdscli.plots.palettes import GREY, PALE
from mdscli.plots.picture import LABEL_FONT, Axis, Labels, Layer, Panel, Segments
from mdscli.plots.scene import Style

AZIMUTH = np.radians(-62)  # of the eye that looks at a 3-D layout
ELEVATION = np.radians(24)
MAX_VERTICAL_MARGIN = 14  # labels are wider than they are tall
MIN_SHAPE = 0.2  # a panel's shorter side over its longer
MIN_SHAPE_WITH_SCALES = 0.45
RESOLUTION = 1e-14  # a smaller share of the coordinates, spread over a point of paper, is lost to rounding
LINE_HEIGHT = 0.7  # of a 1-D layout, over its length


def projection(points: Array, axes: Sequence[int], notes: list[str]) -> Callable[[Array], Array]:
    """Return the function that takes these points, and others like them, to two or three dimensions."""
    dim = points.shape[1]
    if axes:
        if max(axes) >= dim:
            raise UsageError(f"--axes names dimension {max(axes) + 1}, and the layout has {dim}")
        return lambda cloud: cloud[:, list(axes)]
    if dim == 1:
        notes.append("A 1-D layout: height only sets the points apart, in their order.")
        step = LINE_HEIGHT * (np.ptp(points) or 1) / len(points)
        return lambda cloud: np.column_stack([cloud, step * cloud[:, 0].argsort().argsort()])
    if dim <= 3:
        return lambda cloud: cloud
    notes.append(f"The three principal axes of a {dim}-D layout.")
    principal_axes = np.linalg.eigh(np.cov(points.T, bias=True))[1][:, :-4:-1]
    return lambda cloud: cloud @ principal_axes


def corners_of(*clouds: Array) -> Array:
    """Return the low and high corners around all the clouds. numpy is far quicker column by column."""
    axes = range(clouds[0].shape[1])
    low = [min(cloud[:, axis].min() for cloud in clouds) for axis in axes]
    high = [max(cloud[:, axis].max() for cloud in clouds) for axis in axes]
    return np.array([low, high], float)


def empty_panel(box: Array, style: Style, margin: float, titles: Sequence[str] = ()) -> Panel:
    """Return a panel around a box, with `margin` points to spare on the left and right.

    `titles` names the axes. In 2-D, only an axis with a title shows its scale.
    """
    if box.shape[1] == 2:
        return _flat_panel(box, style, margin, titles)
    view = _view()
    vertices = np.array(list(product(*box.T)))
    panel = _flat_panel(corners_of(vertices @ view[:, :2]), style, margin, ())
    panel.view = view
    panel.box = box
    panel.layers = _wire_box(vertices, titles)
    return panel


def beside_keys(style: Style, keys: list[Key]) -> Style:
    """Return a style that leaves room for a panel's keys, which must fit within a caller's axes."""
    if not style.fills_room:
        return style
    return replace(style, width=max(style.width - arrange_keys(keys, style.height).width, style.width / 2))


def _flat_panel(box: Array, style: Style, margin: float, titles: Sequence[str]) -> Panel:
    x_title, y_title = [*titles, "", ""][:2]
    room = np.array([style.width, style.height])
    sides = box[1] - box[0]
    margins = 2 * np.minimum([margin, min(margin, MAX_VERTICAL_MARGIN)], room / 5)
    unit = (sides / (room - margins)).max() or 1 / room.max()
    unit = max(unit, np.abs(box).max() * RESOLUTION)
    min_shape = MIN_SHAPE_WITH_SCALES if y_title else MIN_SHAPE
    paper = room if style.fills_room else np.maximum(sides / unit + margins, room * min_shape)
    low = box.mean(axis=0) - paper * unit / 2
    high = box.mean(axis=0) + paper * unit / 2
    width, height = paper
    return Panel(Axis(low[0], high[0], x_title), Axis(low[1], high[1], y_title), width, height, equal=True)


def _view() -> Array:
    """Return the directions to the right, up and to the eye, as columns."""
    eye = np.array([np.cos(AZIMUTH), np.sin(AZIMUTH), np.tan(ELEVATION)]) * np.cos(ELEVATION)
    right = np.array([-np.sin(AZIMUTH), np.cos(AZIMUTH), 0])
    return np.column_stack([right, np.cross(eye, right), eye])


def _wire_box(vertices: Array, titles: Sequence[str]) -> list[Layer]:
    """The bits of a vertex's number say whether it is high in x (4), y (2) and z (1)."""
    wires = [pair for pair in combinations(range(8), 2) if (pair[0] ^ pair[1]).bit_count() == 1]
    layers: list[Layer] = [Segments(vertices, PALE, 0.5, ends=np.array(wires))]
    if titles:
        outer_wires = [[0, 4], [4, 6], [0, 1]]  # along x, y and z, on the outline as the eye sees it
        sides = np.array([[-1, -1], [1, -1], [-1, 0]])
        middles = vertices[outer_wires].mean(axis=1)
        no_leaders = np.full(3, np.nan)
        layers.append(
            Labels(
                middles,
                GREY,
                LABEL_FONT,
                texts=list(titles),
                offsets=3 * sides,
                sides=sides,
                leader_gaps=no_leaders,
            )
        )
    return layers
