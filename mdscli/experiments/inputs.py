"""The inputs of a comparison. Each is named and hashed at once, but read only when its fits are due."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from mdscli.data import Input
from mdscli.errors import MdsError, UsageError
from mdscli.files.read import read_input
from mdscli.files.source import Source
from mdscli.options.base import Data
from mdscli.options.reading import ReadOptions
from mdscli.workers.tasks import Outcome


class NamedInput:
    """One input. If it cannot be read, the failure is kept for its rows; a sole input's is raised."""

    def __init__(self, source: Data, options: ReadOptions, is_alone: bool) -> None:
        self._options = options
        self._is_alone = is_alone
        is_path = isinstance(source, str | os.PathLike)
        self.name = os.fspath(source) if is_path else "input"
        self.source: Source | Input | None = None
        self.digest = ""  # of its content, so that a resumed run notices a change
        self.failure: Outcome | None = None
        with self._keeping_failure():
            self.source = Source(source) if is_path else read_input(source, options)
            self.name = self.source.name
            self.digest = _digest(self.source)

    @property
    def path(self) -> str:
        """What stands for this input in a command."""
        return self.source.path if isinstance(self.source, Source) else self.name

    def read(self) -> Input | None:
        """Return the input, or None if it has a `failure`."""
        if not isinstance(self.source, Source):
            return self.source
        if not self.failure:
            with self._keeping_failure():
                return read_input(self.source, self._options)
        return None

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except (MdsError, OSError, MemoryError) as error:
            if self._is_alone:
                raise
            self.failure = Outcome.from_error(error)


def named_inputs(sources: Sequence[Data], options: ReadOptions) -> list[NamedInput]:
    """Open the inputs, and give each a name of its own."""
    inputs: dict[str, NamedInput] = {}
    for number, source in enumerate(sources, 1):
        named = NamedInput(source, options, is_alone=len(sources) == 1)
        if named.name in inputs:
            if isinstance(named.source, Source):
                raise UsageError(f"{named.name} is named twice; for more fits of it, raise --starts")
            named.name += f" #{number}"
        inputs[named.name] = named
    return list(inputs.values())


def _digest(source: Source | Input) -> str:
    if isinstance(source, Source):
        with source.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    digest = hashlib.sha256()
    for name, value in vars(source).items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
            digest.update(np.ascontiguousarray(value).data)
        elif name != "nodes":  # the caller's own objects, whose repr may hold an address
            digest.update(repr(np.asarray(value).tolist()).encode())
    return digest.hexdigest()
