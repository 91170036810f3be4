"""What an ordination's figure has beside its points: named axes, the stress, groups, arrows and species."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Graph, Layout
from mdscli.errors import UsageError, quoted
from mdscli.ordination import biplot
from mdscli.plots.keys import FONT, Entry, Key, Legend
from mdscli.plots.labels import LabelPlacer
from mdscli.plots.naming import ALL_REQUIRED, MAX_LABEL
from mdscli.plots.palettes import BLUE, GREY, INK
from mdscli.plots.picture import Curve, Layer, Panel, Points, Segments
from mdscli.plots.scales import ColourScale
from mdscli.plots.scene import Scene, Species
from mdscli.plots.text import legible
from mdscli.plots.variables import Variable

log = logging.getLogger("mdscli")
SPECIES_COLOUR = "#9a3b3b"
MARK_DIAMETER = 4.5  # of species and centroids
ARROW_REACH = 0.8  # how far towards the panel's edge the arrow that comes nearest to it goes
SHAFT_SAMPLES = np.linspace(0, 0.85, 18)  # labels keep off an arrow's shaft, and so go beyond its tip
OUTLINE_FILL = 0.09
SMALL_ELLIPSE_SIDES = 48
MAX_GROUPS = 60  # with outlines or centroids; a variable of more classes is probably no grouping


def _is_pcoa(layout: Layout) -> bool:
    return layout.summary.get("backend") in ("classical", "pcoa") and "eigenvalues" in layout.diagnostics


def _is_nmds(layout: Layout) -> bool:
    return layout.summary.get("transform") == "ordinal" and not layout.summary.get("model")


def default_axes(scene: Scene) -> tuple[int, ...]:
    """Return the first two dimensions where more would not be drawn as they are, and else nothing."""
    dim = scene.layout.coordinates.shape[1]
    has_named_axes = not len(scene.edges) and (_is_pcoa(scene.layout) or _is_nmds(scene.layout))
    wants_plane = scene.needs_plane or "cov_1_2" in scene.layout.attributes
    return (0, 1) if (wants_plane and dim > 2) or (has_named_axes and dim > 3) else ()


def axis_titles(scene: Scene, axes: Sequence[int]) -> list[str]:
    """Name the axes that are drawn. A graph's drawing has none, and a 1-D layout's heights mean nothing."""
    layout = scene.layout
    dim = layout.coordinates.shape[1]
    if (len(scene.edges) and dim > 1) or (dim > 3 and not axes):
        return []
    axes = axes or range(dim)
    if _is_pcoa(layout):
        return [_pcoa_title(axis, layout.diagnostics["eigenvalues"]) for axis in axes]
    if _is_nmds(layout):
        return [f"NMDS{axis + 1}" for axis in axes]
    if dim > 3 or layout.summary.get("model") == "indscal":
        return [f"dimension {axis + 1}" for axis in axes]
    return ["xyz"[axis] for axis in axes]


def _pcoa_title(axis: int, eigenvalues: Columns) -> str:
    """Give the share of the positive eigenvalues or, where those were not all found, of the trace."""
    for name in "share_of_positive", "share_of_trace":
        shares = eigenvalues.get(name, np.empty(0))
        if axis < len(shares) and np.isfinite(shares[axis]):
            return f"PCoA{axis + 1} ({max(shares[axis], 0):.1%})"
    return f"PCoA{axis + 1}"


def stress_remark(layout: Layout) -> str | None:
    """Return the stress as a corner shows it. Graphs and classical scaling are not judged by it."""
    stress = layout.summary.get("stress_1")
    if stress is None or np.isnan(stress) or isinstance(layout.input, Graph) or _is_pcoa(layout):
        return None
    dim = layout.coordinates.shape[1]
    name = "stress" if dim <= 2 else f"{dim}-D stress"
    if stress < 0.0005:
        return f"{name} < 0.001"
    return f"{name} {'≈' if layout.summary.get('estimated') else '='} {stress:.3f}"


class _Named(NamedTuple):
    """Marks that all carry a name."""

    xy: Array
    names: list[str]
    colour: str
    symbol: str
    is_italic: bool = False


@dataclass
class Extras:
    """The layers of a biplot. Its arrows get their length only once the panel is known."""

    centre: Array
    outlines: list[Layer] = field(default_factory=list)  # behind the points
    arrows: dict[str, Array] = field(default_factory=dict)  # each as long as its correlation with the axes
    named: list[_Named] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)

    @property
    def clouds(self) -> list[Array]:
        """The positions that the panel must hold."""
        return [*(layer.xy for layer in self.outlines), *(marks.xy for marks in self.named)]

    def foreground(
        self, panel: Panel, placer: LabelPlacer, remark: str | None, font_size: float
    ) -> list[Layer]:
        """Return the centroids, species and arrows with their names, and any remark for a corner."""
        layers: list[Layer] = []
        for marks in self.named:
            layers.append(Points(marks.xy, marks.colour, MARK_DIAMETER, symbol=marks.symbol))
            placer.avoid(marks.xy, MARK_DIAMETER)
        tips = self._tips(panel)
        if self.arrows:
            ends = np.column_stack([np.zeros(len(tips), int), np.arange(1, len(tips) + 1)])
            arrows = Segments(np.vstack([self.centre, tips]), INK, 0.9, ends=ends, arrow_gaps=0)
            layers.append(arrows)
            placer.prefer_off(arrows)
            shafts = self.centre + SHAFT_SAMPLES[:, None, None] * (tips - self.centre)
            placer.avoid(shafts.reshape(-1, 2), 1)
        if remark is not None:
            layers.append(placer.place_in_corner(remark, FONT))

        if self.arrows:
            onwards = (tips - self.centre) / np.maximum(np.hypot(*(tips - self.centre).T), 1e-300)[:, None]
            layers.append(placer.place(tips, list(self.arrows), 1, len(tips), font_size + 1, onwards).labels)
        for marks in self.named:
            labels = placer.place(marks.xy, marks.names, MARK_DIAMETER, ALL_REQUIRED, font_size).labels
            if left_out := len(marks.names) - len(labels.texts):
                log.info(
                    "%d species or centroids have no room for a label; a larger --size shows more", left_out
                )
            layers.append(replace(labels, colour=marks.colour, is_italic=marks.is_italic))
        return layers

    def _tips(self, panel: Panel) -> Array:
        """Stretch all the arrows alike, so that they fill the panel."""
        if not self.arrows:
            return np.empty((0, 2))
        arrows = np.array(list(self.arrows.values()))
        low, high = panel.corners - self.centre
        reach = np.maximum(arrows / low, arrows / high).max()
        return self.centre + arrows * ARROW_REACH / (reach or 1)


def extras_of(scene: Scene, xy: Array, colours: ColourScale | None, axes: Sequence[int]) -> Extras:
    """Work out the biplot that the scene asks for, on the two axes that are drawn."""
    asked = scene.biplot
    extras = Extras(xy.mean(axis=0) if asked else xy[0])

    def ellipse(points: Array) -> Array | None:
        found = biplot.normal_ellipse(points, of_mean=asked.ellipses_of_mean)
        return None if found is None else found.outline()

    for groups, outline in (asked.hulls, biplot.convex_hull), (asked.ellipses, ellipse):
        if groups is not None:
            _add_outlines(extras, xy, groups, outline, colours if groups is scene.points.colour else None)
    dimensions = axes or range(scene.layout.coordinates.shape[1])
    if len(dimensions) == 2:
        _add_run(extras, scene.layout, dimensions)
        _add_uncertainty(extras, xy, scene, dimensions, colours)
    for variable in asked.vectors:
        _add_fit(extras, xy, variable)
    if asked.species is not None:
        _add_species(extras, xy, asked.species)
    return extras


def _add_run(extras: Extras, layout: Layout, axes: Sequence[int]) -> None:
    """Show the points of the run, in grey, behind any new ones that `--onto` has placed on it."""
    if run := layout.diagnostics.get("run"):
        xy = np.column_stack([run[f"axis_{axis + 1}"] for axis in axes])
        diameter = float(np.clip(80 / np.sqrt(len(xy)), 1.2, MARK_DIAMETER))
        extras.outlines.append(Points(xy, GREY, diameter, 0.45))


def _add_uncertainty(
    extras: Extras, xy: Array, scene: Scene, axes: Sequence[int], colours: ColourScale | None
) -> None:
    """Give each point the ellipse of its own covariance, if `stability` has measured that."""
    first, second = (axis + 1 for axis in axes)
    names = [f"var_{first}", f"cov_{min(first, second)}_{max(first, second)}", f"var_{second}"]
    columns = [scene.layout.attributes.get(name) for name in names]
    if any(column is None or column.dtype.kind not in "if" for column in columns):
        return
    covariances = np.array(columns, float).T[:, [[0, 1], [1, 2]]]
    rows = np.flatnonzero(np.isfinite(covariances).all(axis=(1, 2)))
    if not len(rows):
        return
    summary = scene.layout.summary
    scale = biplot.ellipse_scale(summary.get("level", 0.95), summary.get("degrees_of_freedom"))
    outlines = [biplot.Ellipse(xy[row], covariances[row], scale).outline(SMALL_ELLIPSE_SIDES) for row in rows]
    starts = np.arange(len(rows))[:, None] * (SMALL_ELLIPSE_SIDES + 1) + np.arange(SMALL_ELLIPSE_SIDES)
    ends = np.column_stack([starts.ravel(), starts.ravel() + 1])
    colour = scene.points.colour if isinstance(scene.points.colour, str) else BLUE
    shades = colour if colours is None else colours.shades.take(rows.repeat(SMALL_ELLIPSE_SIDES))
    extras.outlines.append(Segments(np.concatenate(outlines), shades, 0.6, 0.7, ends=ends))


def _add_outlines(
    extras: Extras,
    xy: Array,
    groups: Variable,
    outline_of: Callable[[Array], Array | None],
    colours: ColourScale | None,
) -> None:
    """Outline each group in the colour of its points. If they are coloured otherwise, name it instead."""
    names, codes = _classes_of(groups)
    is_coloured = colours is not None and colours.classes is not None
    too_small = []
    for code, name in enumerate(names):
        rows = np.flatnonzero(codes == code)
        outline = outline_of(xy[rows])
        if outline is None:
            too_small.append(name)
            continue
        colour = GREY
        if colours is not None and is_coloured:
            colour = colours.shades.colours[colours.shades.codes[rows[0]]]
        extras.outlines.append(Curve(outline, colour, 0.9, fill_opacity=OUTLINE_FILL))
    if too_small:
        listed = ", ".join(map(quoted, too_small[:8]))
        log.warning("%s: an ellipse needs 3 points, so there is none for %s", groups.subject, listed)
    if not is_coloured:
        _add_centroids(extras, xy, groups)


def _classes_of(variable: Variable) -> tuple[list[str], Array]:
    names, codes = variable.classes
    if not 0 < len(names) <= MAX_GROUPS:
        raise UsageError(
            f"{variable.subject} has {len(names):,} distinct values; outlines and centroids need"
            f" a column of up to {MAX_GROUPS} groups"
        )
    return names, codes


def _add_fit(extras: Extras, xy: Array, variable: Variable) -> None:
    title = legible(variable.title)
    if variable.numbers is None:
        log.info("%s: centroids, r² %.3f", title, _add_centroids(extras, xy, variable))
        return
    fit = biplot.fit_vector(xy, variable.numbers)
    if fit is None:
        log.warning("%s does not vary, so it has no arrow", title)
        return
    extras.arrows[title] = fit.direction * np.sqrt(fit.r2)
    log.info("%s: arrow, r² %.3f, from %d points", title, fit.r2, np.isfinite(variable.numbers).sum())


def _add_centroids(extras: Extras, xy: Array, variable: Variable) -> float:
    """Mark and name the middle of each class, once, and return the variable's r²."""
    names, codes = _classes_of(variable)
    fit = biplot.fit_factor(xy, codes)
    prefix = f"{legible(variable.title, 20)}: " if variable.title else ""
    texts = [prefix + legible(name, 20) for name in names]
    if all(marks.names != texts for marks in extras.named):
        extras.named.append(_Named(fit.centroids, texts, INK, "x"))
    return fit.r2


def _add_species(extras: Extras, xy: Array, species: Species) -> None:
    scores = biplot.species_scores(xy, species.abundances, expand=True)
    names = [legible(name, MAX_LABEL) for name in species.names]
    extras.named.append(_Named(scores[species.shown], names, SPECIES_COLOUR, "cross", is_italic=True))
    extras.keys.append(Legend("", [Entry("species", SPECIES_COLOUR, "cross", MARK_DIAMETER)]))
