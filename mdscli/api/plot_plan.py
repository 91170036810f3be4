"""Decide what a picture shows, and at what size. The options of `plot` stop here."""

from dataclasses import fields, replace
from typing import NamedTuple

from mdscli.api.plot_scenes import SceneBuilder, read_column_files
from mdscli.api.plot_sequences import is_sequence, sequence_scene
from mdscli.api.plot_sources import borrowed_input, read_layouts, with_input
from mdscli.data import Array, Layout
from mdscli.errors import UsageError
from mdscli.experiments.comparison import Comparison
from mdscli.experiments.records import as_rows, holds_fits, read_records
from mdscli.files.read import open_source, read_layout
from mdscli.files.source import Source
from mdscli.grid.tiling import Tiling, tiling_of
from mdscli.observer import Observer
from mdscli.options.marks import MARK_OPTIONS
from mdscli.options.plot import PlotOptions
from mdscli.options.reading import ReadOptions
from mdscli.plots import motion
from mdscli.plots.charts import error_name
from mdscli.plots.comparison import comparison_picture
from mdscli.plots.compose import compose, panel_count
from mdscli.plots.origins import with_origins
from mdscli.plots.picture import LABEL_FONT, POINTS_PER_INCH, Picture
from mdscli.plots.scene import Style
from mdscli.plots.sequence import sequence_picture
from mdscli.plots.text import legible
from mdscli.plots.views import VIEWS, has_source_weights

SIDES = {1: 5.5, 2: 4.4, 3: 3.4, 4: 3.4}  # inches for each panel, by their number
SMALLEST_SIDE = 2.6
MAX_FRAMES = {"gif": 100, "html": 500}
MAX_ANIMATED_POINTS = 2_500_000  # in all the frames together
MIN_FRAMES = 8
MAX_SNAPSHOT_PANELS = 12

# The views that can show each option. The others in `MARK_OPTIONS` need `layout` or `frames`.
LAYOUT_VIEWS = ("layout", "frames")
CELL_VIEWS = (*LAYOUT_VIEWS, "tiles", "grid")
SHOWN_BY = {
    **dict.fromkeys(["color", "classes", "palette"], CELL_VIEWS),
    **dict.fromkeys(["color_file", "label", "label_top"], (*CELL_VIEWS, "overlay")),
    **dict.fromkeys(["labels", "label_size"], (*VIEWS, "overlay")),
    **dict.fromkeys(["ellipses", "ellipse_of", "hulls", "vectors", "species"], ("layout",)),
    "images": ("layout", "tiles"),
    "axes": (*LAYOUT_VIEWS, "overlay", "sources"),
}


class Room(NamedTuple):
    """The size of a caller's axes, in points."""

    width: float
    height: float


def describe(
    sources: tuple[object, ...], options: PlotOptions, observer: Observer, room: Room | None = None
) -> Picture:
    """Read the sources, and return the picture that the options ask for."""
    opened = [
        source if isinstance(source, Comparison) else open_source(source, options) for source in sources
    ]
    if not any(map(_is_comparison, opened)):
        return _of_layouts(read_layouts(opened, options), options, observer, room)
    if len(opened) > 1:
        raise UsageError("a comparison is drawn alone; join shards with mdscli compare --merge")
    return _of_comparison(opened[0], options, room)


def _is_comparison(source: object) -> bool:
    return holds_fits(source) if isinstance(source, Source) else isinstance(source, Comparison)


