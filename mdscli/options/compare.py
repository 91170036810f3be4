"""The options of `compare`, and the methods that they combine into."""

from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, get_args

from mdscli.errors import UsageError
from mdscli.options.base import flag, option
from mdscli.options.cluster import ClusterOptions
from mdscli.options.layout import WEIGHTINGS, Backend, LayoutOptions
from mdscli.options.reading import ReadOptions
from mdscli.options.schedules import SCHEDULES

Method = dict[str, Any]  # options of `layout`
AXES = ("backend", "schedule", "epsilon", "weights", "dim", "via_dim", "pivots")
NUMBERS = {"epsilon": float, "dim": int, "via_dim": int, "pivots": int, "allowances": int}


def _list(default: str | None, help: str, **details: Any) -> Any:
    return option(default, help, "Experiment", listed=True, **details)


@dataclass(kw_only=True)
class CompareOptions(ClusterOptions, ReadOptions):
    backend: str = _list("sgd,smacof", "Any of sgd, smacof, classical and pivot.", suggest=get_args(Backend))
    schedule: str | None = _list(
        None, f"SGD's rates: any of {', '.join(SCHEDULES)}.", shown="zheng", suggest=tuple(SCHEDULES)
    )
    epsilon: str | None = _list(None, "Last step sizes of zheng and convergent.", shown="0.01")
    weights: str | None = _list(
        None,
        "How much each pair counts: any of uniform, inverse and inverse-squared.",
        shown="inverse-squared for graphs, else uniform",
        suggest=WEIGHTINGS,
    )
    dim: str = _list("2", "Dimensions of the layout.")
    via_dim: str | None = _list(None, "Dimensions to fit in first; 0 fits directly.", shown="0")
    pivots: str | None = _list(None, "Pivots of sparse stress; 0 fits all pairs.", shown="as for layout")
    allowances: str = _list("10,30,100", "Most passes or iterations. Each is a fresh fit.")
    starts: int = option(5, "Random starts, each shared by all methods.", "Experiment", least=1, most=10**6)
    seed: int = option(0, "Seed of the first start; the next count up.", "Running", least=0, most=2**52)
    threads: int = option(1, "Threads for each fit.", "Running", least=1, most=256)
    time_limit: float = option(
        30.0,
        "End each fit after this long, and record it as a time-out.",
        "Running",
        above=0,
        metavar="SECONDS",
    )
    resume: bool = option(False, "Run only the fits that an earlier run left undone.", "Running")
    merge: bool = option(False, "Fit nothing: the inputs are the files of shards, to be joined.", "Running")

    def __post_init__(self) -> None:
        for name in (*AXES, "allowances"):
            if getattr(self, name) is not None:
                setattr(self, name, ",".join(map(str, self.values(name))))
        super().__post_init__()
        if self.merge:
            self.refuse(*(each.name for each in fields(self) if each.name != "merge"), because="with --merge")
        if not all(1 <= allowance <= 10**8 for allowance in self.values("allowances")):
            raise UsageError(f"--allowances must be from 1 to 100000000, not {self.allowances}")
        if not set(self.values("weights")) <= set(WEIGHTINGS):
            raise UsageError(f"--weights must be among {', '.join(WEIGHTINGS)}, not {self.weights!r}")
        if not any(map(is_iterative, self.methods())):
            self.refuse("allowances", because=f"to --backend {self.backend}")

    def values(self, name: str) -> list[Any]:
        """An option's distinct values. From Python it may also be a number or a sequence."""
        if (given := getattr(self, name)) is None:
            return []
        items = given if hasattr(given, "__iter__") and not isinstance(given, str) else str(given).split(",")
        words = [word for item in items if (word := str(item).strip().lower().replace("_", "-"))]
        with suppress(ValueError):
            if words:
                return list(dict.fromkeys(map(NUMBERS.get(name, str), words)))
        kind = "whole numbers" if NUMBERS.get(name) is int else "numbers" if name in NUMBERS else "names"
        raise UsageError(f"{flag(name)} must be {kind} with commas between them, not {given!r}")

    def methods(self) -> list[Method]:
        """Every valid combination. A method that can take none of an option's values goes without it."""
        methods: list[Method] = [{}]
        for name in AXES:
            values = [None if (name, each) == ("via_dim", 0) else each for each in self.values(name)]
            for value in values:
                if all(refusals := [_refusal({**method, name: value}) for method in methods]):
                    raise UsageError(refusals[0])
            methods = [each for method in methods for each in _variants(method, name, values)]
        return [{name: value for name, value in method.items() if value is not None} for method in methods]

    def label(self, method: Method) -> str:
        """Tells a method from the others, such as `sgd hybrid via-dim=10`."""
        shared = [name for name in ("weights", "dim") if len(self.values(name)) == 1]
        return " ".join(
            f"{flag(name)[2:]}={value}" if name in NUMBERS else value
            for name, value in method.items()
            if name not in shared
        )

    def design(self) -> dict[str, Any]:
        """The options that decide the rows, as opposed to where and when they are made."""
        elsewhere = {*ClusterOptions.__dataclass_fields__, "resume", "merge"}
        return {name: value for name, value in self.as_dict().items() if name not in elsewhere}


def is_iterative(method: Method) -> bool:
    return not _refusal({**method, "max_iter": 1})


def _variants(method: Method, name: str, values: list[Any]) -> list[Method]:
    variants = [{**method, name: value} for value in values]
    return [each for each in variants if not _refusal(each)] or [method]


def _refusal(method: Method) -> str | None:
    try:
        LayoutOptions.parse(method)
    except UsageError as error:
        return str(error)
    return None
