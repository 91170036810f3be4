"""The names of the solvers, and what the options need to know of each kind."""

from typing import Literal

Backend = Literal["sgd", "smacof", "classical", "pivot"]
BackendName = Literal[Backend, "nmds", "pcoa"]  # The last two are the ecologists' names.

# These take no start and obey no constraint. Every other backend iterates, and so does both.
CLOSED_FORMS = ("classical", "pivot")
# Only these can work from the distances to a few pivots. Every other backend needs all pairs.
TAKE_PIVOTS = ("sgd", "pivot")
