"""Run a comparison: make a task of each fit that is due, and a row of each outcome."""

import hashlib
import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from itertools import groupby

import mdscli
from mdscli.data import Graph, Input
from mdscli.errors import UsageError
from mdscli.experiments import fits
from mdscli.experiments.design import PlannedFit, paired_fits
from mdscli.experiments.inputs import named_inputs
from mdscli.experiments.records import COLUMNS, SCORE_COLUMNS, Records, Row, typed_row
from mdscli.observer import Observer
from mdscli.options.base import Data, flag
from mdscli.options.compare import DEFAULT_FIT, CompareOptions
from mdscli.options.reading import ReadOptions
from mdscli.scores.catalogue import MEASURES
from mdscli.workers.executor import Executor
from mdscli.workers.tasks import Note, Outcome, Task, log

# An experiment's work is estimated in updates of a pair, to tell whether workers would shorten it.
LIGHT_WORK = 1e8  # about a tenth of a second, which they would not
WORK_OF_A_CALL = 20_000  # what Python adds to each pass
EXTRA_PASSES = 5  # what a fit's start and its final figures cost
DEFAULT_FIT_PASSES = 200  # about what the default fit makes on a small input
SCORING_PASSES = 100  # about what --metrics costs, with its shortest paths and its sorting
COMPACT_ITEMS = 1500  # their distances take a few megabytes, which a pipe copies quicker than a fork starts


class Experiment:
    """The fits of one comparison, or of one shard of it."""

    def __init__(self, sources: Sequence[Data], options: CompareOptions, steps: fits.Steps) -> None:
        self.options = options
        self._steps = steps
        self.inputs = named_inputs(sources, options)
        contents = [(named.name, named.digest) for named in self.inputs]
        design = json.dumps([mdscli.__version__, options.design(), contents])
        # The letter keeps a spreadsheet from reading the name as a number.
        self.name = "x" + hashlib.sha256(design.encode()).hexdigest()[:12]
        pairs = list(paired_fits(self.inputs, options))
        self.total = sum(map(len, pairs))
        # A pair stays in one shard, so that its times come from one machine.
        self.fits = [fit for pair in options.share_of(pairs) for fit in pair]
        reading = options.given(*(declared.name for declared in fields(ReadOptions)))
        self._reading = {name: value for name, value in options.as_dict().items() if name in reading}

    def run(self, records: Records, keep_coordinates: bool, observer: Observer) -> None:
        """Add the fits that `records` lacks."""
        due = [fit for fit in self.fits if fit.number not in records.rows]
        if not due:
            return
        executor = Executor(self.options, len(due), self.options.threads, observer)
        tasks = self._tasks(due, records, keep_coordinates)
        logged: set[Note] = set()
        with executor.run(tasks, "fits", saves_each=records.journal is not None) as outcomes:
            for row, outcome in outcomes:
                _record(row, outcome, records)
                for note in outcome.notes:
                    if note not in logged:
                        log.log(note.level, "%s", note.message)
                        logged.add(note)

    def _tasks(self, due: list[PlannedFit], records: Records, keep_coordinates: bool) -> Iterator[Task]:
        """Read each input in turn, and yield its tasks. One that cannot be read gets its rows at once."""
        for named, planned in groupby(due, lambda fit: fit.input):
            items = named.read()
            if items is None:
                assert named.failure is not None
                for fit in planned:
                    records.add(self._row(fit, None) | _failure_cells(named.failure, "input_error"))
                continue
            self._check_measures(named.name, items)
            if isinstance(items, Graph) and items.has_pins:
                log.warning("%s pins some vertices; compare leaves them free, unlike layout", named.name)
            if keep_coordinates:
                records.ids[named.name] = items.ids
            # Short fits go last, so that the workers end together.
            longest_first = sorted(planned, key=_expected_passes, reverse=True)
            yield from self._tasks_on(items, longest_first, keep_coordinates)

    def _tasks_on(self, items: Input, planned: list[PlannedFit], keep_coordinates: bool) -> Iterator[Task]:
        running = {"threads": self.options.threads, "time_limit": self.options.time_limit}
        one_of_each_method = {fit.label: fit for fit in planned}.values()
        methods = [fit.keywords(items) | running for fit in one_of_each_method]
        setup = partial(fits.prepare, items, methods, self._steps)
        is_light = self.options.jobs is None and self._work(items, planned) * len(self.inputs) < LIGHT_WORK
        is_compact = len(items) <= COMPACT_ITEMS
        for fit in planned:
            call = partial(
                fits.fit,
                keywords=fit.keywords(items) | running,
                measures=self.options.measures_for(isinstance(items, Graph), fit.method["dim"]),
                keep_coordinates=keep_coordinates,
                steps=self._steps,
            )
            yield Task(self._row(fit, items), call, setup, is_light, is_compact)

    def _work(self, items: Input, planned: list[PlannedFit]) -> float:
        extra = EXTRA_PASSES + (SCORING_PASSES if self.options.metrics else 0)
        passes = sum(_expected_passes(fit) + extra for fit in planned)
        return passes * (len(items) ** 2 / 2 + WORK_OF_A_CALL)

    def _check_measures(self, name: str, items: Input) -> None:
        """Refuse a measure of graphs for a sole table. Among several inputs, only warn."""
        for measure in self.options.named_measures:
            if "graph" in MEASURES[measure].needs and not isinstance(items, Graph):
                if len(self.inputs) == 1:
                    raise UsageError(f"{measure} needs a graph, and {name} is not one ({items.reading})")
                log.warning("%s is not a graph, so its %s is left empty", name, measure)

    def _row(self, fit: PlannedFit, items: Input | None) -> Row:
        """Return the cells that are known before the fit, and None for the others."""
        keywords = fit.keywords(items)
        return {
            **{name: keywords.get(name) for name in COLUMNS},
            **{name: None for name in self.options.named_measures if name in SCORE_COLUMNS},
            "input": fit.input.name,
            "method": fit.label,
            "schedule": fit.schedule,
            "allowance": fit.allowance,
            "start": fit.start,
            "command": shlex.join(["mdscli", "layout", fit.input.path, *_flags(self._reading | keywords)]),
            "fit": fit.number,
            "fits": self.total,
            "experiment": self.name,
            "shard": self.options.shard,
            "retry": 0,
        }


def _expected_passes(fit: PlannedFit) -> int:
    return DEFAULT_FIT_PASSES if fit.schedule == DEFAULT_FIT else fit.allowance


def _flags(keywords: fits.Keywords) -> Iterator[str]:
    for name, value in keywords.items():
        if isinstance(value, bool):
            yield flag(name if value else f"no_{name}")
        else:
            yield from (flag(name), str(value))


def _failure_cells(failure: Outcome, termination: str) -> Row:
    return {"termination": termination, "message": failure.error, "retry": int(failure.is_retriable)}


def _record(row: Row, outcome: Outcome, records: Records) -> None:
    if outcome.error:
        records.add(row | _failure_cells(outcome, "backend_error"))
        return
    result: fits.FitResult = outcome.value
    cells = row | {name: result.summary.get(name) for name in COLUMNS if row[name] is None}
    if result.scoring.error:  # the fit itself stands
        cells |= _failure_cells(result.scoring, result.summary["termination"])
    elif scores := result.scoring.value:
        cells |= {name: scores[name] for name in SCORE_COLUMNS if name in scores}
        cells["estimated"] = cells["estimated"] or scores["estimated"]
    records.add(typed_row(cells), result.coordinates)
