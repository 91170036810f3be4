"""Completion scripts. They are plain tables, so a key press starts no Python."""

import re
from shlex import quote

from typer import Context

from mdscli.cli.help import Entry, purpose, sections
from mdscli.scores.catalogue import MEASURES

NOTICE = '# Written by "python -m tools". Do not edit.'
PATHS = {"FILE", "INPUT", "LAYOUT", "RESULT", "SCHEDULER_FILE", "START", "WEIGHTS"}  # placeholders
WORDS = {"--metrics": ["all", "default", *MEASURES], "--delimiter": ["tab", "space"]}


def _options(context: Context) -> list[Entry]:
    return [entry for entries in sections(context).values() for entry in entries if entry.names]


def _argument(context: Context) -> Entry:
    return sections(context)["Arguments"][0]


def _words(entry: Entry) -> str:
    return " ".join(next((WORDS[name] for name in entry.names if name in WORDS), entry.words))


def _takes_path(entry: Entry) -> bool:
    return entry.value.rstrip(".") in PATHS


def _takes_list(entry: Entry) -> bool:
    return entry.value == "A,B,..." and bool(_words(entry))


def _hint(text: str) -> str:
    return re.split(r"\.(?: |$)", text)[0]


BASH = """\
_mdscli() {
    local current=$2 previous=$3 command=${COMP_WORDS[1]} options words before= paths=
    # bash splits --name=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    ((COMP_CWORD == 1)) && command=
    case $command in
%s
    esac
    [[ $current == -* ]] && words=$options paths=
    case "$command $previous" in
%s
    esac
    COMPREPLY=($(compgen -P "${before:+$before,}" -W "$words" -- "${current#"$before",}"))
    [[ $paths ]] && compopt -o default
    return 0
}
complete -F _mdscli mdscli
"""


def bash(root: Context, commands: dict[str, Context]) -> str:
    def values(entry: Entry) -> str:
        before = "; [[ $current == *,* ]] && before=${current%,*}" if _takes_list(entry) else ""
        return f"words={quote(_words(entry))} paths={'yes' * _takes_path(entry)}{before}"

    def flags(context: Context) -> str:
        return quote(" ".join(name for entry in _options(context) for name in entry.names))

    plain = [f"'') options={flags(root)} words={quote(' '.join(commands))}"]
    plain += [f"{name}) options={flags(each)} {values(_argument(each))}" for name, each in commands.items()]
    valued = [
        f"{'|'.join(quote(f'{name} {flag}') for flag in entry.names)}) {values(entry)}"
        for name, each in commands.items()
        for entry in _options(each)
        if entry.value
    ]
    cases = ("\n".join(f"        {line} ;;" for line in lines) for lines in (plain, valued))
    return f"{NOTICE}\n" + BASH % tuple(cases)


def zsh(root: Context, commands: dict[str, Context]) -> str:
    def values(entry: Entry) -> str:
        if _takes_list(entry):
            return f"value:_sequence compadd - {_words(entry)}"
        if _takes_path(entry):
            return f"file:{{compadd {_words(entry)}; _files}}" if entry.words else "file:_files"
        return f"value:({_words(entry)})" if _words(entry) else f"{entry.value}: "

    def arguments(context: Context, last: str) -> str:
        specs = []
        for entry in _options(context):
            hint = re.sub(r"[][:\\]", r"\\\g<0>", _hint(entry.text))
            for flag in entry.names:
                joint = "=" if flag.startswith("--") else "+"
                specs.append(f"*{flag}{joint}[{hint}]:{values(entry)}" if entry.value else f"{flag}[{hint}]")
        return " \\\n        ".join(["_arguments -S", *map(quote, [*specs, last])])

    described = [quote(f"{name}:{_hint(purpose(each.command)[0])}") for name, each in commands.items()]
    lines = ["#compdef mdscli", NOTICE, "local -a commands=(", *(f"    {each}" for each in described), ")"]
    lines += ["if ((CURRENT == 2)); then", "    " + arguments(root, ":command:{_describe command commands}")]
    lines += ["    return", "fi", "shift words", "((CURRENT--))", "case $words[1] in"]
    for name, each in commands.items():
        argument = _argument(each)
        lines += [
            f"{name})",
            f"    {arguments(each, '*' * _takes_path(argument) + ':' + values(argument))} ;;",
        ]
    return "\n".join([*lines, "esac\n"])


FISH = r"""
function __mdscli_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv"
end

function __mdscli_list
    set -l before (commandline -ct | string replace -r -- '^--[a-z-]+=' '' | string match -r '.*,')
    printf '%s\n' "$before"$argv
end
"""


def fish(root: Context, commands: dict[str, Context]) -> str:
    def values(entry: Entry) -> str:
        words = f"(__mdscli_list {_words(entry)})" if _takes_list(entry) else _words(entry)
        return ("-F" if _takes_path(entry) else "-f") + (f" -a {quote(words)}" if words else "")

    lines = [NOTICE, FISH]
    for name, each in commands.items():
        lines.append(
            f"complete -c mdscli -n __mdscli_in -f -a {name} -d {quote(_hint(purpose(each.command)[0]))}"
        )
    for name, each in {"": root, **commands}.items():
        start = f"complete -c mdscli -n {quote(f'__mdscli_in {name}'.strip())}"
        if name and not _takes_path(argument := _argument(each)):
            lines.append(f"{start} -f")
            lines.append(
                f"{start} -n 'not __fish_seen_subcommand_from {_words(argument)}' {values(argument)}"
            )
        for entry in _options(each):
            flags = " ".join(f"-l {flag[2:]}" if flag[1] == "-" else f"-s {flag[1]}" for flag in entry.names)
            value = f" -r {values(entry)}" if entry.value else ""
            lines.append(f"{start} {flags}{value} -d {quote(_hint(entry.text))}")
    return "\n".join(lines) + "\n"