def _of_comparison(source: Source | Comparison, options: PlotOptions, room: Room | None) -> Picture:
    from mdscli.experiments.summary import FAILURES, summarize

    reading = [field.name for field in fields(ReadOptions)]
    options.refuse("show", "graph", "reference", *MARK_OPTIONS, *reading, because="to a comparison")
    fits = as_rows(source.rows) if isinstance(source, Comparison) else read_records(source).ordered()
    weightings = {(fit["input"], fit["weights"]) for fit in fits if fit["weights"]}
    weights_differ = len(weightings) > len({name for name, _ in weightings})
    error = options.error or ("uniform" if weights_differ else "normalized")

    is_alone = len({fit["input"] for fit in fits}) == 1
    side = POINTS_PER_INCH * (options.size or (3.6 if is_alone else 2.8))
    style = replace(_style(options, 1, room, []), chart_width=side)
    if failed := sum(fit["termination"] in FAILURES for fit in fits):
        style.notes.append(f"{failed:,} of {len(fits):,} fits failed or ran out of time, and are left out.")
    return comparison_picture(summarize(fits), f"{error}_error", style, _title(options))


def _of_layouts(
    layouts: list[Layout], options: PlotOptions, observer: Observer, room: Room | None
) -> Picture:
    options.refuse("error", because="to a layout; it chooses the error of a comparison")
    is_alone = len(layouts) == 1 and options.reference is None and room is None
    if is_alone and is_sequence(layouts[0]) and options.views in ([], ["frames"]):
        return _of_sequence(layouts[0], options, observer)
    # In any other picture, a sequence is the last position of each vertex.
    layouts = [replace(layout, frames=None) if is_sequence(layout) else layout for layout in layouts]
    notes: list[str] = []
    reference = None if options.reference is None else read_layout(options.reference)
    tilings = [_tiling(layout, reference, notes) for layout in layouts]
    first = layouts[0]
    is_recorded = len(layouts) == 1 and first.frames is not None
    may_move = is_recorded and options.format in MAX_FRAMES and options.images is None
    views = _spelt_out(options.views, first) or _default_views(layouts, tilings[0], options, may_move, room)
    _refuse_unseen(options, views, is_grid=tilings[0] is not None)

    column_files = read_column_files(options)
    scenes = [
        SceneBuilder(layout, options, column_files, notes, observer).build(tiling, "shepard" in views)
        for layout, tiling in zip(layouts, tilings, strict=True)
    ]
    if may_move and any(VIEWS[view].moves for view in views if view in VIEWS):
        scenes[0] = replace(scenes[0], played=_played(first, MAX_FRAMES[str(options.format)], notes))
    base = None
    if reference is not None and "overlay" in views:
        if reference.input is None:
            reference = with_input(reference, borrowed_input(reference, layouts))
        only_labels = PlotOptions(label=options.label)
        base = SceneBuilder(reference, only_labels, column_files, notes, observer).build(
            None, with_pairs=False
        )
    style = _style(options, panel_count(views, len(layouts)), room, notes)
    return compose(scenes, base, views, style, _title(options))


def _of_sequence(layout: Layout, options: PlotOptions, observer: Observer) -> Picture:
    _refuse_unseen(options, ["frames"], is_grid=False)
    notes: list[str] = []
    moves = options.format in MAX_FRAMES and not options.views
    chosen = _played(layout, MAX_FRAMES[str(options.format)] if moves else MAX_SNAPSHOT_PANELS, notes)
    scene, snapshots = sequence_scene(layout, chosen, options, observer)
    style = _style(options, 1 if moves else len(chosen), None, notes)
    return sequence_picture(scene, snapshots, style, moves, _title(options))


def _tiling(layout: Layout, reference: Layout | None, notes: list[str]) -> Tiling | None:
    tiling = tiling_of(layout)
    return tiling if tiling is None or reference is None else with_origins(tiling, layout, reference, notes)


