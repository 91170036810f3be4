"""A whole picture as a figure, a file, or a drawing on the caller's own axes."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import rcParams, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from PIL import Image

from mdscli.observer import Observer
from mdscli.plots.keys import FONT
from mdscli.plots.mpl.marks import Painter
from mdscli.plots.mpl.sheet import Sheet, prepare_axes
from mdscli.plots.palettes import INK
from mdscli.plots.picture import POINTS_PER_INCH, TITLE_FONT, Picture

log = logging.getLogger("mdscli")
FAMILY = "DejaVu Sans"  # comes with matplotlib
BOXES = "Last Resort High-Efficiency"  # so does this, which has a box for every letter
STYLE = {
    "font.size": FONT,
    "axes.titlesize": TITLE_FONT,
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], FONT - 1),
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset"], False),
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mdscli",
}
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that files repeat
BORDER = 0.06  # inches around what is drawn
FRAME_MILLISECONDS = 120
LAST_FRAME_MILLISECONDS = 2000
GIF_COLOURS = 128


def figure_of(picture: Picture, dpi: float, threads: int) -> Figure:
    """Return the picture as a new figure."""
    with _styled(picture, "png"):
        return _drawn(picture, dpi, threads)


def draw_on(axes: Axes, picture: Picture, threads: int) -> None:
    """Draw a picture of one panel on the caller's axes. Its notes go to the log."""
    (panel,) = picture.panels
    # The keys take their room from the axes, as a colour bar does, unless a layout engine sees to that.
    share = panel.width / (axes.bbox.width * POINTS_PER_INCH / axes.figure.dpi)
    if share < 0.99 and axes.figure.figure.get_layout_engine() is None:
        axes.set_position(axes.get_position().shrunk(share, 1))
    with _styled(picture, "png"):
        prepare_axes(axes, replace(panel, title=picture.title))
        if panel.equal:
            axes.set_aspect("equal")
        Painter(axes, panel, axes.figure.dpi, threads).draw(panel.layers)
    for note in picture.notes:
        log.info("%s", note)


def encode(picture: Picture, format: str, dpi: float, threads: int, observer: Observer) -> bytes:
    """Return the bytes of the picture's file.

    They are made in memory, because matplotlib's PDF writer hides a full disk behind an error of its own.
    """
    file = io.BytesIO()
    with _styled(picture, format):
        if format == "gif":
            first, *rest = _images(picture, dpi, threads, observer)
            times = [FRAME_MILLISECONDS] * len(rest) + [LAST_FRAME_MILLISECONDS]
            first.save(file, "GIF", save_all=True, append_images=rest, duration=times, loop=0)
        else:
            figure = _drawn(picture, dpi, threads)
            box = figure.get_tightbbox().padded(BORDER)  # "tight" would draw everything twice
            figure.savefig(file, format=format, dpi=dpi, bbox_inches=box, metadata=UNDATED.get(format))
    return file.getvalue()


def _font_families(picture: Picture) -> list[str]:
    """Return our family, then installed ones for the letters that it lacks, such as Chinese."""
    lacking = {letter for text in picture.texts() for letter in text if not letter.isascii()}
    upright = {font.name for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)}
    others = sorted(upright - {FAMILY, BOXES}, key=lambda name: ("Sans" not in name, name))
    families = []
    for family in FAMILY, *others:
        font = get_font(findfont(FontProperties(family=[family])))
        found = {letter for letter in lacking if font.get_char_index(ord(letter))}
        if found or family == FAMILY:
            families.append(family)
        lacking -= found
        if not lacking:
            return families
    log.warning(
        "no installed font has some letters, such as %s; an .svg or .html picture uses the viewer's fonts",
        min(lacking, key=lambda letter: (not letter.isalpha(), letter)),  # an accent alone tells little
    )
    return families


@contextmanager
def _styled(picture: Picture, format: str) -> Iterator[None]:
    """Draw in our style, whatever the caller's, and pass matplotlib's warnings on to the log."""
    with style.context(["default", STYLE]), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if format != "svg":
            rcParams["font.family"] = families = _font_families(picture)
            # Journals ask for Type 42, which matplotlib writes wrongly for OpenType fonts such as Noto's.
            rcParams["pdf.fonttype"] = 42 if families == [FAMILY] else 3
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        log.warning("%s", message)


def _painters(sheet: Sheet, picture: Picture, threads: int) -> list[Painter]:
    pairs = zip(sheet.axes, picture.panels, strict=True)
    return [Painter(axes, panel, sheet.figure.dpi, threads) for axes, panel in pairs]


def _drawn(picture: Picture, dpi: float, threads: int) -> Figure:
    sheet = Sheet(picture, dpi)
    for painter in _painters(sheet, picture, threads):
        painter.draw(painter.panel.layers)
    return sheet.figure


def _images(picture: Picture, dpi: float, threads: int, observer: Observer) -> Iterator[Image.Image]:
    """Yield the frames of a GIF. What never changes is drawn once, and each frame over a copy of that."""
    sheet = Sheet(picture, dpi)
    figure = sheet.figure
    canvas = sheet.canvas
    frames = picture.frames
    painters = _painters(sheet, picture, threads)
    fixed = [
        [layer for layer in last if layer in first]
        for first, last in zip(frames[0].layers, frames[-1].layers, strict=True)
    ]
    for painter, layers in zip(painters, fixed, strict=True):
        painter.draw(layers)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    sheet.caption.set_text(frames[-1].caption)
    box = figure.get_tightbbox().padded(BORDER)
    width, height = canvas.get_width_height()
    crop = 0, max(0, round(height - box.y1 * dpi)), width, min(height, round(height - box.y0 * dpi))
    for index, frame in enumerate(frames):
        observer.check("drawing frames", index, len(frames))
        canvas.restore_region(background)
        sheet.caption.set_text(frame.caption)
        figure.draw_artist(sheet.caption)
        for painter, layers, drawn in zip(painters, frame.layers, fixed, strict=True):
            for artist in painter.draw([layer for layer in layers if layer not in drawn]):
                figure.draw_artist(artist)
                artist.remove()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).crop(crop).convert("RGB")
        yield image.quantize(GIF_COLOURS, Image.Quantize.MAXCOVERAGE)
