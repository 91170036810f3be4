"""Which fits a comparison is made of, and in what order they run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product

from mdscli.data import Input
from mdscli.experiments.fits import Keywords
from mdscli.experiments.inputs import NamedInput
from mdscli.native.resources import require_memory
from mdscli.options.compare import DEFAULT_FIT, CompareOptions, Method, takes_allowance
from mdscli.stress.sums import default_weights

BYTES_PER_ROW = 4000  # as a dict, and again in the columns that are written


@dataclass
class PlannedFit:
    number: int  # its key, the same in every shard and every resumption
    input: NamedInput
    method: Method
    label: str
    allowance: int  # 0 for a method that takes none
    start: int  # counts from 1
    seed: int

    @property
    def schedule(self) -> str | None:
        return self.method.get("schedule", "zheng" if self.method["backend"] == "sgd" else None)

    def keywords(self, items: Input | None) -> Keywords:
        """Return what `layout` needs to make this fit. A random start depends only on seed and dimension."""
        keywords = dict(self.method)
        if self.schedule == DEFAULT_FIT:
            del keywords["schedule"]
        elif self.schedule:
            keywords["schedule"] = self.schedule
        if items is not None:
            keywords.setdefault("weights", default_weights(items))
        if self.allowance:
            keywords.update(init="random", max_iter=self.allowance)
        return {**keywords, "seed": self.seed}


def paired_fits(inputs: list[NamedInput], options: CompareOptions) -> Iterator[list[PlannedFit]]:
    """Yield each set of fits that share an input, an allowance and a start.

    The methods run in reverse order for every second start, so that none always finds the caches cold.
    """
    methods = [(method, options.label(method), takes_allowance(method)) for method in options.methods()]
    allowances = [0, *options.values("allowances")]
    max_fits = len(inputs) * len(allowances) * options.starts * len(methods)
    require_memory(BYTES_PER_ROW * max_fits, "the table of fits", "lower --starts, or split the inputs")
    numbers = count(1)
    for named, allowance, start in product(inputs, allowances, range(1, options.starts + 1)):
        seed = options.seed + start - 1
        fits = [
            PlannedFit(next(numbers), named, method, label, allowance, start, seed)
            for method, label, has_allowance in methods
            if has_allowance == bool(allowance)
        ]
        if fits:
            yield fits if start % 2 else fits[::-1]
