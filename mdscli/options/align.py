"""The options of `align`."""

from dataclasses import dataclass

from mdscli.errors import UsageError
from mdscli.options.base import Data, ThreadOptions, option


@dataclass(kw_only=True)
class AlignOptions(ThreadOptions):
    to: Data = option(
        None, "The layout to move onto. Required.", "Method", metavar="LAYOUT", aliases=["--reference"]
    )
    scale: bool = option(False, "Also resize the layout, to fit its matching points best.", "Method")
    triangles: Data = option(
        None,
        "Three ids a row. Align the shapes of the two surfaces, not their points.",
        "Method",
        metavar="FILE",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.to is None:
            raise UsageError("name the layout to move onto, with --to LAYOUT")
