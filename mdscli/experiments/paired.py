"""A paired comparison: which fits it is made of, and the row that each becomes."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product
from typing import Any

import numpy as np

import mdscli
from mdscli.data import Input
from mdscli.errors import MdsError, UsageError, describe_error
from mdscli.experiments import fits
from mdscli.experiments.executor import Executor
from mdscli.experiments.records import COLUMNS, Records, Row, typed_row
from mdscli.experiments.tasks import Outcome, Task, log
from mdscli.files.read import read_input
from mdscli.files.source import Source
from mdscli.machine.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.base import flag
from mdscli.options.compare import CompareOptions, Method, is_iterative
from mdscli.options.layout import LayoutOptions
from mdscli.options.reading import ReadOptions
from mdscli.solvers.automatic import CALL_COST
from mdscli.stress import default_weights

LIGHT_WORK = 1e8  # pair updates: about a tenth of a second, which workers would not shorten
COMPACT_ITEMS = 1500  # their distances take a few megabytes
BYTES_A_ROW = 4000


@dataclass
class _Subject:
    """An input. A file is read only when its fits are due."""

    name: str
    source: Any = None
    digest: str = ""
    error: str | None = None


@dataclass
class _Fit:
    number: int  # its key, the same in every shard and every resumption
    subject: _Subject
    method: Method
    label: str
    allowance: int  # 0 for a method that does not iterate
    start: int


class Experiment:
    def __init__(self, sources: list[Any], options: CompareOptions) -> None:
        self.options, self._is_alone = options, len(sources) == 1
        subjects: dict[str, _Subject] = {}
        for place, source in enumerate(sources, 1):
            subject = self._open(source)
            if subject.name in subjects and isinstance(subject.source, Source):
                raise UsageError(f"{subject.name} is named twice; for more fits of it, raise --starts")
            subject.name += f" #{place}" if subject.name in subjects else ""
            subjects[subject.name] = subject
        design = [mdscli.__version__, options.design(), [(name, s.digest) for name, s in subjects.items()]]
        self.name = "x" + hashlib.sha256(json.dumps(design).encode()).hexdigest()[:12]
        pairs = list(self._pairs(list(subjects.values())))
        self.total = sum(map(len, pairs))
        # A pair stays in one shard, so that its times come from one machine.
        self.fits = [fit for pair in options.share_of(pairs) for fit in pair]
        self._subject_count = len(subjects)
        reading = options.given(*ReadOptions.__dataclass_fields__)
        self._reading = list(_flags({name: getattr(options, name) for name in reading}))

    def _open(self, source: Any) -> _Subject:
        is_path = isinstance(source, str | os.PathLike)
        subject = _Subject(os.fspath(source) if is_path else "input")
        try:
            subject.source = Source(source) if is_path else read_input(source, self.options)
            subject.name, subject.digest = subject.source.name, _digest(subject.source)
        except (MdsError, OSError) as error:
            self._blame(subject, error)
        return subject

    def _read(self, subject: _Subject) -> Input | None:
        try:
            if isinstance(subject.source, Source) and not subject.error:
                return read_input(subject.source, self.options)
        except (MdsError, OSError) as error:
            self._blame(subject, error)
        return None if subject.error else subject.source

    def _blame(self, subject: _Subject, error: Exception) -> None:
        """A bad input becomes rows, unless it is all that there is."""
        if self._is_alone:
            raise error
        subject.error = describe_error(error)

    def _pairs(self, subjects: list[_Subject]) -> Iterator[list[_Fit]]:
        """The fits that share an input, an allowance and a start. Their order alternates."""
        options, number = self.options, 0
        methods = [(each, options.label(each), is_iterative(each)) for each in options.methods()]
        allowances = [0, *options.values("allowances")]
        count = len(subjects) * len(allowances) * options.starts * len(methods)
        require_memory(BYTES_A_ROW * count, "the table of fits", "lower --starts, or split the inputs")
        for subject, allowance, start in product(subjects, allowances, range(1, options.starts + 1)):
            rivals = [(method, label) for method, label, iterates in methods if iterates == bool(allowance)]
            pair = [_Fit(number + at, subject, *each, allowance, start) for at, each in enumerate(rivals, 1)]
            number += len(pair)
            if pair:
                yield pair if start % 2 else pair[::-1]

    def run(self, records: Records, keep_coordinates: bool, observer: Observer) -> None:
        """Add the fits that `records` lacks."""
        due = [fit for fit in self.fits if fit.number not in records.rows]
        executor, noted = Executor(self.options, len(due), self.options.threads, observer), set()
        if not due:
            return
        with executor.run(self._tasks(due, records, keep_coordinates), "fits") as outcomes:
            for row, outcome in outcomes:
                for level, note in outcome.notes:
                    if note not in noted:
                        log.log(level, "%s", note)
                        noted.add(note)
                records.add(*_finished(row, outcome))

    def _tasks(self, due: list[_Fit], records: Records, keep_coordinates: bool) -> Iterator[Task]:
        for _, group in groupby(due, lambda fit: fit.subject.name):
            # Short fits go last, so that the workers end together.
            own = sorted(group, key=lambda fit: -fit.allowance)
            subject = own[0].subject
            if (items := self._read(subject)) is None:
                for fit in own:
                    row = self._row(fit, self._keywords(fit, None))
                    records.add({**row, "termination": "input_error", "message": subject.error})
                continue
            if keep_coordinates:
                records.ids[subject.name] = items.ids
            running = {"threads": self.options.threads, "time_limit": self.options.time_limit}
            examples = {fit.label: fit for fit in own}.values()
            methods = [LayoutOptions.parse(self._keywords(fit, items) | running) for fit in examples]
            setup = partial(fits.prepare, items, methods)
            work = sum(fit.allowance + 5 for fit in own) * (len(items) ** 2 / 2 + CALL_COST)
            is_light = self.options.jobs is None and work * self._subject_count < LIGHT_WORK
            for fit in own:
                keywords = self._keywords(fit, items)
                call = partial(fits.fit, keywords | running, keep_coordinates)
                yield Task(self._row(fit, keywords), call, setup, is_light, len(items) <= COMPACT_ITEMS)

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
        return {
            **{name: keywords.get(name) for name in COLUMNS},
            "input": fit.subject.name,
            "method": fit.label,
            "allowance": fit.allowance,
            "start": fit.start,
            "command": shlex.join(["mdscli", "layout", fit.subject.name, *self._reading, *_flags(keywords)]),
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


def _finished(row: Row, outcome: Outcome) -> tuple[Row, Any]:
    if outcome.error:
        return {**row, "termination": "backend_error", "message": outcome.error}, None
    summary, coordinates = outcome.value
    return typed_row(
        {name: summary.get(name) if cell is None else cell for name, cell in row.items()}
    ), coordinates


def _digest(source: Source | Input) -> str:
    if isinstance(source, Source):
        with source.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    digest = hashlib.sha256()
    for value in vars(source).values():
        is_numeric = isinstance(value, np.ndarray) and value.dtype.kind in "iuf"
        digest.update(
            np.ascontiguousarray(value).data if is_numeric else repr(np.asarray(value).tolist()).encode()
        )
    return digest.hexdigest()
