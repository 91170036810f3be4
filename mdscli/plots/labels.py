"""Put labels where they cover no point and no other label."""

from itertools import product

import numpy as np

from mdscli.data import Array
from mdscli.plots.picture import INK, LABEL_FONT, Labels, Panel, legible, text_width

SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1)]
CORNERS = [(1, 1), (-1, -1), (-1, 1), (1, -1)]
MOST_TRIED = 2000
FEW, RETRIES = 60, 6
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
    texts = {
        row: legible(ids[row], 28)
        for row in (range(len(xy)) if order is None else order.tolist())[:MOST_TRIED]
    }
    choices, boxes = np.array(sides), {}
    for row, text in texts.items():
        extent = np.array([text_width(text, LABEL_FONT), LABEL_FONT])
        corners = spots[row] + offset(choices, diameter) + (choices - 1) * extent / 2
        boxes[row] = np.column_stack([corners, np.ceil(corners + extent), choices]).astype(int).tolist()
    best = placed = _first_fit(boxes, taken.copy())
    for _ in range(RETRIES if len(boxes) <= FEW else 0):  # with those that found no room choosing first
        if len(best) < len(boxes):
            boxes = dict(sorted(boxes.items(), key=lambda item: item[0] in placed))
            placed = _first_fit(boxes, taken.copy())
            best = max(best, placed, key=len)
    rows, chosen = np.array(list(best), int), np.reshape(list(best.values()), (-1, 2))
    return rows, Labels(xy[rows], INK, diameter, texts=[texts[row] for row in best], sides=chosen)


def _first_fit(boxes: dict[int, list[list[int]]], taken: Array) -> dict[int, list[int]]:
    placed = {}
    for row, choices in boxes.items():
        for left, bottom, right, top, *side in choices:
            inside = min(left, bottom) > 1 and right <= taken.shape[0] and top <= taken.shape[1]
            if inside and not taken[left:right, bottom:top].any():
                taken[left - 2 : right + 2, bottom:top] = True
                placed[row] = side
                break
    return placed
