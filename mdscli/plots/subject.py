"""The panels that can be drawn of one layout."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mdscli.data import Array, Columns, Input, Layout
from mdscli.errors import UsageError
from mdscli.files.ids import match_rows, matched_points, quoted
from mdscli.observer import Observer
from mdscli.options.plot import PlotOptions
from mdscli.plots import charts, grids, layouts, motion
from mdscli.plots.colours import Group, by_column, by_number
from mdscli.plots.picture import INK, Layer, Panel, Points

SHEPARD_PAIRS = 10_000
STRIP = 5  # frames of a recording in a still picture
MOST_FRAMES = {"gif": 100, "html": 500}
FRAME_POINTS = 2_500_000  # in all the frames of an animation


@dataclass
class Subject:
    """One layout. Each method named as a view of `--show` gives its panels."""

    result: Layout
    options: PlotOptions
    look: layouts.Look
    observer: Observer
    reference: Layout | None = None
    column: tuple[Array, Array] | None = None  # the user's values, and each point's row among them
    animated: bool = False
    moving: dict[int, list[list[Layer]]] = field(default_factory=dict)  # by a panel's id(), for each frame

    def default_views(self) -> list[str]:
        layout, recorded = self.result, self.result.frames is not None
        if self.lattice:
            views = ["frames" if recorded and not self.animated else "grid"]
            return views + ["displacement"] * (self.lattice.origins is not None)
        views = ["frames" if recorded and not self.animated else "layout"]
        traced = layout.options.get("trace") and not recorded
        if (traced or recorded) and charts.error_curve(layout.diagnostics.get("iterations", {})):
            views.append("trace")
        has_pairs = "pairs" in layout.diagnostics or (layout.input is not None and len(layout) > 1)
        views += ["shepard"] * bool(traced and has_pairs and layout.summary.get("edges") != 0)
        return views + ["scree"] * bool(traced and "eigenvalues" in layout.diagnostics)

    def _lacks(self, what: str, mend: str) -> UsageError:
        return UsageError(f"{self.result.name} holds no {what}; {mend}")

    @cached_property
    def lattice(self) -> grids.Grid | None:
        return grids.grid_of(self.result, self.reference, self.look.notes)

    @cached_property
    def _measured(self) -> tuple[Input, Array, str]:
        """The input, the coordinates in its order, and the weights."""
        from mdscli.stress import POWERS, default_weights

        if (source := self.result.input) is None:
            raise self._lacks("distances to compare with", "name the graph or table before it")
        own = self.result.summary.get("weights")
        weights = self.options.weights or (own if own in list(POWERS) else default_weights(source))
        return source, matched_points(source.ids, self.result), weights

    @cached_property
    def _pairs(self) -> tuple[Any, float]:
        """A sample of pairs, and the length that the layout gives to one unit of the input."""
        from mdscli.scores.pointwise import shepard_pairs
        from mdscli.stress import POWERS

        source, xy, weights = self._measured
        pairs = shepard_pairs(source, xy, SHEPARD_PAIRS, 0, self.options.thread_count)
        given, drawn = (each[pairs.distances > 0] for each in (pairs.distances, pairs.drawn))
        pull = drawn / given ** POWERS[weights]
        scale = float(pull @ drawn / (pull @ given)) if pull.any() else 1
        if 0.9 < scale < 1.1:
            return pairs, 1
        self.look.notes.append(
            f"{self.result.name} is drawn at {scale:.3g} times the input's scale; its stress allows for that."
        )
        return pairs, scale

    def _stress(self) -> Array:
        points = self.result.diagnostics.get("points", {})
        if "stress_share" in points and not self.options.weights:
            return points["stress_share"]
        from mdscli.scores.pointwise import stress_per_point

        (source, xy, weights), shares = self._measured, np.empty(len(self.result))
        shares[match_rows(source.ids, self.result)] = stress_per_point(
            source, xy / self._pairs[1], weights, self.options.thread_count, self.observer
        )
        return np.nan_to_num(shares)

    @cached_property
    def groups(self) -> list[Group] | None:
        name, columns, everyone = self.options.color, self.result.attributes, np.arange(len(self.result))
        if name is None:
            sides = self.result.diagnostics.get("points", {}).get("kind", columns.get("kind"))
            is_unfolding = sides is not None and set(sides.tolist()) == {"row", "column"}
            return by_column(sides, "kind", everyone) if sides is not None and is_unfolding else None
        if self.column:
            return by_column(self.column[0], name, self.column[1])
        if name.lower() == "stress" and name not in columns:
            return by_number(self._stress(), "share of the stress (%)")
        columns = {**self.result.diagnostics.get("points", {}), **columns}
        mend = "give stress, or a column of a file that --color-file names"
        return by_column(named_column(columns, name, self.result.name, mend), name, everyone)

    def _chosen(self, most: int, power: float = 1) -> Array:
        if self.result.frames is None:
            raise self._lacks("frames", "make it with --record, and save it as HDF5")
        return motion.spaced(len(self.result.frames.coordinates), most, power)

    @cached_property
    def played(self) -> Array:
        most = np.clip(FRAME_POINTS // len(self.result), 8, MOST_FRAMES[self.options.format or "gif"])
        chosen = self._chosen(int(most))
        if len(chosen) <= chosen[-1]:
            self.look.notes.append(f"Thinned to {len(chosen)} of {chosen[-1] + 1:,} frames.")
        return chosen

    @property
    def _figures(self) -> Columns:
        assert self.result.frames is not None
        return self.result.frames.figures

    def captions(self, chosen: Array) -> list[str]:
        """A fit ends on its result, which need not be its last state."""
        every = motion.captions(self._figures)
        if self.lattice:
            return [every[index] for index in chosen]
        error = self.result.summary.get("normalized_error")
        about = "≈ " * bool(self.result.summary.get("estimated"))
        return [
            *(every[at] for at in chosen),
            "result" + ("" if error is None else f": error {about}{error:.4g}"),
        ]

    def _rounds(self, chosen: Array) -> list[tuple[Array, float]]:
        assert self.result.frames is not None
        return [(self.result.frames.coordinates[at], float(self._figures["size"][at])) for at in chosen]

    def _drawn(self, chosen: Array | None, look: layouts.Look) -> tuple[Panel, list[list[Layer]]]:
        project = layouts.projection(self.result.coordinates, look)
        xy, groups = project(self.result.coordinates), self.groups or [Group()]
        if chosen is None:
            return layouts.drawing(self.result, xy, groups, look)[0], []
        states, box = list(map(project, motion.aligned_frames(self.result, chosen))), layouts.corners_of(xy)
        spare = 0.1 * np.ptp(box, axis=0).max()  # a wild early state must not dwarf the result
        box = np.clip(layouts.corners_of(xy, *states), box[0] - spare, box[1] + spare)
        panel, layers_at = layouts.drawing(self.result, xy, groups, look, box)
        return panel, [*map(layers_at, states), *[panel.layers] * (not self.lattice)]

    def _gridded(self, chosen: Array | None, look: layouts.Look) -> tuple[Panel, list[list[Layer]]]:
        if not self.lattice:
            raise self._lacks("grid", "make one with mdscli gridify")
        rounds = [] if chosen is None else self._rounds(chosen)
        reach = layouts.corners_of(*(xy for xy, _ in rounds)) if rounds else None
        panel, layers_at = grids.cells_panel(self.lattice, self.groups, look, reach)
        return panel, [layers_at(*each) for each in rounds]

    def _playing(self, make: Callable[..., tuple[Panel, list[list[Layer]]]]) -> list[Panel]:
        panel, states = make(self.played if self.animated else None, self.look)
        self.moving[id(panel)] = states
        return [panel]

    def layout(self) -> list[Panel]:
        return self._playing(self._drawn)

    def grid(self) -> list[Panel]:
        return self._playing(self._gridded)

    def frames(self) -> list[Panel]:
        chosen = self._chosen(STRIP, 3)
        chosen = chosen if self.lattice else chosen[: STRIP - 1]
        look = replace(self.look, labels=bool(self.look.labels))
        panel, states = (self._gridded if self.lattice else self._drawn)(chosen, look)
        panel.x.title = panel.y.title = ""
        return [
            replace(panel, layers=[replace(each, name="") for each in layers], title=caption)
            for layers, caption in zip(states, self.captions(chosen), strict=True)
        ]

    def displacement(self) -> list[Panel]:
        if not self.lattice or self.lattice.origins is None:
            raise self._lacks("grid with origins", "give gridify's HDF5 output, or its input as --reference")
        states = (
            self._rounds(self.played) if self.animated else [(self.result.coordinates, self.lattice.size)]
        )
        panel, bars = grids.histogram([self.lattice.moved(*each) for each in states], self.look.chart)
        self.moving[id(panel)] = [[each] for each in bars]
        return [panel]

    def trace(self) -> list[Panel]:
        table = self._figures if self.result.frames else self.result.diagnostics.get("iterations", {})
        panel, curve = charts.trace(table, self.look.chart), charts.error_curve(table)
        if panel is None or curve is None:
            raise self._lacks("trace of the error", "lay it out with --trace, and save it as HDF5")
        if self.animated:
            marks = [Points(curve[0][[at]], INK, 5.5) for at in (*self.played, -1)]
            self.moving[id(panel)] = [[*panel.layers, mark] for mark in marks]
        return [panel]

    def shepard(self) -> list[Panel]:
        if table := self.result.diagnostics.get("pairs"):
            rows = np.random.default_rng(0).permutation(len(table["distance"]))[:SHEPARD_PAIRS]
            columns = [table[name][rows] for name in ("dissimilarity", "distance", "disparity")]
            sampled = len(rows) < len(table["distance"])
        elif self.result.summary.get("transform", "ratio") != "ratio":
            raise self._lacks("disparities", "lay it out with --trace, and save it as HDF5")
        else:
            pairs, scale = self._pairs
            columns, sampled = [pairs.distances, pairs.drawn, pairs.distances * scale], pairs.sampled
        if not len(columns[0]):
            self.look.notes.append("No pair has a known distance, so there is no Shepard diagram.")
            return []
        if sampled:
            self.look.notes.append(f"The Shepard diagram shows a sample of {len(columns[0]):,} pairs.")
        return [charts.shepard(columns[0], columns[1], columns[2], self.look.chart)]

    def scree(self) -> list[Panel]:
        if "eigenvalues" not in self.result.diagnostics:
            raise self._lacks(
                "eigenvalues", "lay it out with --backend classical --trace, and save it as HDF5"
            )
        return [charts.scree(self.result.diagnostics["eigenvalues"]["eigenvalue"], self.look.chart)]


def named_column(columns: Columns, name: str, file: str, mend: str) -> Array:
    for each in (name, *(each for each in columns if each.strip().lower() == name.strip().lower())):
        if each in columns:
            return columns[each]
    known = f" (it has {', '.join(map(quoted, list(columns)[:12]))})" * bool(columns)
    raise UsageError(f"{file} has no column {quoted(name)}{known}; {mend}")
