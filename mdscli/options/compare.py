"""The options of `compare`, and the methods that they combine into."""

from dataclasses import dataclass, fields
from typing import Any, get_args

from mdscli.errors import UsageError
from mdscli.options.backends import Backend
from mdscli.options.base import checked_choice, flag, option
from mdscli.options.cluster import ClusterOptions
from mdscli.options.layout import WEIGHTINGS, LayoutOptions
from mdscli.options.reading import ReadOptions
from mdscli.options.schedules import SCHEDULES
from mdscli.scores.catalogue import MEASURES, SETS, canonical

Method = dict[str, Any]  # a value for some of the AXES, which are options of `layout`
AXES = ("backend", "schedule", "epsilon", "weights", "dim", "via_dim", "pivots")
NUMBER_TYPES = {"epsilon": float, "dim": int, "via_dim": int, "pivots": int, "allowances": int}
DEFAULT_FIT = "default"  # as a schedule, it stands for what `layout` does with no tuning
SCHEDULE_NAMES = (*SCHEDULES, DEFAULT_FIT)
MAX_ALLOWANCE = 10**8  # as for layout's --max-iter


def _list_option(default: str | None, help: str, **details: Any) -> Any:
    return option(default, help, "Experiment", listed=True, **details)


@dataclass(kw_only=True, eq=False, repr=False)
class CompareOptions(ClusterOptions, ReadOptions):
    backend: str = _list_option(
        "sgd,smacof", "Any of sgd, smacof, classical and pivot.", suggest=get_args(Backend)
    )
    schedule: str | None = _list_option(
        None,
        f"SGD's rates: any of {', '.join(SCHEDULES)}; or default, for layout's own fit with no tuning.",
        shown="zheng",
        suggest=SCHEDULE_NAMES,
    )
    epsilon: str | None = _list_option(None, "Last step sizes of zheng and convergent.", shown="0.01")
    weights: str | None = _list_option(
        None,
        "How much each pair counts: any of uniform, inverse and inverse-squared.",
        shown="inverse-squared for graphs, else uniform",
        suggest=WEIGHTINGS,
    )
    dim: str = _list_option("2", "Dimensions of the layout.")
    via_dim: str | None = _list_option(None, "Dimensions to fit in first; 0 fits directly.", shown="0")
    pivots: str | None = _list_option(
        None, "Pivots of sparse stress; 0 fits all pairs.", shown="as for layout"
    )
    allowances: str = _list_option("10,30,100", "Most passes or iterations. Each is a fresh fit.")
    starts: int = option(5, "Random starts, each shared by all methods.", "Experiment", least=1, most=10**6)
    metrics: str | None = _list_option(
        None,
        "Also score each fit by these measures of score, or by all that apply.",
        suggest=[*SETS, *(name for name, measure in MEASURES.items() if "reference" not in measure.needs)],
    )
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
        super().__post_init__()
        for name in (*AXES, "allowances"):  # one spelling, so that equal experiments get equal names
            if getattr(self, name) is not None:
                setattr(self, name, ",".join(map(str, self.values(name))))
        if self.merge:
            others = [declared.name for declared in fields(self) if declared.name != "merge"]
            self.refuse(*others, because="with --merge")
        if not all(1 <= allowance <= MAX_ALLOWANCE for allowance in self.values("allowances")):
            raise UsageError(f"--allowances must be from 1 to {MAX_ALLOWANCE}, not {self.allowances}")
        if not set(self.values("weights")) <= set(WEIGHTINGS):
            raise UsageError(f"--weights must be among {', '.join(WEIGHTINGS)}, not {self.weights!r}")
        for schedule in self.values("schedule"):
            checked_choice("--schedule", schedule, SCHEDULE_NAMES)
        methods = self.methods()
        if not any(map(takes_allowance, methods)):
            self.refuse("allowances", because=f"to {' or '.join(map(self.label, methods))}")
        if self.metrics is not None:
            self.metrics = ",".join(dict.fromkeys(map(canonical, self.values("metrics"))))
            self._check_measures()

    def _check_measures(self) -> None:
        for name in self.named_measures:
            if "reference" in MEASURES[name].needs:
                raise UsageError(f"{name} needs a reference layout, which only score takes")
            if "plane" in MEASURES[name].needs and 2 not in self.values("dim"):
                raise UsageError(f"{name} needs --dim 2")

    def values(self, name: str) -> list[Any]:
        """Return the distinct values of an option that takes a list."""
        if (text := getattr(self, name)) is None:
            return []
        kind = NUMBER_TYPES.get(name, str)
        words = text.lower().replace("_", "-").replace(",", " ").split()
        try:
            values = list(dict.fromkeys(map(kind, words)))
        except ValueError:
            values = []
        if not values:
            wanted = {int: "whole numbers", float: "numbers", str: "names"}[kind]
            raise UsageError(f"{flag(name)} must be {wanted} with commas between them, not {text!r}")
        return values

    @property
    def _metric_names(self) -> list[str]:
        return self.metrics.split(",") if self.metrics else []

    @property
    def named_measures(self) -> list[str]:
        """The measures that --metrics names one by one, and not as a set such as `all`."""
        return [name for name in self._metric_names if name not in SETS]

    def measures_for(self, is_graph: bool, dim: int) -> list[str]:
        """Return those of --metrics that a fit of this kind can be scored by."""
        has = {"graph": is_graph, "plane": dim == 2}
        return [
            name
            for name in self._metric_names
            if name in SETS or all(has.get(need, True) for need in MEASURES[name].needs)
        ]

    def methods(self) -> list[Method]:
        """Return every valid combination. A method that can take none of an option's values goes without."""
        methods: list[Method] = [{}]
        for name in AXES:
            values = self.values(name)
            if name == "via_dim":
                values = [value or None for value in values]  # 0 fits directly
            for value in values:
                refusals = [_refusal({**method, name: value}) for method in methods]
                if all(refusals):
                    raise UsageError(refusals[0])
            methods = [variant for method in methods for variant in _variants(method, name, values)]
        return [{name: value for name, value in method.items() if value is not None} for method in methods]

    def label(self, method: Method) -> str:
        """Return what tells a method from the others, such as `sgd hybrid via-dim=10`."""
        shared = [name for name in ("weights", "dim") if len(self.values(name)) == 1]
        return " ".join(
            f"{name.replace('_', '-')}={value}" if name in NUMBER_TYPES else value
            for name, value in method.items()
            if name not in shared
        )

    def design(self) -> dict[str, Any]:
        """Return the options that decide the rows, as opposed to where and when they are made."""
        elsewhere = {*(declared.name for declared in fields(ClusterOptions)), "resume", "merge"}
        return {name: value for name, value in self.as_dict().items() if name not in elsewhere}


def takes_allowance(method: Method) -> bool:
    """Tell whether a method runs for a given number of iterations. The default fit chooses its own."""
    return method.get("schedule") != DEFAULT_FIT and not _refusal({**method, "max_iter": 1})


def _variants(method: Method, name: str, values: list[Any]) -> list[Method]:
    variants = [{**method, name: value} for value in values]
    return [variant for variant in variants if not _refusal(variant)] or [method]


def _refusal(method: Method) -> str | None:
    """Return why `layout` would refuse a method, if it would."""
    if method.get("schedule") == DEFAULT_FIT:
        if "epsilon" in method:
            return "--epsilon does not apply to --schedule default"
        method = {**method, "schedule": "zheng"}  # it goes with the same options as any schedule
    try:
        LayoutOptions.parse(method)
    except UsageError as error:
        return str(error)
    return None
