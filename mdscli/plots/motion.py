"""Recorded states, made ready to show."""

import numpy as np

from mdscli.data import Array, Columns, Layout, Summary
from mdscli.plots.charts import ROUNDING, error_name, passes_of
from mdscli.procrustes import aligned

MAX_ALIGNED = 100  # components; smaller ones are shown as they were recorded


def spaced(count: int, limit: int, power: float = 1) -> Array:
    """Choose up to `limit` of `count` frames, first and last included. A high `power` favours early ones."""
    kept = min(count, limit)
    skipped = np.round(np.linspace(0, 1, kept) ** power * (count - kept))
    return np.arange(kept) + skipped.astype(int)


def _components(layout: Layout) -> list[Array]:
    if layout.summary.get("components", 1) == 1 or layout.input is None:
        return [np.arange(len(layout))]
    from mdscli.dissimilarities.components import distances_of, split

    found = [
        rows
        for part in split(distances_of(layout.input))
        for rows in np.split(part.members, part.bounds[1:-1])
    ]
    return sorted(found, key=len, reverse=True)[:MAX_ALIGNED]


def aligned_frames(layout: Layout, chosen: Array) -> Array:
    """Return the chosen states, with each component turned and shifted onto the result, and never resized."""
    assert layout.frames is not None
    frames = layout.frames.coordinates[chosen]
    for rows in _components(layout):
        final = layout.coordinates[rows]
        for frame in frames:
            frame[rows] = aligned(frame[rows], final)
    return frames


def round_captions(figures: Columns) -> list[str]:
    """Describe each round of constrained MDS."""
    rounds = zip(figures["iteration"].tolist(), figures["overlaps"].tolist(), strict=True)
    return [
        f"round {number}: {count:,} {'overlap' if count == 1 else 'overlaps'}" for number, count in rounds
    ]


def pass_captions(figures: Columns) -> list[str]:
    """Describe each state of a fit."""
    name = error_name(figures)
    if name is None:
        return [f"state {number}" for number in range(len(figures["iteration"]))]
    return [
        _with_error(f"pass {round(passes, 3):g}" if passes else "start", error, name == "estimated_error")
        for passes, error in zip(passes_of(figures).tolist(), figures[name].tolist(), strict=True)
    ]


def result_caption(summary: Summary) -> str:
    """Describe the last frame of a fit."""
    return _with_error("result", summary.get("normalized_error"), bool(summary.get("estimated")))


def _with_error(moment: str, error: float | None, estimated: bool) -> str:
    if error is None or np.isnan(error):
        return moment
    return f"{moment}: error {'≈ ' if estimated else ''}{error if error > ROUNDING else 0:.4g}"
