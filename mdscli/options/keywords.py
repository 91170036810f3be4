"""Reword a message for a Python caller, with `max_iter=10` in place of `--max-iter 10`.

Messages and help texts are written once, with flags.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import Field
from typing import Any, Literal, get_args, get_origin

from mdscli.options.base import value_type

QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
# These are left as they are: quoted labels, and whole shell commands that a message offers.
VERBATIM = rf"(?<!\w)(?:{QUOTED})|`[^`\n]*`|(?:^ *|(?<=: ))mdscli [a-z]+ [^\n;]*"
FLAG = r"(?<![^\s(])(?:--(?P<name>[a-z][a-z0-9-]*)|-o)(?=[.,;:)?]?(?:\s|$))"
NEXT_WORD = re.compile(rf" ({QUOTED}|[^\s;)]*[^\s;).,:?])")
NUMBER = r"-?[\d.]+(e-?\d+)?"


def with_keywords(message: str, options: Mapping[str, Field[Any]], own_text: Iterable[str] = ()) -> str:
    """Respell the flags of `options` in a message. `own_text`, such as the caller's file names, is kept."""
    kept = sorted((text for text in own_text if "--" in text or " -o" in text), key=len, reverse=True)
    pattern = re.compile("|".join([*map(re.escape, kept), VERBATIM, f"(?P<flag>{FLAG})"]), re.MULTILINE)
    pieces = []
    position = 0
    while found := pattern.search(message, position):
        pieces.append(message[position : found.start()])
        piece, position = _respelt(found, options) if found["flag"] else (found[0], found.end())
        pieces.append(piece)
    return "".join(pieces) + message[position:]


def _respelt(found: re.Match[str], options: Mapping[str, Field[Any]]) -> tuple[str, int]:
    """Return the Python for a flag and any value after it, and where the message goes on."""
    name = (found["name"] or "output").replace("-", "_")
    if name == "output":
        return name, found.end()
    if name not in options:
        negated = name.removeprefix("no_")
        return f"{negated}=False" if negated in options else found[0], found.end()
    if value_type(options[name].type) is bool:
        is_about_value = found.string.startswith(" must be ", found.end())
        return name if is_about_value else f"{name}=True", found.end()
    word = NEXT_WORD.match(found.string, found.end())
    if word and (value := _as_value(word[1], options[name])):
        return f"{name}={value}", word.end()
    return name, found.end()


def _as_value(word: str, declared: Field[Any]) -> str | None:
    """Write the word after a flag as a Python value, or return None if it only continues the sentence."""
    kind = value_type(declared.type)
    choices = get_args(kind) if get_origin(kind) is Literal else declared.metadata.get("suggest", ())
    if re.fullmatch(QUOTED, word) or word == declared.metadata.get("metavar"):
        return word
    if re.fullmatch(NUMBER, word):
        return f'"{word}"' if kind is str else word
    is_list_or_path = re.search(r"\w[,:/.]\w", word)
    return f'"{word}"' if word in choices or is_list_or_path else None
