"""How numbers, gaps and labels are spelt in cells."""

import math
import re
from typing import Any

MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "--", "–", "—", ".", "?", "#n/a", "<na>"}
_DIGITS = (
    r"[+\-−]?(?:\d++{mark}?\d*+|{mark}\d+|[1-9]\d{{0,2}}(?:[{group}' \u00a0\u202f’]\d{{3}})+(?:{mark}\d*)?)"
)
_EXPONENT = r"(?:[ed][+\-−]?\d+)?|[+\-−]?inf(?:inity)?"
_PATTERNS = {
    mark: re.compile(_DIGITS.format(mark=re.escape(mark), group=group) + _EXPONENT, re.I | re.A)
    for mark, group in (".,", ",.")
}
_TO_PLAIN = {
    mark: str.maketrans(f"{mark}−dD", ".-ee", f"{group}' \u00a0\u202f’") for mark, group in (".,", ",.")
}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-](\d++\.?\d*+|\.\d+)(e[+-]?\d+)?", re.I | re.A)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def number(cell: str, mark: str) -> float | None:
    """The cell's value where `mark` is the decimal mark, or None."""
    if len(cell) < 400 and _PATTERNS[mark].fullmatch(cell):
        return float(cell.translate(_TO_PLAIN[mark]))
    return None


def any_number(cell: str) -> float | None:
    value = number(cell, ".")
    return number(cell, ",") if value is None else value


def is_number(cell: str) -> bool:
    return len(cell) < 400 and bool(_PATTERNS["."].fullmatch(cell) or _PATTERNS[","].fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether a table of numbers could hold it."""
    return is_number(cell) or is_missing(cell)


def is_numeric(cells: list[str]) -> bool:
    """Whether a column is of numbers, a stray cell aside."""
    cells = cells[:100]
    return any(map(is_number, cells)) and sum(map(is_value, cells)) >= 0.75 * len(cells)


def has_fractions(cells: list[str]) -> bool:
    return any((number(cell, mark) or 0) % 1 for cell in cells[:100] for mark in ".,")


def are_measurements(cells: list[str], beside: list[str]) -> bool:
    """Whether a column has fractions or negative numbers that, unlike vertices, seldom occur beside it."""
    distinct = set(cells)
    negative = sum(cell.startswith(("-", "−")) and is_number(cell) for cell in distinct)
    is_unlike_ids = has_fractions(cells) or 1 < negative < len(distinct)
    return is_numeric(cells) and is_unlike_ids and 3 * len(distinct.intersection(beside)) < len(distinct)


def is_whole(cells: list[str]) -> bool:
    return all(re.fullmatch(r"-?[0-9]{1,18}", cell) for cell in cells)


def counts_up(cells: list[str]) -> bool:
    return any(all(cell == str(at) for at, cell in enumerate(cells, first)) for first in (0, 1))


def defused(label: str) -> str:
    """A label that a spreadsheet would run as a formula gets a leading apostrophe."""
    return "'" + label if _FORMULA.match(label) and not _PLAIN_NUMBER.fullmatch(label) else label


def restored(label: str) -> str:
    return label[1:] if label[:1] == "'" and _FORMULA.match(label) else label


def for_json(value: Any) -> Any:
    """Python's own types in place of numpy's, and None in place of what JSON has no number for."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): for_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
