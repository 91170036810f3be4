"""Paint crowded layers straight into pixels. A drawing library takes microseconds for each mark."""

import numpy as np

from mdscli.data import Array
from mdscli.native.threads import map_threads
from mdscli.plots import raster_kernels
from mdscli.plots.palettes import rgb
from mdscli.plots.picture import Bitmap, Cells, Layer, Panel, Points, Segments, Shades

PIECES = 4  # of the edges; fixed, so that the sums are the same at any thread count
MAX_VISITS = 6e7  # to pixels: longer lines than that allows are dotted, which their overlap hides
SAMPLED_LINES = 5000  # enough for their mean length
HALF_OPAQUE_COVER = 0.7
MIN_DARKEST_COVER = 30  # a thinner pile of lines never gets the darkest shade
MAX_DARKENING = 0.85


def painted(layer: Points | Segments | Cells, panel: Panel, density: float, threads: int) -> Bitmap:
    """Return the layer as an image of the whole panel, at `density` pixels to a point."""
    width = round(panel.width * density)
    height = round(panel.height * density)
    xy = panel.on_paper(layer.xy) * [width / panel.width, height / panel.height]
    if isinstance(layer, Segments):
        image = _lines(layer, xy, density, (height, width), threads)
    else:
        codes, colours = _coded_colours(layer)
        packed = np.zeros((height, width), np.uint32)
        if isinstance(layer, Cells):
            outline = layer.outline * width / panel.x.span
            raster_kernels.paint_polygons(xy, outline, np.abs(outline).max(), codes, colours, packed)
        else:
            radii = np.full(len(xy), layer.size * density / 2)
            raster_kernels.paint_discs(xy, radii, codes, colours, packed)
        image = packed.view(np.uint8).reshape(height, width, 4)
    return Bitmap(panel.corners, pixels=image[::-1])


def _coded_colours(layer: Layer) -> tuple[Array, Array]:
    """Return each mark's code, and the RGBA of each code packed into one number."""
    colour = layer.colour
    shades = colour if isinstance(colour, Shades) else Shades(np.zeros(len(layer.xy)), [colour])
    opacities = np.full(len(shades.colours), round(255 * layer.opacity), np.uint8)
    rgba = np.column_stack([rgb(shades.colours), opacities])
    return shades.codes.astype(np.int32), rgba.view(np.uint32).ravel()


def _lines(layer: Segments, xy: Array, density: float, shape: tuple[int, int], threads: int) -> Array:
    """Return an RGBA image. Where lines pile up they darken slowly, so a dense core keeps its structure."""
    ends = np.ascontiguousarray(layer.ends, np.int32)
    some = ends[:: 1 + len(ends) // SAMPLED_LINES]
    mean_pixels = np.abs(xy[some[:, 0]] - xy[some[:, 1]]).max(axis=1).mean()
    stride = max(1.0, mean_pixels * len(ends) / MAX_VISITS)

    def cover_by(weights: Array) -> Array:
        def cover_by_piece(piece: tuple[Array, Array]) -> Array:
            cover = np.zeros(shape, np.float32)
            raster_kernels.add_lines(xy, *piece, stride, cover)
            return cover

        pieces = zip(np.array_split(ends, PIECES), np.array_split(weights, PIECES), strict=True)
        return sum(map_threads(cover_by_piece, pieces, threads), np.zeros(shape, np.float32))

    weights = np.full(len(ends), layer.size * density * layer.opacity)
    cover = cover_by(weights)
    if isinstance(layer.colour, Shades):  # each pixel takes the mean colour of the lines through it
        line_colours = rgb(layer.colour.colours)[layer.colour.codes]
        channels = [cover_by(weights * channel) / np.maximum(cover, 1e-9) for channel in line_colours.T]
    else:
        darkness = np.log1p(cover) / np.log1p(max(cover.max(), MIN_DARKEST_COVER))
        channels = [channel * (1 - MAX_DARKENING * darkness) for channel in rgb([layer.colour])[0]]
    opacity = 255 * cover / (HALF_OPAQUE_COVER + cover)
    return np.stack([channel.clip(0, 255).astype(np.uint8) for channel in (*channels, opacity)], axis=-1)
