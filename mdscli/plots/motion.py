"""Recorded states, made ready to show."""

import numpy as np

from mdscli.data import Array, Columns, Layout, Summary
from mdscli.plots.charts import ROUNDING, error_name, passes_of
from mdscli.procrustes import aligned

MOST_ALIGNED = 100  # components; smaller ones are shown as they were recorded


def spaced(count: int, most: int, power: float = 1) -> Array:
    """Up to `most` of `count` frames, with the first and last. A `power` above 1 favours the early ones."""
    most = min(count, most)
    return np.arange(most) + np.round(np.linspace(0, 1, most) ** power * (count - most)).astype(int)


def _components(layout: Layout) -> list[Array]:
    if layout.summary.get("components", 1) == 1 or layout.input is None:
        return [np.arange(len(layout))]
    from mdscli.distances.components import distances_of, split

    found = [
        rows
        for part in split(distances_of(layout.input))
        for rows in np.split(part.members, part.bounds[1:-1])
    ]
    return sorted(found, key=len, reverse=True)[:MOST_ALIGNED]


def aligned_frames(layout: Layout, chosen: Array) -> Array:
    """Each component turned and shifted onto its place in the result, and never resized."""
    assert layout.frames is not None
    frames = layout.frames.coordinates[chosen]
    for rows in _components(layout):
        final = layout.coordinates[rows]
        for frame in frames:
            frame[rows] = aligned(frame[rows], final)
    return frames


def captions(figures: Columns) -> list[str]:
    """For a fit's frames, or for the rounds of CMDS."""
    if "overlaps" in figures:
        rounds = zip(figures["iteration"].tolist(), figures["overlaps"].tolist(), strict=True)
        return [f"round {number}: {overlaps:,} overlap{'s' * (overlaps != 1)}" for number, overlaps in rounds]
    if (name := error_name(figures)) is None:
        return [f"state {number}" for number in range(len(figures["iteration"]))]
    return [
        _with_error(f"pass {round(passes, 3):g}" if passes else "start", error, name == "estimated_error")
        for passes, error in zip(passes_of(figures).tolist(), figures[name].tolist(), strict=True)
    ]


def result_caption(summary: Summary) -> str:
    return _with_error("result", summary.get("normalized_error"), bool(summary.get("estimated")))


def _with_error(moment: str, error: float | None, estimated: bool) -> str:
    if error is None or np.isnan(error):
        return moment
    return f"{moment}: error {'≈ ' if estimated else ''}{error if error > ROUNDING else 0:.4g}"
