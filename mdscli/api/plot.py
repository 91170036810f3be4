"""`mdscli.plot`: draw layouts, grids and comparisons."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mdscli.api.plot_plan import Room, describe
from mdscli.api.public import FilePath, InputLike, takes_options
from mdscli.errors import UsageError
from mdscli.experiments.comparison import Comparison
from mdscli.files.targets import check_targets, replacing
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.base import describe_value, refuse_stdin_twice
from mdscli.options.marks import picture_format, require_libraries
from mdscli.options.plot import PlotOptions
from mdscli.plots.picture import LABEL_FONT, POINTS_PER_INCH, Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

log = logging.getLogger("mdscli")
BYTES_PER_PIXEL = 80  # while a still is drawn; matplotlib resamples a bitmap in floats
BYTES_PER_FRAME_PIXEL = 4


@takes_options(PlotOptions)
def plot(
    *sources: InputLike | Comparison,
    output: FilePath | None = None,
    ax: "Axes | None" = None,
    observer: Observer | None = None,
    **keywords: Any,
) -> "Figure | None":
    """Draw layouts, a grid or a comparison.

    Wherever an option names a column, it also takes the values: an array in the order of the layout's
    `ids`, or a dict or pandas series keyed by id or by the caller's own nodes. Values for edges are a dict
    keyed by pairs of nodes, or an array in the order in which the input lists its edges.

    Parameters
    ----------
    *sources : path, result or array of coordinates
        What to draw. One of them may be the graph or table that was laid out.
    output : path, optional
        The file to write: .png, .svg, .pdf, .gif or .html.
    ax : matplotlib.axes.Axes, optional
        Axes to draw one panel on, in place of a new figure. They are narrowed to make room for legends.
    observer : Observer, optional
        Follows the progress of long steps, and may stop them.
    {options}

    Returns
    -------
    matplotlib.figure.Figure or None
        The figure, unless `output` is given.
    """
    options = PlotOptions.parse(keywords)
    observer = observer or Observer()
    if not sources:
        raise UsageError("plot needs a layout, a run or a comparison")
    inputs = [*sources, *options.files().values()]
    refuse_stdin_twice(*inputs)
    if output is None:
        options.refuse("format", because="without an output")
        require_libraries("png")
        if ax is None:
            return _as_figure(sources, options, observer)
        return _on_axes(ax, sources, options, observer)
    if ax is not None:
        raise UsageError("give output or ax, not both; save the axes' own figure with savefig")

    options = replace(options, format=picture_format(output, options.format))
    check_targets([output], inputs)
    if options.format == "html":
        options.refuse("dpi", because="to a page")
    picture = describe(sources, options, observer)
    if options.format == "gif" and not picture.captions:
        log.warning("%s has one frame; an animation needs a single run made with --record", output)
    content = _encoded(picture, options, observer)
    with replacing(output) as file:
        file.write(content)
    return None


def _encoded(picture: Picture, options: PlotOptions, observer: Observer) -> bytes:
    if options.format == "html":
        from mdscli.plots.plotly import page

        return page.encode(picture, options.label_size or LABEL_FONT, options.thread_count)
    from mdscli.plots.mpl import figure

    _require_memory_for(picture, options.resolution)
    return figure.encode(picture, str(options.format), options.resolution, options.thread_count, observer)


def _as_figure(sources: tuple[object, ...], options: PlotOptions, observer: Observer) -> "Figure":
    from mdscli.plots.mpl import figure

    picture = describe(sources, options, observer)
    _require_memory_for(picture, options.resolution)
    return figure.figure_of(picture, options.resolution, options.thread_count)


def _on_axes(ax: "Axes", sources: tuple[object, ...], options: PlotOptions, observer: Observer) -> "Figure":
    from matplotlib.axes import Axes

    from mdscli.plots.mpl import figure

    if not isinstance(ax, Axes) or ax.name != "rectilinear":
        raise UsageError(f"ax must be one plain Axes of matplotlib, not {describe_value(ax)}")
    options.refuse("size", "dpi", because="with ax, whose figure sets it")
    owner = ax.figure.figure  # the whole figure, also where the axes are in a subfigure
    points_per_pixel = POINTS_PER_INCH / owner.dpi
    room = Room(ax.bbox.width * points_per_pixel, ax.bbox.height * points_per_pixel)
    picture = describe(sources, replace(options, dpi=round(owner.dpi)), observer, room)
    if len(picture.panels) > 1:
        raise UsageError(
            f"ax holds one panel, and this picture has {len(picture.panels)}; draw them one by one"
        )
    figure.draw_on(ax, picture, options.thread_count)
    return owner


def _require_memory_for(picture: Picture, dpi: float) -> None:
    pixels = sum(panel.width * panel.height for panel in picture.panels) * (dpi / POINTS_PER_INCH) ** 2
    needed = pixels * (BYTES_PER_PIXEL + BYTES_PER_FRAME_PIXEL * len(picture.captions))
    require_memory(needed, "the picture", "lower --size or --dpi")
