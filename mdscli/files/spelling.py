"""How numbers, gaps and labels are spelt in cells."""

import math
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "--", "–", "—", ".", "?", "#n/a", "<na>"}
MAX_NUMBER = 400  # characters: more than a float has digits
_OTHER_MARK = {".": ",", ",": "."}
_GROUP_SPACES = "' \u00a0\u202f’"  # these group thousands under either decimal mark
_TO_PLAIN = {
    mark: str.maketrans(f"{mark}−dD", ".-ee", other + _GROUP_SPACES) for mark, other in _OTHER_MARK.items()
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@cache
def _number_pattern(mark: str) -> re.Pattern[str]:
    sign = r"[+\-−]?"
    point = re.escape(mark)
    plain = rf"\d++{point}?\d*+|{point}\d+"
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}{_GROUP_SPACES}]\d{{3}})+(?:{point}\d*)?"
    return re.compile(rf"{sign}(?:(?:{plain}|{grouped})(?:[edED]{sign}\d+)?|(?i:inf|infinity))", re.A)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def number(cell: str, mark: str) -> float | None:
    """Return the cell's value where `mark` is the decimal mark, or None if it is no number."""
    if len(cell) < MAX_NUMBER and _number_pattern(mark).fullmatch(cell):
        return float(cell.translate(_TO_PLAIN[mark]))
    return None


def any_number(cell: str) -> float | None:
    """Return the cell's value under either decimal mark, a point for choice."""
    value = number(cell, ".")
    return number(cell, ",") if value is None and ("," in cell or "." in cell) else value


def is_number(cell: str) -> bool:
    if len(cell) >= MAX_NUMBER:
        return False
    if _number_pattern(".").fullmatch(cell):
        return True
    return ("," in cell or "." in cell) and bool(_number_pattern(",").fullmatch(cell))


def is_value(cell: str) -> bool:
    """Tell whether a table of numbers could hold the cell."""
    return is_number(cell) or is_missing(cell)


def is_whole(cells: list[str]) -> bool:
    """Tell whether every cell is spelt as an integer that fits in 64 bits."""
    return all(re.fullmatch(r"-?[0-9]{1,18}", cell) for cell in cells)


def counts_up(cells: list[str], start: int | None = None) -> bool:
    """Tell whether the cells count from `start`, or else from 0 or 1."""
    starts = (0, 1) if start is None else (start,)
    return any(all(cell == str(count) for count, cell in enumerate(cells, first)) for first in starts)


def _is_formula(label: str) -> bool:
    """Tell whether a spreadsheet would run a label, once any apostrophes before it are gone."""
    if not label.lstrip("'").startswith(_FORMULA_STARTS):
        return False
    return not re.fullmatch(r"[+-](\d++\.?\d*+|\.\d+)([eE][+-]?\d+)?", label, re.A)


def defused(label: str) -> str:
    """Put an apostrophe before a label that a spreadsheet would run as a formula."""
    return "'" + label if _is_formula(label) else label


def restored(label: str) -> str:
    """Undo `defused`."""
    return label[1:] if label.startswith("'") and _is_formula(label[1:]) else label


def restored_labels(labels: Iterable[str]) -> list[str]:
    """Undo `defused`, unless a label that it would have changed shows that another program wrote them."""
    labels = list(labels)
    is_ours = any(label.startswith("'") for label in labels) and not any(
        label.startswith(_FORMULA_STARTS) and _is_formula(label) for label in labels
    )
    return list(map(restored, labels)) if is_ours else labels


def for_json(value: Any) -> Any:
    """Return Python's own types in place of numpy's, and None in place of what JSON has no number for."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
