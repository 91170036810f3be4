"""The entry point: gathers the commands, and maps errors to exit codes."""

import atexit
import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

import mdscli
from mdscli.cli import commands
from mdscli.cli.console import STOP_SIGNALS
from mdscli.cli.help import Command, Group
from mdscli.cli.messages import say, silence
from mdscli.errors import MdsError, UsageError, describe_error

LISTED_FIRST = ["layout", "gridify", "score", "compare"]
COMMANDS = list(dict.fromkeys(LISTED_FIRST + [each.name for each in pkgutil.iter_modules(commands.__path__)]))
EXAMPLE = """\
mdscli layout graph.mtx -o run.h5
mdscli score run.h5
cat edges.txt | mdscli layout - | mdscli gridify - > grid.csv
mdscli layout --help"""


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mdscli {mdscli.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Fast multidimensional scaling: graphs and distance tables to coordinates."""


def build_app(names: list[str] = COMMANDS) -> Any:
    """The root command, with the named commands under it."""
    app = typer.Typer(
        name="mdscli",
        cls=Group,
        callback=_root,
        epilog=EXAMPLE,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        module = import_module(f"{commands.__name__}.{name}")
        app.command(cls=Command, epilog=module.EXAMPLE)(getattr(module, name))
    return typer.main.get_command(app)


def _run(arguments: list[str]) -> int:
    app = build_app([name for name in COMMANDS if name in arguments[:1]] or COMMANDS)
    try:
        with app.make_context("mdscli", list(arguments or ["--help"])) as context:
            app.invoke(context)
    except typer.Exit as end:
        return end.exit_code if arguments else 2
    except typer.TyperException as error:
        page = " ".join(["mdscli", *(name for name in COMMANDS if name in arguments[:1]), "--help"])
        cause = " ".join(error.format_message().split())
        raise UsageError(f"{cause}\nSee '{page}'.") from None
    return 0


def main(arguments: list[str] | None = None) -> None:
    """With no `arguments`, this is the whole process."""
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115 - it was closed, as by 2>&-
    # Our threads use the CPUs. BLAS threads would spin beside them, and make sums depend on their count.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    gc.set_threshold(50_000)  # at the usual 700, collections take a tenth of the start-up
    atexit.register(gc.freeze)  # the last collection would spend 0.1 s on numba's objects, more after a fork
    try:
        sys.exit(_run(sys.argv[1:] if arguments is None else arguments))
    except SystemExit as end:
        if arguments is None and end.code in [128 + number for number in STOP_SIGNALS]:
            os._exit(end.code)  # a usual exit would wait for threads that are compiling or in a kernel
        raise
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        silence(sys.stdout)
        sys.exit(128 + signal.SIGPIPE)
    except (MdsError, OSError, MemoryError) as error:
        say(f"error: {describe_error(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
