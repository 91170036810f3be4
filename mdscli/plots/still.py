"""Draw a picture with matplotlib: PNG, SVG, PDF, and GIF."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from matplotlib import rcParams, style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from PIL import Image

from mdscli.observer import Observer
from mdscli.plots.picture import FONT, INK, Picture
from mdscli.plots.still_marks import Painter
from mdscli.plots.still_sheet import Sheet

log = logging.getLogger("mdscli")
FAMILY = "DejaVu Sans"  # comes with matplotlib
BOXES = "Last Resort High-Efficiency"  # so does this, which has a box for every letter
STYLE = {
    "font.size": FONT,
    "axes.titlesize": FONT + 0.5,
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], FONT - 1),
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset"], False),
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mdscli",
}
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
BORDER = 0.06  # inches around what is drawn
FRAME_MILLISECONDS, LAST_MILLISECONDS = 120, 2000


def _families(picture: Picture) -> list[str]:
    """Ours, then installed ones for the letters that it lacks, such as Chinese."""
    lacking = {letter for text in picture.texts() for letter in text if not letter.isascii()}
    upright = {font.name for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)}
    others = sorted(upright - {FAMILY, BOXES}, key=lambda name: ("Sans" not in name, name))
    families = []
    for family in FAMILY, *others:
        font = get_font(findfont(FontProperties(family=[family])))
        found = {letter for letter in lacking if font.get_char_index(ord(letter))}
        if found or family == FAMILY:
            families.append(family)
        if not (lacking := lacking - found):
            return families
    log.warning(
        "no installed font has some letters, such as %s; an .svg or .html picture uses the viewer's fonts",
        min(lacking),
    )
    return families


@contextmanager
def _styled(picture: Picture, format: str) -> Iterator[None]:
    with style.context(["default", STYLE]), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if format != "svg":
            rcParams["font.family"] = families = _families(picture)
            # Journals ask for Type 42, which matplotlib writes wrongly for OpenType fonts such as Noto's.
            rcParams["pdf.fonttype"] = 42 if families == [FAMILY] else 3
        yield
    for message in dict.fromkeys(str(each.message) for each in caught):
        log.warning("%s", message)


def _drawn(picture: Picture, dpi: float, threads: int) -> Figure:
    sheet = Sheet(picture, dpi)
    for axes, panel in zip(sheet.axes, picture.panels, strict=True):
        Painter(axes, panel, threads).draw(panel.layers)
    return sheet.figure


def figure_of(picture: Picture, dpi: float, threads: int) -> Figure:
    with _styled(picture, "png"):
        return _drawn(picture, dpi, threads)


def write(
    picture: Picture, file: BinaryIO, format: str, dpi: float, threads: int, observer: Observer
) -> None:
    with _styled(picture, format):
        if format == "gif":
            first, *rest = _images(picture, dpi, threads, observer)
            times = [FRAME_MILLISECONDS] * len(rest) + [LAST_MILLISECONDS]
            first.save(file, "GIF", save_all=True, append_images=rest, duration=times, loop=0)
        else:
            figure = _drawn(picture, dpi, threads)
            box = figure.get_tightbbox().padded(BORDER)  # "tight" would draw everything twice
            figure.savefig(file, format=format, dpi=dpi, bbox_inches=box, metadata=UNDATED.get(format))


def _images(picture: Picture, dpi: float, threads: int, observer: Observer) -> Iterator[Image.Image]:
    """What never changes is drawn once, and each frame over a copy of that."""
    sheet, frames = Sheet(picture, dpi), picture.frames
    figure, canvas = sheet.figure, sheet.canvas
    painters = [Painter(axes, panel, threads) for axes, panel in zip(sheet.axes, picture.panels, strict=True)]
    fixed = [
        [layer for layer in last if layer in first]
        for first, last in zip(frames[0].layers, frames[-1].layers, strict=True)
    ]
    for painter, layers in zip(painters, fixed, strict=True):
        painter.draw(layers)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    sheet.caption.set_text(frames[-1].caption)
    box, (width, height) = figure.get_tightbbox().padded(BORDER), canvas.get_width_height()
    crop = 0, max(0, round(height - box.y1 * dpi)), width, min(height, round(height - box.y0 * dpi))
    for index, frame in enumerate(frames):
        observer.check("drawing frames", index, len(frames))
        canvas.restore_region(background)
        sheet.caption.set_text(frame.caption)
        figure.draw_artist(sheet.caption)
        for painter, layers, done in zip(painters, frame.layers, fixed, strict=True):
            for artist in painter.draw([layer for layer in layers if layer not in done]):
                figure.draw_artist(artist)
                artist.remove()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).crop(crop).convert("RGB")
        yield image.quantize(128, Image.Quantize.MAXCOVERAGE)
