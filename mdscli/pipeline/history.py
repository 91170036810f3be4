"""A fit's steps, as diagnostics and as frames."""

import numpy as np

from mdscli.data import Array, Columns
from mdscli.dissimilarities.components import Components
from mdscli.solvers.fit import Step
from mdscli.starts.axes import in_dimensions


def step_table(steps: tuple[Step, ...], is_estimated: bool) -> Columns:
    """Return a row for each step, with the pairs counted from the start."""

    def column(name: str) -> Array:
        return np.array([getattr(step, name) for step in steps], float)

    table = {
        "stage": np.array([step.stage for step in steps], np.dtypes.StringDType()),
        "iteration": column("iteration"),
        "rate": column("rate"),
        "normalized_error": column("normalized_error"),
        "seconds": column("seconds"),
        "pairs": column("pairs").cumsum().astype(np.int64),
    }
    if is_estimated:
        table["estimated_error"] = table.pop("normalized_error")
    return table


def iteration_table(steps: tuple[Step, ...], is_estimated: bool) -> Columns:
    """Return a row for each whole pass."""
    table = step_table(steps, is_estimated)
    is_whole = table["iteration"] % 1 == 0
    table["iteration"] = table["iteration"].astype(np.int64)
    return {name: values[is_whole] for name, values in table.items()}


def frame_stack(steps: tuple[Step, ...], group: Components, coordinates: Array, shifts: Array) -> Array:
    """Return the recorded states of one group, with all others at rest. Higher dimensions are projected."""
    frames = np.repeat((coordinates + shifts).astype(np.float32)[None], len(steps), axis=0)
    for frame, step in zip(frames, steps, strict=True):
        assert step.frame is not None
        frame[group.members] = in_dimensions(group, step.frame, coordinates.shape[1]) + shifts[group.members]
    return frames
