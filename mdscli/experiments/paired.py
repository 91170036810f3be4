"""A paired comparison: which fits it is made of, and the row that each becomes."""

import hashlib
import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, groupby, product
from typing import Any

import mdscli
from mdscli.data import Input
from mdscli.experiments import fits
from mdscli.experiments.inputs import NamedInput, named_inputs
from mdscli.experiments.records import COLUMNS, Records, Row, typed_row
from mdscli.files.source import Source
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.base import flag
from mdscli.options.compare import CompareOptions, Method, is_iterative
from mdscli.options.layout import LayoutOptions
from mdscli.options.reading import ReadOptions
from mdscli.solvers.automatic import CALL_COST
from mdscli.stress.sums import default_weights
from mdscli.workers.executor import Executor
from mdscli.workers.tasks import Outcome, Task, log

LIGHT_WORK = 1e8  # pair updates: about a tenth of a second, which workers would not shorten
EXTRA_PASSES = 5  # what a fit's start and final scoring cost
COMPACT_ITEMS = 1500  # their distances take a few megabytes
BYTES_A_ROW = 4000


@dataclass
class _Fit:
    number: int  # its key, the same in every shard and every resumption
    input: NamedInput
    method: Method
    label: str
    allowance: int  # 0 for a method that does not iterate
    start: int


class Experiment:
    def __init__(self, sources: list[Any], options: CompareOptions) -> None:
        self.options, self.inputs = options, named_inputs(sources, options)
        design = [mdscli.__version__, options.design(), [(each.name, each.digest) for each in self.inputs]]
        self.name = "x" + hashlib.sha256(json.dumps(design).encode()).hexdigest()[:12]
        pairs = list(self._pairs())
        self.total = sum(map(len, pairs))
        # A pair stays in one shard, so that its times come from one machine.
        self.fits = [fit for pair in options.share_of(pairs) for fit in pair]
        self._reading = {
            name: getattr(options, name) for name in options.given(*ReadOptions.__dataclass_fields__)
        }

    def _pairs(self) -> Iterator[list[_Fit]]:
        """The fits that share an input, an allowance and a start. Their order alternates."""
        options, numbers = self.options, count(1)
        methods = [(each, options.label(each), is_iterative(each)) for each in options.methods()]
        allowances = [0, *options.values("allowances")]
        most = len(self.inputs) * len(allowances) * options.starts * len(methods)
        require_memory(BYTES_A_ROW * most, "the table of fits", "lower --starts, or split the inputs")
        for each, allowance, start in product(self.inputs, allowances, range(1, options.starts + 1)):
            pair = [
                _Fit(next(numbers), each, method, label, allowance, start)
                for method, label, iterates in methods
                if iterates == bool(allowance)
            ]
            if pair:
                yield pair if start % 2 else pair[::-1]

    def run(self, records: Records, keep_coordinates: bool, observer: Observer) -> None:
        """Add the fits that `records` lacks."""
        due = [fit for fit in self.fits if fit.number not in records.rows]
        if not due:
            return
        executor, noted = Executor(self.options, len(due), self.options.threads, observer), set()
        tasks = self._tasks(due, records, keep_coordinates)
        with executor.run(tasks, "fits", saves_each=records.journal is not None) as outcomes:
            for row, outcome in outcomes:
                _record(row, outcome, records)
                for level, note in outcome.notes:
                    if note not in noted:
                        log.log(level, "%s", note)
                        noted.add(note)

    def _tasks(self, due: list[_Fit], records: Records, keep_coordinates: bool) -> Iterator[Task]:
        """An input that cannot be read has no tasks, and gets its rows at once."""
        for source, own in groupby(due, lambda fit: fit.input):
            if (items := source.read()) is None:
                for fit in own:
                    row = self._row(fit, self._keywords(fit, None))
                    records.add({**row, "termination": "input_error", "message": source.error})
                continue
            if keep_coordinates:
                records.ids[source.name] = items.ids
            # Short fits go last, so that the workers end together.
            yield from self._tasks_on(items, sorted(own, key=lambda fit: -fit.allowance), keep_coordinates)

    def _tasks_on(self, items: Input, own: list[_Fit], keep_coordinates: bool) -> Iterator[Task]:
        running = {"threads": self.options.threads, "time_limit": self.options.time_limit}
        one_of_each = {fit.label: fit for fit in own}.values()
        methods = [LayoutOptions.parse(self._keywords(fit, items) | running) for fit in one_of_each]
        setup = partial(fits.prepare, items, methods)
        work = sum(fit.allowance + EXTRA_PASSES for fit in own) * (len(items) ** 2 / 2 + CALL_COST)
        is_light = self.options.jobs is None and work * len(self.inputs) < LIGHT_WORK
        for fit in own:
            keywords = self._keywords(fit, items)
            call = partial(fits.fit, keywords | running, keep_coordinates)
            yield Task(
                self._row(fit, keywords), call, setup, is_light, is_compact=len(items) <= COMPACT_ITEMS
            )

    def _keywords(self, fit: _Fit, items: Input | None) -> dict[str, Any]:
        """What `layout` needs to make the same fit. A random start depends only on seed and dimension."""
        keywords = dict(fit.method)
        if keywords["backend"] == "sgd":
            keywords.setdefault("schedule", "zheng")
        if items is not None:
            keywords.setdefault("weights", default_weights(items))
        if fit.allowance:
            keywords.update(init="random", max_iter=fit.allowance)
        return {**keywords, "seed": self.options.seed + fit.start - 1}

    def _row(self, fit: _Fit, keywords: dict[str, Any]) -> Row:
        path = fit.input.source.path if isinstance(fit.input.source, Source) else fit.input.name
        return {
            **{name: keywords.get(name) for name in COLUMNS},
            "input": fit.input.name,
            "method": fit.label,
            "allowance": fit.allowance,
            "start": fit.start,
            "command": shlex.join(["mdscli", "layout", path, *_flags(self._reading | keywords)]),
            "fit": fit.number,
            "fits": self.total,
            "experiment": self.name,
            "shard": self.options.shard,
        }


def _flags(keywords: dict[str, Any]) -> Iterator[str]:
    for name, value in keywords.items():
        if isinstance(value, bool):
            yield flag(name if value else f"no_{name}")
        else:
            yield from (flag(name), str(value))


def _record(row: Row, outcome: Outcome, records: Records) -> None:
    if outcome.error:
        records.add({**row, "termination": "backend_error", "message": outcome.error})
        return
    summary, coordinates = outcome.value
    cells = {name: summary.get(name) if cell is None else cell for name, cell in row.items()}
    records.add(typed_row(cells), coordinates)
