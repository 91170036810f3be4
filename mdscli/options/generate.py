"""The options of `generate`."""

import math
from dataclasses import dataclass
from typing import Literal

from mdscli.errors import UsageError
from mdscli.options.base import Options, option

ShapeName = Literal["saddle", "paraboloid", "helix", "blobs"]


@dataclass(kw_only=True, eq=False, repr=False)
class GenerateOptions(Options):
    points: int = option(
        144, "How many points: a square number for saddle and paraboloid.", "Shape", least=2, most=2**31 - 1
    )
    blobs: int = option(6, "How many blobs.", "Shape", least=1, most=10**6)
    dim: int = option(2, "Dimensions of the blobs.", "Shape", least=1, most=1000)
    seed: int = option(0, "Seed of the blobs.", "Shape", least=0)

    def check_for(self, shape: str) -> None:
        """Refuse the options that do not suit a shape."""
        if shape != "blobs":
            self.refuse("blobs", "dim", "seed", because=f"to a {shape}")
        side = math.isqrt(self.points)
        if shape in ("saddle", "paraboloid") and side**2 != self.points:
            raise UsageError(
                f"--points of a {shape} must be a square, such as {(side + 1) ** 2}, not {self.points}"
            )
