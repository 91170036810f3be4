"""A command's man page."""

from collections.abc import Iterable

from typer import Context

import mdscli
from mdscli.cli.help import purpose, sections, subcommands, synopsis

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


def title(context: Context) -> str:
    return context.command_path.replace(" ", "-")


def _roff(text: str) -> str:
    """Text that keeps its dashes and quotes, so that it can be pasted into a shell."""
    escapes = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "~": r"\(ti"}
    text = "".join(escapes.get(c, c if c.isascii() else rf"\[u{ord(c):04X}]") for c in text)
    return rf"\&{text}" if text.startswith(".") else text


def _list(rows: Iterable[tuple[str, str]], indent: int = 0) -> list[str]:
    """A term that is shorter than the indent shares its line with its text."""
    start = f".TP {indent}" if indent else ".TP"
    return [f"{start}\n\\fB{_roff(term)}\\fR\n{_roff(text)}" for term, text in rows]


def _verbatim(text: str) -> list[str]:
    return [".nf", *map(_roff, text.splitlines()), ".fi"] if text else []


def page(context: Context) -> str:
    summary, details = purpose(context.command)
    groups = {
        group: _list((entry.term, entry.description) for entry in entries)
        for group, entries in sections(context).items()
    }
    arguments, root = groups.pop("Arguments", []), context.find_root()
    options = groups.pop("Options", [])
    options += [line for group, lines in groups.items() for line in (f'.SS "{group}"', *lines)]
    commands = [(name, purpose(each)[0]) for name, each in subcommands(context).items()]
    family = ["mdscli", *(f"mdscli-{name}" for name in subcommands(root))]
    parts = {
        "NAME": [_roff(f"{title(context)} - {summary[0].lower()}{summary[1:-1]}")],
        "SYNOPSIS": [f".B {context.command_path}", _roff(synopsis(context))],
        "DESCRIPTION": ["\n.PP\n".join(map(_roff, [summary, " ".join(CONVENTIONS)]))],
        "COMMANDS": _list(commands, indent=10),
        "ARGUMENTS": arguments,
        "OPTIONS": options,
        "EXIT STATUS": _list(EXIT_STATUS.items()),
        "ENVIRONMENT": _list(ENVIRONMENT.items()),
        "NOTES": _verbatim(details),
        "EXAMPLES": _verbatim(context.command.epilog or ""),
        "SEE ALSO": [",\n".join(f".BR {_roff(name)} (1)" for name in family if name != title(context))],
    }
    lines = [
        r'.\" Written by "python -m tools". Do not edit.',
        f'.TH {title(context).upper()} 1 "" "mdscli {mdscli.__version__}" "User Commands"',
        ".nh\n.ad l",
        *(line for name, part in parts.items() if part for line in (f'.SH "{name}"', *part)),
    ]
    return "\n".join(lines) + "\n"
