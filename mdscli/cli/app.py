"""The entry point: gathers the commands, and maps errors to exit codes."""

import atexit
import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

import mdscli
from mdscli.cli import commands
from mdscli.cli.console import say
from mdscli.errors import MdsError, UsageError, describe_error

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]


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


def build_app(names: list[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        name="mdscli",
        callback=_root,
        epilog="Example: mdscli layout graph.mtx -o run.h5 && mdscli score run.h5",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = import_module(f"{commands.__name__}.{name}")
        app.command(epilog=f"Example: {module.EXAMPLE}")(getattr(module, name))
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Our threads use the CPUs. BLAS threads would spin beside them, and make sums depend on their count.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    atexit.register(gc.freeze)  # the last collection would spend 0.1 s on numba's objects, more after a fork
    try:
        build_app([name for name in COMMANDS if name in arguments[:1]] or COMMANDS)(
            arguments, prog_name="mdscli"
        )
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        sys.exit(128 + signal.SIGPIPE)
    except (MdsError, OSError, MemoryError) as error:
        say(f"error: {describe_error(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
