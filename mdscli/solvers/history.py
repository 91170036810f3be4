"""A fit's steps, as diagnostics and as frames."""

import numpy as np

from mdscli.data import Array, Columns, Frames
from mdscli.distances.components import ComponentGroup
from mdscli.solvers.fit import Step
from mdscli.solvers.starts import in_dimensions


def _columns(steps: tuple[Step, ...], estimated: bool) -> Columns:
    numbers = np.array([step[1:-1] for step in steps], float).reshape(-1, len(Step._fields) - 2)
    columns = dict(zip(Step._fields[1:-1], numbers.T, strict=True))
    columns["pairs"] = columns["pairs"].cumsum().astype(np.int64)
    if estimated:
        columns["estimated_error"] = columns.pop("normalized_error")
    return {"stage": np.array([step.stage for step in steps], np.dtypes.StringDType()), **columns}


def iteration_table(steps: tuple[Step, ...], estimated: bool = False) -> Columns:
    """A row a pass."""
    columns = _columns(steps, estimated)
    whole = columns["iteration"] % 1 == 0
    columns["iteration"] = columns["iteration"].astype(np.int64)
    return {name: values[whole] for name, values in columns.items()}


def frames_of(
    steps: tuple[Step, ...], part: ComponentGroup, final: Array, shifts: Array, estimated: bool = False
) -> Frames:
    """The recorded states of one part, with all others at rest. Higher dimensions are projected."""
    coordinates = np.repeat((final + shifts).astype(np.float32)[None], len(steps), axis=0)
    for frame, step in zip(coordinates, steps, strict=True):
        assert step.frame is not None
        frame[part.members] = in_dimensions(part, step.frame, final.shape[1]) + shifts[part.members]
    return Frames(coordinates, _columns(steps, estimated))
