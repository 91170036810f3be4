"""The options for a network that changes over time."""

from dataclasses import dataclass

from mdscli.options.base import Options, option


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceOptions(Options):
    sequence: bool = option(
        False,
        "The inputs, or the times in one edge list, are snapshots. Keep their vertices still.",
        "Constraints",
    )
    anchor: float | None = option(
        None,
        "With --sequence, cut the movement of separate fits by this share: 0 only aligns them.",
        "Constraints",
        least=0,
        most=1,
        metavar="W",
        shown="0.53 to 0.9, as stress allows",
    )
    time_column: str | None = option(
        None, "With --sequence, the column of each edge's time.", "Input", metavar="NAME", shown="by its name"
    )
    cumulative: bool = option(False, "With --sequence, an edge stays once its time has come.", "Input")
