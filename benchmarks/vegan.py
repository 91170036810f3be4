"""R's vegan as a peer. R times only the call itself, so its start-up and the transfer do not count."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np


def in_vegan(call, figure, setup=(), **arrays):
    """The CPU seconds of an R call, and a `figure` of its `result`. R sees each array as a flat vector.

    The statements of `setup` come first, and are not timed.
    """
    with tempfile.TemporaryDirectory() as folder:
        lines = ["suppressMessages(library(vegan))"]
        for name, values in arrays.items():
            np.asarray(values, float).T.tofile(Path(folder, name))
            lines.append(f"{name} <- readBin('{name}', 'double', {values.size})")
        lines += [
            *setup,
            f"seconds <- system.time(result <- {call})",
            f"cat(sum(seconds[1:2]), format({figure}, digits = 15))",
        ]
        command = ["env", "OPENBLAS_NUM_THREADS=1", "Rscript", "-e", "; ".join(lines)]
        return tuple(map(float, subprocess.check_output(command, cwd=folder).split()))