def _default_views(
    layouts: list[Layout], tiling: Tiling | None, options: PlotOptions, may_move: bool, room: Room | None
) -> list[str]:
    """Choose the panels that suit a result. A caller's axes hold one, and images and biplots do not move."""
    layout = layouts[0]
    own = "layout" if tiling is None else "tiles"
    if len(layouts) > 1 or (options.reference is not None and tiling is None):
        needs_own_panel = options.given(
            *(name for name in MARK_OPTIONS if "overlay" not in _views_showing(name))
        )
        return [own if needs_own_panel else "overlay"]
    if room is not None:
        return [own]
    with_weights = [own, "sources"] if has_source_weights(layout) else [own]
    if options.given(*(name for name in SHOWN_BY if "frames" not in SHOWN_BY[name])):
        return with_weights
    is_recorded = layout.frames is not None
    if tiling is not None:
        if not is_recorded and options.reference is None:
            return ["tiles"]
        first = "frames" if is_recorded and not may_move else "grid"
        return [first] if tiling.origins is None else [first, "displacement"]
    if is_recorded:
        first = "layout" if may_move else "frames"
        return [first, "trace"] if _has_trace(layout) else [first]
    return with_weights + [view for view in ("dimensions", "permutations") if view in layout.diagnostics]


def _spelt_out(views: list[str], layout: Layout) -> list[str]:
    """Replace the name `diagnostics` by those of them that the layout holds."""
    if "diagnostics" not in views:
        return views
    has_distances = "pairs" in layout.diagnostics or (layout.input is not None and len(layout) > 1)
    has_disparities = "pairs" in layout.diagnostics or layout.summary.get("transform", "ratio") == "ratio"
    holds = {
        "trace": _has_trace(layout),
        "shepard": has_distances and has_disparities and layout.summary.get("edges") != 0,
        "scree": "eigenvalues" in layout.diagnostics,
        "sources": has_source_weights(layout),
    }
    at = views.index("diagnostics")
    spelt = [*views[:at], *(view for view, is_held in holds.items() if is_held), *views[at + 1 :]]
    if not spelt:
        raise UsageError(f"{layout.name} holds no diagnostics; lay it out with --trace, and save it as HDF5")
    return list(dict.fromkeys(spelt))


def _has_trace(layout: Layout) -> bool:
    return error_name(layout.diagnostics.get("iterations", {})) is not None


def _views_showing(option: str) -> tuple[str, ...]:
    return SHOWN_BY.get(option, LAYOUT_VIEWS)


def _refuse_unseen(options: PlotOptions, views: list[str], is_grid: bool) -> None:
    """Refuse an option that none of the panels would show."""
    if is_grid:  # its frames are drawn as `grid` is
        views = ["grid" if view == "frames" else view for view in views]
    showing = {name: _views_showing(name) for name in MARK_OPTIONS}
    showing["reference"] = ("overlay", "grid", "displacement")
    for name, able in showing.items():
        if not set(able) & set(views):
            options.refuse(name, because=f"unless --show has {' or '.join(able)}")


def _played(layout: Layout, max_frames: int, notes: list[str]) -> Array:
    """Return the recorded states that a picture has room for."""
    assert layout.frames is not None
    count = len(layout.frames.coordinates)
    limit = min(max(MAX_ANIMATED_POINTS // len(layout), MIN_FRAMES), max_frames)
    if limit < count:
        notes.append(f"Thinned to {limit} of {count:,} frames.")
    return motion.spaced(count, limit)


def _style(options: PlotOptions, panels: int, room: Room | None, notes: list[str]) -> Style:
    side = POINTS_PER_INCH * (options.size or SIDES.get(panels, SMALLEST_SIDE))
    # A chart's scales take room too, so it is narrower than a layout beside it.
    chart_share = 0.85 if options.size else 0.65 if panels <= 2 else 0.8
    width, height = room or (side, side)
    return Style(
        width,
        height,
        chart_share * side,
        options.resolution,
        is_page=options.format == "html",
        fills_room=room is not None,
        may_grow=panels == 1 and options.size is None and room is None,
        axes=tuple(options.axis_indices),
        labels=True if options.label is not None else options.labels,
        label_top=options.label_top,
        label_size=options.label_size or LABEL_FONT,
        notes=notes,
    )


def _title(options: PlotOptions) -> str:
    return legible(options.title or "", 200)
