"""The man pages."""

from collections.abc import Iterable

import mdscli
from mdscli.cli.help import Page, description, term

CONVENTIONS = [
    "Data goes to stdout; progress, a short summary and errors go to stderr.",
    "A file named - is stdin or stdout.",
    "An output's suffix sets its format. A failed run leaves an old file whole.",
    "The same input, options and seed give the same result on one machine, at any thread count.",
]
EXIT_STATUS = {
    "0": "Success. A fit that --time-limit ends is a success, and keeps its best result.",
    "1": "Bad data, a failed read or write, or too little memory. Also a failed input of a batch,"
    " or a score beyond --fail-above or --fail-below.",
    "2": "Bad usage: an option is unknown, invalid or cannot apply.",
    "128+N": "Stopped by signal N: 130 for SIGINT and 143 for SIGTERM, after saving the best result so far;"
    " 141 for a closed pipe.",
}
ENVIRONMENT = {
    "MDSCLI_CACHE": "The folder for compiled kernels. Default: ~/.cache/mdscli on Linux.",
    "NO_COLOR": "If set, nothing is coloured.",
    "SLURM_CPUS_PER_TASK": "Limits the CPUs that are used by default.",
}
ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "~": r"\(ti"}


def files(root: Page) -> dict[str, str]:
    """Return the text of every man page, by its path in the checkout."""
    pages = [root, *root.subcommands]
    family = [_title(page) for page in pages]
    return {f"man/{_title(page)}.1": _man_page(page, family) for page in pages}


def _title(page: Page) -> str:
    return page.command.replace(" ", "-")


def _escaped(character: str) -> str:
    return ESCAPES.get(character, character) if character.isascii() else rf"\[u{ord(character):04X}]"


def _roff(text: str) -> str:
    """Text that keeps its dashes and quotes, so that it can be pasted into a shell."""
    text = "".join(map(_escaped, text))
    return rf"\&{text}" if text.startswith(".") else text


def _list(rows: Iterable[tuple[str, str]], indent: int = 0) -> list[str]:
    """A term that is shorter than the indent shares its line with its text."""
    start = f".TP {indent}" if indent else ".TP"
    return [f"{start}\n\\fB{_roff(name)}\\fR\n{_roff(text)}" for name, text in rows]


def _verbatim(text: str) -> list[str]:
    return [".nf", *map(_roff, text.splitlines()), ".fi"] if text else []


def _man_page(page: Page, family: list[str]) -> str:
    title = _title(page)
    summary = page.summary
    groups = {
        group: _list((term(parameter), description(parameter)) for parameter in parameters)
        for group, parameters in page.groups.items()
    }
    arguments = groups.pop("Arguments", [])
    options = groups.pop("Options", [])
    options += [line for group, lines in groups.items() for line in (f'.SS "{group}"', *lines)]
    commands = [(command.name, command.summary) for command in page.subcommands]
    parts = {
        "NAME": [_roff(f"{title} - {summary[0].lower()}{summary[1:-1]}")],
        "SYNOPSIS": [f".B {page.command}", _roff(page.synopsis)],
        "DESCRIPTION": ["\n.PP\n".join(map(_roff, [summary, " ".join(CONVENTIONS)]))],
        "COMMANDS": _list(commands, indent=10),
        "ARGUMENTS": arguments,
        "OPTIONS": options,
        "EXIT STATUS": _list(EXIT_STATUS.items()),
        "ENVIRONMENT": _list(ENVIRONMENT.items()),
        "NOTES": _verbatim(page.notes),
        "EXAMPLES": _verbatim(page.examples),
        "SEE ALSO": [",\n".join(f".BR {_roff(name)} (1)" for name in family if name != title)],
    }
    lines = [
        r'.\" Written by "python -m tools". Do not edit.',
        f'.TH {title.upper()} 1 "" "mdscli {mdscli.__version__}" "User Commands"',
        ".nh\n.ad l",
        *(line for name, part in parts.items() if part for line in (f'.SH "{name}"', *part)),
    ]
    return "\n".join(lines) + "\n"
