"""The tile map of a grid, with a label or an image in each cell."""

from dataclasses import replace

import numpy as np

from mdscli.grid.tiling import Tiling
from mdscli.plots import mosaic
from mdscli.plots.cells import (
    FITTING_SHARE,
    TEXT_SHARE,
    cell_colours,
    label_texts,
    labels_inside,
    pitch_of,
    tile_outline,
)
from mdscli.plots.naming import MAX_NAMED, Naming, items_of, naming_of, note_left_out
from mdscli.plots.palettes import INK, text_colours
from mdscli.plots.picture import (
    POINTS_PER_INCH,
    Cells,
    Colour,
    Panel,
    Shades,
    colour_of,
)
from mdscli.plots.scene import Scene, Style
from mdscli.plots.space import beside_keys, corners_of, empty_panel
from mdscli.plots.text import in_two_lines, text_width

MAX_FONT_SHARE = 0.3  # of a cell's width, so that two lines fit
WANTED_FONT_SHARE = 0.87  # of the labels' size; a tile map grows until most of them fit in such print
AMPLE_PITCH = 8  # times the labels' size; a map of a few cells shrinks to this, or its labels would be lost
WANTED_THUMBNAIL = 48  # pixels; a mosaic grows until its cells have as many
MIN_THUMBNAIL_WITH_GAPS = 20  # pixels
THUMBNAIL_SHARE = 0.9  # of a cell's width, so that neighbours do not run together
MAX_GROWN_SIDE = 12 * POINTS_PER_INCH


def tiles_panel(scene: Scene, tiling: Tiling, style: Style) -> Panel:
    """Draw the tile map: each cell in its colour, with its label or its image inside."""
    xy = scene.layout.coordinates
    images = scene.points.images
    naming = naming_of(scene, style, max_numbered=MAX_NAMED)
    rows, texts = label_texts(scene, naming)
    box = corners_of(xy) + corners_of(tiling.outline)
    if style.may_grow:
        style = _grown(style, np.ptp(box, axis=0).max() / tiling.size, texts, images is not None)
    is_blank = images is None and not texts  # such a map would show nothing but its shape
    colour, keys = cell_colours(scene, tiling, by_displacement=is_blank)
    panel = empty_panel(box, beside_keys(style, keys), margin=1)
    panel.keys = keys
    pitch = pitch_of(panel, tiling)

    if images is None:
        panel.layers.append(Cells(xy, colour, outline=tile_outline(tiling, pitch)))
    else:
        frames = colour if isinstance(colour, Shades) else None
        has_gaps = pitch * style.dpi / POINTS_PER_INCH >= MIN_THUMBNAIL_WITH_GAPS
        outline = tiling.outline * (THUMBNAIL_SHARE if has_gaps else 1)
        panel.layers.append(mosaic.pasted(images, panel, xy, outline, frames, style.dpi))

    ink = INK if images is not None else _ink_on(colour)
    if labels := labels_inside(xy[rows], texts, pitch, min(style.label_size, MAX_FONT_SHARE * pitch)):
        panel.layers.append(replace(labels, colour=colour_of(ink, rows), has_halo=images is not None))
    note_left_out(naming.labelled - (len(texts) if labels else 0), naming.labelled, style)
    if images is not None and not texts:
        naming = Naming(naming.order[:0], 0, 0)  # not even a zoomed page writes over the images
    panel.layers.append(replace(items_of(scene, xy, pitch, naming), colour=ink, cell_width=tiling.size))
    return panel


def _grown(style: Style, cells_across: float, texts: list[str], has_images: bool) -> Style:
    """Return a style with room for labels that can be read, and thumbnails that can be recognised."""
    pitch = WANTED_THUMBNAIL * POINTS_PER_INCH / style.dpi if has_images else 0
    least_side = style.width
    if texts:
        font_size = WANTED_FONT_SHARE * style.label_size
        widths = [text_width(in_two_lines(text), font_size) for text in texts]
        pitch = max(pitch, np.quantile(widths, FITTING_SHARE) / TEXT_SHARE, font_size / MAX_FONT_SHARE)
    if texts and not has_images:
        least_side = min(least_side, AMPLE_PITCH * style.label_size * cells_across)
    side = float(np.clip(pitch * cells_across, least_side, MAX_GROWN_SIDE))
    return replace(style, width=side, height=side)


def _ink_on(colour: Colour) -> Colour:
    if isinstance(colour, str):
        return text_colours([colour])[0]
    return Shades(colour.codes, text_colours(colour.colours))
