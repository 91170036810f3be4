"""The panels that can be drawn of one layout."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mdscli.data import Array, Frames, Layout
from mdscli.errors import UsageError
from mdscli.observer import Observer
from mdscli.options.plot import PlotOptions
from mdscli.plots import charts, grids, layouts, motion
from mdscli.plots.colours import Group, by_column, by_number, from_table, named_column
from mdscli.plots.layouts import Look
from mdscli.plots.picture import INK, Panel, Points

if TYPE_CHECKING:
    from mdscli.plots.misfit import Misfit

SHEPARD_PAIRS = 10_000
STRIP = 5  # frames of a recording in a still picture
MOST_FRAMES = {"gif": 100, "html": 500}
FRAME_POINTS = 2_500_000  # in all the frames of an animation
TRACE_IT = "lay it out with --trace, and save it as HDF5"


@dataclass
class Subject:
    """One layout. Each method named as a view of `--show` gives its panels."""

    result: Layout
    options: PlotOptions
    look: Look
    observer: Observer
    reference: Layout | None = None
    colour_table: Any = None
    animated: bool = False

    def default_views(self) -> list[str]:
        layout, recorded = self.result, self.result.frames is not None
        views = ["frames" if recorded and not self.animated else "grid" if self.lattice else "layout"]
        if self.lattice:
            return views if self.lattice.origins is None else [*views, "displacement"]
        traced = layout.options.get("trace") and not recorded
        has_pairs = "pairs" in layout.diagnostics or (layout.input is not None and len(layout) > 1)
        if (traced or recorded) and charts.error_name(layout.diagnostics.get("iterations", {})):
            views.append("trace")
        if traced and has_pairs and layout.summary.get("edges") != 0:
            views.append("shepard")
        if traced and "eigenvalues" in layout.diagnostics:
            views.append("scree")
        return views

    def layout(self) -> list[Panel]:
        return [self._layout_panel(self.played if self.animated else None, self.look)]

    def grid(self) -> list[Panel]:
        return [self._grid_panel(self.played if self.animated else None, self.look)]

    def frames(self) -> list[Panel]:
        chosen = motion.spaced(len(self._recording.coordinates), STRIP, power=3)
        look = replace(self.look, labels=bool(self.look.labels))
        if self.lattice:
            panel = self._grid_panel(chosen, look)
        else:
            chosen = chosen[: STRIP - 1]  # the result takes the last place
            panel = self._layout_panel(chosen, look)
        panel.x.title = panel.y.title = ""
        return [
            replace(panel, layers=[replace(each, name="") for each in layers], states=[], title=caption)
            for layers, caption in zip(panel.states, self.captions(chosen), strict=True)
        ]

    def displacement(self) -> list[Panel]:
        if not self.lattice or self.lattice.origins is None:
            raise self._lacks("grid with origins", "give gridify's HDF5 output, or its input as --reference")
        rounds = self._rounds(self.played) if self.animated else [self.lattice.last_round]
        return [grids.histogram(list(map(self.lattice.moved, rounds)), self.look.chart)]

    def trace(self) -> list[Panel]:
        recording = self.result.frames
        table = recording.figures if recording else self.result.diagnostics.get("iterations", {})
        if not charts.error_name(table):
            raise self._lacks("trace of the error", TRACE_IT)
        panel, curve = charts.trace(table, self.look.chart)
        if self.animated:
            panel.states = [[*panel.layers, Points(curve[[at]], INK, 5.5)] for at in (*self.played, -1)]
        return [panel]

    def shepard(self) -> list[Panel]:
        if table := self.result.diagnostics.get("pairs"):
            rows = np.random.default_rng(0).permutation(len(table["distance"]))[:SHEPARD_PAIRS]
            given, drawn, fitted = (table[name][rows] for name in ("dissimilarity", "distance", "disparity"))
            sampled = len(rows) < len(table["distance"])
        elif self.result.summary.get("transform", "ratio") != "ratio":
            raise self._lacks("disparities", TRACE_IT)
        else:
            pairs = self._misfit.pairs
            given, drawn, sampled = pairs.distances, pairs.drawn, pairs.sampled
            fitted = given * self._misfit.scale
        if not len(given):
            self.look.notes.append("No pair has a known distance, so there is no Shepard diagram.")
            return []
        if sampled:
            self.look.notes.append(f"The Shepard diagram shows a sample of {len(given):,} pairs.")
        return [charts.shepard(given, drawn, fitted, self.look.chart)]

    def scree(self) -> list[Panel]:
        if "eigenvalues" not in self.result.diagnostics:
            mend = "lay it out with --backend classical --trace, and save it as HDF5"
            raise self._lacks("eigenvalues", mend)
        return [charts.scree(self.result.diagnostics["eigenvalues"]["eigenvalue"], self.look.chart)]

    @cached_property
    def lattice(self) -> grids.Grid | None:
        return grids.grid_of(self.result, self.reference, self.look.notes)

    @cached_property
    def played(self) -> Array:
        """The recorded states that an animation has room for."""
        count = len(self._recording.coordinates)
        most = min(max(FRAME_POINTS // len(self.result), 8), MOST_FRAMES[str(self.options.format)])
        if most < count:
            self.look.notes.append(f"Thinned to {most} of {count:,} frames.")
        return motion.spaced(count, most)

    def captions(self, chosen: Array) -> list[str]:
        """A fit ends on its result, which need not be its last state."""
        every = motion.captions(self._recording.figures)
        captions = [every[index] for index in chosen]
        return captions if self.lattice else [*captions, motion.result_caption(self.result.summary)]

    def _lacks(self, what: str, mend: str) -> UsageError:
        return UsageError(f"{self.result.name} holds no {what}; {mend}")

    @property
    def _recording(self) -> Frames:
        if self.result.frames is None:
            raise self._lacks("frames", "make it with --record, and save it as HDF5")
        return self.result.frames

    @cached_property
    def _misfit(self) -> "Misfit":
        from mdscli.plots.misfit import Misfit

        if self.result.input is None:
            raise self._lacks("distances to compare with", "name the graph or table before it")
        misfit = Misfit(self.result, self.result.input, self.options, SHEPARD_PAIRS)
        if misfit.scale != 1:
            self.look.notes.append(
                f"{self.result.name} is drawn at {misfit.scale:.3g} times the input's scale;"
                " its stress allows for that."
            )
        return misfit

    @cached_property
    def _groups(self) -> list[Group] | None:
        name, attributes = self.options.color, self.result.attributes
        columns = {**self.result.diagnostics.get("points", {}), **attributes}
        if name is None:
            is_unfolding = "kind" in columns and set(columns["kind"].tolist()) == {"row", "column"}
            return by_column(columns["kind"], "kind") if is_unfolding else None
        if self.colour_table is not None:
            return from_table(self.colour_table, name, self.result)
        if name.lower() == "stress" and name not in attributes:
            saved = None if self.options.weights else columns.get("stress_share")
            shares = self._misfit.stress_shares(self.observer) if saved is None else saved
            return by_number(shares, "share of the stress (%)")
        mend = "give stress, or a column of a file that --color-file names"
        return by_column(named_column(columns, name, self.result.name, mend), name)

    def _rounds(self, chosen: Array) -> list[grids.Round]:
        positions, sizes = self._recording.coordinates, self._recording.figures["size"]
        return [grids.Round(positions[at], float(sizes[at])) for at in chosen]

    def _layout_panel(self, chosen: Array | None, look: Look) -> Panel:
        states = [] if chosen is None else list(motion.aligned_frames(self.result, chosen))
        panel = layouts.drawing(self.result, self._groups or [Group()], look, states)
        if states and not self.lattice:
            panel.states.append(panel.layers)
        return panel

    def _grid_panel(self, chosen: Array | None, look: Look) -> Panel:
        if not self.lattice:
            raise self._lacks("grid", "make one with mdscli gridify")
        rounds = [] if chosen is None else self._rounds(chosen)
        return grids.cells_panel(self.lattice, self._groups, look, rounds)
