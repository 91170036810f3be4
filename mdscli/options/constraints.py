"""The options that constrain a drawing."""

import os
from dataclasses import dataclass
from typing import Literal

from mdscli.errors import UsageError
from mdscli.options.backends import CLOSED_FORMS
from mdscli.options.base import Data, Options, option

DRAWING_CONSTRAINTS = ("flow", "focus", "no_overlap")


@dataclass(kw_only=True, eq=False, repr=False)
class ConstraintOptions(Options):
    fix: Data = option(
        None,
        "A layout of some items, which stay exactly there. An empty cell leaves that axis free.",
        "Constraints",
        metavar="FILE",
    )
    flow: Literal["down", "up", "left", "right"] | None = option(
        None, "Make directed edges point this way, but for a few that close cycles.", "Constraints"
    )
    focus: Data = option(
        None,
        "Put this item at the centre, and the others on rings by their distance.",
        "Constraints",
        metavar="ID",
        takes_number=True,
    )
    no_overlap: Data = option(
        None,
        "Keep items apart: the boxes of their labels, or circles with this radius or column of radii.",
        "Constraints",
        metavar="SIZE",
        suggest=["labels"],
        takes_number=True,
    )

    def check_constraints(self, backend: str, dim: int) -> None:
        """Refuse the constraints that do not go together, or with this backend or dimension."""
        if backend in CLOSED_FORMS:
            self.refuse("fix", *DRAWING_CONSTRAINTS, because=f"to --backend {backend}")
        if self.focus is not None:
            self.refuse("fix", "flow", "no_overlap", because="with --focus, which sets each item's ring")
        if self.flow in ("down", "up") and dim < 2:
            raise UsageError(f"--flow {self.flow} needs --dim 2 or more; in one dimension, give --flow right")
        if self.no_overlap is not None and dim not in (2, 3):
            raise UsageError("--no-overlap needs --dim 2 or 3")
        if self.keeps_labels_apart and dim != 2:
            raise UsageError("--no-overlap labels needs --dim 2; in three dimensions, give a radius")

    @property
    def keeps_labels_apart(self) -> bool:
        return isinstance(self.no_overlap, str) and self.no_overlap.lower() == "labels"

    def files(self) -> dict[str, str | os.PathLike[str]]:
        return {name: path for name, path in super().files().items() if name not in DRAWING_CONSTRAINTS}
