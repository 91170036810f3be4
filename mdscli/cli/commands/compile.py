"""`mdscli compile`."""

from typing import Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, with_options
from mdscli.cli.messages import log
from mdscli.options.compile import CompileOptions

EXAMPLE = """\
mdscli compile
MDSCLI_CACHE=/opt/mdscli/kernels mdscli compile --jobs 4"""


@with_options(CompileOptions)
def compile(*, quiet: Quiet = False, **options: Any) -> None:
    """Compile the usual kernels now, so that later runs start at once.

    Kernels are saved in the folder MDSCLI_CACHE, or else in the user's cache.
    They suit only this kind of processor.
    """
    with running(quiet) as console:
        console.loss = "stopped; the kernels that were finished are saved"
        folder = mdscli.compile(observer=console, **options)
        console.end_progress()
        log.info("the kernels are in %s", folder)
