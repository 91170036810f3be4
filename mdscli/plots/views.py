"""The panels that can be drawn of one layout: a function for each name of `--show`."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Frames, Layout
from mdscli.errors import UsageError
from mdscli.grid.tiling import Tiling
from mdscli.plots import charts, motion
from mdscli.plots.cells import Round, displacements
from mdscli.plots.drawing import layout_panel
from mdscli.plots.origins import origins_panel
from mdscli.plots.palettes import INK
from mdscli.plots.picture import Panel, Points
from mdscli.plots.scene import Scene, Style
from mdscli.plots.tiles import tiles_panel

STRIP = 5  # frames of a recording in a still picture
TRACE_IT = "lay it out with --trace, and save it as HDF5"


def lacks(layout: Layout, what: str, hint: str) -> UsageError:
    """Return the error for a view of something that the layout does not hold."""
    return UsageError(f"{layout.name} holds no {what}; {hint}")


def layout(scene: Scene, style: Style) -> list[Panel]:
    """Draw the points and edges."""
    return [_layout_through(scene, style, scene.played)]


def tiles(scene: Scene, style: Style) -> list[Panel]:
    """Draw a grid as a tile map."""
    return [tiles_panel(scene, _tiling(scene), style)]


def grid(scene: Scene, style: Style) -> list[Panel]:
    """Draw a grid's cells, and where their points came from."""
    return [origins_panel(scene, _tiling(scene), style, _rounds(scene, scene.played))]


def frames(scene: Scene, style: Style) -> list[Panel]:
    """Draw a few states of a recording side by side, mostly early ones."""
    chosen = motion.spaced(len(_recording(scene).coordinates), STRIP, power=3)
    style = replace(style, labels=bool(style.labels or style.label_top))
    if scene.tiling is None:
        chosen = chosen[: STRIP - 1]  # the result takes the last place
        panel = _layout_through(scene, style, chosen)
    else:
        panel = origins_panel(scene, scene.tiling, style, _rounds(scene, chosen))
    panel.x.title = panel.y.title = ""
    strip = [
        replace(panel, layers=layers, keys=[], states=[], title=caption)
        for layers, caption in zip(panel.states, captions(scene, chosen), strict=True)
    ]
    strip[-1].keys = panel.keys
    return strip


def displacement(scene: Scene, style: Style) -> list[Panel]:
    """Draw a histogram of how far the points of a grid moved."""
    tiling = scene.tiling
    if tiling is None or tiling.origins is None:
        raise lacks(
            scene.layout, "grid with origins", "give gridify's HDF5 output, or its input as --reference"
        )
    rounds = _rounds(scene, scene.played) or [Round(scene.layout.coordinates, tiling.size)]
    return [charts.histogram([displacements(state, tiling.origins) for state in rounds], style)]


def trace(scene: Scene, style: Style) -> list[Panel]:
    """Draw the error after each pass. In an animation, a dot runs along it."""
    recording = scene.layout.frames
    iterations = recording.figures if recording else scene.layout.diagnostics.get("iterations", {})
    error = charts.error_name(iterations)
    if error is None:
        raise lacks(scene.layout, "trace of the error", TRACE_IT)
    panel, positions = charts.trace(iterations, error, style)
    if scene.played is not None:
        panel.states = [[*panel.layers, Points(positions[[at]], INK, 5.5)] for at in (*scene.played, -1)]
    return [panel]


def shepard(scene: Scene, style: Style) -> list[Panel]:
    """Draw the layout's distances against the input's."""
    pairs = scene.pairs
    if pairs is None or not len(pairs.given):
        style.notes.append("No pair has a known distance, so there is no Shepard diagram.")
        return []
    if pairs.is_sample:
        style.notes.append(f"The Shepard diagram shows a sample of {len(pairs.given):,} pairs.")
    return [charts.shepard(pairs, style)]


