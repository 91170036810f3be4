"""The options of `layout`, and which of them go together."""

import os
import re
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from mdscli.errors import UsageError
from mdscli.limits import DEFAULT_PIVOTS, MAX_ALL_PAIRS, MAX_ALL_PAIRS_IN_GRAPH
from mdscli.options.backends import CLOSED_FORMS, TAKE_PIVOTS, Backend, BackendName
from mdscli.options.base import Data, RunOptions, flag, option
from mdscli.options.constraints import DRAWING_CONSTRAINTS
from mdscli.options.models import THREE_WAY, ModelOptions
from mdscli.options.reading import ReadOptions
from mdscli.options.schedules import SGD_ONLY, ScheduleOptions
from mdscli.options.sequence import SequenceOptions

if TYPE_CHECKING:
    from mdscli.data import Layout

WEIGHTINGS = ["uniform", "inverse", "inverse-squared"]
STARTS = ["random", "classical", "pivot"]
SETTLED_BY_RUN = ("metric", "standardize", "correction", "stepacross")  # options of reading, under --onto


def named(value: Data, names: list[str]) -> str | None:
    """Return which of `names` an option holds, or None if it holds a file or an array."""
    name = value.lower().replace("_", "-") if isinstance(value, str) else None
    return name if name in names else None


def further_rule(run: "Layout", *others: str) -> str | None:
    """Name any option of a run, or any of the `others`, by which it did more than fit its distances."""
    for name in "model", "constraint", "surface", *DRAWING_CONSTRAINTS, "communities", "sequence", *others:
        value = run.options.get(name)
        if value is not None and value is not False:
            return flag(name)
    return None if run.weights is None else "a table of --weights"


