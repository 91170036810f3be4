import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pytest

import mdscli
from mdscli.cli.app import COMMANDS, build_app
from mdscli.cli.declare import Output, argument, output_option, with_options
from mdscli.cli.parsing import Command
from mdscli.options.base import Options, option
from tests.conftest import COMMAND

APP = build_app()


@pytest.mark.parametrize("name", COMMANDS)
def test_help_names_every_option_and_ends_with_examples(cli, name):
    result = cli(name, "--help")
    assert (result.code, result.err) == (0, "")
    words = set(result.out.replace(",", " ").split())
    in_full = "".join(cli(name, "--help-all" if "--help-all" in words else "--help").out.split())
    for parameter in APP.commands[name].parameters:
        assert set(parameter.spellings) <= words
        assert parameter.help.replace(" ", "") in in_full
    assert result.out.splitlines()[-1].split(" mdscli ")[1].startswith(name)


def test_help_starts_with_the_method_and_shows_defaults(cli):
    text = " ".join(cli("layout", "--help-all").out.split())
    places = [text.index(f" {title}: ") for title in ("Arguments", "Method", "Output", "Model", "Workers")]
    assert places == sorted(places)
    assert "--dim N Dimensions of the layout. Default: 2." in text
    assert "random choice. Default: 0." in text


def test_a_long_page_only_names_its_special_options(cli):
    page = cli("layout", "--help").out
    assert "--spline-knots" in page
    assert "interior knots" not in page
    assert "--help-all" in page
    assert "--help-all" not in cli("generate", "--help").out


def test_values_reach_a_command_in_their_types():
    @dataclass(kw_only=True)
    class Settings(Options):
        count: int = option(2, "Count.", "Method")
        shift: float | None = option(None, "Shift.", "Method")
        mode: Literal["one-way", "two-way"] = option("one-way", "Mode.", "Method")
        header: bool | None = option(None, "Header.", "Method")
        refine: bool = option(True, "Refine.", "Method")

    calls = []

    @with_options(Settings)
    def probe(
        paths: Annotated[list[str] | None, argument(metavar="INPUT...", help="Inputs.")] = None,
        *,
        output: Output = None,
        gate: Annotated[list[str] | None, output_option(help="Gates.")] = None,
        **options,
    ):
        calls.append((paths, output, gate, *options.values()))

    command = Command(probe, "")
    typed = "a - -o x --gate p --gate q --count=3 --shift -1.5 --mode TWO_WAY --no-header --no-refine"
    for arguments in [], typed.split():
        command.invoke(command.make_context("probe", arguments))
    assert calls == [
        (None, None, None, 2, None, "one-way", None, True),
        (["a", "-"], Path("x"), ["p", "q"], 3, -1.5, "two-way", False, False),
    ]


@pytest.mark.parametrize("name", COMMANDS)
def test_examples_use_real_options(name):
    for line in APP.commands[name].epilog.splitlines():
        for step in line.partition(" > ")[0].split(" | "):
            command, *arguments = shlex.split(step.partition("mdscli ")[2])
            assert APP.commands[command].make_context(command, arguments).params


def test_help_imports_no_numpy():
    code = """
import contextlib, sys
from mdscli.cli.app import COMMANDS, main
for arguments in [[], *([name] for name in COMMANDS)]:
    with contextlib.suppress(SystemExit):
        main([*arguments, "--help"])
sys.exit(" ".join({"numpy", "numba", "scipy", "llvmlite"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.count("Usage:")) == (0, "", len(COMMANDS) + 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["layot"], "'layout'"),
        (["layout"], "INPUT"),
        (["layout", "x", "--dimm", "3"], "--dim"),
        (["layout", "x", "--backend", "fast"], "sgd, smacof"),
        (["layout", "x", "--dim", "2.5"], "whole number"),
        (["generate"], "saddle"),
    ],
)
def test_bad_usage_is_two_lines(cli, arguments, cause):
    result = cli(*arguments)
    first, second = result.err.splitlines()
    assert (result.code, result.out) == (2, "")
    assert first.startswith("mdscli: error: ") and cause in first and "--help" in second


def test_no_command_and_version(cli):
    result = cli()
    assert result.code == 2 and all(name in result.out for name in COMMANDS)
    result = cli("--version")
    assert (result.code, result.out) == (0, f"mdscli {mdscli.__version__}\n")


def test_a_closed_pipe_ends_quietly():
    command = [*COMMAND, "generate", "helix", "--points", "20000", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_every_public_name_loads():
    assert [getattr(mdscli, name).__name__ for name in mdscli.__all__] == mdscli.__all__
