import shlex
import subprocess
import sys

import pytest

import mdscli
from mdscli.cli.app import COMMANDS, build_app
from tests.conftest import COMMAND

APP = build_app()


@pytest.mark.parametrize("name", COMMANDS)
def test_help_names_every_option_and_ends_with_examples(cli, name):
    result = cli(name, "--help")
    assert (result.code, result.err) == (0, "")
    words = set(result.out.replace(",", " ").split())
    for parameter in APP.commands[name].params:
        assert parameter.help
        assert {flag for flag in parameter.opts + parameter.secondary_opts if flag[0] == "-"} <= words
    assert result.out.splitlines()[-1].startswith(f"  mdscli {name} ")


def test_help_starts_with_the_method_and_shows_defaults(cli):
    text = " ".join(cli("layout", "-h").out.split())
    places = [text.index(f" {title}: ") for title in ("Arguments", "Method", "Output", "Model", "Workers")]
    assert places == sorted(places)
    assert "--dim N Dimensions of the layout. Default: 2." in text
    assert "random choice. Default: 0." in text


@pytest.mark.parametrize("name", COMMANDS)
def test_examples_use_real_options(name):
    for line in APP.commands[name].epilog.splitlines():
        for step in line.partition(" > ")[0].split(" | "):
            _, command, *arguments = shlex.split(step)
            assert APP.commands[command].make_context(command, arguments).params


def test_help_imports_no_numpy():
    code = """
import contextlib, sys
from mdscli.cli.app import COMMANDS, main
for arguments in [[], *([name] for name in COMMANDS)]:
    with contextlib.suppress(SystemExit):
        main([*arguments, "--help"])
sys.exit(" ".join({"numpy", "numba", "scipy", "pydantic"} & set(sys.modules)) or 0)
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
