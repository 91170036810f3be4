"""The compiled loops of raster.py. Positions are in pixels, and an image's bottom row comes first."""

import math

from mdscli.data import Array
from mdscli.native.jit import kernel

MAX_STEPS = 1e5  # along one line, which may reach far outside the image
GOLDEN_RATIO = 0.6180339887  # its multiples spread evenly between 0 and 1


@kernel
def add_lines(xy: Array, ends: Array, weights: Array, stride: float, cover: Array) -> None:
    """Add to each pixel the weighted length of line within it, shared between the two nearest as Wu does.

    A `stride` above 1 visits only some pixels, and each line starts its dots at another place.
    """
    height, width = cover.shape
    for edge in range(len(ends)):
        x = xy[ends[edge, 0], 0]
        y = xy[ends[edge, 0], 1]
        dx = xy[ends[edge, 1], 0] - x
        dy = xy[ends[edge, 1], 1] - y
        is_steep = abs(dy) > abs(dx)
        right = 1 if is_steep else 0  # the way to the second of the two pixels
        up = 0 if is_steep else 1
        steps = int(min(max(abs(dx), abs(dy)) / stride, MAX_STEPS)) + 1
        dx /= steps
        dy /= steps
        ink = weights[edge] * math.sqrt(dx * dx + dy * dy)
        phase = edge * GOLDEN_RATIO % 1 if stride > 1 else 0.5
        x += phase * dx - 0.5 * right
        y += phase * dy - 0.5 * up
        for _ in range(steps):
            if 0 <= x < width - 1 and 0 <= y < height - 1:
                column = int(x)
                row = int(y)
                share = x - column if is_steep else y - row
                cover[row, column] += ink * (1 - share)
                cover[row + up, column + right] += ink * share
            x += dx
            y += dy


@kernel
def paint_discs(xy: Array, radii: Array, codes: Array, colours: Array, image: Array) -> None:
    """Paint each disc in the colour of its code. Every disc takes at least the pixel of its centre."""
    height, width = image.shape
    for disc in range(len(xy)):
        x = xy[disc, 0]
        y = xy[disc, 1]
        radius = radii[disc]
        for row in range(max(0, int(y - radius)), min(height, int(y + radius) + 1)):
            for column in range(max(0, int(x - radius)), min(width, int(x + radius) + 1)):
                is_centre = row == int(y) and column == int(x)
                if is_centre or (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2 <= radius**2:
                    image[row, column] = colours[codes[disc]]


@kernel
def paint_polygons(
    xy: Array, outline: Array, reach: float, codes: Array, colours: Array, image: Array
) -> None:
    """Paint a convex, anticlockwise outline around each position. No corner lies farther than `reach`."""
    height, width = image.shape
    for cell in range(len(xy)):
        x = xy[cell, 0]
        y = xy[cell, 1]
        for row in range(max(0, int(y - reach)), min(height, int(y + reach) + 1)):
            for column in range(max(0, int(x - reach)), min(width, int(x + reach) + 1)):
                is_inside = True
                for corner in range(len(outline)):
                    side_x = outline[corner, 0] - outline[corner - 1, 0]
                    side_y = outline[corner, 1] - outline[corner - 1, 1]
                    to_x = column + 0.5 - x - outline[corner, 0]
                    to_y = row + 0.5 - y - outline[corner, 1]
                    if side_x * to_y < side_y * to_x:
                        is_inside = False
                if is_inside:
                    image[row, column] = colours[codes[cell]]
