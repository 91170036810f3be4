"""Thumbnails, pasted into one bitmap at the resolution of the picture."""

import math
from typing import TYPE_CHECKING

import numpy as np

from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.grid.tiling import OUTLINES
from mdscli.native.resources import require_memory
from mdscli.plots.picture import POINTS_PER_INCH, Bitmap, Colour, Panel, Shades
from mdscli.plots.scene import Scene, Style
from mdscli.plots.variables import Variable

if TYPE_CHECKING:
    from PIL.Image import Image

BYTES_PER_PIXEL = 12  # the canvas, and two copies on its way to an array
FRAME = 0.14  # of a thumbnail's side, that shows the colour of its class
SCATTERED_SHARE = 0.7  # a thumbnail's side, over the distance between points that are spread evenly
SCATTERED_SIDES = (6, 48)  # in points


def scattered(scene: Scene, panel: Panel, xy: Array, colour: Colour, style: Style) -> tuple[Bitmap, float]:
    """Return a square thumbnail at each point of a layout, and their side."""
    side = scene.points.size
    if isinstance(side, Variable):
        raise UsageError("thumbnails are all of one size; give --point-size a number with --images")
    if side is None:
        spacing = math.sqrt(panel.width * panel.height / len(xy))
        side = float(np.clip(SCATTERED_SHARE * spacing, *SCATTERED_SIDES))
    outline = OUTLINES["square"] * side * panel.x.span / panel.width
    frames = colour if isinstance(colour, Shades) else None
    return pasted(scene.points.images or [], panel, xy, outline, frames, style.dpi), side


def pasted(
    images: "list[Image | None]", panel: Panel, xy: Array, outline: Array, frames: Shades | None, dpi: float
) -> Bitmap:
    """Fill the outline around each position with the middle of its image, in a frame of its colour if any."""
    from PIL import Image, ImageOps

    paper = np.array([panel.width, panel.height])
    canvas_size = np.round(paper * dpi / POINTS_PER_INCH).astype(int)
    require_memory(BYTES_PER_PIXEL * float(canvas_size.prod()), "the mosaic", "lower --size or --dpi")
    pixels_per_unit = canvas_size[0] / panel.x.span
    outer = _mask(outline * pixels_per_unit)
    inner = outer if frames is None else _mask(outline * pixels_per_unit * (1 - FRAME))
    centres = panel.on_paper(xy) * canvas_size / paper
    centres[:, 1] = canvas_size[1] - centres[:, 1]

    def corner(row: int, mask: "Image.Image") -> tuple[int, int]:
        return round(centres[row, 0] - mask.width / 2), round(centres[row, 1] - mask.height / 2)

    canvas = Image.new("RGBA", tuple(canvas_size.tolist()), (255, 255, 255, 0))
    for row, image in enumerate(images):
        if frames is not None:
            canvas.paste(frames.colours[frames.codes[row]], corner(row, outer), outer)
        if image is None:
            canvas.paste("white", corner(row, inner), inner)
            continue
        # Tiny images, such as scanned digits, keep their pixels sharp.
        is_tiny = 2 * min(image.size) <= inner.width
        method = Image.Resampling.NEAREST if is_tiny else Image.Resampling.BICUBIC
        canvas.paste(ImageOps.fit(image, inner.size, method), corner(row, inner), inner)
    return Bitmap(panel.corners, pixels=np.asarray(canvas))


def _mask(outline: Array) -> "Image":
    """Return the pixels of a polygon, rounded up so that neighbours leave no gap."""
    from PIL import Image, ImageDraw

    size = np.ceil(np.ptp(outline, axis=0)).astype(int)
    mask = Image.new("L", tuple(size.tolist()))
    corners = (outline - outline.min(axis=0)) * size / np.ptp(outline, axis=0) - 0.5
    ImageDraw.Draw(mask).polygon(corners.round().ravel().tolist(), fill=255, outline=255)
    return mask
