"""The inputs of a comparison. Each is named and hashed at once, but read only when its fits are due."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mdscli.data import Input
from mdscli.errors import MdsError, UsageError, describe_error
from mdscli.files.read import read_input
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions


class NamedInput:
    """A bad one keeps its error for its rows, unless it is all that there is."""

    def __init__(self, source: Any, options: ReadOptions, is_alone: bool) -> None:
        self._options, self._is_alone = options, is_alone
        is_path = isinstance(source, str | os.PathLike)
        self.name = os.fspath(source) if is_path else "input"
        self.source: Source | Input | None = None
        self.digest = ""
        self.error: str | None = None
        with self._keeping_error():
            self.source = Source(source) if is_path else read_input(source, options)
            self.name, self.digest = self.source.name, _digest(self.source)

    def read(self) -> Input | None:
        if not isinstance(self.source, Source):
            return self.source
        if not self.error:
            with self._keeping_error():
                return read_input(self.source, self._options)
        return None

    @contextmanager
    def _keeping_error(self) -> Iterator[None]:
        try:
            yield
        except (MdsError, OSError) as error:
            if self._is_alone:
                raise
            self.error = describe_error(error)


def named_inputs(sources: list[Any], options: ReadOptions) -> list[NamedInput]:
    """No two have the same name."""
    inputs: dict[str, NamedInput] = {}
    for place, source in enumerate(sources, 1):
        each = NamedInput(source, options, is_alone=len(sources) == 1)
        if each.name in inputs:
            if isinstance(each.source, Source):
                raise UsageError(f"{each.name} is named twice; for more fits of it, raise --starts")
            each.name += f" #{place}"
        inputs[each.name] = each
    return list(inputs.values())


def _digest(source: Source | Input) -> str:
    if isinstance(source, Source):
        with source.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    digest = hashlib.sha256()
    for value in vars(source).values():
        if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
            digest.update(np.ascontiguousarray(value).data)
        else:
            digest.update(repr(np.asarray(value).tolist()).encode())
    return digest.hexdigest()
