"""Put labels where they cover no point and no other label."""

from itertools import product

import numpy as np

from mdscli.data import Array
from mdscli.plots.picture import INK, LABEL_FONT, Labels, Panel, legible, text_width

SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1)]
CORNERS = [(1, 1), (-1, -1), (-1, 1), (1, -1)]
MOST_TRIED = 2000
GAP = 1.5


def offset(sides: Array, diameter: float) -> Array:
    """From a point's centre to the near edge of its label."""
    return sides * (diameter / 2 + GAP) * np.where(sides.all(axis=-1, keepdims=True), 0.7, 1)


def place_labels(
    panel: Panel,
    xy: Array,
    ids: Array,
    diameter: float,
    order: Array | None = None,
    sides: list[tuple[int, int]] = SIDES + CORNERS,
) -> tuple[Array, Labels]:
    """The rows that found room, and their labels. Rows choose in `order`, and take the first free side."""
    spots = panel.on_paper(xy)
    limits = np.ceil([panel.width, panel.height]).astype(int)
    taken = np.zeros(limits, bool)  # a cell for each square point of paper
    reach = range(-int(diameter / 2 - 0.5), int(diameter / 2 - 0.5) + 1)
    for step in product(reach, reach) if diameter else ():
        taken[tuple(np.clip(spots + step, 0, limits - 1).astype(int).T)] = True
    rows, texts, chosen = [], [], []
    choices = np.array(sides)
    for row in (np.arange(len(xy)) if order is None else order)[:MOST_TRIED].tolist():
        text = legible(ids[row], 28)
        extent = np.array([text_width(text, LABEL_FONT), LABEL_FONT])
        corners = spots[row] + offset(choices, diameter) + (choices - 1) * extent / 2
        for side, (left, bottom), (right, top) in zip(
            sides, corners.astype(int).tolist(), np.ceil(corners + extent).astype(int).tolist(), strict=True
        ):
            inside = min(left, bottom) > 1 and right <= limits[0] and top <= limits[1]
            if inside and not taken[left:right, bottom:top].any():
                taken[left - 2 : right + 2, bottom:top] = True
                rows.append(row)
                texts.append(text)
                chosen.append(side)
                break
    return np.array(rows, int), Labels(
        xy[rows], INK, diameter, texts=texts, sides=np.reshape(chosen, (-1, 2))
    )