@dataclass(kw_only=True, eq=False, repr=False)
class LayoutOptions(RunOptions, ReadOptions, ScheduleOptions, SequenceOptions, ModelOptions):
    backend: BackendName | None = option(
        None,
        "SGD, majorization, classical scaling (pcoa), PivotMDS, or ordinal majorization (nmds).",
        "Method",
        shown="sgd; smacof for a model",
    )
    dim: int = option(2, "Dimensions of the layout.", "Method", least=1, most=500)
    weights: Data = option(
        None,
        "How much each pair counts: uniform, inverse, inverse-squared, or a table of weights.",
        "Method",
        metavar="WEIGHTS",
        shown="inverse-squared for graphs, else uniform",
        suggest=WEIGHTINGS,
    )
    communities: bool = option(
        False, "Derive a graph's edge lengths from its structure, so that dense groups draw apart.", "Method"
    )
    init: Data = option(
        None,
        "The start: random, classical, pivot, or a layout file to refine.",
        "Method",
        metavar="START",
        shown="classical for SMACOF",
        suggest=STARTS,
    )
    starts: int = option(1, "Try at least this many starts, and keep the best.", "Method", least=1)
    pivots: int | None = option(
        None,
        "Fit sparse stress with this many pivots; 0 fits all pairs.",
        "Method",
        least=0,
        shown=f"{DEFAULT_PIVOTS} above {MAX_ALL_PAIRS_IN_GRAPH:,} vertices or {MAX_ALL_PAIRS:,} rows, else 0",
    )
    via_dim: int | None = option(
        None, "Fit in this many dimensions first, then project by PCA.", "Method", least=2, most=500
    )
    refine: bool = option(True, "With --via-dim, fit again after projecting.", "Method")
    onto: Data = option(
        None,
        "Place the input's rows, each by itself, on this saved run, under its own metric and model.",
        "Method",
        metavar="RUN",
    )
    trace: bool = option(False, "Measure the error after every pass. --diagnostics implies it.", "Output")
    record: bool = option(False, "Keep the solver's states, for HDF5 output or an animation.", "Output")
    record_every: int | None = option(
        None,
        "With --record, also keep a state about this many pairs apart.",
        "Output",
        least=1,
        metavar="PAIRS",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.onto is not None:
            self._check_onto()
        self.backend = self._resolve_backend()
        self.weights = named(self.weights, WEIGHTINGS) or self.weights
        self.init = named(self.init, STARTS) or self.init
        self.check_model(self.backend, self.dim)
        if self.has_weight_table:
            self._check_weight_table()
        self._check_beside_model()
        self._check_backend()
        self._check_sequence()
        if self.via_dim is None:
            self.refuse("refine", because="without --via-dim")
        elif self.via_dim <= self.dim:
            raise UsageError(f"--via-dim must be above --dim, which is {self.dim}")
        if self.record:
            self.refuse("starts", because="with --record, which follows one fit")
        else:
            self.refuse("record_every", because="without --record")

    def _resolve_backend(self) -> Backend:
        """Return the backend under its own name. `nmds` also chooses the ordinal transform."""
        if self.backend == "nmds":
            if self.transform != "ordinal":
                self.refuse("transform", because="to --backend nmds, which is ordinal; use --backend smacof")
            self.transform = "ordinal"
            return "smacof"
        if self.backend == "pcoa":
            return "classical"
        return self.backend or ("smacof" if self.smacof_options else "sgd")

    def _check_onto(self) -> None:
        """Refuse every option of the fit, since the run has settled them."""
        usable = {field.name for group in (RunOptions, ReadOptions) for field in fields(group)}
        usable -= {*SETTLED_BY_RUN, "seed"}
        others = [field.name for field in fields(self) if field.name not in {*usable, "onto", "trace"}]
        self.refuse(*others, because="with --onto, which takes the metric and the model from the run")

    def _check_beside_model(self) -> None:
        for typed in self.smacof_options:
            self.refuse("via_dim", because=f"with {typed}")
            self.refuse(*SGD_ONLY, "record_every", because=f"with {typed}, which SMACOF fits")
            if self.pivots:
                self.refuse("pivots", because=f"with {typed}, which uses all pairs")
        if self.model:
            self.refuse("stepacross", "correction", because=f"to --model {self.model}")
        if self.model:
            self.refuse("communities", because=f"to --model {self.model}, which fits tables")
        if self.model == "unfolding":
            for_pairs = "input_format", "edge_values", "metric", "standardize", "symmetrize"
            self.refuse(*for_pairs, because="to --model unfolding, which reads a rectangular table")
            if self.named_start == "pivot":
                raise UsageError("--init pivot does not apply to --model unfolding")
        for name in self.given("fix", *DRAWING_CONSTRAINTS):
            self.refuse("via_dim", because=f"with {flag(name)}")

    def _check_sequence(self) -> None:
        if not self.sequence:
            self.refuse("anchor", "time_column", "cumulative", because="without --sequence")
            return
        models = "model", "transform", "constraint", "surface"
        self.refuse("fix", *DRAWING_CONSTRAINTS, *models, "via_dim", "record", because="with --sequence")
        if self.backend in CLOSED_FORMS:
            self.refuse("backend", because="with --sequence, unless it is sgd or smacof")
        if self.has_given_start or self.has_weight_table:
            raise UsageError("a file for --init or --weights does not apply with --sequence")

    def _check_backend(self) -> None:
        to_backend = f"to --backend {self.backend}"
        if self.backend != "sgd":
            self.refuse(*SGD_ONLY, "record_every", because=to_backend)
        if self.backend in CLOSED_FORMS:
            self.refuse("init", "starts", "via_dim", "max_iter", "tol", "record", because=to_backend)
        if self.backend not in TAKE_PIVOTS and self.pivots:
            self.refuse("pivots", because=f"{to_backend}, which uses all pairs")
        if self.named_start == "classical" and self.pivots:
            self.refuse("pivots", because="with --init classical, which needs all pairs; use --init pivot")
        if self.backend == "pivot" and 0 < (self.pivots or 0) <= self.dim:
            raise UsageError(f"--backend pivot needs more --pivots than --dim, which is {self.dim}")
        if self.backend == "pivot" and self.pivots == 0:
            raise UsageError("--backend pivot needs --pivots above 0; --backend classical uses all pairs")
        if self.backend == "sgd":
            self.check_schedule()

    def check_pins_of(self, name: str, dim: int) -> None:
        """Refuse a fit that could not obey the pins in the input itself, which have `dim` coordinates."""
        if self.backend in CLOSED_FORMS:
            raise UsageError(f"{name} pins some vertices, which --backend {self.backend} cannot obey")
        self.refuse(
            "via_dim", "constraint", "surface", "focus", because=f"to {name}, which pins some vertices"
        )
        if dim > self.dim:
            raise UsageError(f"{name} pins some vertices in {dim} dimensions; give --dim {dim}")

    def _check_weight_table(self) -> None:
        is_word = isinstance(self.weights, str) and re.fullmatch(r"[\w -]{2,}", self.weights)
        if is_word and not os.path.exists(self.weights):
            raise UsageError(
                f"--weights must be one of {', '.join(WEIGHTINGS)}, or a file, not {self.weights!r}"
            )
        if self.backend in CLOSED_FORMS:
            raise UsageError(f"a table of --weights does not apply to --backend {self.backend}")
        if self.pivots:
            self.refuse("pivots", because="with a table of --weights")

    @property
    def has_weight_table(self) -> bool:
        return self.weights is not None and not named(self.weights, WEIGHTINGS)

    @property
    def named_start(self) -> str | None:
        return named(self.init, STARTS)

    @property
    def has_given_start(self) -> bool:
        return self.init is not None and not self.named_start

    @property
    def tables(self) -> tuple[str, ...]:
        """The names of the diagnostics that a fit may have."""
        if self.sequence:
            return "snapshots", "edges"
        if self.onto is not None:
            return ("points", "run", "eigenvalues")
        wanted = {
            "iterations": True,
            "points": self.backend in ("smacof", "classical"),
            "pairs": self.backend in ("smacof", "classical"),
            "eigenvalues": self.backend == "classical",
            "sources": self.model in THREE_WAY,
            "coefficients": self.external is not None,
        }
        return tuple(name for name, has in wanted.items() if has)

    @property
    def names_method(self) -> bool:
        """Whether the user asked for the published method, with no acceleration or further start."""
        return bool(self.given("init", "max_iter"))
