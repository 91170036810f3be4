"""The colours, sizes and symbols of a layout's points and edges, and the layers that they make."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.options.marks import SYMBOLS
from mdscli.plots import scales
from mdscli.plots.keys import Key, Legend
from mdscli.plots.palettes import BLUE, OKABE_ITO
from mdscli.plots.picture import Colour, Layer, Panel, Points, Segments, Size, colour_of, size_of
from mdscli.plots.scales import ColourScale
from mdscli.plots.scene import Edges, PointMarks
from mdscli.plots.variables import Variable

EDGE_GREY = "#66717c"
SAMPLED_EDGES = 5000  # enough for their mean length
EDGE_INK = 0.11  # the share of the paper that the edges would cover if none crossed
HAZE_DIAMETER = 0.4  # smaller points are so many that, if solid, they would hide the edges
HAZE_OPACITY = 0.45
SMALLEST_OF_TYPICAL = 0.65  # the range of diameters that a variable spans, against the usual one
LARGEST_OF_TYPICAL = 4
LARGEST_OF_HEIGHT = 0.055  # of the panel
LARGEST_DIAMETERS = (8, 20)  # but a hub always stands out, and never covers its neighbourhood
WIDTHS_OF_TYPICAL = np.array([0.7, 7])  # the same for edges
FEW_POINTS = 1000  # so few are large enough to be seen one by one


class Spread(NamedTuple):
    """The diameter of points, as a share of the distance between them if they were spread evenly."""

    share: float
    smallest: float
    largest: float

    def diameter(self, panel: Panel, count: int) -> float:
        return float(np.clip(self.share * np.sqrt(_area(panel) / count), self.smallest, self.largest))


COLOURED = Spread(0.42, 0.5, 6.5)  # a colour needs some area to be seen
VERTICES = Spread(0.19, 0.3, 5)  # the edges matter more
PLAIN = Spread(0.3, 0.5, 5)


def _area(panel: Panel) -> float:
    area = panel.width * panel.height
    return area if panel.view is None else area / 2  # a 3-D box is never full


@dataclass
class PointPen:
    """Draws the points, wherever they lie in a frame."""

    colour: Colour
    diameters: Size
    opacity: float = 1
    rows_by_symbol: dict[str, Array] = field(default_factory=dict)  # each in the order of drawing
    keys: list[Key] = field(default_factory=list)

    def take(self, rows: Array) -> "PointPen":
        """Return the pen of some of the points, whose rows are given in rising order."""
        kept = {
            symbol: np.searchsorted(rows, own[np.isin(own, rows)])
            for symbol, own in self.rows_by_symbol.items()
        }
        return PointPen(colour_of(self.colour, rows), size_of(self.diameters, rows), self.opacity, kept)

    def layers(self, xy: Array) -> list[Layer]:
        return [
            Points(
                xy[rows],
                colour_of(self.colour, rows),
                size_of(self.diameters, rows),
                self.opacity,
                symbol=symbol,
                rows=rows,
            )
            for symbol, rows in self.rows_by_symbol.items()
        ]


def point_colours(marks: PointMarks) -> ColourScale | None:
    """Return the scale of the variable that colours the points, if one does."""
    if not isinstance(marks.colour, Variable):
        return None
    return scales.colour_scale(marks.colour, marks.palette, marks.as_classes)


def point_pen(
    marks: PointMarks, colours: ColourScale | None, panel: Panel, count: int, has_edges: bool
) -> PointPen:
    """Choose marks that show the variables, and still leave the paper visible."""
    symbol_codes = None
    symbol_keys: list[Key] = []
    if colours is not None and _symbols_follow_colours(marks, colours, has_edges):
        colours = scales.with_symbols(colours)
        symbol_codes = colours.shades.codes
    elif isinstance(marks.symbol, Variable):
        symbol_codes, legend = scales.symbol_scale(marks.symbol)
        symbol_keys.append(legend)

    spread = VERTICES if has_edges else PLAIN
    if colours is not None or marks.symbol is not None:
        spread = COLOURED
    diameter = spread.diameter(panel, count)
    pen = PointPen(marks.colour if isinstance(marks.colour, str) else BLUE, diameter)
    order = np.arange(count)
    if colours is not None:
        pen.colour = colours.shades
        pen.keys += colours.keys
        order = _back_to_front(colours)
    pen.keys += symbol_keys

    if isinstance(marks.size, Variable):
        typical = COLOURED.diameter(panel, count)
        smallest = SMALLEST_OF_TYPICAL * typical
        affordable = min(LARGEST_OF_TYPICAL * typical, LARGEST_OF_HEIGHT * panel.height)
        largest = float(np.clip(affordable, *LARGEST_DIAMETERS))
        diameters, legend = scales.diameter_scale(marks.size, smallest, largest)
        pen.diameters = diameters
        pen.keys.append(legend)
        # Among few points, the large must not hide the small. Among many, the small must not bury them.
        order = np.argsort(-diameters if count <= FEW_POINTS else diameters, kind="stable")
    elif marks.size is not None:
        pen.diameters = marks.size
    elif diameter < HAZE_DIAMETER:
        pen.opacity = HAZE_OPACITY

    if symbol_codes is None:
        pen.rows_by_symbol[marks.symbol if isinstance(marks.symbol, str) else "circle"] = order
    else:
        for code in np.unique(symbol_codes):
            pen.rows_by_symbol[scales.CODED_SYMBOLS[code]] = order[symbol_codes[order] == code]
    return pen


def _symbols_follow_colours(marks: PointMarks, colours: ColourScale, has_edges: bool) -> bool:
    """A few classes of a small table differ in symbol unasked, so that they survive grey print."""
    if colours.classes is None:
        return False
    if marks.symbol is not None:
        return marks.symbol is marks.colour and len(colours.classes) <= len(SYMBOLS)
    is_small_table = not has_edges and len(colours.shades.codes) <= FEW_POINTS
    return is_small_table and bool(colours.keys) and len(colours.classes) <= len(OKABE_ITO)


def _back_to_front(colours: ColourScale) -> Array:
    """Put high values on top. Classes are shuffled, so that none hides another more than it is hidden."""
    codes = colours.shades.codes
    if colours.classes is None:
        return np.argsort(codes, kind="stable")
    shuffled = np.random.default_rng(0).permutation(len(codes))
    return shuffled[np.argsort(codes[shuffled] > 0, kind="stable")]


class Stroke(NamedTuple):
    width: float
    opacity: float


def edge_stroke(panel: Panel, xy: Array, ends: Array) -> Stroke:
    """Return a width and an opacity at which the edges leave the paper visible."""
    some = ends[:: 1 + len(ends) // SAMPLED_EDGES]
    lengths = np.hypot(*(panel.on_paper(xy[some[:, 0]]) - panel.on_paper(xy[some[:, 1]])).T)
    affordable = EDGE_INK * _area(panel) / (lengths.mean() * len(ends) or 1)
    width = float(np.clip(affordable, 0.3, 0.65))
    return Stroke(width, float(np.clip((affordable / width) ** 0.7, 0.03, 0.7)))


def edge_layer(
    edges: Edges, panel: Panel, xy: Array, diameters: Size, is_labelled: bool
) -> tuple[Segments | None, list[Key]]:
    """Return the edges at `xy`, if any are drawn, and their keys."""
    if not len(edges) or edges.width == 0:
        return None, []
    stroke = edge_stroke(panel, xy, edges.ends)
    lines = Segments(xy, EDGE_GREY, stroke.width, stroke.opacity, ends=edges.ends)
    keys: list[Key] = []
    if edges.has_arrows:
        lines.arrow_gaps = diameters / 2
    elif is_labelled:
        lines.opacity *= 0.6  # text must stand out from the edges

    if isinstance(edges.colour, Variable):
        lines.colour, colour_keys, _ = scales.colour_scale(edges.colour)
        keys += [scales.as_lines(key, 2) if isinstance(key, Legend) else key for key in colour_keys]
        lines.size = 1.5 * stroke.width  # a colour needs some area to be seen
        lines.opacity = min(0.9, 1.5 * stroke.opacity)
    elif edges.colour is not None:
        lines.colour = edges.colour

    if isinstance(edges.width, Variable):
        lines.size, legend = scales.width_scale(edges.width, *(WIDTHS_OF_TYPICAL * stroke.width))
        keys.append(legend)
    elif edges.width is not None:
        lines.size = edges.width
    if keys and not keys[0].title:  # a caller's array has no name, and could be taken for one of the points
        keys[0].title = "edges"
    return replace(lines, opacity=edges.opacity or lines.opacity), keys
