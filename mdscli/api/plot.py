"""`mdscli.plot`."""

import logging
from dataclasses import fields, replace
from typing import Any

import numpy as np

from mdscli.api.compare import Comparison
from mdscli.data import Input, Layout
from mdscli.errors import UsageError
from mdscli.experiments.records import Row, as_rows, read_records
from mdscli.files.formats import hdf5
from mdscli.files.ids import match_rows, matched_points
from mdscli.files.read import open_source, read_any, read_input, read_layout
from mdscli.files.source import Source
from mdscli.files.write import check_targets, replacing
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.plot import PlotOptions, picture_format, require_libraries
from mdscli.options.reading import ReadOptions
from mdscli.plots import compose
from mdscli.plots.picture import Picture

log = logging.getLogger("mdscli")
READING = [each.name for each in fields(ReadOptions)]
BYTES_PER_PIXEL = 40


def plot(*sources: Any, output: Any = None, observer: Observer | None = None, **keywords: Any) -> Any:
    """Draw layouts, a grid or a comparison to `output`; without one, return a matplotlib figure.

    Each source is a path, an array of coordinates or a result. One of them may be the graph or table that
    was laid out. The keywords are the options of `mdscli plot`, such as `color="stress"`.
    """
    options, observer = PlotOptions.parse(keywords), observer or Observer()
    files = [*sources, options.graph, options.reference, options.color_file]
    if not sources:
        raise UsageError("plot needs a layout, a run or a comparison")
    if sum(isinstance(each, str) and each == "-" for each in files) > 1:
        raise UsageError("stdin can be read only once; give - for one file at most")
    if output is None:
        options.refuse("format", because="without an output")
        require_libraries("png")
    else:
        options = replace(options, format=picture_format(output, options.format))  # type: ignore[arg-type]
        check_targets([output], files)
    if options.format == "html":
        options.refuse("dpi", because="to a page")
    picture = describe(sources, options, observer)
    if options.format == "html":
        from mdscli.plots import page

        with replacing(output) as file:
            return page.write(picture, file)
    from mdscli.plots import still

    dpi = options.dpi or (100 if options.format == "gif" else 200)
    pixels = sum(panel.width * panel.height for panel in picture.panels) * (dpi / 72) ** 2
    require_memory(
        pixels * (BYTES_PER_PIXEL + 4 * len(picture.captions)), "the picture", "lower --size or --dpi"
    )
    if output is None:
        return still.figure_of(picture, dpi, options.thread_count)
    if options.format == "gif" and not picture.captions:
        log.warning("%s has one frame; an animation needs a single run made with --record", output)
    with replacing(output) as file:
        return still.write(picture, file, str(options.format), dpi, options.thread_count, observer)


def describe(sources: tuple[Any, ...], options: PlotOptions, observer: Observer) -> Picture:
    opened = [each if isinstance(each, Comparison) else open_source(each, options) for each in sources]
    if any(map(_is_comparison, opened)):
        if len(opened) > 1:
            raise UsageError("a comparison is drawn alone; join shards with mdscli compare --merge")
        unused = "show", "graph", "reference", "color", "labels", *READING
        options.refuse(*unused, because="to a comparison")
        return compose.of_comparison(_fits(opened[0]), options)
    options.refuse("error", because="to a layout; it chooses the error of a comparison")
    layouts = _layouts(opened, options)
    reference = None if options.reference is None else read_layout(options.reference)
    table = None if options.color_file is None else open_source(options.color_file)
    return compose.of_layouts(layouts, reference, table, options, observer)


def _is_comparison(source: Any) -> bool:
    if not isinstance(source, Source):
        return isinstance(source, Comparison)
    if hdf5.recognises(source):
        return hdf5.content(source) == "tables"
    header = source.start.partition(b"\n")[0]
    return b"allowance" in header and b"method" in header


def _fits(source: Source | Comparison) -> list[Row]:
    return as_rows(source.rows) if isinstance(source, Comparison) else read_records(source).ordered()


def _layouts(sources: list[Any], options: PlotOptions) -> list[Layout]:
    """Each with its input: the one that is named, or else its own, or else that of the run before it."""
    named: Input | None = None if options.graph is None else read_input(options.graph, options)
    layouts: list[Layout] = []
    for number, source in enumerate(sources, 1):
        bare = isinstance(source, np.ndarray)
        if named is not None or (bare and (number > 1 or len(sources) == 1)):
            found: Input | Layout = read_layout(source)
        else:
            found = read_any(source, options if number == 1 else None)
        if isinstance(found, Layout):
            layouts.append(replace(found, name=f"layout {number}") if bare else found)
        else:
            named = found
    if not layouts:
        assert named is not None
        raise UsageError(
            f"{named.name} is an input ({named.reading}); name a layout of it too, or use layout --plot"
        )
    latest = None
    titles = [layout.name for layout in layouts]
    for index, layout in enumerate(layouts):
        latest = next((each for each in (named, layout.input, latest) if each is not None), None)
        if latest is not None:
            match_rows(latest.ids, layout)
            layout = layout if layout.has_ids else replace(layout, ids=latest.ids, has_ids=True)
        if titles.count(layout.name) > 1:
            layout = replace(layout, name=f"{layout.name} ({index + 1})")
        layouts[index] = replace(layout, input=latest, coordinates=matched_points(layout.ids, layout))
    return layouts