def scree(scene: Scene, style: Style) -> list[Panel]:
    """Draw the eigenvalues of classical scaling."""
    if "eigenvalues" not in scene.layout.diagnostics:
        hint = "lay it out with --backend classical --trace, and save it as HDF5"
        raise lacks(scene.layout, "eigenvalues", hint)
    return [charts.scree(scene.layout.diagnostics["eigenvalues"]["eigenvalue"], style)]


def sources(scene: Scene, style: Style) -> list[Panel]:
    """Draw the weights that each source of INDSCAL gives to two dimensions."""
    if not has_source_weights(scene.layout):
        hint = "lay it out with --model indscal in two or more dimensions, and save it as HDF5"
        raise lacks(scene.layout, "weights of sources", hint)
    table = scene.layout.diagnostics["sources"]
    axes = list(style.axes[:2] or (0, 1))
    weights = np.column_stack([table[f"weight_{axis + 1}"] for axis in axes])
    return [charts.source_weights(table["source"], weights, axes, style)]


def dimensions(scene: Scene, style: Style) -> list[Panel]:
    """Draw the stress for each number of dimensions."""
    table = _stability_table(scene.layout, "dimensions", method="dimensions")
    return [charts.stress_by_dimension(table["dim"], table["stress_1"], style)]


def permutations(scene: Scene, style: Style) -> list[Panel]:
    """Draw the permutation test of the stress."""
    table = _stability_table(scene.layout, "permutations", method="permutation")
    summary = scene.layout.summary
    return [charts.permutation_test(table["stress_1"], summary["stress_1"], summary["p"], style)]


def _stability_table(layout: Layout, name: str, method: str) -> Columns:
    if name not in layout.diagnostics:
        hint = f"make it with mdscli stability --method {method}, and save it as HDF5"
        raise lacks(layout, f"table of {name}", hint)
    return layout.diagnostics[name]


def has_source_weights(layout: Layout) -> bool:
    """Return whether the view `sources` can be drawn."""
    is_indscal = layout.summary.get("model") == "indscal"
    return is_indscal and "sources" in layout.diagnostics and layout.coordinates.shape[1] > 1


class View(NamedTuple):
    draw: Callable[[Scene, Style], list[Panel]]
    panel_count: int = 1
    moves: bool = False  # whether it plays a recording, where the format can


VIEWS = {
    "layout": View(layout, moves=True),
    "tiles": View(tiles),
    "grid": View(grid, moves=True),
    "frames": View(frames, panel_count=STRIP),
    "displacement": View(displacement, moves=True),
    "trace": View(trace),
    "shepard": View(shepard),
    "scree": View(scree),
    "sources": View(sources),
    "dimensions": View(dimensions),
    "permutations": View(permutations),
}


def captions(scene: Scene, chosen: Array) -> list[str]:
    """Describe the chosen states. A fit ends on its result, which need not be its last state."""
    figures = _recording(scene).figures
    if scene.tiling is not None:
        every = motion.round_captions(figures)
        return [every[index] for index in chosen]
    every = motion.pass_captions(figures)
    return [*(every[index] for index in chosen), motion.result_caption(scene.layout.summary)]


def _tiling(scene: Scene) -> Tiling:
    if scene.tiling is None:
        raise lacks(scene.layout, "grid", "make one with mdscli gridify")
    return scene.tiling


def _recording(scene: Scene) -> Frames:
    if scene.layout.frames is None:
        raise lacks(scene.layout, "frames", "make it with --record, and save it as HDF5")
    return scene.layout.frames


def _rounds(scene: Scene, chosen: Array | None) -> list[Round]:
    if chosen is None:
        return []
    recording = _recording(scene)
    return [Round(recording.coordinates[at], float(recording.figures["size"][at])) for at in chosen]


def _layout_through(scene: Scene, style: Style, chosen: Array | None) -> Panel:
    if chosen is None:
        return layout_panel(scene, style)
    panel = layout_panel(scene, style, list(motion.aligned_frames(scene.layout, chosen)))
    if scene.tiling is None:
        panel.states.append(panel.layers)
    return panel
