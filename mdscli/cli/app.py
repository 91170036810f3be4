"""The entry point: gathers the commands, and maps errors to exit codes."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

import click

from mdscli.cli import commands
from mdscli.cli.console import STOP_SIGNALS
from mdscli.cli.messages import say, silence
from mdscli.cli.parsing import Command, Root
from mdscli.errors import MdsError, UsageError, describe_error
from mdscli.files.questions import UnclearInput

LISTED_FIRST = ["layout", "gridify", "score", "compare"]
COMMAND_FILES = sorted(Path(commands.__file__).parent.glob("[!_]*.py"))
COMMANDS = list(dict.fromkeys(LISTED_FIRST + [file.stem for file in COMMAND_FILES]))
USAGE_STATUS = 2
COLLECTION_INTERVAL = 200_000  # objects; at Python's usual 700, collecting takes a tenth of the start-up
BLAS_THREAD_VARIABLES = "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
PURPOSE = "Fast multidimensional scaling: graphs and distance tables to coordinates."
EXAMPLE = """\
mdscli layout graph.mtx -o run.h5
mdscli score run.h5
cat edges.txt | mdscli layout - | mdscli gridify - > grid.csv
mdscli layout --help"""


def build_app(names: list[str] = COMMANDS) -> Root:
    """Return the root command, with the named commands under it."""
    modules = {name: import_module(f"{commands.__name__}.{name}") for name in names}
    named = [Command(getattr(module, name), module.EXAMPLE) for name, module in modules.items()]
    return Root(PURPOSE, EXAMPLE, named)


def _run(arguments: list[str]) -> int:
    named = [name for name in COMMANDS if name in arguments[:1]]
    app = build_app(named or COMMANDS)  # importing every command would slow each one
    try:
        with app.make_context("mdscli", list(arguments or ["--help"])) as context:
            app.invoke(context)
    except click.exceptions.Exit as end:
        return end.exit_code if arguments else USAGE_STATUS
    except click.UsageError as error:
        page = " ".join(["mdscli", *named, "--help"])
        cause = " ".join(error.format_message().split())
        raise UsageError(f"{cause}\nSee '{page}'.") from None
    return 0


def main(arguments: list[str] | None = None) -> None:
    """Run a command line. With no `arguments`, it is that of this process, which ends with it."""
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115 - it was closed, as by 2>&-
    # Our threads use the CPUs. BLAS threads would spin beside them, and make sums depend on their count.
    os.environ.update(dict.fromkeys(BLAS_THREAD_VARIABLES, "1"))
    gc.set_threshold(COLLECTION_INTERVAL)
    atexit.register(gc.freeze)  # the last collection would visit every object, only to free none
    typed = sys.argv[1:] if arguments is None else arguments
    try:
        sys.exit(_run(typed))
    except SystemExit as end:
        if arguments is None and end.code in [128 + number for number in STOP_SIGNALS]:
            os._exit(end.code)  # a usual exit would wait for threads that are compiling or in a kernel
        raise
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        silence(sys.stdout)
        sys.exit(128 + signal.SIGPIPE)
    except UnclearInput as error:
        say(f"error: {error.with_commands(['mdscli', *typed])}")
        sys.exit(1)
    except (MdsError, OSError, MemoryError) as error:
        say(f"error: {describe_error(error)}")
        sys.exit(USAGE_STATUS if isinstance(error, UsageError) else 1)
