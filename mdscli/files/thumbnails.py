"""Read images as small thumbnails, for a mosaic. Pillow comes with the extra `plot`, so import this late."""

import logging
import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mdscli.data import Array
from mdscli.errors import DataError, UsageError, quoted
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

log = logging.getLogger("mdscli")
MOSAIC_SIDE = 3200  # pixels; the thumbnails together hold about as many as a square of this side
MIN_SIDE = 4
MAX_SIDE = 512
DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")  # Pillow would clip their values at 255

ImageSource = str | os.PathLike[str] | Image.Image | Array | None


def read_thumbnails(
    sources: Sequence[ImageSource], folders: list[Path], threads: int, observer: Observer
) -> list[Image.Image | None]:
    """Return an RGB thumbnail of each file, image or array of pixels, and None where there is none.

    A relative path is sought in each of `folders` in turn.
    """
    side = int(np.clip(MOSAIC_SIDE / math.sqrt(len(sources)), MIN_SIDE, MAX_SIDE))

    def read(source: ImageSource) -> Image.Image | None:
        if isinstance(source, str | os.PathLike):
            return _from_file(source, folders, side)
        if source is None:
            return None
        return _thumbnail(
            source if isinstance(source, Image.Image) else _from_pixels(np.asarray(source)), side
        )

    thumbnails: list[Image.Image | None] = []
    for thumbnail in map_threads(read, sources, threads):
        observer.check("reading images", len(thumbnails), len(sources))
        thumbnails.append(thumbnail)

    failed = [source for source, thumbnail in zip(sources, thumbnails, strict=True) if thumbnail is None]
    example = next((f", such as {quoted(source)}" for source in failed if source), "")
    if len(failed) == len(sources):
        places = " and ".join(dict.fromkeys(str(folder.resolve()) for folder in folders))
        raise DataError(
            f"--images: none of the files can be read as an image{example}; they were sought in {places}"
        )
    if failed:
        log.warning(
            "%d of %d images are missing or unreadable%s; they are blank", len(failed), len(sources), example
        )
    return thumbnails


def _from_file(name: str | os.PathLike[str], folders: list[Path], side: int) -> Image.Image | None:
    paths = [os.path.join(folder, os.path.expanduser(name)) for folder in folders]
    path = next(filter(os.path.isfile, paths), None)
    if path is None:
        return None
    try:
        with Image.open(path) as image:
            image.draft("RGB", (side, side))  # a JPEG then decodes at up to an eighth of its size
            return _thumbnail(ImageOps.exif_transpose(image), side)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return None


def _from_pixels(pixels: Array) -> Image.Image:
    """Take bytes as they are, and colours up to 1 as shares. Stretch other greys from black to white."""
    is_colour = pixels.ndim == 3 and pixels.shape[2] in (3, 4)
    if pixels.dtype.kind not in "biuf" or not pixels.size or not (pixels.ndim == 2 or is_colour):
        raise UsageError(
            "--images takes paths, or arrays of pixels: height × width, perhaps × 3 or 4 channels"
        )
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(float))
        if is_colour:
            shares = values / (1 if values.max() <= 1 else max(255, values.max()))
        else:
            shares = (values - values.min()) / (np.ptp(values) or 1)
        pixels = np.round(255 * shares.clip(0, 1)).astype(np.uint8)
    return Image.fromarray(pixels)


def _thumbnail(image: Image.Image, side: int) -> Image.Image:
    """Return the image's middle square, no larger than `side`, with white behind what is transparent."""
    if image.mode in DEEP_MODES:
        image = _from_pixels(np.asarray(image))
    side = min(side, *image.size)
    if not image.has_transparency_data:
        return ImageOps.fit(image.convert("RGB"), (side, side))
    square = ImageOps.fit(image.convert("RGBA"), (side, side))
    return Image.alpha_composite(Image.new("RGBA", square.size, "white"), square).convert("RGB")
