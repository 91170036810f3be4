"""Completion scripts. They are plain tables, so a key press starts no Python."""

import re
from shlex import quote

from mdscli.cli.declare import Parameter
from mdscli.cli.help import Page, placeholder
from mdscli.scores.catalogue import MEASURES

NOTICE = '# Written by "python -m tools". Do not edit.'
PATHS = {"FILE", "INPUT", "LAYOUT", "RESULT", "RUN", "SCHEDULER_FILE", "START", "VARIABLES", "WEIGHTS"}
WORDS = {"--metrics": ["all", "default", *MEASURES], "--delimiter": ["tab", "space"]}


def files(root: Page) -> dict[str, str]:
    """Return the text of each shell's script, by its path in the checkout."""
    return {
        "completions/mdscli.bash": _bash(root),
        "completions/_mdscli": _zsh(root),
        "completions/mdscli.fish": _fish(root),
    }


def _words(parameter: Parameter) -> str:
    """Return the values to complete, with spaces between them."""
    for flag in parameter.flags:
        if flag in WORDS:
            return " ".join(WORDS[flag])
    return " ".join(parameter.choices or parameter.suggestions)


def _takes_path(parameter: Parameter) -> bool:
    return placeholder(parameter).rstrip(".") in PATHS


def _takes_list(parameter: Parameter) -> bool:
    return placeholder(parameter) == "A,B,..." and bool(_words(parameter))


def _first_sentence(text: str) -> str:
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


def _bash(root: Page) -> str:
    def values(parameter: Parameter) -> str:
        paths = "yes" if _takes_path(parameter) else ""
        before = "; [[ $current == *,* ]] && before=${current%,*}" if _takes_list(parameter) else ""
        return f"words={quote(_words(parameter))} paths={paths}{before}"

    def flags(page: Page) -> str:
        return quote(" ".join(flag for option in page.options for flag in option.spellings))

    def cases(lines: list[str]) -> str:
        return "\n".join(f"        {line} ;;" for line in lines)

    names = " ".join(command.name for command in root.subcommands)
    by_command = [f"'') options={flags(root)} words={quote(names)}"]
    by_option = []
    for command in root.subcommands:
        argument = values(command.arguments[0]) if command.arguments else "words="
        by_command.append(f"{command.name}) options={flags(command)} {argument}")
        for option in command.options:
            if not option.is_switch:
                patterns = "|".join(quote(f"{command.name} {flag}") for flag in option.spellings)
                by_option.append(f"{patterns}) {values(option)}")
    return f"{NOTICE}\n" + BASH % (cases(by_command), cases(by_option))


def _zsh_values(parameter: Parameter) -> str:
    words = _words(parameter)
    if _takes_list(parameter):
        return f"value:_sequence compadd - {words}"
    if _takes_path(parameter):
        return f"file:{{compadd {words}; _files}}" if words else "file:_files"
    return f"value:({words})" if words else f"{placeholder(parameter)}: "


def _zsh_arguments(page: Page) -> str:
    specs = []
    for option in page.options:
        hint = re.sub(r"[][:\\]", r"\\\g<0>", _first_sentence(option.help))
        for flag in option.spellings:
            joint = "=" if flag.startswith("--") else "+"
            specs.append(
                f"{flag}[{hint}]" if option.is_switch else f"*{flag}{joint}[{hint}]:{_zsh_values(option)}"
            )
    if page.subcommands:
        specs.append(":command:{_describe command commands}")
    for argument in page.arguments[:1]:
        repeats = "*" if _takes_path(argument) else ""
        specs.append(f"{repeats}:{_zsh_values(argument)}")
    return " \\\n        ".join(["_arguments -S", *map(quote, specs)])


def _zsh(root: Page) -> str:
    lines = ["#compdef mdscli", NOTICE, "local -a commands=("]
    for command in root.subcommands:
        lines.append("    " + quote(f"{command.name}:{_first_sentence(command.summary)}"))
    lines += [")", "if ((CURRENT == 2)); then", f"    {_zsh_arguments(root)}", "    return", "fi"]
    lines += ["shift words", "((CURRENT--))", "case $words[1] in"]
    for command in root.subcommands:
        lines += [f"{command.name})", f"    {_zsh_arguments(command)} ;;"]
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


def _fish_values(parameter: Parameter) -> str:
    words = f"(__mdscli_list {_words(parameter)})" if _takes_list(parameter) else _words(parameter)
    paths = "-F" if _takes_path(parameter) else "-f"
    return f"{paths} -a {quote(words)}" if words else paths


def _fish_lines(page: Page, condition: str) -> list[str]:
    start = f"complete -c mdscli -n {quote(condition)}"
    lines = []
    if not page.subcommands and not any(map(_takes_path, page.arguments)):
        lines.append(f"{start} -f")
        for argument in page.arguments[:1]:
            unseen = f"'not __fish_seen_subcommand_from {_words(argument)}'"
            lines.append(f"{start} -n {unseen} {_fish_values(argument)}")
    for option in page.options:
        flags = [f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1]}" for flag in option.spellings]
        value = "" if option.is_switch else f" -r {_fish_values(option)}"
        lines.append(f"{start} {' '.join(flags)}{value} -d {quote(_first_sentence(option.help))}")
    return lines


def _fish(root: Page) -> str:
    lines = [NOTICE, FISH]
    for command in root.subcommands:
        hint = quote(_first_sentence(command.summary))
        lines.append(f"complete -c mdscli -n __mdscli_in -f -a {command.name} -d {hint}")
    lines += _fish_lines(root, "__mdscli_in")
    for command in root.subcommands:
        lines += _fish_lines(command, f"__mdscli_in {command.name}")
    return "\n".join(lines) + "\n"
