"""R's vegan as a peer. R times only the call itself, so its start-up and the transfer do not count."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import num_obs_y

META_MDS = "metaMDS(d, k = k, trace = 0)"
MONO_MDS = "monoMDS(d, y = cmdscale(d, k), k = k)"
SCRIPT = """
suppressMessages(library(vegan))
k <- {dim}
d <- structure(readBin("{path}", "double", {pairs}), Size = {size}, class = "dist", method = "given")
for (seed in seq_len({runs})) {{
    set.seed(seed)
    began <- Sys.time()
    fit <- suppressWarnings({call})
    cat(format(c(as.numeric(Sys.time() - began, units = "secs"), fit$stress), digits = 12), "\\n")
}}
"""


class Runs(NamedTuple):
    """A value for each seed."""

    seconds: np.ndarray
    stresses: np.ndarray


def nmds(call, distances, dim=2, runs=1):
    """Fit a condensed table of distances, once for each of `runs` seeds."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "distances")
        distances.tofile(path)
        script = SCRIPT.format(
            call=call, path=path, pairs=len(distances), size=num_obs_y(distances), dim=dim, runs=runs
        )
        output = subprocess.check_output(["Rscript", "-"], input=script, text=True)
    return Runs(*np.array(output.split(), float).reshape(runs, 2).T)
