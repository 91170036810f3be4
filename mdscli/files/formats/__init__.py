"""The formats that are not plain tables. A module here is found by its `FORMAT` or `FORMATS`.

Every run imports them all, so they import libraries late and leave their patterns uncompiled.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import BinaryIO

from mdscli.data import Input, Layout
from mdscli.files.matrices import Matrix
from mdscli.files.source import Source
from mdscli.options.reading import ReadOptions


@dataclass(frozen=True, eq=False)
class Format:
    """How to recognise, read and perhaps write one kind of file."""

    names: tuple[str, ...]  # the values of --input-format that choose it
    recognises: Callable[[Source], bool]  # a quick look at the suffix or the first bytes
    read: Callable[[Source, ReadOptions], Input | Layout | Matrix]  # the options interpret a Matrix
    is_binary: bool = False
    has_columns: bool = False  # whether --columns applies
    resembles_edges: bool = False  # whether an edge list could be taken for it
    output_suffixes: tuple[str, ...] = ()
    write_layout: Callable[[Layout, BinaryIO], None] | None = None


@cache
def all_formats() -> list[Format]:
    """Return every format. The binary ones come first, so that their files are never decoded as text."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    formats = [format for module in modules for format in getattr(module, "FORMATS", None) or [module.FORMAT]]
    return sorted(formats, key=lambda format: not format.is_binary)
